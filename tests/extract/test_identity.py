"""No figure is merged, dropped or renamed in silence."""

import json
import random

import pytest
from support import read

from agmo_bench.errors import BenchError
from agmo_bench.extract.pipeline import extract

CASES = [
    "insert",
    "select",
    "sliding window",
    "rate limit",
    "previous page",
    "variance",
    "target lookup",
    "range",
    "Q1",
]
LAYOUTS = {
    "pairs": lambda rows: "".join(f"{name}: {value} ms\n" for name, value in rows),
    "dot leaders": lambda rows: "".join(f"{name:.<30} {value} ms\n" for name, value in rows),
    "value first": lambda rows: "".join(f"{value} ms: {name}\n" for name, value in rows),
    "sentences": lambda rows: "".join(f"{name} took {value} ms\n" for name, value in rows),
    "log": lambda rows: "".join(
        f"2026-01-05 10:00:{int(value) % 60:02} INFO {name}: {value} ms\n" for name, value in rows
    ),
    "logfmt": lambda rows: "".join(
        f'op="{name}" threads=4 p99={value}ms\n' for name, value in rows
    ),
    "sections": lambda rows: "".join(
        f"=== {name} ===\nlatency: {value} ms\n\n" for name, value in rows
    ),
    "markdown": lambda rows: (
        "| case | time (ms) |\n|-|-|\n" + "".join(f"| {name} | {value} |\n" for name, value in rows)
    ),
    "aligned": lambda rows: (
        f"{'case':20}{'mean':>12}\n" + "".join(f"{name:20}{value:>9} ms\n" for name, value in rows)
    ),
    "csv": lambda rows: "case,n,ms\n" + "".join(f"{name},100,{value}\n" for name, value in rows),
    "json": lambda rows: json.dumps(
        [{"case": name, "mean_ms": value} for name, value in rows], indent=1
    ),
}


def values(output):
    return {metric.name: float(metric.value) for metric in extract(output.encode()).metrics}


def random_rows(generator):
    names = [*CASES[:2], *generator.sample(CASES[2:], 3)]
    generator.shuffle(names)
    times = [round(number / 10 + 0.01, 2) for number in generator.sample(range(10, 9000), 5)]
    return list(zip(names, times, strict=True))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_changed_value_moves_its_metric_alone_and_no_name(layout):
    generator = random.Random(layout)
    for _ in range(15):
        rows = random_rows(generator)
        before = values(LAYOUTS[layout](rows))
        assert sorted(before.values()) == sorted(value for _, value in rows)

        index = generator.randrange(len(rows))
        case, old = rows[index]
        new = round(old * 10 + 0.03, 2)
        rows[index] = (case, new)
        expected = {name: new if value == old else value for name, value in before.items()}
        assert values(LAYOUTS[layout](rows)) == expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_more_result_renames_no_other(layout):
    generator = random.Random(layout)
    for _ in range(15):
        rows = random_rows(generator)
        before = values(LAYOUTS[layout](rows))
        rows.insert(generator.randrange(len(rows) + 1), ("delete", 0.77))
        after = values(LAYOUTS[layout](rows))
        assert before.items() < after.items() and len(after) == len(before) + 1


@pytest.mark.parametrize("name", ["sliding window", "rate limit", "variance", "MinLength check"])
def test_a_result_named_like_a_setting_is_kept_in_a_list_of_results(name):
    assert values(f"insert: 4 ms\n{name}: 50 ms\nselect: 2 ms") == {
        "insert": 4,
        name: 50,
        "select": 2,
    }


