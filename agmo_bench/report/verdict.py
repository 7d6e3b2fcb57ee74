"""A verdict inside a note: the callout at the top, the Regression Report, and their properties."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.model import FAILING, Comparison, Doubt, Judgement, Threshold
from agmo_bench.report.comparison import (
    count_failures,
    footnotes,
    pass_to_fail,
    verdicts_table,
    was_compared,
)
from agmo_bench.report.escape import inline, link
from agmo_bench.report.formatting import (
    and_more,
    capitalised,
    describe_pairs,
    format_threshold,
    pluralised,
    untracked_lines,
    verdict_sentence,
)
from agmo_bench.report.next_steps import NextStep, advice
from agmo_bench.report.obsidian import wrapping_table_markdown, write_callout
from agmo_bench.report.sections import Tone
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.report.statuses import NOTABLE
from agmo_bench.report.summaries import summary_lines

JUDGEMENT_START = "<!-- agmo-bench "
_MAX_FINDINGS = 5
_NO_BASELINE_ADVICE = (
    "Run `agmo-bench update-baseline`, with its `--name` if it has one, "
    "to compare later runs with this one."
)


class VerdictSlots(NamedTuple):
    """The slots that hold a verdict. Only a run's note fills `steps`, `chart` and `rest`."""

    callout: Slot
    steps: Slot
    table: Slot
    chart: Slot
    rest: Slot  # the rows that are folded away
    grounds: Slot

    def with_texts(self, **texts: str) -> "VerdictSlots":
        """Return the slots with new texts in those that are named."""
        slots = {name: getattr(self, name)._replace(text=text) for name, text in texts.items()}
        return self._replace(**slots)


class _Item(NamedTuple):
    """A line of a callout, with the lines that are listed under it. All are Markdown."""

    text: str
    details: Sequence[str] = ()


def verdict_slots(
    comparison: Comparison | None, judgement: Judgement | None, home: str = "./"
) -> VerdictSlots:
    """Write a verdict's slots. With no comparison they are empty, and take a verdict out of a note.

    `home` is the path from the note to the baseline's folder.
    """
    callout = ""
    table = ""
    grounds = ""
    if comparison:
        callout = verdict_callout(comparison, home=home)
        if was_compared(comparison):
            table = wrapping_table_markdown(verdicts_table(comparison, comparison.worst_first()))
        if judgement:
            grounds = _grounds_text(comparison, judgement)
    heading = "Regression Report"
    before = ("Samples", "Raw Output")
    return VerdictSlots(
        callout=Slot("verdict", callout),
        steps=Slot("next", ""),
        table=Slot("report", table, "table", heading, before),
        chart=Slot("curves", "", "lines", heading, before),
        rest=Slot("folded", "", "folded", heading, before),
        grounds=Slot("grounds", grounds, "lines", heading, before),
    )


def verdict_properties(comparison: Comparison) -> dict[str, PropertyValue]:
    """Return the properties that record a verdict in a note's frontmatter."""
    return {
        "bench_status": comparison.status,
        "bench_regressions": len(comparison.having(*FAILING)) or None,
    }


def verdict_callout(
    comparison: Comparison,
    since: Mapping[str, str] = {},
    warnings: Sequence[str] = (),
    home: str = "./",
) -> str:
    """Write the callout that sums up a comparison.

    `since` holds Markdown to put after a metric's line, by its name. `home` is the path from the
    note to the baseline's folder.
    """
    items = _callout_items(comparison, since)
    items += [_Item(inline(line)) for line in pass_to_fail(comparison)]
    is_list = len(items) > 1 or items[0].details
    bullet = "- " if is_list else ""
    lines = []
    for item in items:
        lines.append(bullet + item.text)
        lines += [f"  - {detail}" for detail in item.details]
    lines += [f"{bullet}⚠ {inline(warning)}" for warning in warnings]
    tone, title = _tone_and_title(comparison, home)
    return write_callout(tone, title, lines)


def no_baseline_callout(step: NextStep) -> str:
    """Write the callout for a run with no baseline, with the command that sets one."""
    return write_callout("info", "No baseline yet", [next_step_markdown(step)])


