import pytest
from support import statuses, table


def test_it_asks_on_a_terminal_and_needs_yes_elsewhere(shop):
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
    assert not any(word in text for word in ("gone", "REGRESSION", "bench_status"))


def test_only_the_named_rows_and_the_undo(shop):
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


@pytest.mark.parametrize("damaged", ["", "Only words.\n", table("t | soon"), table("t | 1 ms", "t | 2 ms")])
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
            f"---\nbench_started: {started}\nbench_ignore: {ignore}\n---\n" + table(f"t | {value} ms"),
        )
    assert "results from 2026-01-05" in shop.promote().stdout