@pytest.mark.parametrize("output, metrics", [
    pytest.param("1 thread\ntime: 400 ms\n4 threads\ntime: 100 ms", {"1 thread time": 400, "4 threads time": 100},
                 id="thread counts as headings"),
    pytest.param("n=50 concurrency=1\nmean=0.6s\nn=50 concurrency=2\nmean=1.1s",
                 {"n=50 concurrency=1 mean": 0.6, "n=50 concurrency=2 mean": 1.1}, id="parameters as headings"),
    pytest.param("./run a.lua\nrows: 100\nQPS: 31\n\n./run b.lua\nrows: 100\nQPS: 23",
                 {"./run a.lua QPS": 31, "./run b.lua QPS": 23}, id="commands as headings"),
    pytest.param("Compile: 2.2 ms (cold)\nCompile: 0.1 ms (cached)", {"cold Compile": 2.2, "cached Compile": 0.1},
                 id="remarks in brackets"),
    pytest.param("| size | time |\n|-|-|\n| 0.5 MB | 8 ms |\n| 2 MB | 30 ms |", {"size=0.5 MB time": 8, "size=2 MB time": 30},
                 id="a column of sizes"),
    pytest.param("n,density,ms\n20,0.3,1.5\n20,0.6,2.5", {"n=20 density=0.3 time": 1.5, "n=20 density=0.6 time": 2.5},
                 id="a fractional parameter"),
    pytest.param("| | ms |\n|-|-|\n| small | |\n| read | 1.5 |\n| large | |\n| read | 9.5 |",
                 {"small read time": 1.5, "large read time": 9.5}, id="section rows in a table"),
    pytest.param("n,read,,write,\nn,ms,MB/s,ms,MB/s\n8,1.5,3.5,2.5,4.5",
                 {"n=8 read ms": 1.5, "n=8 read MB/s": 3.5, "n=8 write ms": 2.5, "n=8 write MB/s": 4.5},
                 id="a CSV with two header rows"),
    pytest.param("| ns/op | benchmark |\n|-|-|\n| 7.5 | add |\n| 9.5 | mul |", {"add time": 7.5, "mul time": 9.5},
                 id="names in the last column"),
    pytest.param("100 requests in 5.5 ms\n900 requests in 9.5 ms", {"100 requests time": 5.5, "900 requests time": 9.5},
                 id="counts that lead a sentence"),
    pytest.param("set   5000 ops in 0.7 s", {"set time": 0.7}, id="a count before the time"),
    pytest.param("sort: 10 keys: 4.2 ms\nsort: 50 keys: 9.2 ms", {"sort 10 keys": 4.2, "sort 50 keys": 9.2},
                 id="counts inside labels"),
    pytest.param("Test 1 (put 100): 35ms\nTest 2 (get 100): 12ms", {"Test 1 (put 100)": 35, "Test 2 (get 100)": 12},
                 id="numbered tests with titles"),
    pytest.param("put 12 ns/op 56 B/op", {"put": 12, "put memory": 56}, id="two units on a line"),
    pytest.param("fib(30) = 832040 in 12.3ms", {"fib(30) time": 12.3}, id="a computed result before the time"),
    pytest.param("sort 40 ms on one core", {"sort": 40}, id="words after the value"),
    pytest.param("insert: 4.1\nsliding window: 5.5", {"insert": 4.1, "sliding window": 5.5},
                 id="a setting's word in a list of results"),
    pytest.param("Load configuration:\n  parse: 12 ms\n  check: 3.1 ms",
                 {"Load configuration parse": 12, "Load configuration check": 3.1}, id="results under a configuration heading"),
    pytest.param("get: 0.7 s, 142 ns/op", {"get": 0.7, "get time": 142}, id="a total and a time per operation"),
    pytest.param("=== trial 1 ===\na: 1 ms\nb: 5 ms\n=== trial 2 ===\na: 3 ms\nb: 7 ms", {"a": 2, "b": 6},
                 id="numbered trials are repeats"),
    pytest.param("leaf count = 10, speed: 9.5 MB/s\nleaf count = 250, speed: 4.5 MB/s\nleaf count = 1000, speed: 2.5 MB/s",
                 {"leaf count=10 speed": 9.5, "leaf count=250 speed": 4.5, "leaf count=1000 speed": 2.5},
                 id="a parameter of two words"),
    pytest.param("1, sent 90 msg/s\n2, sent 95 msg/s\n3, sent 99 msg/s", {"sent": 95}, id="numbered lines are repeats"),
    pytest.param("====8101====\nspeed: 15 MB/s\n\n====8102====\nspeed: 21 MB/s", {"8101 speed": 15, "8102 speed": 21},
                 id="numbers as headings"),
    pytest.param("description   ms\nopen a file   1.5\nshut a file   2.5", {"open a file time": 1.5, "shut a file time": 2.5},
                 id="names with spaces in an aligned table"),
    pytest.param("| size | 4k |\n|-|-|\n| read | 1.5 ms |\n| size | 64k |\n|-|-|\n| read | 9.5 ms |",
                 {"read 4k time": 1.5, "read 64k time": 9.5}, id="a second header in a table"),
    pytest.param("md5      12 MiB took 1.001 s, 11.9 MiB/s\ncrc     731 MiB took 1.002 s, 729.5 MiB/s",
                 {"md5 time": 1.001, "md5 bandwidth": 11.9, "crc time": 1.002, "crc bandwidth": 729.5},
                 id="an amount, a time and a rate"),
    pytest.param("parse 1.234\nprint 2.345", {"parse": 1.234, "print": 2.345}, id="bare decimals are results"),
    pytest.param("numpy 1.26\npandas 2.10", {}, id="versions are no results"),
    pytest.param("| job | Mean ± SD (ms) |\n|-|-|\n| a | 1.5 ± 0.1 |", {"a Mean": 1.5}, id="a mean ± SD column"),
    pytest.param("| job | Mean (SD) |\n|-|-|\n| a | 1.5 (0.1) |", {"a Mean": 1.5}, id="a mean (SD) column"),
    pytest.param("Keys of 8 bytes:\nfnv: 2.5 ns", {"Keys of 8 bytes fnv": 2.5}, id="a heading that holds a size"),
    pytest.param("duration=30s\nput: 512 op/s, took: 30 s", {"put": 512}, id="an announced duration is left out"),
    pytest.param("duration: 30 s\nlatency: 4.5 ms", {"duration": 30, "latency": 4.5}, id="an unannounced duration is kept"),
    pytest.param("Settings:\n  duration: 1.0 s\n\nadd: 5.5 ns", {"add": 5.5}, id="a duration under Settings is left out"),
    pytest.param("store 2026/01/05 10:00:00 INFO: flush took 2.5 s", {"flush time": 2.5}, id="a log prefix with a program name"),
    pytest.param("2026-01-05 10:00:00.5: I core/gpu_device.cc:1665] step time: 2.5 s", {"step time": 2.5},
                 id="a log prefix with a source line"),
    pytest.param("send4k\t5000\t941 msgs/s", {"send4k throughput": 941}, id="tab-separated without a header"),
    pytest.param("       read ms  write ms\nsmall\nzip       1.5       2.5\nlarge\nzip       7.5       9.5",
                 {"small zip read ms": 1.5, "small zip write ms": 2.5, "large zip read ms": 7.5, "large zip write ms": 9.5},
                 id="section lines in an aligned table"),
    pytest.param("| job | old | new |\n|-|-|-|\n| put | 776 | 651 |\n| mean | 718 | 825 |",
                 {"put old": 776, "put new": 651, "old mean": 718, "new mean": 825}, id="a summary row"),
    pytest.param("mean      44896    50057\nmedian    36732    41129",
                 {"mean": 44896, "mean #2": 50057, "median": 36732, "median #2": 41129}, id="columns without a header"),
    pytest.param("System uptime: 6 days\nLoad average: 4.98\nread: 263 MB/s", {"read": 263}, id="system facts are left out"),
    pytest.param("insert std map: 8.5 ms\ninsert std: 1.5 ms", {"insert std map": 8.5}, id="std in a name and as a spread"),
    pytest.param("users  : 671 keys (335 leaves) in 676ms with size 3 MB\norders : 665 keys (332 leaves) in 804ms with size 3 MB",
                 {"users keys (335 leaves) time": 676, "orders keys (332 leaves) time": 804},
                 id="counts that differ between cases"),
    pytest.param("log: p50=1.5ms\nmain: p50=9.5ms", {"log p50": 1.5, "main p50": 9.5}, id="labels that look like log prefixes"),
    pytest.param("| job | ms |\n|-|-|\n| a | 1.5 |\n|", {"a time": 1.5}, id="a stray bar after a table"),
    pytest.param("duration: 1.5e90 s\nput: 512 op/s", {"duration": 1.5e90, "put": 512}, id="a huge duration"),
    pytest.param("| ms |\n|-|\n| 1.5 |\n|", {"time": 1.5}, id="a table of one column"),
    pytest.param("uptime: 120 s\nread: 263 MB/s", {"uptime": 120, "read": 263}, id="uptime as a result"),
    pytest.param("go\nt: 1 ms\nresting\nt: 2 ms\nresting\nt: 3 ms", {"t": 2}, id="a recurring line is no heading"),
])  # fmt: skip
def test_distinct_cases_get_their_own_names_and_only_repeats_are_pooled(output, metrics):
    assert values(output) == metrics


