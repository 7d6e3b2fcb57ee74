"""The variants' answers to one case, side by side, each with what decided its grade."""

from agmo_bench.report.figures import brief, plain_figure, share
from agmo_bench.report.suite_notes import Answer, Answers
from agmo_bench.suites.evidence import trouble
from agmo_bench.suites.model import CaseTag, Trial
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.scores import CaseResult

MOST_CASES = 50
_MOST_CHARACTERS = 400
_MOST_LINES = 8
_MOST_REASONS = 3


def _excerpt(answer: str) -> list[str]:
    """Both ends of a long one, since a conclusion comes last."""
    text, half = answer.strip(), _MOST_CHARACTERS // 2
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


def _answer(variant: str, case: CaseResult, passed_before: bool) -> Answer:
    trial, facts = worst_trial(case), [str(case.outcome)]
    if case.score is not None:
        facts.append(share(case.score))
    if len({(one.outcome, _score(one)) for one in case.trials}) > 1:
        facts.append(f"worst of {len(case.trials)} shown")
    if passed_before:
        facts.append("passed before")
    return Answer(variant, ", ".join(facts), _excerpt(trial.answer), reasons(trial))


def side_by_side(result: SuiteRun, tag: CaseTag) -> Answers:
    answers = [
        _answer(one.name, one.cases[tag.name], tag.name in result.newly_failed.get(one.name, ()))
        for one in result.variants
        if tag.name in one.cases
    ]
    return Answers(tag.name, brief(result.results_of(tag)[0].trials[0].prompt, 300), answers)
