"""Formats values, deltas and verdicts, so that they read the same in every report."""

import shlex
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.samples import relative_iqr
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import Baseline, Comparison, Limit, Metric, Threshold, Verdict
from agmo_bench.units import format_number
from agmo_bench.units.display import readable_unit

NOTHING = "—"
# The columns that are aligned to the right.
FIGURE_COLUMNS = (
    "Baseline", "Current", "Delta", "Value", "Old", "New", "Latest", "Interval", "Spread", "Usual",
    "Limit",
)  # fmt: skip


# Text


def join_nonempty(separator: str, parts: Iterable[str | None]) -> str:
    """Join the parts that are not empty."""
    return separator.join(part for part in parts if part)


def capitalised(text: str) -> str:
    """Put the first letter in upper case, and leave the others as they are."""
    return text[:1].upper() + text[1:]


def pluralised(count: int, noun: str) -> str:
    """Write a count with its noun: "1 run", "2 runs"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def one_line(text: str, max_length: int = 200) -> str:
    """Put a text on one line, and cut it to `max_length` characters."""
    text = " ".join(text[: max_length * 10].split())
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"


def and_more(total: int, max_shown: int) -> list[str]:
    """Return the line that ends a list which was cut short, or no line if it is whole."""
    return [f"… and {total - max_shown} more"] if total > max_shown else []


# Plain numbers


def format_percent(delta: Fraction | float, signed: bool = True) -> str:
    """Format a percentage to one decimal, with halves rounded away from zero."""
    tenths = int(abs(Fraction(delta)) * 10 + Fraction(1, 2))
    sign = ""
    if signed and tenths:
        sign = "+" if delta > 0 else "-"
    return f"{sign}{tenths // 10}.{tenths % 10}%"


def format_share(fraction: float | None) -> str:
    """Format a fraction of 1 as a percentage."""
    if fraction is None:
        return NOTHING
    return format_percent(round(fraction * 100, 7), signed=False)


def format_points(difference: float) -> str:
    """Format a difference in percentage points, with a sign and no unit."""
    return format_percent(round(difference, 7)).removesuffix("%")


def format_figure(number: float | None, places: int = 1) -> str:
    """Format a number with thousands separators."""
    if number is None:
        return NOTHING
    return f"{number:,.{places}f}".removesuffix(".0")


def format_seconds(time: float | None) -> str:
    """Format a measured time in seconds."""
    if time is None:
        return NOTHING
    return f"{time:.2f} s" if time < 1 else f"{time:.1f} s"


def format_duration(length: float) -> str:
    """Format a length of time in seconds roughly, as whole seconds or minutes."""
    return f"{length / 60:.0f} min" if length > 90 else f"{length:.0f} s"


def format_dollars(cost: float | None) -> str:
    """Format a cost, with four decimals if it is under a dollar."""
    if cost is None:
        return NOTHING
    return f"${cost:.2f}" if cost >= 1 else f"${cost:.4f}"


def format_timestamp(moment: datetime) -> str:
    """Format a moment as notes and JSON store it."""
    return moment.isoformat(timespec="milliseconds")


# Amounts with units


def format_exact(value: Decimal, unit: str) -> str:
    """Format an amount with all its digits."""
    return _with_unit(format_number(value), unit)


def _with_unit(number: str, unit: str) -> str:
    return f"{number}%" if unit == "%" else f"{number} {unit}".rstrip()


def format_amount(value: Decimal, unit: str, digits: int = 6) -> str:
    """Format an amount as it was printed, but round off decimals after `digits` digits."""
    exponent = value.as_tuple().exponent
    last_place = min(0, value.adjusted() - digits + 1)
    has_more_decimals = isinstance(exponent, int) and exponent < last_place
    if has_more_decimals and value.adjusted() < 20:
        value = value.quantize(Decimal(1).scaleb(last_place)).normalize()
    return format_exact(value, unit)


def format_readable(values: Sequence[Decimal], unit: str, digits: int = 3) -> list[str]:
    """Format values in one unit that is easy to read.

    They get enough digits to tell apart values that differ by 0.05% or more.
    """
    sizes = [abs(value) for value in values if value]
    is_extreme = any(abs(size.adjusted()) > 18 for size in sizes)
    if not sizes or is_extreme:
        return [format_amount(value, unit) for value in values]
    new_unit, factor = readable_unit(max(min(sizes), max(sizes) / 100), unit)
    is_short = all(len(size.as_tuple().digits) <= 5 for size in sizes)
    if factor == 1 and is_short:
        return [format_exact(value, unit) for value in values]

    low = min(sizes) * factor
    high = max(sizes) * factor
    places = _decimal_places(low, high, digits)
    separator = "," if high >= 100_000 else ""
    numbers = [f"{value * factor:{separator}.{places}f}" for value in values]
    if digits > 3 or factor == 1:
        while places and all(number.endswith("0") for number in numbers):
            numbers = [number[:-1].removesuffix(".") for number in numbers]
            places -= 1
    return [_with_unit(number, new_unit) for number in numbers]


def _decimal_places(low: Decimal, high: Decimal, digits: int) -> int:
    """Return the places that give `low` its digits, and that tell it from `high` if they differ."""
    places = max(0, digits - 1 - low.adjusted())
    if high - low >= low / 2000:
        while round(Fraction(low), places) == round(Fraction(high), places):
            places += 1
    return places


# Metrics and verdicts


def format_metric(metric: Metric | None) -> str:
    """Format a metric's value in the unit in which it was printed."""
    return format_amount(metric.value, metric.unit) if metric else NOTHING


