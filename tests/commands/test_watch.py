import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import frontmatter
import pytest
from support import daily_runs, snapshot, soon, table

DATED = "---\ndate: 2026-01-02\n---\n"


def status(path):
    return frontmatter.load(path).get("bench_status")


def is_at_rest(vault):
    """Whether nothing in the vault changes for three seconds."""
    try:
        before = snapshot(vault)
        time.sleep(3)
        return snapshot(vault) == before
    except FileNotFoundError:  # a watcher has just replaced a file
        return False


@contextmanager
def watching(shop, *flags):
    process = shop.start("watch", *flags)
    try:
        yield
        assert process.poll() is None
    finally:
        process.terminate()
        process.wait(30)


def test_one_pass_reports_on_new_notes_only_and_a_second_writes_nothing(shop):
    shop.write(shop.baseline, DATED + table("p99 | 10 ms"))
    old, new = daily_runs(shop, ["99 ms", "20 ms"])
    new.write_bytes(new.read_bytes().replace(b"\n", b"\r\n") + b"\r\nMine.\r\n")
    before = snapshot(shop.vault)
    assert (
        f"Would write {new}" in shop("watch", "--dry-run").stdout and snapshot(shop.vault) == before
    )
    assert (
        shop("watch", "--once").stdout == "shop/2026-01-02: 1 regression; p99 degraded by 100.0%\n"
    )
    after = snapshot(shop.vault)
    assert status(new) == "regression" and b"\r\nMine.\r\n" in new.read_bytes()
    assert (after[old], after[shop.baseline]) == (before[old], before[shop.baseline])
    assert shop("watch", "--once").stdout == "" and snapshot(shop.vault) == after


@pytest.mark.parametrize(
    "flags, row", [((), "frobs"), (("--each", "n=1,2"), "n=1 frobs")], ids=["plain", "each"]
)
def test_a_pasted_row_follows_its_number_in_a_run_that_was_saved_before(shop, flags, row):
    def run_with(frobs):
        shop.write("out.txt", f"time: 5 ms\nfrobs {frobs} seen here today\n")
        return shop.json("run", "cat out.txt #" + (" {n}" if flags else ""), *flags)["note"]

    run_with(100)
    shop.promote()
    note = Path(run_with(300))
    shop.edit(shop.baseline, "(auto) | |\n", f"(auto) | |\n| {row} | 100 | lower | |\n")
    assert f"{row} degraded by 200.0%" in shop("watch", "--once").stdout
    assert status(note) == status(shop.folder / "dashboard.md") == "regression"
    assert "missing" not in note.read_text()
    assert shop("history").returncode == 0

    after = snapshot(shop.vault)
    assert shop("watch", "--once").stdout == "" and snapshot(shop.vault) == after
    shop.promote()  # which must not make the note look edited
    shop("watch", "--once")
    assert snapshot(shop.vault)[note] == after[note]


def test_only_a_hand_edit_changes_a_saved_verdict(shop):
    shop.measure("t: 10 ms")
    shop.promote()
    older, latest = (shop.measure("t: 20 ms")["note"] for _ in range(2))
    shop.edit(shop.baseline, "10 ms", "20 ms")
    shop("watch", "--once")
    assert (status(older), status(latest)) == ("regression", "ok")
    promoted = shop.measure("t: 40 ms")["note"]
    shop.promote()
    shop.edit(shop.baseline, "40 ms", "41 ms")
    shop.edit(older, "| t | 20 ms", "| t | 21 ms")
    shop("watch", "--once")
    assert (status(older), status(promoted)) == ("ok", "regression")
    assert "+5.0%" in frontmatter.load(older).content


def test_a_run_keeps_its_own_threshold(shop):
    shop.write(shop.baseline, table("t | 10 ms"))
    note = shop.measure("t: 12 ms", "--threshold", 50)["note"]
    shop.edit(shop.baseline, "10 ms", "9 ms")
    shop("watch", "--once")
    assert status(note) == "ok" and "+33.3%" in frontmatter.load(note).content


@pytest.mark.parametrize("flags", [
    pytest.param([], id="file events"),
    pytest.param(["--poll"], id="polling"),
])  # fmt: skip
def test_watch_survives_damage_and_a_replaced_folder_and_sees_new_projects(shop, flags):
    shop.write(shop.baseline, table("t | 10 ms"))
    shop.measure("t: 20 ms")
    (note,) = shop.runs()
    with watching(shop, *flags):
        for value, expected in (("twen", "error"), ("20 ms", "ok")):
            shop.write(shop.folder / ".saving", table(f"t | {value}")).replace(shop.baseline)
            assert soon(lambda: status(note) == expected)  # noqa: B023
        assert soon(lambda: status(shop.folder / "dashboard.md") == "ok")
        (shop.vault / "shop").rename(shop.root / "away")
        shutil.copytree(shop.root / "away", shop.vault / "shop")
        shutil.copytree(shop.root / "away", shop.vault / "new")
        for project in ("shop", "new"):
            shop.write(shop.vault / project / "benchmarks/baseline.md", table("t | 5 ms"))
            path = shop.vault / project / "benchmarks" / note.name
            assert soon(lambda path=path: status(path) == "regression")


def test_the_notifier_runs_once_and_two_watchers_come_to_rest(shop):
    name, told = "$(touch ran)", shop.cwd / "told"
    shop.write(shop.baseline, DATED + table(f"{name} | 10 ms"))
    with watching(shop, "--on-regression", 'echo "$AGMO_METRIC $AGMO_DELTA" >> told'):
        assert soon((shop.folder / "dashboard.md").exists)
        with watching(shop):
            daily_runs(shop, ["10 ms", "20 ms"], name=name)
            assert soon(told.exists)
            edited = DATED + table(f"{name} | 5 ms")
            shop.write(shop.folder / ".saving", edited).replace(shop.baseline)
            assert soon(lambda: "+300.0%" in shop.runs()[1].read_text())
            assert soon(lambda: "+300.0%" in (shop.folder / "dashboard.md").read_text())
            assert soon(lambda: is_at_rest(shop.vault))
    assert told.read_text() == f"{name} +100.0%\n" and not (shop.cwd / "ran").exists()
