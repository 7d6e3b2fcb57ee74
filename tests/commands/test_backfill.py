"""Past commits are measured into the history, each on its own code."""

import signal
import subprocess
import sys

import pytest
from support import snapshot, soon

READ = "cat result"


def history(shop, *values):
    """A commit a day, from the first of January 2024."""
    return [
        shop.commit_on(day, result=f"load: {value} ms\n")
        for day, value in enumerate(values, start=1)
    ]


def series(shop):
    (found,) = shop.json("history")["series"]
    return found


def values(shop):
    return [round(point["si_value"] * 1000) for point in series(shop)["points"]]


def outcomes(report):
    return [commit["status"] for commit in report["commits"]]


def backfill(shop, command=READ, *options):
    return shop.json("backfill", command, "--commits", "HEAD", *options)


def test_releases_are_measured_and_named_by_their_date(shop):
    commits = history(shop, 10, 11, 12)
    shop.git("tag", "v1", commits[0])
    shop.git("tag", "nightly", commits[1])
    shop.git("tag", "-am", "Release", "v2", commits[2])
    report = shop.json("backfill", READ, "--tags", "v*")
    assert [(each["commit"], each["tag"], each["note"]) for each in report["commits"]] == [
        (commits[0], "v1", str(shop.folder / f"2024-01-01-120000-backfill-{commits[0][:7]}.md")),
        (commits[2], "v2", str(shop.folder / f"2024-01-03-120000-backfill-{commits[2][:7]}.md")),
    ]
    assert (report["schema"], report["exit"], values(shop)) == (1, 0, [10, 12])
    assert "# Benchmark — v1 of 2024-01-01, backfilled" in shop.runs()[0].read_text()
    assert "v2" in (shop.folder / "dashboard.md").read_text().partition("<!-- agmo-bench wrote")[0]
    assert outcomes(backfill(shop)) == ["kept", "measured", "kept"]


def test_the_baseline_the_checkout_and_the_latest_run_stay(shop):
    history(shop, 10, 11)
    shop.write("result", "load: 30 ms\n")
    latest = shop.json("run", READ)["note"]
    shop.promote()
    baseline, checkout = shop.baseline.read_bytes(), shop.git("status", "--porcelain", "--branch")
    assert outcomes(backfill(shop)) == ["measured", "measured"]  # a dirty run is not its commit's
    assert (shop.baseline.read_bytes(), shop.git("status", "--porcelain", "--branch")) == (
        baseline,
        checkout,
    )
    assert shop.json("compare")["note"] == latest
    assert len(shop.git("worktree", "list").splitlines()) == 1


def test_a_commit_that_fails_is_passed_over(shop):
    history(shop, 10)
    shop.git("rm", "-q", "result")
    shop.commit_on(2)
    shop.commit_on(3, result="load: 12 ms\n")
    report = backfill(shop, "cat res*", "--runs", "2")
    assert (report["exit"], outcomes(report), values(shop)) == (
        0,
        ["measured", "failed", "measured"],
        [10, 12],
    )
    assert report["commits"][1]["note"] is None and "No such file" in report["commits"][1]["reason"]


def test_nothing_is_saved_where_every_commit_fails(shop):
    history(shop, 10, 11)
    report = backfill(shop, READ, "--setup", "exit 2")
    assert (report["exit"], outcomes(report), snapshot(shop.vault)) == (1, ["failed", "failed"], {})


@pytest.mark.parametrize("options, code, words", [
    pytest.param((), 2, "--commits and --tags", id="no range"),
    pytest.param(("--commits", "HEAD", "--tags", "v*"), 2, "--commits and --tags", id="both commits and tags"),
    pytest.param(("--commits", "HEAD", "--fill-in"), 2, "--thin", id="fill-in without thin"),
    pytest.param(("--commits", "HEAD..HEAD"), 1, "holds no commit", id="an empty range"),
    pytest.param(("--commits", "v9..HEAD"), 1, "v9", id="an unknown revision"),
    pytest.param(("--tags", "v*"), 1, "git fetch --tags", id="no matching tag"),
    pytest.param(("--commits", "HEAD", "--carry", "gone"), 1, "no gone to carry", id="a missing file to carry"),
])  # fmt: skip
def test_a_wrong_option_or_range_is_named(shop, options, code, words):
    history(shop, 10)
    done = shop("backfill", READ, *options)
    assert (done.returncode, words in done.stderr) == (code, True), done.stderr


