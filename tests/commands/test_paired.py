import signal
import sys

import frontmatter
import pytest
from support import soon, statuses, table

from agmo_bench.history.bisection import Bisection

NEXT = "head -n 1 queue; tail -n +2 queue > rest; mv rest queue"
WORK = 'echo "t: $(( $(cat work) * ${SLOWNESS:-1} )) ms"'


def test_an_inconclusive_result_is_shown_in_every_report(shop):
    swings = "echo >> n; echo t: $(( $(wc -l < n) % 2 * 70 + 70 )) ms"
    done = shop(
        "ab",
        "echo t: 100 ms",
        swings,
        "--max-pairs",
        10,
        "--strict",
        "--markdown",
        "m.md",
        "--junit",
        "j.xml",
    )
    (note,) = (shop.folder / "_comparisons").iterdir()
    assert done.returncode == 3 and "t is inconclusive" in (shop.cwd / "j.xml").read_text()
    for text in (done.stdout, (shop.cwd / "m.md").read_text(), note.read_text()):
        assert "inconclusive" in text and "--max-pairs" in text and "median of the pairs" in text
        assert "No regression" not in text and "[!success]" not in text


def test_repeats_keep_their_samples_and_noise_withholds_ok(shop):
    shop.write(shop.baseline, table("t | 12 ms"))
    shop.write("queue", "".join(f"t: {ms} ms\n" for ms in (900, 10, 12, 16, 500, 11)))
    report = shop.json(
        "run",
        NEXT,
        "--runs",
        5,
        "--warmup",
        1,
        "--setup",
        "echo s >> log",
        "--prepare",
        "echo p >> log",
    )
    assert (shop.cwd / "log").read_text().split() == ["s"] + ["p"] * 6
    assert statuses(report) == {"t": "inconclusive"}
    assert shop.json("compare")["metrics"][0]["samples"] == [10, 12, 16, 500, 11]
    assert "±20.8%" in shop("compare").stdout


def test_a_terminal_shows_progress_and_one_failed_repeat_saves_nothing(shop):
    code, shown = shop.on_terminal(
        "run", "test ! -e second && { test ! -e first || touch second; touch first; }", "--runs", 3
    )
    assert code == 1 and "2/3" in shown and "s left" in shown and shop.runs() == []


def test_small_timings_raise_no_alarm_and_large_ones_do(shop):
    shop("run", "true")
    shop.promote()
    assert (
        statuses(shop.json("run", "/bin/echo; /bin/echo")).items()
        >= {"cpu time": "off", "peak memory": "off"}.items()
    )
    report = shop.json("run", f"{sys.executable} -c 'b\"x\" * 100_000_000'")
    (memory,) = [metric for metric in report["metrics"] if metric["name"] == "peak memory"]
    assert memory["status"] == "regression" and 100e6 < memory["si_value"] < 130e6
    shop.promote()
    assert "MB | lower (auto) | |" in shop.baseline.read_text()


def test_ab_stops_when_sure_and_stays_out_of_the_history(shop):
    report = shop.json(
        "ab", "echo 'rate: 100/s'; echo 't: 1 s'", "echo 'rate: 80/s'; echo 't: 1000 ms'"
    )
    assert (report["exit"], statuses(report)) == (3, {"rate": "regression", "t": "ok"})
    assert (report["metrics"][0]["interval_pct"], len(report["metrics"][0]["samples"])) == (
        [-20, -20],
        3,
    )
    assert "/_comparisons/" in report["note"] and shop.runs() == []
    assert shop.json("compare", report["note"])["metrics"] == report["metrics"]
    assert "The command `false` failed" in shop("ab", "true", "false").stderr
    assert "no metric in common" in shop("ab", "echo 'a: 1 ms'", "echo 'b: 1 MB'").stderr
    assert shop("ab", "true", "true", "--max-pairs", 9).returncode == 2


