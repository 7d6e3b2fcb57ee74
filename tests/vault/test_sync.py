"""A vault in git, OneDrive or Obsidian Sync."""

import random
import re
import shutil
import subprocess

import frontmatter
import pytest
from support import daily_runs, snapshot, statuses, table

from agmo_bench.report.abridge import MAX_RAW_BYTES, abridged
from agmo_bench.vault.copies import conflict_copies
from agmo_bench.vault.format.output import output_blocks


def test_onedrives_copies_are_told_from_notes_of_their_own(tmp_path):
    def run(started, host="mill"):
        return f"---\nbench_started: {started}\nbench_host: {host}\n---\n" + table("t | 1 ms")

    own = {
        "2026-01-05.md": run(1),
        "2026-01-05-101010.md": run(2),
        "2026-01-05-101010-2.md": run(2),
        "2026-01-05-101010-DESKTOP-4F7K2QX-3fa9c2.md": run(2, "DESKTOP-4F7K2QX"),
        "2026-01-05-101010-mill-123456-backfill-0a1b2c3.md": run(2),
        "2026-01-05-101010-backfill-0a1b2c3.md": run(2),
        "2026-01-05-101010-import-0a1b2c3d4e5f.md": run(2),
        "2026-01-05-tuned.md": table("t | 1 ms"),
        "2026-01-06-mill.md": run(3),
        "baseline-v1.2.md": run(1),
        "baseline-ideas.md": "Raise it in spring.",
    }
    copies = {
        "2026-01-05-Mill.md": run(4),
        "2026-01-05-mill-2.md": run(5),
        "2026-01-05-study-pc.md": run(1),
        "2026-01-05-101010-LAPTOP-9QK3M1TB.md": table("t | 1 ms"),
        "2026-01-05-101010-DESKTOP-4F7K2QX-3fa9c2-study.md": run(2),
        "baseline-HOSTNAME.md": table("t | 1 ms"),
        "baseline-my MacBook Pro.md": run(1),
        "dashboard-study-2.md": "---\nbench_status: ok\n---\n",
        "dashboard 2.md": "",
    }
    for name, text in (own | copies).items():
        (tmp_path / name).write_text(text)
    assert conflict_copies(tmp_path, [*own, *copies]) == set(copies)


def test_a_copy_is_named_and_is_no_run(shop):
    shop.measure("t: 1 ms")
    (run,) = shop.runs()
    shutil.copy(run, run.with_stem(f"{run.stem}-STUDY"))
    report = shop.json("history")
    assert (
        len(report["series"][0]["points"]) == 1 and "-STUDY.md looks like" in report["warnings"][0]
    )


def merge(shop, ours, theirs, style="merge"):
    """Two branches of the vault, each changed by its function, and git's attempt to merge them."""
    for command in ("init -q -b main", "add -A", "commit -qm base", "checkout -qb other"):
        shop.git(*command.split(), cwd=shop.vault)
    for change, then in ((theirs, "checkout -q main"), (ours, "status")):
        change()
        for command in ("add -A", "commit -qm side", then):
            shop.git(*command.split(), cwd=shop.vault)
    with pytest.raises(subprocess.CalledProcessError):
        shop.git("-c", f"merge.conflictStyle={style}", "merge", "other", cwd=shop.vault)


@pytest.mark.parametrize("style, had_one", [
    pytest.param("merge", True, id="merge style"),
    pytest.param("diff3", True, id="diff3 style"),
    pytest.param("merge", False, id="added on both sides"),
])  # fmt: skip
def test_a_conflict_in_the_dashboard_is_cleared_and_keeps_both_sides_text(shop, style, had_one):
    dashboard = shop.folder / "dashboard.md"
    daily_runs(shop, ["10 ms"] * 3)
    shop.write(shop.baseline, table("p99 | 10 ms"))
    if had_one:
        shop("watch", "--once")

    def side(name, day, value):
        def change():
            shop.write(
                shop.folder / f"2026-01-{day}.md", table(f"p99 | {value}", f"{name}_size | 3 MB")
            )
            shop("watch", "--once")
            shop.edit(
                dashboard, "\n---\n", f"\nowner: {name}-owner\nteams:\n  - {name}-team\n---\n"
            )
            shop.edit(dashboard, "## Metrics", f"{name}-paragraph\n\n## Metrics")
            text = re.sub(
                r"(?m)^(\|.*p99.*) \|$", rf"\1 {name}-cell |", dashboard.read_text(), count=1
            )
            dashboard.write_text(f"{text}\n{name}-ending\n")

        return change

    merge(shop, side("east", 10, "10.5 ms"), side("west", 11, "19 ms"), style)
    assert dashboard.read_text().count("<<<<<<<") > 1
    shop("watch", "--once")
    text, properties = dashboard.read_text(), frontmatter.load(dashboard)
    typed = r"(?:east|west)-(?:owner|team|paragraph|cell|ending)"
    assert len(re.findall(typed, text)) == len(set(re.findall(typed, text))) == 10
    assert (properties["owner"], properties["owner_other"]) == ("east-owner", "west-owner")
    assert (
        properties["teams"] == ["east-team", "west-team"]
        and properties["bench_status"] == "regression"
    )
    shop("watch", "--once")
    assert dashboard.read_text() == text
    dashboard.unlink()
    shop("watch", "--once")
    assert (
        re.sub(rf"(?:  - )?{typed}|owner\w*:|teams:", "", text).split()
        == dashboard.read_text().split()
    )


