"""An update, a rename or a formatter never moves what a person set."""

import re
import sys
import textwrap
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import statuses, table

from agmo_bench.commands.promote import _with_the_same_limits
from agmo_bench.errors import BenchError
from agmo_bench.model import Metric, Run
from agmo_bench.system.worktree import worktree
from agmo_bench.units import to_si
from agmo_bench.vault.baseline import with_rows_renamed, with_values
from agmo_bench.vault.format.run_note import parse_run

BASELINE = Path("baseline.md")
UNITS = st.sampled_from(["ns", "us", "ms", "s"])


@given(
    st.sampled_from(["Unit column", "Value title", "Limit title", "cell"]),
    UNITS,
    UNITS,
    st.sampled_from(["", "≤ ", "> "]),
    st.sampled_from(["", "50%", "50", "3 ms"]),
    st.sampled_from(["lower", "higher"]),
)
def test_no_update_changes_what_a_limit_or_a_threshold_means(
    where, unit, new_unit, sign, threshold, new_direction
):
    def only(*places):
        return unit if where in places else ""

    titles = [f"Value ({unit})" if only("Value title") else "Value", "Unit", "Better", "Threshold"]
    titles.append(f"Limit ({unit})" if only("Limit title") else "Limit")
    value = f"950 {only('Limit title', 'cell')}"
    cells = [value, only("Unit column"), "lower (auto)", threshold, f"{sign}1200 {only('cell')}"]
    text = table(" | ".join(["build", *cells]), columns=" | ".join(["Metric", *titles]))
    old = parse_run(text, BASELINE)

    measured = Metric("build", Decimal("1.05"), new_unit, new_direction)
    updated = with_values(text, BASELINE, Run((measured,)), (), "")
    new = parse_run(_with_the_same_limits(updated, BASELINE, old), BASELINE)
    assert new.rules == old.rules
    assert to_si(new.metrics[0].value, new.metrics[0].unit) == to_si(measured.value, new_unit)


def test_a_value_is_written_in_its_rows_unit_and_a_comment_there_stays(shop):
    shop.write(shop.baseline, table("build | 950 | ms %% wall %%", columns="Metric | Value | Unit"))
    shop.measure("build: 1.05 s")
    shop.promote()
    assert "| build | 1050 ms | ms %% wall %% |" in shop.baseline.read_text()


@pytest.mark.parametrize(
    "cell", ["**80 ms** (warm)", "`80 ms` (warm)", "_80 ms_ (warm)", "**80** ms"]
)
def test_emphasis_may_cover_the_figure_alone(cell):
    (metric,) = parse_run(table(f"p99 | {cell}"), BASELINE).metrics
    assert (metric.value, metric.unit) == (80, "ms")


@pytest.fixture
def regressed(shop):
    shop.measure("p99: 80 ms")
    shop.promote()
    shop.measure("p99: 160 ms")
    return shop


def test_a_linked_baseline_stays_a_link(regressed):
    inside = regressed.baseline.rename(regressed.vault / "Budget.md")
    regressed.baseline.symlink_to(inside)
    regressed.promote()
    assert regressed.baseline.is_symlink() and "160 ms" in inside.read_text()

    inside.symlink_to(inside.rename(regressed.cwd / "budget.md"))
    done = regressed("update-baseline", "--yes")
    assert (done.returncode, "symbolic link" in done.stderr) == (1, True)


def test_a_baseline_named_in_capitals_is_not_taken_for_a_missing_one(regressed):
    regressed.baseline.rename(regressed.folder / "Baseline.md")
    report = regressed.json("compare")
    assert report["exit"] == 3 or "Baseline.md" in report["error"]  # some file systems ignore case


def test_a_title_that_ends_in_a_number_is_no_conflict_copy(regressed):
    first, second = regressed.runs()
    first.rename(first.with_name(f"{first.name[:10]} attempt.md"))
    second.rename(first.with_name(f"{first.name[:10]} attempt 2.md"))
    assert regressed("compare").returncode == 3


