"""`suite run`: run a suite, or show what would run."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, REGRESSED, Call, ReportingCommand, with_call
from agmo_bench.settings import values

if TYPE_CHECKING:
    from agmo_bench.suites.model import Suite
    from agmo_bench.suites.planning import SuiteRequest


@click.command(
    cls=ReportingCommand,
    short_help="Run a suite, grade it, and compare it with the baseline.",
    examples=["suite run review --repeats 5"],
)
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--variant",
    multiple=True,
    metavar="NAME[=CMD]",
    help="Run only this variant. CMD defines or replaces it.",
)
@click.option(
    "--category", multiple=True, metavar="GLOB", help="Run only the cases of this category."
)
@click.option(
    "--case", "--scenario", "case", multiple=True, metavar="GLOB", help="Run only this case."
)
@click.option(
    "--repeats",
    type=click.IntRange(1, 999),
    metavar="N",
    help="Trials of each case by each variant.  [default: until settled, 5 at most]",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 64),
    default=1,
    metavar="N",
    help="Trials to run at a time.",
)
@click.option(
    "--timeout",
    type=values.seconds,
    metavar="TIME",
    help="Stop a trial that takes longer.  [default: 15m]",
)
@click.option(
    "--max-cost", type=values.dollars, metavar="USD", help="Start no trial once this much is spent."
)
@click.option("--resume", is_flag=True, help="Run only the trials that the last run lacks.")
@click.option(
    "--regrade", is_flag=True, help="Grade the last run's answers again, and run no variant."
)
@options.trials
@click.option("--dry-run", is_flag=True, help="Show what would run.")
@click.option("-v", "--verbose", is_flag=True, help="Show each answer and its checks.")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write the JSON results here.",
)
@options.flag(
    "--strict",
    is_flag=True,
    help="Also exit 3 for a failed case, a trial not graded or a run not cleared.",
)
@options.flags("no_fail", "threshold")
@options.reports
@options.place
@options.flags("shell", "message")
@options.flags("shared", "open")
@options.as_json
@with_call
def run(call: Call, path: Path, dry_run: bool, output: Path | None, **request_options: Any) -> int:
    """Run the suite in PATH, grade it, and compare it with the baseline.

    Each trial gets a fresh workspace, which keeps trials apart and is no security sandbox. A
    finished trial is stored at once. A part of the suite is saved outside the history.
    """
    from agmo_bench.suites.loading import load_suite
    from agmo_bench.suites.planning import SuiteRequest

    flags = call.flags
    request = SuiteRequest(
        **request_options,
        shell=flags.benchmark.shell,
        threshold=flags.gate.threshold,
        message=flags.output.message,
    )
    if request.trials and not (request.resume or request.regrade):
        raise click.UsageError("--trials says which stored run to use. Add --resume or --regrade.")
    if dry_run and (flags.output.junit or flags.output.markdown):
        raise click.UsageError(
            "--dry-run gives no verdict for --junit or --markdown. Leave one of them out."
        )
    suite = load_suite(path, call.console.warn)
    name = flags.where.name or suite.name
    if dry_run:
        _show_plan(call, name, suite, request)
        return OK
    return _run_and_report(call, name, suite, request, output)


def _show_plan(call: Call, name: str, suite: Suite, request: SuiteRequest) -> None:
    from agmo_bench.report.terminal import section_text
    from agmo_bench.suites.reports.documents import plan_document
    from agmo_bench.suites.reports.progress import plan_sections
    from agmo_bench.suites.run import prepare_run

    console = call.console
    context = call.context(name)
    plan = prepare_run(suite, request, context).plan
    if console.as_json:
        console.print_json(plan_document(suite, plan, context.secrets, console.warnings))
    else:
        sections = plan_sections(suite, plan, context.secrets)
        console.print("\n\n".join(section_text(section) for section in sections))


def _run_and_report(
    call: Call, name: str, suite: Suite, request: SuiteRequest, output: Path | None
) -> int:
    """Run the suite, write its reports, and return the exit code."""
    from agmo_bench.cli.reports import check_destination
    from agmo_bench.report.terminal import report_text
    from agmo_bench.suites.reports.documents import suite_document
    from agmo_bench.suites.reports.report import short_report, suite_report
    from agmo_bench.suites.run import run_suite

    console = call.console
    flags = call.flags._replace(where=call.flags.where._replace(name=name))
    gate = flags.gate
    context = call.begin(flags)
    if output:
        check_destination("--output", output, context.place)
        output.write_text("")  # a run that fails must not leave an earlier one's results

    result = run_suite(suite, request, context)
    comparison = result.comparison
    console.warn(*comparison.warnings)
    report = suite_report(
        result, context.place, console.warnings, gate.strict, show_passed_checks=request.verbose
    )
    call.reports.conclude(flags, short_report(report))
    document = suite_document(result, context.place, console.warnings)
    if output:
        output.write_text(json.dumps(document, indent=2) + "\n")
    if console.as_json:
        console.print_json(document)
    else:
        console.print("\n" + report_text(report))
    console.saved(comparison.run.path, flags.output.open)

    if comparison.error:
        console.error(str(comparison.error))
        return FAILED
    fails_gate = comparison.status == "regression" or (gate.strict and result.fails_strictly)
    return REGRESSED if fails_gate and not gate.no_fail else OK
