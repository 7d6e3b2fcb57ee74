"""The verdict in a run's note, with what only that note has: next steps, folding and a chart."""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.judge.families import Family, find_families
from agmo_bench.judge.summaries import growth_of
from agmo_bench.model import Comparison, Judgement, Verdict
from agmo_bench.report.comparison import count_statuses, verdicts_table, was_compared
from agmo_bench.report.formatting import describe_pairs, format_timestamp, pluralised
from agmo_bench.report.next_steps import NextStep, next_steps
from agmo_bench.report.obsidian import (
    bulleted,
    folded_callout,
    wrapping_table_markdown,
    write_callout,
)
from agmo_bench.report.statuses import MOVED
from agmo_bench.report.summaries import notable_growths
from agmo_bench.report.verdict import (
    VerdictSlots,
    next_step_markdown,
    no_baseline_callout,
    verdict_slots,
)
from agmo_bench.units import comparable

CHART_NAME = r"parameters-[0-9a-f]{8}\.svg"
MAX_UNFOLDED_ROWS = 15
_MIN_CURVE_POINTS = 3
_MAX_CURVE_POINTS = 40
_MAX_PANELS = 4
_MAX_UNEVENTFUL_PANELS = 2


class RunVerdict(NamedTuple):
    """The verdict's slots in a run's note, and the files that they embed."""

    slots: VerdictSlots
    attachments: Mapping[str, bytes]  # to be written before the note


def write_run_verdict(
    comparison: Comparison, judgement: Judgement, name: str | None, with_chart: bool = True
) -> RunVerdict:
    """Write the verdict for a run's note. `name` is the benchmark's, for the next steps."""
    slots = verdict_slots(comparison, judgement)
    if comparison.run.trials:  # a suite's note has a layout of its own
        return RunVerdict(slots, {})
    slots = _with_next_steps(slots, comparison, next_steps(comparison, name))
    if was_compared(comparison) and len(comparison.verdicts) > MAX_UNFOLDED_ROWS:
        slots = _with_folded_table(slots, comparison)
    attachments = _chart_files(comparison) if with_chart else {}
    embeds = "".join(f"![[./_attachments/{file}]]" for file in attachments)
    return RunVerdict(slots.with_texts(chart=embeds), attachments)


def _with_next_steps(
    slots: VerdictSlots, comparison: Comparison, steps: Sequence[NextStep]
) -> VerdictSlots:
    if steps and comparison.status == "no-baseline":
        slots = slots.with_texts(callout=no_baseline_callout(steps[0]))
        steps = steps[1:]
    if not steps:
        return slots
    lines = bulleted([next_step_markdown(step) for step in steps])
    return slots.with_texts(steps=write_callout("tip", "Next step", lines))


def _with_folded_table(slots: VerdictSlots, comparison: Comparison) -> VerdictSlots:
    """Keep the metrics that moved in view, and fold the others.

    If very many moved, some of those are folded too, and the fold's title counts them.
    """

    def table(verdicts: Sequence[Verdict]) -> str:
        return wrapping_table_markdown(verdicts_table(comparison, verdicts))

    visible = comparison.having(*MOVED)[:MAX_UNFOLDED_ROWS]
    rest = comparison.worst_first()[len(visible) :]
    noun = "more metric" if visible else "metric"
    title = f"{pluralised(len(rest), noun)}: {count_statuses(rest)}"
    return slots.with_texts(table=table(visible), rest=folded_callout(title, table(rest)))


def _chart_files(comparison: Comparison) -> dict[str, bytes]:
    """Draw the chart of values against parameters, if there is any, under its file name."""
    charted = _families_to_chart(comparison)
    if not charted:
        return {}
    # Few runs have this chart, so the others do not pay for loading it.
    from agmo_bench.report.parameter_chart import parameter_chart

    old_side = "the other side" if describe_pairs(comparison) else "baseline"
    chart = parameter_chart(charted, old_side).encode()
    # With the run's start in the hash, no two notes share a file, so a note's former chart can be
    # deleted.
    started = format_timestamp(comparison.run.started) if comparison.run.started else ""
    checksum = zlib.crc32(chart + started.encode())
    return {f"parameters-{checksum:08x}.svg": chart}


def _families_to_chart(comparison: Comparison) -> list[Family]:
    """Choose the families that moved, or else those that grow, or else all if they are few."""
    curves = [family for family in find_families(comparison.worst_first()) if _is_a_curve(family)]
    moved = [family for family in curves if _has_moved(family)]
    if moved:
        return moved[:_MAX_PANELS]
    growing = [family for family in curves if notable_growths(_verdicts_of(family))]
    if growing:
        return growing[:_MAX_PANELS]
    return curves if len(curves) <= _MAX_UNEVENTFUL_PANELS else []


def _verdicts_of(family: Family) -> list[Verdict]:
    return [member.verdict for member in family.members]


def _has_moved(family: Family) -> bool:
    return any(member.verdict.status in MOVED for member in family.members)


def _is_a_curve(family: Family) -> bool:
    """Return whether a family's values make a curve that is worth drawing."""
    verdicts = _verdicts_of(family)
    unit = verdicts[0].metric.unit
    is_one_kind = all(comparable(verdict.metric.unit, unit) for verdict in verdicts)
    if not is_one_kind or _is_only_numbered(family) or any(map(_has_extreme_value, verdicts)):
        return False
    # A growth shows without a baseline. Otherwise only the compared values count.
    if not growth_of(verdicts):
        verdicts = [verdict for verdict in verdicts if verdict.delta is not None]
    return _MIN_CURVE_POINTS <= len(verdicts) <= _MAX_CURVE_POINTS


def _is_only_numbered(family: Family) -> bool:
    """Return whether the parameter merely counts, as in `worker 1`, `worker 2` and `worker 3`."""
    members = family.members
    is_consecutive = members[-1].parameter - members[0].parameter == len(members) - 1
    return is_consecutive and family.before[-1] in " _-"


def _has_extreme_value(verdict: Verdict) -> bool:
    values = [metric.value for metric in (verdict.current, verdict.baseline) if metric]
    return any(abs(value.adjusted()) >= 30 for value in values if value)