def wrapped(text, width):
    """As Prettier's proseWrap leaves a callout: its title and its text are one paragraph."""

    def paragraph(found):
        words = " ".join(line.removeprefix("> ") for line in found[0].splitlines())
        lines = textwrap.wrap(words, width, break_long_words=False, break_on_hyphens=False)
        return "".join(f"> {line}\n" for line in lines)

    return re.sub(r"(?m)(?:^> [^-|\n].*\n)+", paragraph, text)


def with_markdown_links(text):
    return re.sub(r"(?<!!)\[\[\./([^|\]\\]+)\\?\|([^\]]+)\]\]", r"[\2](\1.md)", text)


@pytest.mark.parametrize("reformat", [
    pytest.param(lambda text: wrapped(text, 30), id="wrapped"),
    pytest.param(lambda text: wrapped(text, 300), id="joined"),
    pytest.param(with_markdown_links, id="links"),
    pytest.param(lambda text: wrapped(with_markdown_links(text), 40), id="both"),
])  # fmt: skip
def test_a_formatted_note_keeps_no_stale_verdict_and_all_that_was_typed(regressed, reformat):
    notes = [regressed.runs()[-1], regressed.folder / "dashboard.md"]
    regressed.edit(notes[0], "degraded by 100.0%", "degraded by 100.0% on battery")
    for note in notes:
        note.write_text(reformat(note.read_text()))
    formatted = [note.read_text() for note in notes]
    regressed("watch", "--once")
    assert [note.read_text() for note in notes] == formatted

    regressed.edit(regressed.baseline, "| 80 ms |", "| 160 ms |")
    regressed("watch", "--once")
    for note in notes:
        assert "[!success]" in note.read_text()
        assert not re.search(r"degraded|\[!danger\]|100\.0%", note.read_text())
    assert "on battery" in " ".join(notes[0].read_text().split())


def test_a_run_without_output_may_lack_a_row(shop):
    shop.write(shop.baseline, table("read | 5 ms", "write | 7 ms"))
    shop.measure("read: 5 ms", "--no-raw")
    assert statuses(shop.json("compare")) == {"read": "ok", "write": "missing"}
    shop.promote()


def test_an_update_does_not_copy_a_secret_from_an_old_run(shop):
    output = "## Raw Output\n\n```text\n[stdout]\n+ load --password madeup0123\np99: 5 ms\n```\n"
    shop.write(shop.folder / "2026-01-05.md", f"{table('p99 | 5 ms')}\n{output}")
    shop.promote()
    assert "--password ***" in shop.baseline.read_text()


def test_two_backfills_at_once_save_each_commit_once(shop):
    first = shop.commit(work="1")
    for work in "234":
        shop.commit(work=work)
    arguments = ("backfill", 'sleep 0.3; echo "t: $(cat work) ms"', "--commits", f"{first}..HEAD")
    processes = [shop.start(*arguments) for _ in range(2)]
    assert [process.wait(60) for process in processes] == [0, 0]
    assert len(shop.runs()) == 3


def test_windows_gets_an_error_before_any_checkout(shop, monkeypatch):
    commit = shop.commit(work="1")
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(BenchError, match="WSL"), worktree(shop.cwd, commit):
        pass
    monkeypatch.undo()
    assert "\n" not in shop.git("worktree", "list")


def test_a_rename_does_not_take_over_a_row_without_a_name():
    text = table("a | 1 ms | slow", " | | more on a", columns="Metric | Value | Note")
    renamed = with_rows_renamed(text, BASELINE, {"old": "new"})
    assert "\n| | | more on a |" in renamed and "\n| new | — |" in renamed


def test_a_rename_mends_a_baseline_that_has_lost_its_table(shop):
    shop.measure("old: 1 ms")
    shop.measure("new: 1 ms")
    shop.write(shop.baseline, "Only a remark is left.\n")
    shop.promote("--rename", "old=new")
    text = shop.baseline.read_text()
    assert "Only a remark is left." in text
    assert parse_run(text, BASELINE).former_names == {"new": ("old",)}
