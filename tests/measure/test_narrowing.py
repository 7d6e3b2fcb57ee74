"""Only a harness's unsettled benchmarks run on, for as long as that measures the same."""

import shlex
import sys
from decimal import Decimal

import pytest
from support import needs, statuses

from agmo_bench.extract.pipeline import extract
from agmo_bench.measure.narrowing import Narrower, most_urgent
from agmo_bench.measure.sampler import Sample
from agmo_bench.model import Metric, Verdict
from agmo_bench.settings.options import Benchmark

GO = "pkg: a/b\nBenchmarkSort/n=1.5-8 10 5 ns/op\nBenchmark_Scan-8 10 5 ns/op\n"
PYTEST = "Name (time in ms)   Median\n---\ntest_a[x or y=1]   5.0\n"
CRITERION = "fib/20 (slow)   time:   [4.9 ms 5.0 ms 5.1 ms]\n"
LIBTEST = "test sort::big ... bench:  1,000 ns/iter (+/- 5)\n"
GOOGLE = "Benchmark  Time  CPU   Iterations\n---\nBM_Copy<int>/8   5 ns   5 ns   100\n"
VITEST = " RUN  v3.0.0\n   name  hz  min  max  mean  p75  p99  p995  p999  rme  samples\n   · a+b  5.0  1 1 1 1 1 1 1  ±1%  9\n"
JMH = "Benchmark  (n)  Mode  Cnt  Score  Error  Units\nSort.big  10  avgt  5  5.0 ± 0.1  ms/op\n"
VITEST_OPTION = r"--testNamePattern=(^| )(a\+b)$"


def added(command, output, folder=None, file=None):
    metrics = extract(output.encode()).metrics
    narrower = Narrower(Benchmark(command, folder, file=file), [Sample(metrics)])
    selections = narrower.selections([metric.name for metric in metrics])
    return [word for one in selections for word in shlex.split(one.arguments)]


@pytest.mark.parametrize("command, output, expected", [
    pytest.param("cd x && go test -bench . 2>&1", GO,
                 [r"-bench=^BenchmarkSort$/^n=1\.5$|^Benchmark_Scan$", "-benchtime=0.1s", "-count=1", "-run=^$"], id="go test"),
    pytest.param("uv run pytest -k 'a or b' --benchmark-max-time=2", PYTEST, ["-k", "(a or b) and (test_a[x and y and 1])"],
                 id="pytest with its own -k and time"),
    pytest.param("python -m pytest", PYTEST, ["-k", "test_a[x and y and 1]", "--benchmark-max-time=0.1"],
                 id="pytest as a module"),
    pytest.param("cargo bench", CRITERION, ["--", r"^(fib/20 \(slow\))$"], id="Criterion"),
    pytest.param("cargo bench --bench a -- --noplot", CRITERION,
                 [r"^(fib/20 \(slow\))$", "--measurement-time=0.3", "--warm-up-time=0.1"], id="Criterion with its own arguments"),
    pytest.param("cargo +nightly bench", LIBTEST, ["--", "--exact", "sort::big"], id="libtest"),
    pytest.param("build/bench", GOOGLE, ["--benchmark_filter=^(BM_Copy<int>/8)$", "--benchmark_min_time=0.1"],
                 id="Google Benchmark"),
    pytest.param("npx vitest bench --run", VITEST, [VITEST_OPTION], id="Vitest"),
    pytest.param("npx vitest bench --run", VITEST.replace("0\n", "0\n ✓ src/sum.bench.ts > small 9ms\n", 1),
                 [r"--testNamePattern=(^| )(small a\+b)$", "sum.bench.ts"], id="Vitest with a file and a group"),
    pytest.param("java -jar benchmarks.jar", JMH, ["-e", r"^(?!(.*\.)?(Sort\.big)$)", "-f", "1"], id="JMH"),
])  # fmt: skip
def test_each_harness_is_narrowed_with_its_own_options(command, output, expected):
    assert added(command, output) == expected


