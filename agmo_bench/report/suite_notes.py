"""The notes of a suite: its report, which is its run note; a trial; and an analysis."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from agmo_bench.model import Comparison, Judgement
from agmo_bench.report.bars import Scores, score_chart
from agmo_bench.report.escape import fenced, inline, link
from agmo_bench.report.figures import counted
from agmo_bench.report.note import (
    BENCH_FORMAT,
    cases_slot,
    evidence_slot,
    results_table,
    run_properties,
)
from agmo_bench.report.obsidian import (
    callout_markdown,
    folded,
    section_markdown,
    table_markdown,
    with_breaks,
)
from agmo_bench.report.output import abridged, output_blocks
from agmo_bench.report.page import MOST_PLAIN_ROWS
from agmo_bench.report.properties import Value, frontmatter_block
from agmo_bench.report.record import recorded
from agmo_bench.report.report import Report
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.slots import Slot, joined
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill
from agmo_bench.report.verdict import verdict_properties, verdict_slots
from agmo_bench.settings.place import Place

MOST_SHOWN = 50_000  # characters of one text in a trial's note
_DETAILS = ("checks", "behaviour")
_PARTIAL = Callout(
    "note",
    "A part of the suite",
    ["It is kept outside the history, and compared only on what it ran."],
)


class TrialLink(NamedTuple):
    note: str  # from the benchmark's folder, without .md
    label: str


class Answer(NamedTuple):
    variant: str
    result: str
    prompt: str
    lines: Sequence[str]
    reasons: Sequence[str]  # what decided
    diff: str  # of the files that it changed


class Answers(NamedTuple):
    """The variants on one case."""

    case: str
    answers: Sequence[Answer]


class SuiteNote(NamedTuple):
    """What a suite's note holds beside its report."""

    is_whole: bool
    scores: Scores
    trials: Mapping[str, Sequence[Sequence[TrialLink]]]  # for each case, each variant's
    commands: Sequence[str]
    caveats: Sequence[str]
    answers: Sequence[Answers]
    more_answers: Sequence[str]  # says how many are left out
    more_trials: Sequence[str]


class TrialNote(NamedTuple):
    title: str
    started: str
    command: str
    prompt: str
    answer: str
    files: str
    streams: Mapping[str, str]


def _trials_table(note: SuiteNote, home: str) -> str:
    def cell(links: Sequence[TrialLink]) -> str:
        return ", ".join(link(home + target, label) for target, label in links).replace("|", "\\|")

    rows = [[inline(case), *map(cell, variants)] for case, variants in note.trials.items()]
    table = markdown_table(("Case", *map(inline, note.scores.variants)), rows)
    return "\n\n".join([table, *map(inline, note.more_trials)])


def _folded_if_long(text: str, rows: int) -> str:
    return folded(counted(rows, "row"), text) if rows > MOST_PLAIN_ROWS else text


def _side_by_side(case: Answers) -> str:
    def cell(lines: Sequence[str]) -> str:
        return "<br>".join(inline(with_breaks(line)) for line in lines)

    header = [inline(f"{one.variant}: {one.result}") for one in case.answers]
    rows = [[cell(one.lines) for one in case.answers], [cell(one.reasons) for one in case.answers]]
    heading = f"**{inline(case.case)}**"
    prompts = [one.prompt for one in case.answers]
    if len(set(prompts)) == 1:
        heading += f" — {inline(prompts[0])}"
    else:
        rows.insert(0, [cell([f"Prompt: {prompt}"]) for prompt in prompts])
    diffs = [fenced(f"[{one.variant}]", one.diff, "diff") for one in case.answers if one.diff]
    return "\n\n".join([heading, markdown_table(header, rows), *diffs])


def suite_note(
    report: Report, note: SuiteNote, comparison: Comparison, judgement: Judgement, place: Place
) -> tuple[str, dict[str, bytes]]:
    """The note, and its chart by name."""
    run, home = comparison.run, "./" if note.is_whole else "../"
    chart = score_chart(note.scores).encode()
    chart_name = f"scores-{hashlib.sha256(chart).hexdigest()[:12]}.svg"
    verdict, cases = verdict_slots(comparison, judgement, home), cases_slot(run.metrics)
    properties = (
        run_properties(run, place.project)
        | verdict_properties(comparison)
        | {"bench_ignore": False}
    )
    if not note.is_whole:
        properties["type"] = "benchmark-comparison"
        if comparison.status == "no-baseline":  # and it cannot become one
            verdict = verdict._replace(callout=verdict.callout._replace(text=""))
    caveats = Callout("warning", "Read the scores with care", warnings=note.caveats)
    sections = {key: section_markdown(section) for key, section in report.sections.items()}
    for key in _DETAILS:
        sections[key] = _folded_if_long(sections[key], len(report.sections[key].rows))
    body = fill(
        "suite-run.md",
        suite=inline(report.title),
        date=run.date or "",
        project=place.project,
        dashboard=link(f"{home}dashboard", "Dashboard"),
        partial="" if note.is_whole else callout_markdown(_PARTIAL),
        baseline_verdict=verdict.callout.text,
        remark=inline(run.remark or ""),
        verdicts="\n\n".join(map(callout_markdown, report.verdicts)),
        warnings=callout_markdown(caveats) if note.caveats else "",
        chart=f"![[{home}_attachments/{chart_name}]]",
        answers="\n\n".join([*map(_side_by_side, note.answers), *map(inline, note.more_answers)]),
        cases_record=cases.text,
        results=results_table(run),
        report=joined(verdict.table, verdict.grounds),
        trials=_folded_if_long(_trials_table(note, home), len(note.trials)),
        commands=fenced("\n".join(note.commands)),
        **sections,
    )
    evidence = evidence_slot(run)
    body += f"\n{evidence.text}\n" if evidence.text else ""
    text = recorded(frontmatter_block(properties) + body, [*verdict, cases, evidence])
    return text, {chart_name: chart}


def blank_trial_note(trial: TrialNote) -> str:
    def block(name: str, text: str) -> str:
        return fenced(f"[{name}]", abridged(text, MOST_SHOWN)) if text.strip() else ""

    raw_output, is_whole = output_blocks(trial.streams)
    if not is_whole:
        raw_output += "\n\nThe .json file beside this note holds all of it."
    properties: dict[str, Value] = {
        "type": "benchmark-trial",
        "bench_format": BENCH_FORMAT,
        "bench_started": trial.started,
    }
    body = fill(
        "trial.md",
        title=inline(trial.title),
        command=fenced(f"$ {trial.command}"),
        prompt=block("prompt", trial.prompt),
        answer=block("answer", trial.answer),
        files=block("files", trial.files),
        raw_output=raw_output if any(trial.streams.values()) else "",
    )
    return recorded(frontmatter_block(properties) + body, [])


def grade_slots(outcome: Callout, evidence: Section) -> list[Slot]:
    return [
        Slot("outcome", callout_markdown(outcome)),
        Slot("grade", table_markdown(evidence), "table", "Grade", ("Command",)),
    ]


def analysis_note(scope: str, sections: Mapping[str, Section], place: Place, made: datetime) -> str:
    properties: dict[str, Value] = {
        "date": made.date(),
        "project": place.project,
        "type": "benchmark-analysis",
        "bench_format": BENCH_FORMAT,
    }
    return frontmatter_block(properties) + fill(
        "suite-analysis.md",
        suite=inline(place.name or ""),
        date=str(made.date()),
        project=place.project,
        scope=scope,
        **{key: section_markdown(section) for key, section in sections.items()},
    )
