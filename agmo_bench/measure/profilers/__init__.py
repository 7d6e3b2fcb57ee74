"""Profilers, one file each. Every one is an `Observer` that sees a `Profile`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Profile
from agmo_bench.measure.observers import Observer
from agmo_bench.measure.profilers import callgrind, node, perf, py_spy
from agmo_bench.shell import names_in


class Profiler(NamedTuple):
    name: str
    observe: Observer[Profile]
    is_exact: bool = False  # it counts, so the rounds hardly differ


PY_SPY = Profiler("py-spy", py_spy.profiled)
NODE = Profiler("node", node.profiled)
PERF = Profiler("perf", perf.profiled)
CALLGRIND = Profiler("callgrind", callgrind.profiled, is_exact=True)
PROFILERS = {profiler.name: profiler for profiler in (PY_SPY, NODE, PERF, CALLGRIND)}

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


def chosen(name: str | None, command: str, folder: Path) -> tuple[Profiler, str]:
    """With why it stands in for another, if it does."""
    profiler = PROFILERS[name] if name else guessed(command, folder)
    if profiler is not PERF or not (refusal := perf.refusal()):
        return profiler, ""
    if name or not callgrind.is_installed():
        raise BenchError(f"{refusal} Or install valgrind, and use --profiler callgrind.")
    return CALLGRIND, refusal
