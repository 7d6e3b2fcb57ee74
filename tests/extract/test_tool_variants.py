"""What a locale, an option or an unusual result does to a tool's output."""

import json
from pathlib import Path

import pytest
from support import read

from agmo_bench.errors import BenchError
from agmo_bench.extract.pipeline import extract

SAMPLES = Path(__file__).parent.parent / "samples"
NO_FAILURES = {"error responses": "0 ↓", "failed requests": "0 ↓"}
JMH_HEADER = "Benchmark   Mode  Cnt   Score    Error   Units\n"


def sample(case, name="fast.out"):
    return (SAMPLES / case / name).read_text(encoding="utf-8")


def readers(output):
    return {metric.origin.reader for metric in extract(output.encode()).metrics}


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
@pytest.mark.parametrize("case", ["jmh-avgt", "jmh-thrpt", "jmh-prof-gc", "jmh-locale-de"])
def test_jmh_reads_the_same_without_utf8(case, encoding):
    assert read(sample(case).encode(encoding, "replace")) == read(sample(case))


@pytest.mark.parametrize("key", [
    pytest.param("gc.alloc.rate.norm", id="plain key"),
    pytest.param("·gc.alloc.rate.norm", id="dotted key"),
    pytest.param("?gc.alloc.rate.norm", id="garbled dot"),
])  # fmt: skip
@pytest.mark.parametrize("score", [
    pytest.param("≈ 10⁻⁶", id="about 1e-6"),
    pytest.param("≈ 10⁻⁴", id="about 1e-4"),
    pytest.param("? 10??", id="a garbled power"),
    pytest.param("≈ 0", id="about 0"),
    pytest.param("? 0", id="a garbled 0"),
    pytest.param("0.002 ± 0.001", id="a decimal point"),
    pytest.param("0,002 ± 0,001", id="a decimal comma"),
])  # fmt: skip
def test_a_negligible_allocation_in_jmh_is_read_as_zero(key, score):
    assert read(f"{JMH_HEADER}A.get:{key}  avgt  5  {score}  B/op") == {
        "A.get allocated memory": "0 B/op ↓"
    }


def test_a_negligible_allocation_in_jmh_json_is_read_as_zero():
    secondary = {"gc.alloc.rate.norm": {"score": 2.5e-6, "scoreUnit": "B/op"}}
    output = json.dumps(
        [{"benchmark": "A.get", "primaryMetric": {}, "secondaryMetrics": secondary}]
    )
    assert read(output) == {"A.get allocated memory": "0 B/op ↓"}


@pytest.mark.parametrize(("score", "names"), [
    pytest.param("≈ 10⁻⁵", ["A.get time", "A.put time"], id="a readable power"),
    pytest.param("? 10??", ["A.put time"], id="a garbled power"),
])  # fmt: skip
def test_a_jmh_score_too_small_for_its_unit_is_warned_of(score, names):
    found = extract(
        f"{JMH_HEADER}A.get  avgt  5  {score}  s/op\nA.put  avgt  5  0.500 ? 0.100  s/op".encode()
    )
    assert [metric.name for metric in found.metrics] == names
    assert "-tu" in found.warnings[0]


def test_a_jmh_row_without_a_score_does_not_end_the_table():
    output = f"{JMH_HEADER}A.get:stack  avgt     NaN     ---\nA.put  avgt     2.500     ns/op"
    assert read(output) == {"A.put time": "2.500 ns/op ↓"}


@pytest.mark.parametrize(
    ("printed", "meant"),
    [("1.5 10 sec", "15.0 sec"), ("1.5 10 min", "15.0 min"), ("1.5 min", "1.5 min")],
)
def test_ohas_units_of_ten_seconds_and_ten_minutes_are_converted(printed, meant):
    output = (
        f"Summary:\n  Slowest:\t{printed}\n  Average:\t{printed}\n  Requests/sec:\t2.5\n\n"
        f"Response time histogram:\n  {printed} [1] |■■■\n\nResponse time distribution:\n  50.00% in {printed}\n\n"
        f"Details (average, fastest, slowest):\n  DNS+dialup:\t{printed}, {printed}, {printed}\n"
    )
    assert (
        read(output)
        == {
            "mean latency": f"{meant} ↓",
            "throughput": "2.5 req/s ↑",
            "p50 latency": f"{meant} ↓",
        }
        | NO_FAILURES
    )


