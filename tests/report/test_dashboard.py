import json
from xml.etree import ElementTree

import pytest
from support import daily_runs, snapshot, table


def chart_of(folder):
    (path,) = (folder / "_attachments").glob("chart-*.svg")
    assert path.name in (folder / "dashboard.md").read_text()
    return ElementTree.parse(path).getroot()


def test_the_dashboard_says_what_got_worse_and_since_which_commit(shop):
    daily_runs(shop, ["80 ms"] * 10 + ["100 ms"] * 5)
    shop.promote("2026-01-01")
    text = (shop.folder / "dashboard.md").read_text()
    assert "> p99 degraded by 25.0% since [[./2026-01-11|2026-01-11]], commits c9..c10" in text
    assert "| **p99** | 100 ms | 80 ms | **⚠ +25.0%** | ▁▁▁▁▁▁" in text and "██ |" in text
    styles = [element.get("class") for element in chart_of(shop.folder).iter()]
    assert styles.count("bad") == 5 + 1 and {"band", "step"} <= set(styles)


def test_everything_a_person_adds_survives_and_nothing_of_ours_piles_up(shop):
    dashboard = shop.folder / "dashboard.md"
    daily_runs(shop, ["80 ms"] * 10 + ["100 ms"] * 5)
    daily_runs(shop, ["1 ms"], "api")
    shop.promote("2026-01-01")
    shop("watch", "--once")
    additions = {
        "## Metrics\n\n": "Watch p99.\n\n",
        "## Recent runs\n\n": "- my guess: the cache\n",
        "---\n": "tags: [perf]\n",
    }
    for after, added in additions.items():
        shop.edit(dashboard, after, after + added)
    shop.edit(dashboard, "name: Runs", "name: My runs")
    mine = shop.write(shop.folder / "_attachments/chart-mine.png", "")
    for output in ("p99: 50 ms\nother: 1", "other: 1", "p99: 200 ms\nq: 1 ms"):
        shop.measure(output)
    text = dashboard.read_text()
    dashboard.unlink()
    shop("watch", "--once")
    for added in additions.values():
        assert added in text
        text = text.replace(added, "")
    assert (
        text.replace("My runs", "Runs").split("---\n", 2)[2]
        == dashboard.read_text().split("---\n", 2)[2]
        and mine.exists()
    )


def test_a_warning_after_several_findings_is_its_own_item_and_goes_with_its_cause(shop):
    dashboard = shop.folder / "dashboard.md"
    shop.measure("a: 1 ms\nb: 1 ms")
    shop.promote()
    shop("run", "echo a: 2 ms; echo b: 2 ms")
    assert "\n> - ⚠ " in dashboard.read_text()
    shop.measure("a: 2 ms\nb: 2 ms")
    assert "- ⚠" not in dashboard.read_text()


def test_a_project_sums_up_its_named_benchmarks(shop):
    for name in ("api", "cli"):
        shop.measure("t: 1 ms", "--name", name)
        shop.promote("--name", name)
    shop.measure("t: 2 ms", "--name", "cli")
    text = (shop.folder / "dashboard.md").read_text()
    assert (
        "[!danger] Regression in 1 of 2 benchmarks\n> [[./cli/dashboard|cli]]: t degraded by 100.0%"
        in text
    )
    assert "| [[./api/dashboard\\|api]] | OK |" in text


def test_an_unreadable_latest_run_is_not_shown_as_ok(shop):
    shop.write(shop.baseline, table("p99 | 1 ms"))
    daily_runs(shop, ["1 ms", "soon"])
    shop("watch", "--once")
    assert (
        "[!failure] Not compared\n> ⚠ 2026-01-02.md, line 8"
        in (shop.folder / "dashboard.md").read_text()
    )


@pytest.mark.parametrize("values", [
    pytest.param(["0"], id="a single zero"),
    pytest.param(["0", "0", "—", "3"], id="zeros and a gap"),
    pytest.param(["-5 ms", "5 ms"], id="a negative value"),
    pytest.param(["1e-90 s", "1e90 s"], id="an extreme range"),
    pytest.param(["4146327 ns/op"] * 2, id="a constant"),
])  # fmt: skip
def test_charts_draw_any_series(shop, values):
    name = "지연 <b>&" + "x" * 200
    daily_runs(shop, values, name=name)
    shop.promote("2026-01-01")
    chart = chart_of(shop.folder)
    assert name in "".join(chart.itertext())
    assert not any(word in ElementTree.tostring(chart).decode() for word in ("nan", "inf"))


def test_many_metrics_stay_readable(shop):
    for slow in (1, 2):
        shop.measure(
            json.dumps(
                [
                    {"name": f"m{n}", "value": slow if n == 400 else 1, "unit": "ms"}
                    for n in range(500)
                ]
            )
        )
        if slow == 1:
            shop.promote()
    top, _, rest = (shop.folder / "dashboard.md").read_text().partition("## Charts")
    assert top.count("\n| m") == 14 and "\n| **m400**" in top and rest.count("\n> | m") == 485
    assert "> [!note]- 485 more metrics: 485 OK" in rest


def test_a_newer_dashboard_is_left_alone_and_costs_no_run(shop):
    shop.write(shop.folder / "dashboard.md", "---\nbench_format: 7\n---\n")
    before = snapshot(shop.folder)
    report = shop.measure("t: 1 ms")
    assert report["exit"] == 0 and "bench_format 7" in report["warnings"][0]
    assert before.items() <= snapshot(shop.folder).items()
