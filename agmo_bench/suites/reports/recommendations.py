"""What to do about a skill, and the evidence for it."""

from collections.abc import Callable, Mapping, Sequence

from agmo_bench.report.figures import (
    brief,
    counted,
    dollars,
    percent,
    plain_figure,
    points,
    seconds,
    share,
)
from agmo_bench.report.sections import Section
from agmo_bench.suites.model import Trial
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.scores import NOTABLE, Advice, CaseResult, VariantResult, gaps, mean
from agmo_bench.suites.skills import Skill, uses_of

_MOST_NAMED = 6
_MOST_REMARKS = 3


def _on_its_tasks(variant: VariantResult) -> list[Trial]:
    return [trial for case in variant.scored() for trial in case.trials]


def _use(skill: Skill, variant: VariantResult) -> str:
    uses = uses_of(skill, _on_its_tasks(variant))
    seen = uses["loaded"] + uses["not loaded"]
    parts = []
    if seen:
        parts.append(f"{skill.name} was loaded in {uses['loaded']} of {counted(seen, 'trial')}.")
    if uses["loaded"] and uses["not loaded"]:
        parts.append("Make its description name the tasks that it is for.")
    if count := uses["in the prompt"]:
        parts.append(
            f"{skill.name} was given in the prompt of {counted(count, 'trial')}. "
            "Whether the model followed it cannot be known."
        )
    if count := uses["unknown"]:
        parts.append(
            f"Whether {skill.name} was used cannot be known for {counted(count, 'trial')}, "
            "which printed no tool calls. "
            "Have the agent print a transcript, or for a plain model put `skills_as: "
            "prompt` in suite.md."
        )
    unrelated = [trial for trial in variant.trials if trial.case.negative_control]
    if count := uses_of(skill, unrelated)["loaded"]:
        parts.append(
            f"It was also loaded in {counted(count, 'trial')} of a negative control, "
            "so narrow its description."
        )
    return " ".join(parts) or f"No trial of a task for {skill.name} gave an answer."


def _was_never_loaded(skill: Skill, variant: VariantResult) -> bool:
    uses = uses_of(skill, _on_its_tasks(variant))
    return 0 < uses["not loaded"] == sum(uses.values())


def _control_loaded(advice: Advice, skills: Sequence[Skill]) -> bool:
    return any(
        uses_of(skill, advice.control.trials)["loaded"]
        for skill in skills
        if not skill.is_a_revision
    )


def doubts(advice: Advice, skills: Sequence[Skill]) -> list[str]:
    """Why a verdict's points may not mean what they seem to."""
    found = []
    if _control_loaded(advice, skills):
        found.append("the control loaded the skill too")
    if skills and all(_was_never_loaded(skill, advice.variant) for skill in skills):
        found.append("the skill was never loaded")
    ours, theirs = (len(one.trials) - one.graded for one in (advice.variant, advice.control))
    if ours != theirs or (ours and advice.is_uncertain):
        found.append(f"{counted(ours, 'trial')} got no grade, against {theirs} of the control's")
    for name, figure in (("detection", "weighted_rate"), ("precision", "precision")):
        new, old = (one.graded_figure(figure) for one in (advice.variant, advice.control))
        if advice.word == "USE" and new is not None and old and (old - new) * 100 >= NOTABLE:
            found.append(f"its {name} is {share(new)}, against the control's {share(old)}")
    return found


def _decision(advice: Advice, skills: Sequence[Skill]) -> str:
    variant = advice.variant
    control = advice.control
    gap = f"{points(advice.difference.mean)} points against {control.name}"
    if _control_loaded(advice, skills):
        return f"Do not go by this run: the control {control.name} loaded the skill too. Remove its copy, and run again."
    if all(_was_never_loaded(skill, variant) for skill in skills):
        return f"Rewrite the description: the skill was never loaded, so the {gap} say nothing of its instructions."
    if found := doubts(advice, ()):
        return f"Find out first why {found[0]}. The graded trials gave {gap}."
    if advice.word == "NEUTRAL":
        return f"These cases show no clear gain ({gap}). Add cases that the control fails, or do without the skill."
    if advice.is_uncertain:
        return f"Add cases before you decide: {gap} could be chance."
    if advice.word != "USE":
        return f"Drop or rewrite the skill: {gap}."
    does_harm = min([*gaps(variant, control).values(), *advice.moved_controls.values()]) <= -NOTABLE
    return f"Keep the skill{', and mend it where it hurt' if does_harm else ''}: {gap}."


