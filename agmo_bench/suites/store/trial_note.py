"""Describe one trial and its grade, and write that as its note."""

from typing import NamedTuple

from agmo_bench.report.abridge import abridged
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.formatting import format_figure, format_share, one_line
from agmo_bench.report.obsidian import callout_markdown, table_markdown
from agmo_bench.report.sections import Callout, Tone, fitted_table
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.report.templates import fill_template
from agmo_bench.suites.grading.judge import format_files
from agmo_bench.suites.model import Outcome, Trial
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import frontmatter_block, set_properties
from agmo_bench.vault.format.output import output_blocks
from agmo_bench.vault.format.record import with_new_record
from agmo_bench.vault.rewrite.note import rewrite

_MAX_SHOWN_BYTES = 50_000  # of one text
_MAX_BYTES_PER_CHARACTER = 4
_GRADE_COLUMNS = ("Graded on", "Result", "Reason")
_TONES: dict[Outcome, Tone] = {
    "passed": "success",
    "failed": "danger",
    "error": "failure",
    "ungraded": "warning",
}


class _GradeRow(NamedTuple):
    """One thing that a trial was graded on."""

    subject: str
    result: str
    reason: str = ""


def why_no_grade(trial: Trial) -> str:
    """Say in a few words why a trial has no grade."""
    if not trial.error:
        return one_line(trial.why_ungraded, 300)
    reason = f"the command {trial.error}"
    if errors := trial.stderr.strip().splitlines():
        reason += f": {errors[-1]}"
    return one_line(reason, 300)


def _grade_rows(trial: Trial) -> list[_GradeRow]:
    grade = trial.grade
    if grade is None:
        return []
    rows = []
    for check in grade.checks:
        label = f"{one_line(check.label)} (required)" if check.required else one_line(check.label)
        result = "failed" if check.failure else "passed"
        rows.append(_GradeRow(label, result, one_line(check.failure or "")))
    rows += [_GradeRow(f"key: {item_id}", "found") for item_id in grade.matched]
    rows += [_GradeRow(f"key: {item_id}", "missed") for item_id in grade.missed]
    for name, mark in grade.criteria.items():
        rows.append(_GradeRow(f"judge: {name}", f"{format_figure(mark)} of 100"))
    for name, mark in grade.ratings.items():
        rows.append(_GradeRow(f"rating: {name}", f"{format_figure(mark)} of 5"))
    if grade.false_positives is not None:
        rows.append(_GradeRow("false positives", str(grade.false_positives)))
    if grade.remarks:
        rows.append(_GradeRow("judge's remarks", "", one_line(grade.remarks, 2000)))
    return rows


def grade_lines(trial: Trial) -> list[str]:
    """Return a line for each thing that a trial was graded on, or else why it has no grade."""
    lines = []
    for row in _grade_rows(trial):
        details = ", ".join(text for text in (row.result, row.reason) if text)
        lines.append(f"{row.subject}: {details}")
    return lines or [why_no_grade(trial)]


def _code_block(name: str, text: str) -> str:
    if not text.strip():
        return ""
    return fenced(f"[{name}]", abridged(text, _MAX_SHOWN_BYTES))


def _raw_output(trial: Trial) -> str:
    """Show stdout and stderr. Leave out a stdout that the note already shows as the answer."""
    fits = len(trial.stdout) * _MAX_BYTES_PER_CHARACTER <= _MAX_SHOWN_BYTES
    stdout = "" if fits and not trial.transcript else trial.stdout
    if not stdout and not trial.stderr:
        return ""
    blocks, is_whole = output_blocks({"stdout": stdout, "stderr": trial.stderr})
    if not is_whole:
        blocks += "\n\nThe .json file beside this note holds all of it."
    return blocks


def new_trial_note(trial: Trial) -> str:
    """Return a trial's note, without its grade."""
    properties: dict[str, PropertyValue] = {
        "type": "benchmark-trial",
        "bench_format": BENCH_FORMAT,
        "bench_started": trial.started,
    }
    body = fill_template(
        "trial.md",
        title=inline(f"{trial.variant} on {trial.case.name}, trial {trial.number}"),
        command=fenced(f"$ {trial.command}"),
        prompt=_code_block("prompt", trial.prompt),
        answer=_code_block("answer", trial.answer),
        files=_code_block("files", format_files(trial.changes, _MAX_SHOWN_BYTES)),
        raw_output=_raw_output(trial),
    )
    return with_new_record(frontmatter_block(properties) + body, [])


def _outcome_callout(trial: Trial) -> Callout:
    tone = _TONES[trial.outcome]
    outcome = trial.outcome.capitalize()
    if trial.grade:
        return Callout(tone, f"{outcome} with {format_share(trial.grade.score)}")
    return Callout(tone, outcome, warnings=[why_no_grade(trial)])


def _grade_slots(trial: Trial) -> list[Slot]:
    table = fitted_table(_GRADE_COLUMNS, _grade_rows(trial))
    return [
        Slot("outcome", callout_markdown(_outcome_callout(trial))),
        Slot("grade", table_markdown(table), "table", "Grade", ("Command",)),
    ]


def updated_trial_note(note: str, trial: Trial, previous: Trial | None) -> str:
    """Write a trial's grade into its note, or into a new one if `note` is empty.

    `previous` is the trial as it was stored before. It tells generated text from a person's own.
    """

    def generated_texts() -> list[str]:
        if previous is None:
            return []
        texts: list[str] = []
        for row in _grade_rows(previous):
            texts += row
        return [*texts, why_no_grade(previous)]

    note = rewrite(note or new_trial_note(trial), _grade_slots(trial), generated_texts)
    return set_properties(note, {"bench_outcome": trial.outcome})
