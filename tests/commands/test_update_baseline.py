import json
import re
import shlex
from pathlib import Path

import pytest
from support import statuses, table

from agmo_bench.extract.pipeline import extract
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Run
from agmo_bench.rows.renames import likely_renames
from agmo_bench.vault.format.run_note import read_run


def test_an_update_asks_on_a_terminal_and_needs_yes_elsewhere(shop):
    shop.measure("t: 1 ms")
    assert shop("update-baseline", stdin="y\n").returncode == 2
    assert shop.on_terminal("update-baseline", typed="n\n")[0] == 1
    assert not shop.baseline.exists()
    code, shown = shop.on_terminal("update-baseline", typed="y\n")
    assert code == 0 and "baseline.md updated with results from 20" in shown


def test_what_a_person_set_is_carried_over(shop):
    rows = ("a | 1 ms | higher | 25% | ask ops", "b | 1 ms | higher (auto) | off", "gone | 1 ms")
    shop.write(
        shop.baseline,
        "---\ntags: [x]\n---\nWhy.\n\n"
        + table(*rows, columns="Metric | Value | Better | Threshold | Owner")
        + "\nAfter.\n",
    )
    shop.measure("a: 0.5 ms\nb: 2 ms\nc: 3 ms")
    assert "removed" in shop.promote().stdout
    text = shop.baseline.read_text()
    for kept in (
        "tags: [x]",
        "Why.",
        "After.",
        "| a | 0.5 ms | higher | 25% | ask ops |",
        "| b | 2 ms | lower (auto) | off | |",
        "| c | 3 ms",
    ):
        assert kept in text
    # The record holds base64 digests, which may spell any short word.
    text = re.sub("<!-- agmo-bench wrote .*", "", text)
    assert not any(word in text for word in ("gone", "REGRESSION", "bench_status"))


def test_an_update_of_named_rows_changes_only_those_and_can_be_undone(shop):
    shop.measure("a: 1 ms\nb: 1 ms\nc: 1 ms")
    shop.promote()
    shop.edit(shop.baseline, "| c | 1 ms | lower (auto) | |", "| c | 1 ms | lower (auto) | off |")
    shop.measure("a: 2 ms\nb: 2 ms")
    shop.promote("--metric", "A", "--metric", "c*")
    assert statuses(shop.json("compare")) == {"a": "ok", "b": "regression"}
    (former,) = (shop.folder / "_baselines").iterdir()
    shop.promote(former.stem)
    assert statuses(shop.json("compare")) == {"a": "regression", "b": "regression", "c": "missing"}
    assert "| c | 1 ms | lower (auto) | off |" in shop.baseline.read_text()
    assert shop("update-baseline", "--yes", "--metric", "nothing").returncode == 1


@pytest.mark.parametrize("where", ["host", "branch"])
def test_a_run_from_elsewhere_must_be_named(shop, where):
    shop.commit()
    shop.measure("t: 1 ms")
    shop.edit(shop.runs()[0], f'bench_{where}: "', f'bench_{where}: "other-')
    refused = shop("update-baseline", "--yes")
    assert refused.returncode == 2 and where in refused.stderr and not shop.baseline.exists()
    shop.promote(shop.runs()[0].stem)


@pytest.mark.parametrize("damaged", [
    pytest.param("", id="empty"),
    pytest.param("Only words.\n", id="no table"),
    pytest.param(table("t | soon"), id="a value that is no number"),
    pytest.param(table("t | 1 ms", "t | 2 ms"), id="a row listed twice"),
])  # fmt: skip
def test_an_update_mends_a_damaged_baseline_and_keeps_it(shop, damaged):
    shop.write(shop.baseline, damaged)
    shop.measure("t: 5 ms")
    shop.promote()
    assert statuses(shop.json("compare")) == {"t": "ok"}
    assert [path.read_text() for path in (shop.folder / "_baselines").iterdir()] == [damaged]