def next_step_markdown(step: NextStep) -> str:
    """Write a next step, with its command in a code span unless it has a backtick."""
    command = inline(step.command) if "`" in step.command else f"`{step.command}`"
    return f"{step.purpose}: {command}"


def _callout_items(comparison: Comparison, since: Mapping[str, str]) -> list[_Item]:
    """List the error, or else the findings, the doubts and the advice. There is at least one."""
    evidence = comparison.run.evidence
    if error := comparison.error:
        message = error.brief if isinstance(error, NoteError) else str(error)
        return [_Item(f"⚠ {inline(message)}")]
    if comparison.status == "no-baseline":
        text = "It cannot run at the other commit." if evidence.is_new else _NO_BASELINE_ADVICE
        return [_Item(text), *map(_doubt_item, evidence.doubts)]
    items = [*_finding_items(comparison, since), *map(_doubt_item, comparison.doubts)]
    if action := advice(comparison):
        items.append(_Item(inline(action)))
    if items:
        return items
    return [_Item(f"{pluralised(len(comparison.having('ok')), 'metric')} within the threshold")]


def _finding_items(comparison: Comparison, since: Mapping[str, str]) -> list[_Item]:
    """List the worst metrics, or the improved ones if none is in trouble."""
    verdicts = comparison.having(*NOTABLE) or comparison.having("improved")
    has_baseline = comparison.run.evidence.untracked_against is not None
    items = []
    for verdict in verdicts[:_MAX_FINDINGS]:
        text = inline(verdict_sentence(verdict)) + since.get(verdict.name, "")
        details = [inline(line) for line in untracked_lines(verdict, has_baseline)]
        items.append(_Item(text, details))
    return items + [_Item(line) for line in and_more(len(verdicts), _MAX_FINDINGS)]


def _doubt_item(doubt: Doubt) -> _Item:
    return _Item(inline(f"{capitalised(doubt.reason)}."))


def _tone_and_title(comparison: Comparison, home: str) -> tuple[Tone, str]:
    if comparison.error:
        return "failure", "Not compared"
    if comparison.status == "no-baseline":
        is_new = comparison.run.evidence.is_new
        return "info", "A new benchmark, not compared" if is_new else "No baseline yet"
    old_side = _old_side_markdown(comparison, home)
    if comparison.status == "regression":
        return "danger", f"{count_failures(comparison)} against {old_side}"
    if comparison.status == "warning":
        return "warning", f"Not cleared against {old_side}"
    if accepted := comparison.having("accepted"):
        return "info", f"{pluralised(len(accepted), 'accepted slowdown')} against {old_side}"
    if not comparison.having("ok", "improved"):
        return "info", f"No metric was judged against {old_side}"
    return "success", f"No regression against {old_side}"


def _old_side_markdown(comparison: Comparison, home: str) -> str:
    """Name the other side of the pairs, or else link to the baseline."""
    if pairs := describe_pairs(comparison):
        return inline(pairs)
    text = f"the {link(home + 'baseline', 'baseline')}"
    if comparison.baseline and comparison.baseline.date:
        text += f" of {comparison.baseline.date}"
    return text


def _grounds_text(comparison: Comparison, judgement: Judgement) -> str:
    """Write what stands under the table: what the verdicts rest on, warnings, and the judgement."""
    if comparison.baseline:
        threshold = format_threshold(Threshold(comparison.threshold))
        opening = f"Threshold: {threshold}, unless the baseline sets a metric's own."
        sentences = footnotes(comparison)
    else:
        opening = "Nothing was compared."
        sentences = summary_lines(comparison.verdicts)
    paragraphs = [" ".join([opening, *map(inline, sentences)])]
    paragraphs += [f"⚠ {inline(remark)}" for remark in comparison.remarks]
    paragraphs.append(judgement_comment(judgement))
    return "\n\n".join(paragraphs)


def judgement_comment(judgement: Judgement) -> str:
    """Write the hidden comment that records what a saved verdict rests on."""
    fields = json.dumps(judgement._asdict() | {"threshold": str(judgement.threshold)})
    fields = fields.replace(">", "")  # so that no field can end the comment
    return f"{JUDGEMENT_START}{fields} -->"
