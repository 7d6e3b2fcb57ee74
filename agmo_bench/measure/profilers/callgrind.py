"""Profile native code by valgrind's count of instructions. It is slow, but needs no permission."""

import re
from collections.abc import Iterable

from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import FrameStack, WeightedStack, run_valgrind_tool
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.system.process import Command, FinishedProcess

_SECONDS_PER_INSTRUCTION = 1e-9  # a placeholder, which the caller scales to a measured time
_COST_LINE = re.compile(r"(\d{1,9}) (\d{1,20})")  # a source line's number, and its instructions
_OPTIONS = (
    "--fair-sched=try",
    "--separate-callers=16",
    "--separate-recs=1",
    "--compress-strings=no",
    "--compress-pos=no",
)


def parse_stacks(lines: Iterable[str]) -> dict[FrameStack, float]:
    """Parse callgrind's output into seconds by stack.

    It names a function together with its callers, as in the chain `tax'price'main`.
    """
    program = source_file = chain = ""
    frames: dict[str, Frame] = {}
    costs: list[tuple[str, float]] = []
    follows_call = False  # the line after `calls=` holds the callee's cost
    for line in lines:
        key, _, value = line.rstrip("\n").partition("=")
        cost = None if follows_call else _COST_LINE.fullmatch(key)
        follows_call = key == "calls"
        if key == "ob":
            program = value
        elif key == "fl":
            source_file = value
        elif key == "fn":
            chain = value
        elif cost:
            costs.append((chain, int(cost[2]) * _SECONDS_PER_INSTRUCTION))
            name = chain.partition("'")[0]
            if name not in frames:
                file = program if source_file == "???" else source_file
                frames[name] = Frame(plain_name(name), file, int(cost[1]))
    stacks = []
    for chain, seconds in sum_by_key(costs).items():
        outermost_first = reversed(chain.split("'"))
        stack = tuple(frames.get(name, Frame(name)) for name in outermost_first)
        stacks.append((stack, seconds))
    return sum_by_key(stacks)


def profile(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    """Run a command under callgrind, and add up the stacks of all its processes."""
    finished, outputs = run_valgrind_tool(command, run, "callgrind", _OPTIONS)
    stacks: list[WeightedStack] = []
    for output in outputs:
        stacks += parse_stacks(output.split("\n")).items()
    return finished, Profile(sum_by_key(stacks), _SECONDS_PER_INSTRUCTION)