def format_rounded(metric: Metric | None, digits: int = 3) -> str:
    """Format a metric's value in a unit that is easy to read."""
    return format_readable([metric.value], metric.unit, digits)[0] if metric else NOTHING


def format_baseline(verdict: Verdict) -> str:
    """Format the baseline's value, in the current value's unit if it can be converted."""
    value = baseline_value(verdict)
    return (
        format_metric(verdict.baseline)
        if value is None
        else format_amount(value, verdict.metric.unit)
    )


def format_sides(verdict: Verdict) -> tuple[str, str]:
    """Format the baseline's value and the current one."""
    # Rounding could hide why a limit, or a threshold that is an amount, was crossed.
    needs_precision = verdict.rule.limit or (verdict.threshold and verdict.threshold.amount)
    digits = 9 if needs_precision else 3
    before = baseline_value(verdict)
    if before is None or verdict.current is None:
        return format_rounded(verdict.baseline, digits), format_rounded(verdict.current, digits)
    baseline, current = format_readable(
        [before, verdict.current.value], verdict.current.unit, digits
    )
    return baseline, current


def format_delta(verdict: Verdict) -> str:
    """Format a verdict's change in percent."""
    if verdict.delta is not None:
        return format_percent(verdict.delta)
    if verdict.status in ("regression", "changed", "improved", "inconclusive", "accepted"):
        return "from 0"
    return NOTHING


def format_interval(verdict: Verdict) -> str:
    """Format the confidence interval of a verdict's change, if it has one."""
    return " to ".join(map(format_percent, verdict.interval or ()))


def format_spread(metric: Metric | None) -> str:
    """Format the spread of a metric's samples, unless it is too small to matter."""
    width = relative_iqr(metric) if metric else None
    if width is None or width < Fraction(1, 10):
        return ""
    return f"±{format_percent(width / 2, signed=False)}"


def format_usual(verdict: Verdict) -> str:
    """Format how far a metric moves between recent runs, if that is known."""
    return "" if verdict.usual is None else f"±{format_percent(verdict.usual, signed=False)}"


def format_threshold(threshold: Threshold) -> str:
    """Format a threshold, such as "10%" or "10% and 30 ms"."""
    parts = []
    if threshold.percent is not None:
        parts.append(f"{format_number(threshold.percent.normalize())}%")
    if amount := threshold.amount:
        unit = "points" if amount.unit == "%" else amount.unit
        parts.append(format_exact(amount.value, unit))
    return " and ".join(parts)


def format_limit(limit: Limit | None) -> str:
    """Format a limit, such as "≤ 200 ms"."""
    return f"{limit.sign} {format_exact(limit.amount.value, limit.amount.unit)}" if limit else ""


