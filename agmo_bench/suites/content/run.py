"""One run of a suite, and the plan for one."""

from collections import Counter
from collections.abc import Sequence

from agmo_bench.context import Context
from agmo_bench.masking import Secrets
from agmo_bench.report.bars import Scores
from agmo_bench.report.figures import counted
from agmo_bench.report.report import Report, comparison_report
from agmo_bench.report.sections import Section, fitted
from agmo_bench.report.suite_notes import SuiteNote, TrialLink
from agmo_bench.settings.place import Place
from agmo_bench.suites.content import sections
from agmo_bench.suites.content.answers import MOST_CASES, side_by_side
from agmo_bench.suites.content.recommendations import doubts, recommendations
from agmo_bench.suites.model import Suite
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.planning import Plan
from agmo_bench.suites.scores import CaseResult, VariantResult, categories_of, tags_of

_MOST_BARS = 48
_MARKS = {"passed": "✓", "failed": "✕", "error": "error", "ungraded": "ungraded"}


def suite_report(
    result: SuiteRun, place: Place, every_check: bool = True, strict: bool = False
) -> Report:
    report = comparison_report(result.suite.name, result.comparison, name=place.name)
    if result.comparison.baseline is None:
        report = report._replace(table=Section())  # the overview has the scores
    if strict and result.falls_short and report.status in ("ok", "no-baseline"):
        start = "no score fell" if report.status == "ok" else report.headline
        report = report._replace(
            headline=f"{start}, but a case failed, a target was missed or a trial was not graded"
        )
    if not result.is_whole:
        advice = report.next_step if result.comparison.having("inconclusive") else ""
        part = "This is a part of the suite, so its note is kept outside the history."
        report = report._replace(next_step=f"{advice} {part}".strip())
    return report._replace(
        verdicts=[
            sections.verdict(one, doubts(one, result.skills[one.variant.name]))
            for one in result.advice
        ],
        sections={
            "cases": sections.cases(result),
            "negative_controls": sections.negative_controls(result),
            "checks": sections.checks(result, only_failed=not every_check),
            "criteria": sections.criteria(result),
            "behaviour": sections.behaviour(result),
            "targets": sections.targets(result),
            "overview": sections.overview(result),
            "recommendations": recommendations(result),
        },
    )


def _groups(variants: Sequence[VariantResult]) -> list[tuple[str, list[float | None]]]:
    """Overall, then by case, or by category where the cases are many."""
    names = [tag.name for tag in tags_of(variants) if not tag.negative_control]
    if (len(names) + 1) * len(variants) <= _MOST_BARS:
        groups = [
            (name, [one.cases[name].score if name in one.cases else None for one in variants])
            for name in names
        ]
    else:
        groups = [(name, [one.score(name) for one in variants]) for name in categories_of(variants)]
    return [("Overall", [one.score() for one in variants]), *groups[: _MOST_BARS // len(variants)]]


def caveats(result: SuiteRun, place: Place, warnings: Sequence[str]) -> list[str]:
    """Notes and comments are read on other machines, so they hold no path of this one."""
    return [
        text.replace(f"{result.suite.path}/", "")
        for text in warnings
        if str(place.vault) not in text
    ]


def note_extras(result: SuiteRun, context: Context) -> SuiteNote:
    place = context.place

    def links(case: CaseResult | None) -> list[TrialLink]:
        return [
            TrialLink(
                trial.path.relative_to(place.folder).with_suffix("").as_posix(),
                f"{trial.number}\u00a0{_MARKS[trial.outcome]}",
            )
            for trial in (case.trials if case else ())
            if trial.path
        ]

    variants, shown = result.variants, result.worst_first[: sections.MOST_ROWS]
    telling = list(filter(result.failed_or_differed, result.worst_first))
    return SuiteNote(
        is_whole=result.is_whole,
        scores=Scores(
            [variant.name for variant in variants], result.suite.control, _groups(variants)
        ),
        trials={
            tag.name: [links(variant.cases.get(tag.name)) for variant in variants] for tag in shown
        },
        answers=[side_by_side(result, tag, context.secrets) for tag in telling[:MOST_CASES]],
        more_answers=sections.left_out(len(telling) - MOST_CASES, "case"),
        more_trials=sections.left_out(len(result.worst_first) - len(shown), "case"),
        commands=[f"{variant.name} $ {variant.trials[-1].command}" for variant in variants],
        caveats=caveats(result, place, context.listener.warnings),
    )


def work_of(plan: Plan) -> str:
    """Say what a plan does, as in "run 20 trials, reuse 4"."""
    new = sum(not job.stored for job in plan.jobs)
    parts = [f"run {counted(new, 'trial')}"]
    if again := len(plan.jobs) - new:
        parts.append(f"grade {again} again")
    if plan.reused:
        parts.append(f"reuse {len(plan.reused)}")
    if plan.most_trials > new:
        parts.append(f"and go on until the results are settled: {plan.most_trials} trials at most")
    return ", ".join(parts)


def plan_sections(suite: Suite, plan: Plan, secrets: Secrets) -> list[Section]:
    new = Counter((job.case.name, job.variant.name) for job in plan.jobs if not job.stored)
    rows = [
        [
            case.name,
            case.tag.category or "",
            *(str(new[case.name, one.name]) for one in plan.variants),
        ]
        for case in plan.cases
    ]
    commands = [*((one.name, one.command) for one in plan.variants), ("judge", suite.judge)]
    return [
        fitted(("Case", "Category", *(variant.name for variant in plan.variants)), rows),
        Section(
            lines=[
                f"{name} $ {secrets.mask_command(suite.expanded(text))}"
                for name, text in commands
                if text
            ]
        ),
        Section(lines=[f"This would {work_of(plan)}. Nothing was run."]),
    ]
