"""Readers for the output of known tools.

A reader supplies what no layout can know: a unit that is not printed, an MB of 1024 KB, or which
column is the result. It takes a `Page` or a `JsonDocument`, and yields figures. A reader of a page
also claims the tool's other lines, so that no layout finds figures in them. Most readers are a list
of patterns, which `rules` applies.

A tool is recognised by its output, never by the command. To keep a run short, its module is loaded
only when one of its markers occurs in the output.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from agmo_bench.extract.figure import Figure


class Tool(NamedTuple):
    """A known tool: how to recognise its output, and which functions read it."""

    name: str
    markers: tuple[str, ...]  # its readers are tried if the output holds any of these
    text: str = ""  # the `module.function` that reads a `Page`
    document: str = ""  # the `module.function` that reads a `JsonDocument`
    before_json: bool = False  # its text may be wrapped in JSON, so it reads before JSON is sought


def reader(path: str) -> "Callable[[Any], Iterable[Figure]]":
    """Import the function that a `Tool` names as `module.function`."""
    module_name, function_name = path.split(".")
    module = import_module(f"{__name__}.{module_name}")
    function: Callable[[Any], Iterable[Figure]] = getattr(module, function_name)
    return function


TOOLS = (
    Tool("go", ("Benchmark",), text="go.read", before_json=True),
    Tool("benchstat", ("sec/op", "B/op", "B/s"), text="benchstat.read"),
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
        text="hyperfine.read",
        document="hyperfine.read_document",
    ),
    Tool(
        "pytest-benchmark",
        ("Name (time in ", '"fullname"'),
        text="pytest_benchmark.read",
        document="pytest_benchmark.read_document",
    ),
    Tool(
        "pyperf", ("+- std dev", '"loops"'), text="python.pyperf", document="python.pyperf_document"
    ),
    Tool("asv", (" total benchmarks (",), text="asv.read"),
    Tool("timeit", (" per loop",), text="python.timeit"),
    Tool("cprofile", (" function calls ",), text="python.cprofile"),
    Tool(
        "criterion",
        ("time:   [", "time: [", "benchmark-complete"),
        text="rust.criterion",
        document="rust.criterion_document",
    ),
    Tool("libtest", ("ns/iter (+/-",), text="rust.libtest"),
    Tool("divan", ("│ slowest",), text="rust.divan"),
    Tool("gungraun", ("|N/A", "(No change)", "(Tolerance)", "%) ["), text="gungraun.read"),
    Tool(
        "google-benchmark",
        ("CPU   Iterations", "CPU Iterations", "real_time"),
        text="google_benchmark.read",
        document="google_benchmark.read_document",
    ),
    Tool("catch2", ("benchmark name ", "<BenchmarkResults"), text="catch2.read"),
    Tool(
        "jmh", (" Mode ", "primaryMetric", '"Mode"'), text="jmh.read", document="jmh.read_document"
    ),
    Tool(
        "benchmarkdotnet",
        ("StdDev |", "- |-", "BenchmarkDotNet"),
        text="benchmarkdotnet.read",
        document="benchmarkdotnet.read_document",
    ),
    Tool("benchmarkjs", (" sampled)",), text="javascript.benchmarkjs"),
    Tool(
        "deno", ("iter/s", '"benches"'), text="javascript.deno", document="javascript.deno_document"
    ),
    Tool("mitata", ("(min … max)",), text="javascript.mitata"),
    Tool(
        "vitest",
        (" rme ", '"hz"', '"samplesCount"'),
        text="vitest.read",
        document="vitest.read_document",
    ),
    Tool("ruby-benchmark", ("total        real",), text="ruby.ruby_benchmark"),
    Tool("benchmark-ips", ("%) i/s",), text="ruby.benchmark_ips"),
    Tool("benchee", ("  deviation  ",), text="harnesses.benchee"),
    Tool("haskell-criterion", (" R²",), text="harnesses.haskell_criterion"),
    Tool(
        "julia",
        ("BenchmarkTools", " allocation"),
        text="harnesses.julia",
        document="harnesses.julia_document",
    ),
    Tool("perl-benchmark", (" wallclock sec",), text="harnesses.perl_benchmark"),
    Tool("phpbench", ("PHPBench",), text="harnesses.phpbench"),
    Tool("swift-benchmark", ("... done! (",), text="harnesses.swift_benchmark"),
    Tool(
        "time",
        ("\nsys", "maxresident", "Command being timed", "% cpu ", " real ", "system elapsed"),
        text="unix.time",
    ),
    Tool("perf", ("Performance counter stats", "task-clock", ",100.00,"), text="unix.perf"),
    Tool("dd", ("records out",), text="unix.dd"),
    Tool("file-sizes", ("K\t", "M\t", "G\t", "-rw"), text="unix.file_sizes"),
    Tool("binutils-size", ("hex\tfilename",), text="unix.binutils_size"),
    Tool("stress-ng", ("bogo ops",), text="unix.stress_ng"),
    Tool(
        "curl",
        ("time_starttransfer", "time_namelookup", "time_connect", "time_total"),
        text="unix.curl",
        document="unix.curl_document",
    ),
    Tool("wrk", ("Thread Stats",), text="http.wrk"),
    Tool("ab", ("Time per request",), text="http.ab"),
    Tool(
        "hey",
        ("Slowest:", "Status code distribution:", "successRate"),
        text="http.hey",
        document="http.hey_document",
    ),
    Tool("bombardier", ("Reqs/sec",), text="http.bombardier"),
    Tool("vegeta", ("[total, rate", '"99th"'), text="http.vegeta", document="http.vegeta_document"),
    Tool("artillery", ("Summary report @",), text="http.artillery"),
    Tool("gatling", ("---- Global Information",), text="http.gatling"),
    Tool("h2load", ("time for request:",), text="http.h2load"),
    Tool("httperf", ("connect burst length",), text="http.httperf"),
    Tool(
        "siege",
        ("Longest transaction:", '"longest_transaction"'),
        text="http.siege",
        document="http.siege_document",
    ),
    Tool("jmeter", ("/s Avg:",), text="http.jmeter"),
    Tool(
        "k6",
        ("iteration_duration", "http_req_duration"),
        text="k6.read",
        document="k6.read_document",
    ),
    Tool(
        "locust",
        ("# reqs", "total_response_time", "Request Count"),
        text="locust.read",
        document="locust.read_document",
    ),
    Tool("redis-benchmark", (" requests per second",), text="databases.redis_benchmark"),
    Tool("memtier", ("Misses/sec",), text="databases.memtier"),
    Tool("pgbench", ("transaction type:",), text="databases.pgbench"),
    Tool("sysbench", ("sysbench ",), text="databases.sysbench"),
    Tool("db-bench", (" micros/op",), text="databases.db_bench"),
    Tool("ycsb", ("[OVERALL]",), text="databases.ycsb"),
    Tool("fio", ("(groupid=", '"fio version"'), text="fio.read", document="fio.read_document"),
    Tool(
        "iperf3", ("] Interval", '"sum_sent"'), text="iperf3.read", document="iperf3.read_document"
    ),
    Tool("openssl", ("1000s of bytes", "sign/s", " op/s", "keygens/s"), text="codecs.openssl"),
    Tool("seven-zip", ("Decompressing",), text="codecs.seven_zip"),
    Tool("zstd", (" MB/s",), text="codecs.zstd"),
    Tool("webpack", (" compiled ",), text="builds.webpack"),
    Tool("esbuild", ("⚡ Done in",), text="builds.esbuild"),
    Tool("size-limit", ('"size"',), document="builds.size_limit_document"),
    Tool("forge", ("(gas: ", "(runs: "), text="builds.forge"),
    Tool("ffmpeg", ("ffmpeg version ", " bitrate=", "bench: utime"), text="builds.ffmpeg"),
    Tool("trtexec", ("TensorRT.trtexec",), text="gpu.trtexec"),
    Tool("nccl", ("busbw",), text="gpu.nccl"),
    Tool("bencher", ('"value"',), document="bencher.read_document"),
)
