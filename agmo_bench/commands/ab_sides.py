"""The sides of `ab`: its commands, times its revisions, times the values of --each."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from agmo_bench.commands.old_side import OldCode, Pairing, old_code_of
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, WrongUsage
from agmo_bench.measure import differences
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Side, set_up
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.parameters import check_parameters, combinations
from agmo_bench.measure.revisions import at_commit, in_the_checkout, repository
from agmo_bench.model import Doubt, Run, Source
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git
from agmo_bench.vault.format.run_note import read_run

WORKING_TREE = "."


class PlannedSide(NamedTuple):
    label: str  # what differs from the other sides, as it was typed
    benchmark: Benchmark
    code: OldCode | None  # None is the working tree


def _code_of(reference: str, context: Context) -> OldCode | None:
    """Resolve a --rev: a revision, else the code of a saved run."""
    top = repository(context)
    if reference == WORKING_TREE:
        return None
    if commit := git.find_commit(reference, top):
        return OldCode(Source(commit), commit)
    run = read_run(context.folder.find(reference))
    code = old_code_of(run.code, top)
    if code is None:
        raise BenchError(
            f"This repository does not have the code of the run {reference}. "
            "It may be from another clone, or git has cleaned up its snapshot. "
            "`agmo-bench compare` ranks saved runs without running them."
        )
    return code


def planned_sides(
    commands: Sequence[str], revisions: Sequence[str], benchmark: Benchmark, context: Context
) -> list[PlannedSide]:
    check_parameters(benchmark, commands)
    codes = [(reference, _code_of(reference, context)) for reference in revisions] or [("", None)]
    sides = []
    for command, (reference, code) in itertools.product(commands, codes):
        every = combinations(benchmark._replace(command=command))
        for values, filled in every:
            parts = ((command, commands), (reference, codes), (values, every))
            label = ", ".join(text for text, choices in parts if len(choices) > 1)
            sides.append(PlannedSide(label, filled, code))
    if len(sides) < 2:
        raise WrongUsage(
            "ab needs two sides or more. Give several commands, several --rev, or --each NAME=A,B."
        )
    return sides


def _set_up_working_tree(plan: Sequence[PlannedSide], context: Context) -> None:
    """Run each distinct --setup of the sides there once."""
    by_setup = {side.benchmark.setup: side.benchmark for side in plan if side.code is None}
    for benchmark in by_setup.values():
        set_up(Side(benchmark), context)


@contextmanager
def ready(
    plan: Sequence[PlannedSide], context: Context
) -> Iterator[tuple[list[Side], list[Doubt]]]:
    """Check out, set up and try every side. Give them, and the doubts on their code."""
    if not any(side.code for side in plan):
        _set_up_working_tree(plan, context)
        yield [Side(side.benchmark, f"`{side.label}`") for side in plan], []
        return

    benchmark = plan[0].benchmark
    with ExitStack() as stack:
        with todays_build_restored(benchmark, context) as installs:
            sides = [stack.enter_context(_checked_out(side, context)) for side in plan]

            def set_up_today() -> None:
                # Without a side there, it still undoes what another commit has installed.
                if installs.by_old_sides() and all(side.code for side in plan):
                    set_up(Side(benchmark), context)
                _set_up_working_tree(plan, context)

            overwritten = installs.overwritten_by(set_up_today)
        doubts = []
        for planned, side in zip(plan, sides, strict=True):
            if planned.code:
                pairing = Pairing(Run(()), planned.benchmark, frozenset(), Budget(), context)
                doubts += pairing.try_out([side])[0]
        used = filter(differences.was_accessed, overwritten)
        doubts += list(map(differences.installed_in_one_place, used))[:1]
        yield sides, list(dict.fromkeys(doubts))


@contextmanager
def _checked_out(planned: PlannedSide, context: Context) -> Iterator[Side]:
    label = f"`{planned.label}`"
    if planned.code is None:
        with in_the_checkout(planned.benchmark, context) as side:
            yield side._replace(label=label)
    else:
        with at_commit(planned.benchmark, planned.code.revision, context) as side:
            yield side._replace(label=label, source=planned.code.source)
