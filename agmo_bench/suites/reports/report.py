"""Build the report of a suite's run, for the terminal, the note, Markdown and JUnit alike."""

from collections.abc import Iterator, Sequence

from agmo_bench.report.comparison import MetricTest, Report, comparison_report
from agmo_bench.report.formatting import format_points, format_share
from agmo_bench.report.sections import Callout, Section, Tone
from agmo_bench.settings.place import Place
from agmo_bench.suites.reports import sections
from agmo_bench.suites.reports.answers import grade_reasons, worst_trial
from agmo_bench.suites.reports.recommendations import recommendations_section, verdict_caveats
from agmo_bench.suites.results.scores import CaseResult
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.results.verdicts import Decision, VariantVerdict

_HAS_FAILURES = "a case failed, a target was missed or a trial was not graded"
_PARTIAL_RUN = "This is a part of the suite, so its note is kept outside the history."
_TONES: dict[Decision, Tone] = {"USE": "success", "DON'T USE": "danger", "NEUTRAL": "info"}


def suite_report(
    result: SuiteRun,
    place: Place,
    warnings: Sequence[str],
    strict: bool = False,
    show_passed_checks: bool = True,
) -> Report:
    """Add a suite's own verdicts, sections and tests to the report on its scores."""
    report = comparison_report(result.suite.name, result.comparison, name=place.name)
    if result.comparison.baseline is None:
        report = report._replace(table=Section())  # the overview has the scores
    if strict:
        report = _with_strict_status(report, result)
    if not result.is_whole:
        advice = report.advice if result.comparison.having("inconclusive") else ""
        report = report._replace(advice=f"{advice} {_PARTIAL_RUN}".strip())
    return report._replace(
        warnings=_without_local_paths(warnings, result, place),
        checks=[*report.checks, *_target_tests(result, strict), *_case_tests(result, strict)],
        variant_verdicts=[_verdict_callout(verdict, result) for verdict in result.variant_verdicts],
        sections={
            "cases": sections.cases(result),
            "negative_controls": sections.negative_controls(result),
            "checks": sections.checks(result, show_passed_checks),
            "criteria": sections.criteria(result),
            "behaviour": sections.behaviour(result),
            "targets": sections.targets(result),
            "overview": sections.overview(result),
            "recommendations": recommendations_section(result),
        },
    )


def short_report(report: Report) -> Report:
    """Keep only the sections that a comment on a pull request needs."""
    kept = {name: report.sections[name] for name in ("overview", "targets")}
    return report._replace(sections=kept)


def _with_strict_status(report: Report, result: SuiteRun) -> Report:
    """Make the headline and the status agree with the exit code under --strict."""
    if result.has_failures and report.status in ("ok", "no-baseline"):
        start = "no score fell" if report.status == "ok" else report.headline
        report = report._replace(headline=f"{start}, but {_HAS_FAILURES}")
    if result.fails_strictly and report.status != "error":
        report = report._replace(status="regression")
    return report


def _without_local_paths(warnings: Sequence[str], result: SuiteRun, place: Place) -> list[str]:
    """Take local paths out of the warnings, since notes and comments are read on other machines."""
    kept = [text for text in warnings if str(place.vault) not in text]
    return [text.replace(f"{result.suite.path}/", "") for text in kept]


def _verdict_callout(verdict: VariantVerdict, result: SuiteRun) -> Callout:
    name = verdict.variant.name
    interval_text = "one case gives no interval"
    if interval := verdict.difference.interval:
        interval_text = f"95% interval {format_points(interval[0])} to {format_points(interval[1])}"
    gap = format_points(verdict.difference.mean)
    line = f"{gap} points against {verdict.control.name} ({interval_text})"

    warnings = []
    for case, moved_by in verdict.moved_controls.items():
        warnings.append(f"the negative control {case} moved by {format_points(moved_by)} points")
    caveats = verdict_caveats(verdict, result.skills[name])
    warnings += caveats

    if verdict.is_uncertain:
        return Callout("warning", f"{name}: Undecided", [f"{line}, uncertain"], warnings)
    tone = _TONES[verdict.decision]
    if caveats and verdict.decision == "USE":
        tone = "warning"
    return Callout(tone, f"{name}: {verdict.decision}", [line], warnings)


def _target_tests(result: SuiteRun, strict: bool) -> Iterator[MetricTest]:
    """Yield a test for each variant on each target."""
    for outcome in result.targets:
        name = f"{outcome.variant} target {outcome.target.scope}"
        figures = (
            f"score: {format_share(outcome.score)}, at worst: {format_share(outcome.score_at_worst)}, "
            f"target: {outcome.target}"
        )
        message = "not met"
        if outcome.is_missed_for_lack_of_grades:
            message += " while trials have no grade"
        if outcome.is_met:
            yield MetricTest(name, "passed", message, figures)
        elif strict and not result.may_fail(outcome.variant):
            yield MetricTest(name, "failure", message, figures)
        else:
            yield MetricTest(name, "skipped", message, figures)


def _case_tests(result: SuiteRun, strict: bool) -> Iterator[MetricTest]:
    """Yield a test for each variant on each case."""
    bases = [verdict.metric.basis for verdict in result.comparison.having("regression")]
    regressed = {basis.variant for basis in bases if basis}
    for variant in result.variants:
        for case in variant.cases.values():
            yield _case_test(result, variant.name, case, strict, variant.name in regressed)


def _case_test(
    result: SuiteRun, variant: str, case: CaseResult, strict: bool, has_regressed: bool
) -> MetricTest:
    """Return the test of one case. It fails only where the exit code says so too."""
    name = f"{variant} on {case.tag.name}"
    figures = f"score: {format_share(case.score)}"
    is_fully_graded = len(case.grades) == len(case.trials)
    if case.outcome == "passed" and is_fully_graded:
        return MetricTest(name, "passed", "", figures)

    problem: str = "a trial has no grade" if case.outcome == "passed" else case.outcome
    is_excused = is_fully_graded and result.may_fail(variant)
    fails = strict and not is_excused
    if case.tag.name in result.newly_failed_cases.get(variant, ()):
        problem = "went from pass to fail"
        fails = fails or has_regressed
    message = f"{problem}: {'; '.join(grade_reasons(worst_trial(case)))}"
    return MetricTest(name, "failure" if fails else "skipped", message, figures)
