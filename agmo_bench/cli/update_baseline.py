from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, Call, with_call
from agmo_bench.cli.console import is_interactive
from agmo_bench.cli.grouped import GroupedCommand

if TYPE_CHECKING:
    from agmo_bench.commands.promote import Promotion, PromotionRequest
    from agmo_bench.context import Context
    from agmo_bench.report.json_report import Document


class _Plan(NamedTuple):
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
@click.option("-m", "--message", "reason", default="", metavar="TEXT", help="Record why.")
@click.option(
    "--all",
    "every",
    is_flag=True,
    help="Accept the latest run of every benchmark in agmo-bench.toml.",
)
@click.option(
    "--metric",
    "globs",
    multiple=True,
    metavar="GLOB",
    help="Update only these rows. May be repeated.",
)
@click.option(
    "--rename",
    "renames",
    multiple=True,
    metavar="OLD=NEW",
    help="Carry a row to its new name. May be repeated.",
)
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Required where there is no terminal.")
@options.place
@options.flags("shared")
@options.as_json
@with_call
def update_baseline(
    call: Call,
    run: str | None,
    reason: str,
    every: bool,
    globs: tuple[str, ...],
    renames: tuple[str, ...],
    yes: bool,
) -> int:
    """Make a run the baseline, after showing what will change.

    RUN is a note's name without .md, a path, a branch, a tag or a commit; by default the latest run. Your settings,
    columns and text in baseline.md are kept. The former baseline goes to _baselines/, and naming it as RUN is the undo.
    """
    from agmo_bench.commands.promote import PromotionRequest

    if every and (run or globs or renames or call.flags.where.name):
        raise click.UsageError(
            "--all takes each benchmark's latest run whole: no RUN, --name, --metric or --rename."
        )
    request = PromotionRequest(run, globs, renames, reason)
    plans = _plan_all(call, request) if every else [_plan(call, request, call.context())]
    what = "the baseline" if len(plans) == 1 else f"these {len(plans)} baselines"
    if not yes:
        if not is_interactive():
            raise click.UsageError(
                f"There is no terminal to ask on. To update {what} as shown, add --yes."
            )
        if not click.confirm(f"Update {what}?", err=True):
            call.fail("The baseline was left as it is.")
            return FAILED
    if every:
        return _apply_all(call, plans)
    document = _apply(call, plans[0])
    if call.console.as_json:
        call.console.print_json(document)
    return OK


def _plan(call: Call, request: PromotionRequest, context: Context) -> _Plan:
    from agmo_bench.commands.promote import plan_promotion
    from agmo_bench.report.terminal import printable, promotion_preview

    promotion = plan_promotion(request, context)
    call.console.print(promotion_preview(promotion.run, promotion.changes) + "\n")
    for old, new in promotion.renames.items():
        call.console.print(printable(f"{old} becomes {new}, with its settings and its history."))
    return _Plan(promotion, context, call.console.warnings)


def _plan_all(call: Call, request: PromotionRequest) -> list[_Plan]:
    """Plan every declared benchmark's update.

    One that cannot be planned stops them all, before any is written.
    """
    from agmo_bench.errors import BenchError, WrongUsage, describe

    plans = []
    for name in call.surroundings.file.benchmarks:
        call.console.warnings = []
        call.console.print(click.style(f"── {name} ──", bold=True))
        try:
            plans.append(_plan(call, request, call.context(name)))
        except WrongUsage as error:
            raise WrongUsage(f"No baseline was updated, because of {name}. {error}") from None
        except BenchError as error:
            raise BenchError(
                f"No baseline was updated, because of {name}. {describe(error)}"
            ) from None
    if not plans:
        raise BenchError(
            "No benchmark is declared. "
            "Add [benchmarks.NAME] to agmo-bench.toml, or leave out --all."
        )
    call.console.warnings = []
    if len({plan.promotion.run.commit for plan in plans}) > 1:
        call.console.warn(
            "These runs are of different commits. "
            "`agmo-bench run --all` measures them all at this one."
        )
    return plans


def _undo_command(call: Call, context: Context, former: Path) -> str:
    where = call.flags.where
    flags = {"--name": context.place.name, "--project": where.project, "--vault": where.vault}
    words = ["agmo-bench", "update-baseline", f"_baselines/{former.stem}"]
    for flag, value in flags.items():
        if value:
            words += [flag, str(value)]
    return shlex.join(words)


def _apply(call: Call, plan: _Plan, folder: str = "") -> Document:
    from agmo_bench.commands.promote import apply_promotion
    from agmo_bench.report.json_report import promotion_document

    promotion = plan.promotion
    run = plan.promotion.run
    call.console.warnings = plan.warnings
    kept = apply_promotion(promotion, plan.context)
    call.console.print(
        f"{folder}baseline.md updated with results from {run.date or (run.path and run.path.stem)}."
    )
    if kept:
        undo = _undo_command(call, plan.context, kept)
        call.console.print(f"The former baseline is kept. To undo: {undo}")
    document = promotion_document(
        plan.context.place, run, promotion.changes, kept, call.console.warnings
    )
    return document | {"reason": promotion.reason, "renamed": dict(promotion.renames)}


def _apply_all(call: Call, plans: list[_Plan]) -> int:
    """Write every planned baseline. One that cannot be written does not keep the others from it."""
    from agmo_bench.errors import BenchError, describe
    from agmo_bench.report.json_report import error_document

    warnings = call.console.warnings
    documents = []
    has_failed = False
    for plan in plans:
        try:
            documents.append(_apply(call, plan, f"{plan.context.place.name}/"))
        except (BenchError, OSError) as error:
            call.console.error(describe(error))
            documents.append(error_document(describe(error), plan.context.place, plan.warnings))
            has_failed = True
    call.console.print_fields(
        status="error" if has_failed else "ok", warnings=warnings, runs=documents
    )
    return FAILED if has_failed else OK
