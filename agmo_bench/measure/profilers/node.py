"""JavaScript, by V8's own CPU profile of every Node process of the command."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, summed
from agmo_bench.measure.observers import Runner
from agmo_bench.measure.profilers.wrapping import in_cpu_time, scratch
from agmo_bench.system.process import Command, Finished

_SAMPLE = 0.001  # seconds, which is V8's default
_HOOK = Path(__file__).with_name("node_hook.cjs")


def _frame(call: dict[str, Any]) -> Frame:
    url = call["url"]
    file = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    return Frame(call["functionName"], file, call["lineNumber"] + 1)


def _stacks(profile: dict[str, Any]) -> Iterator[tuple[tuple[Frame, ...], float]]:
    nodes, hits = {node["id"]: node for node in profile["nodes"]}, Counter(profile["samples"])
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


def profiled(command: Command, run: Runner) -> tuple[Finished, Profile]:
    with scratch() as folder:
        options = f"--require {json.dumps(str(_HOOK), ensure_ascii=False)} {os.environ.get('NODE_OPTIONS', '')}"
        finished = run(
            command._replace(
                env={**command.env, "NODE_OPTIONS": options, "AGMO_PROFILES": str(folder)}
            )
        )
        try:
            profiles = [json.loads(file.read_bytes()) for file in folder.glob("*.cpuprofile")]
        except ValueError:
            raise BenchError(
                "A Node process was still writing its profile. End the command with `wait`."
            ) from None
    if not profiles:
        raise BenchError(
            "No Node process left a profile. It must end by itself, and the command must not replace $NODE_OPTIONS. "
            "If the program is not Node, choose another --profiler."
        )
    stacks = summed(stack for profile in profiles for stack in _stacks(profile))
    return finished, in_cpu_time(stacks, _SAMPLE, finished.wall_ns / 1e9, finished.cpu_ns / 1e9)
