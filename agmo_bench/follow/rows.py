"""What a baseline says about its rows, without reading its output."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal

from agmo_bench.model import Baseline, FigureLocation, Metric, Position
from agmo_bench.rows.matching import match_names, unique_wordings, wording_key
from agmo_bench.units import parse_amount


def recorded_values(baseline: Baseline) -> dict[str, Metric]:
    """Return the names and values that update-baseline wrote, whatever was typed over them."""
    if baseline.readout.is_stale:
        return {}
    metrics = {}
    for name, source in baseline.sources.items():
        if amount := parse_amount(source.value):
            metrics[name] = Metric(name, amount.value, amount.unit)
    return metrics


def measured_by_row(baseline: Baseline, measured: Mapping[str, Metric]) -> dict[str, Metric]:
    """Find what was measured for each row. One whose name was typed over is known by its value."""
    pairs = match_names((row.name for row in baseline.metrics), measured)
    taken = set(pairs.values())
    free_rows = _names_by_amount(row for row in baseline.metrics if row.name not in pairs)
    free_names = _names_by_amount(measured[name] for name in measured if name not in taken)
    for amount, rows in free_rows.items():
        if len(rows) == len(free_names[amount]):
            pairs |= zip(rows, free_names[amount], strict=True)
    return {row: measured[name] for row, name in pairs.items()}


def _names_by_amount(metrics: Iterable[Metric]) -> defaultdict[tuple[Decimal, str], list[str]]:
    names = defaultdict(list)
    for metric in metrics:
        names[metric.value, metric.unit].append(metric.name)
    return names


def known_positions(baseline: Baseline) -> tuple[dict[str, Position], set[str]]:
    """Return the positions that need no search, and the rows whose names were typed over.

    A position is either on record, or is that of a renamed row, which follows its former name.
    """
    rows = [row.name for row in baseline.metrics]
    recorded = baseline.readout.positions
    positions = {}
    if recorded:
        positions = {row: recorded[name] for row, name in match_names(rows, recorded).items()}

    unmatched = set(rows) - baseline.sources.keys()
    if unmatched:
        unmatched -= match_names(rows, baseline.sources).keys() | positions.keys()
    if not unmatched:
        return positions, set()

    measured = recorded_values(baseline)
    wordings = unique_wordings(measured)
    renamed_rows = set()
    for row, former in measured_by_row(baseline, measured).items():
        if row not in unmatched:
            continue
        is_alone = wording_key(former.name) in wordings
        by_name = Position((FigureLocation(former.name, former.unit, is_alone=is_alone),))
        positions[row] = recorded.get(former.name, by_name)._replace(overrides=False)
        renamed_rows.add(row)
    return positions, renamed_rows


def names_in(positions: Iterable[Position]) -> set[str]:
    """Return the names of the figures that these positions find by name."""
    names = set()
    for position in positions:
        names |= {location.name for location in position.spots if location.name}
    return names
