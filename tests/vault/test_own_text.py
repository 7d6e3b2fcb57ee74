"""What a person types in a note survives every rewrite, and the note shows one verdict."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, statuses, table

from agmo_bench.commands.judge import judgement_of
from agmo_bench.history.overview import Overview
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Metric, Run
from agmo_bench.report.dashboard import DashboardPage, dashboard_slots
from agmo_bench.report.tables import split_row
from agmo_bench.report.verdict import verdict_slots
from agmo_bench.settings.place import Place
from agmo_bench.vault.baseline import names_with_values, with_provenance, with_values
from agmo_bench.vault.format.index_notes import blank_dashboard
from agmo_bench.vault.format.run_note import blank_baseline, run_note
from agmo_bench.vault.rewrite.note import rewrite

PLACE, PATH = Place(Path("/vault"), "shop"), Path("baseline.md")
STORED = ROOT / "tests/vaults/format-1/shop/benchmarks"


def run(day=1, **values):
    metrics = tuple(
        Metric(name.replace("_", " "), Decimal(value), "ms", "lower")
        for name, value in values.items()
    )
    started = datetime(2026, 1, day, tzinfo=UTC)
    return Run(
        metrics,
        started,
        command=f"./bench.sh {day}",
        commit=f"{day:07}",
        path=Path(f"{started:%F}.md"),
    )


BASELINE = run(p99=80, p99_read=10, size=5, gone=1)
SLOW, FINE = (
    run(2, p99=160, p99_read=30, size=5),
    run(3, p99=81, p99_read=10, size=5, gone=1, extra=2),
)


def judged(current, baseline=BASELINE):
    comparison = compare_runs(current, baseline)
    return comparison, judgement_of(comparison, baseline)


def dashboard(text, *runs):
    page = DashboardPage(None, Overview(runs, runs, judged(runs[-1])[0]), [], [], [])
    return rewrite(text, dashboard_slots(page, f"chart-0000000{len(runs)}.svg"))


def promoted(text, source):
    drop = set(names_with_values(text, PATH)) - {metric.name for metric in source.metrics}
    return with_provenance(
        with_values(text, PATH, source, drop, ""), source, PLACE, source.path.stem
    )


def cleared(text):
    return rewrite(text, verdict_slots(*judged(FINE)))


# Each kind of note as it is first written, and what rewrites it with the other verdict.
NOTES = {
    "run": (run_note(SLOW, PLACE, "```text\n[stdout]\np99: 160 ms\n```", judged(SLOW)), cleared),
    "dashboard": (
        dashboard(blank_dashboard(PLACE), BASELINE, SLOW),
        lambda text: dashboard(text, BASELINE, SLOW, FINE),
    ),
    "released run": ((STORED / "2026-12-25-201308.md").read_text(), cleared),
}
PHRASES = ["{}", "⚠ {}", "{} memory improved by 12%", "**{}**, OK?", "%% {} %%", "[[{}]] 80 ms"]


def body_lines(lines):
    start = lines.index("---", 1) + 1
    return [
        number for number in range(start, len(lines)) if "agmo-bench wrote" not in lines[number]
    ]


def tables_in(lines):
    starts = [
        number - 1
        for number, line in enumerate(lines)
        if re.fullmatch(r"\|[-:| ]+", line) and "-" in line
    ]
    return [
        range(
            start, next(n for n, line in enumerate([*lines, ""]) if n > start and line[:1] != "|")
        )
        for start in starts
    ]


def insert(lines, pick, text):
    lines.insert(pick(body_lines(lines)), pick(["", "> ", "- ", "> - ", "## "]) + text)


def append(lines, pick, text):
    number = pick(
        [
            number
            for number in body_lines(lines)
            if "```" not in lines[number] and "--" not in lines[number]
        ]
    )
    lines[number] += f" {text}"


def type_inside(lines, pick, text):
    spaces = [
        (n, space.start())
        for n in body_lines(lines)
        for space in re.finditer(r" (?![^\[<]*[\]>])", lines[n])
    ]
    number, at = pick([(n, at) for n, at in spaces if at > 1 and lines[n][0] != "#"])
    lines[number] = f"{lines[number][:at]} {text}{lines[number][at:]}"


def move_section(lines, pick, _):
    def headings():
        return [
            n
            for n, line in enumerate(lines)
            if line.startswith("##") and "".join(lines[:n]).count("```") % 2 == 0
        ]

    start = pick(headings())
    stop = next((number for number in headings() if number > start), len(lines))
    section = [*lines[start:stop], ""]
    del lines[start:stop]
    at = pick([*headings(), len(lines)])
    lines[at:at] = section


def relevel(lines, pick, _):
    lines[:] = [
        f"#{line}" if re.match("#{1,4} ", line) and pick([True, False]) else line for line in lines
    ]


def add_column(lines, pick, text):
    rows = pick(tables_in(lines) or [range(0)])
    at, typed_in = (
        pick([1, 2, 9]),
        pick([number for number in rows if number != rows.start + 1] or [0]),
    )
    for number in rows:
        cells = split_row(lines[number])
        cells.insert(at, "---" if number == rows.start + 1 else text if number == typed_in else "")
        lines[number] = f"| {' | '.join(cells)} |"


def reflow(lines, pick, _):
    for number in pick(tables_in(lines) or [()]):
        cells = split_row(lines[number])
        lines[number] = (
            f"| {' | '.join(cell.ljust(14, '-' if '--' in cell else ' ') for cell in cells)} |"
        )


def edited(text, data, edits):
    """The note after some random edits, and the words that were typed."""
    lines = text.split("\n")
    for number, edit in enumerate(
        data.draw(st.lists(st.sampled_from(edits), min_size=1, max_size=6))
    ):
        edit(
            lines,
            lambda choices: data.draw(st.sampled_from(choices)),
            data.draw(st.sampled_from(PHRASES)).format(f"MINE_{number}"),
        )
    text = "\n".join(lines)
    return text, sorted(re.findall(r"MINE_\d", text))


@pytest.mark.parametrize("kind", NOTES)
@given(st.data())
def test_random_edits_survive_and_one_verdict_stands(kind, data):
    note, rewritten = NOTES[kind]
    edits = [insert, append, move_section, relevel, add_column, reflow]
    text, typed = edited(note, data, edits if "released" in kind else [*edits, type_inside])
    once = rewritten(text)
    assert sorted(re.findall(r"MINE_\d", once)) == typed
    assert re.findall(r"\[!(danger|success|warning)\]", once) == ["success"]
    assert rewritten(once) == once


@given(st.data())
def test_random_edits_to_the_baseline_survive_an_update(data):
    text, typed = edited(
        promoted(blank_baseline(PLACE), BASELINE),
        data,
        [insert, append, move_section, add_column, reflow],
    )
    once = promoted(text, SLOW)
    assert sorted(re.findall(r"MINE_\d", once)) == typed
    assert once.count("Taken from the run") == 1 and promoted(once, SLOW) == once


@pytest.mark.parametrize("kind", NOTES)
@pytest.mark.parametrize("old, new, kept", [
    pytest.param(r"> .*p99 degraded.*", r"\g<0>, as expected", "\n> , as expected", id="words after a finding"),
    pytest.param(r"> .*p99 degraded.*", r"\g<0>\n> ⚠ on battery\n> memory improved by 12%",
                 "\n> ⚠ on battery\n> memory improved by 12%\n", id="lines after a finding"),
    pytest.param(r"\[!danger\].*", r"\g<0> (known)", "\n> (known)", id="words after the title"),
    pytest.param(r"\| \*\*p99\*\* \|", r"| **p99** the slow one |", "| p99 the slow one |", id="words in a cell"),
    pytest.param(r"(?m)^#+ ", r"#\g<0>", "\n### ", id="deeper headings"),
])  # fmt: skip
def test_no_figure_of_the_old_verdict_is_left(kind, old, new, kept):
    note, rewritten = NOTES[kind]
    text = rewritten(re.sub(old, new, note))
    assert kept in text and not re.search(r"danger|REGRESSION|degraded|\+100\.0%|22\.9", text)


def test_a_retitled_callout_is_no_second_verdict():
    text = cleared(re.sub(r"\[!danger\].*", "[!danger] Expected since the move", NOTES["run"][0]))
    assert "[!danger]" not in text and "Expected since" in text


def test_a_pasted_copy_of_the_report_is_not_rewritten():
    note = NOTES["run"][0]
    report = re.search(r"\| Metric \| Baseline(?:.+\n)+", note)[0]
    copy = f"## Before the fix\n\nIt said that p99 degraded by 100.0%.\n\n{report}\n"
    assert copy in cleared(note.replace("## Command", f"{copy}## Command"))


def test_a_remark_on_a_row_outlasts_the_row_and_finds_it_again():
    def with_metrics(text, *names):
        values = run(**dict.fromkeys(names, 1))
        return rewrite(text, verdict_slots(*judged(values, values)))

    text = with_metrics(NOTES["run"][0], "a", "b").replace(
        "| b | 1 ms | 1 ms | 0.0% | OK |", "| b | 1 ms | 1 ms | 0.0% | OK flaky |"
    )
    text = with_metrics(text, "a")
    assert "| b | | | | flaky |" in text
    assert (
        with_metrics(text, "a", "b").count("| b |")
        == with_metrics(text, "a", "b").count("| OK flaky |")
        == 1
    )


@pytest.mark.parametrize("damage", [
    pytest.param(lambda text: re.sub("<!-- agmo-bench wrote.*", "", text), id="a lost record"),
    pytest.param(lambda text: text + "\n```\n", id="an open fence"),
])  # fmt: skip
def test_a_lost_record_or_an_open_fence_doubles_nothing(damage):
    once = cleared(damage(NOTES["run"][0]))
    assert (
        "[!danger]" not in once
        and once.count("| Metric | Baseline |") == 1
        and cleared(once) == once
    )


def test_an_update_keeps_remarks_rows_and_code(shop):
    shop.measure("p99: 80 ms\nold: 1 ms\nowned: 2 ms\nnamed: 3 ms")
    shop.promote()
    for old, new in (
        ("| p99 | 80 ms |", "%% agreed %% | p99 | 80 ms (the SLO) |"),
        (
            "| owned | 2 ms | lower (auto) | |",
            "| owned | 2 ms | lower (auto) | 25% |\n| cold start | N/A | lower | |",
        ),
        ("| named |", "| named by me |"),
        ("## Command\n", "## Command\n\n```sh\nstart the database\n```\n"),
    ):
        shop.edit(shop.baseline, old, new)
    shop.write("faster.txt", "p99: 70 ms")
    shop("run", "cat faster.txt")
    shop.promote()
    text = shop.baseline.read_text()
    kept = (
        "| %% agreed %% p99 | 70 ms (the SLO) |",
        "| owned | — | lower (auto) | 25% |",
        "| cold start | N/A |",
        "| named by me | — |",
    )
    assert [
        part for part in (*kept, "start the database", "$ cat faster.txt") if part not in text
    ] == []
    assert "| old |" not in text and "output.txt" not in text
    assert statuses(shop.json("compare")) == {"p99": "ok"}


@pytest.mark.parametrize("row, code", [
    pytest.param("%% agreed %% | p99 | 80 ms |", 3, id="judged after an Obsidian comment"),
    pytest.param("<!-- a | b --> | p99 | 80 ms |", 3, id="judged after an HTML comment"),
    pytest.param("| p99 %% why %% | 80 ms <!-- SLO --> |", 3, id="judged with comments in cells"),
    pytest.param("| _p99_ | 80 ms |", 3, id="judged in italics"),
    pytest.param("| __p99__ | 80 ms |", 3, id="judged in bold"),
    pytest.param("| ~~p99~~ | 80 ms |", 3, id="judged when struck through"),
    pytest.param("| [[Latency\\|p99]] | 80 ms |", 3, id="judged as a wikilink"),
    pytest.param("| [p99](https://example.invalid)[^1] | 80 ms |", 3, id="judged as a link with a footnote"),
    pytest.param("\n## Tail\n\n| p99 | 80 ms |", 3, id="judged under another heading"),
    pytest.param("| p99 || 80 ms |", 1, id="refused with a doubled bar"),
    pytest.param("| | | p99 | 80 ms |", 1, id="refused with empty cells first"),
    pytest.param("| p99 | - | 80 ms |", 1, id="refused with a dash before the value"),
    pytest.param("\n> [!note]\n> | p99 | 0.08 s |", 1, id="refused in a callout"),
    pytest.param("\n## Tail\n\n| Metric | Target |\n|-|-|\n| p99 | 80 ms |", 1, id="refused without a Value column"),
    pytest.param("```\n| p99 | 80 ms |", 1, id="refused in an open fence"),
    pytest.param('| <b class="x">p99</b> | 80 ms |', 3, id="judged in an HTML tag"),
    pytest.param("| p99 ||| 80 ms |", 1, id="refused with a tripled bar"),
    pytest.param("| p99 80 ms |", 1, id="refused without a bar"),
    pytest.param("> | p99 | 80 ms |", 1, id="refused in a quote"),
    pytest.param("# | p99 | 80 ms |", 1, id="refused in a heading"),
    pytest.param("<!-- open | p99 | 80 ms |\n\n<!-- later -->", 1, id="refused in an open comment"),
    pytest.param("<!-- two\nlines --> | p99 | 80 ms |", 1, id="refused after a comment of two lines"),
])  # fmt: skip
def test_a_row_is_judged_or_refused(shop, row, code):
    shop.write(shop.baseline, table("size | 1 MB") + row + "\n")
    report = shop.measure("size: 1 MB\np99: 160 ms")
    assert report["exit"] == code and (code == 3 or "baseline.md, line" in report["error"])


def test_a_dated_note_of_a_person_is_no_run(shop):
    shop.write(shop.baseline, table("p99 | 80 ms"))
    shop.measure("p99: 160 ms")
    text = "# Goals\n\n| Metric | Value |\n|---|---|\n| p99 | 50 ms |\n"
    note = shop.write(shop.folder / "2999-12-28 planning.md", text)
    shop("watch", "--once")
    report = shop.json("compare")
    assert (report["exit"], report["warnings"], note.read_text()) == (3, [], text)
    shop.write(shop.folder / "2026-01-05 with the cache.md", table("p99 | 70 ms"))
    assert len(shop.json("history")["series"][0]["points"]) == 2


def test_a_run_from_the_future_is_named_and_hides_no_later_one(shop):
    shop.write(shop.baseline, table("p99 | 80 ms"))
    early = shop.write(
        shop.folder / f"{datetime.now(UTC) + timedelta(days=9):%F}.md", table("p99 | 80 ms")
    )
    assert early.stem in shop.json("compare")["warnings"][0]
    shop.measure("p99: 160 ms")
    shop("watch", "--once")
    report = shop.json("compare")
    assert report["exit"] == 3 and early.stem in report["warnings"][0]
    assert "[!danger]" in (shop.folder / "dashboard.md").read_text()


def test_a_row_that_is_meant_to_be_off_is_no_error(shop):
    rows = ("size | 1 MB", "a | N/A | lower | 5 ms", "b | | lower | 25%")
    shop.write(
        shop.baseline,
        table(*rows, columns="Metric | Value | Better | Threshold") + "<!-- | c | 5 ms | -->\n",
    )
    assert shop.measure("size: 1 MB\na: 9 ms\nb: 9 ms\nc: 9 ms")["status"] == "ok"


@pytest.mark.parametrize("sentence", [
    pytest.param("\nTold Bob that p99 degraded by 100.0% today.", id="it quotes the finding"),
    pytest.param("> p99 was degraded by the GC by 100.0% or so", id="it shares the finding's words"),
])  # fmt: skip
def test_a_sentence_of_a_persons_own_keeps_all_its_words(sentence):
    assert sentence in cleared(NOTES["run"][0].replace("> - p99 degraded by 100.0%", sentence))


def test_a_new_verdict_goes_below_a_callout_that_a_person_rewrote():
    assert "> [!bug] Known\n\n> [!success]" in cleared(
        re.sub(r"\[!danger\].*", "[!bug] Known", NOTES["run"][0])
    )


def test_a_note_that_the_first_release_rewrote_since_has_one_verdict():
    record = re.search("<!-- agmo-bench wrote.*", NOTES["run"][0])[0]
    text = cleared(f"{NOTES['released run'][0]}\n{record}\n")
    assert (
        text.split("<!-- agmo-bench wrote")[0]
        == cleared(NOTES["released run"][0]).split("<!-- agmo-bench wrote")[0]
    )