def test_a_setting_that_cannot_be_carried_over_stops_it(shop):
    text = table("t | 1 ms | loose", columns="Metric | Value | Threshold")
    shop.write(shop.baseline, text)
    shop.measure("t: 5 ms")
    assert "line 5: Threshold" in shop("update-baseline", "--yes").stderr
    assert shop.baseline.read_text() == text


def test_the_latest_is_the_last_started_in_any_zone_and_not_ignored(shop):
    for name, started, ignore, value in (
        ("2026-01-06", "2026-01-06T01:00:00+09:00", "false", 1),
        ("2026-01-05", "2026-01-05T12:00:00-08:00", "false", 2),
        ("2026-01-07", "2026-01-07T12:00:00Z", "true", 3),
    ):
        shop.write(
            shop.folder / f"{name}.md",
            f"---\nbench_started: {started}\nbench_ignore: {ignore}\n---\n"
            + table(f"t | {value} ms"),
        )
    assert "results from 2026-01-05" in shop.promote().stdout


def test_a_reason_belongs_to_one_update(shop):
    shop.measure("a: 1 ms\nb: 1 ms")
    shop.promote("-m", "Signatures are\nchecked: now")
    assert read_run(shop.baseline).reason == "Signatures are checked: now"
    shop.promote("--metric", "a")
    assert read_run(shop.baseline).reason is None
    (former,) = (shop.baseline.parent / "_baselines").iterdir()
    shop.promote(former.stem, "-m", "Undone")
    assert read_run(shop.baseline).reason == "Undone"


def test_update_all_writes_nothing_if_one_benchmark_has_no_run(shop):
    shop.write(
        "agmo-bench.toml",
        '[benchmarks.a]\ncommand = "echo t: 1 ms"\n[benchmarks.b]\ncommand = "echo t: 2 ms"',
    )
    shop("run", "--name", "a")
    assert shop("update-baseline", "--all", "--yes").returncode == 1
    assert not list(shop.baseline.parent.rglob("baseline.md"))
    shop("run", "--name", "b")
    report = shop.json("update-baseline", "--all", "--yes", "-m", "First")
    assert [(run["name"], run["reason"]) for run in report["runs"]] == [
        ("a", "First"),
        ("b", "First"),
    ]


def test_the_suggested_rename_carries_a_row_along_a_chain_and_back(shop):
    def printed(name, value):
        return shop.measure(json.dumps([{"name": name, "value": value, "unit": "ms"}]))

    printed("load, n=5", 100)
    (first,) = shop.runs()
    shop.write(
        shop.baseline,
        table("load, n=5 | 100 ms | 25% | ops", columns="Metric | Value | Threshold | Owner"),
    )
    (advice,) = (
        warning for warning in printed("ingest n=5", 101)["warnings"] if "--rename" in warning
    )
    shop.promote(*shlex.split(advice.partition("agmo-bench update-baseline")[2]))
    printed("intake", 102)
    shop.promote("--rename", "ingest n=5=intake")
    assert read_run(shop.baseline).former_names == {"intake": ("load, n=5", "ingest n=5")}
    assert "| intake | 102 ms | 25% | ops |" in shop.baseline.read_text()
    assert statuses(shop.json("compare", first.stem)) == {"intake": "ok"}
    shop.promote(
        str(
            max(
                (shop.baseline.parent / "_baselines").iterdir(),
                key=lambda path: path.stat().st_mtime_ns,
            )
        )
    )
    assert read_run(shop.baseline).former_names == {"ingest n=5": ("load, n=5", "intake")}


def test_a_rename_after_the_update_joins_the_two_rows(shop):
    shop.write(
        shop.baseline,
        table("load | 100 ms | 25%", "size | 5 kB", columns="Metric | Value | Threshold"),
    )
    shop.measure("ingest: 101 ms\nsize: 5 kB")
    assert "--rename load=ingest" in shop.promote().stderr
    for wrong in ("size=ingest", "load=other", "other=ingest"):
        assert shop("update-baseline", "--yes", "--rename", wrong).returncode == 1
    shop.promote("--rename", "load=ingest")
    assert statuses(shop.measure("ingest: 120 ms\nsize: 5 kB")) == {"ingest": "ok", "size": "ok"}
    assert "| load | —" not in shop.baseline.read_text()


