"""What profilers share: a folder for their files, a command run under them, and time that they did
not see.
"""

import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import UNSEEN, Frame, Profile
from agmo_bench.measure.observers import Runner
from agmo_bench.system.process import Command, FinishedProcess

# The profiler's own words go to a log, and the exit code is the command's, whatever the profiler
# returns.
_AROUND = 'folder=$1; shift; "$@" 3>&1 4>&2 >"$folder/log" 2>&1; read -r code _ <"$folder/usage" 2>&-; exit "${code:-0}"'
_LEAST_SEEN = 0.6
SMALL_BLOCK = 64  # bytes; what a sample weighs where every allocation is seen
HEAP_SAMPLE = 4096  # bytes between the samples of a sampling heap profiler


class NoProfile(BenchError):
    """The profiler itself failed."""


class Usage(NamedTuple):
    wall: float
    cpu: float
    helper: int  # the id of the process that started the command, which is no part of it


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="agmo-bench-profile-") as folder:
        yield Path(folder)


def run_under(
    profiler: Sequence[str], output: Path, command: Command, run: Runner, advice: str
) -> tuple[FinishedProcess, Usage]:
    """Run a command under a profiler.

    `output` is the file that the profiler writes, in a scratch folder.
    """
    usage = output.with_name("usage")
    inside = Path(__file__).with_name("inside.py")
    around = ("/bin/sh", "-c", _AROUND, "sh", str(output.parent))
    wrapper = (*around, *profiler, sys.executable, "-I", "-S", str(inside), str(usage))
    # Under sudo, py-spy would run the command as the user, who cannot use our folders.
    hidden = {"SUDO_UID": None, "AGMO_SUDO_UID": os.environ.get("SUDO_UID")}
    finished = run(command._replace(wrapper=wrapper, env={**command.env, **hidden}))
    if not usage.exists() or not output.exists():
        said = " ".join(output.with_name("log").read_text(errors="replace").split())[-400:]
        raise NoProfile(
            f"{Path(profiler[0]).name} could not profile the command. It said: {said}\n{advice}"
        )
    _, wall, cpu, helper = usage.read_text().split()
    return finished, Usage(float(wall), float(cpu), int(helper))


def in_cpu_time(
    stacks: Mapping[tuple[Frame, ...], float], sample: float, wall: float, cpu: float
) -> Profile:
    """Scale samples that go by the clock to CPU time, as they also count the waits for a busy
    processor.
    """
    seen = sum(stacks.values())
    if seen <= _LEAST_SEEN * cpu:
        return Profile({**stacks, (UNSEEN,): cpu - seen}, sample, wall, cpu)
    return Profile(
        {stack: seconds * cpu / seen for stack, seconds in stacks.items()}, sample, wall, cpu
    )