def test_figures_that_are_no_repeats_and_cannot_be_told_apart_are_both_kept():
    found = extract(b"a: 1 ms\ntotal: 5 ms\nb: 2 ms\ntotal: 90 ms\nc: 3 ms")
    assert [(metric.name, metric.value) for metric in found.metrics][1::2] == [
        ("total", 5),
        ("total #2", 90),
    ]
    assert "do not look like repeats" in found.warnings[0]


@pytest.mark.parametrize("output, metrics", [
    pytest.param("tok_s=500\nload_s=2.5\nbandwidth_gb_s=3",
                 {"tok_s": "500 tok/s ↑", "load_s": "2.5 s ↓", "bandwidth_gb_s": "3 GB/s ↑"},
                 id="suffixes for rates and seconds"),
    pytest.param("Img/sec per GPU: 120.5", {"Img/sec per GPU": "120.5 img/s ↑"}, id="a rate in the label"),
    pytest.param("Number of GPUs: 8\nTotal img/sec on 8 GPU(s): 912.5", {"Total img/sec on 8 GPU(s)": "912.5 img/s ↑"},
                 id="a rate and a count in the label"),
    pytest.param("ping: 0.31 ms/round-trip", {"ping": "0.31 ms/round-trip ↓"}, id="time per round trip"),
    pytest.param("cycles/byte: 1.37", {"cycles/byte": "1.37 ↓"}, id="cycles per byte in the label"),
    pytest.param("fnv: 2.464 cycle/byte, 0.406 byte/cycle",
                 {"fnv": "2.464 cycle/byte ↓", "fnv byte/cycle": "0.406 byte/cycle ↑"}, id="a ratio and its inverse"),
    pytest.param("OPS: 114984", {"OPS": "114984 ops/s ↑"}, id="OPS in capitals"),
    pytest.param("latency 141.74 avg, 86.00 min, 600.40 max", {"latency avg": "141.74 ↓"}, id="statistics after their values"),
    pytest.param("cycles  2.45G ± 7.66M", {"cycles": "2450000000 ↓"}, id="a G multiplier"),
    pytest.param("| lib | throughput |\n|-|-|\n| a | 6.82 MB |", {"a throughput": "6.82 MB ↑"}, id="throughput given as a size"),
    pytest.param("both: 3193 enc+dec/s", {"both": "3193 enc+dec/s ↑"}, id="a plus sign in a rate"),
    pytest.param("copy: 0.19 cycles per byte", {"copy": "0.19 cycles per byte ↓"}, id="cycles per byte in words"),
    pytest.param("base: 265ms 110us", {"base": "0.26511 s ↓"}, id="a time in two parts"),
    pytest.param("Loss is the req/s under the best\n| a | p50 |\n|-|-|\n| x | 831 |", {"x p50": "831 ↓"},
                 id="a unit in prose is not the table's"),
    pytest.param("| a | mean us |\n|-|-|\n| x | 6.8 |\n| | warmed |\n| | slowly |", {"x mean us": "6.8 us ↓"},
                 id="a unit in a header, with wrapped cells"),
    pytest.param("hash: 5.91 cpb", {"hash": "5.91 cpb ↓"}, id="cpb"),
    pytest.param("| op/s | a |\n|-|-|\n| x | 335 |", {"x a": "335 op/s ↑"}, id="a unit in the corner cell"),
    pytest.param("name    sh   bash\n----------------\nloop   411    248\n\n* executions per second",
                 {"loop sh": "411 executions per second ↑", "loop bash": "248 executions per second ↑"},
                 id="a unit in a footnote"),
    pytest.param("Connect time [ms]: min 4.6 avg 5.6", {"Connect time avg": "5.6 ms ↓"}, id="a unit in square brackets"),
    pytest.param("-- Device specifications --\nMemory bandwidth: 448.06 GB/sec\n\ncopy: 3.5 GB/s", {"copy": "3.5 GB/s ↑"},
                 id="device specifications are left out"),
])  # fmt: skip
def test_units_and_directions_are_read_wherever_they_are_written(output, metrics):
    assert read(output) == metrics


