"""No number moves unseen: numbers that are not metrics are compared with the other side's."""

import json
import re
from decimal import Decimal

import pytest
from support import read, statuses

from agmo_bench.extract.net import Net
from agmo_bench.extract.pipeline import extract
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.measure.untracked import untracked_numbers
from agmo_bench.model import Evidence, Run
from agmo_bench.vault.format.sources import as_baseline

TIMES = "parse: 12.5 ms\nprint: 30.1 ms\n"
VISITED = TIMES + "the solver looked at {} before giving up\n"


def moved(before, *repeats, old_side=()):
    """Return the changes of the untracked numbers that get a verdict, in percent."""
    first = extract(before.encode())
    net = Net(first.lines)
    today = [net.differences(extract(text.encode())) for text in repeats]
    old = [net.differences(extract(text.encode())) for text in old_side]
    evidence = Evidence(untracked=untracked_numbers(today, old), untracked_against="")
    run = Run(extract(repeats[-1].encode()).metrics, evidence=evidence)
    verdicts = compare_runs(run, as_baseline(Run(first.metrics))).verdicts
    return [round(verdict.delta_pct) for verdict in verdicts if verdict.untracked]


@pytest.mark.parametrize("line", [
    pytest.param("the solver looked at {} before giving up", id="in a sentence"),
    pytest.param("ring,7113472281,{}", id="in a row without a header"),
    pytest.param("step: 400 ms\nstep: 401 ms\nstep: {} ms\nstep: 399 ms", id="pooled"),
    pytest.param('{{"name": "solve", "seconds": 0.5,\n"nodes": {}}}', id="in JSON"),
    pytest.param("2026-01-05 10:00:00 INFO expanded {} of the frontier", id="in a log"),
])  # fmt: skip
def test_a_number_that_moves_is_seen(line):
    before, near, far = (TIMES + line.format(number) for number in (402, 410, 603))
    assert (moved(before, near), moved(before, far)) == ([], [50])


@pytest.mark.parametrize("line", [
    "started at 10:{}:07", "pid {}", "commit 9fe{}ab12", "checksum: {}", "scan: 5.0 ms ± 0.{} ms",
    "scan: mean 5.0 ms, max {} ms", "threads: {}", "listening on http://localhost:80{}/", "tool v1.{}.0",
    "1.{}x faster than before", "warning: skipped {} files", "BenchmarkA-8 {}000 5 ns/op",
])  # fmt: skip
def test_dates_ids_spreads_settings_and_a_tool_s_own_numbers_are_exempt(line):
    assert moved(TIMES + line.format(20), TIMES + line.format(50)) == []


@pytest.mark.parametrize("repeats, old_side, changes", [
    pytest.param((600, 601, 599), (), [50], id="steady"),
    pytest.param((600, 90, 950), (), [], id="jumpy"),
    pytest.param((600, 605, 610, 601), (603, 611, 600, 604), [], id="the old code has moved too"),
    pytest.param((600, 605, 610, 601), (400, 404, 405, 401), [50], id="only today's has moved"),
])  # fmt: skip
def test_repeats_and_pairs_tell_a_move_from_noise(repeats, old_side, changes):
    today = [VISITED.format(number) for number in repeats]
    old = [VISITED.format(number) for number in old_side]
    assert moved(VISITED.format(400), *today, old_side=old) == changes


def test_a_number_that_moves_with_a_metric_is_reflected_by_its_verdict():
    text = "parse: {} ms\nprint: 30.1 ms\nthe solver looked at {} before giving up\n"
    before = text.format("10.0", 400)
    assert moved(before, text.format("5.0", 800)) == []
    assert moved(before, text.format("5.0", 520)) == [30]


def test_a_long_log_is_passed_over_and_its_summary_is_not():
    log = "".join(f"handled job {number} of the queue\n" for number in range(100_000))
    assert moved(log + VISITED.format(400), log[5000:] + VISITED.format(600)) == [50]


@pytest.mark.parametrize("text", [
    pytest.param(VISITED, id="in a sentence"),
    pytest.param(TIMES + "step: 400 ms\n" * 5 + "step: {} ms\n", id="pooled"),
])  # fmt: skip
@pytest.mark.parametrize("threshold, status", [
    pytest.param("", "warning", id="tracked"),
    pytest.param("off", "ok", id="switched off"),
])  # fmt: skip
def test_the_row_that_the_report_gives_tracks_or_silences_it(shop, text, threshold, status):
    shop.measure(text.format(402))
    shop.promote()
    report = shop.measure(text.format(603))
    assert (report["status"], "603" in report["metrics"][-1]["lines"][1]) == ("warning", True)
    assert shop.json("compare")["metrics"] == report["metrics"]
    assert re.search(r" 603\b", (shop.folder / "dashboard.md").read_text())

    (row,) = re.findall(r"(?m)^  (\|.*\| )\|$", shop("compare").stdout)
    shop.edit(shop.baseline, "| parse ", f"{row}{threshold} |\n| parse ")
    for report in (shop.json("compare"), shop.measure(text.format(603))):
        assert not any("lines" in metric for metric in report["metrics"])
        assert report["metrics"][-1]["value"] == 603
        assert report["status"] in (status, "regression" if status == "warning" else "ok")


