"""Gather the samples of printed numbers that changed but are not metrics."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from agmo_bench.extract.net import MovedNumber, NumberIndex
from agmo_bench.model import Untracked

# The numbers of one output that are not metrics, and differ from those of the first output.
MovedNumbers = Mapping[NumberIndex, MovedNumber]
_MAX_NUMBERS = 200


def _samples(
    position: NumberIndex, first: Decimal, runs: Sequence[MovedNumbers]
) -> tuple[Decimal, ...]:
    """Return a number's value in each run. Where it did not move, that is its first value."""
    return tuple(run[position].now if position in run else first for run in runs)


def _relative_gap(number: Untracked) -> Decimal:
    """Return the gap between the two sides' values over their size. An overlap is negative."""
    new = number.samples
    old = number.old_samples or (number.first,)
    gap = max(min(new) - max(old), min(old) - max(new))
    largest = max(abs(value) for value in (*new, *old))
    return gap / (largest or 1)


def untracked_numbers(
    new_runs: Sequence[MovedNumbers], old_runs: Sequence[MovedNumbers] = ()
) -> tuple[Untracked, ...]:
    """Return the numbers that moved in any run, with their samples, the clearest change first."""
    last_seen: dict[NumberIndex, MovedNumber] = {}
    for run in (*old_runs, *new_runs):
        last_seen.update(run)
    numbers = []
    names = set()
    for position, moved in sorted(last_seen.items()):
        name = f"{moved.label} (line {moved.line})"
        if name in names:
            name = f"{moved.label} (line {moved.line}, number {position[1] + 1})"
        names.add(name)
        first_text, moved_text = moved.texts
        # If only the old side moved, the new side still prints the first output's line.
        new_side_moved = any(position in run for run in new_runs)
        lines = (first_text, moved_text) if new_side_moved else (moved_text, first_text)
        first = moved.then
        number = Untracked(
            name,
            moved.label,
            first.unit,
            first.value,
            _samples(position, first.value, new_runs),
            _samples(position, first.value, old_runs),
            lines,
            moved.pooled_in,
        )
        numbers.append(number)
    numbers.sort(key=_relative_gap, reverse=True)
    return tuple(numbers[:_MAX_NUMBERS])