@pytest.mark.parametrize("note", ["baseline", "run"])
@pytest.mark.parametrize("old, new", [
    pytest.param("type:", "bench_ignore: {}\ntype:", id="in the properties"),
    pytest.param("## Raw", "## Notes\n\n{}\n\n## Raw", id="in the body"),
])  # fmt: skip
def test_a_conflict_in_a_baseline_or_a_run_gives_no_verdict(shop, note, old, new):
    shop.measure("t: 1 ms")
    shop.promote()
    shop.measure("t: 1 ms")
    path = shop.baseline if note == "baseline" else shop.runs()[-1]
    merge(
        shop,
        lambda: shop.edit(path, old, new.format("no")),
        lambda: shop.edit(path, old, new.format("yes")),
    )
    report = shop.json("compare")
    conflicted = path.read_text()
    assert report["exit"] == 1 and re.search(
        rf"{path.name}, line \d+: it holds a git conflict", report["error"]
    )
    assert shop("update-baseline", "--yes").returncode == 1
    shop("watch", "--once")
    assert path.read_text() == conflicted
    assert frontmatter.load(shop.folder / "dashboard.md")["bench_status"] != "ok"


def test_markers_that_a_command_prints_are_no_conflict(shop):
    shop.measure("<<<<<<< a\nt: 1 ms\n=======\n>>>>>>> b\n")
    shop.promote()
    assert statuses(shop.measure("t: 2 ms")) == {"t": "regression"}


def test_verdicts_and_followed_rows_need_no_file_that_obsidian_sync_skips(shop):
    log = "".join(f"waiting for service {number} to answer\n" for number in range(6000))
    output = f"{log}p99: {{}} ms\n{log}half way we had seen {{}} of them\n{log}"

    def sync():
        skipped = [
            path for path in shop.vault.rglob("*.*") if path.suffix in (".txt", ".gz", ".json")
        ]
        assert skipped
        for path in skipped:
            path.unlink()

    shop.measure(output.format(80, 77555))
    sync()
    shop.promote()
    shop.measure(output.format(80, 70))
    sync()
    shop.edit(shop.baseline, "| p99 |", "| seen | 77555 | higher |\n| tail |")
    assert statuses(shop.measure(output.format(99, 70))) == {
        "seen": "regression",
        "tail": "regression",
    }
    sync()
    assert statuses(shop.json("compare")) == {"seen": "regression", "tail": "regression"}


def test_what_is_left_out_of_an_output_is_counted_truly():
    chance = random.Random(1)
    lines = [f"step {number} ✓" for number in range(60_000)]
    for letter in "abcdefgh":
        lines[chance.randrange(len(lines))] = f"result {letter}: 5 ms"
    text = "\n".join(lines)
    blocks, _ = output_blocks({"stdout": text})
    assert len(blocks.encode()) <= MAX_RAW_BYTES and blocks.count("result") == 8
    kept = abridged(text, 1000, [range(10, 30), range(5000, 5050)])
    parts = re.split(r"\n\[… ([\d,]+) characters left out …\]\n", kept)
    assert sum(map(len, parts[::2])) + sum(
        int(count.replace(",", "")) for count in parts[1::2]
    ) == len(text)


def test_watch_makes_the_hub_of_a_shared_vault_once(shop):
    hub = shop.vault / "shop" / "shop.md"
    shop.measure("t: 1 ms", "--shared", "--name", "api")
    assert f"Would write {hub}" in shop("watch", "--dry-run").stdout
    assert len(snapshot(shop.vault)) == 1
    shop("watch", "--once")
    assert frontmatter.load(hub)["type"] == "project-index"
    hub.write_text("mine")
    shop("watch", "--once")
    assert hub.read_text() == "mine"
    hub.rename(hub.with_name("plans.md"))
    shop("watch", "--once")
    assert not hub.exists()
