from pathlib import Path
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import FAILED, OK, REGRESSED, Console, with_console


@click.command(short_help="Run a suite, grade it, and compare it with the baseline.")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--variant", multiple=True, metavar="NAME[=CMD]", help="Run only this one; CMD defines or replaces it.")
@click.option("--category", multiple=True, metavar="GLOB", help="Run only the cases of this category.")
@click.option("--case", "--scenario", "case", multiple=True, metavar="GLOB", help="Run only this case.")
@click.option("--repeats", type=click.IntRange(1, 999), metavar="N", help="Trials of each case by each variant.")
@click.option("-j", "--jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="Trials to run at a time.")
@click.option("--timeout", type=options.seconds, metavar="TIME", help="Stop a trial that takes longer.  [default: 15m]")
@click.option("--max-cost", type=options.dollars, metavar="USD", help="Start no trial once this much is spent.")
@click.option("--resume", is_flag=True, help="Run only the trials that the last run lacks.")
@click.option("--regrade", is_flag=True, help="Grade the last run's answers again, and run no variant.")
@options.trials
@click.option("--dry-run", is_flag=True, help="Show what would run.")
@click.option("-v", "--verbose", is_flag=True, help="Show each answer and its checks.")
@click.option("--output", type=click.Path(path_type=Path), metavar="FILE", help="Also write the JSON results here.")
@click.option("--strict", is_flag=True, help="Also exit 3 for a failed case, a missed target or a trial not graded.")
@options.no_fail
@options.threshold
@options.place
@options.shell
@options.message
@options.shared
@options.open_note
@options.as_json
@with_console
def run(console: Console, path: Path, dry_run: bool, output: Path | None, **chosen: Any) -> int:
    """Run the suite in PATH, grade it, and compare it with the baseline.

    Each trial gets a fresh workspace, which keeps trials apart and is no security sandbox. A finished trial is stored at
    once. A part of the suite is saved outside the history.
    """
    import json

    from agmo_bench.cli.reports import check_destination
    from agmo_bench.suites.loading import load_suite
    from agmo_bench.suites.planning import Request
    from agmo_bench.suites.reports.documents import plan_document, suite_document
    from agmo_bench.suites.reports.terminal import plan_report, suite_report
    from agmo_bench.suites.run import prepare, run_suite

    if chosen["trials"] and not (chosen["resume"] or chosen["regrade"]):
        raise click.UsageError("--trials says which stored run to use. Add --resume or --regrade.")
    suite, request = load_suite(path, console.warn), options.fill(Request, chosen)
    place = console.locate(chosen["vault"], chosen["project"], chosen["name"] or suite.name, chosen["shared"])
    if dry_run:
        plan = prepare(suite, request, place, console)[0]
        if console.as_json:
            console.print_json(plan_document(suite, plan, console.warnings))
        else:
            console.print(plan_report(suite, plan))
        return OK
    if output:
        check_destination("--output", output, place)
    result = run_suite(suite, request, place, console)
    comparison = result.comparison
    console.warn(*comparison.warnings)
    document = suite_document(result, place, console.warnings)
    if output:
        output.write_text(json.dumps(document, indent=2) + "\n")
    if console.as_json:
        console.print_json(document)
    else:
        console.print(suite_report(result, place.name, request.verbose))
    console.saved(comparison.run.path, chosen["open"])
    if comparison.error:
        console.error(str(comparison.error))
        return FAILED
    failed = comparison.status == "regression" or (chosen["strict"] and result.falls_short)
    return REGRESSED if failed and not chosen["no_fail"] else OK