def test_a_renamed_row_that_is_not_chosen_keeps_its_value(shop):
    shop.measure("load: 100 ms\nsize: 5 kB")
    shop.promote()
    shop.measure("ingest: 150 ms\nsize: 6 kB")
    shop.promote("--rename", "load=ingest", "--metric", "size")
    assert statuses(shop.measure("ingest: 150 ms\nsize: 6 kB")) == {
        "ingest": "regression",
        "size": "ok",
    }


def test_code_from_before_a_rename_is_compared_under_the_new_name(shop):
    def commit(output):
        shop.commit(figures=output)
        return shop.json("run", "cat figures")

    first = commit("load: 100 ms\nsize: 5 kB")["note"]
    shop.promote()
    commit("ingest: 101 ms\nsize: 5 kB")
    shop.promote("--rename", "load=ingest")
    last = read_run(Path(commit("ingest: 160 ms\nsize: 5 kB")["note"]))
    for arguments in (
        ("compare", "--against", first),
        ("run", "cat figures", "--paired-with", "HEAD~2"),
    ):
        assert statuses(shop.json(*arguments)) == {"ingest": "regression", "size": "ok"}
    assert shop.json("bisect", "cat figures", "--good", "HEAD~2")["commit"] == last.commit
    shop.commit(figures="load: 160 ms\nsize: 5 kB")
    assert (
        statuses(shop.json("run", "cat figures", "--paired-with", "HEAD~3"))["ingest"]
        == "regression"
    )


def test_a_was_column_of_ones_own_changes_no_verdict(shop):
    rows = ("a | 10 ms | 95 ms", "b | 10 ms | a", "c | 10 ms | d", "e | 10 ms | d")
    shop.write(shop.baseline, table(*rows, columns="Metric | Value | Was"))
    assert statuses(shop.measure("a: 10 ms\nd: 10 ms")) == {"a": "ok", "d": "new"} | dict.fromkeys(
        "bce", "missing"
    )
    shop.promote()
    assert "| 95 ms |" in shop.baseline.read_text()


@pytest.mark.parametrize(("before", "after", "expected"), [
    pytest.param("load: 100 ms", "ingest: 0.11 s", [("load", "ingest")], id="a close value"),
    pytest.param("old parse json: 9 ms\nold parse xml: 9 ms", "parse xml: 15 ms", [("old parse xml", "parse xml")],
                 id="a similar name"),
    pytest.param("load: 100 ms", "ingest: 300 ms", [], id="a distant value"),
    pytest.param("load: 100 ms", "ingest: 100 kB", [], id="another kind of unit"),
    pytest.param("p95: 100 ms", "p99: 101 ms", [], id="another percentile"),
    pytest.param("disk read: 100 ms", "disk write: 101 ms", [], id="read and write"),
    pytest.param("load: 100 ms", "ingest: 101 ms\nrender: 99 ms", [], id="two candidates"),
])  # fmt: skip
def test_a_rename_is_suggested_only_for_a_similar_metric(before, after, expected):
    run, baseline = (Run(extract(text.encode()).metrics) for text in (after, before))
    assert [
        (old.name, new.name) for old, new in likely_renames(compare_runs(run, baseline).verdicts)
    ] == expected


def test_the_printed_command_undoes_an_update(shop):
    place = ("--name", "api", "--project", "my shop")
    for p99 in (80, 120):
        shop.measure(f"p99: {p99} ms", *place)
        printed = shop("update-baseline", "--yes", *place).stdout
    undo = shlex.split(printed.partition("To undo: agmo-bench ")[2])
    assert shop(*undo, "--yes").returncode == 0
    assert shop.measure("p99: 80 ms", *place)["metrics"][0]["baseline"] == 80
