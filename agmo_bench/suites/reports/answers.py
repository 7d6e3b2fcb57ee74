"""The variants' answers to one case, side by side, each with what decided its grade."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.masking import Secrets
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.figures import brief, plain_figure, share
from agmo_bench.report.obsidian import with_breaks
from agmo_bench.report.tables import markdown_table
from agmo_bench.suites.evidence import trouble
from agmo_bench.suites.model import Case, CaseTag, FileChange, Trial
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.scores import CaseResult
from agmo_bench.suites.workspace import own_work

_MOST_CHARACTERS = 400
_MOST_LINES = 8
_MOST_REASONS = 3
_MOST_DIFF_LINES = 40
_LONGEST_DIFFED = 200_000  # characters


class _Answer(NamedTuple):
    variant: str
    result: str
    prompt: str
    lines: Sequence[str]
    reasons: Sequence[str]  # what decided
    diff: str  # of the files that it changed


def _excerpt(answer: str) -> list[str]:
    """Give an answer's lines, or both ends of a long one, since a conclusion comes last."""
    text = answer.strip()
    half = _MOST_CHARACTERS // 2
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[:half]} … {text[-half:]}"
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) > _MOST_LINES:
        lines = [*lines[: _MOST_LINES // 2], "…", *lines[-_MOST_LINES // 2 :]]
    return lines or ["(no answer)"]


def reasons(trial: Trial) -> list[str]:
    """What decided its grade, weightiest first."""
    if (grade := trial.grade) is None:
        return [f"✕ {trouble(trial)}"]
    failed = sorted(
        (check for check in grade.checks if check.objection), key=lambda check: not check.required
    )
    found = [
        f"✕ {brief(check.label, 80)}: {brief(check.objection or '', 120)}"
        for check in failed[:_MOST_REASONS]
    ]
    if grade.missed:
        found.append(f"✕ missed {brief(', '.join(grade.missed), 120)}")
    if grade.criteria:
        name, score = min(grade.criteria.items(), key=lambda item: item[1])
        remarks = f". {brief(grade.remarks)}" if grade.remarks else ""
        found.append(f"Judge: lowest on {name}, {plain_figure(score)} of 100{remarks}")
    passed = [*(check.label for check in grade.checks), *(f"finds {id}" for id in grade.matched)]
    return found or [f"✓ {brief(', '.join(passed), 120)}"]


def worst_trial(case: CaseResult) -> Trial:
    return min(
        case.trials, key=lambda trial: (trial.outcome == "passed", not trial.grade, _score(trial))
    )


def _score(trial: Trial) -> float:
    return trial.grade.score if trial.grade else 0


def _diff_of(change: FileChange, case: Case, secrets: Secrets) -> list[str]:
    if change.kind != "text" or len(change.content) > _LONGEST_DIFFED:
        return [f"+++ {change.path} ({change.kind})"]
    given = case.files.get(change.path)
    old = secrets.mask(given.read_text("utf-8", "replace")) if given else ""
    sides = (old.splitlines(), change.content.splitlines())
    return list(difflib.unified_diff(*sides, change.path, change.path, n=2, lineterm=""))


def _diff(trial: Trial, case: Case, secrets: Secrets) -> str:
    """Show what a trial changed in its workspace."""
    changes = own_work(trial.changes)[:_MOST_DIFF_LINES]
    lines = [line[:200] for change in changes for line in _diff_of(change, case, secrets)]
    rest = ["… The trial's note has the files."] if len(lines) > _MOST_DIFF_LINES else []
    return "\n".join([*lines[:_MOST_DIFF_LINES], *rest])


def _answer(label: str, trial: Trial, case: Case, secrets: Secrets, *remarks: str) -> _Answer:
    score = [share(trial.grade.score)] if trial.grade else []
    return _Answer(
        label,
        ", ".join([trial.outcome, *score, *remarks]),
        brief(secrets.mask(case.task(trial)), 300),
        _excerpt(trial.answer),
        reasons(trial),
        _diff(trial, case, secrets) if _score(trial) < 1 else "",
    )


def side_by_side(result: SuiteRun, tag: CaseTag, secrets: Secrets) -> str:
    """Show each variant's worst answer to a case, after the baseline's best where the case fell."""
    case = next(case for case in result.suite.cases if case.name == tag.name)
    answers = []
    for variant in (one for one in result.variants if tag.name in one.cases):
        if before := result.before.get((variant.name, tag.name)):
            answers.append(_answer(f"{variant.name} in the baseline", before, case, secrets))
        today = variant.cases[tag.name]
        remarks = []
        if len({(one.outcome, _score(one)) for one in today.trials}) > 1:
            remarks.append(f"the worst of {len(today.trials)}, of which {today.passes} passed")
        answers.append(_answer(variant.name, worst_trial(today), case, secrets, *remarks))
    return _markdown(tag.name, answers)


def _markdown(case: str, answers: Sequence[_Answer]) -> str:
    def cell(lines: Sequence[str]) -> str:
        return "<br>".join(inline(with_breaks(line)) for line in lines)

    header = [inline(f"{one.variant}: {one.result}") for one in answers]
    rows = [[cell(one.lines) for one in answers], [cell(one.reasons) for one in answers]]
    heading = f"**{inline(case)}**"
    prompts = [one.prompt for one in answers]
    if len(set(prompts)) == 1:
        heading += f" — {inline(prompts[0])}"
    else:
        rows.insert(0, [cell([f"Prompt: {prompt}"]) for prompt in prompts])
    diffs = [fenced(f"[{one.variant}]", one.diff, "diff") for one in answers if one.diff]
    return "\n\n".join([heading, markdown_table(header, rows), *diffs])