def test_todays_script_is_carried_and_each_commit_is_built_once(shop):
    shop.commit_on(1, source="10", **{"bench.sh": "#!/bin/sh\necho load: 99 ms"})
    shop.commit_on(2, source="20")
    shop.write("bench.sh", "#!/bin/sh\necho load: $(cat built) ms")
    setup = f"cp source built; echo >> {shop.root}/builds"
    backfill(shop, "./bench.sh", "--carry", "bench.sh", "--setup", setup, "--runs", "3")
    assert (values(shop), (shop.root / "builds").read_text()) == ([10, 20], "\n\n")


def test_a_script_beside_the_repository_needs_its_whole_path(shop):
    history(shop, 10)
    script = shop.write(shop.root / "bench.sh", "#!/bin/sh\ncat result")
    assert f"Write it as {script}" in " ".join(backfill(shop, "../bench.sh")["warnings"])
    assert outcomes(backfill(shop, script)) == ["measured"]


def test_each_commit_records_its_own_interpreter(shop):
    for day in (1, 2):
        shop.commit_on(day, version=f"Python 3.{day}.0", result="load: 5 ms")
    shop.write("python.sh", '#!/bin/sh\n[ "$1" = --version ] && cat version || cat result')
    setup = f"mkdir -p env/bin; touch env/pyvenv.cfg; cp {shop.cwd}/python.sh env/bin/python"
    backfill(shop, "env/bin/python x", "--setup", setup)
    assert [f"Python 3.{day}.0" in note.read_text() for day, note in enumerate(shop.runs(), 1)] == [
        True,
        True,
    ]


def test_a_machine_that_slows_down_during_a_backfill_makes_no_step(shop):
    history(shop, *[1] * 12)
    clock = shop.write(shop.root / "clock", "")
    slows_down = (
        f"echo >> {clock}; [ $(wc -l < {clock}) -gt 30 ] && echo load: 150 ms || echo load: 100 ms"
    )
    backfill(shop, slows_down, "--runs", "3")
    assert (set(values(shop)), series(shop)["steps"]) == ({100, 150}, [])


def test_each_round_runs_every_commit_once(shop):
    history(shop, 10, 11, 12)
    backfill(shop, f"tee -a {shop.root}/log < result", "--runs", "3")
    lines = (shop.root / "log").read_text().splitlines()
    assert [len(set(turn)) for turn in (lines[:-6], lines[-6:-3], lines[-3:])] == [3, 3, 3]


def test_an_interrupt_keeps_what_was_measured(shop):
    history(shop, 10, 11, 12)
    log = shop.write(shop.root / "log", "")
    waiting = shop.root / "waiting"
    # Three trial runs and two rounds come first, so the eleventh is the second of the last round.
    command = f"echo >> {log}; if [ $(wc -l < {log}) = 11 ]; then touch {waiting}; sleep 100; fi; cat result"
    process = shop.start("backfill", command, "--commits", "HEAD", "--runs", "3")
    assert soon(waiting.exists)
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), len(shop.runs()), len(shop.git("worktree", "list").splitlines())) == (
        130,
        1,
        1,
    )
    assert (shop.folder / "dashboard.md").exists()
    assert sorted(outcomes(backfill(shop, command, "--runs", "3"))) == [
        "kept",
        "measured",
        "measured",
    ]
    assert (values(shop), len(log.read_text())) == (
        [10, 11, 12],
        11 + 4,
    )  # a trial run and the last turn, for two


