import gzip
import os
import random
import resource
import shutil
import time
from pathlib import Path

import pytest
from support import snapshot, statuses, table

from agmo_bench import read_note
from agmo_bench.extract.pipeline import extract
from agmo_bench.report.abridge import MAX_RAW_BYTES
from agmo_bench.system.process import Command, execute
from agmo_bench.vault import files
from agmo_bench.vault.format.output import output_blocks

pytestmark = pytest.mark.process

MANY = "".join(f"stage {chr(0xAC00 + n)}x: 5 ms\n" for n in range(200))


def test_a_kill_at_any_moment_leaves_whole_notes_and_blocks_nobody(shop):
    started = time.monotonic()
    count = len(shop.measure(MANY)["metrics"])
    span, chance = time.monotonic() - started, random.Random(1)
    shop.promote()
    for arguments in [("run", "cat output.txt"), ("update-baseline", "--yes")] * 5:
        process = shop.start(*arguments)
        time.sleep(span * chance.uniform(0.4, 1))
        process.kill()
        process.wait()
    assert {len(read_note(path).metrics) for path in (shop.baseline, *shop.runs())} == {count}
    assert shop.measure(MANY)["status"] == "ok"


def test_what_a_killed_process_left_is_swept_once_it_is_old(shop):
    old, young = (
        shop.write(shop.folder / f"{files.STAGED_PREFIX}{name}.tmp", "half") for name in ("a", "b")
    )
    os.utime(old, (0, 0))
    shop.measure("p99: 5 ms")
    assert (old.exists(), young.exists()) == (False, True)


def test_a_full_disk_changes_nothing(shop):
    shop.write(shop.baseline, table("stage 가x | 5 ms"))
    shop.measure(MANY)
    before = snapshot(shop.vault)
    for arguments in (["run", "cat output.txt"], ["update-baseline", "--yes"]):
        done = shop(
            *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))
        )
        assert done.returncode == 1 and "free space" in done.stderr
        assert snapshot(shop.vault) == before


@pytest.mark.parametrize("home_is_usable", [
    pytest.param(True, id="to the home folder"),
    pytest.param(False, id="to the temporary folder"),
])  # fmt: skip
def test_a_run_that_cannot_be_saved_is_rescued_and_still_reported(shop, home_is_usable):
    if not home_is_usable:
        shop.write(shop.home / ".local", "a file")
    report = shop.json("run", f"rm -r {shop.vault}; seq 90000 | tr 0-9 a-j; echo 'p99: 77 ms'")
    [rescued] = (shop.home if home_is_usable else shop.root / "tmp").rglob("*.md")
    assert (report["exit"], report["status"], report["note"], statuses(report)) == (
        1,
        "error",
        None,
        {"p99": "new"},
    )
    assert str(rescued) in report["error"] and not shop.vault.exists()
    assert len(list(rescued.parent.glob("_attachments/*"))) == 1
    shutil.copytree(rescued.parent, shop.folder)
    assert shop.json("compare")["metrics"][0]["value"] == 77


def test_writing_needs_no_hard_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    made = [files.create(tmp_path, tmp_path, ["a.md", "b.md"], text) for text in ("one", "two")]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.md": "one",
        "b.md": "two",
    }
    assert made == [tmp_path / "a.md", tmp_path / "b.md"]


def test_runs_promotions_and_a_watcher_at_once_lose_nothing(shop):
    shop.measure("p99: 5 ms")
    shop.promote()
    shop.edit(shop.baseline, "lower (auto) | |", "lower | 25% |")
    commands = [("run", "cat output.txt"), ("update-baseline", "--yes"), ("watch", "--once")] * 3
    codes = [process.wait() for process in [shop.start(*command) for command in commands]]
    promoted = codes[1::3].count(
        0
    )  # one that finds the baseline changed meanwhile says so, and exits 1
    assert (codes[0::3], codes[2::3], len(shop.runs())) == ([0] * 3, [0] * 3, 4)
    assert (
        len(list(shop.folder.glob("_baselines/*"))) == promoted > 0
        and "25%" in shop.baseline.read_text()
    )


