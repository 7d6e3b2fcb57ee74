"""Profile native code, Go and Rust with Linux's perf.

It samples by a software clock, which also works where there are no hardware counters.
"""

import os
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import run_tool, run_under_profiler, scratch_folder
from agmo_bench.measure.profilers.symbols import Address, resolve_addresses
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
_PERMISSION_ADVICE = (
    "To allow it, run `sudo sysctl kernel.perf_event_paranoid=2`, "
    "or give a container --cap-add PERFMON or SYS_ADMIN."
)
_FRAME = re.compile(r"\s*([0-9a-f]+) (.*?) \((/.*|\[[^()]*\])\)")  # offset, symbol, (program)
_GO_LINKER = re.compile(r"/pkg/tool/\w+/link$")
# `go test` and `go run` strip their program. This script wraps each of Go's tools, and drops the
# linker's flags for that.
_KEEP_SYMBOLS_SCRIPT = """#!/bin/sh
case $1 in */link)
    for word; do
        shift
        case $word in -s | -w) ;; *) set -- "$@" "$word" ;; esac
    done ;;
esac
exec "$@"
"""


def why_unavailable() -> str:
    """Return why perf cannot be used here, or "" if it can."""
    if not all(shutil.which(program) for program in ("perf", "addr2line", "readelf")):
        return (
            "Profiling native code needs Linux's perf and binutils: "
            "`apt install linux-perf binutils`."
        )
    with scratch_folder() as folder:
        trial = run_tool(*_RECORD, f"--output={folder}/trial", "true")
    return f"perf is not permitted here. {_PERMISSION_ADVICE}" if trial.returncode else ""


def _parse_stack(lines: Sequence[str]) -> tuple[Address, ...]:
    """Parse one sample's frames, which perf lists innermost first, and return them reversed."""
    stack: list[Address] = []
    for line in lines:
        match = _FRAME.fullmatch(line)
        if not match or match[3] == "[unknown]":
            continue
        offset = int(match[1], 16)
        if stack:  # a caller's address is that of the instruction after its call
            offset -= 1
        stack.append(Address(program=match[3], offset=offset, symbol=match[2]))
    return tuple(reversed(stack))


def _count_stacks(script: str, timer_pid: int) -> Counter[tuple[Address, ...]]:
    """Count the stacks in the output of `perf script`.

    A sample there is a paragraph: its process's id, and then a line for each frame.
    """
    counts: Counter[tuple[Address, ...]] = Counter()
    for sample, count in Counter(script.split("\n\n")).items():
        pid, *lines = sample.strip().split("\n")
        stack = _parse_stack(lines)
        # The timer and Go's linker run only because the command is profiled.
        is_timer = pid.strip() == str(timer_pid)
        is_go_linker = any(_GO_LINKER.search(address.program) for address in stack)
        if stack and not is_timer and not is_go_linker:
            counts[stack] += count
    return counts


def is_go_module(folder: Path) -> bool:
    """Return whether a folder lies in a Go module."""
    folder = folder.absolute()
    return any((parent / "go.mod").exists() for parent in (folder, *folder.parents))


def _user_go_flags() -> str:
    """Ask Go for its flags, since setting $GOFLAGS hides those of `go env -w`."""
    if not shutil.which("go"):
        return os.environ.get("GOFLAGS", "")
    return run_tool("go", "env", "GOFLAGS").stdout.strip()


def _keep_go_programs(command: Command, folder: Path) -> Command:
    """Have Go keep its programs in `folder`, with debug information, and use no cached result."""
    script = folder / "keep-symbols"
    script.write_text(_KEEP_SYMBOLS_SCRIPT)
    script.chmod(0o700)
    flags = f"-work -count=1 -ldflags=-w=false -toolexec={script} {_user_go_flags()}"
    return command.with_env({"GOFLAGS": flags, "GOTMPDIR": str(folder)})


def _read_samples(data_file: Path) -> str:
    """Return a recording's samples as text."""
    options = ("--no-inline", "--fields=pid,ip,sym,dso", f"--input={data_file}")
    script = run_tool("perf", "script", *options)
    if script.returncode:
        raise BenchError(
            f"perf could not read its own profile: {script.stderr[-300:]} Try --profiler callgrind."
        )
    return script.stdout


def profile(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    """Run a command under `perf record`, and resolve its samples to functions."""
    is_go = is_go_module(command.cwd or Path())
    unwinding = "fp" if is_go else "dwarf,16384"  # optimised C and Rust have no frame pointers
    with scratch_folder() as folder:
        data_file = folder / "perf.data"
        if is_go:
            command = _keep_go_programs(command, folder)
        record = (*_RECORD, f"--call-graph={unwinding}", f"--output={data_file}", "--")
        finished, usage = run_under_profiler(record, data_file, command, run, _PERMISSION_ADVICE)
        counts = _count_stacks(_read_samples(data_file), usage.timer_pid)
        addresses: set[Address] = set().union(*counts)
        frames_at = resolve_addresses(addresses)  # while Go's programs still exist
    stacks = []
    for stack, count in counts.items():
        frames: list[Frame] = []
        for address in stack:
            frames += frames_at[address]
        stacks.append((tuple(frames), count / _RATE))
    return finished, Profile(sum_by_key(stacks), 1 / _RATE, usage.wall, usage.cpu)
