"""A plain run measures until its verdict is sure, and does no harm on the way."""

import re
import shlex
import signal
import sys

import pytest
from support import soon, statuses

# Prints the next of the values that the file `side` names, which lie outside the repository.
NEXT = """side=$HOME/$(cat side); echo >> "$side.calls"
awk -v n=$(wc -l < "$side.calls") '{ print "t: " $((n - 1) % NF + 1) " ms" }' "$side"
"""
COMMAND = "sh next.sh"
STEADY = (100, 101, 99)
SLOWER = (130, 131, 129)
WILD = (104, 60, 170, 95, 140, 70, 108)


def serve(shop, **sides):
    for side, values in sides.items():
        shop.write(shop.home / side, " ".join(map(str, values)))
        shop.write(shop.home / f"{side}.calls", "")


def calls(shop):
    return [len((shop.home / f"{side}.calls").read_text()) for side in ("old", "new")]


@pytest.fixture
def tracked(shop, monkeypatch):
    """A baseline from the commit before HEAD, on a machine whose load and speed never change."""
    monkeypatch.setattr("agmo_bench.system.machine.load", lambda: "0.10")
    monkeypatch.setattr("agmo_bench.system.machine.time_reference_loop", lambda: 1000)
    shop.commit(**{"side": "old", "next.sh": NEXT, ".gitignore": "built*\n"})
    serve(shop, old=STEADY)
    shop("run", COMMAND)
    shop.promote()
    shop.commit(side="new")
    serve(shop, old=STEADY, new=STEADY)
    return shop


def test_steady_figures_take_three_runs_and_no_old_code(tracked):
    done = tracked("run", COMMAND)
    assert (done.returncode, calls(tracked)) == (0, [0, 3])
    assert "rests on 3 runs" in done.stdout
    assert re.search(r"Repeating.*\(3 min left\)", done.stderr)


def test_what_is_unsure_goes_on_to_pairs_and_every_view_agrees(tracked):
    old = tracked.git("rev-parse", "--short=7", "HEAD^")
    serve(tracked, old=(100, 150, 151, 149, 152), new=(150, 151, 149, 152))
    tracked.edit(tracked.baseline, "bench_host: ", "bench_host: other\nformer_host: ")
    done = tracked("run", COMMAND)
    assert f"t is unsure after 3 runs; comparing with {old}" in done.stderr
    assert f"No regression against commit {old}" in done.stdout
    assert tracked.json("compare")["metrics"][0]["rests_on"] == "pairs"

    serve(tracked, new=STEADY)
    tracked("run", COMMAND)
    (chart,) = (tracked.folder / "_attachments").glob("chart-*.svg")
    assert 'class="bad"' not in chart.read_text()


def test_one_fast_run_hides_no_regression_and_the_suggested_commands_work(tracked):
    serve(tracked, new=(101, *SLOWER * 40))
    done = tracked("run", COMMAND, "--setup", "true", "--threshold", 20)
    assert done.returncode == 3
    suggested = [shlex.split(line) for line in re.findall(r": agmo-bench (.*)", done.stdout)]
    bisect, explain, accept = suggested
    assert bisect[-4:] == ["--setup", "true", "--threshold", "20"]
    assert explain[-2:] == ["--setup", "true"]
    assert tracked.json(*bisect)["commit"] == tracked.git("rev-parse", "HEAD")
    assert accept == ["update-baseline", tracked.runs()[-1].stem]


def test_a_slowdown_outside_the_commits_stays_a_regression(tracked):
    serve(tracked, old=SLOWER, new=(131, 129, 132))
    done = tracked("run", COMMAND)
    assert (done.returncode, tracked("compare").returncode) == (3, 3)
    assert "outside the commits" in done.stdout
    assert "bisect" not in done.stdout


@pytest.mark.parametrize("values, status", [
    pytest.param(SLOWER, "regression", id="steadily slower"),
    pytest.param(WILD, "inconclusive", id="noisy"),
])  # fmt: skip
def test_an_old_side_that_cannot_run_is_no_error(tracked, values, status):
    tracked.write("built.sh", NEXT)
    serve(tracked, new=values)
    done = tracked("run", "sh built.sh")
    assert (statuses(tracked.json("compare")), calls(tracked)) == ({"t": status}, [0, 10])
    assert "did not work" in done.stderr
    assert ("--setup CMD" in done.stdout) == (status == "inconclusive")


def test_an_old_side_that_hangs_ends_with_the_budget(tracked):
    serve(tracked, new=SLOWER)
    report = tracked.json("run", COMMAND, "--budget", 3, "--setup", "test -d .git || sleep 600")
    assert (report["exit"], report["run_count"]) == (3, 3)


@pytest.mark.parametrize("flags", [["--no-confirm"], ["--runs", 1], ["--budget", "1ms"]], ids=str)
def test_one_run_is_judged_by_the_threshold(tracked, flags):
    serve(tracked, new=(120, *STEADY))
    assert (tracked("run", COMMAND, *flags).returncode, calls(tracked)) == (3, [0, 1])