@pytest.mark.parametrize("command, output", [
    pytest.param("go test -bench . | tee out.txt", GO, id="a pipe"),
    pytest.param("go test -bench . > out.txt", GO, id="a redirection"),
    pytest.param("make bench", GO, id="make"),
    pytest.param("go test -bench . # all", GO, id="a comment"),
    pytest.param("go test -bench . -cpuprofile cpu.out", GO, id="a profile is written"),
    pytest.param("(go test -bench .)", GO, id="a subshell"),
    pytest.param("go test -bench .; echo done", GO, id="a later command"),
    pytest.param("pytest --benchmark-autosave", PYTEST, id="results are saved"),
    pytest.param("./bench.sh", GOOGLE, id="a script"),
    pytest.param("vitest bench -t a", VITEST, id="its own name filter"),
    pytest.param("pytest", "load: 5 ms", id="no harness output"),
    pytest.param("pytest", GO + PYTEST, id="two harnesses"),
])  # fmt: skip
def test_a_command_that_cannot_be_narrowed_safely_runs_whole(command, output):
    assert added(command, output) == []


def test_a_package_s_script_is_looked_up(tmp_path):
    (tmp_path / "package.json").write_text('{"scripts": {"a": "vitest bench", "b": "node b.js"}}')
    assert added("npm run a", VITEST, tmp_path) == ["--", VITEST_OPTION]
    assert added("npm run b", VITEST, tmp_path) == []


def test_only_the_result_file_may_be_written():
    assert added("pytest --benchmark-json out.json", PYTEST, file="out.json")
    assert not added("pytest --benchmark-json out.json", PYTEST)


@pytest.mark.parametrize("seconds_left, names", [(0, "b"), (25, "bc"), (100, "bca")])
def test_where_time_is_short_the_worst_go_first(seconds_left, names):
    verdicts = [
        Verdict("inconclusive", Metric(name, Decimal(1)), None, "lower", delta)
        for name, delta in (("a", -30), ("b", 20), ("c", 8))
    ]
    assert most_urgent(verdicts, 1, seconds_left) == list(names)


# Stands in for `go test`. `wobbly` takes turns at being faster and slower in today's code.
GO_TEST = """#!{python} -S
import os, pathlib, re, sys
options = dict(word.partition("=")[::2] for word in sys.argv)
side = open("side").read()
lines = []
for name in ("Steady", "Wobbly"):
    if re.search(options["-bench"], "Benchmark" + name):
        calls = pathlib.Path(os.environ["HOME"], name + side)
        calls.open("a").write(".")
        time = (80, 130)[calls.stat().st_size % 2] if name + side == "Wobblynew" else 100
        is_brief = "-benchtime" in options
        {quirk}
        lines.append(f"Benchmark{{name}}-2 10 {{time}} ns/op\\n")
print(*lines, sep="", file=open(options["-out"], "w") if "-out" in options else None)
"""


def harness(shop, quirk="pass"):
    shop.write(shop.root / "go", GO_TEST.format(python=sys.executable, quirk=quirk)).chmod(0o755)
    shop.commit(side="old")
    command = f"{shop.root}/go test -bench=."
    shop("run", command)
    shop.promote()
    shop.commit(side="new")
    return command


def calls(shop):
    return [(shop.home / f"{name}new").stat().st_size for name in ("Steady", "Wobbly")]


@pytest.mark.parametrize("flags, expected", [
    pytest.param((), [3, 13], id="plain"),
    pytest.param(("--paired",), [3, 10], id="paired"),
])  # fmt: skip
def test_a_settled_benchmark_runs_no_more(shop, flags, expected):
    report = shop.json("run", harness(shop), "--max-pairs", 10, *flags)
    assert (statuses(report), report["warnings"], calls(shop)) == (
        {"Steady time": "ok", "Wobbly time": "inconclusive"}, [], expected,
    )  # fmt: skip
    assert shop.json("compare")["metrics"] == report["metrics"]
    assert "BenchmarkSteady" in shop.runs()[-1].read_text()


