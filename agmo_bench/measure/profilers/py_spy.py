"""Python, in every process of the command."""

import json
import os
import shutil
import sysconfig
from collections.abc import Iterator

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.wrapping import NoProfile, in_cpu_time, run_under, scratch
from agmo_bench.system.process import Command, FinishedProcess

_RATE = 200  # samples a second
_ADVICE = (
    "py-spy must be allowed to read another process. "
    "On macOS run it with sudo, and give a container "
    "--cap-add SYS_PTRACE. Or make two profiles in another way, and give them to --folded."
)


def _program() -> str:
    if found := shutil.which(
        "py-spy", path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    ):
        return found
    raise BenchError(
        "Profiling Python needs py-spy. "
        "Install it with `pip install py-spy` or `cargo install py-spy`."
    )


def _samples(speedscope: str, helper: int) -> Iterator[tuple[Frame, ...]]:
    document = json.loads(speedscope)
    frames = [
        Frame(one["name"], one["file"] or "", one["line"] or 0)
        for one in document["shared"]["frames"]
    ]
    for thread in document["profiles"]:
        if not thread["name"].startswith(f"Process {helper} "):
            # A frame without a file is a process's command line.
            yield from (
                tuple(frames[at] for at in sample if frames[at].file)
                for sample in thread["samples"]
            )


def profiled(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    """Profile a command.

    On a busy machine py-spy may look for Python before that has started, so it gets two tries.
    """
    try:
        return _profiled(command, run)
    except NoProfile:
        return _profiled(command, run)


def _profiled(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    with scratch() as folder:
        output = folder / "profile.json"
        options = (
            "--subprocesses",
            "--full-filenames",
            f"--rate={_RATE}",
            "--format=speedscope",
            f"--output={output}",
        )
        # A shell hands its process to its last command, and py-spy does not look twice at a process
        # that was no Python.
        command = command._replace(text=f"{command.text}\nexit")
        finished, usage = run_under(
            (_program(), "record", *options, "--"), output, command, run, _ADVICE
        )
        samples = _samples(output.read_text(errors="replace"), usage.helper)
        stacks = summed((stack, 1 / _RATE) for stack in samples if stack)
    return finished, in_cpu_time(stacks, 1 / _RATE, usage.wall, usage.cpu)
