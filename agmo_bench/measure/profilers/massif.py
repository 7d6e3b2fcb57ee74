"""The heap of native code at its peak, by valgrind's massif."""

import re
from collections.abc import Iterator

from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.counting import find_valgrind, steadied
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.measure.profilers.wrapping import SMALL_BLOCK, scratch
from agmo_bench.system.process import Command, FinishedProcess

_OPTIONS = (
    "--tool=massif", "--trace-children=yes", "--vgdb=no", "--time-unit=B", "--detailed-freq=1",
    "--threshold=0.1", "--fullpath-after=", "--read-inline-info=yes",
)  # fmt: skip
_HEAP_SIZE = re.compile(r"mem_heap_B=(\d+)")
# A node of the tree: its depth, how many callers it has, its bytes and its place.
_NODE = re.compile(r"(?m)^( +)n(\d+): (\d+) (.*)")
_PLACE = re.compile(r"0x\w+: (.*) \((?:in (/.*)|(.*):(\d+))\)")


def _frame(text: str) -> Frame | None:
    place = _PLACE.fullmatch(text)
    if place is None:
        return None
    return Frame(plain_name(place[1]), place[2] or place[3], int(place[4] or 0))


def _heap_size(snapshot: str) -> int:
    size = _HEAP_SIZE.search(snapshot)
    return int(size[1]) if size else 0


def stacks_in(output: str) -> Iterator[tuple[tuple[Frame, ...], float]]:
    """Read the largest snapshot. Its tree starts at the functions that allocate."""
    path: list[Frame | None] = []
    for indent, callers, size, text in _NODE.findall(
        max(output.split("snapshot="), key=_heap_size)
    ):
        path[len(indent) - 1 :] = [_frame(text)]
        stack = tuple(frame for frame in reversed(path) if frame)
        if callers == "0" and stack:
            yield stack, int(size)


def profiled(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    with scratch() as folder:
        files = str(folder).replace("%", "%%")
        outputs = (f"--massif-out-file={files}/%p.heap", f"--log-file={files}/%p.log")
        wrapper = (find_valgrind(), *_OPTIONS, *outputs)
        finished = run(steadied(command)._replace(wrapper=wrapper))
        texts = [file.read_text(errors="replace") for file in folder.glob("*.heap")]
    stacks = summed(item for text in texts for item in stacks_in(text))
    return finished, Profile(stacks, SMALL_BLOCK)
