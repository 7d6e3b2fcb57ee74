"""A row follows its number: a name typed over, and a row added with the value as printed."""

import shutil
from itertools import product

import pytest
from support import statuses, table

PROSE = "p99: {} ms\nwe got through stage 3 with a checksum of {} at last\n"


def baseline_of(shop, output, *rows, options=()):
    """Promote a run, and add rows to the baseline as a person would."""
    shop.measure(output, *options)
    shop.promote()
    added = "".join(f"\n| {row} |" for row in rows)
    shop.edit(shop.baseline, "\n\n> [!tip]", f"{added}\n\n> [!tip]")


def warnings_of(report):
    return " ".join(report["warnings"])


def value_of(report, name):
    return next(metric["value"] for metric in report["metrics"] if metric["name"] == name)


def test_typed_rows_hold_through_updates_repeats_and_edits_with_only_the_baseline_left(shop):
    baseline_of(shop, PROSE.format(80, 4711), "widgets | 4711 | higher")
    shop.edit(shop.baseline, "| p99 |", "| checkout tail |")
    shop.runs()[0].unlink()
    before = shop.baseline.read_text()
    report = shop.measure(PROSE.format(100, 4000))
    assert statuses(report) == {"checkout tail": "regression", "widgets": "regression"}
    assert "p99: 100 ms" in warnings_of(report) and "checksum of 4000" in warnings_of(report)
    assert shop.baseline.read_text() == before
    shop.promote()
    shop.runs()[0].unlink()
    shop.edit(shop.baseline, "| widgets | 4000", "| widgets | 2000")
    report = shop.measure(PROSE.format(100, 2100), "--runs", 2)
    assert (statuses(report), report["warnings"]) == ({"checkout tail": "ok", "widgets": "ok"}, [])
    shop.edit(shop.baseline, "| widgets |", "| gadgets |")
    shop.edit(shop.baseline, "| 2000", "| 4000")
    assert statuses(shop.measure(PROSE.format(100, 2100)))["gadgets"] == "regression"


def test_typed_rows_hold_in_ab_paired_runs_and_bisect(shop):
    good = shop.commit(result=PROSE.format(80, 4711))
    shop("run", "cat result")
    shop.promote()
    shop.edit(shop.baseline, "| p99 |", "| widgets | 4711 | higher |\n| tail |")
    shop.write("other", PROSE.format(80, 1000))
    expected = {"tail": "ok", "widgets": "regression"}
    assert statuses(shop.json("ab", "cat result", "cat other")) == expected
    bad = shop.commit(result=PROSE.format(80, 1000))
    shop.commit()
    assert statuses(shop.json("run", "cat result", "--paired")) == expected
    assert shop.json("bisect", "cat result", "--good", good)["commit"] == bad


def test_compare_and_update_baseline_follow_in_a_run_from_before_the_edit(shop):
    baseline_of(shop, PROSE.format(80, 4711))
    shop.measure(PROSE.format(100, 4000))
    shop.edit(shop.baseline, "| p99 |", "| widgets | 4711 | higher |\n| tail |")
    assert statuses(shop.json("compare")) == {"tail": "regression", "widgets": "regression"}
    shop.promote()
    report = shop.measure(PROSE.format(100, 4000))
    assert (statuses(report), report["warnings"]) == ({"tail": "ok", "widgets": "ok"}, [])


def test_a_row_is_followed_if_its_value_is_edited_before_any_update(shop):
    baseline_of(shop, PROSE.format(80, 4711), "widgets | 4711 | higher")
    shop.measure(PROSE.format(80, 4711))
    shop.edit(shop.baseline, "| 4711 |", "| 9000 |")
    assert statuses(shop.measure(PROSE.format(80, 4711)))["widgets"] == "regression"


