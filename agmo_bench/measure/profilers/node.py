"""JavaScript, by V8's own CPU or heap profile of every Node process of the command."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.wrapping import HEAP_SAMPLE, in_cpu_time, scratch
from agmo_bench.system.process import Command, FinishedProcess

_SAMPLE = 0.00025  # seconds; a harness may spend most of its time outside the benchmark
_HOOK = Path(__file__).with_name("node_hook.cjs")


def _frame(call: dict[str, Any]) -> Frame:
    url = call["url"]
    file = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    return Frame(call["functionName"], file, call["lineNumber"] + 1)


def _stacks(profile: dict[str, Any]) -> Iterator[tuple[tuple[Frame, ...], float]]:
    nodes = {node["id"]: node for node in profile["nodes"]}
    hits = Counter(profile["samples"])
    working = sum(
        count for at, count in hits.items() if nodes[at]["callFrame"]["functionName"] != "(idle)"
    )
    # A process that only waits for another, as in execSync, is sampled all the same.
    each = (
        min(
            (profile["endTime"] - profile["startTime"]) / (hits.total() or 1),
            profile["cpu"] / (working or 1),
        )
        / 1e6
    )
    pending: list[tuple[int, tuple[Frame, ...]]] = [
        (child, ()) for child in profile["nodes"][0].get("children", ())
    ]
    while pending:
        at, callers = pending.pop()
        stack = (*callers, _frame(nodes[at]["callFrame"]))
        if hits[at] and stack[0].name != "(idle)":
            yield stack, hits[at] * each
        pending += [(child, stack) for child in nodes[at].get("children", ())]


def _heap_stacks(profile: dict[str, Any]) -> Iterator[tuple[tuple[Frame, ...], float]]:
    pending: list[tuple[dict[str, Any], tuple[Frame, ...]]]
    pending = [(child, ()) for child in profile["head"]["children"]]
    while pending:
        node, callers = pending.pop()
        stack = (*callers, _frame(node["callFrame"]))
        if node["selfSize"]:
            yield stack, node["selfSize"]
        pending += [(child, stack) for child in node["children"]]


def _run_hooked(
    command: Command, run: Runner, kind: str
) -> tuple[FinishedProcess, list[dict[str, Any]]]:
    hook = json.dumps(str(_HOOK), ensure_ascii=False)
    with scratch() as folder:
        env = {
            "NODE_OPTIONS": f"--require {hook} {os.environ.get('NODE_OPTIONS', '')}",
            "AGMO_PROFILES": str(folder),
            "AGMO_PROFILE": kind,
            "AGMO_SAMPLE": str(round(_SAMPLE * 1e6) if kind == "time" else HEAP_SAMPLE),
        }
        finished = run(command._replace(env={**command.env, **env}))
        profiles = [json.loads(file.read_bytes()) for file in folder.glob("*.json")]
    if not profiles:
        raise BenchError(
            "No Node process left a profile. "
            "It must end by itself, and the command must not replace $NODE_OPTIONS. "
            "If the program is not Node, choose another --profiler."
        )
    return finished, profiles


def _without_the_hook(
    stacks: Iterable[tuple[tuple[Frame, ...], float]],
) -> dict[tuple[Frame, ...], float]:
    """Leave out the saving of a profile."""
    return summed(
        (stack, weight)
        for stack, weight in stacks
        if not any(frame.name == "save" and frame.file == str(_HOOK) for frame in stack)
    )


def profiled(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    finished, profiles = _run_hooked(command, run, "time")
    stacks = _without_the_hook(stack for profile in profiles for stack in _stacks(profile))
    return finished, in_cpu_time(stacks, _SAMPLE, finished.wall_ns / 1e9, finished.cpu_ns / 1e9)


def _heap_profiled(command: Command, run: Runner, kind: str) -> tuple[FinishedProcess, Profile]:
    finished, profiles = _run_hooked(command, run, kind)
    stacks = _without_the_hook(stack for profile in profiles for stack in _heap_stacks(profile))
    return finished, Profile(stacks, HEAP_SAMPLE)


def held(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    return _heap_profiled(command, run, "held")


def allocated(command: Command, run: Runner) -> tuple[FinishedProcess, Profile]:
    return _heap_profiled(command, run, "allocated")