def verdict_sentence(verdict: Verdict) -> str:
    """Say what happened to a metric, such as "sort time degraded by 12.0%"."""
    return f"{verdict.name} {describe_verdict(verdict)}"


def describe_verdict(verdict: Verdict) -> str:
    """Say what happened to a metric, in words that follow its name."""
    limit = verdict.rule.limit
    if verdict.status == "missing":
        return "is missing from this run"
    if verdict.status == "incomparable":
        other = format_metric(verdict.baseline) if verdict.baseline else format_limit(limit)
        return f"cannot be compared: {other} against {format_metric(verdict.current)}"
    if verdict.status == "over-limit":
        _, current = format_sides(verdict)
        return f"broke its limit: {current} is not {format_limit(limit)}"
    if verdict.grounds == "outside":
        return f"{_change(verdict)}, for a cause outside the commits"
    if verdict.status == "inconclusive" or verdict.grounds == "doubt":
        return f"is inconclusive{_why_inconclusive(verdict)}"
    if verdict.status == "accepted":
        reason = f": {verdict.reason}" if verdict.reason else ""
        return f"{_change(verdict)}, which a commit accepts{reason}"
    return _change(verdict)


def _why_inconclusive(verdict: Verdict) -> str:
    delta = format_delta(verdict)
    if verdict.grounds == "cpu":
        return ": its baseline is from another CPU"
    if verdict.grounds == "samples":
        return f": {delta}, with too much noise to tell"
    if verdict.grounds == "pairs" and len(verdict.metric.samples) == 1:
        return f": {delta} in a single pair"
    if verdict.grounds == "doubt":
        return f": {delta} may not be a real improvement"
    interval = f": somewhere from {format_interval(verdict)}" if verdict.interval else ""
    repeats = f"; about {verdict.repeats} repeats would settle it" if verdict.repeats else ""
    return interval + repeats


def _change(verdict: Verdict) -> str:
    verbs = {"regression": "degraded", "accepted": "degraded", "improved": "improved"}
    verb = verbs.get(verdict.status, "changed")
    if verdict.delta is None:
        _, current = format_sides(verdict)
        return f"{verb} from 0 to {current}"
    return f"{verb} by {format_percent(verdict.delta, signed=verb == 'changed')}"


def untracked_lines(verdict: Verdict, has_baseline: bool) -> list[str]:
    """Show where an untracked number stands in the output, and how to track or silence it."""
    number = verdict.untracked
    if number is None:
        return []
    lines = [f"then: {number.lines[0]}", f"now:  {number.lines[1]}"]
    role = "It is not a metric"
    row_name = number.label
    if number.pooled_in:
        role = f"It is one of the samples of {number.pooled_in}"
        in_last_brackets = number.name.rpartition("(")[2][:-1]
        row_name += f" {in_last_brackets}"
    if not has_baseline:
        label = shlex.quote(number.label)
        return [*lines, f"{role}. Track it with --pattern, or leave it out with --skip {label}."]
    advice = (
        "To track it, add this row to baseline.md; to ignore it, also type off in its last cell."
    )
    row = f"| {row_name.replace('|', ' ')} | {format_exact(number.first, number.unit)} | | |"
    return [*lines, f"{role}. {advice}", row]


# Pairs


def describe_pairs(comparison: Comparison) -> str | None:
    """Name the other side and the number of pairs, or return None unless pairs decide."""
    reference = comparison.run.reference
    if reference is None:
        return None
    has_paired_verdict = any(
        verdict.interval or verdict.grounds == "pairs" for verdict in comparison.verdicts
    )
    if not has_paired_verdict and comparison.baseline is not reference:
        return None
    return f"{describe_reference(reference)}, in {pluralised(comparison.run.evidence.runs, 'pair')}"


def describe_reference(reference: Baseline) -> str:
    """Name the other side of pairs by its commits."""
    sources = reference.sources.values()
    commits = [source.commit for source in sources] or [reference.commit]
    short_ids = [commit[:7] for commit in dict.fromkeys(commits) if commit]
    if not short_ids:
        return "command A"
    noun = "commit" if len(short_ids) == 1 else "commits"
    changes = " with uncommitted changes" if any(source.snapshot for source in sources) else ""
    return f"{noun} {', '.join(short_ids)}{changes}"
