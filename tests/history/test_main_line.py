import shlex

import frontmatter
import pytest
from support import snapshot, table

from agmo_bench.history.timeline import Entry, in_code_order
from agmo_bench.system.commits import ci_branch, web_address

RUN = ("run", "cat result")


def status(folder):
    return frontmatter.load(folder / "dashboard.md")["bench_status"]


def note(shop, day, value, commit, branch="main", **more):
    """As version 0.1 wrote it, with no date of its commit."""
    lines = "".join(
        f'bench_{key}: "{text}"\n'
        for key, text in {"commit": commit, "branch": branch, **more}.items()
    )
    rows = table(f"load | {value} ms", f"save | {value * 2} ms")
    return shop.write(
        shop.folder / f"2026-01-{day:02}.md", f"---\ncommand: cat result\n{lines}---\n{rows}"
    )


def values(shop, *options):
    return [
        round(point["si_value"] * 1000)
        for point in shop.json("history", "load", *options)["series"][0]["points"]
    ]


def test_runs_stand_in_the_order_of_their_commits_and_a_watcher_without_git_agrees(shop):
    commits = [shop.commit_on(day, f"day {day}", result=f"load: {day}") for day in range(1, 9)]
    for day, index in enumerate([4, 5, 6, 7, 0, 1, 2, 3], 1):
        note(shop, day, 100 if index < 4 else 150, commits[index])
    shop.git("tag", "v2", commits[4])
    shop.promote("2026-01-05")
    (series,) = shop.json("history", "load")["series"]
    assert [point["commit"] for point in series["points"]] == commits and series["points"][4][
        "tag"
    ] == "v2"
    assert [step["commit"] for step in series["steps"]] == [commits[4]]
    assert (
        status(shop.folder) == "regression"
        and "day 5" in (shop.folder / "dashboard.md").read_text()
    )
    before = (shop.folder / "dashboard.md").read_text()
    shop("watch", "--once", cwd=shop.home)
    assert (shop.folder / "dashboard.md").read_text().partition("## Recent")[0] == before.partition(
        "## Recent"
    )[0]
    settled = snapshot(shop.vault)
    shop("watch", "--once")
    assert snapshot(shop.vault) == settled


def test_steps_at_one_commit_are_one_event_whose_bisect_command_works(shop):
    commits = [
        shop.commit_on(day, f"day [[{day}]]", result=f"load: {150 if day > 5 else 100} ms")
        for day in range(1, 11)
    ]
    shop.git("remote", "add", "origin", "git@example.invalid:team/shop.git")
    for day, index in enumerate([0, 1, 2, 3, 6, 7, 8], 1):
        note(shop, day, 150 if index > 4 else 100, commits[index])
    shop(*RUN)
    text = (shop.folder / "dashboard.md").read_text()
    (event,) = [line for line in text.splitlines() if " rose " in line]
    assert "load rose 50.0%, save rose 50.0%" in event and r"day \[\[7\]\]" in event
    assert (
        f"(https://example.invalid/team/shop/compare/{commits[3][:12]}...{commits[6][:12]})"
        in event
    )
    (command,) = [line for line in text.splitlines() if line.startswith("agmo-bench bisect")]
    assert command in shop("history").stdout
    assert shop.json(*shlex.split(command)[1:])["commit"] == commits[5]


def test_runs_of_another_branch_change_neither_the_status_nor_the_steps(shop):
    shop.write(shop.baseline, table("load | 100 ms", "save | 200 ms"))
    for day in range(1, 15):
        is_main = day <= 4 or 9 < day < 14
        note(shop, day, 100 if is_main else 200, f"{day:07}", "main" if is_main else "spike")
    shop("watch", "--once")
    assert status(shop.folder) == "ok" and "| spike |" in (shop.folder / "dashboard.md").read_text()
    assert [series["steps"] for series in shop.json("history")["series"]] == [[], []]
    assert (len(values(shop)), values(shop, "--branch", "spike")) == (14, [200] * 6)
    assert "main, spike" in shop.json("history", "--branch", "spiek")["error"]
    assert [
        shop("compare", run, "--against", "0000001").returncode for run in ("spike", "main", "gone")
    ] == [3, 0, 1]


