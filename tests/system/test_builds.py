"""The old side's build is kept for the next run, outside the vault and the checkout."""

import os

from agmo_bench.system import builds

RUN = ("run", "sh built", "--paired-with", "HEAD~", "--no-save", "--setup")
# Builds only what is out of date, as make does.
MAKE = '[ built -nt source ] || { echo "$PWD" >> "$HOME/builds"; sleep 0.01; cp source built; }'


def two_commits(shop):
    shop.commit(**{".gitignore": "built\nmade/\n", "source": "echo t: 100 ms"})
    shop.commit(source="echo t: 130 ms")


def test_the_old_side_is_built_once_and_no_worktree_stays(shop):
    two_commits(shop)
    assert [shop(*RUN, MAKE).returncode for _ in range(3)] == [3, 3, 3]
    old, today = (shop.home / "builds").read_text().split()
    assert (old.startswith(f"{shop.home}/.cache/agmo-bench/builds/"), today) == (
        True,
        str(shop.cwd),
    )
    assert "\n" not in shop.git("worktree", "list")


def test_what_a_run_changed_is_undone_and_a_setup_that_works_once_starts_afresh(shop):
    two_commits(shop)
    setup = "cp source built; test -d .git || { mkdir made && echo 'echo t: 130 ms' > source; }"
    assert [shop(*RUN, setup).returncode for _ in range(2)] == [3, 3]


def test_a_cache_inside_the_checkout_is_not_used(shop):
    two_commits(shop)
    shop.env["XDG_CACHE_HOME"] = str(shop.cwd / "cache")
    assert shop(*RUN, MAKE).returncode == 3
    assert not (shop.cwd / "cache/agmo-bench/builds").exists()


def test_old_large_and_unfinished_builds_go_unless_they_are_in_use(tmp_path):
    sizes = {"small": "5", "large": "3000000000", "old": "5", "unfinished": "", "in-use": ""}
    for name, size in sizes.items():
        folder = tmp_path / f"{builds.PREFIX}{name}"
        folder.mkdir()
        (folder / "size").write_text(size)
        (folder / "made").touch()
    os.utime(tmp_path / f"{builds.PREFIX}old/made", (0, 0))
    with builds.try_lock(tmp_path / f"{builds.PREFIX}in-use"):
        builds.prune(tmp_path)
    assert {path.name.removeprefix(builds.PREFIX) for path in tmp_path.iterdir()} == {
        "small",
        "in-use",
    }
