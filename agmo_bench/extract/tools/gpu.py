"""trtexec and nccl-tests."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import apply_rules


def trtexec(page: Page) -> Iterator[Figure]:
    """Read the throughput, and the mean and p99 of the latency and of the GPU's time."""
    rules = [r".*\] Throughput: <throughput>"]
    for title, label in (("Latency", "latency"), ("GPU Compute Time", "GPU compute time")):
        rules.append(
            rf".*\] {title}: min = .* mean = <mean {label}>, .*percentile\(99%\) = <p99 {label}>"
        )
    yield from apply_rules(page, rules, block="&&&& RUNNING ", noise="&&&& ")
    page.discard(r"\[[\d/:-]+\] \[[IWV]\] ")


def nccl(page: Page) -> Iterator[Figure]:
    """Read the out-of-place figures for each message size, and the average bandwidth."""
    row = (
        r"(?P<name>\d++) ++\d++ ++\w++"  # size, count and type
        r"(?: ++[a-z]++)?(?: ++-?\d++(?= ++[\d.]++ ++[\d.]++ ++[\d.]++ ))?"  # redop and root
        r" ++<time:us> ++<> ++<bus bandwidth:GB/s> "
    )
    yield from apply_rules(page, [r"# Avg bus bandwidth +: <avg bus bandwidth:GB/s>"])
    yield from apply_rules(page, [row], block="# nThread ", noise="#")
