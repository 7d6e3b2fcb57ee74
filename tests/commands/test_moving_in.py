"""`import` of asv's results, of github-action-benchmark's history, and of files that record their own date."""

import json
from datetime import UTC, datetime

import frontmatter
import pytest
from support import read, snapshot

from agmo_bench.extract.pipeline import extract
from agmo_bench.extract.recorded import recorded_run
from agmo_bench.extract.trackers.action_history import read_action_history
from agmo_bench.masking import Secrets
from agmo_bench.rows.matching import match_names
from agmo_bench.units import comparable

DAY, JANUARY = 86_400_000, 1_704_067_200_000  # of 2024
ASV_RUN = """\
· Running 5 total benchmarks (1 commits * 1 environments * 5 benchmarks)
[ 0.00%] · For shop commit 5c5e40c0 <main>:
[ 0.00%] ·· Benchmarking py3
[10.00%] ··· Running (cart.time_add--).
[20.00%] ··· Setting up cart:12                                              ok
[20.00%] ··· cart.time_add                                           1/4 failed
[20.00%] ··· ====== ============ ========
             --              kind
             ------ ---------------------
               n        a b        int
             ====== ============ ========
               10    2.00±0.5μs    n/a
              1000    1.50±0m     failed
             ====== ============ ========

[40.00%] ··· cart.track_rows                                                 ok
[40.00%] ··· ====== ======
               n
             ------ ------
               10     30
             ====== ======

[60.00%] ··· cart.mem_empty                                                 512
[80.00%] ··· cart.time_broken                                            failed
[100.00%] ··· ...ng_name.peakmem_full                                     24.7M
"""
ASV_ROWS = {
    "cart.time_add": [[2e-6, float("nan"), 90, None], [["10", "1000"], ["'a b'", "<class 'int'>"]]],
    "cart.track_rows": [[30], [["10"]]],
    "cart.mem_empty": [[512], []],
    "cart.time_broken": [None, []],
    "cart.a_very_long_name.peakmem_full": [[24.7e6], []],
}


def asv_file(
    shop, rows, day=1, machine="box", environment="py3", version=2, commit=None, measured=None
):
    """A row is a result with its parameters, and perhaps the version of its code."""
    commit, started = commit or str(day) * 40, JANUARY + (measured or day) * DAY + 5000
    data = {
        "commit_hash": commit,
        "date": JANUARY + day * DAY,
        "env_name": environment,
        "version": version,
    }
    if version == 2:
        data["result_columns"] = ["started_at", "result", "params", "version"]
        data["results"] = {name: [started, *row] for name, row in rows.items()}
    else:
        data["started_at"] = dict.fromkeys(rows, started)
        data["results"] = {
            name: {"result": result, "params": params} if params else result and result[0]
            for name, (result, params) in rows.items()
        }
    shop.write(f"results/{machine}/machine.json", json.dumps({"machine": machine, "num_cpu": 2}))
    text = json.dumps(data | {"params": {"machine": machine}})
    return shop.write(f"results/{machine}/{commit[:8]}-{environment}.json", text)


def values(shop, *arguments):
    return {
        s["name"]: [p["si_value"] for p in s["points"]]
        for s in shop.json("history", *arguments)["series"]
    }


def test_asv_output_is_read_in_any_locale():
    expected = {
        "cart.time_add(10, a b) time": "2.00 us ↓",
        "cart.time_add(1000, a b) time": "1.50 min ↓",
        "cart.mem_empty memory": "512 B ↓",
        "...ng_name.peakmem_full memory": "24.7 MB ↓",
    }
    found = read(ASV_RUN.translate(str.maketrans("·±μ", "-~u")))
    assert found.pop("cart.track_rows(10)").startswith("30") and found == expected


def test_asv_output_keeps_environments_and_shortened_names_apart():
    again = "[100.00%] ··· ...ng_name.peakmem_full    1M\n[100.00%] ·· Benchmarking py4\n[100.00%] ··· cart.mem_empty  9\n"
    found = read(ASV_RUN + again)
    assert found["...ng_name.peakmem_full #2 memory"] == "1 MB ↓"
    assert (found["py3 cart.mem_empty memory"], found["py4 cart.mem_empty memory"]) == (
        "512 B ↓",
        "9 B ↓",
    )


