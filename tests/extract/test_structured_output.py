"""Tables, JSON and Prometheus text."""

import pytest
from support import read

from agmo_bench.extract.pipeline import extract

SORTS = {"sort n=10 time": "1.5 ms ↓", "sort n=200 time": "20.5 ms ↓"}


@pytest.mark.parametrize("output", [
    "| algo | n | time | ± | Relative |\n|--|--|--|--|--|\n| `sort` | 10 | 1.5 ms | 1 ms | 1.00 |\n| sort | 200 | 20.5 ms | 2 ms | 13.6 |",
    "┌──────┬─────┬───────────┐\n│ algo │ n   │ time (ms) │\n├──────┼─────┼───────────┤\n│ sort │ 10  │ 1.5 │\n│      │ 200 │ 20.5 │",
    "algo     n   time  runs\n-----------------------\nsort    10    1.5 ms  7\nsort   200   20.5 ms  3",
    "Times in ms\nalgo    n  time\nsort   10   1.5\nsort  200  20.5",
    "algo,n,time [ms],stddev\nsort,10,1.5,0.1\nsort,200,20.5,0.2",
    '\ufeffMy results;;\r\n;;\r\nalgo;n;time [ms]\r\n"sort";10;1,5\r\n;;\r\nsort;200;20,5\r\n',
    "algo,n,time [ms]\rsort,10,1.5\rsort,200,20.5\r",
    "# Source: lab\nalgo,n,time\n,-,ms\nsort,10,1.5\nsort,200,20.5",
    '[\n{"algo": "sort", "n": 10, "time": "1.5 ms",},\n{"algo": "sort", "n": 200, "time": "20.5 ms"},\n]',
    "algo\tn\ttime\tunit\nsort\t10\t1.5\tms\nsort\t200\t20.5\tms",
    '[{"algo": "sort", "n": 10, "time": "1.5 ms"}, {"algo": "sort", "n": 200, "time": "20.5 ms"}]',
    'start\n{"algo": "sort", "n": 10, "unit": "ms", "time": 1.5}\n{"algo": "sort", "n": 200, "unit": "ms", "time": 20.5}\ndone',
    "[{'algo': 'sort', 'n': 10, 'time': '1.5 ms'},\n {'algo': 'sort', 'n': np.int64(200), 'time': '20.5 ms', 'ok': True}]",
    "[\n  { algo: 'sort', n: 10, time: '1.5 ms' },\n  { algo: 'sort', n: 200, time: '20.5 ms' }\n]",
], ids=[
    "markdown", "box", "aligned", "title-unit", "csv",
    "spreadsheet", "mac", "units-row", "last-comma", "tsv", "json", "json-lines", "python", "javascript",
])  # fmt: skip
def test_every_format_of_one_result_gives_the_same_metrics(output):
    assert read(output) == SORTS