def test_a_paired_verdict_ignores_a_slower_machine_and_stands(shop):
    shop.commit(**{"sub/work": "100"})
    shop.cwd /= "sub"
    shop("run", WORK)
    shop.promote()
    shop.env["SLOWNESS"] = "2"
    note = shop.json("run", WORK, "--paired")["note"]
    shop.edit(shop.baseline, "100 ms", "1 ms")
    shop("watch", "--once")
    assert frontmatter.load(note)["bench_status"] == "ok" and shop("compare").returncode == 0
    shop.git("add", shop.write("work", "120"))
    before = (
        shop.git("status", "--porcelain"),
        shop.git("branch", "-a"),
        shop.git("worktree", "list"),
    )
    report = shop.json("run", WORK, "--paired", "--setup", f"pwd >> {shop.root}/built")
    assert (report["exit"], report["metrics"][0]["delta_pct"]) == (3, 20)
    assert len(set((shop.root / "built").read_text().split())) == 2
    assert (
        shop.git("status", "--porcelain"),
        shop.git("branch", "-a"),
        shop.git("worktree", "list"),
    ) == before
    assert list((shop.root / "tmp").iterdir()) == []


def test_a_paired_run_explains_what_is_missing(shop):
    def error(*flags):
        return shop.json("run", WORK, *flags)["error"]

    assert "git repository" in error("--paired")
    first = shop.commit(work="1")
    shop.commit(work="1")
    assert "no baseline" in error("--paired")
    assert shop.json("run", WORK, "--paired-with", "HEAD~1", "--strict")["exit"] == 0
    shop.write(shop.baseline, table("t | 1 ms"))
    assert "records no commit" in error("--paired")
    shop.write(
        shop.baseline, f'---\nbench_commit: "{first}"\nbench_dirty: true\n---\n' + table("t | 1 ms")
    )
    assert "dirty tree" in shop.json("run", WORK, "--paired")["warnings"][0]
    shop.git("clone", "-q", "--depth", 1, shop.cwd.as_uri(), shop.root / "shallow")
    shop.cwd = shop.root / "shallow"
    assert "shallow clone" in error("--paired")


@pytest.mark.parametrize("stop", [
    pytest.param(signal.SIGINT, id="SIGINT"),
    pytest.param(signal.SIGKILL, id="SIGKILL"),
])  # fmt: skip
def test_no_worktree_is_left_behind(shop, stop):
    shop.commit(work="1")
    process = shop.start(
        "run", WORK, "--paired-with", "HEAD", "--setup", f"touch {shop.root}/started; sleep 3"
    )
    assert soon((shop.root / "started").exists)
    process.send_signal(stop)
    process.wait(30)
    if stop == signal.SIGKILL:  # then the next paired run clears up
        shop("run", WORK, "--paired-with", "HEAD")
    assert (
        len(shop.git("worktree", "list").splitlines()) == 1
        and list((shop.root / "tmp").iterdir()) == []
    )


@pytest.mark.parametrize("works, found", [
    pytest.param("100 101 x 102 130 131", [4], id="away from the slowdown"),
    pytest.param("100 101 x 130 131", [2, 3], id="next to the slowdown"),
])  # fmt: skip
def test_bisect_skips_what_does_not_build(shop, works, found):
    commits = [shop.commit(work=work) for work in works.split()]
    report = shop.json("bisect", WORK, "--good", commits[0], "--setup", "grep -v x work")
    assert (report["exit"], report["candidates"]) == (0, [commits[index] for index in found])
    assert report["commit"] == (commits[found[0]] if len(found) == 1 else None)
    assert "t degraded by 30.0%" in frontmatter.load(report["note"]).content
    assert (
        "nothing to find"
        in shop.json("bisect", WORK, "--good", commits[0], "--bad", commits[1])["error"]
    )


@pytest.mark.parametrize("culprit", "abcdm")
def test_bisection_follows_merges(culprit):
    parents = {"a": ["good"], "b": ["a"], "c": ["good"], "d": ["c"], "m": ["b", "d"]}
    bad = {"a": "abm", "b": "bm", "c": "cdm", "d": "dm", "m": "m"}[culprit]
    bisection = Bisection(parents)
    while commit := bisection.next():
        bisection.mark(commit, commit in bad)
    assert bisection.candidates() == [culprit]