def test_a_thinned_range_is_filled_in_around_its_step(shop):
    commits = history(shop, *[100] * 6, *[150] * 7)
    report = backfill(shop, READ, "--thin", "4")
    assert [each["commit"] for each in report["commits"]] == commits[::4]
    report = backfill(shop, READ, "--thin", "4", "--fill-in")
    assert [
        each["commit"] for each in report["commits"] if each["status"] == "measured"
    ] == commits[5:7]
    assert [step["commit"] for step in series(shop)["steps"]] == [commits[6]]


def test_a_short_history_of_several_steps_is_filled_in(shop):
    history(shop, 100, 100, 200, 400, 400)
    assert outcomes(backfill(shop, READ, "--thin", "3", "--fill-in")) == ["measured"] * 5


def test_nothing_is_filled_in_on_a_machine_that_has_changed(shop):
    history(shop, 100, 100, 150, 150, 150)
    command = "echo load: $(( $(tr -dc 0-9 < result) * ${SLOWER:-1} )) ms"
    backfill(shop, command, "--thin", "2")
    shop.env["SLOWER"] = "2"
    report = backfill(shop, command, "--thin", "2", "--fill-in")
    assert values(shop) == [100, 150] and "no longer measure as their notes say" in " ".join(
        report["warnings"]
    )


def test_commits_of_one_date_keep_their_order_over_several_backfills(shop):
    commits = [shop.commit_on(1, result=f"load: {value} ms\n") for value in range(10, 16)]
    shop("run", READ)
    shop.git("tag", "v1", commits[0])
    shop.git("tag", "v2", commits[3])
    shop("backfill", READ, "--tags", "v*")
    shop("backfill", READ, "--commits", "HEAD~")
    assert values(shop) == [10, 11, 12, 13, 14, 15]


def test_only_commits_after_the_baselines_get_a_verdict(shop):
    history(shop, 50, 10)
    shop("run", READ)
    shop.promote()
    shop.commit_on(3, result="load: 20 ms\n")
    report = backfill(shop)
    shop("watch", "--once")
    older, newer = (shop.cwd / report["commits"][index]["note"] for index in (0, 2))
    assert (report["exit"], "bench_status" in older.read_text()) == (0, False)
    assert 'bench_status: "regression"' in newer.read_text()


def test_a_backfill_uses_the_name_of_a_renamed_row(shop):
    history(shop, 10, 11)
    shop("run", READ)
    shop.promote()
    shop.edit(shop.baseline, "| load ", "| start-up ")
    assert "| start-up " in (shop.cwd / backfill(shop)["commits"][0]["note"]).read_text()


def test_a_backfilled_commit_records_its_own_branch(shop):
    history(shop, 10)
    shop.git("switch", "-qc", "experiment")
    shop.commit_on(2, result="load: 20 ms\n")
    backfill(shop)
    assert [point["branch"] for point in series(shop)["points"]] == ["main", "experiment"]


@pytest.fixture
def packages(shop):
    """The site-packages of a virtual environment outside the repository, which holds a package in lib/."""
    for day in (1, 2, 3):
        shop.commit_on(day, **{"lib/cart.py": f"print('load: {day}0 ms')"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / "env"], check=True)
    return next(shop.root.glob("env/lib/*/site-packages"))


def test_an_editable_install_runs_the_old_code(shop, packages):
    shop.write(packages / "cart.pth", str(shop.cwd / "lib"))
    backfill(shop, f"{shop.root}/env/bin/python -c 'import cart'", "--runs", "3")
    assert values(shop) == [10, 20, 30]


def test_an_environment_that_setup_shares_is_set_up_for_each_turn(shop, packages):
    install = f"cp lib/cart.py {packages}; rm -rf {packages}/__pycache__"
    report = backfill(
        shop, f"{shop.root}/env/bin/python -c 'import cart'", "--setup", install, "--runs", "3"
    )
    assert values(shop) == [10, 20, 30] and "which all commits share" in " ".join(
        report["warnings"]
    )