@pytest.mark.parametrize("output, metrics", [
    pytest.param("Metric    Value\nlatency   5 ms\nthreads   4", {"latency": "5 ms ↓"}, id="metrics in rows"),
    pytest.param("| Metric | A | B |\n|-|-|-|\n| p95 (ms) | 3 | 4 |", {"A p95": "3 ms ↓", "B p95": "4 ms ↓"},
                 id="variants in columns"),
    pytest.param("Stats     Avg    Max\nLatency   2ms    9ms\nReq/Sec   7k     9k",
                 {"Latency Avg": "2 ms ↓", "Req/Sec Avg": "7000 req/s ↑"}, id="statistics in columns"),
    pytest.param("run,time_ms\n1,5\n2,9\n3,6", {"time_ms": "6 ms ↓"}, id="numbered runs are repeats"),
    pytest.param("timestamp,elapsed_ms\n1800000000,5\n1800000003,9\n1800000004,6", {"elapsed_ms": "6 ms ↓"},
                 id="timestamped rows are repeats"),
    pytest.param("       latency_ms\ncount       100.0\nmean         12.5\nstd           1.0", {"mean latency_ms": "12.5 ms ↓"},
                 id="pandas describe"),
    pytest.param("        |  mm | mv\n1 threads: ----------\n  small |  5.1 | -\n\nTimes are in microseconds (us).",
                 {"small mm": "5.1 us ↓"}, id="a torch comparison"),
    pytest.param('I, [2026-01-05T11:20:33.1 #481]  INFO -- : {:name=>"erb", :avg_ms=>5.7}', {"erb avg_ms": "5.7 ms ↓"},
                 id="a Ruby hash in a log"),
    pytest.param('INFO\tmain.go:77\tflush complete\t{"took": "4.2s"}', {"flush took": "4.2 s ↓"}, id="JSON after a log message"),
    pytest.param("Times in ns\nkind  n=10  n=100\n----  ----  -----\nlist   6.5   58.5",
                 {"list n=10 time": "6.5 ns ↓", "list n=100 time": "58.5 ns ↓"}, id="parameters in the header"),
    pytest.param("        read_s        write_s\n          mean    std    mean    std\ncodec\nlz4      0.084  0.006   0.212  0.011",
                 {"lz4 read_s mean": "0.084 s ↓", "lz4 write_s mean": "0.212 s ↓"}, id="a pandas header of two levels"),
    pytest.param("| |  TTFT (ms)  |\n|n|  p50 |  p99 |\n|-|------|------|\n|8| 38.2 | 71.5 |",
                 {"n=8 TTFT p50": "38.2 ms ↓", "n=8 TTFT p99": "71.5 ms ↓"}, id="a Markdown header of two levels"),
    pytest.param("Times in ms\n       get   put\ncount  6.0   6.0\nmean   4.5   8.5\nstd    0.5   1.5",
                 {"get mean": "4.5 ms ↓", "put mean": "8.5 ms ↓"}, id="pandas describe with a unit above"),
    pytest.param("│ case │ time │\n├──────┼──────┤\n│ a    │ 1 ms │\n├──────┴──────┤\n│ total: 9 ms │",
                 {"a time": "1 ms ↓", "total": "9 ms ↓"}, id="a footer in a box"),
    pytest.param("time_ms,threads\n5,1\n3,2", {"threads=1 time_ms": "5 ms ↓", "threads=2 time_ms": "3 ms ↓"},
                 id="a parameter in the last column"),
    pytest.param("size,time_ms\n100.0,5\n200.0,3", {"size=100 time_ms": "5 ms ↓", "size=200 time_ms": "3 ms ↓"},
                 id="a parameter written as a float"),
    pytest.param("Path:     /items\nLength:   801 bytes\nTime:     5 ms", {"Time": "5 ms ↓"}, id="aligned labels are no table"),
    pytest.param("| task | metric | | value |\n|-|-|-|-|\n| qa | exact_match | ↑ | 0.77 |", {"qa exact_match": "0.77 ↑"},
                 id="metric names in a column"),
    pytest.param('{"config": {"timeout_ms": 5}, "db": {"read_ms": [3, 1, 2]}}', {"db read_ms": "2 ms ↓"},
                 id="nested JSON with settings and samples"),
    pytest.param('log: {"name": "fill", "value": 3, "unit": "x", "better": "higher"}', {"fill": "3 x ↑"},
                 id="JSON with its own direction"),
    pytest.param('{"sort": {"latency": {"value": 5, "upper_value": 9}}}', {"sort latency": "5 ns ↓"}, id="Bencher's format"),
    pytest.param('# TYPE get_seconds summary\nget_seconds{quantile="0.99"} 0.5\nget_seconds_sum 2\nget_seconds_count 8\ngo_gc_seconds{a="b"} 1',
                 {"get_seconds p99": "0.5 s ↓", "get_seconds mean": "0.25 s ↓"}, id="a Prometheus summary"),
])  # fmt: skip
def test_each_table_and_document_layout_gives_its_metrics(output, metrics):
    assert read(output) == metrics


def test_broken_json_is_named():
    assert "line 2 is not valid" in extract(b'start\n{"p99_ms": 5 "rps": 7}').warnings[0]


def test_json_that_is_too_deep_gets_one_warning():
    (warning,) = extract(b'{"a":' * 1500 + b"1" + b"}" * 1500).warnings
    assert "nested" in warning
