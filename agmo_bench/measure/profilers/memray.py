"""Profile Python's heap with memray, which `system/python_hook/agmo_heap.py` starts."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import EXACT_SAMPLE_BYTES, scratch_folder
from agmo_bench.measure.valgrind import make_deterministic
from agmo_bench.system.process import Command, FinishedProcess


def _own_memray_folder() -> str:
    """Return the folder that holds memray in agmo-bench's own environment, or ""."""
    spec = find_spec("memray")
    return str(Path(spec.origin).parent.parent) if spec and spec.origin else ""


def _why_no_profile(folder: Path) -> str:
    """Return the error message for a run that left no profile in its folder."""
    marker = next(folder.glob("*.no-memray"), None)
    if marker is None:
        return (
            "No Python process left a memory profile. "
            "It must be Python 3.10 or later, end by itself, and be started "
            "without -I, -E or -S. If the program is not Python, choose another --profiler."
        )
    interpreter = marker.read_text(errors="replace")
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return (
        "Profiling Python's memory needs memray. "
        f"Install it with `{interpreter} -m pip install memray`. "
        f"If the benchmark runs on Python {version}, "
        "you can instead install agmo-bench with its `memory` extra."
    )


def profile(
    command: Command, run: Runner, kind: Literal["peak", "held"]
) -> tuple[FinishedProcess, Profile]:
    """Profile the memory that Python holds at its peak, or still holds at the end."""
    with scratch_folder() as folder:
        env = {
            "AGMO_HEAP_PROFILES": str(folder),
            "AGMO_MEMRAY": _own_memray_folder(),
            "AGMO_PROFILE": kind,
        }
        finished = run(make_deterministic(command.with_env(env)))
        outputs = [json.loads(file.read_bytes()) for file in folder.glob("*.json")]
        if not outputs:
            raise BenchError(_why_no_profile(folder))
    stacks = []
    for output in outputs:
        for frames, size in output:
            if frames:
                stack = tuple(Frame(*frame) for frame in reversed(frames))
                stacks.append((stack, size))
    return finished, Profile(sum_by_key(stacks), EXACT_SAMPLE_BYTES)
