"""Each tool's reader: on real output in samples/, and on short imitations of the tools that are not there."""

import json
from pathlib import Path

import pytest
from support import read

from agmo_bench.extract.pipeline import extract
from agmo_bench.extract.tools import TOOLS, load_reader
from agmo_bench.units import kind_of, to_si

SAMPLES = Path(__file__).parent.parent / "samples"
CASES = sorted(path.name for path in SAMPLES.iterdir() if path.is_dir())
NAMES = json.loads((SAMPLES / "names.json").read_text())
IMITATIONS = {
    "asv": (
        "· Running 1 total benchmarks (1 commits * 1 environments * 1 benchmarks)\n[100.00%] ··· cart.time_add  8.90±0.3ms",
        {"cart.time_add time": "8.90 ms ↓"},
    ),
    "benchmarkdotnet": (
        "// * Summary *\n| Method | N | Mean | Error | StdDev | Allocated |\n|--|--|--|--|--|--|\n"
        "| Fill | 10 | 1,200.5 ns | 3 ns | 2 ns | 2 KB |\n| Scan | 10 | 8.5 ns | 1 ns | 1 ns | - |\n"
        "// * Hints *\n  1 outlier was removed (9.9 ns)\nGlobal total time: 00:00:31 (31.2 sec)",
        {"Fill N=10 time": "1200.5 ns ↓", "Fill N=10 memory": "2 KiB ↓", "Scan N=10 time": "8.5 ns ↓", "Scan N=10 memory": "0 B ↓"},
    ),
    "benchee": (
        "Operating System: Linux\nAvailable memory: 8 GB\ntime: 5 s\n\nName    ips    average  deviation    median    99th %\n"
        "zip   2.50 K  400.00 μs   ±3.10%  390.00 μs  510.00 μs\n\nName   Memory usage\nzip      12.50 KB",
        {"zip throughput": "2500 i/s ↑", "zip time": "400.00 μs ↓", "zip p99 time": "510.00 μs ↓", "zip memory": "12.50 KiB ↓"},
    ),
    "haskell-criterion": (
        "benchmarking sum/9\ntime   4.100 ms   (4.000 ms .. 4.200 ms)\n   0.990 R²\nmean   4.150 ms\nstd dev   80.00 μs",
        {"sum/9 time": "4.100 ms ↓"},
    ),
    "gungraun": (
        "a::b::sum\n  Instructions:  84|42  (+100.000%) [+2.00000x]\n  RAM Hits:  4|4  (No change)\n  Total bytes:  64|64  (No change)",
        {"a::b::sum Instructions": "84 ↓", "a::b::sum Total bytes": "64 B ↓"},
    ),
    "julia": ("  2.500 ms (4 allocations: 1.50 KiB)", {"time": "2.500 ms ↓", "allocs": "4 ↓", "memory": "1.50 KiB ↓"}),
    "esbuild": ("  out/app-5TQ2KX7B.js  3.5mb\n\n⚡ Done in 16ms", {"out/app.js size": "3.5 MiB ↓", "Done time": "16 ms ↓"}),
    "file-sizes": (
        "4.2M\tbin/api\n-rwxr-xr-x 1 ci ci 91234 Jan  5 10:00 bin/cli\n-rw-r--r--. 1 ci ci 12K Jan  5  2026 a b.wasm",
        {"bin/api size": "4.2 MiB ↓", "bin/cli size": "91234 B ↓", "a b.wasm size": "12 KiB ↓"},
    ),
    "time": ("   user  system elapsed \n  0.104   0.021   0.125 ", {"user time": "0.104 s ↓", "elapsed time": "0.125 s ↓"}),
    "artillery": (
        "Metrics for period to: 10:00:10(+0000) (width: 9.9s)\nhttp.response_time:\n  p95: ....... 99\n\n"
        "Summary report @ 10:00:12(+0000)\nhttp.request_rate: ..... 21/sec\n"
        "http.codes.503: ... 4\nerrors.ETIMEDOUT: ... 2\nhttp.response_time:\n  max: ....... 14\n  p95: ....... 7",
        {"http request_rate": "21 /sec ↑", "http.response_time p95": "7 ms ↓", "error responses": "4 ↓", "failed requests": "2 ↓"},
    ),
    "gatling": (
        "---- Global Information ----\n> request count   300 (OK=300  KO=0 )\n> mean response time   15 (OK=15   KO=- )\n"
        "> mean requests/sec   26.5 (OK=26.5 KO=- )",
        {"mean response time": "15 ms ↓", "throughput": "26.5 req/s ↑"},
    ),
    "memtier": (
        "Type  Ops/sec  Hits/sec  Misses/sec  Avg. Latency  p50 Latency  p99 Latency  p99.9 Latency  KB/sec\n"
        "Sets  431.5  ---  ---  0.42  0.40  0.87  3.87  33.2",
        {"Sets throughput": "431.5 ops/s ↑", "Sets mean latency": "0.42 ms ↓", "Sets p50 latency": "0.40 ms ↓", "Sets p99 latency": "0.87 ms ↓"},
    ),
    "phpbench": ("PHPBench (1.4) running\n    benchJoin.......I4 - Mo2.100μs (±1.20%)\nSubjects: 1, Errors: 0", {"benchJoin time": "2.100 μs ↓"}),
    "swift-benchmark": (
        "running join... done! (900.10 ms)\n\nname time     std       iterations\n----------\njoin 410 ns ±  2.10 %     9000",
        {"join time": "410 ns ↓"},
    ),
    "bombardier": (
        "Statistics   Avg   Stdev   Max\n  Reqs/sec   900.00   20.10   990\n  Latency   4.10ms   1.00ms   9.00ms\n"
        "    1xx - 0, 2xx - 90, 3xx - 0, 4xx - 1, 5xx - 2\n    others - 5\n  Throughput:   1.50MB/s",
        {"throughput": "900.00 req/s ↑", "mean latency": "4.10 ms ↓", "bandwidth": "1.50 MiB/s ↑",
         "error responses": "3 ↓", "failed requests": "5 ↓"},
    ),
    "vegeta": (
        "Requests  [total, rate, throughput]  50, 10.00, 9.90\nSuccess  [ratio]  98.00%",
        {"throughput": "9.90 req/s ↑", "success rate": "98.00% ↑", "failure rate": "2.00% ↓"},
    ),
    "jmeter": (
        "summary =  5 in 00:00:01 =  5.0/s Avg:  90 Min:  1 Max:  99 Err:  0 (0.00%)\n"
        "summary =  8 in 00:00:02 =  4.0/s Avg:  70 Min:  1 Max:  99 Err:  2 (25.00%)",
        {"throughput": "4.0 /s ↑", "avg latency": "70 ms ↓", "error rate": "25.00% ↓"},
    ),
    "ycsb": (
        "[OVERALL], RunTime(ms), 900\n[OVERALL], Throughput(ops/sec), 55.5\n[SCAN], AverageLatency(us), 70.5\n[SCAN], MaxLatency(us), 99",
        {"OVERALL throughput": "55.5 ops/s ↑", "SCAN mean latency": "70.5 us ↓", "failed operations": "0 ↓"},
    ),
    "benchstat": (
        "     │ run.txt │\n     │ sec/op  │\nSort-4  3.50m ± 1%\ngeomean 3.50m\n\n"
        "     │ run.txt │\n     │  B/op   │\nSort-4  2.00Ki ± 0%\n",
        {"Sort time": "3.50 ms/op ↓", "Sort memory": "2.00 KiB/op ↓"},
    ),
    "forge": (
        "Bank:testPay() (gas: 700)\nBank:testAny(uint8) (runs: 256, μ: 910, ~: 900)",
        {"Bank:testPay() gas": "700 ↓", "Bank:testAny(uint8) gas": "900 ↓"},
    ),
    "trtexec": (
        "&&&& RUNNING TensorRT.trtexec\n[01/05/2026-10:00:00] [I] Warmup: 200 ms\n[01/05/2026-10:00:00] [I] Throughput: 850.5 qps\n&&&& PASSED",
        {"throughput": "850.5 qps ↑"},
    ),
    "nccl": (
        "# nThread 1 nGpus 2\n# size count type redop root time algbw busbw\n  4096  1024  float  sum  -1  30.5  0.13  0.20  0  30.1  0.1  0.2  0",
        {"4096 time": "30.5 us ↓", "4096 bus bandwidth": "0.20 GB/s ↑"},
    ),
    "bencher": ('{"link": {"build-time": {"value": 4}, "file-size": {"value": 9}}}', {"link build-time": "4 s ↓", "link file-size": "9 B ↓"}),
    "go": (
        "Unit frobs/op better=higher\npkg: a/x/util\nBenchmarkF-8 1 5 frobs/op\npkg: a/y/util\nBenchmarkF-8 \tlogged\n 1 7 p99-ns",
        {"x/util/F frobs": "5 frobs/op ↑", "y/util/F p99-ns": "7 ns ↓"},
    ),
}  # fmt: skip
JSON_IMITATIONS = {
    "benchmarkdotnet": (
        {"Title": "BenchmarkDotNet", "Benchmarks": [{"Method": "Fill", "Parameters": "N=10&M=2", "Statistics": {"Mean": 8.5, "Max": 9.5},
                                                     "Memory": {"BytesAllocatedPerOperation": 24}}]},
        {"Fill N=10 M=2 time": "8.5 ns ↓", "Fill N=10 M=2 memory": "24 B ↓"},
    ),
    "criterion": (
        {"reason": "benchmark-complete", "id": "sum/9", "typical": {"estimate": 41.5, "lower_bound": 40.5, "unit": "ns"}},
        {"sum/9 time": "41.5 ns ↓"},
    ),
    "hey": (
        {"summary": {"successRate": 0.9, "average": 0.004, "requestsPerSec": 250.5}, "latencyPercentiles": {"p99": 0.009},
         "statusCodeDistribution": {"200": 87, "503": 3}, "errorDistribution": {"timeout": 10, "aborted due to deadline": 4}},
        {"success rate": "90.0% ↑", "error responses": "3 ↓", "failed requests": "10 ↓", "mean latency": "0.004 s ↓",
         "throughput": "250.5 req/s ↑", "p99 latency": "0.009 s ↓"},
    ),
    "julia": (
        [{"BenchmarkTools": "1.0"}, [["BenchmarkGroup", {"data": {"sum": ["TrialEstimate", {"time": 41.5, "memory": 16, "allocs": 1}]}}]]],
        {"sum time": "41.5 ns ↓", "sum memory": "16 B ↓", "sum allocs": "1 ↓"},
    ),
    "vegeta": (
        {"latencies": {"mean": 4100, "99th": 9200, "max": 9900}, "throughput": 9.9, "success": 0.98},
        {"throughput": "9.9 req/s ↑", "success rate": "98.00% ↑", "failure rate": "2.00% ↓", "mean latency": "4100 ns ↓",
         "p99 latency": "9200 ns ↓"},
    ),
}  # fmt: skip
READERS = [
    (tool.name, kind)
    for tool in TOOLS
    for kind in ("text_reader", "document_reader")
    if getattr(tool, kind)
]


