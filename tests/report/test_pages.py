"""What a person sees of a run: its first screen, its figures and its charts."""

import re
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agmo_bench.judge.families import find_families
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Baseline, Metric, Run, Verdict
from agmo_bench.report.comparison import comparison_report
from agmo_bench.report.formatting import format_readable
from agmo_bench.report.parameter_chart import parameter_chart
from agmo_bench.report.svg import distinct_titles
from agmo_bench.report.tables import display_width
from agmo_bench.report.terminal import report_text
from agmo_bench.settings.place import Place
from agmo_bench.vault.format.output import read_stream_blocks
from agmo_bench.vault.format.run_note import parse_run, run_note

LONG = "tests/benchmarks/test_serialisation.py::test_round_trip"


@pytest.mark.parametrize(("names", "marks"), [
    pytest.param([f"{LONG}[{word}] time" for word in ("json", "yaml")], ["json", "yaml"], id="near the end"),
    pytest.param([f"{LONG}[{word}]{LONG} time" for word in ("json", "yaml", "yarn")], ["json", "yaml", "yarn"],
                 id="in the middle"),
    pytest.param([f"{'지연 시간 ' * 9}{word}{' 지연 시간' * 9}" for word in ("읽기", "쓰기")], ["읽기", "쓰기"], id="wide characters"),
    pytest.param([f"{LONG}{a}{LONG}{b}{LONG}" for a in "12" for b in "34"], ["3", "4", "3", "4"], id="in two places"),
])  # fmt: skip
def test_shortened_titles_keep_what_tells_them_apart(names: list[str], marks: list[str]) -> None:
    titles = distinct_titles(names, 40)
    assert len(set(titles)) == len(names)
    assert all(display_width(title) <= 40 for title in titles)
    assert all(mark in title for mark, title in zip(marks, titles, strict=True))


def sweep(slow=()):
    """Three sizes of several benchmarks."""
    return "".join(
        f"{name}/{size}: {1240 * size * (2 if f'{name}/{size}' in slow else 1)} ns\n"
        for name in ("sort", "scan", "join", "load", "save", "pack")
        for size in (10, 100, 1000)
    )


def in_sight(note):
    return re.sub(r"(?m)^> \[!note\]- .*\n(?:>.*\n)*", "", note.read_text()).partition(
        "## Results"
    )[0]


@pytest.mark.parametrize(("values", "unit", "texts"), [
    pytest.param(["1240000", "1530000"], "ns", ["1.24 ms", "1.53 ms"], id="ns as ms"),
    pytest.param(["1240000", "1243000"], "ns/op", ["1.240 ms/op", "1.243 ms/op"], id="close values get more digits"),
    pytest.param(["0.000042", "0"], "s", ["42.0 µs", "0.0 µs"], id="beside a zero"),
    pytest.param(["80.0", "98.3"], "ms", ["80.0 ms", "98.3 ms"], id="already readable"),
    pytest.param(["20480"], "KiB", ["20.0 MiB"], id="KiB as MiB"),
    pytest.param(["25000000"], "B/s", ["25.0 MB/s"], id="bytes a second"),
    pytest.param(["25000"], "Mb/s", ["25000 Mb/s"], id="an ambiguous unit stays"),
    pytest.param(["123456789"], "", ["123,456,789"], id="a count gets commas"),
])  # fmt: skip
def test_both_sides_are_shown_in_one_readable_unit(values, unit, texts):
    assert format_readable(list(map(Decimal, values)), unit) == texts


def test_names_that_differ_in_a_number_are_one_family():
    names = [
        "BM_x/64/2",
        "BM_x/8/2",
        "BM_x/512/2",
        "BM_x/8/4",
        "t[1k] time",
        "t[64] time",
        "p50",
        "p99",
        "n=2",
        "n=1",
    ]
    found = find_families(Verdict("ok", Metric(name, Decimal(1)), None) for name in names)
    assert [(family.title, [member.label for member in family.members]) for family in found] == [
        ("BM_x/N/2", ["8", "64", "512"]),
        ("t[N] time", ["64", "1k"]),
        ("n=N", ["1", "2"]),
    ]


