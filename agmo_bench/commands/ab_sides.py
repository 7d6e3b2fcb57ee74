"""The sides of `ab`: one for each combination of a command, a --rev and the values of --each."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from agmo_bench.commands.old_code import OldCode, old_code_of
from agmo_bench.commands.pairing import Pairing, shared_install_doubts
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, WrongUsage
from agmo_bench.measure.installs import restore_build_afterwards
from agmo_bench.measure.parameters import check_parameters, combinations
from agmo_bench.measure.revisions import require_repository, side_at_commit, side_in_checkout
from agmo_bench.measure.side import Side, set_up
from agmo_bench.model import Doubt, Run
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git
from agmo_bench.vault.format.run_note import read_run

_WORKING_TREE = "."  # as a value of --rev


class PlannedSide(NamedTuple):
    """A side that is not checked out yet."""

    label: str  # what differs from the other sides, as it was typed
    benchmark: Benchmark
    code: OldCode | None  # None is the working tree


def plan_sides(
    commands: Sequence[str], revisions: Sequence[str], benchmark: Benchmark, context: Context
) -> list[PlannedSide]:
    """List the sides that the arguments ask for. Raises `WrongUsage` if there is only one."""
    check_parameters(benchmark, commands)
    versions = [(revision, _resolve_rev(revision, context)) for revision in revisions]
    if not versions:
        versions = [("", None)]

    sides = []
    for command, (revision, code) in itertools.product(commands, versions):
        variants = combinations(benchmark._replace(command=command))
        for values, variant in variants:
            label_parts = []
            if len(commands) > 1:
                label_parts.append(command)
            if len(versions) > 1:
                label_parts.append(revision)
            if len(variants) > 1:
                label_parts.append(values)
            sides.append(PlannedSide(", ".join(label_parts), variant, code))
    if len(sides) < 2:
        raise WrongUsage(
            "ab needs two sides or more. Give several commands, several --rev, or --each NAME=A,B."
        )
    return sides


def _resolve_rev(reference: str, context: Context) -> OldCode | None:
    """Resolve a --rev to a git revision, or else a saved run's code. None is the working tree."""
    top = require_repository(context)
    if reference == _WORKING_TREE:
        return None
    if commit := git.find_commit(reference, top):
        return OldCode.of_commit(commit)
    run = read_run(context.folder.find(reference))
    code = old_code_of(run.code, top)
    if code is None:
        raise BenchError(
            f"This repository does not have the code of the run {reference}. "
            "It may be from another clone, or git has cleaned up its snapshot. "
            "`agmo-bench compare` ranks saved runs without running them."
        )
    return code


@contextmanager
def prepare_sides(
    plan: Sequence[PlannedSide], context: Context
) -> Iterator[tuple[list[Side], list[Doubt]]]:
    """Check out, set up and try every side. Yield them, and any doubts that each runs its code."""
    if not any(planned.code for planned in plan):
        _set_up_working_tree(plan, context)
        yield [Side(planned.benchmark, f"`{planned.label}`") for planned in plan], []
        return

    benchmark = plan[0].benchmark
    uses_working_tree = any(planned.code is None for planned in plan)
    with ExitStack() as stack:
        with restore_build_afterwards(benchmark, context) as installs:
            sides = [stack.enter_context(_check_out(planned, context)) for planned in plan]

            def set_up_today() -> None:
                if uses_working_tree:
                    _set_up_working_tree(plan, context)
                elif installs.by_old_sides():
                    set_up(Side(benchmark), context)  # undoes what another commit has installed

            overwritten = installs.overwritten_by(set_up_today)

        doubts = []
        for planned, side in zip(plan, sides, strict=True):
            if planned.code:
                side_doubts, _ = Pairing(Run(()), planned.benchmark, context).try_old_sides([side])
                doubts += side_doubts
        doubts += shared_install_doubts(overwritten)
        yield sides, list(dict.fromkeys(doubts))


def _set_up_working_tree(plan: Sequence[PlannedSide], context: Context) -> None:
    """Run each distinct --setup of the sides that use the working tree, once."""
    by_setup = {side.benchmark.setup: side.benchmark for side in plan if side.code is None}
    for benchmark in by_setup.values():
        set_up(Side(benchmark), context)


@contextmanager
def _check_out(planned: PlannedSide, context: Context) -> Iterator[Side]:
    """Yield a side in the working tree, or in a temporary worktree of its code."""
    label = f"`{planned.label}`"
    if planned.code is None:
        with side_in_checkout(planned.benchmark, context) as side:
            yield side._replace(label=label)
    else:
        with side_at_commit(planned.benchmark, planned.code.revision, context) as side:
            yield side._replace(label=label, source=planned.code.source)