def test_pairs_that_cannot_end_within_the_budget_are_not_begun(tracked):
    serve(tracked, new=WILD)
    done = tracked("run", f"sleep 0.5; {COMMAND}", "--budget", 4)
    assert calls(tracked)[0] == 0
    assert re.search(
        "Measure until the verdict is settled: agmo-bench run .* --confirm", done.stdout
    )


@pytest.mark.parametrize("command", [
    pytest.param("mkdir out && echo 't: 900 ms'", id="fails"),
    pytest.param("mkdir out && echo 't: 900 ms' || echo 't: 2 ms'", id="is cached"),
    pytest.param("mkdir out && echo 't: 900 ms' || echo 'nothing to do'", id="prints nothing"),
    pytest.param("mkdir out && n=80; echo rows: ${n:-0}; echo 't: 900 ms'", id="finds no work"),
])  # fmt: skip
def test_a_repeat_that_does_other_work_is_left_out(shop, command):
    report = shop.json("run", command)
    assert (report["exit"], report["run_count"], report["metrics"][0]["value"]) == (0, 1, 900)
    assert "--prepare" in report["warnings"][0]


def test_a_slow_first_run_with_normal_repeats_is_ok(tracked):
    serve(tracked, new=(900, *STEADY * 40))
    assert tracked.json("run", COMMAND)["status"] == "ok"


def test_a_much_slower_build_is_not_cleared_by_its_cached_repeats(tracked):
    serve(tracked, new=(900, *[18] * 40))
    assert tracked.json("run", COMMAND)["metrics"][0]["value"] == 900


def test_an_interrupt_keeps_the_pairs_that_ended(tracked):
    serve(tracked, old=WILD, new=WILD[::-1])
    hangs = f'{COMMAND}; test $(wc -l < "$HOME/new.calls") -lt 10 || {{ touch "$HOME/hung"; sleep 60; }}'
    process = tracked.start("run", hangs)
    assert soon((tracked.home / "hung").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    report = tracked.json("compare")
    assert (report["run_count"], report["metrics"][0]["rests_on"]) == (6, "pairs")
    assert "\n" not in tracked.git("worktree", "list")


def test_an_id_that_changes_with_every_run_is_no_doubt(shop):
    command = "echo >> n; echo requests: $(( $(wc -l < n) * 100 )); echo pid $$; echo 't: 5 ms'"
    shop("run", command)
    shop.promote()
    assert shop.json("run", command)["status"] == "ok"


@pytest.mark.parametrize("has_its_commit, status", [
    pytest.param(True, "ok", id="a fork"),
    pytest.param(False, "warning", id="another repository"),
])  # fmt: skip
def test_another_address_is_a_doubt_unless_it_is_a_fork(tracked, has_its_commit, status):
    tracked.git("remote", "add", "origin", "https://example.invalid/team/shop.git")
    tracked("run", COMMAND)
    tracked.promote()
    tracked.git("remote", "set-url", "origin", "https://example.invalid/mine/shop.git")
    if not has_its_commit:
        tracked.edit(tracked.baseline, tracked.git("rev-parse", "HEAD"), "f" * 40)
    assert tracked.json("run", COMMAND)["status"] == status


def test_bisect_runs_each_commit_once_for_a_size_and_names_the_nearest_miss(shop):
    command = 'cat size >> "$HOME/calls"; echo "size: $(cat size) kB"'
    commits = [shop.commit(size=f"{size}\n") for size in (100, 101, 102, 107, 130, 131, 132)]
    assert shop.json("bisect", command, "--good", commits[0])["commit"] == commits[4]
    sizes = (shop.home / "calls").read_text().split()
    assert (sizes.count("107"), sizes.count("130")) == (1, 1)
    error = shop.json("bisect", command, "--good", commits[0], "--bad", commits[3])["error"]
    assert "nearest miss is size, at +7.0%" in error


@pytest.mark.parametrize("is_compiled", [
    pytest.param(True, id="with bytecode"),
    pytest.param(False, id="without bytecode"),
])  # fmt: skip
def test_python_takes_the_same_memory_alone_and_in_pairs(shop, is_compiled):
    large = "".join(f"def f{n}(x):\n    return [x + {n} for _ in range(3)]\n" for n in range(3000))
    shop.commit(**{"large.py": large, ".gitignore": "__pycache__\n"})
    command = f"{sys.executable} -c 'import large'"
    if is_compiled:
        shop("run", command, "--no-confirm")
    shop.env["PYTHONDONTWRITEBYTECODE"] = "1"
    memory = ("--only", "peak memory", "--no-save")
    alone = shop.json("run", command, *memory)["metrics"][0]
    paired = shop.json("run", command, "--paired-with", "HEAD", *memory)["metrics"][0]
    assert [paired["value"], paired["baseline"]] == pytest.approx([alone["value"]] * 2, rel=0.1)
