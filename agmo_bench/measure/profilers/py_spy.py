"""Profile Python with py-spy, in every process of the command."""

import json
import os
import shutil
import sysconfig
from collections.abc import Iterator

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import (
    FrameStack,
    ProfilerFailed,
    run_under_profiler,
    scale_to_cpu_time,
    scratch_folder,
)
from agmo_bench.system.process import Command, FinishedProcess

_RATE = 200  # samples a second
_OPTIONS = ("--subprocesses", "--full-filenames", f"--rate={_RATE}", "--format=speedscope")
_PERMISSION_ADVICE = (
    "py-spy must be allowed to read another process. "
    "On macOS run it with sudo, and give a container "
    "--cap-add SYS_PTRACE. Or make two profiles in another way, and give them to --folded."
)


def _find_py_spy() -> str:
    """Return the py-spy that is installed beside agmo-bench, or else the one on PATH."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    program = shutil.which("py-spy", path=os.pathsep.join(folders))
    if program is None:
        raise BenchError(
            "Profiling Python needs py-spy. "
            "Install it with `pip install py-spy` or `cargo install py-spy`."
        )
    return program


def _parse_samples(speedscope: str, timer_pid: int) -> Iterator[FrameStack]:
    """Yield the stack of each sample in a speedscope file, except for the timer's."""
    document = json.loads(speedscope)
    frames = [
        Frame(frame["name"], frame["file"] or "", frame["line"] or 0)
        for frame in document["shared"]["frames"]
    ]
    for thread in document["profiles"]:
        if thread["name"].startswith(f"Process {timer_pid} "):
            continue
        for sample in thread["samples"]:
            # A frame without a file is a process's command line.
            yield tuple(frames[index] for index in sample if frames[index].file)


def profile(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    """Run a command under py-spy.

    On a busy machine py-spy may look for Python before that has started, so it gets two tries.
    """
    try:
        return _profile_once(command, run)
    except ProfilerFailed:
        return _profile_once(command, run)


def _profile_once(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    # Without `exit`, the shell would exec its last command in its own process, and py-spy does not
    # look again at a process that was not Python at first.
    command = command._replace(text=f"{command.text}\nexit")
    with scratch_folder() as folder:
        output = folder / "profile.json"
        record = (_find_py_spy(), "record", *_OPTIONS, f"--output={output}", "--")
        finished, usage = run_under_profiler(record, output, command, run, _PERMISSION_ADVICE)
        samples = _parse_samples(output.read_text(errors="replace"), usage.timer_pid)
        stacks = sum_by_key((stack, 1 / _RATE) for stack in samples if stack)
    return finished, scale_to_cpu_time(stacks, 1 / _RATE, usage.wall, usage.cpu)
