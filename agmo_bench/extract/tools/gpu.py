"""trtexec and nccl-tests."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import by_rules


def trtexec(page: Page) -> Iterator[Figure]:
    def statistics(title: str, name: str) -> str:
        return rf".*\] {title}: min = .* mean = <mean {name}>, .*percentile\(99%\) = <p99 {name}>"

    rules = [
        r".*\] Throughput: <throughput>",
        statistics("Latency", "latency"),
        statistics("GPU Compute Time", "GPU compute time"),
    ]
    yield from by_rules(page, rules, block="&&&& RUNNING ", noise="&&&& ")
    page.discard(r"\[[\d/:-]+\] \[[IWV]\] ")


def nccl(page: Page) -> Iterator[Figure]:
    """The out-of-place figures for each message size."""
    row = r"(?P<name>\d++) ++\d++ ++\w++(?: ++[a-z]++)?(?: ++-?\d++(?= ++[\d.]++ ++[\d.]++ ++[\d.]++ ))?"
    row += r" ++<time:us> ++<> ++<bus bandwidth:GB/s> "
    yield from by_rules(page, [r"# Avg bus bandwidth +: <avg bus bandwidth:GB/s>"])
    yield from by_rules(page, [row], block="# nThread ", noise="#")
