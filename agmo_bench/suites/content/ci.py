"""A suite's run for --junit and --markdown. A test fails there only where the exit code says so too."""

from collections.abc import Iterator, Sequence

from agmo_bench.report.figures import share
from agmo_bench.report.report import Check, Report
from agmo_bench.settings.place import Place
from agmo_bench.suites.content.answers import reasons, worst_trial
from agmo_bench.suites.content.run import caveats, suite_report
from agmo_bench.suites.outcome import SuiteRun


def _target_checks(result: SuiteRun, strict: bool) -> Iterator[Check]:
    for one in result.targets:
        figures = (
            f"score: {share(one.score)}, at worst: {share(one.at_worst)}, target: {one.target}"
        )
        message = "not met while trials have no grade" if one.lacks_grades else "not met"
        name = f"{one.variant} target {one.target.scope}"
        if one.met:
            yield Check(name, "passed", message, figures)
        else:
            fails = strict and one in result.missed_targets
            yield Check(name, "failure" if fails else "skipped", message, figures)


def _case_checks(result: SuiteRun, strict: bool) -> Iterator[Check]:
    regressed = {
        basis.variant
        for one in result.comparison.having("regression")
        if (basis := one.metric.basis)
    }
    for variant in result.variants:
        for name, case in variant.cases.items():
            test, figures = f"{variant.name} on {name}", f"score: {share(case.score)}"
            if case.outcome == "passed" and len(case.grades) == len(case.trials):
                yield Check(test, "passed", "", figures)
                continue
            passed_before = name in result.newly_failed.get(variant.name, ())
            may_fail = result.is_only_the_control(variant.name) and len(case.grades) == len(
                case.trials
            )
            fails = (strict and not may_fail) or (passed_before and variant.name in regressed)
            what = "a trial has no grade" if case.outcome == "passed" else case.outcome
            message = f"{'went from pass to fail' if passed_before else what}: {'; '.join(reasons(worst_trial(case)))}"
            yield Check(test, "failure" if fails else "skipped", message, figures)


def ci_report(result: SuiteRun, place: Place, strict: bool, warnings: Sequence[str]) -> Report:
    report = suite_report(result, place, strict=strict)
    fails_strictly = strict and result.fails_strictly and report.status != "error"
    return report._replace(
        status="regression" if fails_strictly else report.status,
        sections={name: report.sections[name] for name in ("overview", "targets")},
        warnings=caveats(result, place, warnings),
        checks=[*report.checks, *_target_checks(result, strict), *_case_checks(result, strict)],
    )