def _moved(advice: Advice, sign: int) -> dict[str, float]:
    """The cases that it made notably better (1) or worse (-1), largest first."""
    found = gaps(advice.variant, advice.control) | advice.moved_controls
    ranked = sorted(found.items(), key=lambda item: -abs(item[1]))
    return {name: gap for name, gap in ranked if gap * sign >= NOTABLE}


def _listed(moved: Mapping[str, float], variant: VariantResult) -> str:
    names = [
        f"{'the negative control ' if variant.cases[name].tag.negative_control else ''}{name} "
        f"({points(gap)})"
        for name, gap in moved.items()
    ]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (
        f"on {', '.join(names[:_MOST_NAMED])}{more}."
        if names
        else f"on no case by {NOTABLE} points or more."
    )


def _cost(advice: Advice) -> str:
    """Over the cases that have the figure on both sides."""
    figures: list[tuple[str, Callable[[CaseResult], float | None], Callable[[float], str]]] = [
        (
            "input tokens",
            lambda case: case.of_transcripts("input_tokens"),
            lambda count: plain_figure(count, 0),
        ),
        (
            "output tokens",
            lambda case: case.of_transcripts("output_tokens"),
            lambda count: plain_figure(count, 0),
        ),
        ("time", lambda case: case.seconds, seconds),
        ("price", lambda case: case.of_transcripts("cost_usd"), dollars),
    ]
    ours = advice.variant.cases
    theirs = advice.control.cases
    parts = {}
    for name, figure, shown in figures:
        pairs = [(figure(ours[case]), figure(theirs[case])) for case in ours if case in theirs]
        new, old = (mean(pair[side] for pair in pairs if None not in pair) for side in (0, 1))
        if new is not None and old is not None:
            change = (
                f" ({percent((new / old - 1) * 100)})" if old and shown(new) != shown(old) else ""
            )
            parts[name] = f"{name} {shown(new)} against {shown(old)}{change}"
    return "; ".join(parts.values()) + (
        "." if "input tokens" in parts else ". Its tokens are not known: none were reported."
    )


def _loss(case: CaseResult) -> str | None:
    """What was said of its worst trial: by the judge, or else by the checks and the key."""
    worst = min(case.grades, key=lambda grade: grade.score)
    if worst.remarks:
        return f"The judge on {case.tag.name}: {brief(worst.remarks, 500)}"
    reasons = [f"{check.label}: {check.objection}" for check in worst.checks if check.objection]
    reasons += [f"it missed {', '.join(worst.missed)}"] if worst.missed else []
    return f"Why {case.tag.name} lost: {brief('; '.join(reasons), 300)}." if reasons else None


def _lines(result: SuiteRun, variant: VariantResult, skills: Sequence[Skill]) -> list[str]:
    uses = [f"Use: {_use(skill, variant)}" for skill in skills]
    advice = next((one for one in result.advice if one.variant is variant), None)
    if advice is None:
        return [
            f"{variant.name}: No case was graded both here and for a control, "
            "so there is nothing to go by.",
            *uses,
        ]
    losses = _moved(advice, -1)
    return [
        f"{variant.name}: {_decision(advice, skills)}",
        *uses,
        f"It helped {_listed(_moved(advice, 1), variant)}",
        f"It hurt {_listed(losses, variant)}",
        f"Cost of a trial: {_cost(advice)}",
        *filter(None, (_loss(variant.cases[name]) for name in list(losses)[:_MOST_REMARKS])),
    ]


def recommendations(result: SuiteRun) -> Section:
    lines = [
        line
        for one in result.variants
        if (skills := result.skills[one.name])
        for line in _lines(result, one, skills)
    ]
    return Section(lines=lines, title="Recommendations")
