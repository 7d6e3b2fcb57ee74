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
    text_reader: str = ""  # the `module.function` that reads a `Page`
    document_reader: str = ""  # the `module.function` that reads a `JsonDocument`
    before_json: bool = False  # its text may be wrapped in JSON, so it reads before JSON is sought


def load_reader(path: str) -> "Callable[[Any], Iterable[Figure]]":
    """Import the function that a `Tool` names as `module.function`."""
    module_name, function_name = path.split(".")
    module = import_module(f"{__name__}.{module_name}")
    function: Callable[[Any], Iterable[Figure]] = getattr(module, function_name)
    return function


TOOLS = (
    Tool("go", ("Benchmark",), text_reader="go.read", before_json=True),
    Tool("benchstat", ("sec/op", "B/op", "B/s"), text_reader="benchstat.read"),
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
        text_reader="hyperfine.read",
        document_reader="hyperfine.read_document",
    ),
    Tool(
        "pytest-benchmark",
        ("Name (time in ", '"fullname"'),
        text_reader="pytest_benchmark.read",
        document_reader="pytest_benchmark.read_document",
    ),
    Tool(
        "pyperf",
        ("+- std dev", '"loops"'),
        text_reader="python.pyperf",
        document_reader="python.pyperf_document",
    ),
    Tool("asv", (" total benchmarks (",), text_reader="asv.read"),
    Tool("timeit", (" per loop",), text_reader="python.timeit"),
    Tool("cprofile", (" function calls ",), text_reader="python.cprofile"),
    Tool(
        "criterion",
        ("time:   [", "time: [", "benchmark-complete"),
        text_reader="rust.criterion",
        document_reader="rust.criterion_document",
    ),
    Tool("libtest", ("ns/iter (+/-",), text_reader="rust.libtest"),
    Tool("divan", ("│ slowest",), text_reader="rust.divan"),
    Tool("gungraun", ("|N/A", "(No change)", "(Tolerance)", "%) ["), text_reader="gungraun.read"),
    Tool(
        "google-benchmark",
        ("CPU   Iterations", "CPU Iterations", "real_time"),
        text_reader="google_benchmark.read",
        document_reader="google_benchmark.read_document",
    ),
    Tool("catch2", ("benchmark name ", "<BenchmarkResults"), text_reader="catch2.read"),
    Tool(
        "jmh",
        (" Mode ", "primaryMetric", '"Mode"'),
        text_reader="jmh.read",
        document_reader="jmh.read_document",
    ),
    Tool(
        "benchmarkdotnet",
        ("StdDev |", "- |-", "BenchmarkDotNet"),
        text_reader="benchmarkdotnet.read",
        document_reader="benchmarkdotnet.read_document",
    ),
    Tool("benchmarkjs", (" sampled)",), text_reader="javascript.benchmarkjs"),
    Tool(
        "deno",
        ("iter/s", '"benches"'),
        text_reader="javascript.deno",
        document_reader="javascript.deno_document",
    ),
    Tool("mitata", ("(min … max)",), text_reader="javascript.mitata"),
    Tool(
        "vitest",
        (" rme ", '"hz"', '"samplesCount"'),
        text_reader="vitest.read",
        document_reader="vitest.read_document",
    ),
    Tool("ruby-benchmark", ("total        real",), text_reader="ruby.ruby_benchmark"),
    Tool("benchmark-ips", ("%) i/s",), text_reader="ruby.benchmark_ips"),
    Tool("benchee", ("  deviation  ",), text_reader="harnesses.benchee"),
    Tool("haskell-criterion", (" R²",), text_reader="harnesses.haskell_criterion"),
    Tool(
        "julia",
        ("BenchmarkTools", " allocation"),
        text_reader="harnesses.julia",
        document_reader="harnesses.julia_document",
    ),
    Tool("perl-benchmark", (" wallclock sec",), text_reader="harnesses.perl_benchmark"),
    Tool("phpbench", ("PHPBench",), text_reader="harnesses.phpbench"),
    Tool("swift-benchmark", ("... done! (",), text_reader="harnesses.swift_benchmark"),
    Tool(
        "time",
        ("\nsys", "maxresident", "Command being timed", "% cpu ", " real ", "system elapsed"),
        text_reader="unix.time",
    ),
    Tool("perf", ("Performance counter stats", "task-clock", ",100.00,"), text_reader="unix.perf"),
    Tool("dd", ("records out",), text_reader="unix.dd"),
    Tool("file-sizes", ("K\t", "M\t", "G\t", "-rw"), text_reader="unix.file_sizes"),
    Tool("binutils-size", ("hex\tfilename",), text_reader="unix.binutils_size"),
    Tool("stress-ng", ("bogo ops",), text_reader="unix.stress_ng"),
    Tool(
        "curl",
        ("time_starttransfer", "time_namelookup", "time_connect", "time_total"),
        text_reader="unix.curl",
        document_reader="unix.curl_document",
    ),
    Tool("wrk", ("Thread Stats",), text_reader="http.wrk"),
    Tool("ab", ("Time per request",), text_reader="http.ab"),
    Tool(
        "hey",
        ("Slowest:", "Status code distribution:", "successRate"),
        text_reader="http.hey",
        document_reader="http.hey_document",
    ),
    Tool("bombardier", ("Reqs/sec",), text_reader="http.bombardier"),
    Tool(
        "vegeta",
        ("[total, rate", '"99th"'),
        text_reader="http.vegeta",
        document_reader="http.vegeta_document",
    ),
    Tool("artillery", ("Summary report @",), text_reader="http.artillery"),
    Tool("gatling", ("---- Global Information",), text_reader="http.gatling"),
    Tool("h2load", ("time for request:",), text_reader="http.h2load"),
    Tool("httperf", ("connect burst length",), text_reader="http.httperf"),
    Tool(
        "siege",
        ("Longest transaction:", '"longest_transaction"'),
        text_reader="http.siege",
        document_reader="http.siege_document",
    ),
    Tool("jmeter", ("/s Avg:",), text_reader="http.jmeter"),
    Tool(
        "k6",
        ("iteration_duration", "http_req_duration"),
        text_reader="k6.read",
        document_reader="k6.read_document",
    ),
    Tool(
        "locust",
        ("# reqs", "total_response_time", "Request Count"),
        text_reader="locust.read",
        document_reader="locust.read_document",
    ),
    Tool("redis-benchmark", (" requests per second",), text_reader="databases.redis_benchmark"),
    Tool("memtier", ("Misses/sec",), text_reader="databases.memtier"),
    Tool("pgbench", ("transaction type:",), text_reader="databases.pgbench"),
    Tool("sysbench", ("sysbench ",), text_reader="databases.sysbench"),
    Tool("db-bench", (" micros/op",), text_reader="databases.db_bench"),
    Tool("ycsb", ("[OVERALL]",), text_reader="databases.ycsb"),
    Tool(
        "fio",
        ("(groupid=", '"fio version"'),
        text_reader="fio.read",
        document_reader="fio.read_document",
    ),
    Tool(
        "iperf3",
        ("] Interval", '"sum_sent"'),
        text_reader="iperf3.read",
        document_reader="iperf3.read_document",
    ),
    Tool(
        "openssl", ("1000s of bytes", "sign/s", " op/s", "keygens/s"), text_reader="codecs.openssl"
    ),
    Tool("seven-zip", ("Decompressing",), text_reader="codecs.seven_zip"),
    Tool("zstd", (" MB/s",), text_reader="codecs.zstd"),
    Tool("webpack", (" compiled ",), text_reader="builds.webpack"),
    Tool("esbuild", ("⚡ Done in",), text_reader="builds.esbuild"),
    Tool("size-limit", ('"size"',), document_reader="builds.size_limit_document"),
    Tool("forge", ("(gas: ", "(runs: "), text_reader="builds.forge"),
    Tool("ffmpeg", ("ffmpeg version ", " bitrate=", "bench: utime"), text_reader="builds.ffmpeg"),
    Tool("trtexec", ("TensorRT.trtexec",), text_reader="gpu.trtexec"),
    Tool("nccl", ("busbw",), text_reader="gpu.nccl"),
    Tool("bencher", ('"value"',), document_reader="bencher.read_document"),
)
