"""Growth and mean changes in words."""

from collections.abc import Sequence

from agmo_bench.judge.summaries import Growth, growth_of, mean_changes
from agmo_bench.model import Verdict
from agmo_bench.report.figures import percent

_LEAST_SPAN = 2  # closer values, such as 3.11 and 3.13, are versions and no sizes
_MOST_LINES = 5
_KINDS = {"time": "timings", "bytes": "sizes", "percent": "percentages"}


def shown_growth(verdicts: Sequence[Verdict]) -> list[Growth]:
    """Pick the growths that are worth showing, the one that changed most first."""
    unjudged = [one for one in verdicts if one.metric.is_below_noise_floor]
    hidden = {growth.name for growth in growth_of(unjudged)}
    found = [
        growth
        for growth in growth_of(verdicts)
        if growth.span >= _LEAST_SPAN and growth.name not in hidden
    ]
    return sorted(found, key=lambda one: -abs(one.exponent - (one.former_exponent or one.exponent)))


def growth_phrase(growth: Growth) -> str:
    """Put a growth in words, such as "as n^1.9; it was n^1.0"."""

    def power(exponent: float) -> str:
        return f"{growth.parameter}^{exponent:z.1f}"

    former = "" if growth.former_exponent is None else f"; it was {power(growth.former_exponent)}"
    return f"as {power(growth.exponent)}{former}"


def summary_lines(verdicts: Sequence[Verdict]) -> list[str]:
    growths = shown_growth(verdicts)[:_MOST_LINES]
    lines = [f"{growth.name} grows {growth_phrase(growth)}." for growth in growths]
    means = [
        f"{percent(mean.percent)} for {mean.metrics} {_KINDS.get(mean.kind, f'{mean.kind}s')}"
        for mean in mean_changes(verdicts)
    ]
    if means:
        lines.append(f"The geometric mean of the changes is {', '.join(means)}.")
    return lines