def test_promoting_the_run_takes_the_number_as_it_is_now(shop):
    shop.measure(VISITED.format(400))
    shop.promote()
    shop.measure(VISITED.format(600))
    assert shop.json("compare", "--against", shop.runs()[0].stem)["status"] == "warning"
    shop.promote()
    assert (shop.json("compare")["status"], "solver" in shop.baseline.read_text()) == ("ok", True)
    assert statuses(shop.measure(VISITED.format(600))) == {"parse": "ok", "print": "ok"}


@pytest.mark.parametrize("flags, status", [
    ((), "warning"), (("--skip", "*looked*"), "ok"), (("--only", "p*"), "ok"),
], ids=str)  # fmt: skip
def test_pairs_compare_the_untracked_numbers_of_both_sides(shop, flags, status):
    for number in (400, 600):
        shop.commit(output=VISITED.format(number))
    report = shop.json("run", "cat output", "--paired-with", "HEAD~", *flags)
    changes = [(m["baseline"], m["value"]) for m in report["metrics"] if m["status"] == "changed"]
    assert (report["status"], changes) == (status, [] if flags else [(400, 600)])


@pytest.mark.parametrize("before, after, status", [
    ("load: 0,980 s", "load: 1,020 s", "ok"), ("load: 1,200 s", "load: 3,5 s", "warning"),
])  # fmt: skip
def test_two_outputs_settle_a_decimal_comma_together(shop, before, after, status):
    shop.measure(before)
    shop.promote()
    assert shop.measure(after)["status"] == status


def header_and_row(size, seconds):
    return f"Kind    NB    Time\n------------------\nLU     {size}    {seconds}\ndone\n\n"


@pytest.mark.parametrize("output, metrics", [
    pytest.param("uptime: 90 min\nbattery life: 5 h\nlife: 8 ms",
                 {"uptime": "90 min ?", "battery life": "5 h ?", "life": "8 ms ↓"}, id="lasting"),
    pytest.param('{"requests": {"p50": 210.5}, "latency": {"p50": 4.5}}',
                 {"requests p50": "210.5 ?", "latency p50": "4.5 ↓"}, id="a percentile of work"),
    pytest.param("Rows/WallTime: 5.25", {"Rows/WallTime": "5.25 ?"}, id="work over time"),
    pytest.param(json.dumps({"paint": {"rawValue": 8.5, "rawUnit": "ms"}}), {"paint": "8.5 ms ↓"}, id="a unit beside it"),
    pytest.param('{"load_ms": 5.5, "stddev": -nan}', {"load_ms": "5.5 ms ↓"}, id="a bare NaN"),
    pytest.param("mean time (after 3 warmups): 4.5 ms", {"mean time (after 3 warmups)": "4.5 ms ↓"}, id="a count of warm-ups"),
    pytest.param("total: 51ms 890µs", {"total": "0.05189 s ↓"}, id="a time in parts"),
    pytest.param("== Nightly ==\ncase,time_ms\nsort,5.5", {"sort time_ms": "5.5 ms ↓"}, id="a title above a CSV"),
    pytest.param(header_and_row(148, "3.25") + header_and_row(196, "4.25"),
                 {"LU NB=148 Time": "3.25 ↓", "LU NB=196 Time": "4.25 ↓", "LU NB=148 NB": "148 ?", "LU NB=196 NB": "196 ?"}, id="a repeated header"),
    pytest.param("50.000%   0.020 sec.\n99.000%   0.040 sec.",
                 {"p50": "0.020 sec ↓", "p99": "0.040 sec ↓"}, id="bare percentiles"),
])  # fmt: skip
def test_no_guess_and_no_pooling_hides_a_figure(output, metrics):
    assert read(output) == metrics


@pytest.mark.parametrize("output, failures", [
    ("Running 5s test @ http://a.invalid/\n  Thread Stats\n"
     "  Socket errors: connect 1, read 0, write 0, timeout 8\nRequests/sec: 9.5", {"socket errors": 9}),
    ("Summary:\n  Slowest:\t1 secs\n  Requests/sec:\t9.5\n  [200]\t5 responses\n  [503]\t7 responses\n"
     "Error distribution:\n  [3]\tconnection refused\n  [50] aborted due to deadline", {"error responses": 7, "failed requests": 3}),
    ('{"summary": {"successRate": 1}, "statusCodeDistribution": {"200": 5, "500": 7}}', {"error responses": 7}),
], ids=["wrk", "hey", "oha"])  # fmt: skip
def test_a_load_tool_s_failures_are_metrics(output, failures):
    metrics = extract(output.encode()).metrics
    found = {metric.name: metric.value for metric in metrics if metric.value and not metric.unit}
    assert found == {name: Decimal(count) for name, count in failures.items()}


def test_a_number_is_seen_on_a_line_that_holds_a_password(shop):
    shop.env["DB_PASSWORD"] = "swordfish"
    steps = "a: 1 ms\n" + "swordfish step: 400 ms\n" * 5
    shop.measure(steps + "swordfish step: 402 ms\n")
    shop.promote()
    report = shop.measure(steps + "swordfish step: 603 ms\n")
    assert report["status"] == "warning"
    assert "swordfish" not in str(report)
    assert not [note for note in shop.vault.rglob("*.md") if "swordfish" in note.read_text()]