@pytest.mark.parametrize("quirk", [
    pytest.param("is_brief and sys.exit(2)", id="fails"),
    pytest.param("name += 'X' * is_brief", id="prints other names"),
])  # fmt: skip
def test_the_whole_command_runs_if_the_narrowed_one_does_not_work(shop, quirk):
    report = shop.json("run", harness(shop, quirk), "--max-pairs", 10)
    assert (report["run_count"], report["warnings"]) == (10, [])
    assert [len(metric["samples"]) for metric in report["metrics"]] == [10, 10]


def test_start_up_in_a_brief_run_does_not_dilute_a_regression(shop):
    quirk = "time = (125 + time % 7 if name + side == 'Wobblynew' else 100) + 900 * is_brief"
    report = shop.json("run", harness(shop, quirk))
    assert statuses(report) == {"Steady time": "ok", "Wobbly time": "regression"}
    assert report["metrics"][1]["value"] < 135


def test_the_result_file_is_left_whole(shop):
    shop("run", f"{harness(shop)} -out=out.txt", "--file", "out.txt", "--max-pairs", 10)
    assert (calls(shop), "Steady" in (shop.cwd / "out.txt").read_text()) == ([3, 13], True)


@pytest.mark.parametrize("swing, whole_runs", [(0, 3), (40, 1)], ids=["steady", "noisy"])
def test_a_long_harness_is_repeated_whole_only_if_that_can_settle_it(
    shop, monkeypatch, swing, whole_runs
):
    monkeypatch.setattr("agmo_bench.commands.settle._LONG_RUN_SECONDS", 0)
    script = f"""#!/bin/sh
echo "$(cat side) $*" >> ~/calls
printf '{VITEST.replace("%", "%%").replace("5.0", "%s")}' $((100 + $(wc -l < ~/calls) % 2 * {swing}))
"""
    shop.write(shop.root / "vitest", script).chmod(0o755)
    shop.commit(side="old")
    shop("run", f"{shop.root}/vitest bench")
    shop.promote()
    shop.commit(side="new")
    shop("run", f"{shop.root}/vitest bench", "--max-pairs", 10)
    assert (shop.home / "calls").read_text().splitlines().count("new bench") == whole_runs


def printed_by(shop, command, wanted):
    """The metrics that a real harness prints when it is narrowed to one of them."""
    whole = shop("run", command, "--no-confirm", "--no-save").stderr
    metrics = extract(whole.encode()).metrics
    (selection,) = Narrower(Benchmark(command), [Sample(metrics)]).selections([wanted])
    return list(statuses(shop.json("run", f"{command} {selection.arguments}", "--no-confirm")))


def test_pytest_itself_takes_the_selection(shop):
    test = (
        "@pytest.mark.parametrize('n', ['a, b', 'a, c'])\ndef test_x(benchmark, n): benchmark(int)"
    )
    shop.write("test_x.py", f"import pytest\n{test}")
    command = "pytest -q --benchmark-max-time=0.001"
    assert printed_by(shop, command, "test_x[a, c] time") == ["test_x[a, c] time"]


@needs("go")
def test_go_itself_takes_the_selection(shop):
    body = 'for _, n := range []string{"x+y", "x"} { b.Run(n, func(b *testing.B) {}) }'
    functions = "".join(f"func Benchmark{n}(b *testing.B) {{ {body} }}\n" for n in ("A", "AB"))
    shop.write("go.mod", "module m\n")
    shop.write("m_test.go", f'package m\nimport "testing"\n{functions}')
    assert printed_by(shop, "go test -bench . -benchtime 1x", "m/A/x+y time") == ["m/A/x+y time"]