@pytest.mark.parametrize("version", [
    pytest.param(1, id="format 1"),
    pytest.param(2, id="format 2"),
])  # fmt: skip
def test_an_asv_history_is_continued_by_asv_run(shop, version):
    asv_file(shop, ASV_ROWS, version=version)
    first, second = (shop.json("import", "results") for _ in range(2))
    assert (len(first["notes"]), second["notes"]) == (1, [])
    assert "2 results that failed in asv: cart.time_add" in first["warnings"][0]
    shop.promote(*first["notes"])
    report = shop.measure(ASV_RUN.replace("24.7M", "49.4M"))
    assert sorted(metric["status"] for metric in report["metrics"]) == [*["ok"] * 4, "regression"]
    history = values(shop)
    assert history["...ng_name.peakmem_full memory"] == [24.7e6, 49.4e6]
    assert [len(points) for points in history.values()] == [2] * 5


def test_asv_units_and_versions_come_from_its_list_of_benchmarks(shop):
    listed = {
        "a.track_wait": {"unit": "seconds", "version": "new"},
        "a.track_rate": {"unit": "ops/s"},
        "version": 2,
    }
    shop.write("results/benchmarks.json", "\ufeff" + json.dumps(listed))
    for day, code in ((1, "old"), (2, "new")):
        asv_file(shop, {"a.track_wait": [[day], [], code], "a.track_rate": [[day], [], code]}, day)
    assert "1 result of benchmarks whose code has changed" in shop("import", "results").stderr
    assert values(shop) == {"a.track_wait time": [2], "a.track_rate": [1, 2]}
    assert [metric["unit"] for metric in shop.json("compare")["metrics"]] == ["s", "ops/s"]


@pytest.mark.parametrize("one_by_one", [
    pytest.param(False, id="the whole folder"),
    pytest.param(True, id="file by file"),
])  # fmt: skip
def test_asv_machines_and_environments_are_never_pooled(shop, one_by_one):
    settings = [("box", "py3"), ("box", "py4"), ("pi", "py3")]
    paths = [
        asv_file(shop, {"time_a": [[n], []]}, 1, *setting) for n, setting in enumerate(settings, 1)
    ]
    for given in (
        [[path, path.with_name("machine.json")] for path in paths] if one_by_one else [["results"]]
    ):
        assert shop("import", *given).returncode == 0
    homes = [
        () if one_by_one else ("--name", "box py3"),
        ("--name", "box py4"),
        ("--name", "pi py3"),
    ]
    assert [values(shop, *home) for home in homes] == [{"time_a time": [n]} for n in (1, 2, 3)]
    assert shop.json("import", "results")["notes"] == shop.json("import", paths[1])["notes"] == []


@pytest.mark.parametrize(("old", "new"), [
    pytest.param("}}", "", id="cut off"),
    pytest.param('"version": 2', '"version": 3', id="an unknown version"),
    pytest.param("[7]", "[7, 8]", id="too many results"),
])  # fmt: skip
def test_a_damaged_asv_file_stops_the_import(shop, old, new):
    asv_file(shop, {"time_a": [[1], []]})
    shop.edit(path := asv_file(shop, {"time_a": [[7], []]}, 2), old, new)
    done = shop("import", "results")
    assert done.returncode == 1 and path.name in done.stderr and snapshot(shop.vault) == {}
    assert "no asv results" in shop("import", shop.home).stderr


def test_an_old_commit_that_was_measured_last_is_not_the_latest(shop):
    asv_file(shop, {"time_a": [[1], []]}, day=1, measured=9)
    asv_file(shop, {"time_a": [[2], []]}, day=2)
    shop("import", "results")
    assert (
        values(shop) == {"time_a time": [1, 2]} and shop.json("compare")["metrics"][0]["value"] == 2
    )


def test_asv_results_keep_the_order_of_their_commits_under_a_wrong_clock(shop):
    for day, measured in ((5, 2), (6, 1)):
        asv_file(shop, {"time_a": [[day], []]}, day, measured=measured)
    shop("import", "results")
    assert values(shop) == {"time_a time": [5, 6]}


def test_a_file_of_an_old_commit_does_not_pass_for_todays_code(shop):
    old = shop.commit_on(1)
    shop.commit_on(2)
    shop.measure("t: 10 ms")
    shop.promote()
    shop.measure("t: 20 ms")
    (note,) = shop.json("import", shop.write("old.txt", "t: 9 ms"), "--commit", old[:8])["notes"]
    assert (
        values(shop) == {"t": [0.009, 0.01, 0.02]}
        and shop.json("compare")["status"] == "regression"
    )
    assert "bench_status" not in frontmatter.load(shop.folder / note).metadata


