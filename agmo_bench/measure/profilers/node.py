"""Profile JavaScript with V8's own CPU or heap profiler, in every Node process of the command.

`node_hook.cjs` starts that profiler, and writes each profile as JSON.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, sum_by_key
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.common import (
    HEAP_SAMPLE_BYTES,
    FrameStack,
    WeightedStack,
    scale_to_cpu_time,
    scratch_folder,
)
from agmo_bench.system.process import Command, FinishedProcess

_Json = dict[str, Any]
# The interval is short, since a harness may spend most of its time outside the benchmark.
_SAMPLE_MICROSECONDS = 250
_HOOK = Path(__file__).with_name("node_hook.cjs")
_IDLE = "(idle)"


def _frame_of(node: _Json) -> Frame:
    call = node["callFrame"]
    url = call["url"]
    file = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    return Frame(call["functionName"], file, call["lineNumber"] + 1)


def _walk(
    root: _Json, children_of: Callable[[_Json], list[_Json]]
) -> Iterator[tuple[_Json, FrameStack]]:
    """Yield each node below the root of a call tree, with the stack that leads to it."""
    pending: list[tuple[_Json, FrameStack]] = [(child, ()) for child in children_of(root)]
    while pending:
        node, callers = pending.pop()
        stack = (*callers, _frame_of(node))
        yield node, stack
        pending += [(child, stack) for child in children_of(node)]


def _time_stacks(profile: _Json) -> Iterator[WeightedStack]:
    """Yield the stacks of a CPU profile, with their seconds."""
    nodes = {node["id"]: node for node in profile["nodes"]}
    hits: Counter[int] = Counter(profile["samples"])  # by the node's id
    idle_hits = sum(hits[node_id] for node_id in hits if _frame_of(nodes[node_id]).name == _IDLE)
    busy_hits = hits.total() - idle_hits
    # A process that only waits for another, as in execSync, is sampled all the same. So a sample
    # weighs no more than its share of the CPU time. V8's times are in microseconds.
    wall_per_hit = (profile["endTime"] - profile["startTime"]) / (hits.total() or 1)
    cpu_per_hit = profile["cpu"] / (busy_hits or 1)
    seconds_per_hit = min(wall_per_hit, cpu_per_hit) / 1e6

    def children_of(node: _Json) -> list[_Json]:
        return [nodes[child_id] for child_id in node.get("children", ())]

    for node, stack in _walk(profile["nodes"][0], children_of):
        if hits[node["id"]] and stack[0].name != _IDLE:
            yield stack, hits[node["id"]] * seconds_per_hit


def _heap_stacks(profile: _Json) -> Iterator[WeightedStack]:
    """Yield the stacks of a heap profile, with their bytes."""
    for node, stack in _walk(profile["head"], lambda node: node["children"]):
        if node["selfSize"]:
            yield stack, node["selfSize"]


def _run_with_hook(
    command: Command, run: Runner, kind: str
) -> tuple[FinishedProcess, dict[FrameStack, float]]:
    """Run a command with the hook loaded, and add up the stacks of all its profiles."""
    quoted_hook = json.dumps(str(_HOOK), ensure_ascii=False)
    with scratch_folder() as folder:
        env = {
            "NODE_OPTIONS": f"--require {quoted_hook} {os.environ.get('NODE_OPTIONS', '')}",
            "AGMO_PROFILES": str(folder),
            "AGMO_PROFILE": kind,
            "AGMO_SAMPLE": str(_SAMPLE_MICROSECONDS if kind == "time" else HEAP_SAMPLE_BYTES),
        }
        finished = run(command.with_env(env))
        profiles = [json.loads(file.read_bytes()) for file in folder.glob("*.json")]
    if not profiles:
        raise BenchError(
            "No Node process left a profile. "
            "It must end by itself, and the command must not replace $NODE_OPTIONS. "
            "If the program is not Node, choose another --profiler."
        )
    stacks_of = _time_stacks if kind == "time" else _heap_stacks
    stacks = []
    for profile in profiles:
        stacks += [(stack, weight) for stack, weight in stacks_of(profile) if not _is_saving(stack)]
    return finished, sum_by_key(stacks)


def _is_saving(stack: FrameStack) -> bool:
    """Return whether a stack is the hook's own work of saving a profile."""
    return any(frame.name == "save" and frame.file == str(_HOOK) for frame in stack)


def profile_time(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    """Profile the CPU time of a command's Node processes."""
    finished, stacks = _run_with_hook(command, run, "time")
    wall = finished.wall_ns / 1e9
    cpu = finished.cpu_ns / 1e9
    return finished, scale_to_cpu_time(stacks, _SAMPLE_MICROSECONDS / 1e6, wall, cpu)


def profile_heap(
    command: Command, run: Runner, kind: Literal["held", "allocated"]
) -> tuple[FinishedProcess, Profile]:
    """Profile the memory that Node still holds at the end, or all that it allocates."""
    finished, stacks = _run_with_hook(command, run, kind)
    return finished, Profile(stacks, HEAP_SAMPLE_BYTES)