def test_a_tag_stands_for_its_latest_clean_run(shop):
    shop.commit_on(1, result="load: 100 ms")
    shop(*RUN)
    shop.write("result", "load: 500 ms")
    shop(*RUN)
    shop.git("tag", "v1")
    shop.write("v1", "a program of that name")
    assert shop.json("compare", "v1")["metrics"][0]["value"] == 100
    assert "uncommitted" in shop.json("compare", "main")["warnings"][0]


def test_pairs_with_the_commit_before_clear_no_regression_and_a_reason_is_listed(shop):
    shop.commit_on(1, result="load: 100 ms")
    shop(*RUN)
    shop.promote()
    for day in (2, 3):
        shop.commit_on(day, result="load: 150 ms")
    assert (shop(*RUN, "--paired-with", "HEAD~").returncode, status(shop.folder)) == (
        0,
        "regression",
    )
    shop(*RUN, "--paired")
    shop.promote("-m", "Checks signatures")
    assert (
        status(shop.folder) == "ok"
        and "| Checks signatures |" in (shop.folder / "dashboard.md").read_text()
    )


def test_a_detached_checkout_in_ci_is_on_the_branch_of_its_job(shop):
    shop.commit_on(1, result="load: 100 ms")
    shop.git("checkout", "-q", "--detach")
    shop(*RUN, env=shop.env | {"GITHUB_HEAD_REF": "faster", "GITHUB_REF": "refs/pull/7/merge"})
    assert shop.json("history")["series"][0]["points"][0]["branch"] == "faster"


@pytest.mark.parametrize("env, branch", [
    pytest.param({}, None, id="outside CI"),
    pytest.param({"GITHUB_HEAD_REF": "", "GITHUB_REF": "refs/heads/fix/a"}, "fix/a", id="a GitHub push"),
    pytest.param({"GITHUB_REF": "refs/tags/v1", "GITHUB_REF_NAME": "v1"}, None, id="a GitHub tag"),
    pytest.param({"CI_COMMIT_REF_NAME": "v1", "CI_COMMIT_TAG": "v1"}, None, id="a GitLab tag"),
    pytest.param({"GITHUB_HEAD_REF": "main", "GITHUB_BASE_REF": "main"}, "main (fork)", id="a fork's main"),
    pytest.param({"CI_COMMIT_BRANCH": "dev"}, "dev", id="a GitLab branch"),
])  # fmt: skip
def test_the_branch_of_a_ci_job_is_read_from_its_variables(env, branch):
    assert ci_branch(env) == branch


@pytest.mark.parametrize("origin, address", [
    pytest.param("https://bot:s3/cret@example.invalid/a/b.git", "https://example.invalid/a/b", id="HTTPS with a password"),
    pytest.param("/srv/git/b.git", "", id="an absolute path"),
    pytest.param("ssh://git@example.invalid:2222/a/b", "https://example.invalid/a/b", id="SSH with a port"),
    pytest.param("../b", "", id="a relative path"),
])  # fmt: skip
def test_a_forges_address_holds_no_password(origin, address):
    assert web_address(origin) == address


def test_a_commit_dated_far_ahead_does_not_stay_last():
    entries = [
        Entry(name, started, name, None, "main", None, False, False, "", "", None)
        for name, started in (("a", 10), ("b", 30))
    ]
    assert [entry.name for entry in in_code_order(entries, {"a": 10**9, "b": 20})] == ["a", "b"]


def test_the_projects_page_has_the_worst_verdict_until_that_benchmark_is_retired(shop):
    for name in ([], ["--name", "api"]):
        shop.measure("t: 1 ms", *name)
        shop.promote(*name)
    shop.measure("t: 2 ms", "--name", "api")
    first_callout = (shop.folder / "dashboard.md").read_text().partition("> [!")[2]
    assert (
        first_callout.startswith("danger] Regression in 1 of 2")
        and status(shop.folder) == "regression"
    )
    shop.edit(shop.folder / "api/dashboard.md", "bench_ignore: false", "bench_ignore: true")
    shop("watch", "--once")
    assert (
        status(shop.folder) == "ok"
        and "api" not in (shop.folder / "dashboard.md").read_text().partition("<!--")[0]
    )