def test_oha_percentiles_for_some_status_codes_are_no_samples():
    output = (
        "Summary:\n  Slowest:\t9.0 ms\n  Requests/sec:\t2.5\n\nResponse time distribution:\n  50.00% in 4.0 ms\n\n"
        "Response time distribution (4xx + 5xx only):\n  50.00% in 0.2 ms\n"
    )
    assert read(output) == {"throughput": "2.5 req/s ↑", "p50 latency": "4.0 ms ↓"} | NO_FAILURES


@pytest.mark.parametrize("hidden", [
    pytest.param((), id="none"),
    pytest.param(("Error",), id="Error"),
    pytest.param(("Error", "StdDev"), id="Error and StdDev"),
    pytest.param(("Error", "StdDev", "Median"), id="all but Mean"),
    pytest.param(("Mean", "Error", "StdDev"), id="all but Median"),
])  # fmt: skip
def test_benchmarkdotnet_is_read_with_columns_hidden(hidden):
    figures = {
        "Mean": "9.5 ns",
        "Error": "0.3 ns",
        "StdDev": "0.2 ns",
        "Median": "9.5 ns",
        "Allocated": "-",
    }
    shown = {title: cell for title, cell in figures.items() if title not in hidden}
    output = (
        f"| Method | Max | {' | '.join(shown)} |\n|------- |---- |{'-------:|' * len(shown)}\n"
        f"| Fill   | 10  | {' | '.join(shown.values())} |"
    )
    assert read(output) == {"Fill Max=10 time": "9.5 ns ↓", "Fill Max=10 memory": "0 B ↓"}


@pytest.mark.parametrize("rule", ["|---|---|---|", "|--- |--- |--- |", "|:---|---:|---:|"])
def test_not_every_table_with_a_mean_is_benchmarkdotnets(rule):
    assert "benchmarkdotnet" not in readers(
        f"| Method | Mean | StdDev |\n{rule}\n| get | 4 ms | 1 ms |"
    )


@pytest.mark.parametrize("names", [
    pytest.param({"x.org/ledger/v2": "ledger"}, id="v2"),
    pytest.param({"x.org/ledger/v10": "ledger", "x.org/ledger/v10/store": "store"}, id="v10 and a subpackage"),
    pytest.param({"x.org/ledger/v2": "ledger", "x.org/audit/v2": "audit"}, id="two modules at v2"),
    pytest.param({"x.org/ledger": "ledger", "x.org/ledger/v2": "ledger/v2"}, id="two versions of one module"),
    pytest.param({"x.org/a/log/v2": "a/log", "x.org/b/log": "b/log"}, id="two packages of one name"),
    pytest.param({"x.org/api/v1": "v1", "gopkg.in/yaml.v3": "yaml.v3"}, id="v1 and gopkg.in stay"),
])  # fmt: skip
def test_a_go_package_is_not_named_after_its_major_version(names):
    output = "".join(f"pkg: {package}\nBenchmarkPost-2  100  15 ns/op\n" for package in names)
    assert list(read(output)) == [f"{name}/Post time" for name in names.values()]


def test_pytest_benchmark_gives_ops_only_where_there_is_no_median():
    assert read("Name (time in ms)  Median  OPS\ntest_a  10.5  48.5") == {
        "test_a time": "10.5 ms ↓"
    }
    assert read("Name (time in ms)  Rounds  OPS\ntest_a  30  48.5") == {
        "test_a throughput": "48.5 ops/s ↑"
    }


def test_gungraun_reads_only_the_totals_of_this_run():
    output = """\
costs::cli::convert small:(3) -> target/release/convert 3
  ======= CALLGRIND ====================
  Baselines:              main|main
  ## pid: 411 thread: 1 part: 1 |pid: 380 thread: 1 part: 1
  Command:            target/release/convert 3
  Instructions:            300|200      (+50.0000%) [+1.50000x]
  ## pid: 412 thread: 1 part: 1 |N/A
  Instructions:            600|N/A      (*********)
  ## Total
  Instructions:            900|200      (+350.000%) [+4.50000x]
  RAM Hits:                  4|4        (No change)
  ======= DHAT =========================
  Total bytes:              64|64       (No change)
  Total blocks:            N/A|2        (*********)
costs::cli::check
  Instructions:             70|N/A      (*********)
  Comparison with convert small:(3)
  Instructions:            900|70       (+1185.71%) [+12.8571x]
Performance has regressed: Instructions (200 -> 900) regressed by +350.000% (>+5.00000%)

Regressions:

  costs::cli::convert:
    Instructions (200 -> 900): +350.000% exceeds limit of +5.00000%

Gungraun result: Regressed. 1 without regressions; 1 regressed; 2 benchmarks finished in 0.41208s
"""
    assert read(output) == {
        "costs::cli::convert small:(3) Instructions": "900 ↓",
        "costs::cli::convert small:(3) Total bytes": "64 B ↓",
        "costs::cli::check Instructions": "70 ↓",
    }