def test_pytest_benchmark_keeps_its_date_and_commit(shop):
    saved = {
        "machine_info": {"node": "box"},
        "commit_info": {
            "id": "a" * 40,
            "time": "2024-01-02T09:00:00+09:00",
            "dirty": False,
            "branch": "topic",
        },
        "benchmarks": [{"name": "test_a", "fullname": "t.py::test_a", "stats": {"median": 0.5}}],
        "datetime": "2024-01-03T10:00:00.5",
    }
    shop.env["TZ"] = "Asia/Seoul"
    shop("import", shop.write("0001.json", json.dumps(saved, indent=1)))
    (point,) = shop.json("history")["series"][0]["points"]
    assert (point["started"], point["commit"], point["branch"]) == (
        "2024-01-03T10:00:00.500+00:00",
        "a" * 40,
        "topic",
    )
    assert "2024-01-02T09:00:00+09:00" in shop.runs()[0].read_text()


@pytest.mark.parametrize("output", [
    pytest.param('{"context": {"date": "2024-01-01T09:00:00+09:00"}, "benchmarks": []}', id="Google Benchmark JSON"),
    pytest.param("2024-01-01T00:00:00+00:00\nRunning ./bench\nRun on (2 X 2596 MHz CPU s)\n", id="Google Benchmark text"),
    pytest.param('{"benchmarks": [{"runs": [{"metadata": {"date": "2024-01-01 00:00:00Z"}}]}]}', id="pyperf"),
    pytest.param('{"fio version": "fio-3.33", "timestamp": 1704067200}', id="fio"),
    pytest.param('done\n{"timestamp": 1704067200000, "p99_ms": 4}', id="a timestamp in milliseconds"),
])  # fmt: skip
def test_the_date_that_an_output_records_is_read(output):
    assert recorded_run(output.encode(), Secrets({})).started == datetime(2024, 1, 1, tzinfo=UTC)


def test_what_only_looks_like_a_date_or_a_commit_is_not_kept():
    run = recorded_run(
        b'{"timestamp": 12.5, "date": "2020-01-01", "commit": "two-phase", "branch": "x"}',
        Secrets({}),
    )
    assert (run.started, run.commit, run.branch) == (None, None, None)


def action_history(tool, *benches, **commit):
    rows = [dict(zip(("name", "value", "unit", "extra"), bench, strict=False)) for bench in benches]
    entry = {"commit": {"id": "1" * 40, **commit}, "date": JANUARY, "tool": tool, "benches": rows}
    return "window.BENCHMARK_DATA = " + json.dumps({"entries": {"Bench": [entry]}})


CATCH2 = """\
benchmark name     samples       iterations    est run time
                   mean          low mean      high mean
                   std dev       low std dev   high std dev
-----------------------------------------------------------
Sort 10                    100             2     8.4318 ms
                       43.1 us       41.4 us       46.2 us
                       11.7 us        7.8 us       17.7 us
"""
LIVE_AND_STORED = [
    ("go", "pkg: x.invalid/codec\nBenchmarkA-4 9 30 ns/op 16 B/op 2 allocs/op\nBenchmarkB/A-4 9 5 ns/op\n",
     [("BenchmarkA", 30, "ns/op\t16 B/op\t2 allocs/op", "9 times\n4 procs"),
      ("BenchmarkA - B/op", 16, "B/op", "9 times\n4 procs"), ("BenchmarkB/A", 5, "ns/op", "9 times\n4 procs")]),
    ("go", "pkg: x.invalid/a\nBenchmarkA 9 3 ns/op\nBenchmarkA-2 9 2 ns/op\npkg: x.invalid/b\nBenchmarkA 9 7 ns/op\n",
     [("BenchmarkA (x.invalid/a)", 3, "ns/op"), ("BenchmarkA (x.invalid/a)", 2, "ns/op", "9 times\n2 procs"),
      ("BenchmarkA (x.invalid/b)", 7, "ns/op")]),
    ("cargo", "test a::sort ... bench: 1,200 ns/iter (+/- 5)", [("a::sort", 1200, "ns/iter")]),
    ("cargo", "sort/10  time:   [1.1 µs 1.2 µs 1.3 µs]", [("sort/10", 1200, "ns/iter")]),
    ("benchmarkjs", "fib(9) x 11,465 ops/sec ±1.12% (91 runs sampled)", [("fib(9)", 11465, "ops/sec")]),
    ("pytest", '{"benchmarks": [{"name": "test_a[x::y]", "fullname": "t.py::T::test_a[x::y]", "stats": {"median": 0.25}}]}',
     [("t.py::T::test_a[x::y]", 4, "iter/sec")]),
    ("googlecpp", '{"benchmarks": [{"name": "BM_a/8", "real_time": 5, "time_unit": "us"}]}',
     [("BM_a/8", 4, "us/iter"), ("BM_a/8_mean", 6, "us/iter"), ("BM_a/8_median", 5, "us/iter"),
      ("BM_a/8_stddev", 1, "us/iter"), ("BM_a_BigO",)]),
    ("catch2", CATCH2, [("Sort 10", 43.1, "us")]),
    ("jmh", "Benchmark  (n)   Mode  Cnt  Score  Units\nCart.add  10  thrpt  5  4.0  ops/ms\nCart.add  10  avgt  5  0.25  ms/op",
     [('org.shop.Cart.add ( {"n":"10"} )', 4, "ops/ms"), ('org.shop.Cart.add ( {"n":"10"} )', 0.25, "ms/op")]),
    ("benchmarkdotnet", "| Method | N | Text | Mean | Error | StdDev |\n|--- |--- |--- |---:|---:|---:|\n"
     "| Add | 10 | a.b | 2.5 us | 0.1 us | 0.1 us |",
     [('Shop.Cart.Add(N: 10, Text: "a.b")', 2500, "ns")]),
    ("julia", '[{"BenchmarkTools": "1"}, [["BenchmarkGroup", {"data": {"a": ["TrialEstimate", {"time": 3, "memory": 8, "allocs": 1}]}}]]]',
     [("a", 3, "ns", "gctime=0\nmemory=8\nallocs=1\nparams={}")]),
    ("customSmallerIsBetter", '[{"name": "load_ms", "value": 3, "unit": ""}, {"name": "Bundle", "value": 2, "unit": "KB"}]',
     [("load_ms", 3, ""), ("Bundle", 2, "KB")]),
]  # fmt: skip


