"""A changed benchmark script cannot hide slower code."""

import pytest

from agmo_bench.measure.scripts import benchmark_scripts
from agmo_bench.settings.options import Benchmark

COMMAND = "sh bench.sh"
EITHER = pytest.mark.parametrize("flags", [(), ("--paired-with", "HEAD~")], ids=["plain", "pairs"])


def sides(scale, work, call="work", more=""):
    script = f'. ./app.sh; n=$({call}) || exit 1; echo "t: $((n * {scale})) ms"'
    return {"bench.sh": script, "app.sh": f"work() {{ echo {work}; }}\n{more}"}


def report_on(shop, before, after, flags):
    shop.commit(**before)
    shop("run", COMMAND)
    shop.promote()
    shop.commit(**after)
    report = shop.json("run", COMMAND, *flags)
    assert shop.json("compare")["status"] == report["status"]
    return report


@EITHER
@pytest.mark.parametrize("scale, work, status", [
    pytest.param(3, 24, "regression", id="a false gain"),
    pytest.param(5, 20, "regression", id="the same figure"),
    pytest.param(3, "10 ", "ok", id="code that is as fast"),
])  # fmt: skip
def test_today_s_script_runs_on_the_old_code(shop, flags, scale, work, status):
    report = report_on(shop, sides(10, 10), sides(scale, work), flags)
    assert report["metrics"][0]["status"] == status


@EITHER
@pytest.mark.parametrize("work, status", [(10, "ok"), (24, "warning")])
def test_the_old_script_decides_where_today_s_needs_today_s_code(shop, flags, work, status):
    today = sides(3, work, "newer", "newer() { work; }")
    assert report_on(shop, sides(10, 10), today, flags)["status"] == status


def test_it_is_a_doubt_if_neither_script_runs_on_both_sides(shop):
    today = sides(3, 24, "newer") | {"app.sh": "newer() { echo 24; }"}
    assert "neither version" in report_on(shop, sides(10, 10), today, ())["doubts"][0]


@pytest.mark.parametrize("value, status", [(70, "improved"), (130, "regression")])
def test_a_script_that_is_the_whole_program_is_judged_as_it_is(shop, value, status):
    before, after = ({"bench.sh": f"echo t: {n} ms", "other.c": str(n)} for n in (100, value))
    assert report_on(shop, before, after, ())["metrics"][0]["status"] == status


def test_a_harness_s_files_are_known_by_their_names_and_content(shop):
    files = {"a_test.go": "func BenchmarkA", "b_test.go": "func TestB", "benches/c.rs": ""}
    files |= {"src/d.bench.ts": "", "workbench/e.py": "", "test_f.py": "def test_f(benchmark):"}
    shop.commit(**files)
    scripts = benchmark_scripts(list(files), Benchmark("true", shop.cwd), shop.cwd, True)
    assert scripts == ["a_test.go", "benches/c.rs", "src/d.bench.ts", "test_f.py"]


def test_a_backfill_names_the_script_at_a_step(shop):
    for day in range(1, 13):
        shop.commit_on(day, **sides(10 if day < 7 else 20, 10))
    assert "script changed too" in shop("backfill", COMMAND, "--commits", "HEAD").stderr
    assert "where the script bench.sh changed" in shop("history").stdout
