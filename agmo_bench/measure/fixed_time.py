"""Recognise harnesses that run for a fixed time, and so do fewer iterations of slower code."""

import re
from collections.abc import Sequence

from agmo_bench.extract.pipeline import extract
from agmo_bench.masking import Secrets
from agmo_bench.model import Metric
from agmo_bench.system.process import FinishedProcess

_TAIL_BYTES = 100_000  # of a command's output, enough to recognise its harness
_FIXED_TIME_HARNESSES = {
    "go", "hyperfine", "pytest-benchmark", "pyperf", "timeit", "criterion", "libtest", "divan",
    "google-benchmark", "jmh", "benchmarkjs", "deno", "mitata", "vitest", "benchmark-ips", "wrk",
    "k6", "sysbench", "openssl", "zstd",
}  # fmt: skip
# Two ways to fix the iterations. The first is as in -benchtime=100x or --benchmark_min_time=100x.
_ITERATIONS_AS_TIME = re.compile(r"time[= ]\d+x")
# The second is as in `timeit -n 100` or `hyperfine --runs 5`. Other tools use -n differently.
_COUNT_OPTION = re.compile(r"(?:^|\s)(?:-n|-r|--number|--runs|--loops|--iterations)[= ]?\d")
_HARNESSES_WITH_COUNT_OPTION = {"timeit", "hyperfine", "pyperf", "k6"}


def harness_of(metrics: Sequence[Metric]) -> str | None:
    """Name the tool that printed these metrics, if by default it runs for a fixed time."""
    readers = {metric.origin.reader for metric in metrics if metric.origin}
    return min(readers & _FIXED_TIME_HARNESSES, default=None)


def fixed_time_harness(command: str, metrics: Sequence[Metric]) -> str | None:
    """Name the tool that printed these metrics, if this command runs it for a fixed time."""
    harness = harness_of(metrics)
    option = _COUNT_OPTION if harness in _HARNESSES_WITH_COUNT_OPTION else _ITERATIONS_AS_TIME
    return None if option.search(command) else harness


def printed_metrics(finished: FinishedProcess, secrets: Secrets) -> tuple[Metric, ...]:
    """Read the metrics at the end of the output of a command that was counted or profiled."""
    stdout = finished.stdout[-_TAIL_BYTES:]
    stderr = finished.stderr[-_TAIL_BYTES:]
    return extract(stdout, stderr, secrets=secrets).metrics
