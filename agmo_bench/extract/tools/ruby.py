"""Ruby's Benchmark module, and benchmark-ips."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, apply_rules, join_wrapped_names


def ruby_benchmark(page: Page) -> Iterator[Figure]:
    """Read the real time of each row, and drop the rehearsal of `bmbm`."""
    for start, _ in page.matching(r"Rehearsal -+"):
        page.claim(start, page.paragraph(start).stop)
    rules = [rf"(?:{NAME}:? ++)??(?:\d++\.\d{{6}} ++){{3}}\( *<time:s>\)$"]
    return apply_rules(page, rules, noise=r"user +system +total +real$")


def benchmark_ips(page: Page) -> Iterator[Figure]:
    """Read the iterations per second, and drop the warm-up and the comparison."""
    join_wrapped_names(page, r" +[\d.]+[kMB]? +\(± ?[\d. ]+%\) i/s")
    rules = [rf"{NAME} ++<throughput:i/s> ++\(± ?[\d. ]+%\) i/s"]
    noise = r".*\d[kMB]? +i/(?:100ms|s)\b"
    return apply_rules(page, rules, block=r"Warming up -+|Calculating -+", noise=noise)