@pytest.mark.parametrize("linked", [
    pytest.param("", id="the benchmarks folder"),
    pytest.param("_attachments", id="_attachments"),
    pytest.param("_baselines", id="_baselines"),
    pytest.param("dashboard.md", id="dashboard.md"),
    pytest.param("baseline.md", id="baseline.md"),
])  # fmt: skip
def test_no_symlink_leads_a_write_out_of_the_vault(shop, linked):
    outside = shop.write(shop.root / "outside" / "kept.md", table("p99 | 5 ms")).parent
    link = shop.folder / linked
    link.parent.mkdir(parents=True)
    link.symlink_to(outside / "kept.md" if linked.endswith(".md") else outside)
    before = snapshot(outside)
    for output in ("p99: 5 ms\n", "filler\n" * 50_000 + "p99: 5 ms\n"):
        shop.measure(output)
        shop("update-baseline", "--yes")
    assert snapshot(outside) == before


@pytest.mark.parametrize(("lines", "suffix"), [(20_000, ".txt"), (300_000, ".gz")])
def test_long_output_keeps_its_ends_in_the_note_and_its_whole_beside_it(shop, lines, suffix):
    note = Path(
        shop.measure("the start\n" + "compiling another module\n" * lines + "p99: 5 ms\n", "-q")[
            "note"
        ]
    )
    [whole] = shop.folder.glob(f"_attachments/*{suffix}")
    raw = note.read_text().partition("## Raw Output")[2]
    assert (
        "the start" in raw
        and "p99: 5 ms" in raw
        and whole.name in raw
        and len(raw) < MAX_RAW_BYTES + 300
    )
    kept = gzip.decompress(whole.read_bytes()) if suffix == ".gz" else whole.read_bytes()
    assert kept.count(b"compiling another module\n") == lines


@pytest.mark.parametrize("piece", [
    pytest.param("한글", id="Korean"),
    pytest.param("`", id="backticks"),
    pytest.param("<%", id="template markers"),
])  # fmt: skip
def test_the_cap_on_raw_output_is_in_bytes_as_written(piece):
    blocks, is_whole = output_blocks({"stdout": piece * 200_000, "stderr": piece * 200_000})
    assert not is_whole and MAX_RAW_BYTES / 2 < len(blocks.encode()) <= MAX_RAW_BYTES


def test_too_much_output_is_refused(shop):
    shop.write("long.txt", "p99: 5 ms\n" * 200)
    for arguments in (
        ("run", "yes", "-q"),
        ("run", "cp long.txt out", "--file", "out"),
        ("parse", "long.txt"),
    ):
        done = shop(*arguments, "--max-output", "1kB")
        assert (
            done.returncode == 1 and "1,000 bytes" in done.stderr and "--max-output" in done.stderr
        )
    assert shop.runs() == [] and shop("run", "true", "--max-output", "5ms").returncode == 2


def test_too_many_metrics_and_too_large_a_note_are_refused(shop):
    rows = ", ".join(f'{{"name": "m{n}", "value": 1, "unit": "ms"}}' for n in range(10_001))
    assert "10,001 metrics" in shop.measure(f"[{rows}]")["error"]
    shop.write(shop.baseline, table("p99 | 5 ms") + " " * files.MAX_NOTE_BYTES)
    assert "limit of 20 MB" in shop.measure("p99: 5 ms")["error"]


@pytest.mark.parametrize("line", [
    pytest.param("size={size} latency=0m{ms}s", id="logfmt"),
    pytest.param('{{"size": {size}, "latency_ms": {ms}}}', id="JSON lines"),
    pytest.param("{size},{ms}", id="CSV"),
])  # fmt: skip
def test_a_huge_output_is_sampled_without_losing_a_case(monkeypatch, line):
    monkeypatch.setattr("agmo_bench.extract.page.MAX_READ_LINES", 200)
    lines = [
        line.format(size=100 * (1 + index % 4), ms=10 * (1 + index % 4)) for index in range(1600)
    ]
    found = extract("\n".join(["size,latency_ms", *lines, "", "peak memory: 5 MB"]).encode())
    assert sorted(metric.value for metric in found.metrics) == [5, 10, 20, 30, 40]
    assert sum(len(metric.samples) for metric in found.metrics) < 300
    assert "a sample was read" in found.warnings[0]


def test_a_command_that_cannot_start_says_why(tmp_path):
    assert "could not be started" in execute(Command("true", cwd=tmp_path / "gone")).failure
    assert "could not be started" in execute(Command("true \0")).failure
