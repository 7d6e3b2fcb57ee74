"""The errors, doubts and warnings about a run's trials."""

from collections.abc import Sequence
from pathlib import Path

from agmo_bench.model import Doubt
from agmo_bench.report.formatting import format_share, pluralised
from agmo_bench.suites.model import Trial
from agmo_bench.suites.results.scores import VariantResult
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.store.trial_note import why_no_grade
from agmo_bench.suites.transcripts.kinds import call_matches
from agmo_bench.system.process import NOT_FOUND

_NO_GRADE_WORDS = {"error": "ended in an error", "ungraded": "could not be graded"}


def _first_example(trial: Trial) -> str:
    """Say why the first of some trials has no grade."""
    text = f"The first: on {trial.case.name}, {why_no_grade(trial).rstrip('.')}."
    if trial.failure and trial.failure.endswith(NOT_FOUND):
        text += " It runs in a workspace of its own, so write {suite}/ or an absolute path."
    return text


def nothing_graded_message(trials: Sequence[Trial], folder: Path) -> str:
    """Return the error for a run in which no trial got a grade."""
    sentences = ["No trial was graded, so no run was saved."]
    if trials:
        sentences.append(_first_example(trials[0]))
    sentences.append(f"The trials are in {folder}.")
    return " ".join(sentences)


def target_doubts(result: SuiteRun) -> list[Doubt]:
    """Return a doubt for each missed target, so that the run is not called OK."""
    doubts = []
    for missed in result.missed_targets:
        target = missed.target
        score = format_share(missed.score_at_worst)
        if missed.is_missed_for_lack_of_grades:
            score += " at worst"
        fact = f"the target {target} for {target.scope} is missed by {missed.variant}, with {score}"
        advice = "Fix the cases that failed, or change the target in suite.md."
        doubts.append(Doubt(fact, advice, is_absolute=True))
    return doubts


def _no_grade_warnings(variant: VariantResult) -> list[str]:
    warnings = []
    total = pluralised(len(variant.trials), "trial")
    for outcome, words in _NO_GRADE_WORDS.items():
        trials = [trial for trial in variant.trials if trial.outcome == outcome]
        if trials:
            warnings.append(
                f"{len(trials)} of {total} of {variant.name} {words}. No score counts them. "
                f"{_first_example(trials[0])} --resume tries again."
            )
    return warnings


def _used_a_skill(trial: Trial) -> bool:
    return any(call_matches(call, "skill") for call in trial.calls or ())


def run_warnings(result: SuiteRun, max_cost: float | None) -> list[str]:
    """Warn of trials without a grade, a control that used a skill, and a budget with no effect."""
    warnings = []
    for variant in result.variants:
        warnings += _no_grade_warnings(variant)
        is_control = variant.name == result.suite.control
        if is_control and any(_used_a_skill(trial) for trial in variant.trials):
            warnings.append(
                f"The control {variant.name} used a skill. "
                "Agents load the skills that you have installed, "
                "so move the one under test away, or give the command a home folder of its own."
            )
    knows_a_cost = any(trial.cost is not None or trial.judge_cost for trial in result.trials)
    if max_cost is not None and not knows_a_cost:
        warnings.append("No transcript reported a cost, so --max-cost had nothing to count.")
    return warnings