@given(
    st.lists(
        st.tuples(*[st.sampled_from(["0", "-3", "1", "1.0001", "1e-9", "7e15"])] * 2),
        min_size=3,
        max_size=3,
    )
)
def test_any_values_make_a_chart(pairs):
    before, now = (
        Run(
            tuple(
                Metric(f"a<b/{8**n}", Decimal(pair[side]), "ns", "lower")
                for n, pair in enumerate(pairs)
            )
        )
        for side in (0, 1)
    )
    chart = parameter_chart(find_families(compare_runs(now, before).verdicts), "baseline")
    heights = [
        float(dot.attrib["cy"]) for dot in ElementTree.fromstring(chart).iterfind("{*}circle")
    ]
    assert heights
    assert all(44 <= height <= 134 for height in heights)


def test_a_long_note_shows_what_moved_and_stays_true(shop):
    shop.measure(sweep())
    shop.promote()
    note = Path(shop.measure(sweep(slow=["scan/1000"]))["note"])
    assert "| **scan/1000** | 1.24 ms | 2.48 ms |" in in_sight(note)
    assert "sort/10" not in in_sight(note)
    assert "\n| scan/1000 | 2480000 ns |" in note.read_text()
    (chart,) = shop.folder.rglob("parameters-*.svg")
    assert "scan/N" in chart.read_text()

    shop.edit(note, "> | sort/100 |", "> | sort/100 KEEP_A |")
    shop.edit(note, "17 OK\n", "17 OK KEEP_B\n> KEEP_C\n")
    for old, new, status in (
        ("scan/1000 | 1240000", "scan/1000 | 2480000", "success"),
        ("join/10 | 12400", "join/10 | 6200", "danger"),
    ):
        shop.edit(shop.baseline, old, new)
        shop("watch", "--once")
        text = note.read_text()
        assert re.findall(r"\[!(danger|success)\]", text) == [status]
        assert ("Next step" in text) == (status == "danger")
        assert sorted(re.findall(r"KEEP_\w", text)) == ["KEEP_A", "KEEP_B", "KEEP_C"]
        assert len(re.findall(r"(?m)^(?:> )?\| \**\w+/\d+.*% \|", text)) == 18
    (chart,) = shop.folder.rglob("parameters-*.svg")
    assert "join/N" in chart.read_text()
    assert chart.name in text


def test_folded_output_is_inert_and_read_back_whole(shop):
    output = (
        "p99: 80 ms\n"
        + "=\n\n> ```\n\t<% x %>\n## Results\n| Metric | Value |\n<!-- agmo-bench read x -->\n" * 5
    )
    shop.measure(output)
    (note,) = shop.runs()
    assert "lines of output\n>\n> ````text\n> [stdout]\n" in note.read_text()
    assert "<%" not in note.read_text()
    shop.promote()
    assert read_stream_blocks(shop.baseline.read_text()) == read_stream_blocks(note.read_text())
    assert read_stream_blocks(note.read_text())["stdout"].split() == output.split()


def test_folded_samples_are_read_back():
    samples = tuple(map(Decimal, range(1000, 1200)))
    side = Run((Metric("p99", Decimal(1100), "ms", samples=samples),), commit="a" * 40)
    text = run_note(
        side.with_evidence(method="pairs", reference=Baseline.of(side)),
        Place(Path("/vault"), "shop"),
        "",
        None,
    )
    assert "> [!note]- The samples" in text
    run = parse_run(text, Path("2026-01-05.md"))
    assert run.metrics[0].samples == run.reference.metrics[0].samples == samples


def test_the_terminal_has_five_blocks_and_the_next_steps():
    before, now = (
        Run(
            tuple(Metric(name, Decimal(value), "ms", "lower") for name in "abcdefg"),
            command="./b 1",
            commit=commit * 40,
        )
        for value, commit in ((1, "a"), (2, "b"))
    )
    text = report_text(comparison_report("shop", compare_runs(now, before), name="my api"))
    assert (text.count("REGRESSION DETECTED"), text.count("  baseline: ")) == (7, 5)
    assert "agmo-bench bisect './b 1' --good aaaaaaaaaa --name 'my api'" in text
