"""What a baseline tells of its rows without its output."""

from collections.abc import Mapping

from agmo_bench.model import Baseline, FigureLocation, Metric, Position
from agmo_bench.rows.matching import alone_in_wording, match_names, without_counts
from agmo_bench.units import parse_amount


def recorded_values(baseline: Baseline) -> dict[str, Metric]:
    """What update-baseline wrote, whatever was typed over it since."""
    if baseline.readout.is_stale:
        return {}
    amounts = {name: parse_amount(source.value) for name, source in baseline.sources.items()}
    return {
        name: Metric(name, amount.value, amount.unit) for name, amount in amounts.items() if amount
    }


def measured_for(baseline: Baseline, measured: Mapping[str, Metric]) -> dict[str, Metric]:
    """Find what was measured for each row. One whose name was typed over is known by its value."""
    pairs = match_names((row.name for row in baseline.metrics), measured)
    kept = set(pairs.values())
    orphans = [metric for name, metric in measured.items() if name not in kept]
    unmatched = [row for row in baseline.metrics if row.name not in pairs]
    for value in {(row.value, row.unit) for row in unmatched}:
        rows, lost = (
            [m.name for m in side if (m.value, m.unit) == value] for side in (unmatched, orphans)
        )
        if len(rows) == len(lost):
            pairs |= zip(rows, lost, strict=True)
    return {row: measured[name] for row, name in pairs.items()}


def known_positions(baseline: Baseline) -> tuple[dict[str, Position], set[str]]:
    """Give the recorded positions and those of renamed rows, and name the renamed rows."""
    names = [row.name for row in baseline.metrics]
    recorded = baseline.readout.positions
    positions = (
        {row: recorded[name] for row, name in match_names(names, recorded).items()}
        if recorded
        else {}
    )
    unmatched = set(names) - baseline.sources.keys()
    if unmatched:
        unmatched -= match_names(names, baseline.sources).keys() | positions.keys()
    if not unmatched:
        return positions, set()
    measured = recorded_values(baseline)
    renamed = {
        row: was for row, was in measured_for(baseline, measured).items() if row in unmatched
    }
    alone = alone_in_wording(measured)
    for row, was in renamed.items():
        by_name = Position(
            (FigureLocation(was.name, was.unit, is_alone=without_counts(was.name) in alone),)
        )
        positions[row] = recorded.get(was.name, by_name)._replace(overrides=False)
    return positions, set(renamed)
