"""Decide which of a baseline's rows cannot go by their names, and search for their figures."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.follow.figures import Figures
from agmo_bench.follow.locate import Locator, UnlocatedRow, has_same_value
from agmo_bench.follow.rows import measured_by_row, names_in, recorded_values
from agmo_bench.masking import Secrets
from agmo_bench.model import READER_VERSION, TIMED_METRICS, Baseline, Metric, Position
from agmo_bench.report.formatting import format_exact
from agmo_bench.rows.matching import match_names
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.output import StoredOutput, read_output

_RECENT_RUNS = 3
_NO_OUTPUT = (
    "No figure is called {row}, and its value cannot be looked for: "
    "neither the baseline nor the run that it was taken from has a Raw Output. "
    "Restore that run's note, or update the baseline."
)


class PositionSearch(NamedTuple):
    """What a search of the baseline's output found."""

    positions: Mapping[str, Position] = {}  # by row
    warnings: Mapping[str, str] = {}  # by row, for those whose figure was not found
    figures: Figures | None = None  # of the baseline's output
    figure_names: Mapping[str, str] = {}  # by row, for those that go by name in that output

    def position_by_line(self, row: str) -> Position | None:
        """Return a position for a row that went by name, if its line's wording is unique."""
        if self.figures is None or row not in self.figure_names:
            return None
        location = self.figures.location_by_line(self.figures.metrics[self.figure_names[row]])
        return Position((location,)) if location and location.is_alone else None


def search_baseline(
    baseline: Baseline,
    known: Mapping[str, Position],
    guidance: Guidance,
    folder: Folder,
    secrets: Secrets,
) -> PositionSearch:
    """Look for each row's figure in the baseline's output.

    `known` holds the positions that need no search.
    """
    output, measured = _output_and_metrics(baseline, folder)
    rows = _rows_with_measurements(baseline, measured)
    names = [row.name for row in rows]
    expected = frozenset({*names, *names_in(known.values())})
    figures = _read_figures(output, guidance, expected, secrets) if output else None
    if not output or not figures:
        lost = [row.name for row in rows if row.is_typed and row.name not in known]
        warnings = {name: _NO_OUTPUT.format(row=name) for name in lost}
        return PositionSearch(warnings=warnings if baseline.source else {})

    name_matches = match_names(names, figures.metrics)
    taken = set()
    figure_names = {}
    unlocated = []
    for row in rows:
        match = name_matches.get(row.name)
        if row.name in known and figures.at(known[row.name]):
            taken |= names_in([known[row.name]])
        elif match is not None and _is_same_figure(figures.metrics[match], row, baseline):
            taken.add(match)
            if not output.is_cut and row.name not in baseline.readout.apart:
                figure_names[row.name] = match
        elif _may_be_printed(row, baseline, measured, output):
            unlocated.append(row)

    locator = Locator(figures, taken)
    locator.locate(unlocated)
    failed = locator.failures.keys() - name_matches.keys() - known.keys()
    positions = _positions_in_recent_runs(failed, baseline, folder)
    for name, position in locator.positions.items():
        if not _is_just_the_name(position, name_matches.get(name)):
            positions[name] = position._replace(overrides=name in name_matches)

    warnings = {}
    for row in unlocated:
        if row.name in failed and row.name not in positions and row.name not in TIMED_METRICS:
            warnings[row.name] = _not_found_warning(row, locator.failures[row.name], output)
    return PositionSearch(positions, warnings, figures, figure_names)


