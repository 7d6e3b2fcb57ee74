"""Profile the heap of `go test`, with Go's own memory profile."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import (
    HEAP_SAMPLE_BYTES,
    WeightedStack,
    run_tool,
    scratch_folder,
)
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.shell import last_command
from agmo_bench.system.process import Command, FinishedProcess

# A sample has four values, and then the ids of its locations.
_SAMPLE = re.compile(r"(?m)^ *((?:\d+ +){3}\d+): ([\d ]+)$")
_BYTES_COLUMN = {"allocated": 1, "held": 3}
# A location has a line for each function that was inlined there, the innermost first. Only its
# first line has the id.
_LOCATION_LINE = re.compile(r"(?m)^ *(?:(\d+): 0x\w+ (?:M=\d+ )?)?(\S+) (.+?):(\d+)(?::\d+)? s=\d+")


def _parse_stacks(raw: str, column: int) -> Iterator[WeightedStack]:
    """Parse the output of `go tool pprof -raw` into stacks and their bytes."""
    samples, _, locations = raw.partition("\nLocations\n")
    frames_by_id: dict[str, list[Frame]] = {}
    current_id = ""
    for location_id, name, file, line in _LOCATION_LINE.findall(locations):
        current_id = location_id or current_id
        frames_by_id.setdefault(current_id, []).append(Frame(plain_name(name), file, int(line)))
    for values, location_ids in _SAMPLE.findall(samples):
        stack: list[Frame] = []
        for location_id in location_ids.split():
            stack += frames_by_id.get(location_id, [])
        size = int(values.split()[column])
        is_profiler_overhead = any(frame.name.startswith("pprof.") for frame in stack)
        if stack and size and not is_profiler_overhead:
            yield tuple(reversed(stack)), size


def profile(
    command: Command, run: Runner, kind: Literal["held", "allocated"]
) -> tuple[FinishedProcess, Profile]:
    """Profile the memory that `go test` still holds at the end, or all that it allocates."""
    words = last_command(command.text)
    go = next((word for word in words if word.rpartition("/")[2] == "go"), None)
    if go is None or "test" not in words:
        raise BenchError(
            "Go writes a memory profile only under `go test`. Give a command that ends in one, "
            "for a single package, such as `go test -bench Parse ./parser`."
        )
    with scratch_folder() as folder:
        output = folder / "heap.pprof"
        options = (
            f"-memprofile={output}",
            f"-memprofilerate={HEAP_SAMPLE_BYTES}",
            f"-o={folder}/test",
        )
        finished = run(command._replace(text=f"{command.text} {shlex.join(options)}"))
        pprof = run_tool(go, "tool", "pprof", "-raw", str(output), cwd=command.cwd)
    if pprof.returncode:
        raise BenchError(f"Go could not read its memory profile: {pprof.stderr[-300:]}")
    stacks = sum_by_key(_parse_stacks(pprof.stdout, _BYTES_COLUMN[kind]))
    return finished, Profile(stacks, HEAP_SAMPLE_BYTES)
