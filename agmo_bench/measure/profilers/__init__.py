"""The profilers, and how one is chosen for a command.

Each profiler has a module with an observer (see `measure.observers`), which runs the command and
returns a `Profile`: stacks of frames, weighed in CPU seconds or in bytes. To add a profiler, list
it in `PROFILERS` and among the choices of --profiler.
"""

import re
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Profile
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers import callgrind, go_heap, massif, memray, node, perf, py_spy
from agmo_bench.shell import possible_file_names
from agmo_bench.system.process import Command, FinishedProcess

Observer = Callable[[Command, Runner], tuple[FinishedProcess, Profile]]

_CPU_TIME = "the mean CPU time of one run, with the machine's drift between the sides taken out"
_ESTIMATED_TIME = "a time, estimated from a count of instructions"
_HELD_AT_PEAK = "the memory that a function holds when the heap is at its peak"
_HELD_AT_END = "the memory that a function still holds at the end"
_ALLOCATED = "all the memory that a function allocates, whether or not it is freed again"


class Profiler(NamedTuple):
    """One way of profiling a command."""

    name: str  # as --profiler takes it
    observe: Observer
    figure: str = _CPU_TIME  # describes the number that it gives for a function
    is_exact: bool = False  # it counts and does not sample, so its rounds hardly differ
    measures_memory: bool = False


def _memory_profiler(name: str, observe: Observer, figure: str, is_exact: bool = False) -> Profiler:
    return Profiler(name, observe, figure, is_exact, measures_memory=True)


PY_SPY = Profiler("py-spy", py_spy.profile)
NODE = Profiler("node", node.profile_time)
PERF = Profiler("perf", perf.profile)
CALLGRIND = Profiler("callgrind", callgrind.profile, _ESTIMATED_TIME, is_exact=True)
MASSIF = _memory_profiler("massif", massif.profile, _HELD_AT_PEAK, is_exact=True)
# Of two with one name, the second is tried if the first finds nothing.
PROFILERS = (
    PY_SPY,
    NODE,
    PERF,
    CALLGRIND,
    MASSIF,
    _memory_profiler("memray", partial(memray.profile, kind="peak"), _HELD_AT_PEAK, is_exact=True),
    _memory_profiler("memray", partial(memray.profile, kind="held"), _HELD_AT_END, is_exact=True),
    _memory_profiler("node-heap", partial(node.profile_heap, kind="held"), _HELD_AT_END),
    _memory_profiler("node-heap", partial(node.profile_heap, kind="allocated"), _ALLOCATED),
    _memory_profiler("go-heap", partial(go_heap.profile, kind="held"), _HELD_AT_END),
    _memory_profiler("go-heap", partial(go_heap.profile, kind="allocated"), _ALLOCATED),
)

# The names of programs and files that point to each profiler.
_PROFILER_BY_NAME_PATTERN = {
    r"python[\d.]*|pytest|uvx?|poetry|pdm|hatch|tox|nox|asv|.+\.py|pyproject\.toml": PY_SPY,
    r"node|np[mx]|yarn|pnpm|tsx|vitest|jest|.+\.[cm]?[jt]s|package\.json": NODE,
    r"go|cargo|go\.mod|Cargo\.toml|CMakeLists\.txt": PERF,
}
_PROJECT_FILES = (
    "go.mod",
    "Cargo.toml",
    "CMakeLists.txt",
    "pyproject.toml",
    "setup.py",
    "package.json",
)
_SCRIPT_HEAD_BYTES = 20_000
_COMMENT = re.compile(r"#(?!!).*")  # but not a shebang


def _language_hints(command: str, folder: Path) -> Iterator[str]:
    """Yield the names of programs and files that may reveal the language, the most telling first.

    The hints end at a native program, since that settles it.
    """
    for word in possible_file_names(command):
        yield word.rpartition("/")[2]
        if len(word) >= 255 or not (folder / word).is_file():
            continue
        with (folder / word).open("rb") as file:
            head = file.read(_SCRIPT_HEAD_BYTES)
        if head.startswith(b"\x7fELF"):
            return
        if head.startswith(b"#!") or word.endswith(".sh"):
            script = _COMMENT.sub("", head.decode(errors="replace"))
            yield from (name.rpartition("/")[2] for name in possible_file_names(script))
    yield from (name for name in _PROJECT_FILES if (folder / name).exists())


def guess_profiler(command: str, folder: Path) -> Profiler:
    """Guess the time profiler for a command's language. The default is perf, for native code."""
    for hint in _language_hints(command, folder):
        for pattern, profiler in _PROFILER_BY_NAME_PATTERN.items():
            if re.fullmatch(pattern, hint):
                return profiler
    return PERF


def _default_name(command: str, folder: Path, of_memory: bool) -> str:
    """Return the name of the profiler to use without --profiler."""
    time_profiler = guess_profiler(command, folder)
    if not of_memory:
        return time_profiler.name
    if time_profiler is PY_SPY:
        return "memray"
    if time_profiler is NODE:
        return "node-heap"
    return "go-heap" if perf.is_go_module(folder) else "massif"


def choose_profilers(
    requested: str | None, command: str, folder: Path, of_memory: bool
) -> tuple[list[Profiler], str]:
    """Return the profilers to try in turn, and the reason if callgrind has to replace perf."""
    name = requested or _default_name(command, folder, of_memory)
    perf_problem = perf.why_unavailable() if name == PERF.name else ""
    if not perf_problem:
        return [profiler for profiler in PROFILERS if profiler.name == name], ""
    if requested or not shutil.which("valgrind"):
        raise BenchError(f"{perf_problem} Or install valgrind, and use --profiler callgrind.")
    return [CALLGRIND], perf_problem