@pytest.mark.parametrize(("tool", "output", "benches"), LIVE_AND_STORED, ids=[
    "go with one package", "go with two packages", "libtest", "Criterion", "Benchmark.js", "pytest-benchmark",
    "Google Benchmark", "Catch2", "JMH", "BenchmarkDotNet", "Julia", "custom",
])  # fmt: skip
def test_an_action_history_has_the_live_names_units_and_directions(tool, output, benches):
    (run,) = read_action_history(action_history(tool, *benches)).suites["Bench"]
    live = {metric.name: metric for metric in extract(output.encode()).metrics}
    pairs = match_names([metric.name for metric in run.metrics], live)
    assert len(pairs) == len(live) == len(run.metrics)
    for stored in run.metrics:
        twin = live[pairs[stored.name]]
        assert comparable(stored.unit, twin.unit) and stored.better == twin.better
        assert stored.si_value == pytest.approx(twin.si_value)


def test_benchmarks_stored_under_one_name_are_not_pooled():
    go = action_history(
        "go", *[(f"Benchmark{name}", n, "ns/op") for n, name in enumerate("AAABA", 1)]
    )
    catch2 = action_history("catch2", ("sort", 1, "ns"), ("sort", 9, "ns"))
    found = [
        {m.name: m.value for m in read_action_history(text).suites["Bench"][0].metrics}
        for text in (go, catch2)
    ]
    assert found == [
        {".../A time": 2, ".../B time": 4, ".../A#2 time": 5},
        {"sort time": 1, "sort #2 time": 9},
    ]


def test_a_name_without_its_package_matches_only_where_that_is_certain():
    assert (
        match_names([".../A time"], ["a/A time", "b/A time"])
        == match_names([".../A time"], ["a/B/A time"])
        == {}
    )
    assert match_names(["A time"], [".../A time"]) == {"A time": ".../A time"}


def test_a_custom_direction_holds_for_live_runs(shop):
    shop(
        "import",
        shop.write("data.js", action_history("customBiggerIsBetter", ("idle time", 10, "ms"))),
    )
    shop.promote()
    assert (
        shop.measure('[{"name": "idle time", "value": 5, "unit": "ms"}]')["status"] == "regression"
    )


def test_an_imported_pull_request_gets_its_own_branch():
    site, stamp = "https://forge.invalid/us/shop", "2023-12-30T10:00:00+01:00"
    pushed, proposed = (
        read_action_history(
            action_history("cargo", url=f"{site}/{path}/1f", timestamp=stamp)
        ).suites["Bench"][0]
        for path in ("commit", "pull/7/commits")
    )
    assert (pushed.branch, pushed.committed.isoformat(), pushed.about.forge) == (None, stamp, site)
    assert (proposed.branch, proposed.committed) == ("pull/7", None)
