"""The errors for a run that could not be compared with its baseline, and so must not pass."""

import re
from collections.abc import Sequence

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.model import Baseline, Verdict
from agmo_bench.rows.matching import undecorated_key
from agmo_bench.units import comparable, format_number, parse_amount

_NAME_AND_VALUE = re.compile(r"(.{1,300}) (\d\S* ?[^\d\s]*)")


def comparison_error(verdicts: Sequence[Verdict], baseline: Baseline) -> BenchError | None:
    """Return an error if nothing was compared, or if a fault in the baseline hides a row."""
    is_nothing_compared = all(
        verdict.status in ("missing", "incomparable") or _is_new_without_limit(verdict)
        for verdict in verdicts
    )
    path = baseline.path
    if path is None:  # the old side of pairs, which has no note
        if not is_nothing_compared:
            return None
        return BenchError(
            "The two sides have no metric in common. "
            "Make both print the same names, or name them with --pattern."
        )

    for verdict in verdicts:
        row = verdict.baseline
        if verdict.status == "incomparable" and row and not row.unit:
            unit = verdict.metric.unit
            problem = (
                f"{row.name} has no unit, but the run measured it in {unit}. "
                f"Write the unit after the number, such as {format_number(row.value)} {unit}."
            )
            return NoteError(path, problem, row.line)
    if broken_row := _find_broken_row(verdicts, baseline):
        name, line = broken_row
        problem = (
            f"this looks like a row for {name}, but gives it no Value. "
            "Fix its | marks, or move it into the Results table. "
            "If it is not meant to be judged, give the table a row for it with N/A as its Value."
        )
        return NoteError(path, problem, line)
    if is_nothing_compared:
        problem = (
            "none of its metrics can be compared with this run's. "
            "If this is a different benchmark, give it its own --name; "
            "after a rename, run `agmo-bench update-baseline --rename OLD=NEW`."
        )
        return NoteError(path, problem)
    return None


def _is_new_without_limit(verdict: Verdict) -> bool:
    return verdict.status == "new" and not verdict.rule.limit


def _find_broken_row(verdicts: Sequence[Verdict], baseline: Baseline) -> tuple[str, int] | None:
    """Find a metric that seems new only because its row is malformed. Return its name and line."""
    new_metrics = {
        undecorated_key(verdict.name): verdict.metric
        for verdict in verdicts
        if _is_new_without_limit(verdict)
    }
    if not new_metrics:
        return None
    for line, text in baseline.unread:
        cells = _possible_cells(text)
        units = [amount.unit for amount in map(parse_amount, cells) if amount]
        for cell in cells:
            metric = new_metrics.get(undecorated_key(cell))
            if metric and any(not unit or comparable(unit, metric.unit) for unit in units):
                return metric.name, line
    return None


def _possible_cells(text: str) -> list[str]:
    """Split a malformed row into the cells that it has, and those that it may have meant."""
    cells = [cell.strip() for cell in text.replace("\\", "").split("|")]
    halves: list[str] = []
    for cell in cells:
        # A lost | leaves the name and the value in one cell.
        if match := _NAME_AND_VALUE.fullmatch(cell):
            halves += match.groups()
    return cells + halves
