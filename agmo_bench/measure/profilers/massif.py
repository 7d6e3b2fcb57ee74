"""Profile the heap of native code at its peak, with valgrind's massif."""

import re
from collections.abc import Iterator

from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import EXACT_SAMPLE_BYTES, WeightedStack, run_valgrind_tool
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.system.process import Command, FinishedProcess

_OPTIONS = (
    "--time-unit=B",
    "--detailed-freq=1",
    "--threshold=0.1",
    "--fullpath-after=",
    "--read-inline-info=yes",
)
_HEAP_SIZE = re.compile(r"mem_heap_B=(\d+)")
# A node of the tree: its indent, how many callers it has, its bytes and its frame.
_NODE = re.compile(r"(?m)^( +)n(\d+): (\d+) (.*)")
# `0x10: tax (prices.c:12)`, or `0x10: tax (in /bin/shop)` without debug information.
_FRAME = re.compile(r"0x\w+: (.*) \((?:in (/.*)|(.*):(\d+))\)")


def _parse_frame(text: str) -> Frame | None:
    match = _FRAME.fullmatch(text)
    if match is None:
        return None
    symbol, program, source_file, line = match.groups()
    return Frame(plain_name(symbol), program or source_file, int(line or 0))


def _heap_size(snapshot: str) -> int:
    size = _HEAP_SIZE.search(snapshot)
    return int(size[1]) if size else 0


def _parse_stacks(output: str) -> Iterator[WeightedStack]:
    """Parse the largest snapshot. Its tree leads from allocating functions to their callers."""
    snapshot = max(output.split("snapshot="), key=_heap_size)
    path: list[Frame | None] = []  # from the top of the tree to the current node
    for indent, caller_count, size, text in _NODE.findall(snapshot):
        depth = len(indent) - 1
        path = [*path[:depth], _parse_frame(text)]
        stack = tuple(frame for frame in reversed(path) if frame)
        if caller_count == "0" and stack:
            yield stack, int(size)


def profile(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    """Run a command under massif, and add up the peaks of all its processes."""
    finished, outputs = run_valgrind_tool(command, run, "massif", _OPTIONS)
    stacks: list[WeightedStack] = []
    for output in outputs:
        stacks += _parse_stacks(output)
    return finished, Profile(sum_by_key(stacks), EXACT_SAMPLE_BYTES)
