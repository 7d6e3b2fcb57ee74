"""What the profilers share: ways to run a command under them, and scaling to CPU time."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import UNSEEN, Frame, Profile
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.valgrind import under_valgrind
from agmo_bench.system.process import Command, FinishedProcess

FrameStack = tuple[Frame, ...]  # the outermost frame is first
WeightedStack = tuple[FrameStack, float]  # with its seconds or bytes

EXACT_SAMPLE_BYTES = 64  # what a sample weighs in a profiler that sees every allocation
HEAP_SAMPLE_BYTES = 4096  # between the samples of a sampling heap profiler
_MIN_SEEN_SHARE = 0.6  # of the CPU time
_TIMER_SCRIPT = Path(__file__).with_name("timer.py")
# Sends the profiler's own output to a log, and keeps the real streams for the timer as 3 and 4. It
# exits with the command's code, whatever the profiler returns.
_WRAPPER_SCRIPT = (
    "folder=$1; shift; "
    '"$@" 3>&1 4>&2 >"$folder/log" 2>&1; '
    'read -r code _ <"$folder/usage" 2>&-; '
    'exit "${code:-0}"'
)


class ProfilerFailed(BenchError):
    """The profiler failed, and not the command."""


class Usage(NamedTuple):
    """The seconds that a command took, without the profiler's own."""

    wall: float
    cpu: float
    timer_pid: int  # the process that ran `timer.py`, whose samples are not the command's


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder for a profiler's files."""
    with tempfile.TemporaryDirectory(prefix="agmo-bench-profile-") as folder:
        yield Path(folder)


def run_tool(
    *arguments: str, stdin: str | None = None, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    """Run one of a profiler's own tools, and capture its output as text, even if it fails."""
    return subprocess.run(
        arguments,
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def run_valgrind_tool(
    command: Command, run: Runner, tool: str, options: Sequence[str]
) -> tuple[FinishedProcess, list[str]]:
    """Run a command under a valgrind tool, and return that tool's output for each process."""
    with scratch_folder() as folder:
        finished = run(under_valgrind(command, tool, options, folder))
        return finished, [file.read_text(errors="replace") for file in folder.glob("*.out")]


def run_under_profiler(
    profiler: Sequence[str], output: Path, command: Command, run: Runner, advice: str
) -> tuple[FinishedProcess, Usage]:
    """Run a command under a profiler's command line, with `timer.py` between the two.

    `output` is the file that the profiler writes, in a scratch folder. `advice` ends the error if
    it writes none.
    """
    folder = output.parent
    usage_file = folder / "usage"
    shell = ("/bin/sh", "-c", _WRAPPER_SCRIPT, "sh", str(folder))
    timer = (sys.executable, "-I", "-S", str(_TIMER_SCRIPT), str(usage_file))
    # Under sudo, py-spy would run the command as the user, who cannot use our folders.
    command = command.with_env({"SUDO_UID": None, "AGMO_SUDO_UID": os.environ.get("SUDO_UID")})
    finished = run(command._replace(wrapper=(*shell, *profiler, *timer)))
    if not usage_file.exists() or not output.exists():
        name = Path(profiler[0]).name
        log = (folder / "log").read_text(errors="replace")
        tail = " ".join(log.split())[-400:]
        raise ProfilerFailed(f"{name} could not profile the command. It said: {tail}\n{advice}")
    _, wall, cpu, timer_pid = usage_file.read_text().split()
    return finished, Usage(float(wall), float(cpu), int(timer_pid))


def scale_to_cpu_time(
    stacks: Mapping[FrameStack, float], sample: float, wall: float, cpu: float
) -> Profile:
    """Scale samples of wall time to the CPU time, since they include waits for a busy processor.

    If the samples cover too little of the CPU time, the rest is shown as unseen instead.
    """
    seen = sum(stacks.values())
    if seen <= _MIN_SEEN_SHARE * cpu:
        return Profile({**stacks, (UNSEEN,): cpu - seen}, sample, wall, cpu)
    scaled = {stack: seconds * cpu / seen for stack, seconds in stacks.items()}
    return Profile(scaled, sample, wall, cpu)
