"""The benchmark harnesses of Elixir, Haskell, Julia, Perl, PHP and Swift."""

from collections.abc import Iterable, Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import MAX_DEPTH, JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, apply_rules, json_figure


def benchee(page: Page) -> Iterator[Figure]:
    """Read Benchee's throughput, average time, p99 time and memory."""
    rules = [
        r"##### With input (?P<hint>.+) #####",
        rf"{NAME} ++<throughput:i/s> ++<time> ++±[\d.]+% ++<> ++<p99 time>$",
        rf"{NAME}  ++<memory>(?<=B)(?: - | ++±|$)",
    ]
    noise = r".*\d(?: [KM])?(?: - [\d.]+x .*)?$|\*\*All measurements"
    return apply_rules(page, rules, block=r"Operating System: ", noise=noise, binary_units=True)


def haskell_criterion(page: Page) -> Iterator[Figure]:
    """Read the time that Haskell's criterion estimates for each benchmark."""
    rules = [r"benchmarking (?P<name>.+)", r"time ++<time> ++\("]
    noise = r"(?:mean|std dev) +\d|variance introduced"
    return apply_rules(page, rules, block="benchmarking ", noise=noise)


def julia(page: Page) -> Iterator[Figure]:
    """Read the time, memory and allocations from `@benchmark`, `@btime` or `@time`."""
    rules = [
        r"(?:Time +\(median\)|median time): +<time>",
        r"Memory estimate: <memory>, allocs estimate: <allocs>",
    ]
    yield from apply_rules(page, rules, block=r"BenchmarkTools\.Trial")
    yield from apply_rules(page, [r"<time> \(<allocs> allocations?: <memory>[,)]"])


def julia_document(document: JsonDocument) -> Iterator[Figure]:
    """Read what `BenchmarkTools.save` writes."""
    match document.data:
        case [{"BenchmarkTools": _}, list(results)]:
            for result in results:
                yield from _read_julia_node(result, (), document)


def _read_julia_node(
    node: object, path: tuple[str, ...], document: JsonDocument
) -> Iterator[Figure]:
    """Read a trial, or each of the trials under a group."""
    match node:
        case ["BenchmarkGroup", {"data": dict(children)}] if len(path) < MAX_DEPTH:
            for key, child in children.items():
                yield from _read_julia_node(child, (*path, key), document)
        case ["TrialEstimate" | "Trial", dict(trial)]:
            name = "/".join(path)
            times = trial.get("times")
            if not isinstance(times, list):
                times = [trial.get("time")]
            for time in times:
                yield from json_figure(name, "time", time, document, "ns")
            yield from json_figure(name, "memory", trial.get("memory"), document, "B")
            yield from json_figure(name, "allocs", trial.get("allocs"), document)


def phpbench(page: Page) -> Iterable[Figure]:
    """Read PHPBench's progress lines, unless it prints a report, which is an ordinary table."""
    if any(page.matching(r"\|.*\| (?:mem_peak|mode) ")):
        page.discard(r".*[IR]\d+ .{0,12}Mo[\d.,]+|Subjects: ")
        return []
    rules = [r"\\(?P<hint>\S+)$", rf"{NAME}\.{{2,}}+(?:[IR]\d+ )++.{{0,4}}Mo<time> "]
    return apply_rules(page, rules, noise="Subjects: ")


def swift_benchmark(page: Page) -> list[Figure]:
    """Drop swift-benchmark's progress lines. Its results are an ordinary table."""
    page.discard(r"running .*\.\.\. done! \(")
    return []


def perl_benchmark(page: Page) -> Iterator[Figure]:
    """Read the rates that Perl's Benchmark prints, and drop its chart of comparisons."""
    rules = [rf"{NAME}: ++[\d.]++ wallclock secs? \(.{{0,120}}\) @ ++<throughput>"]
    yield from apply_rules(page, rules, noise=r"Benchmark: (?:timing|running) |\(warning: too few")
    page.discard(r" ++Rate ++\S|\S++ ++[\d.]++/s(?: ++(?:--|-?\d++%))++$")
