import re
from decimal import Decimal
from pathlib import Path

import frontmatter
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import table

from agmo_bench.commands.judge import judgement_of
from agmo_bench.errors import NoteError
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.pipeline import extract
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Metric, Run
from agmo_bench.report.run_verdict import write_run_verdict
from agmo_bench.report.verdict import verdict_slots
from agmo_bench.settings.place import Place
from agmo_bench.vault.files import decode
from agmo_bench.vault.format.frontmatter import set_properties
from agmo_bench.vault.format.run_note import parse_run, run_note
from agmo_bench.vault.rewrite.note import rewrite

PATH = Path("baseline.md")
CLEAN = table("p50 | 40.0 ms", "p99 | 80 ms", "rate | 5200 req/s")
MARKUP = st.lists(
    st.sampled_from([*"\\|`*_[]()<>%$#=~^&:- a1.한\"'", "<%", "::", "[[", "\\|", "---"]),
    max_size=10,
).map("".join)


def values(text):
    return {
        metric.name: (metric.value, metric.unit)
        for metric in parse_run(decode(PATH, text), PATH).metrics
    }


def body(text):
    return re.sub(r"<!-- agmo-bench wrote .*\n\n?", "", text.split("---\n", 2)[2]).strip()


def note(run, baseline=None):
    comparison = compare_runs(run, baseline)
    return run_note(run, Place(Path(), "shop"), "", (comparison, judgement_of(comparison, None)))


@pytest.mark.parametrize("old, new", [
    pytest.param("| p99 | 80 ms |", "|   **p99** | *80ms*   |", id="emphasis and padding"),
    pytest.param("| p99 | 80 ms |", "| `p99` | `80 ms`", id="code spans"),
    pytest.param("| p99 | 80 ms |", "p99 | 80 ms", id="no outer bars"),
    pytest.param("| p99 |", "| | |\n| p99 |", id="an empty row"),
    pytest.param("| p99 |", "\n| p99 |", id="a blank line"),
    pytest.param("80 ms |", "80 ms | why? | |", id="extra cells"),
    pytest.param("5200", "5,200", id="a thousands comma"),
    pytest.param("40.0", "40,0", id="a decimal comma"),
    pytest.param("## Results", "# RESULTS:\n\nA | in prose.", id="another heading and prose"),
    pytest.param("## Results\n", "", id="no heading"),
    pytest.param("|---|---|\n", "", id="no rule under the header"),
    pytest.param("Metric | Value", "**metric** | VALUE", id="a restyled header"),
    pytest.param("Metric | Value", "지표 | 값", id="a Korean header"),
    pytest.param("| p99 |", "| later | — |\n| gone | N/A |\n| p99 |", id="rows without values"),
    pytest.param("| p99 |", "<!-- | old | 1 ms | -->\n| p99 |", id="a row in a comment"),
    pytest.param("| p99 |", "\n### Tail\n\n| Metric | Value |\n|-|-|\n| p99 |", id="a second table under a subheading"),
    pytest.param("req/s |\n", "req/s |\n\n| Who | When |\n|-|-|\n| me | today |\n", id="an unrelated table"),
    pytest.param("req/s |\n", "req/s |\n\n## Raw Output\n\n```\n## Results\n| Metric | Value |\n|-|-|\n| p99 | soon |\n```\n",
                 id="a table in the raw output"),
    pytest.param("## Results", '---\ncommand: "echo "hi" \\d"\ncontent: x\n---\n## Results', id="invalid frontmatter"),
])  # fmt: skip
def test_a_typed_table_reads_like_a_clean_one(old, new):
    assert old in CLEAN
    assert values(CLEAN.replace(old, new).encode()) == values(CLEAN.encode())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_note_saved_on_windows_reads_the_same(encoding):
    assert values(CLEAN.replace("\n", "\r\n").encode(encoding)) == values(CLEAN.encode())


def test_a_unit_may_stand_in_the_label_the_header_or_a_column():
    for text in (
        table("t_ms | 4"),
        table("t_ms | 4", columns="Metric | Value (ms)"),
        table("t_ms | 4 | ms", columns="Metric | Value | Unit"),
    ):
        assert values(text.encode()) == {"t_ms": (4, "ms")}


@pytest.mark.parametrize("text, words", [
    pytest.param(table("a | 1 ms", "b | soon"), 'line 6: the value of "b"', id="a value that is no number"),
    pytest.param(table("a | 1 ms", "a | 2 ms"), "line 6: a is listed twice", id="a row listed twice"),
    pytest.param(table(" | 2 ms"), "line 5: .* no metric name", id="a row without a name"),
    pytest.param(table("a | 1 ms") + "<<<<<<< HEAD\n", "line 6: .* git conflict", id="a git conflict"),
    pytest.param(table("a | 1 | sideways", columns="Metric | Value | Better"), "line 5: Better", id="an unknown direction"),
    pytest.param(table("a | 1 | -5%", columns="Metric | Value | Threshold"), "line 5: Threshold", id="a negative threshold"),
    pytest.param(table("a | 0,08 s", "b | 1,250 s"), "line 6: .* two ways", id="an ambiguous comma"),
    pytest.param("", "no Results table", id="an empty note"),
    pytest.param(table(), "no values", id="an empty table"),
    pytest.param("---\nbench_format: 2\n---\n" + CLEAN, "bench_format 2", id="a newer format"),
])  # fmt: skip
def test_what_cannot_be_read_names_its_file_and_line(text, words):
    with pytest.raises(NoteError, match=f"baseline.md.*{words}"):
        parse_run(text, PATH)


