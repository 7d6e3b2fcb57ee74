"""Profilers, one file each. Every one is an `MetricObserver` that sees a `Profile`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Profile
from agmo_bench.measure.observers import MetricObserver
from agmo_bench.measure.profilers import callgrind, go_heap, massif, memray, node, perf, py_spy
from agmo_bench.shell import names_in

_CPU_TIME = "the mean CPU time of one run, with the machine's drift between the sides taken out"
_AT_THE_PEAK = "the memory that a function holds when the heap is at its peak"
_AT_THE_END = "the memory that a function still holds at the end"
_ALLOCATED = "all the memory that a function allocates, whether or not it is freed again"


class Profiler(NamedTuple):
    name: str
    observe: MetricObserver[Profile]
    figure: str = _CPU_TIME  # what it gives for a function
    is_exact: bool = False  # it counts, so the rounds hardly differ
    is_of_memory: bool = False


PY_SPY = Profiler("py-spy", py_spy.profiled)
NODE = Profiler("node", node.profiled)
PERF = Profiler("perf", perf.profiled)
CALLGRIND = Profiler(
    "callgrind", callgrind.profiled, "a time, estimated from a count of instructions", is_exact=True
)
MASSIF = Profiler("massif", massif.profiled, _AT_THE_PEAK, is_exact=True, is_of_memory=True)
# Of two with one name, the second is tried where the first finds nothing.
PROFILERS = (
    PY_SPY,
    NODE,
    PERF,
    CALLGRIND,
    MASSIF,
    Profiler("memray", memray.at_the_peak, _AT_THE_PEAK, is_exact=True, is_of_memory=True),
    Profiler("memray", memray.held, _AT_THE_END, is_exact=True, is_of_memory=True),
    Profiler("node-heap", node.held, _AT_THE_END, is_of_memory=True),
    Profiler("node-heap", node.allocated, _ALLOCATED, is_of_memory=True),
    Profiler("go-heap", go_heap.held, _AT_THE_END, is_of_memory=True),
    Profiler("go-heap", go_heap.allocated, _ALLOCATED, is_of_memory=True),
)

# By a program's or a file's name.
_SIGNS = (
    (
        PY_SPY,
        re.compile(r"python[\d.]*|pytest|uvx?|poetry|pdm|hatch|tox|nox|asv|.+\.py|pyproject\.toml"),
    ),
    (NODE, re.compile(r"node|np[mx]|yarn|pnpm|tsx|vitest|jest|.+\.[cm]?[jt]s|package\.json")),
    (PERF, re.compile(r"go|cargo|go\.mod|Cargo\.toml|CMakeLists\.txt")),
)
_PROJECT_FILES = (
    "go.mod",
    "Cargo.toml",
    "CMakeLists.txt",
    "pyproject.toml",
    "setup.py",
    "package.json",
)
_PEEK = 20_000  # bytes of a script


def _hints(command: str, folder: Path) -> Iterator[str | None]:
    """Names, the most telling first. None stands for a native program."""
    for word in names_in(command):
        yield word.rpartition("/")[2]
        if len(word) < 255 and (folder / word).is_file():
            with (folder / word).open("rb") as file:
                start = file.read(_PEEK)
            if start.startswith(b"\x7fELF"):
                yield None
            elif start.startswith(b"#!") or word.endswith(".sh"):
                script = re.sub(r"(?m)#(?!!).*", "", start.decode(errors="replace"))
                yield from (name.rpartition("/")[2] for name in names_in(script))
    yield from (name for name in _PROJECT_FILES if (folder / name).exists())


def guessed(command: str, folder: Path) -> Profiler:
    for hint in _hints(command, folder):
        if hint is None:
            break
        for profiler, signs in _SIGNS:
            if signs.fullmatch(hint):
                return profiler
    return PERF


def _for_memory(command: str, folder: Path) -> str:
    of_time = guessed(command, folder)
    if of_time is PERF:
        return "go-heap" if perf.is_go_module(folder) else "massif"
    return "memray" if of_time is PY_SPY else "node-heap"


def chosen(
    name: str | None, command: str, folder: Path, of_memory: bool = False
) -> tuple[list[Profiler], str]:
    """List the profilers to try in turn. If one stands in for another, say why."""
    wanted = name or (_for_memory(command, folder) if of_memory else guessed(command, folder).name)
    if wanted != PERF.name or not (refusal := perf.refusal()):
        return [profiler for profiler in PROFILERS if profiler.name == wanted], ""
    if name or not callgrind.is_installed():
        raise BenchError(f"{refusal} Or install valgrind, and use --profiler callgrind.")
    return [CALLGRIND], refusal