@pytest.mark.parametrize("other", [
    pytest.param({"name": "b", "size": 9, "time_ms": 4}, id="an entry with another key"),
    pytest.param({"name": "b", "time_ms": 4}, id="an entry without a size"),
])  # fmt: skip
def test_another_list_of_sizes_is_not_read_as_size_limit_output(other):
    assert "size-limit" not in readers(json.dumps([{"name": "a", "size": 8}, other]))


def test_vitest_names_do_not_depend_on_the_reporter_or_the_checkout():
    names = set(read(sample("vitest-5")))
    assert set(read(sample("vitest-5-verbose"))) == set(read(sample("vitest-5-color"))) == names
    assert set(read(sample("vitest-5-json").replace("/home/dev/project", "/ci/7"))) > names


def test_k6_totals_are_not_mixed_with_scenarios_and_groups():
    found = extract(sample("k6-full").encode()).metrics
    assert not any(metric.samples for metric in found)
    assert set(read(sample("k6-compact"))) < {metric.name for metric in found}


def test_k6_keeps_what_a_script_defines():
    output = (
        "  iteration_duration..: max=9ms\n  iterations..........: 9  4.5/s\n"
        "  vuser_wait..........: avg=2ms p(99.9)=7ms max=9ms\n  heap................: 7 min=2 max=9\n"
    )
    assert set(read(output)) == {"iterations rate", "vuser_wait avg", "vuser_wait p99.9", "heap"}


@pytest.mark.parametrize(("codes", "said"), [
    pytest.param([139, 139], "2 of 2 runs with exit code 139", id="every run failed"),
    pytest.param([0, 1], "1 of 2 runs", id="one run failed"),
    pytest.param([None], "a signal", id="killed by a signal"),
])  # fmt: skip
def test_hyperfine_json_of_a_failed_command_is_refused(codes, said):
    results = [{"command": "./job", "mean": 0.004, "stddev": 0.001, "exit_codes": codes}]
    with pytest.raises(BenchError, match=rf"\./job.*{said}"):
        read(json.dumps({"results": results}))


@pytest.mark.parametrize("case", ["hyperfine-single", "hyperfine-csv", "hyperfine-markdown"])
def test_hyperfine_text_of_a_failed_command_is_refused(case):
    with pytest.raises(BenchError, match="non-zero exit code"):
        extract(sample(case).encode(), b" \n  Warning: Ignoring non-zero exit code.\n")


def test_jmh_csv_is_named_as_its_table_is():
    output = (
        '"Benchmark","Mode","Threads","Samples","Score","Unit","Param: n"\n'
        '"org.demo.A.get","avgt",1,5,2.500,"ns/op",10\n'
        '"org.demo.A.get:gc.count","avgt",1,5,3.000,"counts",10\n'
        '"org.demo.A.put","thrpt",1,5,40.500,"ops/s",\n'
    )
    assert read(output) == {
        "A.get n=10 time": "2.500 ns/op ↓",
        "A.put throughput": "40.500 ops/s ↑",
    }


def test_asv_tables_name_each_result_by_its_parameters():
    output = """\
· Running 2 total benchmarks (1 commits * 1 environments * 2 benchmarks)
[50.00%] ··· cart.time_add                ok
[50.00%] ··· ====== ==========
               n
             ------ ----------
               10    1.50±0ms
              100     failed
             ====== ==========

[100.00%] ··· cart.peakmem_add            ok
[100.00%] ··· ====== ======= =======
              --           kind
              ------ ---------------
                n      list    set
              ====== ======= =======
                10    24.7M   25.1M
              ====== ======= =======
"""
    assert read(output) == {
        "cart.time_add(10) time": "1.50 ms ↓",
        "cart.peakmem_add(10, list) memory": "24.7 MB ↓",
        "cart.peakmem_add(10, set) memory": "25.1 MB ↓",
    }


@pytest.mark.parametrize("output", [
    pytest.param("benchmark name   samples   iterations   mean\n----------\nparse   100   8   41.5 ns", id="without statistics"),
    pytest.param('<Catch2TestRun name="a">\n<BenchmarkResults name="parse">\n<mean value="41.5" ci="0.95"/>', id="XML"),
])  # fmt: skip
def test_catch2_is_read_without_statistics_and_as_xml(output):
    assert read(output) == {"parse time": "41.5 ns ↓"}
