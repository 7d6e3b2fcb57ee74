"""Show the variants' answers to one case side by side, each with what decided its grade."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.masking import Secrets
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.formatting import format_figure, format_share, one_line
from agmo_bench.report.obsidian import with_breaks
from agmo_bench.report.tables import markdown_table
from agmo_bench.suites.model import Case, CaseTag, FileChange, Trial, own_work
from agmo_bench.suites.results.scores import CaseResult
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.store.trial_note import why_no_grade

_MAX_EXCERPT_CHARACTERS = 400
_MAX_EXCERPT_LINES = 8
_MAX_FAILED_CHECKS = 3
_MAX_DIFF_LINES = 40
_MAX_DIFFED_CHARACTERS = 200_000


class _Column(NamedTuple):
    """One answer in the table."""

    label: str
    result: str
    prompt: str
    excerpt: Sequence[str]
    reasons: Sequence[str]
    diff: str  # of the files that the trial changed


def _excerpt(answer: str) -> list[str]:
    """Return an answer's lines. Of a long one, keep both ends, since a conclusion comes last."""
    text = answer.strip()
    if len(text) > _MAX_EXCERPT_CHARACTERS:
        half = _MAX_EXCERPT_CHARACTERS // 2
        text = f"{text[:half]} … {text[-half:]}"
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) > _MAX_EXCERPT_LINES:
        half = _MAX_EXCERPT_LINES // 2
        lines = [*lines[:half], "…", *lines[-half:]]
    return lines or ["(no answer)"]


def grade_reasons(trial: Trial) -> list[str]:
    """List what decided a trial's grade, the most important first."""
    grade = trial.grade
    if grade is None:
        return [f"✕ {why_no_grade(trial)}"]

    failed_checks = [check for check in grade.checks if check.failure]
    failed_checks.sort(key=lambda check: not check.required)
    reasons = []
    for check in failed_checks[:_MAX_FAILED_CHECKS]:
        reasons.append(f"✕ {one_line(check.label, 80)}: {one_line(check.failure or '', 120)}")
    if grade.missed:
        reasons.append(f"✕ missed {one_line(', '.join(grade.missed), 120)}")
    if grade.criteria:
        name, mark = min(grade.criteria.items(), key=lambda item: item[1])
        remarks = f". {one_line(grade.remarks)}" if grade.remarks else ""
        reasons.append(f"Judge: lowest on {name}, {format_figure(mark)} of 100{remarks}")
    if reasons:
        return reasons

    passed = [check.label for check in grade.checks]
    passed += [f"finds {item_id}" for item_id in grade.matched]
    return [f"✓ {one_line(', '.join(passed), 120)}"]


def worst_trial(case: CaseResult) -> Trial:
    """Return the lowest trial. A failed one goes before an ungraded one, and that before a pass."""

    def rank(trial: Trial) -> tuple[bool, bool, float]:
        return trial.outcome == "passed", trial.grade is None, trial.score_or(0)

    return min(case.trials, key=rank)


def _file_diff(change: FileChange, case: Case, secrets: Secrets) -> list[str]:
    if change.kind != "text" or len(change.content) > _MAX_DIFFED_CHARACTERS:
        return [f"+++ {change.path} ({change.kind})"]
    original = case.files.get(change.path)
    old_text = secrets.mask(original.read_text("utf-8", "replace")) if original else ""
    old = old_text.splitlines()
    new = change.content.splitlines()
    return list(difflib.unified_diff(old, new, change.path, change.path, n=2, lineterm=""))


def _workspace_diff(trial: Trial, case: Case, secrets: Secrets) -> str:
    """Show the start of what a trial changed in its workspace."""
    lines = []
    for change in own_work(trial.changes)[:_MAX_DIFF_LINES]:
        lines += [line[:200] for line in _file_diff(change, case, secrets)]
    if len(lines) > _MAX_DIFF_LINES:
        lines = [*lines[:_MAX_DIFF_LINES], "… The trial's note has the files."]
    return "\n".join(lines)


def _column(label: str, trial: Trial, case: Case, secrets: Secrets, remark: str = "") -> _Column:
    result: str = trial.outcome
    if trial.grade:
        result += f", {format_share(trial.grade.score)}"
    if remark:
        result += f", {remark}"
    return _Column(
        label=label,
        result=result,
        prompt=one_line(secrets.mask(case.task(trial)), 300),
        excerpt=_excerpt(trial.answer),
        reasons=grade_reasons(trial),
        diff=_workspace_diff(trial, case, secrets) if trial.score_or(0) < 1 else "",
    )


def side_by_side(result: SuiteRun, tag: CaseTag, secrets: Secrets) -> str:
    """Show each variant's worst answer to a case. Where it fell, the baseline's best goes first."""
    case = next(case for case in result.suite.cases if case.name == tag.name)
    columns = []
    for variant in result.variants:
        today = variant.cases.get(tag.name)
        if today is None:
            continue
        if before := result.baseline_trials.get((variant.name, tag.name)):
            columns.append(_column(f"{variant.name} in the baseline", before, case, secrets))
        remark = ""
        distinct_results = {(trial.outcome, trial.score_or(0)) for trial in today.trials}
        if len(distinct_results) > 1:
            remark = f"the worst of {len(today.trials)}, of which {today.pass_count} passed"
        columns.append(_column(variant.name, worst_trial(today), case, secrets, remark))
    return _markdown(tag.name, columns)


def _cell(lines: Sequence[str]) -> str:
    return "<br>".join(inline(with_breaks(line)) for line in lines)


def _markdown(case_name: str, columns: Sequence[_Column]) -> str:
    heading = f"**{inline(case_name)}**"
    header = [inline(f"{column.label}: {column.result}") for column in columns]
    rows = []
    if len({column.prompt for column in columns}) == 1:
        heading += f" — {inline(columns[0].prompt)}"
    else:
        rows.append([_cell([f"Prompt: {column.prompt}"]) for column in columns])
    rows.append([_cell(column.excerpt) for column in columns])
    rows.append([_cell(column.reasons) for column in columns])
    diffs = [fenced(f"[{column.label}]", column.diff, "diff") for column in columns if column.diff]
    return "\n\n".join([heading, markdown_table(header, rows), *diffs])