def test_updating_one_row_and_undoing_keep_the_positions(shop):
    baseline_of(shop, PROSE.format(80, 4711), "widgets | 4711 | higher")
    shop.measure(PROSE.format(80, 5000))
    shop.promote("--metric", "widgets")
    shop.measure(PROSE.format(80, 100))
    shop.promote()
    previous = max((shop.folder / "_baselines").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    shop.promote(previous.stem)
    report = shop.measure(PROSE.format(80, 4400))
    assert (statuses(report), report["warnings"]) == ({"p99": "ok", "widgets": "regression"}, [])


@pytest.mark.parametrize("options", [
    pytest.param(("--no-raw",), id="--no-raw"),
    pytest.param(("--only", "p99"), id="--only"),
])  # fmt: skip
def test_a_rename_needs_no_output_and_outlives_a_filter(shop, options):
    baseline_of(shop, "p99: 80 ms\n", options=options)
    shop.edit(shop.baseline, "| p99 |", "| tail |")
    for only in ("p99", "tail"):
        assert statuses(shop.measure("p99: 99 ms\np50: 1 ms\n", "--only", only)) == {
            "tail": "regression"
        }


def test_the_wall_time_row_can_be_renamed(shop):
    baseline_of(shop, "p99: 80 ms\n", options=["--time"])
    shop.edit(shop.baseline, "| wall time |", "| build |")
    assert set(statuses(shop.measure("p99: 80 ms\n"))) == {
        "p99",
        "build",
        "cpu time",
        "peak memory",
    }


def test_a_value_that_fits_several_numbers_or_none_is_explained(shop):
    output = "p99: 80 ms\nwe shipped 17 of them on the way\nand then we lost 17 of those again\n"
    baseline_of(shop, output, "parcels | 17", "others | 81 ms", options=["--only", "p99"])
    report = shop.measure(output)
    assert statuses(report).items() >= {
        ("p99", "ok"),
        ("parcels", "missing"),
        ("others", "missing"),
    }
    assert all(
        words in warnings_of(report)
        for words in ("several numbers", "we shipped 17", "we lost 17", "no number")
    )
    shop.edit(shop.baseline, "| parcels |", "| lost parcels |")
    assert value_of(shop.measure(output.replace("lost 17", "lost 30")), "lost parcels") == 30


def test_the_nearest_figures_are_ordered_across_units(shop):
    output = "p99: 80 ms\nload: 300 ms\nbuild: 1 s\n"
    baseline_of(shop, output, "others | 990 ms", options=["--only", "p99"])
    assert "the nearest without a row: build 1 s, load" in warnings_of(shop.measure(output))


def test_a_row_takes_no_figure_that_another_has(shop):
    baseline_of(shop, "p99: 80 ms\np50: 40 ms\n", "copy | 40 ms")
    shop.edit(shop.baseline, "| 80 ms", "| 40 ms")
    assert statuses(shop.measure("p50: 40 ms\n")) == {
        "p99": "missing",
        "p50": "ok",
        "copy": "missing",
    }


def sentence(value, stage=3):
    return f"we got through stage {stage} with a checksum of {value} at last\n"


@pytest.mark.parametrize(
    "before, moved, gone",
    [
        (sentence(4711) + sentence(12, 4), sentence(5, 2) + sentence(9000), sentence(4711, 4)),
        (f"East:\n{sentence(4711)}West:\n{sentence(12)}", f"West:\n{sentence(1)}East:\n{sentence(9000)}", f"East:\nWest:\n{sentence(4711)}"),
        (f"East:\n{sentence(4711)}", f"East:\n{sentence(9000)}West:\n{sentence(1)}", f"West:\n{sentence(4711)}"),
        (
            f"Trying size 10\n{sentence(4711)}Trying size 20\n{sentence(12)}",
            f"Trying size 5\n{sentence(1)}Trying size 10\n{sentence(9000)}",
            f"Trying size 20\n{sentence(4711)}Trying size 40\n{sentence(12)}",
        ),
        (f"East\n  Reads\n    {sentence(4711)}", f"East\n  Reads\n    {sentence(9000)}", f"West\n  Reads\n    {sentence(4711)}"),
        (sentence(4711, 0.5) + sentence(12, 0.9), sentence(1, 0.1) + sentence(9000, 0.5), sentence(4711, 0.7) + sentence(12, 0.9)),
        (f"Go\n{sentence(4711)}Oops\n{sentence(12, 4)}", f"Go\n{sentence(9000)}", f"Go\n{sentence(4711, 4)}"),
        (sentence(4711), f"{sentence(9000)}the sun rose for 12 at last\n", "the sun rose for 4711 at last\n"),
        (sentence(12) + sentence(4711), sentence(1) + sentence(9000), sentence(4711)),
    ],
    ids=["parameter", "heading", "only heading", "count in a heading", "outer heading", "fraction", "stray line", "same last word", "order"],
)  # fmt: skip
def test_a_number_is_told_from_its_neighbours(shop, before, moved, gone):
    baseline_of(shop, f"p99: 80 ms\n{before}", "widgets | 4711 | lower", options=["--only", "p99"])
    assert value_of(shop.measure(f"p99: 80 ms\n{moved}"), "widgets") == 9000
    assert statuses(shop.measure(f"p99: 80 ms\n{gone}"))["widgets"] == "missing"


def test_a_bare_value_keeps_the_unit_that_it_was_printed_in(shop):
    output = "p99: 80 ms\nWARNING: a full 900 ms went by unnoticed\n"
    baseline_of(shop, output, "lost | 900 | lower")
    assert value_of(shop.measure(output.replace("900 ms", "1.2 s")), "lost") == 1200


def test_a_row_can_follow_a_number_that_a_tools_reader_leaves_out(shop):
    output = "BenchmarkSort-8   \t  {} \t  1200 ns/op\nPASS\n"
    baseline_of(shop, output.format(98765), "iterations | 98765 | higher")
    assert statuses(shop.measure(output.format(50000)))["iterations"] == "regression"


def test_a_row_in_the_middle_of_a_long_output_needs_the_attachment_only_once(shop):
    # No two lines are alike, so the note has no room for the unusual ones.
    log = "".join(
        f"waiting for {''.join(name)} to answer\n" for name in product("bcdfghjklm", repeat=4)
    )
    output = f"p99: 80 ms\n{log}half way we had seen {{}} of them\n{log}{sentence('{}')}"
    baseline_of(shop, output.format(555, 4711), "middle | 555 | higher", "end | 4711 | higher")
    attachments = shutil.move(shop.folder / "_attachments", shop.root / "away")
    report = shop.measure(output.format(100, 100), "--no-save")
    assert statuses(report) == {"p99": "ok", "middle": "missing", "end": "regression"}
    assert "middle is left out" in warnings_of(report)
    shutil.copytree(attachments, shop.folder / "_attachments", dirs_exist_ok=True)
    shop.measure(output.format(100, 100))
    shop.promote()
    shutil.rmtree(shop.folder / "_attachments")
    assert statuses(shop.measure(output.format(50, 100))) == {
        "p99": "ok",
        "middle": "regression",
        "end": "ok",
    }


def test_no_secret_is_kept_or_shown_with_a_position(shop):
    shop.env["DB_PASSWORD"] = "swordfish"
    output = "p99: 80 ms\nas swordfish we got through with a checksum of 4711 at last\n"
    baseline_of(shop, output, "widgets | 4711")
    report = shop.measure(output)
    shop.promote()
    assert statuses(report)["widgets"] == "ok"
    assert "swordfish" not in warnings_of(report) + "".join(
        path.read_text() for path in shop.vault.rglob("*.md")
    )


def test_text_typed_in_the_baselines_output_survives(shop):
    baseline_of(shop, PROSE.format(80, 4711))
    shop.edit(shop.baseline, "at last\n", "at last\nmy remark\n")
    shop.measure(PROSE.format(80, 5000))
    shop.promote()
    shop.edit(shop.baseline, "| p99 |", "| widgets | 5000 | higher |\n| p99 |")
    assert "my remark" in shop.baseline.read_text()
    assert statuses(shop.measure(PROSE.format(80, 10)))["widgets"] == "regression"


def test_a_damaged_record_is_an_error(shop):
    baseline_of(shop, "p99: 80 ms\n")
    shop.edit(shop.baseline, '"reader":', '"positions":{"p99":{"spots":[]}},"reader":')
    assert "damaged" in shop.measure("p99: 80 ms\n")["error"]


def write_released_baseline(shop, output, *rows, samples=()):
    """Write a run and its baseline as version 0.1 did, with the output only in the run."""
    started = 'bench_format: 1\nbench_started: "2026-01-05T10:00:00.000+00:00"\n'
    results = table(*(f"{row} | lower (auto)" for row in rows), columns="Metric | Value | Better")
    repeats = ""
    if samples:
        repeats = table(*samples, columns="Metric | Unit | Samples").replace("Results", "Samples")
    raw = f"## Raw Output\n\n```text\n[stdout]\n{output}```\n"
    shop.write(shop.folder / "2026-01-05.md", f"---\n{started}---\n{results}\n{repeats}\n{raw}")
    promoted = 'bench_source: "2026-01-05"\nbench_promoted: "2026-01-05T11:00:00.000+00:00"\n'
    shop.write(shop.baseline, f"---\n{started}{promoted}---\n{results}")


@pytest.mark.parametrize(
    "output, before, after, rows, samples, expected",
    [
        ("read: {} ms\nwrite: {} ms\n", (5, 5), (5, 9), ["old write | 5 ms", "old read | 5 ms"], [], {"old write": 9, "old read": 5}),
        ("read: {} ms\nwrite: {} ms\n", (5, 5), (5, 9), ["first | 5 ms", "second | 5 ms"], [], {"first": 5, "second": 9}),
        ("read: {} ms\nwrite: {} ms\n", (5, 7), (6, 9), ["read | 7 ms"], [], {"read": 9}),
        ("read: {} ms\n", (5,), (9,), ["read | 5"], [], {"read": 9}),
        ("read: {} ms\n", (5,), (9,), ["old | 4 ms"], ["old | ms | 3 4 5"], {"old": 9}),
        ("a time: {} ms\nb time: {} ms\nc time: {} ms\n", (1, 2, 4), (7, 2, 8), ["time | 2 ms"], ["time | ms | 1 2 4"], {"time": 7}),
        (sentence("{}") * 3, (101, 205, 309), (900, 1, 800), ["sum | 205"], ["sum | | 101 205 309"], {"sum": 800}),
    ],
    ids=["words", "order", "name reused", "unit", "several runs", "median split", "median dropped"],
)  # fmt: skip
def test_a_released_baseline_goes_on_judging_its_figures(
    shop, output, before, after, rows, samples, expected
):
    write_released_baseline(shop, output.format(*before), *rows, samples=samples)
    report = shop.measure(output.format(*after))
    assert {name: value_of(report, name) for name in expected} == expected
    assert report["status"] == "regression"
    shop.promote()
    for run in shop.runs():
        run.unlink()
    report = shop.measure(output.format(*after))
    assert {statuses(report)[name] for name in expected} == {"ok"}
    assert "follows" not in warnings_of(report)


def test_a_row_of_version_0_1_follows_its_figure_after_its_value_is_edited(shop):
    write_released_baseline(shop, "read: 5 ms\nwrite: 7 ms\n", "old | 5 ms")
    shop.edit(shop.baseline, "| 5 ms", "| 7 ms")
    assert value_of(shop.measure("read: 6 ms\nwrite: 7 ms\n"), "old") == 6


def test_a_released_baseline_without_its_run_says_so(shop):
    write_released_baseline(shop, "read: 5 ms\nwrite: 7 ms\n", "old | 5 ms", "write | 7 ms")
    shop.runs()[0].unlink()
    report = shop.measure("read: 5 ms\nwrite: 7 ms\n")
    assert statuses(report)["old"] == "missing"
    assert "Restore" in warnings_of(report)


def test_a_line_under_another_section_is_another_metric(shop):
    output = "size: 9 kB\n{}:\n  Reads:\n    p99: 5 ms\n"
    baseline_of(shop, output.format("SQLite"))
    assert sorted(statuses(shop.measure(output.format("Postgres"))).values()) == [
        "missing",
        "new",
        "ok",
    ]


def test_an_output_that_was_deleted_comes_back_with_the_next_update(shop):
    baseline_of(shop, "p99: 80 ms\n")
    shop.edit(shop.baseline, "```text\n[stdout]\np99: 80 ms\n```\n", "")
    shop.promote()
    assert "[stdout]\np99: 80 ms" in shop.baseline.read_text()


def test_a_released_row_with_a_unit_inside_its_name_keeps_it(shop):
    shop.write(shop.baseline, table("Reply time [ms] response | 4.1 ms"))
    report = shop.measure("Reply time [ms]: response 6.2 transfer 0.5\n")
    assert statuses(report)["Reply time [ms] response"] == "regression"
