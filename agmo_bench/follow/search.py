"""Which of a baseline's rows no longer go by their names, and where their figures are."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.follow.figures import Figures
from agmo_bench.follow.locate import Locator, UnlocatedRow, is_same
from agmo_bench.follow.rows import measured_for, recorded_values
from agmo_bench.masking import Secrets
from agmo_bench.model import READER, TIMED, Baseline, Metric, Position
from agmo_bench.report.figures import exact_amount
from agmo_bench.rows.matching import match_names
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.output import StoredOutput, read_output

_RECENT = 3
_NO_OUTPUT = (
    "No figure is called {row}, and its value cannot be looked for: "
    "neither the baseline nor the run that it was taken "
    "from has a Raw Output. Restore that run's note, or update the baseline."
)


class PositionSearch(NamedTuple):
    positions: Mapping[str, Position] = {}
    doubts: Mapping[str, str] = {}  # warnings, by row
    figures: Figures | None = None  # of the baseline's output
    standing: Mapping[str, str] = {}  # the rows that go by name, each with its figure's

    def by_line(self, row: str) -> Position | None:
        """Give the position of a row whose name has gone: its line, if that is alone in its
        wording.
        """
        if self.figures is None or row not in self.standing:
            return None
        spot = self.figures.spot_in_line(self.figures.metrics[self.standing[row]])
        return Position((spot,)) if spot and spot.is_alone else None


def figures_in(
    output: StoredOutput, guidance: Guidance, names: Collection[str], secrets: Secrets
) -> Figures | None:
    streams = (text.encode(errors="replace") for text in output.streams)
    with suppress(BenchError):  # too many metrics
        return Figures(
            extract(*streams, guidance=guidance, expected=frozenset(names), secrets=secrets),
            secrets,
        )
    return None


def _evidence(baseline: Baseline, folder: Folder) -> tuple[StoredOutput | None, dict[str, Metric]]:
    """The output, and what was measured from it.

    Version 0.1 kept both only in the run that was promoted.
    """
    assert baseline.path is not None
    output = None if baseline.readout.is_stale else read_output(baseline.path, folder.attachments)
    measured = recorded_values(baseline)
    if baseline.source and (output is None or output.is_cut or baseline.readout.reader != READER):
        with suppress(BenchError):
            path = folder.path / f"{baseline.source}.md"
            source = read_run(path)
            # A day's first name is reused once its note is deleted.
            if source.started == baseline.started:
                measured |= {metric.name: metric for metric in source.metrics}
                theirs = read_output(path, folder.attachments)
                output = theirs if output is None or (theirs and not theirs.is_cut) else output
    return output, measured


def _stands(figure: Metric, row: UnlocatedRow, baseline: Baseline) -> bool:
    """Whether a name still means what it meant.

    An earlier reader may have given it to another figure.
    """
    measured = row.measured
    if row.is_typed or baseline.readout.reader == READER:
        return True
    return is_same(figure, measured) and (
        len(set(measured.samples)) < 2 or figure.samples == measured.samples
    )


def search(
    baseline: Baseline,
    known: Mapping[str, Position],
    guidance: Guidance,
    folder: Folder,
    secrets: Secrets,
) -> PositionSearch:
    """Look for each row's figure in the baseline's output.

    `known` holds the positions that are on record.
    """
    output, measured = _evidence(baseline, folder)
    names = [row.name for row in baseline.metrics]
    wanted = [*names, *(spot.name for position in known.values() for spot in position.spots)]
    figures = output and figures_in(output, guidance._replace(only=(), skip=()), wanted, secrets)
    figures = figures or (output and figures_in(output, guidance, wanted, secrets))
    if not output or not figures:
        unmatched = set(names) - measured_for(baseline, measured).keys() - known.keys()
        return PositionSearch(
            doubts={
                row: _NO_OUTPUT.format(row=row)
                for row in names
                if row in unmatched and baseline.source
            }
        )
    was = measured_for(baseline, measured)
    given = match_names(names, figures.metrics)
    unprinted = {*baseline.readout.apart, *(TIMED if measured.keys() >= set(TIMED) else ())}
    taken = set()
    standing = {}
    sought = []
    for row in baseline.metrics:
        one = UnlocatedRow(row.name, was.get(row.name, row), row.name not in was)
        if row.name in known and figures.at(known[row.name]):
            taken |= {spot.name for spot in known[row.name].spots}
        elif row.name in given and _stands(figures.metrics[given[row.name]], one, baseline):
            standing[row.name] = given[row.name]
        elif one.measured.name not in unprinted and not (
            output.is_cut and _is_todays(one, baseline)
        ):
            sought.append(one)
    locator = Locator(figures, taken.union(standing.values()))
    locator.locate(sought)
    positions = _followed_lately(
        locator.doubts.keys() - given.keys() - known.keys(), baseline, folder
    )
    for name, position in locator.positions.items():
        (first, *others) = position.spots
        if others or first.name != given.get(name) or first.read_as is not None:
            positions[name] = position._replace(overrides=name in given)
    doubts = {
        row.row: _doubt(row, locator.doubts[row.row], output)
        for row in sought
        if row.row in locator.doubts and row.row not in (*given, *positions, *known, *TIMED)
    }
    standing = {row: name for row, name in standing.items() if row not in baseline.readout.apart}
    return PositionSearch(positions, doubts, figures, {} if output.is_cut else standing)


def _is_todays(row: UnlocatedRow, baseline: Baseline) -> bool:
    """Whether today's reader wrote a row.

    If it finds no figure, its line was cut and any that fits is another's.
    """
    return not row.is_typed and baseline.readout.reader == READER


def _followed_lately(
    rows: Collection[str], baseline: Baseline, folder: Folder
) -> dict[str, Position]:
    """Take positions from the latest runs.

    A Value may be edited before update-baseline has recorded the position that it led to.
    """
    positions: dict[str, Position] = {}
    for entry in folder.entries(_RECENT) if rows else ():
        with suppress(BenchError):
            assert entry.path is not None
            run = read_run(entry.path)
            if run.judgement and run.judgement.baseline == (baseline.promoted or ""):
                positions |= {
                    row: position for row, position in run.readout.positions.items() if row in rows
                }
    return positions


def _doubt(row: UnlocatedRow, fits: str, output: StoredOutput) -> str:
    value = exact_amount(row.measured.value, row.measured.unit)
    cut = ", whose middle is left out" if output.is_cut else ""
    return (
        f"No figure is called {row.row}, and its value {value} fits {fits} in the "
        f"baseline's output{cut}. "
        "Type the value as it is printed there, and put a word from its line in the name; "
        "or use --pattern."
    )
