"""Write a project's static site into a folder, and replace only files that an export wrote."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from agmo_bench.commands.history import load_history
from agmo_bench.commands.judge import earlier_runs, judge_run
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, listed
from agmo_bench.history.overview import Overview
from agmo_bench.model import Comparison, Run
from agmo_bench.report.site.files import site_files
from agmo_bench.report.site.layout import File, Flame, PublishedBenchmark
from agmo_bench.report.site.public import is_only_a_drawing, public_comparison
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.frontmatter import Frontmatter
from agmo_bench.vault.format.run_note import described_run, is_ticked, read_run

_MANIFEST = ".agmo-bench-site"
_FLAME = re.compile(r"_attachments/([^/\]|)]+-flame\.svg)")
_MOST_FLAMES = 20
_MOST_JUDGED_ROWS = 30_000  # of one benchmark; older runs are shown with their values alone


class _SavedVerdicts:
    """Judges runs again, each against the baseline of its day."""

    def __init__(self, folder: Folder, overview: Overview) -> None:
        self.folder = folder
        self.entries = folder.index()
        every = [*folder.former_baselines(), *filter(None, [overview.baseline])]
        self.baselines = {one.promoted or "": folder.with_sources(one) for one in every}
        self._rows_left = _MOST_JUDGED_ROWS

    def __call__(self, brief: Run) -> Comparison | None:
        """Give None where that does not reach the verdict that the note has."""
        if brief.judgement is None or brief.path is None or self._rows_left <= 0:
            return None
        self._rows_left -= len(brief.metrics)
        baseline = None
        if brief.status != "no-baseline":
            baseline = self.baselines.get(brief.judgement.baseline)
        with suppress(NoteError):
            run = read_run(brief.path)
            earlier = earlier_runs(run, self.folder, self.entries)
            comparison = judge_run(run, baseline, earlier=earlier)
            return comparison if comparison.status == run.status else None
        return None


def _flames(folder: Folder) -> Iterator[Flame]:
    for path in sorted(folder.comparisons.glob("*-explain*.md"))[-_MOST_FLAMES:]:
        with suppress(NoteError):
            text = files.read_text(path)
            for name in _FLAME.findall(text)[:1]:
                svg = files.read_text(folder.attachments / name)
                if is_only_a_drawing(svg):
                    yield Flame(described_run(Frontmatter(text).properties, path), svg)


def _is_retired(folder: Folder) -> bool:
    with suppress(NoteError):
        properties = Frontmatter(files.read_text(folder.place.dashboard)).properties
        return is_ticked(properties.get("bench_ignore"))
    return False


def _benchmarks(
    context: Context, last: int | None, since: date | None
) -> Iterator[PublishedBenchmark]:
    own = context.folder
    named = [] if context.place.name else [one for one in own.named() if not _is_retired(one)]
    for folder in (own, *named):
        overview = load_history(context.at(folder.place), last, since, with_samples=True)
        if not overview.runs:
            continue
        judged = _SavedVerdicts(folder, overview)
        promoted = {baseline.source for baseline in judged.baselines.values()}
        if overview.comparison:
            overview = replace(overview, comparison=public_comparison(overview.comparison))
        yield PublishedBenchmark(
            folder.place.name, overview, promoted, list(_flames(folder)), judged
        )


def _written_before(output: Path) -> set[str]:
    """Read the list of our files. A name that leads out of the folder is none of ours."""
    with suppress(OSError, ValueError, TypeError):
        names = json.loads((output / _MANIFEST).read_bytes())
        return {name for name in names if _is_inside(output, name)}
    return set()


def _is_inside(output: Path, name: str) -> bool:
    return (output / name).parent.resolve().is_relative_to(output)


def _staged(site: Iterable[File], folder: Path) -> list[str]:
    names = []
    for name, text in site:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        names.append(name)
    return names


def _write(site: Iterable[File], output: Path) -> None:
    """Make all the files aside first, so that a refusal changes nothing."""
    output.mkdir(parents=True, exist_ok=True)
    ours = _written_before(output)
    with tempfile.TemporaryDirectory(prefix=".agmo-staged-", dir=output) as aside:
        names = set(_staged(site, Path(aside)))
        taken = [name for name in names - ours if os.path.lexists(output / name)]
        taken += [name for name in names if not _is_inside(output, name)]
        if taken:
            raise BenchError(
                f"{output} already has {listed(sorted(taken), 3)}, which no export wrote. "
                "Nothing was changed. Choose another --output."
            )
        (output / _MANIFEST).write_text(json.dumps(sorted(ours | names)))
        for name in names:
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            Path(aside, name).replace(output / name)
    for name in ours - names:
        (output / name).unlink(missing_ok=True)
    (output / _MANIFEST).write_text(json.dumps(sorted(names)))


def export_site(output: Path, context: Context, last: int | None, since: date | None) -> Path:
    """Write the site, and give its first page."""
    output = output.resolve()
    place = context.place
    if output.is_relative_to(place.vault / place.project / "benchmarks"):
        raise BenchError(f"{output} is among the project's notes. Choose another --output.")
    benchmarks = list(_benchmarks(context, last, since))
    if not benchmarks:
        raise BenchError(
            f"There is no run to export in {place.folder}. `agmo-bench list` shows the benchmarks."
        )
    _write(site_files(place.project, benchmarks), output)
    return output / "index.html"
