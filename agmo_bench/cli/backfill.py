"""`agmo-bench backfill`: measure past commits, and add them to the history."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, Call, require_command, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.backfill import job
from agmo_bench.report.backfill import backfill_fields, backfill_text
from agmo_bench.settings.options import READING, RUNNING, options_in_groups


@click.command(
    cls=GroupedCommand, examples=['backfill "./bench.sh" --tags "v*" --carry bench.sh --runs 5']
)
@options.command
@click.option(
    "--commits",
    "revisions",
    metavar="RANGE",
    help="Measure this range of commits, such as v1.0..main or HEAD~50..HEAD.",
)
@click.option(
    "--tags", multiple=True, metavar="GLOB", help="Measure the tags that match, such as 'v*'."
)
@click.option(
    "--thin", type=click.IntRange(2), metavar="N", help="Measure only N commits, evenly spaced."
)
@click.option(
    "--fill-in",
    is_flag=True,
    help="After --thin, measure more commits to find exactly where each lasting change began.",
)
@options.place
@options.flags(*options_in_groups(RUNNING, READING))
@options.flags("threshold", "runs", "warmup", "message", "no_raw", "shared", "quiet")
@options.as_json
@with_call
def backfill(
    call: Call, revisions: str | None, tags: tuple[str, ...], thin: int | None, fill_in: bool
) -> int:
    """Measure past commits or releases, and add them to the history.

    Each commit is checked out in a temporary worktree, and the commits are run in turn. Those that
    already have a run are skipped, and so are those that fail. After Ctrl-C, run the same command
    again to resume. Your checkout and the baseline are not touched.
    """
    if bool(revisions) == bool(tags):
        raise click.UsageError(
            "Say what to measure with one of --commits and --tags, as in: --tags 'v*'"
        )
    if fill_in and thin is None:
        raise click.UsageError(
            "--fill-in looks among the commits that --thin leaves out. Add --thin N."
        )
    settings = call.options()
    context = call.context()
    console = call.console
    request = job.BackfillRequest(revisions, tags, thin, fill_in)
    outcomes = job.backfill(request, require_command(settings), context)
    console.print(backfill_text(outcomes))

    error = None
    has_new_runs = any(outcome.status == "measured" for outcome in outcomes)
    if not any(outcome.run for outcome in outcomes):
        error = "No commit could be measured, and nothing was saved."
        console.error(error)
    elif has_new_runs and context.place.dashboard.exists():
        console.saved(context.place.dashboard)
    console.print_fields(commits=backfill_fields(outcomes), warnings=console.warnings, error=error)
    return FAILED if error else OK
