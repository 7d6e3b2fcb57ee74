"""Recommend what to do about a skill, and give the evidence."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from agmo_bench.errors import join_names
from agmo_bench.report.formatting import (
    format_dollars,
    format_figure,
    format_percent,
    format_points,
    format_seconds,
    format_share,
    one_line,
    pluralised,
)
from agmo_bench.report.sections import Section
from agmo_bench.suites.results.scores import CaseResult, GradeFigure, VariantResult, mean
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.results.verdicts import NOTABLE_POINTS, VariantVerdict
from agmo_bench.suites.skills import Skill, SkillUse, count_uses

_MAX_NAMED_CASES = 6
_MAX_EXPLAINED_LOSSES = 3
_KEY_FIGURES: dict[str, GradeFigure] = {"detection": "weighted_rate", "precision": "precision"}


class _CostFigure(NamedTuple):
    """One kind of cost: how to get it from a case, and how to show it."""

    of_case: Callable[[CaseResult], float | None]
    format: Callable[[float], str]


def _whole_number(value: float) -> str:
    return format_figure(value, 0)


_COST_FIGURES = {
    "input tokens": _CostFigure(lambda case: case.transcript_mean("input_tokens"), _whole_number),
    "output tokens": _CostFigure(lambda case: case.transcript_mean("output_tokens"), _whole_number),
    "time": _CostFigure(lambda case: case.seconds, format_seconds),
    "price": _CostFigure(lambda case: case.transcript_mean("cost_usd"), format_dollars),
}


def _uses_on_scored_cases(skill: Skill, variant: VariantResult) -> dict[SkillUse, int]:
    return count_uses(skill, [trial for trial in variant.trials if not trial.case.negative_control])


def _describe_use(skill: Skill, variant: VariantResult) -> str:
    uses = _uses_on_scored_cases(skill, variant)
    sentences = []
    if observed := uses["loaded"] + uses["not loaded"]:
        trials = pluralised(observed, "trial")
        sentences.append(f"{skill.name} was loaded in {uses['loaded']} of {trials}.")
    if uses["loaded"] and uses["not loaded"]:
        sentences.append("Make its description name the tasks that it is for.")
    if count := uses["in the prompt"]:
        sentences.append(
            f"{skill.name} was given in the prompt of {pluralised(count, 'trial')}. "
            "Whether the model followed it cannot be known."
        )
    if count := uses["unknown"]:
        sentences.append(
            f"Whether {skill.name} was used cannot be known for {pluralised(count, 'trial')}, "
            "which printed no tool calls. Have the agent print a transcript, "
            "or for a plain model put `skills_as: prompt` in suite.md."
        )
    unrelated_trials = [trial for trial in variant.trials if trial.case.negative_control]
    if count := count_uses(skill, unrelated_trials)["loaded"]:
        sentences.append(
            f"It was also loaded in {pluralised(count, 'trial')} of a negative control, "
            "so narrow its description."
        )
    return " ".join(sentences) or f"No trial of a task for {skill.name} gave an answer."


def _never_loaded_any(variant: VariantResult, skills: Sequence[Skill]) -> bool:
    """Return whether every transcript shows that the variant did not load its skills."""
    for skill in skills:
        uses = _uses_on_scored_cases(skill, variant)
        if not uses["not loaded"] or uses["not loaded"] < sum(uses.values()):
            return False
    return bool(skills)


def _control_loaded_any(control: VariantResult, skills: Sequence[Skill]) -> bool:
    """Return whether the control loaded a skill that it has no version of."""
    new_skills = [skill for skill in skills if not skill.is_revision]
    return any(count_uses(skill, control.trials)["loaded"] for skill in new_skills)


def _grading_caveats(verdict: VariantVerdict) -> list[str]:
    """List missing grades, and falls in detection or precision behind a better score."""
    variant = verdict.variant
    control = verdict.control
    caveats = []
    ungraded = len(variant.trials) - variant.graded_count
    control_ungraded = len(control.trials) - control.graded_count
    if ungraded != control_ungraded or (ungraded and verdict.is_uncertain):
        trials = pluralised(ungraded, "trial")
        caveats.append(f"{trials} got no grade, against {control_ungraded} of the control's")
    if verdict.decision != "USE":
        return caveats

    for name, figure in _KEY_FIGURES.items():
        new = variant.grade_mean(figure)
        old = control.grade_mean(figure)
        if new is not None and old and (old - new) * 100 >= NOTABLE_POINTS:
            caveats.append(
                f"its {name} is {format_share(new)}, against the control's {format_share(old)}"
            )
    return caveats


def verdict_caveats(verdict: VariantVerdict, skills: Sequence[Skill]) -> list[str]:
    """List the reasons why a verdict's points may not mean what they seem to."""
    caveats = []
    if _control_loaded_any(verdict.control, skills):
        caveats.append("the control loaded the skill too")
    if _never_loaded_any(verdict.variant, skills):
        caveats.append("the skill was never loaded")
    return caveats + _grading_caveats(verdict)


