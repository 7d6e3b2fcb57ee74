import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, Call, with_call, with_command
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.settings.options import READING, RUNNING, in_group


@click.command(
    cls=GroupedCommand, examples=['backfill "./bench.sh" --tags "v*" --carry bench.sh --runs 5']
)
@options.command
@click.option(
    "--commits",
    "revisions",
    metavar="RANGE",
    help="A range as git spells it: v1.0..main, HEAD~50..HEAD.",
)
@click.option("--tags", multiple=True, metavar="GLOB", help="The tags that match, such as 'v*'.")
@click.option(
    "--thin", type=click.IntRange(2), metavar="N", help="Measure only N of them, evenly spread."
)
@click.option(
    "--fill-in", is_flag=True, help="Then find and measure the commits on both sides of each step."
)
@options.place
@options.flags(*in_group(RUNNING, READING))
@options.flags("threshold", "runs", "warmup", "message", "no_raw", "shared", "quiet")
@options.as_json
@with_call
def backfill(
    call: Call, revisions: str | None, tags: tuple[str, ...], thin: int | None, fill_in: bool
) -> int:
    """Measure past commits or releases into the history.

    Each commit is checked out in a temporary worktree, and they take turns. Commits that have a run are kept, and those
    that fail are passed over. After Ctrl-C the same command resumes. Your checkout and the baseline are not touched.
    """
    from agmo_bench.commands.backfill import job
    from agmo_bench.report.backfill import backfill_fields, backfill_text

    if bool(revisions) == bool(tags):
        raise click.UsageError(
            "Say what to measure with one of --commits and --tags, as in: --tags 'v*'"
        )
    if fill_in and thin is None:
        raise click.UsageError(
            "--fill-in looks among the commits that --thin leaves out. Add --thin N."
        )
    chosen = call.options(call.flags.where.name)
    context = call.context()
    console = call.console
    outcomes = job.backfill(
        job.BackfillRequest(revisions, tags, thin, fill_in), with_command(chosen), context
    )
    console.print(backfill_text(outcomes))
    error = (
        None
        if any(outcome.run for outcome in outcomes)
        else "No commit could be measured, and nothing was saved."
    )
    if error:
        console.error(error)
    elif context.place.dashboard.exists() and any(
        outcome.status == "measured" for outcome in outcomes
    ):
        console.saved(context.place.dashboard)
    console.print_fields(commits=backfill_fields(outcomes), warnings=console.warnings, error=error)
    return FAILED if error else OK
