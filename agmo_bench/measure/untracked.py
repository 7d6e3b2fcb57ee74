"""The numbers that the net found to differ, gathered over repeats and pairs."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from agmo_bench.extract.net import MovedNumber, Position
from agmo_bench.model import Untracked

Differences = Mapping[Position, MovedNumber]
_MOST_JUDGED = 200


def _values(position: Position, then: Decimal, runs: Sequence[Differences]) -> tuple[Decimal, ...]:
    return tuple(run[position].now if position in run else then for run in runs)


def _steady_move(number: Untracked) -> Decimal:
    """How far its two sides lie apart, as a share of their size. Less than 0 where they overlap."""
    ours = number.samples
    theirs = number.old_samples or (number.first,)
    gap = max(min(ours) - max(theirs), min(theirs) - max(ours))
    return gap / (max(map(abs, (*ours, *theirs))) or 1)


def untracked_numbers(
    today: Sequence[Differences], old_side: Sequence[Differences] = ()
) -> tuple[Untracked, ...]:
    """Give each number its samples, which pair up where there is an old side."""
    last_seen = {position: one for run in (*old_side, *today) for position, one in run.items()}
    numbers = []
    names = set()
    for position, difference in sorted(last_seen.items()):
        then = difference.then
        name = f"{difference.label} (line {difference.line})"
        if name in names:
            name = f"{difference.label} (line {difference.line}, number {position[1] + 1})"
        names.add(name)
        texts = difference.texts
        is_seen_today = any(position in run for run in today)
        number = Untracked(
            name,
            difference.label,
            then.unit,
            then.value,
            _values(position, then.value, today),
            _values(position, then.value, old_side),
            texts if is_seen_today else (texts[1], texts[0]),
            difference.pooled_in,
        )
        numbers.append(number)
    return tuple(sorted(numbers, key=_steady_move, reverse=True)[:_MOST_JUDGED])