@given(
    MARKUP | st.text(max_size=12),
    MARKUP | st.text(max_size=12),
    st.decimals(-(10**9), 10**9, places=6),
)
def test_names_commands_and_values_read_back_exactly(name, command, value):
    name = one_line(name) or "m"
    text = note(Run((Metric(name, value, "ms", "lower"),), command=f"x{command}", commit="1234e56"))
    back = parse_run(text, PATH)
    assert (back.metrics[0].name, back.metrics[0].value, back.command, back.commit) == (
        name,
        value,
        f"x{command}",
        "1234e56",
    )
    assert "<%" not in text and frontmatter.loads(text)["bench_commit"] == "1234e56"


@pytest.mark.parametrize("before", [
    pytest.param(None, id="no baseline"),
    pytest.param(("1", "1"), id="two regressions"),
    pytest.param(("10", "10"), id="OK"),
    pytest.param(("99", "0"), id="a gain and a rise from zero"),
    pytest.param(("10", None), id="a new metric"),
])  # fmt: skip
def test_a_verdict_is_rewritten_around_what_a_person_added(before):
    def run(*figures):
        return Run(
            tuple(
                Metric(name, Decimal(x), "ms", "lower")
                for name, x in zip("ab", figures, strict=True)
                if x
            )
        )

    def with_additions(text):
        text = re.sub(r"\n(?=\n> \[!tip\]|\n> Project)", "\n> my line\n", text, count=1)
        text = text.replace("\n\n## Results", "\n\nMy  *words*.\n\n## Results")
        return (
            text.replace("## Regression Report\n\n", "## Regression Report\n\nAbove.\n\n")
            + "\nBelow.\n"
        )

    comparison = compare_runs(run("10", "10"), run("5", "10"))
    old = with_additions(note(run("10", "10"), before and run(*before)))
    new = rewrite(old, write_run_verdict(comparison, judgement_of(comparison, None), None).slots)
    assert body(new) == body(with_additions(note(run("10", "10"), run("5", "10"))))


def test_a_column_added_to_the_report_is_kept():
    run = Run((Metric("a", Decimal(1), "ms", "lower"),))
    text = (
        note(run, run)
        .replace("| Status |", "| Status | Why |")
        .replace("| OK |", "| OK | new disk |")
    )
    comparison = compare_runs(run, Run((Metric("a", Decimal(2), "ms", "lower"),)))
    assert "| ✓ improved | new disk |" in rewrite(
        text, verdict_slots(comparison, judgement_of(comparison, None))
    )


def test_other_properties_keep_their_lines():
    text = "---\n# mine\ntags:\n  - a\nbench_status: ok\nbench_regressions: 1\nx: 'y'\n---\nBody\n"
    changed = set_properties(
        text, {"bench_status": "warning", "bench_regressions": None, "bench_format": 1}
    )
    assert (
        changed
        == "---\n# mine\ntags:\n  - a\nbench_status: \"warning\"\nx: 'y'\nbench_format: 1\n---\nBody\n"
    )


@pytest.mark.parametrize("output", [
    pytest.param(f"t: {'9' * 59} ms", id="59 digits"),
    pytest.param("a\n  mean: 1e99", id="a huge exponent"),
    pytest.param("== ops/sec test ==\nmemory: 5 MB", id="a unit in the heading"),
    pytest.param("9M\tout/h", id="a file name that looks like a rate"),
    pytest.param("n=1 0/s: 0\nt: 1 ms", id="a label that looks like a rate"),
    pytest.param("BenchmarkA-2 9 234 ns/op½", id="a fraction sign in the unit"),
    pytest.param('{"name": "a", "value": 5, "unit": "ms/op!!"}', id="punctuation in the unit"),
    pytest.param("n,rate (K/s)\n1,5", id="a multiplier in the header"),
    pytest.param("rate 3.0 /s, 9 tps, 0 failed", id="several rates on a line"),
    pytest.param("% a 1\nloss: 0.5\n\n% b 2\nloss: 0.6", id="percent signs in headings"),
])  # fmt: skip
def test_what_is_extracted_is_read_back_the_same(output):
    metrics = extract(output.encode()).metrics
    back = parse_run(note(Run(metrics)), PATH).metrics
    assert [(m.name, m.kind, m.si_value) for m in back] == [
        (m.name, m.kind, m.si_value) for m in metrics
    ]


def test_a_unit_in_the_cell_outranks_its_column_s():
    text = table("a | 4 s | ms", "b | 4 | —", columns="Metric | Value | Unit")
    assert values(text.encode()) == {"a": (4, "s"), "b": (4, "")}


@pytest.mark.parametrize("after", [
    pytest.param("\n| Metric | Owner |\n|-|-|\n| p99 | search |\n", id="has no Value column"),
    pytest.param("\n| Setting | Value |\n|-|-|\n| threads | 4 |\n", id="has no Metric column"),
    pytest.param("\n## Last year\n\n| Metric | Value |\n|-|-|\n| p99 | 9 s |\n", id="is in another section"),
])  # fmt: skip
def test_an_unrelated_table_is_no_part_of_the_results(after):
    assert values((CLEAN + after).encode()) == values(CLEAN.encode())


def test_a_quoted_table_is_no_baseline():
    quoted = "## Results\n\n> [!note]- Old\n>\n> | Metric | Value |\n> |-|-|\n> | p99 | 9 s |\n"
    assert [metric.name for metric in parse_run(quoted, Path("2026-01-01.md")).metrics] == ["p99"]
    with pytest.raises(NoteError):
        parse_run(quoted, PATH)


def test_a_bare_limit_takes_the_unit_of_the_value_s_header():
    text = table("wait | — | ≤ 200", columns="Metric | Value (ms) | Limit") + "| p50 | 4 | |\n"
    amount = parse_run(text, PATH).rules["wait"].limit.amount
    assert (amount.value, amount.unit) == (200, "ms")
