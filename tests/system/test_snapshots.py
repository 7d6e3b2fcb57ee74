"""A run of uncommitted work records a snapshot, which is the old side of a baseline taken from it."""

import re
import shlex

import pytest

from agmo_bench.system import snapshot

WORK = 'echo "p99: $(cat work) ms"'
KEY = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\n"


def test_a_snapshot_has_the_work_and_no_secret_and_changes_nothing(shop):
    shop.commit(**{".gitignore": "built\n", "work": "1", "gone": "", ".env.test": "A=1"})
    files = {"work": "2", "new.sh": "", "staged": "", "built": "", "large": "x" * 1_000_001}
    files |= {".env": "", ".env.test": "A=2", "prod.env": "", "tls/server.pem": "", "deploy": KEY}
    for name, content in (files | {"vault/note.md": ""}).items():
        shop.write(name, content)
    shop.git("add", "staged", ".env")
    (shop.cwd / "gone").unlink()
    views = [("status", "--porcelain"), ("for-each-ref",), ("ls-files", "--stage")]
    before = [shop.git(*view) for view in views]

    commit = snapshot.take(shop.cwd, vault=shop.cwd / "vault")
    changes = shop.git("diff", "--name-status", "--no-renames", "HEAD", commit).split()
    assert changes == ["D", "gone", "A", "new.sh", "A", "staged", "M", "work"]
    assert [shop.git(*view) for view in views] == before
    assert snapshot.take(shop.cwd, vault=shop.cwd / "vault") == commit


def test_only_a_saved_run_of_uncommitted_work_has_a_snapshot(shop):
    shop.commit(work="100")
    shop.write("notes.txt", "untracked, and not named")
    assert shop.json("run", WORK)["snapshot"] is None
    shop.write("bench.sh", WORK)
    assert shop.json("run", "sh bench.sh", "--no-save")["snapshot"] is None
    assert (
        shop.json("run", "sh bench.sh")["snapshot"] == shop.json("compare")["snapshot"] is not None
    )


@pytest.fixture
def dirty_baseline(shop):
    shop.commit(work="300")
    shop.write("work", "100")
    commit = shop.json("run", WORK)["snapshot"]
    shop.promote()
    return commit


def test_a_snapshot_is_the_old_side_of_its_baseline_even_after_git_gc(shop, dirty_baseline):
    shop.git("gc", "-q", "--prune=now")
    assert shop.json("run", WORK, "--paired")["status"] == "ok"
    shop.git("checkout", "work")
    done = shop("run", WORK, "--paired")
    assert (done.returncode, shop("compare").returncode) == (3, 3)
    assert "with uncommitted changes" in done.stdout
    (suggested,) = re.findall(r": agmo-bench (bisect.*|explain.*)", done.stdout)
    assert shlex.split(suggested)[2:] == ["--good", dirty_baseline[:10]]


def test_pairs_are_a_doubt_if_the_snapshot_is_gone(shop, dirty_baseline):
    shop.git("update-ref", "-d", f"refs/agmo-bench/{dirty_baseline}")
    shop.git("gc", "-q", "--prune=now")
    shop.git("checkout", "work")
    assert "dirty tree" in shop.json("run", WORK, "--paired")["doubts"][0]