def metrics_of(case, run):
    paths = [SAMPLES / case / f"{run}.{stream}" for stream in ("out", "err")]
    return extract(*(path.read_bytes() if path.exists() else b"" for path in paths)).metrics


@pytest.mark.parametrize("case", CASES)
def test_real_output_gives_its_headline_figures(case):
    expected, metrics = (
        json.loads((SAMPLES / case / "expected.json").read_text()),
        list(metrics_of(case, "fast")),
    )
    for label in expected["metrics"]:
        fitting = [
            metric
            for metric in metrics
            if all(word in metric.name.lower() for word in label["words"])
            and (kind_of(metric.unit), metric.better) == (label["kind"], label["better"])
            and any(
                float(to_si(metric.value, metric.unit)) == pytest.approx(value, rel=0.002)
                for value in label["fast"]
            )
        ]
        assert fitting, label
        metrics.remove(fitting[0])
    assert not {float(metric.value) for metric in metrics} & {
        never["value"] for never in expected["never"]
    }


@pytest.mark.parametrize("case", CASES)
def test_names_never_change(case):
    """Baselines match by name, so names.json is a promise to users."""
    for run in {path.stem for path in (SAMPLES / case).iterdir()} - {"expected"}:
        assert sorted(metric.name for metric in metrics_of(case, run)) == NAMES[case]


