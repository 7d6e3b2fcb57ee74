import csv
import doctest
import io
import json

import pytest
from support import ROOT, daily_runs, read, snapshot

import agmo_bench


def entry(day, benches, tool="go"):
    commit = {
        "id": f"{day:040x}",
        "message": "Tune it <dev@example.invalid>\n\nBody",
        "author": {"email": "dev@example.invalid"},
    }
    return {
        "commit": commit,
        "date": 1767225600000 + day * 86400000,
        "tool": tool,
        "benches": benches,
    }


def test_saved_output_is_imported_once(shop):
    shop.write("old.txt", "t: 5 ms".encode("utf-16"))
    for added in (1, 0):
        assert (
            len(
                shop.json(
                    "import", "old.txt", "--date", "2026-01-05T10:00+09:00", "--commit", "abc123"
                )["notes"]
            )
            == added
        )
    (point,) = shop.json("history")["series"][0]["points"]
    assert (point["started"], point["commit"]) == (
        "2026-01-05T10:00:00.000+09:00",
        "abc123",
    ) and not shop.baseline.exists()


def test_an_action_history_becomes_named_benchmarks(shop):
    legacy = {"name": "Fib", "value": 30, "unit": "ns/op\t 16 B/op"}
    split = [
        {"name": "Fib - ns/op", "value": 30, "unit": "ns/op"},
        {"name": "Fib - B/op", "value": 16, "unit": "B/op"},
    ]
    suites = {
        "Go/core": [entry(1, [legacy]), entry(2, [legacy, *split])],
        "Load": [
            entry(1, [{"name": "frobs", "value": 7, "unit": "frobs"}], "customBiggerIsBetter")
        ],
    }
    shop.write("data.js", f"window.BENCHMARK_DATA = {json.dumps({'entries': suites})};\n")
    assert [len(shop.json("import", "data.js")["notes"]) for _ in range(2)] == [3, 0]
    series = shop.json("history", "--name", "Go-core")["series"]
    assert {one["name"]: len(one["points"]) for one in series} == {
        ".../Fib time": 2,
        ".../Fib memory": 2,
    }
    assert shop.json("compare", "--name", "Load")["metrics"][0]["better"] == "higher"
    assert not any(b"dev@example" in content for _, content in snapshot(shop.vault).values())


@pytest.mark.parametrize("damaged", [
    pytest.param('window.BENCHMARK_DATA = {"entries": {"a": [', id="cut off"),
    pytest.param('window.BENCHMARK_DATA = {"entries": {"a": [{}]}}', id="an empty entry"),
    pytest.param("hello", id="no figures"),
])  # fmt: skip
def test_one_bad_file_stops_the_whole_import(shop, damaged):
    done = shop("import", shop.write("good.txt", "t: 1 ms"), shop.write("bad.js", damaged))
    assert done.returncode == 1 and "bad.js" in done.stderr and snapshot(shop.vault) == {}


def test_each_export_format_holds_the_history(shop):
    shop.measure(
        '[{"name": "=cmd()", "value": -2, "unit": "ms"}, {"name": "hit rate", "value": 9, "unit": "%"}]',
        "-m",
        "@x",
        "--runs",
        2,
    )
    first = next(csv.DictReader(io.StringIO(shop("export", "--to", "csv").stdout)))
    assert [first[key] for key in ("metric", "value", "si_value", "remark")] == [
        "'=cmd()",
        "-2",
        "-0.002",
        "'@x",
    ]
    assert (
        json.loads(shop("export", "--to", "json").stdout)["series"]
        == shop.json("history")["series"]
    )
    go = shop("export", "--to", "go").stdout
    assert go.count("Benchmark") == 4 and read(go) == {
        "=cmd() time": "-2000000 ns/op ↓",
        "Hit_rate %": "9% ↑",
    }
    assert read(shop("export", "--to", "bmf").stdout)["=cmd() latency"] == "-2000000 ns ↓"


def test_the_api_reads_a_vault(shop):
    notes = daily_runs(shop, ["10 ms", "soon", "12 ms"])
    with pytest.warns(UserWarning, match="2026-01-02.md"):
        first, last = agmo_bench.load_history(vault=shop.vault, project="shop")
    assert (
        agmo_bench.compare_metrics(last, agmo_bench.read_note(notes[0])).verdicts[0].delta_pct == 20
    )
    with pytest.raises(agmo_bench.BenchError):
        agmo_bench.compare_metrics(first, [])


def test_the_api_page_is_true():
    page = ROOT / "docs/scripting.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert failed == 0 and attempted > 0
    assert all(f"`{name}" in page.read_text() for name in agmo_bench.__all__)
