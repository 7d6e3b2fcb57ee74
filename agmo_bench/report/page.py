"""The verdict of a run's note: what moved and the next step in sight, and the rest folded where it
is long.
"""

import zlib
from collections.abc import Mapping
from typing import NamedTuple

from agmo_bench.judge.families import Family, families
from agmo_bench.judge.summaries import growth_of
from agmo_bench.model import DOUBTFUL, FAILING, Comparison, Judgement, Status
from agmo_bench.report.escape import inline
from agmo_bench.report.figures import counted, paired_against
from agmo_bench.report.next_steps import NextStep, next_steps
from agmo_bench.report.obsidian import folded, quoted, report_markdown
from agmo_bench.report.report import has_table, report_table, tally
from agmo_bench.report.summaries import shown_growth
from agmo_bench.report.verdict import VerdictSlots, verdict_slots
from agmo_bench.units import comparable

CHART_NAME = r"parameters-[0-9a-f]{8}\.svg"
MOST_PLAIN_ROWS = 15
_MOVED: tuple[Status, ...] = (*FAILING, *DOUBTFUL, "accepted", "improved")
_POINTS = range(3, 41)  # of a curve that is worth drawing
_MOST_PANELS = 4
_MOST_QUIET_PANELS = 2


class RunPage(NamedTuple):
    slots: VerdictSlots
    attachments: Mapping[str, bytes]  # to be written before the note


def run_page(
    comparison: Comparison, judgement: Judgement, name: str | None, with_chart: bool = True
) -> RunPage:
    slots = verdict_slots(comparison, judgement)
    if comparison.run.trials:  # a suite's note has a layout of its own
        return RunPage(slots, {})
    steps = list(map(step_line, next_steps(comparison, name)))
    if steps and comparison.status == "no-baseline":
        callout = quoted("info", "No baseline yet", [steps.pop(0)])
        slots = slots._replace(callout=slots.callout._replace(text=callout))
    if steps:
        lines = [f"- {step}" for step in steps] if len(steps) > 1 else steps
        slots = slots._replace(steps=slots.steps._replace(text=quoted("tip", "Next step", lines)))
    if has_table(comparison) and len(comparison.verdicts) > MOST_PLAIN_ROWS:
        slots = _with_the_rest_folded(slots, comparison)
    attachments = _chart(comparison) if with_chart else {}
    embeds = "".join(f"![[./_attachments/{file}]]" for file in attachments)
    return RunPage(slots._replace(chart=slots.chart._replace(text=embeds)), attachments)


def step_line(step: NextStep) -> str:
    is_inert = "`" not in step.command
    return f"{step.purpose}: " + (f"`{step.command}`" if is_inert else inline(step.command))


def _with_the_rest_folded(slots: VerdictSlots, comparison: Comparison) -> VerdictSlots:
    """Keep the metrics that moved in sight, and fold the others.

    Where very many moved, the title of the fold counts those that it holds.
    """
    in_sight = comparison.having(*_MOVED)[:MOST_PLAIN_ROWS]
    rest = comparison.worst_first()[len(in_sight) :]
    title = f"{counted(len(rest), 'more metric' if in_sight else 'metric')}: {tally(rest)}"
    return slots._replace(
        table=slots.table._replace(
            text=report_markdown(report_table(comparison, in_sight)) if in_sight else ""
        ),
        rest=slots.rest._replace(
            text=folded(title, report_markdown(report_table(comparison, rest)))
        ),
    )


def _is_a_curve(family: Family) -> bool:
    """Whether a family is worth a chart.

    `worker 1`, `worker 2` and `worker 3` are only numbered.
    """
    members = family.members
    is_numbering = (
        family.before[-1] in " _-"
        and members[-1].parameter - members[0].parameter == len(members) - 1
    )
    is_one_kind = all(
        comparable(one.verdict.metric.unit, members[0].verdict.metric.unit) for one in members
    )
    is_drawable = all(
        not side.value or abs(side.value.adjusted()) < 30
        for one in members
        for side in (one.verdict.current, one.verdict.baseline)
        if side
    )
    is_of_sizes = bool(growth_of([one.verdict for one in members]))
    compared = sum(is_of_sizes or one.verdict.delta is not None for one in members)
    return compared in _POINTS and is_one_kind and is_drawable and not is_numbering


def _chart(comparison: Comparison) -> dict[str, bytes]:
    curves = list(filter(_is_a_curve, families(comparison.worst_first())))
    moved = [
        family for family in curves if any(one.verdict.status in _MOVED for one in family.members)
    ]
    growing = [family for family in curves if shown_growth([m.verdict for m in family.members])]
    quiet = curves if len(curves) <= _MOST_QUIET_PANELS else []
    shown = (moved or growing or quiet)[:_MOST_PANELS]
    if not shown:
        return {}
    from agmo_bench.report.parameter_chart import parameter_chart

    chart = parameter_chart(
        shown, "the other side" if paired_against(comparison) else "baseline"
    ).encode()
    # With the run's start in the hash, no two notes share a file, so a note's former chart can be
    # deleted.
    started = comparison.run.started
    checksum = zlib.crc32(
        chart + (started.isoformat(timespec="milliseconds") if started else "").encode()
    )
    return {f"parameters-{checksum:08x}.svg": chart}