@pytest.mark.parametrize("tool", IMITATIONS)
def test_an_imitation_of_a_tools_text_gives_its_metrics(tool):
    output, metrics = IMITATIONS[tool]
    assert read(output) == metrics
    if tool != "swift-benchmark":  # its reader only sets lines aside
        assert read(output, format=tool) == metrics, "no layout stands in for its reader"


@pytest.mark.parametrize("tool", JSON_IMITATIONS)
def test_an_imitation_of_a_tools_json_gives_its_metrics(tool):
    data, metrics = JSON_IMITATIONS[tool]
    assert read(json.dumps(data)) == metrics


@pytest.mark.parametrize(("name", "kind"), READERS)
def test_some_output_above_is_misread_without_each_reader(name, kind, monkeypatch):
    """The layouts read much by themselves, so an output can pass its test without its reader."""
    tool = next(tool for tool in TOOLS if tool.name == name)
    remaining = [tool._replace(**{kind: ""}) if other is tool else other for other in TOOLS]
    monkeypatch.setattr("agmo_bench.extract.tools.TOOLS", remaining)
    assert any(misreadings(tool))


def misreadings(tool):
    """Yield, for each imitation and sample of a tool, whether it would fail its test."""
    if tool.name in IMITATIONS:
        output, metrics = IMITATIONS[tool.name]
        yield read(output) != metrics
    if tool.name in JSON_IMITATIONS:
        data, metrics = JSON_IMITATIONS[tool.name]
        yield read(json.dumps(data)) != metrics
    for case in CASES:
        output = b"".join(path.read_bytes() for path in (SAMPLES / case).glob("fast.*"))
        if any(marker.encode() in output for marker in tool.markers):
            yield sorted(metric.name for metric in metrics_of(case, "fast")) != NAMES[case]


def test_every_reader_that_the_table_names_exists():
    paths = [path for tool in TOOLS for path in (tool.text_reader, tool.document_reader) if path]
    assert all(callable(load_reader(path)) for path in paths)
    assert all(tool.text_reader or tool.document_reader for tool in TOOLS)


def test_every_tool_is_tested():
    tested = {metric.origin.reader for case in CASES for metric in metrics_of(case, "fast")}
    assert {tool.name for tool in TOOLS} <= tested | set(IMITATIONS)


def test_several_tools_in_one_output_keep_their_metric_names():
    cases = ["wrk-latency", "go-plain", "hyperfine-two", "script-label-colon", "timeit-cli"]
    joined = b"\n".join((SAMPLES / case / "fast.out").read_bytes() for case in cases)
    assert sorted(read(joined)) == sorted(name for case in cases for name in NAMES[case])