def _output_and_metrics(
    baseline: Baseline, folder: Folder
) -> tuple[StoredOutput | None, dict[str, Metric]]:
    """Return the baseline's output, and what was measured from it.

    Version 0.1 kept both only in the run that was promoted.
    """
    assert baseline.path is not None
    output = None if baseline.readout.is_stale else read_output(baseline.path, folder.attachments)
    measured = recorded_values(baseline)
    is_complete = output and not output.is_cut and baseline.readout.reader == READER_VERSION
    if is_complete or not baseline.source:
        return output, measured

    path = folder.path / f"{baseline.source}.md"
    with suppress(BenchError):
        source = read_run(path)
        # It may be another run, since a day's first name is reused once its note is deleted.
        if source.started == baseline.started:
            measured |= {metric.name: metric for metric in source.metrics}
            source_output = read_output(path, folder.attachments)
            if output is None or (source_output and not source_output.is_cut):
                output = source_output
    return output, measured


def _rows_with_measurements(
    baseline: Baseline, measured: Mapping[str, Metric]
) -> list[UnlocatedRow]:
    """List the rows with what was measured for each. A row without that was typed by a person."""
    by_row = measured_by_row(baseline, measured)
    return [
        UnlocatedRow(row.name, by_row.get(row.name, row), is_typed=row.name not in by_row)
        for row in baseline.metrics
    ]


def _read_figures(
    output: StoredOutput, guidance: Guidance, expected: frozenset[str], secrets: Secrets
) -> Figures | None:
    """Read all of an output's figures, or only the wanted ones if there are too many metrics."""
    streams = [text.encode(errors="replace") for text in output.streams]
    unfiltered = guidance._replace(only=(), skip=())
    for attempt in (unfiltered, guidance):
        with suppress(BenchError):
            extraction = extract(*streams, guidance=attempt, expected=expected, secrets=secrets)
            return Figures(extraction, secrets)
    return None


def _is_same_figure(figure: Metric, row: UnlocatedRow, baseline: Baseline) -> bool:
    """Whether the figure with a row's name is the one that the row was measured from.

    An earlier reader may have given that name to another figure.
    """
    if row.is_typed or baseline.readout.reader == READER_VERSION:
        return True
    measured = row.measured
    if not has_same_value(figure, measured):
        return False
    return len(set(measured.samples)) < 2 or figure.samples == measured.samples


def _may_be_printed(
    row: UnlocatedRow, baseline: Baseline, measured: Collection[str], output: StoredOutput
) -> bool:
    """Whether the figure of a row that was not found by name can be in the baseline's output."""
    name = row.measured.name
    is_our_timing = name in TIMED_METRICS and all(timing in measured for timing in TIMED_METRICS)
    if is_our_timing or name in baseline.readout.apart:
        return False
    # Today's reader would find its own row by name. So the row's line was cut out, and any number
    # that fits belongs to something else.
    is_from_todays_reader = not row.is_typed and baseline.readout.reader == READER_VERSION
    return not (output.is_cut and is_from_todays_reader)


def _is_just_the_name(position: Position, name: str | None) -> bool:
    """Whether a position leads to the figure with this name as it is, and so adds nothing."""
    first, *others = position.spots
    return not others and first.name == name and first.read_as is None


def _positions_in_recent_runs(
    rows: Collection[str], baseline: Baseline, folder: Folder
) -> dict[str, Position]:
    """Return the positions that the latest runs against this baseline used for these rows.

    A Value may be edited before update-baseline has recorded the position that it led to.
    """
    positions: dict[str, Position] = {}
    if not rows:
        return positions
    for entry in folder.runs_without_metrics(_RECENT_RUNS):
        assert entry.path is not None
        with suppress(BenchError):
            run = read_run(entry.path)
            if run.judgement and run.judgement.baseline == (baseline.promoted or ""):
                used = run.readout.positions
                positions |= {row: position for row, position in used.items() if row in rows}
    return positions


def _not_found_warning(row: UnlocatedRow, fits: str, output: StoredOutput) -> str:
    value = format_exact(row.measured.value, row.measured.unit)
    cut = ", whose middle is left out" if output.is_cut else ""
    return (
        f"No figure is called {row.name}, and its value {value} fits {fits} in the "
        f"baseline's output{cut}. "
        "Type the value as it is printed there, and put a word from its line in the name; "
        "or use --pattern."
    )
