"""Native code, Go and Rust, by Linux's perf.

Its software clock also works where there are no counters.
"""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Profile, summed
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.symbols import Address, frames_at
from agmo_bench.measure.profilers.wrapping import run_under, scratch
from agmo_bench.system.process import Command, FinishedProcess

_RATE = 299  # samples a second; a round number could keep step with a timer
_RECORD = (
    "perf",
    "record",
    "--event=cpu-clock",
    f"--freq={_RATE}",
    "--no-buildid",
    "--no-buildid-cache",
)
_ADVICE = "To allow it, run `sudo sysctl kernel.perf_event_paranoid=2`, or give a container --cap-add PERFMON or SYS_ADMIN."
_FRAME = re.compile(r"\s*([0-9a-f]+) (.*?) \((/.*|\[[^()]*\])\)")
_GO_LINKER = re.compile(r"/pkg/tool/\w+/link$")
# `go test` and `go run` strip their program. Run in place of each of Go's tools, this keeps the
# linker from it.
_UNSTRIPPED = """#!/bin/sh
case $1 in */link) for word; do shift; case $word in -s | -w) ;; *) set -- "$@" "$word" ;; esac; done ;; esac
exec "$@"
"""


def refusal() -> str:
    """Why perf cannot be used here, or nothing."""
    if not all(map(shutil.which, ("perf", "addr2line", "readelf"))):
        return "Profiling native code needs Linux's perf and binutils: `apt install linux-perf binutils`."
    with scratch() as folder:
        tried = subprocess.run(
            [*_RECORD, f"--output={folder}/tried", "true"], capture_output=True, check=False
        )
    return f"perf is not permitted here. {_ADVICE}" if tried.returncode else ""


def _samples(script: str, helper: int) -> Counter[tuple[Address, ...]]:
    """Count the stacks in the output of `perf script`.

    A sample is its process's id, and then a line for each frame, the innermost first.
    """
    samples: Counter[tuple[Address, ...]] = Counter()
    for sample, count in Counter(script.split("\n\n")).items():
        process, *lines = sample.strip().split("\n")
        frames = [
            frame for frame in map(_FRAME.fullmatch, lines) if frame and frame[3] != "[unknown]"
        ]
        is_our_doing = process.strip() == str(helper) or any(
            _GO_LINKER.search(frame[3]) for frame in frames
        )
        if frames and not is_our_doing:
            # A caller's address is that of the instruction after its call.
            stack = [
                Address(frame[3], int(frame[1], 16) - bool(at), frame[2])
                for at, frame in enumerate(frames)
            ]
            samples[tuple(reversed(stack))] += count
    return samples


def is_go_module(folder: Path) -> bool:
    here = folder.absolute()
    return any((parent / "go.mod").exists() for parent in (here, *here.parents))


def _go_flags() -> str:
    """Ask Go for its flags, since setting the variable hides those of `go env -w`."""
    if not shutil.which("go"):
        return os.environ.get("GOFLAGS", "")
    asked = subprocess.run(["go", "env", "GOFLAGS"], capture_output=True, text=True, check=False)
    return asked.stdout.strip()


def _keeping_go_programs(command: Command, folder: Path) -> Command:
    """Have Go keep its programs, with their debug information, and take nothing from its cache."""
    tool = folder / "unstripped"
    tool.write_text(_UNSTRIPPED)
    tool.chmod(0o700)
    flags = f"-work -count=1 -ldflags=-w=false -toolexec={tool} {_go_flags()}"
    return command._replace(env={**command.env, "GOFLAGS": flags, "GOTMPDIR": str(folder)})


def profiled(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    is_go = is_go_module(command.cwd or Path())
    with scratch() as folder:
        data = folder / "perf.data"
        command = _keeping_go_programs(command, folder) if is_go else command
        # Go keeps frame pointers, and optimised C and Rust do not.
        record = (
            *_RECORD,
            f"--call-graph={'fp' if is_go else 'dwarf,16384'}",
            f"--output={data}",
            "--",
        )
        finished, usage = run_under(record, data, command, run, _ADVICE)
        script = ("perf", "script", "--no-inline", "--fields=pid,ip,sym,dso", f"--input={data}")
        read = subprocess.run(script, capture_output=True, text=True, errors="replace", check=False)
        if read.returncode:
            raise BenchError(
                "perf could not read its own profile: "
                f"{read.stderr[-300:]} Try --profiler callgrind."
            )
        samples = _samples(read.stdout, usage.helper)
        frames = frames_at({address for stack in samples for address in stack})
    stacks = summed(
        (tuple(frame for address in stack for frame in frames[address]), count / _RATE)
        for stack, count in samples.items()
    )
    return finished, Profile(stacks, 1 / _RATE, usage.wall, usage.cpu)
