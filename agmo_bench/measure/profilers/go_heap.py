"""The heap of `go test`, by Go's own memory profile."""

import re
import shlex
import subprocess
from collections.abc import Iterator

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.measure.profilers.wrapping import HEAP_SAMPLE, scratch
from agmo_bench.shell import last_command
from agmo_bench.system.process import Command, FinishedProcess

_ALLOCATED = 1  # the columns of a sample
_HELD = 3
_SAMPLE = re.compile(r"(?m)^ *((?:\d+ +){3}\d+): ([\d ]+)$")
# A location has a line for each function that was inlined there, the innermost first.
_LINE = re.compile(r"(?m)^ *(?:(\d+): 0x\w+ (?:M=\d+ )?)?(\S+) (.+?):(\d+)(?::\d+)? s=\d+")


def stacks_in(raw: str, column: int) -> Iterator[tuple[tuple[Frame, ...], float]]:
    """Read the output of `go tool pprof -raw`."""
    samples, _, locations = raw.partition("\nLocations\n")
    frames: dict[str, list[Frame]] = {}
    location = ""
    for number, name, file, line in _LINE.findall(locations):
        location = number or location
        frames.setdefault(location, []).append(Frame(plain_name(name), file, int(line)))
    for values, numbers in _SAMPLE.findall(samples):
        stack = [frame for number in numbers.split() for frame in frames.get(number, ())]
        size = int(values.split()[column])
        is_the_profiles_own = any(frame.name.startswith("pprof.") for frame in stack)
        if stack and size and not is_the_profiles_own:
            yield tuple(reversed(stack)), size


def _profiled(command: Command, run: Runner, column: int) -> tuple[FinishedProcess, Profile]:
    words = last_command(command.text)
    programs = [word for word in words if word.rpartition("/")[2] == "go"]
    if not programs or "test" not in words:
        raise BenchError(
            "Go writes a memory profile only under `go test`. Give a command that ends in one, "
            "for a single package, such as `go test -bench Parse ./parser`."
        )
    with scratch() as folder:
        profile = folder / "heap.pprof"
        options = (f"-memprofile={profile}", f"-memprofilerate={HEAP_SAMPLE}", f"-o={folder}/test")
        finished = run(command._replace(text=f"{command.text} {shlex.join(options)}"))
        reading = (programs[0], "tool", "pprof", "-raw", str(profile))
        read = subprocess.run(
            reading, cwd=command.cwd, capture_output=True, text=True, errors="replace", check=False
        )
    if read.returncode:
        raise BenchError(f"Go could not read its memory profile: {read.stderr[-300:]}")
    return finished, Profile(summed(stacks_in(read.stdout, column)), HEAP_SAMPLE)


def held(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    return _profiled(command, run, _HELD)


def allocated(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    return _profiled(command, run, _ALLOCATED)
