"""Why a run could not be compared with its baseline."""

import re
from collections.abc import Sequence

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.model import Baseline, Verdict
from agmo_bench.rows.matching import undecorated
from agmo_bench.units import comparable, format_number, parse_amount


def why_not_compared(verdicts: Sequence[Verdict], baseline: Baseline) -> BenchError | None:
    """Give the error for a run that must not pass as compared."""
    nothing_compared = all(
        verdict.status in ("missing", "incomparable")
        or (verdict.status == "new" and not verdict.rule.limit)
        for verdict in verdicts
    )
    if (path := baseline.path) is None:
        problem = "The two sides have no metric in common. Make both print the same names, or name them with --pattern."
        return BenchError(problem) if nothing_compared else None
    for verdict in verdicts:
        if verdict.status == "incomparable" and verdict.baseline and not verdict.baseline.unit:
            bare = verdict.baseline
            unit = verdict.metric.unit
            problem = (
                f"{bare.name} has no unit, but the run measured it in {unit}. "
                f"Write the unit after the number, such as {format_number(bare.value)} {unit}."
            )
            return NoteError(path, problem, bare.line)
    if unread := _unread_row(verdicts, baseline):
        name, line = unread
        problem = (
            f"this looks like a row for {name}, but gives it no Value. "
            "Mend its | marks, or move it into the Results table. "
            "If it is not meant to be judged, give the table a row for it with N/A as its Value."
        )
        return NoteError(path, problem, line)
    if nothing_compared:
        return NoteError(
            path,
            "none of its metrics can be compared with this run's. "
            "Give another benchmark its own --name; "
            "after a rename, run `agmo-bench update-baseline --rename OLD=NEW`.",
        )
    return None


def _unread_row(verdicts: Sequence[Verdict], baseline: Baseline) -> tuple[str, int] | None:
    """Find the row of a new metric that a stray mark has hidden, with its line."""
    new = {
        undecorated(v.name): v.metric for v in verdicts if v.status == "new" and not v.rule.limit
    }
    for line, text in baseline.unread if new else ():
        cells = [cell.strip() for cell in text.replace("\\", "").split("|")]
        # A lost | leaves the name and the value in one cell.
        cells += [
            part
            for cell in cells
            if (joined := re.fullmatch(r"(.{1,300}) (\d\S* ?[^\d\s]*)", cell))
            for part in joined.groups()
        ]
        units = [amount.unit for cell in cells if (amount := parse_amount(cell))]
        for metric in filter(None, map(new.get, map(undecorated, cells))):
            if any(not unit or comparable(unit, metric.unit) for unit in units):
                return metric.name, line
    return None
