"""`export` as a static site: write a project's pages into a folder.

A manifest lists the files that an export wrote, and no others are ever replaced or deleted.
"""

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
from agmo_bench.errors import BenchError, NoteError, join_names
from agmo_bench.model import Baseline, Comparison, Run
from agmo_bench.report.site.files import site_files
from agmo_bench.report.site.layout import File, Flame, PublishedBenchmark
from agmo_bench.report.site.public import is_only_a_drawing, public_comparison
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.frontmatter import Frontmatter
from agmo_bench.vault.format.run_note import is_ticked, read_run, run_from_properties

_MANIFEST = ".agmo-bench-site"
_FLAME_GRAPH_LINK = re.compile(r"_attachments/([^/\]|)]+-flame\.svg)")
_MAX_FLAME_GRAPHS = 20
_MAX_JUDGED_ROWS = 30_000  # of one benchmark; older runs are shown with their values alone


def export_site(output: Path, context: Context, last: int | None, since: date | None) -> Path:
    """Write the site, and return the path of its first page."""
    output = output.resolve()
    place = context.place
    if output.is_relative_to(place.vault / place.project / "benchmarks"):
        raise BenchError(f"{output} is among the project's notes. Choose another --output.")
    benchmarks = list(_load_benchmarks(context, last, since))
    if not benchmarks:
        raise BenchError(
            f"There is no run to export in {place.folder}. `agmo-bench list` shows the benchmarks."
        )
    _write_site(site_files(place.project, benchmarks), output)
    return output / "index.html"


def _load_benchmarks(
    context: Context, last: int | None, since: date | None
) -> Iterator[PublishedBenchmark]:
    """Yield what the site shows of each benchmark that has runs."""
    folders = [context.folder]
    if not context.place.name:
        folders += [
            folder for folder in context.folder.named_benchmarks() if not _is_retired(folder)
        ]
    for folder in folders:
        overview = load_history(context.at(folder.place), last, since, with_samples=True)
        if not overview.runs:
            continue
        verdicts = _SavedVerdicts(folder, overview.baseline)
        promoted_notes = {baseline.source for baseline in verdicts.baselines.values()}
        if overview.comparison:
            overview = replace(overview, comparison=public_comparison(overview.comparison))
        flame_graphs = list(_flame_graphs(folder))
        yield PublishedBenchmark(
            folder.place.name, overview, promoted_notes, flame_graphs, verdicts.comparison_of
        )


def _is_retired(folder: Folder) -> bool:
    """Return whether `bench_ignore` is ticked in a benchmark's dashboard."""
    try:
        properties = Frontmatter(files.read_text(folder.place.dashboard)).properties
    except NoteError:
        return False
    return is_ticked(properties.get("bench_ignore"))


class _SavedVerdicts:
    """Rebuilds saved verdicts, by judging each run against the baseline of its day."""

    def __init__(self, folder: Folder, present_baseline: Baseline | None) -> None:
        self.folder = folder
        self.entries = folder.index()
        baselines = list(folder.former_baselines())
        if present_baseline:
            baselines.append(present_baseline)
        self.baselines = {  # by their promotion stamps
            baseline.promoted or "": folder.with_sources(baseline) for baseline in baselines
        }
        self._rows_left = _MAX_JUDGED_ROWS

    def comparison_of(self, indexed: Run) -> Comparison | None:
        """Judge a run again. Return None unless that gives the status that its note has."""
        if indexed.judgement is None or indexed.path is None or self._rows_left <= 0:
            return None
        self._rows_left -= len(indexed.metrics)
        baseline = None
        if indexed.status != "no-baseline":
            baseline = self.baselines.get(indexed.judgement.baseline)
        try:
            run = read_run(indexed.path)
        except NoteError:
            return None
        earlier = earlier_runs(run, self.folder, self.entries)
        comparison = judge_run(run, baseline, earlier=earlier)
        return comparison if comparison.status == run.status else None


def _flame_graphs(folder: Folder) -> Iterator[Flame]:
    """Yield the flame graphs of the last `explain` notes, where they are safe to publish."""
    for path in sorted(folder.comparisons.glob("*-explain*.md"))[-_MAX_FLAME_GRAPHS:]:
        with suppress(NoteError):
            text = files.read_text(path)
            match = _FLAME_GRAPH_LINK.search(text)
            if match is None:
                continue
            svg = files.read_text(folder.attachments / match[1])
            if is_only_a_drawing(svg):
                yield Flame(run_from_properties(Frontmatter(text).properties, path), svg)


def _write_site(site: Iterable[File], output: Path) -> None:
    """Replace an earlier export. The files are staged first, so that a refusal changes nothing."""
    output.mkdir(parents=True, exist_ok=True)
    old_names = _read_manifest(output)
    with tempfile.TemporaryDirectory(prefix=".agmo-staged-", dir=output) as staging:
        new_names = _write_files(site, Path(staging))
        blocked = [name for name in new_names - old_names if os.path.lexists(output / name)]
        blocked += [name for name in new_names if not _is_inside(output, name)]
        if blocked:
            raise BenchError(
                f"{output} already has {join_names(sorted(blocked), 3)}, which no export wrote. "
                "Nothing was changed. Choose another --output."
            )
        _write_manifest(output, old_names | new_names)  # stays true if this is interrupted
        for name in new_names:
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).replace(output / name)
    for name in old_names - new_names:
        (output / name).unlink(missing_ok=True)
    _write_manifest(output, new_names)


def _write_files(site: Iterable[File], folder: Path) -> set[str]:
    """Write files under a folder, and return their names."""
    names = set()
    for name, text in site:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        names.add(name)
    return names


def _read_manifest(output: Path) -> set[str]:
    """Return the files that the last export wrote. A name that leads elsewhere is ignored."""
    try:
        names = json.loads((output / _MANIFEST).read_bytes())
        return {name for name in names if _is_inside(output, name)}
    except (OSError, ValueError, TypeError):
        return set()


def _write_manifest(output: Path, names: set[str]) -> None:
    (output / _MANIFEST).write_text(json.dumps(sorted(names)))


def _is_inside(output: Path, name: str) -> bool:
    return (output / name).parent.resolve().is_relative_to(output)
