"""What every page shares, and where a benchmark's pages are."""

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
from agmo_bench.report.events import commit_address, forge_of
from agmo_bench.report.html import Html, escaped, joined, link, tag
from agmo_bench.report.site.public import public_forge
from agmo_bench.report.templates import fill
from agmo_bench.report.trends import version_name

File = tuple[str, str]  # its path in the site, and its text


class Flame(NamedTuple):
    """A flame graph of `explain`."""

    run: Run  # when it was made, and of which commit
    svg: str


class PublishedBenchmark:
    """One benchmark, with all that its pages show."""

    def __init__(
        self,
        name: str | None,
        overview: Overview,
        promoted: set[str | None],
        flames: Sequence[Flame],
        judged: Callable[[Run], Comparison | None],
    ) -> None:
        """`judged` gives a run's saved verdict in full, where that can be had."""
        self.name = name
        self.overview = overview
        self.promoted = promoted
        self.flames = flames
        self.judged = judged
        self.folder = f"benchmarks/{name}/" if name else ""
        self.address = quote(self.folder)
        self.forge = public_forge(forge_of(overview.runs))

    @cached_property
    def _run_pages(self) -> dict[int, str]:
        """Name each run's page.

        A note's name may hold a host name or a typed title, so a page goes by its run's start.
        """
        taken: Counter[str] = Counter()
        pages = {}
        for run in self.overview.runs:
            stem = f"{run.started:%Y-%m-%d-%H%M%S}" if run.started else "run"
            taken[stem] += 1
            suffix = f"-{taken[stem]}" if taken[stem] > 1 else ""
            pages[id(run)] = f"runs/{stem}{suffix}.html"
        return pages

    def run_page(self, run: Run) -> str:
        return self._run_pages[id(run)]

    def metric_page(self, series: Series) -> str:
        name = series.latest.name
        words = "-".join(re.findall(r"[a-z0-9]+", name.rpartition("/")[2].lower()))[:40]
        digest = zlib.crc32(f"{name} {series.latest.kind}".encode(errors="replace"))
        return f"metrics/{words}-{digest:08x}.html"

    def commit_link(self, run: Run) -> Html:
        return link(commit_address(run, self.forge), version_name(run))


def as_json(data: object) -> str:
    """Write JSON that no text inside it can turn into HTML."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def filter_box() -> Html:
    """The script shows it, since it does nothing without one."""
    field = (
        '<input type="search" id="filter" placeholder="Filter metrics" aria-label="Filter metrics">'
    )
    return Html(f'<p class="tools" hidden>{field}</p>')


def page(
    path: str, project: str, benchmark: PublishedBenchmark | None, title: str, *body: str
) -> File:
    """Lay out a page. `benchmark` is the one that it belongs to, if any."""
    root = "../" * path.count("/")
    trail = [link(f"{root}index.html", project)]
    home = f"{root}{benchmark.address}" if benchmark else root
    if benchmark and benchmark.name:
        trail.append(link(f"{home}index.html", benchmark.name))
    content = joined(*body, by="\n")
    has_charts = '<figure class="chart"' in content
    text = fill(
        "site/page.html",
        title=escaped(title if title == project else f"{title} · {project}"),
        root=root,
        home=home,
        data=tag("script", src=f"{home}runs.js", defer="") if has_charts else "",
        trail=joined(*trail, by=" / ") if root else "",
        heading=escaped(title),
        body=content,
    )
    return path, text
