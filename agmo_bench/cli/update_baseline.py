"""`agmo-bench update-baseline`: show what would change, ask, and then write the baseline."""

import shlex
from pathlib import Path
from typing import NamedTuple

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, Call, with_call
from agmo_bench.cli.console import is_interactive
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.promote import Promotion, PromotionRequest, apply_promotion, plan_promotion
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, WrongUsage, describe_error
from agmo_bench.report.json_report import Document, error_document, promotion_document
from agmo_bench.report.terminal import printable, promotion_preview


class _Plan(NamedTuple):
    """One benchmark's update, which has been shown but not yet written."""

    promotion: Promotion
    context: Context
    warnings: list[str]


@click.command(
    "update-baseline",
    cls=GroupedCommand,
    examples=[
        'update-baseline -m "The new check is worth it"',
        'update-baseline --metric "p99*" --yes',
    ],
)
@click.argument("run", required=False)
@click.option(
    "-m", "--message", "reason", default="", metavar="TEXT", help="Record why the baseline changes."
)
@click.option(
    "--all",
    "update_all",
    is_flag=True,
    help="Update every benchmark in agmo-bench.toml to its latest run.",
)
@click.option(
    "--metric",
    "globs",
    multiple=True,
    metavar="GLOB",
    help="Update only the metrics whose names match. May be repeated.",
)
@click.option(
    "--rename",
    "renames",
    multiple=True,
    metavar="OLD=NEW",
    help="Rename a metric, keeping its settings and its history. May be repeated.",
)
@click.option(
    "-y", "--yes", is_flag=True, help="Do not ask for confirmation. Required without a terminal."
)
@options.place
@options.flags("shared")
@options.as_json
@with_call
def update_baseline(
    call: Call,
    run: str | None,
    reason: str,
    update_all: bool,
    globs: tuple[str, ...],
    renames: tuple[str, ...],
    yes: bool,
) -> int:
    """Make a run the baseline, after showing what will change.

    RUN is a note's name without .md, a path, a branch, a tag or a commit. The default is the latest
    run. Your settings, columns and text in baseline.md are kept.

    The former baseline is moved to _baselines/. To undo the update, give that note as RUN.
    """
    if update_all and (run or globs or renames or call.flags.where.name):
        raise click.UsageError("--all cannot be combined with RUN, --name, --metric or --rename.")
    request = PromotionRequest(run, globs, renames, reason)
    plans = _plan_all(call, request) if update_all else [_plan(call, request, call.context())]
    if not yes and not _confirm(len(plans)):
        call.fail("The baseline was left as it is.")
        return FAILED
    if update_all:
        return _apply_all(call, plans)
    document = _apply(call, plans[0])
    if call.console.as_json:
        call.console.print_json(document)
    return OK


def _confirm(baseline_count: int) -> bool:
    """Ask the user whether to go on."""
    baselines = "the baseline" if baseline_count == 1 else f"these {baseline_count} baselines"
    if not is_interactive():
        raise click.UsageError(
            f"There is no terminal to ask on. To update {baselines} as shown, add --yes."
        )
    return click.confirm(f"Update {baselines}?", err=True)


def _plan(call: Call, request: PromotionRequest, context: Context) -> _Plan:
    """Plan one benchmark's update, and print what it would change."""
    promotion = plan_promotion(request, context)
    call.console.print(promotion_preview(promotion.run, promotion.changes) + "\n")
    for old, new in promotion.renames.items():
        call.console.print(printable(f"{old} becomes {new}, with its settings and its history."))
    return _Plan(promotion, context, call.console.warnings)


def _plan_all(call: Call, request: PromotionRequest) -> list[_Plan]:
    """Plan every declared benchmark's update. If one cannot be planned, none is written."""
    plans = []
    for name in call.surroundings.file.benchmarks:
        call.console.print_heading(name)
        try:
            plans.append(_plan(call, request, call.context(name)))
        except BenchError as error:
            error_type = WrongUsage if isinstance(error, WrongUsage) else BenchError
            raise error_type(f"No baseline was updated, because of {name}. {error}") from None
    if not plans:
        raise BenchError(
            "No benchmark is declared. "
            "Add [benchmarks.NAME] to agmo-bench.toml, or leave out --all."
        )
    call.console.warnings = []
    commits = {plan.promotion.run.commit for plan in plans}
    if len(commits) > 1:
        call.console.warn(
            "These runs are of different commits. "
            "`agmo-bench run --all` measures them all at this one."
        )
    return plans


def _undo_command(call: Call, context: Context, former_baseline: Path) -> str:
    """Return the command that restores a former baseline."""
    where = call.flags.where
    flags = {"--name": context.place.name, "--project": where.project, "--vault": where.vault}
    words = ["agmo-bench", "update-baseline", f"_baselines/{former_baseline.stem}"]
    for flag, value in flags.items():
        if value:
            words += [flag, str(value)]
    return shlex.join(words)


def _apply(call: Call, plan: _Plan, shown_path: str = "baseline.md") -> Document:
    """Write one planned baseline, say so, and return its JSON document."""
    console = call.console
    promotion = plan.promotion
    run = promotion.run
    console.warnings = plan.warnings
    former_baseline = apply_promotion(promotion, plan.context)

    note_name = run.path.stem if run.path else None
    console.print(f"{shown_path} updated with results from {run.date or note_name}.")
    if former_baseline:
        undo = _undo_command(call, plan.context, former_baseline)
        console.print(f"The former baseline is kept. To undo: {undo}")
    place = plan.context.place
    document = promotion_document(place, run, promotion.changes, former_baseline, console.warnings)
    return document | {"reason": promotion.reason, "renamed": dict(promotion.renames)}


def _apply_all(call: Call, plans: list[_Plan]) -> int:
    """Write every planned baseline, even after one fails, and return the exit code."""
    overall_warnings = call.console.warnings
    documents = []
    has_failed = False
    for plan in plans:
        place = plan.context.place
        try:
            documents.append(_apply(call, plan, f"{place.name}/baseline.md"))
        except (BenchError, OSError) as error:
            call.console.error(describe_error(error))
            documents.append(error_document(describe_error(error), place, plan.warnings))
            has_failed = True
    status = "error" if has_failed else "ok"
    call.console.print_fields(status=status, warnings=overall_warnings, runs=documents)
    return FAILED if has_failed else OK
