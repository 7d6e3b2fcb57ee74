"""Values, deltas and verdicts in words, the same in every report."""

import shlex
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

from agmo_bench.judge.samples import spread
from agmo_bench.judge.threshold import baseline_value
from agmo_bench.model import (
    Baseline,
    Comparison,
    Limit,
    Metric,
    Status,
    Threshold,
    Verdict,
)
from agmo_bench.units import format_number
from agmo_bench.units.display import readable_unit

NOTHING = "—"
FIGURE_COLUMNS = (
    "Baseline",
    "Current",
    "Delta",
    "Value",
    "Old",
    "New",
    "Latest",
    "Interval",
    "Spread",
    "Usual",
    "Limit",
)
STATUS_WORDS: dict[Status, str] = {
    "over-limit": "⚠ OVER LIMIT",
    "regression": "⚠ REGRESSION",
    "changed": "POTENTIAL REGRESSION",
    "inconclusive": "inconclusive",
    "incomparable": "incomparable",
    "missing": "missing",
    "accepted": "accepted",
    "improved": "✓ improved",
    "new": "new",
    "ok": "OK",
    "off": "not judged",
}


def exact_amount(value: Decimal, unit: str) -> str:
    return f"{format_number(value)}{'' if unit == '%' else ' '}{unit}".rstrip()


def amount(value: Decimal, unit: str, digits: int = 6) -> str:
    """Show an amount as it was printed, but without the tail of a long fraction."""
    exponent = value.as_tuple().exponent
    last_place = min(0, value.adjusted() - digits + 1)
    if isinstance(exponent, int) and exponent < last_place and value.adjusted() < 20:
        value = value.quantize(Decimal(1).scaleb(last_place)).normalize()
    return exact_amount(value, unit)


def shown(metric: Metric | None) -> str:
    return amount(metric.value, metric.unit) if metric else NOTHING


def shown_baseline(verdict: Verdict) -> str:
    value = baseline_value(verdict)
    return shown(verdict.baseline) if value is None else amount(value, verdict.metric.unit)


def readable(values: Sequence[Decimal], unit: str, digits: int = 3) -> list[str]:
    """Show values in one unit that is easy to read, and with enough digits to tell apart values
    that differ by 0.05% or more.
    """
    sizes = [abs(value) for value in values if value]
    if not sizes or any(abs(size.adjusted()) > 18 for size in sizes):
        return [amount(value, unit) for value in values]
    shown_unit, factor = readable_unit(max(min(sizes), max(sizes) / 100), unit)
    if factor == 1 and all(len(size.as_tuple().digits) <= 5 for size in sizes):
        return [exact_amount(value, unit) for value in values]
    low = min(sizes) * factor
    high = max(sizes) * factor
    places = max(0, digits - 1 - low.adjusted())
    while high - low >= low / 2000 and round(Fraction(low), places) == round(
        Fraction(high), places
    ):
        places += 1
    texts = [f"{value * factor:{',' if high >= 100_000 else ''}.{places}f}" for value in values]
    while places and all(text.endswith("0") for text in texts) and (digits > 3 or factor == 1):
        texts = [text[:-1].removesuffix(".") for text in texts]
        places = places - 1
    return [f"{text}{'' if unit == '%' else ' '}{shown_unit}".rstrip() for text in texts]


def shown_value(metric: Metric | None, digits: int = 3) -> str:
    return readable([metric.value], metric.unit, digits)[0] if metric else NOTHING


def shown_sides(verdict: Verdict) -> tuple[str, str]:
    """The baseline and the current value.

    Beside a limit or an amount, rounding could hide why it was crossed.
    """
    is_held_to_an_amount = verdict.rule.limit or (verdict.threshold and verdict.threshold.amount)
    digits = 9 if is_held_to_an_amount else 3
    before = baseline_value(verdict)
    if before is None or verdict.current is None:
        return shown_value(verdict.baseline, digits), shown_value(verdict.current, digits)
    baseline, current = readable([before, verdict.current.value], verdict.current.unit, digits)
    return baseline, current


def percent(delta: Fraction | float, signed: bool = True) -> str:
    """Show a percentage to one decimal, with halves rounded away from zero."""
    tenths = int(abs(Fraction(delta)) * 10 + Fraction(1, 2))
    sign = "" if not signed or not tenths else "+" if delta > 0 else "-"
    return f"{sign}{tenths // 10}.{tenths % 10}%"


def shown_delta(verdict: Verdict) -> str:
    if verdict.delta is not None:
        return percent(verdict.delta)
    return (
        "from 0"
        if verdict.status in ("regression", "changed", "improved", "inconclusive", "accepted")
        else NOTHING
    )


def shown_threshold(threshold: Threshold) -> str:
    parts = (
        [] if threshold.percent is None else [f"{format_number(threshold.percent.normalize())}%"]
    )
    if size := threshold.amount:
        parts.append(exact_amount(size.value, "points" if size.unit == "%" else size.unit))
    return " and ".join(parts)


def shown_limit(limit: Limit | None) -> str:
    return f"{limit.sign} {exact_amount(limit.amount.value, limit.amount.unit)}" if limit else ""


