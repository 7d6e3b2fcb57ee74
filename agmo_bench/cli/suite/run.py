from pathlib import Path
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, REGRESSED, Call, ReportingCommand, with_call
from agmo_bench.settings import values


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
    help="Run only this one; CMD defines or replaces it.",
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
def run(call: Call, path: Path, dry_run: bool, output: Path | None, **chosen: Any) -> int:
    """Run the suite in PATH, grade it, and compare it with the baseline.

    Each trial gets a fresh workspace, which keeps trials apart and is no security sandbox. A finished trial is stored at
    once. A part of the suite is saved outside the history.
    """
    import json

    from agmo_bench.cli.reports import check_destination
    from agmo_bench.report.terminal import report_text, section_text
    from agmo_bench.suites.loading import load_suite
    from agmo_bench.suites.planning import SuiteRequest
    from agmo_bench.suites.reports.documents import plan_document, suite_document
    from agmo_bench.suites.reports.plan import plan_sections
    from agmo_bench.suites.reports.report import in_short, suite_report
    from agmo_bench.suites.run import prepare, run_suite

    gate = call.flags.gate
    shown = call.flags.output
    request = SuiteRequest(
        **chosen, shell=call.flags.benchmark.shell, threshold=gate.threshold, message=shown.message
    )
    if request.trials and not (request.resume or request.regrade):
        raise click.UsageError("--trials says which stored run to use. Add --resume or --regrade.")
    if dry_run and (shown.junit or shown.markdown):
        raise click.UsageError(
            "--dry-run gives no verdict for --junit or --markdown. Leave one of them out."
        )
    suite = load_suite(path, call.console.warn)
    named = call.flags._replace(
        where=call.flags.where._replace(name=call.flags.where.name or suite.name)
    )
    context = call.context(named.where.name) if dry_run else call.begin(named)
    place = context.place
    if dry_run:
        plan = prepare(suite, request, context).plan
        if call.console.as_json:
            call.console.print_json(
                plan_document(suite, plan, context.secrets, call.console.warnings)
            )
        else:
            call.console.print(
                "\n\n".join(map(section_text, plan_sections(suite, plan, context.secrets)))
            )
        return OK
    if output:
        check_destination("--output", output, place)
        output.write_text("")  # a run that fails must not leave an earlier one's results
    result = run_suite(suite, request, context)
    comparison = result.comparison
    call.console.warn(*comparison.warnings)
    report = suite_report(result, place, call.console.warnings, gate.strict, request.verbose)
    call.reports.conclude(named, in_short(report))
    document = suite_document(result, place, call.console.warnings)
    if output:
        output.write_text(json.dumps(document, indent=2) + "\n")
    if call.console.as_json:
        call.console.print_json(document)
    else:
        call.console.print("\n" + report_text(report))
    call.console.saved(comparison.run.path, shown.open)
    if comparison.error:
        call.console.error(str(comparison.error))
        return FAILED
    failed = comparison.status == "regression" or (gate.strict and result.fails_strictly)
    return REGRESSED if failed and not gate.no_fail else OK
