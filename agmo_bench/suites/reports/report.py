"""The report of a suite's run, for the terminal, the note, Markdown and JUnit alike."""

from collections.abc import Iterator, Sequence

from agmo_bench.report.figures import share
from agmo_bench.report.report import MetricTest, Report, comparison_report
from agmo_bench.report.sections import Section
from agmo_bench.settings.place import Place
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.reports import sections
from agmo_bench.suites.reports.answers import reasons, worst_trial
from agmo_bench.suites.reports.recommendations import doubts, recommendations

_FALLS_SHORT = "a case failed, a target was missed or a trial was not graded"
_PART = "This is a part of the suite, so its note is kept outside the history."


def suite_report(
    result: SuiteRun,
    place: Place,
    warnings: Sequence[str],
    strict: bool = False,
    every_check: bool = True,
) -> Report:
    """Add a suite's own verdicts, sections and tests to the report on its scores."""
    report = comparison_report(result.suite.name, result.comparison, name=place.name)
    if result.comparison.baseline is None:
        report = report._replace(table=Section())  # the overview has the scores
    if strict and result.falls_short and report.status in ("ok", "no-baseline"):
        start = "no score fell" if report.status == "ok" else report.headline
        report = report._replace(headline=f"{start}, but {_FALLS_SHORT}")
    if strict and result.fails_strictly and report.status != "error":
        report = report._replace(status="regression")
    if not result.is_whole:
        advice = report.next_step if result.comparison.having("inconclusive") else ""
        report = report._replace(next_step=f"{advice} {_PART}".strip())
    return report._replace(
        warnings=_without_paths(warnings, result, place),
        checks=[*report.checks, *_target_checks(result, strict), *_case_checks(result, strict)],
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


def in_short(report: Report) -> Report:
    """Keep only the sections that a comment on a pull request needs."""
    return report._replace(
        sections={name: report.sections[name] for name in ("overview", "targets")}
    )


def _without_paths(warnings: Sequence[str], result: SuiteRun, place: Place) -> list[str]:
    """Take out this machine's paths, since notes and comments are read on others."""
    kept = [text for text in warnings if str(place.vault) not in text]
    return [text.replace(f"{result.suite.path}/", "") for text in kept]


def _target_checks(result: SuiteRun, strict: bool) -> Iterator[MetricTest]:
    for one in result.targets:
        figures = (
            f"score: {share(one.score)}, at worst: {share(one.at_worst)}, target: {one.target}"
        )
        message = "not met while trials have no grade" if one.lacks_grades else "not met"
        name = f"{one.variant} target {one.target.scope}"
        if one.met:
            yield MetricTest(name, "passed", message, figures)
        else:
            fails = strict and one in result.missed_targets
            yield MetricTest(name, "failure" if fails else "skipped", message, figures)


def _case_checks(result: SuiteRun, strict: bool) -> Iterator[MetricTest]:
    """Give a test for each variant on each case. It fails only where the exit code says so too."""
    bases = (verdict.metric.basis for verdict in result.comparison.having("regression"))
    regressed = {basis.variant for basis in bases if basis}
    for variant in result.variants:
        for name, case in variant.cases.items():
            test = f"{variant.name} on {name}"
            figures = f"score: {share(case.score)}"
            is_graded = len(case.grades) == len(case.trials)
            if case.outcome == "passed" and is_graded:
                yield MetricTest(test, "passed", "", figures)
                continue
            what: str = "a trial has no grade" if case.outcome == "passed" else case.outcome
            fails = strict and not (is_graded and result.is_only_the_control(variant.name))
            if name in result.newly_failed.get(variant.name, ()):
                what = "went from pass to fail"
                fails = fails or variant.name in regressed
            message = f"{what}: {'; '.join(reasons(worst_trial(case)))}"
            yield MetricTest(test, "failure" if fails else "skipped", message, figures)
