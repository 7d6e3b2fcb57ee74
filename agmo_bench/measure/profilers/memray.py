"""The heap of Python, by memray. `system/python_hook/agmo_heap.py` starts it."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.counting import steadied
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.wrapping import SMALL_BLOCK, scratch
from agmo_bench.system.process import Command, FinishedProcess


def _our_copy() -> str:
    """Find the folder that memray is installed in beside agmo-bench, if it is."""
    spec = find_spec("memray")
    return str(Path(spec.origin).parent.parent) if spec and spec.origin else ""


def _why_no_profile(folder: Path) -> str:
    lacking = [file.read_text(errors="replace") for file in folder.glob("*.lacking")]
    if not lacking:
        return (
            "No Python process left a memory profile. "
            "It must be Python 3.10 or later, end by itself, and be started "
            "without -I, -E or -S. If the program is not Python, choose another --profiler."
        )
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return (
        "Profiling Python's memory needs memray. "
        f"Install it with `{lacking[0]} -m pip install memray`. "
        f"For a benchmark that runs on Python {version}, agmo-bench's extra `memory` serves too."
    )


def _profiled(command: Command, run: Runner, kind: str) -> tuple[FinishedProcess, Profile]:
    with scratch() as folder:
        env = {
            **command.env,
            "AGMO_HEAP_PROFILES": str(folder),
            "AGMO_MEMRAY": _our_copy(),
            "AGMO_PROFILE": kind,
        }
        finished = run(steadied(command._replace(env=env)))
        profiles = [json.loads(file.read_bytes()) for file in folder.glob("*.json")]
        if not profiles:
            raise BenchError(_why_no_profile(folder))
    stacks = summed(
        (tuple(Frame(*frame) for frame in reversed(frames)), size)
        for profile in profiles
        for frames, size in profile
        if frames
    )
    return finished, Profile(stacks, SMALL_BLOCK)


def at_the_peak(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    return _profiled(command, run, "peak")


def held(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    return _profiled(command, run, "held")
