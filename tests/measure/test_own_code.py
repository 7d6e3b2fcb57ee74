"""Pairs clear nothing where the sides may not differ as their commits do, and leave nothing behind."""

import shutil

import pytest

WORK = 'echo "p99: $(cat work) ms"'


def tool(milliseconds):
    return {"tool.sh": f"#!/bin/sh\necho 'p99: {milliseconds} ms'\n"}


@pytest.fixture
def installed(shop):
    """Today's tool is on the PATH, outside the checkout."""
    for milliseconds in (100, 200, 300):
        shop.commit(**tool(milliseconds))
    (shop.home / "bin").mkdir()
    shop.env["PATH"] = f"{shop.home / 'bin'}:{shop.env['PATH']}"
    return shutil.copy(shop.cwd / "tool.sh", shop.home / "bin/tool")


def test_an_installed_program_is_a_doubt(shop, installed):
    report = shop.json("run", "tool", "--paired-with", "HEAD~")
    assert (report["status"], "reads nothing" in report["doubts"][0]) == ("warning", True)


@pytest.mark.parametrize("arguments", [
    ["backfill", "tool", "--commits", "HEAD~"], ["bisect", "tool", "--good", "HEAD~2", "--bad", "HEAD~"],
    ["run", "tool", "--paired-with", "HEAD~"],
], ids=lambda arguments: arguments[0])  # fmt: skip
def test_no_old_build_stays_installed(shop, installed, arguments):
    shop(*arguments, "--setup", f'cat tool.sh >> "$HOME/built"; cp tool.sh {installed}')
    assert "p99: 200 ms" in (shop.home / "built").read_text()
    assert "300" in installed.read_text()


def test_node_modules_is_copied_and_other_dependencies_are_a_doubt(shop):
    script = f"cat node_modules/dep; echo old > node_modules/seen; {WORK}"
    shop.commit(**{".gitignore": "node_modules/\n", "package-lock.json": "1", "work": "100"})
    shop.write("node_modules/dep", "")
    shop.commit(work="101")
    assert shop.json("run", script, "--paired-with", "HEAD~")["status"] == "ok"
    shop.commit(**{"package-lock.json": "2"})
    (doubt,) = shop.json("run", script, "--paired-with", "HEAD~")["doubts"]
    assert "--setup 'npm ci'" in doubt


def test_a_script_that_only_calls_an_installed_program_is_a_doubt(shop, installed):
    shop.commit(**{"bench.sh": "tool"})
    shop.commit(README="Shop")
    assert shop.json("run", "sh bench.sh", "--paired-with", "HEAD~")["status"] == "ok"
    shop.commit(**tool(900))
    (doubt,) = shop.json("run", "sh bench.sh", "--paired-with", "HEAD~")["doubts"]
    assert "reads only its script" in doubt


def test_a_change_that_the_benchmark_does_not_use_is_no_doubt(shop):
    shop.commit(**{"bench.sh": "echo 'p99: 5 ms' | sort", "sort.py": "1"})
    shop.commit(**{"sort.py": "2"})
    assert shop.json("run", "sh bench.sh", "--paired-with", "HEAD~")["status"] == "ok"


def test_a_setup_that_installs_both_sides_in_one_place_is_a_doubt(shop, installed):
    shop.commit(input="1")
    shop.commit(**tool(900))
    setup = ("--setup", f"cp tool.sh {installed}")
    (doubt,) = shop.json("run", "wc inp*; tool", "--paired-with", "HEAD~", *setup)["doubts"]
    assert "writes tool in one place" in doubt


def test_a_build_step_gets_the_node_modules_of_every_workspace(shop):
    shop.commit(**{".gitignore": "node_modules/\nwork\n", "package.json": '{"version": "1"}'})
    shop.commit(**{"package.json": '{"version": "2"}'})
    shop.write("packages/a/node_modules/dep", "100")
    shop.commit(**{"packages/a/index.js": ""})
    setup = ("--setup", "cp packages/a/node_modules/dep work")
    assert shop.json("run", WORK, "--paired-with", "HEAD~2", *setup)["status"] == "ok"


def test_the_old_side_installs_no_other_packages_in_a_shared_environment(shop):
    shop.commit(**{"requirements.txt": "dep==1", "work": "100"})
    shop.commit(**{"requirements.txt": "dep==2"})
    setup = ("--setup", 'echo pip install >> "$HOME/installs"')
    assert "-m venv" in shop.json("run", WORK, "--paired-with", "HEAD~", *setup)["error"]
    assert not (shop.home / "installs").exists()


def test_a_branch_is_paired_with_its_merge_base(shop):
    fork = shop.commit(work="100")
    shop.commit(work="50")
    shop.git("switch", "-qc", "topic", fork)
    assert shop("run", WORK, "--paired-with", "main").returncode == 3  # it is only behind
    shop.commit(readme="shop")
    done = shop("run", WORK, "--paired-with", "main")
    assert (done.returncode, fork[:7] in done.stderr) == (0, True)


def test_a_submodule_of_the_old_side_leaves_the_configuration_alone(shop):
    shop.git("config", "--global", "protocol.file.allow", "always")
    library = shop.root / "library"
    shop.git("init", "-q", library)
    shop.write(library / "work", "100")
    shop.git("add", ".", cwd=library)
    shop.git("commit", "-qm", "start", cwd=library)
    shop.commit()
    shop.git("submodule", "add", "-q", library, "library")
    shop.commit()
    shop.git("submodule", "deinit", "-q", "library")
    shop.git("rm", "-q", "library")
    shop.commit(**{"library/work": "130"})
    before = (shop.cwd / ".git/config").read_text()
    assert shop("run", f"cd library; {WORK}", "--paired-with", "HEAD~").returncode == 3
    assert (shop.cwd / ".git/config").read_text() == before