def shown_usual(verdict: Verdict) -> str:
    return "" if verdict.usual is None else f"±{percent(verdict.usual, signed=False)}"


def untracked_lines(verdict: Verdict, has_a_baseline: bool) -> list[str]:
    """Show where a number that is no metric stands, and how to track or silence it."""
    number = verdict.untracked
    if number is None:
        return []
    what = (
        f"It is one of the samples of {number.pooled_in}" if number.pooled_in else "It is no metric"
    )
    lines = [f"then: {number.lines[0]}", f"now:  {number.lines[1]}"]
    if not has_a_baseline:
        return [
            *lines,
            f"{what}. Track it with --pattern, or leave it out with --skip "
            f"{shlex.quote(number.label)}.",
        ]
    name = (
        f"{number.label} {number.name.rpartition('(')[2][:-1]}"
        if number.pooled_in
        else number.label
    )
    row = f"| {name.replace('|', ' ')} | {exact_amount(number.first, number.unit)} | | |"
    return [
        *lines,
        f"{what}. To track it, add this row to baseline.md; "
        "to silence it, put off in its last cell.",
        row,
    ]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def finding(verdict: Verdict) -> str:
    """What follows the metric's name in a sentence about it."""
    if verdict.status == "missing":
        return "is missing from this run"
    if verdict.status == "incomparable":
        other = shown(verdict.baseline) if verdict.baseline else shown_limit(verdict.rule.limit)
        return f"cannot be compared: {other} against {shown(verdict.current)}"
    if verdict.status == "over-limit":
        return (
            f"broke its limit: {shown_sides(verdict)[1]} is not {shown_limit(verdict.rule.limit)}"
        )
    if verdict.status == "inconclusive" and verdict.grounds == "cpu":
        return "is inconclusive: its baseline is from another CPU"
    if verdict.status == "inconclusive" and verdict.grounds == "samples":
        return f"is inconclusive: {shown_delta(verdict)}, with too much noise to tell"
    has_one_pair = verdict.grounds == "pairs" and len(verdict.metric.samples) == 1
    if verdict.status == "inconclusive" and has_one_pair:
        return f"is inconclusive: {shown_delta(verdict)} in a single pair"
    if verdict.grounds == "doubt":
        return f"is inconclusive: {shown_delta(verdict)} may be no real gain"
    if verdict.grounds == "outside":
        return f"{_movement(verdict)}, for a cause outside the commits"
    if verdict.status == "inconclusive":
        reach = f": somewhere from {shown_interval(verdict)}" if verdict.interval else ""
        advice = f"; about {verdict.repeats} repeats would settle it" if verdict.repeats else ""
        return f"is inconclusive{reach}{advice}"
    if verdict.status == "accepted":
        return f"{_movement(verdict)}, which a commit accepts" + (
            f": {verdict.reason}" if verdict.reason else ""
        )
    return _movement(verdict)


def _movement(verdict: Verdict) -> str:
    verb = {"regression": "degraded", "accepted": "degraded", "improved": "improved"}.get(
        verdict.status, "changed"
    )
    if verdict.delta is None:
        return f"{verb} from 0 to {shown_sides(verdict)[1]}"
    return f"{verb} by {percent(verdict.delta, signed=verb == 'changed')}"


def shown_spread(metric: Metric | None) -> str:
    width = spread(metric) if metric else None
    return (
        "" if width is None or width < Fraction(1, 10) else f"±{percent(width / 2, signed=False)}"
    )


def shown_interval(verdict: Verdict) -> str:
    return " to ".join(map(percent, verdict.interval)) if verdict.interval else ""


def paired_against(comparison: Comparison) -> str | None:
    """Name the other side and the number of pairs, where pairs decide."""
    reference = comparison.run.reference
    has_pairs = any(
        verdict.interval or verdict.grounds == "pairs" for verdict in comparison.verdicts
    )
    if reference is None or not (has_pairs or comparison.baseline is reference):
        return None
    return f"{other_side(reference)}, in {counted(comparison.run.evidence.runs, 'pair')}"


def other_side(reference: Baseline) -> str:
    commits = [source.commit for source in reference.sources.values()] or [reference.commit]
    names = [commit[:7] for commit in dict.fromkeys(commits) if commit]
    if not names:
        return "command A"
    has_snapshot = any(source.snapshot for source in reference.sources.values())
    changes = " with uncommitted changes" if has_snapshot else ""
    return f"{'commit' if len(names) == 1 else 'commits'} {', '.join(names)}{changes}"


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds:.0f} s"


def share(figure: float | None) -> str:
    return NOTHING if figure is None else percent(round(figure * 100, 7), signed=False)


def points(figure: float) -> str:
    return percent(round(figure, 7)).removesuffix("%")


def plain_figure(figure: float | None, places: int = 1) -> str:
    return NOTHING if figure is None else f"{figure:,.{places}f}".removesuffix(".0")


def seconds(figure: float | None) -> str:
    return NOTHING if figure is None else f"{figure:.{2 if figure < 1 else 1}f} s"


def dollars(figure: float | None) -> str:
    return NOTHING if figure is None else f"${figure:.{2 if figure >= 1 else 4}f}"


def brief(text: str, most: int = 200) -> str:
    text = " ".join(text[: most * 10].split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")
