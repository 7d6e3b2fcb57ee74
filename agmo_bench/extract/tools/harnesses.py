"""The benchmark harnesses of Elixir, Haskell, Julia, Perl, PHP and Swift."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import MAX_DEPTH, JsonDocument
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, at, by_rules, json_figure


def benchee(page: Page) -> Iterator[Figure]:
    rules = [
        r"##### With input (?P<hint>.+) #####",
        rf"{NAME} ++<throughput:i/s> ++<time> ++±[\d.]+% ++<> ++<p99 time>$",
        rf"{NAME}  ++<memory>(?<=B)(?: - | ++±|$)",
    ]
    noise = r".*\d(?: [KM])?(?: - [\d.]+x .*)?$|\*\*All measurements"
    return by_rules(page, rules, block=r"Operating System: ", noise=noise, powers_of_two=True)


def haskell_criterion(page: Page) -> Iterator[Figure]:
    rules = [r"benchmarking (?P<name>.+)", r"time ++<time> ++\("]
    return by_rules(
        page, rules, block="benchmarking ", noise=r"(?:mean|std dev) +\d|variance introduced"
    )


def julia(page: Page) -> Iterator[Figure]:
    rules = [
        r"(?:Time +\(median\)|median time): +<time>",
        r"Memory estimate: <memory>, allocs estimate: <allocs>",
    ]
    yield from by_rules(page, rules, block=r"BenchmarkTools\.Trial")
    yield from by_rules(page, [r"<time> \(<allocs> allocations?: <memory>[,)]"])


def julia_document(document: JsonDocument) -> Iterator[Figure]:
    def walk(node: object, path: tuple[str, ...], depth: int) -> Iterator[Figure]:
        match node:
            case ["BenchmarkGroup", {"data": dict(children)}] if depth < MAX_DEPTH:
                for key, child in children.items():
                    yield from walk(child, (*path, key), depth + 1)
            case ["TrialEstimate" | "Trial", dict(trial)]:
                for time in (
                    trial["times"] if isinstance(trial.get("times"), list) else [trial.get("time")]
                ):
                    yield from json_figure("/".join(path), "time", time, document, "ns")
                yield from json_figure("/".join(path), "memory", at(trial, "memory"), document, "B")
                yield from json_figure("/".join(path), "allocs", at(trial, "allocs"), document)

    match document.data:
        case [{"BenchmarkTools": _}, list(results)]:
            for result in results:
                yield from walk(result, (), 0)


def phpbench(page: Page) -> Iterator[Figure]:
    """Read PHPBench's progress lines. Its report, where there is one, is an ordinary table."""
    if any(page.matching(r"\|.*\| (?:mem_peak|mode) ")):
        page.discard(r".*[IR]\d+ .{0,12}Mo[\d.,]+|Subjects: ")
        return iter(())
    rules = [r"\\(?P<hint>\S+)$", rf"{NAME}\.{{2,}}+(?:[IR]\d+ )++.{{0,4}}Mo<time> "]
    return by_rules(page, rules, noise="Subjects: ")


def swift_benchmark(page: Page) -> Iterator[Figure]:
    """Drop swift-benchmark's progress lines. Its results are an ordinary table."""
    page.discard(r"running .*\.\.\. done! \(")
    return iter(())


def perl_benchmark(page: Page) -> Iterator[Figure]:
    rules = [rf"{NAME}: ++[\d.]++ wallclock secs? \(.{{0,120}}\) @ ++<throughput>"]
    yield from by_rules(page, rules, noise=r"Benchmark: (?:timing|running) |\(warning: too few")
    page.discard(r" ++Rate ++\S|\S++ ++[\d.]++/s(?: ++(?:--|-?\d++%))++$")