def _next_step(verdict: VariantVerdict, skills: Sequence[Skill]) -> str:
    control = verdict.control
    gap = f"{format_points(verdict.difference.mean)} points against {control.name}"
    if _control_loaded_any(control, skills):
        return (
            f"Do not go by this run: the control {control.name} loaded the skill too. "
            "Remove its copy, and run again."
        )
    if _never_loaded_any(verdict.variant, skills):
        return (
            "Rewrite the description: the skill was never loaded, "
            f"so the {gap} say nothing of its instructions."
        )
    if caveats := _grading_caveats(verdict):
        return f"Find out first why {caveats[0]}. The graded trials gave {gap}."
    if verdict.decision == "NEUTRAL":
        return (
            f"These cases show no clear gain ({gap}). "
            "Add cases that the control fails, or do without the skill."
        )
    if verdict.is_uncertain:
        return f"Add cases before you decide: {gap} could be chance."
    if verdict.decision != "USE":
        return f"Drop or rewrite the skill: {gap}."
    _, losses = _gains_and_losses(verdict)
    if losses:
        return f"Keep the skill, and fix the cases that it made worse: {gap}."
    return f"Keep the skill: {gap}."


def _gains_and_losses(verdict: VariantVerdict) -> tuple[dict[str, float], dict[str, float]]:
    """Return the cases that got notably better and notably worse, each with the largest first."""
    gaps = verdict.gaps | verdict.moved_controls
    ranked = sorted(gaps.items(), key=lambda item: -abs(item[1]))
    gains = {name: gap for name, gap in ranked if gap >= NOTABLE_POINTS}
    losses = {name: gap for name, gap in ranked if gap <= -NOTABLE_POINTS}
    return gains, losses


def _list_cases(gaps: Mapping[str, float], variant: VariantResult) -> str:
    if not gaps:
        return f"no case by {NOTABLE_POINTS} points or more"
    names = []
    for name, gap in gaps.items():
        prefix = "the negative control " if variant.cases[name].tag.negative_control else ""
        names.append(f"{prefix}{name} ({format_points(gap)})")
    return join_names(names, _MAX_NAMED_CASES)


def _compare_cost(verdict: VariantVerdict, figure: _CostFigure) -> str | None:
    """Compare one cost with the control's, over the cases for which both sides report it."""
    new_values = []
    old_values = []
    for name, case in verdict.variant.cases.items():
        control_case = verdict.control.cases.get(name)
        new_value = figure.of_case(case)
        old_value = figure.of_case(control_case) if control_case else None
        if new_value is not None and old_value is not None:
            new_values.append(new_value)
            old_values.append(old_value)
    new = mean(new_values)
    old = mean(old_values)
    if new is None or old is None:
        return None

    text = f"{figure.format(new)} against {figure.format(old)}"
    if old and figure.format(new) != figure.format(old):
        text += f" ({format_percent((new / old - 1) * 100)})"
    return text


def _describe_costs(verdict: VariantVerdict) -> str:
    costs = {}
    for name, figure in _COST_FIGURES.items():
        if comparison := _compare_cost(verdict, figure):
            costs[name] = f"{name} {comparison}"
    text = "; ".join(costs.values()) + "."
    if "input tokens" not in costs:
        text += " Its tokens are not known: none were reported."
    return text


def _explain_loss(case: CaseResult) -> str | None:
    """Quote the judge on a case's worst trial, or else its failed checks and missed key items."""
    worst = min(case.grades, key=lambda grade: grade.score)
    if worst.remarks:
        return f"The judge on {case.tag.name}: {one_line(worst.remarks, 500)}"
    reasons = [f"{check.label}: {check.failure}" for check in worst.checks if check.failure]
    if worst.missed:
        reasons.append(f"it missed {', '.join(worst.missed)}")
    if not reasons:
        return None
    return f"Why {case.tag.name} lost: {one_line('; '.join(reasons), 300)}."


def _variant_lines(
    variant: VariantResult, verdict: VariantVerdict | None, skills: Sequence[Skill]
) -> list[str]:
    uses = [f"Use: {_describe_use(skill, variant)}" for skill in skills]
    if verdict is None:
        problem = (
            "No case has a grade for both this variant and a control, so none can be compared."
        )
        return [f"{variant.name}: {problem}", *uses]

    gains, losses = _gains_and_losses(verdict)
    lines = [
        f"{variant.name}: {_next_step(verdict, skills)}",
        *uses,
        f"It helped on {_list_cases(gains, variant)}.",
        f"It hurt on {_list_cases(losses, variant)}.",
        f"Cost of a trial: {_describe_costs(verdict)}",
    ]
    for name in list(losses)[:_MAX_EXPLAINED_LOSSES]:
        if explanation := _explain_loss(variant.cases[name]):
            lines.append(explanation)
    return lines


def recommendations_section(result: SuiteRun) -> Section:
    """Return the recommendations for each variant that has a skill under test."""
    verdicts = {verdict.variant.name: verdict for verdict in result.variant_verdicts}
    lines = []
    for variant in result.variants:
        if skills := result.skills[variant.name]:
            lines += _variant_lines(variant, verdicts.get(variant.name), skills)
    return Section(lines=lines, title="Recommendations")
