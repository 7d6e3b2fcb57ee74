"""The frame that every page shares, and the paths of a benchmark's pages."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from agmo_bench.history.overview import Overview
from agmo_bench.history.series import Series
from agmo_bench.model import Comparison, Run
from agmo_bench.report.forge import commit_url, forge_of
from agmo_bench.report.html import Html, escaped, join_html, link, tag
from agmo_bench.report.run_labels import version_name
from agmo_bench.report.site.public import public_forge
from agmo_bench.report.templates import fill_template

File = tuple[str, str]  # its path in the site, and its text

# It is hidden until the script shows it, since it does nothing without the script.
FILTER_BOX = Html(
    '<p class="tools" hidden>'
    '<input type="search" id="filter" placeholder="Filter metrics" aria-label="Filter metrics">'
    "</p>"
)


class Flame(NamedTuple):
    """A flame graph of `explain`."""

    run: Run  # when it was made, and of which commit
    svg: str


class PublishedBenchmark:
    """One benchmark, with all that its pages show. Their paths are relative to its folder."""

    def __init__(
        self,
        name: str | None,
        overview: Overview,
        promoted: set[str | None],
        flames: Sequence[Flame],
        judged: Callable[[Run], Comparison | None],
    ) -> None:
        """`promoted` names the notes that have been the baseline.

        `judged` returns a run's saved verdict in full, or None if that cannot be had.
        """
        self.name = name
        self.overview = overview
        self.promoted = promoted
        self.flames = flames
        self.judged = judged
        self.folder = f"benchmarks/{name}/" if name else ""
        self.folder_url = quote(self.folder)
        self.forge = public_forge(forge_of(overview.runs))

    @cached_property
    def _run_paths(self) -> dict[int, str]:
        """The path of each run's page, by the run's `id`.

        A page is named for its run's start, since a note's name may hold a host or a typed title.
        """
        uses: Counter[str] = Counter()
        paths = {}
        for run in self.overview.runs:
            stem = f"{run.started:%Y-%m-%d-%H%M%S}" if run.started else "run"
            uses[stem] += 1
            suffix = f"-{uses[stem]}" if uses[stem] > 1 else ""
            paths[id(run)] = f"runs/{stem}{suffix}.html"
        return paths

    def run_path(self, run: Run) -> str:
        """Return the path of a run's page."""
        return self._run_paths[id(run)]

    def metric_path(self, series: Series) -> str:
        """Return the path of a metric's page: a few of its words, and a hash to keep it unique."""
        name = series.latest.name
        words = re.findall(r"[a-z0-9]+", name.rpartition("/")[2].lower())
        digest = zlib.crc32(f"{name} {series.latest.kind}".encode(errors="replace"))
        return f"metrics/{'-'.join(words)[:40]}-{digest:08x}.html"

    def run_link(self, run: Run, label: str, home: str) -> Html:
        """Link to a run's page. `home` is the path from the linking page to the folder."""
        return link(home + self.run_path(run), label)

    def metric_link(self, series: Series | None, label: str, home: str = "") -> Html:
        """Link to a metric's page, if it has a series and so a page."""
        return link(home + self.metric_path(series) if series else None, label)

    def commit_link(self, run: Run) -> Html:
        """Name a run's commit, with a link to it if the forge is a public one."""
        return link(commit_url(run, self.forge), version_name(run))


def script_json(data: object) -> str:
    """Write JSON for a script element, in which no text can turn into HTML."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def framed_page(
    path: str,
    project: str,
    title: str,
    body: Sequence[str],
    benchmark: PublishedBenchmark | None = None,
) -> File:
    """Put a page's body in the shared frame. `path` is relative to the benchmark's folder."""
    if benchmark:
        path = benchmark.folder + path
    root = "../" * path.count("/")
    home = root + benchmark.folder_url if benchmark else root
    breadcrumbs = [link(f"{root}index.html", project)]
    if benchmark and benchmark.name:
        breadcrumbs.append(link(f"{home}index.html", benchmark.name))
    content = join_html(*body, by="\n")
    has_charts = '<figure class="chart"' in content
    text = fill_template(
        "site/page.html",
        title=escaped(title if title == project else f"{title} · {project}"),
        root=root,
        home=home,
        data=tag("script", src=f"{home}runs.js", defer="") if has_charts else "",
        trail=join_html(*breadcrumbs, by=" / ") if root else "",
        heading=escaped(title),
        body=content,
    )
    return path, text