def test_settings_are_kept_apart_from_counts():
    found = extract(b"threads: 4\ntimeout: 30 s\nrequests: 91281\npid: 77\nlatency: 5.1 ms")
    assert {number.name: number.role for number in found.left_out} == {
        "threads": "setting",
        "timeout": "setting",
        "requests": "incidental",
        "pid": "incidental",
    }


@pytest.mark.parametrize("head, line", [
    pytest.param("", "10:00:{n:02} INFO sort size={size} took {value}.5 ms", id="log lines"),
    pytest.param("", '{{"op": "sort", "size": {size}, "ms": {value}.5}}', id="JSON lines"),
    pytest.param("size,ms\n", "{size},{value}.5", id="CSV"),
])  # fmt: skip
def test_every_value_of_a_long_log_counts(head, line):
    lines = [
        line.format(n=n % 60, size=1000 * (1 + n % 2), value=100 + n // 2 + n % 2 * 500)
        for n in range(602)
    ]
    found = extract((head + "\n".join(lines)).encode()).metrics
    assert [(float(metric.value), len(metric.samples)) for metric in found] == [
        (250.5, 301),
        (750.5, 301),
    ]


def test_a_long_log_keeps_its_sections_apart():
    assert values("cold\nt: 9.5 ms\nwarm\nt: 1.5 ms\n" * 200) == {"cold t": 9.5, "warm t": 1.5}


def test_a_log_of_requests_is_set_aside_with_a_warning():
    log = "".join(
        f"2026-01-05T07:00:00Z INFO GET /items/{n} latency={1000 + n % 7}.5ms\n" for n in range(900)
    )
    found = extract(f"{log}p99: 80 ms".encode())
    assert [metric.name for metric in found.metrics] == ["p99"]
    assert "log of events" in found.warnings[0]


def test_too_many_results_are_refused():
    output = "name,ms\n" + "".join(f"case{n},1.5\n" for n in range(10_001))
    with pytest.raises(BenchError, match="--only"):
        read(output)


def test_bytes_that_are_not_utf8_are_named():
    output = "name,time (µs)\nparse,80\n".encode("cp1252")
    assert "Line 1 is not UTF-8" in extract(output).warnings[0]
