"""Native code, by valgrind's count of instructions. It is slow, but needs no permission."""

import re
import shutil
from collections.abc import Iterable

from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.counting import find_valgrind, steadied
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.measure.profilers.wrapping import scratch
from agmo_bench.system.process import Command, FinishedProcess

_INSTRUCTION = 1e-9  # seconds, until the caller knows better
_COST = re.compile(r"(\d{1,9}) (\d{1,20})")  # a line's number, and its instructions
_OPTIONS = (
    "--tool=callgrind", "--trace-children=yes", "--fair-sched=try", "--vgdb=no", "--separate-callers=16",
    "--separate-recs=1", "--compress-strings=no", "--compress-pos=no",
)  # fmt: skip


def is_installed() -> bool:
    return shutil.which("valgrind") is not None


def stacks_in(lines: Iterable[str]) -> dict[tuple[Frame, ...], float]:
    """Read callgrind's output.

    A function's name is followed by its callers', as `tax'price'main`.
    """
    program = file = context = ""
    frames: dict[str, Frame] = {}
    counts: list[tuple[str, float]] = []
    is_of_a_call = False  # the line after `calls=` holds the callee's cost
    for line in lines:
        key, _, value = line.rstrip("\n").partition("=")
        if key == "ob":
            program = value
        elif key == "fl":
            file = value
        elif key == "fn":
            context = value
        elif not is_of_a_call and (cost := _COST.fullmatch(key)):
            counts.append((context, int(cost[2]) * _INSTRUCTION))
            name = context.partition("'")[0]
            frames.setdefault(
                name, Frame(plain_name(name), program if file == "???" else file, int(cost[1]))
            )
        is_of_a_call = key == "calls"
    return summed(
        (tuple(frames.get(name, Frame(name)) for name in reversed(context.split("'"))), seconds)
        for context, seconds in summed(counts).items()
    )


def profiled(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    with scratch() as folder:
        files = str(folder).replace("%", "%%")
        wrapper = (
            find_valgrind(),
            *_OPTIONS,
            f"--callgrind-out-file={files}/%p.calls",
            f"--log-file={files}/%p.log",
        )
        finished = run(steadied(command)._replace(wrapper=wrapper))
        found = [
            stacks_in(file.read_text(errors="replace").split("\n"))
            for file in folder.glob("*.calls")
        ]
    return finished, Profile(
        summed(item for stacks in found for item in stacks.items()), _INSTRUCTION
    )
