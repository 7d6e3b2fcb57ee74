"""Harnesses that run for a fixed time, and so do fewer iterations of slower code."""

import re
from collections.abc import Sequence

from agmo_bench.extract.pipeline import extract
from agmo_bench.masking import Secrets
from agmo_bench.model import Metric
from agmo_bench.system.process import FinishedProcess

_PEEK = 100_000  # bytes of a command's output, to know its harness by
_READERS = {
    "go", "hyperfine", "pytest-benchmark", "pyperf", "timeit", "criterion", "libtest", "divan",
    "google-benchmark", "jmh", "benchmarkjs", "deno", "mitata", "vitest", "benchmark-ips", "wrk",
    "k6", "sysbench", "openssl", "zstd",
}  # fmt: skip
# Such as -benchtime=100x and --benchmark_min_time=100x.
_FIXED_ITERATIONS = re.compile(r"time[= ]\d+x")
# Such as `timeit -n 100` and `hyperfine --runs 5`. To other tools, -n means something else.
_FIXED_BY_A_NUMBER = {"timeit", "hyperfine", "pyperf", "k6"}
_NUMBER_OPTION = re.compile(r"(?:^|\s)(?:-n|-r|--number|--runs|--loops|--iterations)[= ]?\d")


def harness_of(metrics: Sequence[Metric]) -> str | None:
    """Name the tool that printed these, if it runs for a fixed time by default."""
    readers = {metric.origin.reader for metric in metrics if metric.origin}
    return min(readers & _READERS, default=None)


def printed_metrics(finished: FinishedProcess, secrets: Secrets) -> tuple[Metric, ...]:
    """Read the end of an output that is not otherwise read."""
    return extract(finished.stdout[-_PEEK:], finished.stderr[-_PEEK:], secrets=secrets).metrics


def fixed_time_harness(command: str, metrics: Sequence[Metric]) -> str | None:
    """Name such a tool, unless the command fixes its iterations."""
    harness = harness_of(metrics)
    option = _NUMBER_OPTION if harness in _FIXED_BY_A_NUMBER else _FIXED_ITERATIONS
    return None if option.search(command) else harness
