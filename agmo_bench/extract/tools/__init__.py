"""What a shape cannot know about one tool: an unprinted unit, a 1024-based MB, which column is the headline.

A tool is recognised by its output, never by the command, and its module is loaded only when one of its markers occurs
there. A module of its own has `read(page)`, `read_document(document)` or both; in a family's module they are called
`NAME` and `NAME_document`.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agmo_bench.extract.layout.documents import Document
    from agmo_bench.extract.page import Page, Reading


class Tool(NamedTuple):
    name: str
    markers: tuple[str, ...]
    family: str | None = None
    before_json: bool = False  # its text can be wrapped in JSON

    def _call(self, suffix: str, argument: object) -> "Iterable[Reading]":
        own = self.name.replace("-", "_")
        module = import_module(f"{__name__}.{self.family or own}")
        reader = getattr(module, (own if self.family else "read") + suffix, None)
        return reader(argument) if reader else ()

    def read(self, page: "Page") -> "Iterable[Reading]":
        return self._call("", page)

    def read_document(self, document: "Document") -> "Iterable[Reading]":
        return self._call("_document", document)


TOOLS = (
    Tool("go", ("Benchmark",), before_json=True),
    Tool(
        "hyperfine",
        (
            "Time (mean",
            "Time (abs",
            '"exit_codes"',
            '"times"',
            "command,mean,",
            "Ignoring non-zero",
        ),
    ),
    Tool("pytest-benchmark", ("Name (time in ", '"fullname"')),
    Tool("pyperf", ("+- std dev", '"loops"'), "python"),
    Tool("asv", (" total benchmarks (",)),
    Tool("timeit", (" per loop",), "python"),
    Tool("cprofile", (" function calls ",), "python"),
    Tool("criterion", ("time:   [", "time: [", "benchmark-complete"), "rust"),
    Tool("libtest", ("ns/iter (+/-",), "rust"),
    Tool("divan", ("│ slowest",), "rust"),
    Tool("gungraun", ("|N/A", "(No change)", "(Tolerance)", "%) [")),
    Tool("google-benchmark", ("CPU   Iterations", "CPU Iterations", "real_time")),
    Tool("catch2", ("benchmark name ", "<BenchmarkResults")),
    Tool("jmh", (" Mode ", "primaryMetric", '"Mode"')),
    Tool("benchmarkdotnet", ("StdDev |", "- |-", "BenchmarkDotNet")),
    Tool("benchmarkjs", (" sampled)",), "javascript"),
    Tool("deno", ("iter/s", '"benches"'), "javascript"),
    Tool("mitata", ("(min … max)",), "javascript"),
    Tool("vitest", (" rme ", '"hz"', '"samplesCount"')),
    Tool("ruby-benchmark", ("total        real",), "ruby"),
    Tool("benchmark-ips", ("%) i/s",), "ruby"),
    Tool("benchee", ("  deviation  ",), "harnesses"),
    Tool("haskell-criterion", (" R²",), "harnesses"),
    Tool("julia", ("BenchmarkTools", " allocation"), "harnesses"),
    Tool("perl-benchmark", (" wallclock sec",), "harnesses"),
    Tool("phpbench", ("PHPBench",), "harnesses"),
    Tool("swift-benchmark", ("... done! (",), "harnesses"),
    Tool(
        "time",
        ("\nsys", "maxresident", "Command being timed", "% cpu ", " real ", "system elapsed"),
        "unix",
    ),
    Tool("perf", ("Performance counter stats", "task-clock", ",100.00,"), "unix"),
    Tool("dd", ("records out",), "unix"),
    Tool("file-sizes", ("K\t", "M\t", "G\t", "-rw"), "unix"),
    Tool("binutils-size", ("hex\tfilename",), "unix"),
    Tool("stress-ng", ("bogo ops",), "unix"),
    Tool("curl", ("time_starttransfer", "time_namelookup", "time_connect", "time_total"), "unix"),
    Tool("wrk", ("Thread Stats",), "http"),
    Tool("ab", ("Time per request",), "http"),
    Tool("hey", ("Slowest:", "successRate"), "http"),
    Tool("bombardier", ("Reqs/sec",), "http"),
    Tool("vegeta", ("[total, rate", '"99th"'), "http"),
    Tool("artillery", ("Summary report @",), "http"),
    Tool("gatling", ("---- Global Information",), "http"),
    Tool("h2load", ("time for request:",), "http"),
    Tool("httperf", ("connect burst length",), "http"),
    Tool("siege", ("Longest transaction:", '"longest_transaction"'), "http"),
    Tool("jmeter", ("/s Avg:",), "http"),
    Tool("k6", ("iteration_duration", "http_req_duration")),
    Tool("locust", ("# reqs", "total_response_time", "Request Count")),
    Tool("redis-benchmark", (" requests per second",), "databases"),
    Tool("memtier", ("Misses/sec",), "databases"),
    Tool("pgbench", ("transaction type:",), "databases"),
    Tool("sysbench", ("sysbench ",), "databases"),
    Tool("db-bench", (" micros/op",), "databases"),
    Tool("ycsb", ("[OVERALL]",), "databases"),
    Tool("fio", ("(groupid=", '"fio version"')),
    Tool("iperf3", ("] Interval", '"sum_sent"')),
    Tool("openssl", ("1000s of bytes", "sign/s", " op/s", "keygens/s"), "codecs"),
    Tool("seven-zip", ("Decompressing",), "codecs"),
    Tool("zstd", (" MB/s",), "codecs"),
    Tool("webpack", (" compiled ",), "builds"),
    Tool("esbuild", ("⚡ Done in",), "builds"),
    Tool("size-limit", ('"size"',), "builds"),
    Tool("ffmpeg", ("ffmpeg version ", " bitrate=", "bench: utime"), "builds"),
    Tool("trtexec", ("TensorRT.trtexec",), "gpu"),
    Tool("nccl", ("busbw",), "gpu"),
    Tool("bencher", ('"value"',)),
)
