"""Sentences that sum up several metrics: growth with a parameter, and mean changes."""

from collections.abc import Sequence

from agmo_bench.judge.summaries import Growth, growth_of, mean_changes
from agmo_bench.model import Verdict
from agmo_bench.report.formatting import format_percent

_MIN_SPAN = 2  # values that are closer, such as 3.11 and 3.13, are versions and not sizes
_MAX_GROWTHS = 5
_KIND_PLURALS = {"time": "timings", "bytes": "sizes", "percent": "percentages"}


def notable_growths(verdicts: Sequence[Verdict]) -> list[Growth]:
    """Return the growths that are worth showing, the one that changed most first."""
    # A growth is mere noise if the values below the noise floor are enough to fit it.
    below_floor = [verdict for verdict in verdicts if verdict.metric.is_below_noise_floor]
    noise = {growth.name for growth in growth_of(below_floor)}
    growths = [
        growth
        for growth in growth_of(verdicts)
        if growth.span >= _MIN_SPAN and growth.name not in noise
    ]
    return sorted(growths, key=_exponent_change, reverse=True)


def _exponent_change(growth: Growth) -> float:
    return abs(growth.exponent - growth.former_exponent) if growth.former_exponent else 0


def growth_phrase(growth: Growth) -> str:
    """Put a growth in words, such as "as n^1.9; it was n^1.0"."""
    phrase = f"as {growth.parameter}^{growth.exponent:z.1f}"
    if growth.former_exponent is not None:
        phrase += f"; it was {growth.parameter}^{growth.former_exponent:z.1f}"
    return phrase


def summary_lines(verdicts: Sequence[Verdict]) -> list[str]:
    """Write a sentence for each notable growth, and one for the mean changes."""
    growths = notable_growths(verdicts)[:_MAX_GROWTHS]
    lines = [f"{growth.name} grows {growth_phrase(growth)}." for growth in growths]
    means = []
    for mean in mean_changes(verdicts):
        kind = _KIND_PLURALS.get(mean.kind, f"{mean.kind}s")
        means.append(f"{format_percent(mean.percent)} for {mean.metrics} {kind}")
    if means:
        lines.append(f"The geometric mean of the changes is {', '.join(means)}.")
    return lines
