"""The old side of a paired run runs the old code, or the run is an error that says what to do."""

import shutil
import subprocess
import sys

import pytest
from support import needs, statuses

BENCH = "import shop\nprint(f'p99: {shop.MS} ms')\n"
# What setuptools installs for a flat layout: a finder, and no entry on sys.path.
FINDER = """import sys, importlib.util
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "shop" else None
sys.meta_path.append(Finder)
"""


def against_parent(shop, command, *flags):
    return shop.json("run", command, "--paired-with", "HEAD~", *flags)


@pytest.fixture(params=["outside", "inside"])
def packages(shop, request):
    """The site-packages of an active virtual environment, beside a project that got slower."""
    shop.commit(
        **{
            "src/shop/__init__.py": "MS = 100",
            "bench.py": BENCH,
            ".gitignore": "env/\n__pycache__/\n",
        }
    )
    shop.commit(**{"src/shop/__init__.py": "MS = 3000"})
    env = (shop.root if request.param == "outside" else shop.cwd) / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", env], check=True)
    shop.env["PATH"] = f"{env}/bin:{shop.env['PATH']}"
    return next(env.glob("lib/*/site-packages"))


@pytest.mark.parametrize("kind", ["path", "finder"])
def test_an_editable_install_is_redirected(shop, packages, kind):
    shop.write(packages / "shop_finder.py", FINDER.format(str(shop.cwd / "src/shop/__init__.py")))
    shop.write(
        packages / "shop.pth", str(shop.cwd / "src") if kind == "path" else "import shop_finder"
    )
    assert against_parent(shop, "python bench.py")["metrics"][0]["delta_pct"] == 2900
    assert shop.json("bisect", "python bench.py", "--good", "HEAD~")["commit"] == shop.git(
        "rev-parse", "HEAD"
    )


@pytest.mark.parametrize("packages", ["inside"], indirect=True)
def test_an_environment_that_the_command_names_serves_both_sides(shop, packages):
    shop.write(packages / "shop.pth", str(shop.cwd / "src"))
    for command in ("env/bin/python bench.py", ". ./env/bin/activate && python bench.py"):
        assert against_parent(shop, command)["metrics"][0]["delta_pct"] == 2900, command
    shop.write(packages / "shop/__init__.py", "MS = 3000")
    assert "pip install -e" in against_parent(shop, "env/bin/python bench.py")["error"]


@pytest.mark.parametrize("packages", ["inside"], indirect=True)
def test_a_compiled_program_in_an_environment_is_not_shared(shop, packages):
    shutil.copy(shutil.which("echo"), shop.cwd / "env/bin/tool")
    assert "--setup" in against_parent(shop, "env/bin/tool p99: 300 ms")["error"]


def test_an_installed_copy_is_refused(shop, packages):
    shop.write(packages / "shop/__init__.py", "MS = 3000")
    assert "pip install -e" in against_parent(shop, "python bench.py")["error"]
    assert against_parent(shop, "PYTHONPATH=src python bench.py")["exit"] == 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which files are opened")
@pytest.mark.parametrize("command", ["python -I bench.py", "PYTHONPATH=. python bench.py"])
def test_a_python_that_escapes_the_hook_is_caught_reading_the_new_code(shop, packages, command):
    shop.write(packages / "shop.pth", str(shop.cwd / "src"))
    assert "src/shop/__init__.py in the real checkout" in against_parent(shop, command)["error"]
    assert shop.runs() == []


@pytest.fixture
def tool(shop):
    shop.commit(**{"bin/tool.sh": "#!/bin/sh\necho p99: 100 ms", ".gitignore": "out/\n"})
    shop.commit(**{"bin/tool.sh": "#!/bin/sh\necho p99: 300 ms"})
    return shop.cwd / "bin/tool.sh"


def test_paths_into_the_checkout_are_redirected(shop, tool):
    (shop.home / "linked").symlink_to(tool)
    shop.env |= {
        "PATH": f"{tool.parent}:{shop.home}:{shop.env['PATH']}",
        "WORKSPACE": str(shop.cwd),
    }
    for command in (
        "tool.sh",
        "linked",
        str(tool),
        f'cd "{shop.cwd}" && bin/tool.sh',
        "$WORKSPACE/bin/tool.sh",
    ):
        assert against_parent(shop, command, "--no-save")["exit"] == 3, command
    assert "relative to the current folder" in against_parent(shop, "~/linked")["error"]


def test_a_built_program_is_never_shared(shop, tool):
    shop.write("out/tool.sh", tool.read_text())
    shop.write(shop.home / "tool.sh", "#!/bin/sh\necho p99: 300 ms")
    shop.env["PATH"] = f"{shop.cwd}/out:{shop.home}:{shop.env['PATH']}"
    for command in ("tool.sh || echo p99: 300 ms", "out/tool.sh", f"{shop.cwd}/out/tool.sh"):
        assert "--setup" in against_parent(shop, command)["error"], command
    assert (
        against_parent(shop, "tool.sh", "--setup", "mkdir -p out; cp bin/tool.sh out")["exit"] == 3
    )


@needs("node")
def test_carried_modules_and_node_path_lead_to_the_old_code(shop):
    for ms in (100, 300):
        shop.commit(
            **{"packages/core/index.js": f"exports.ms = {ms}", ".gitignore": "node_modules/\n"}
        )
    shop.write("node_modules/say/index.js", "module.exports = ms => console.log(`p99: ${ms} ms`)")
    shop.write("bench.js", "require('say')(require('core').ms)")
    assert "--carry" in against_parent(shop, "node bench.js")["error"]
    shop.env["NODE_PATH"] = str(shop.cwd / "packages")
    assert against_parent(shop, "node bench.js", "--carry", "node_modules")["exit"] == 3
    del shop.env["NODE_PATH"]
    (shop.cwd / "node_modules/core").symlink_to(shop.cwd / "packages/core")
    report = against_parent(shop, "node bench.js", "--carry", "node_modules")
    assert report["exit"] == 3 and "lacks bench.js" in report["warnings"][0]
    assert (
        against_parent(
            shop,
            "node bench.js",
            "--setup",
            'test -d .git || { rm -r node_modules; cp -r "$AGMO_CHECKOUT/node_modules" .; }',
        )["exit"]
        == 1
    )


def test_a_script_that_differs_is_named_and_may_be_carried(shop):
    script = 'echo "t: $(( $(cat work) * {} )) ms"'
    shop.commit(**{"work": "10", "bench.sh": script.format(10)})
    shop.commit(**{"bench.sh": script.format(3)})
    against_parent(shop, "sh bench.sh")
    assert "bench.sh, which the command names, differs" in shop.json("compare")["warnings"][0]
    assert (
        against_parent(shop, "sh bench.sh", "--carry", "bench.sh")["metrics"][0]["delta_pct"] == 0
    )
    for path in (".", "..", "typo", ".git"):
        assert "carr" in against_parent(shop, "sh bench.sh", "--carry", path)["error"]


def test_only_a_newly_declared_benchmark_may_fail_on_the_old_side(shop):
    declared = '[benchmarks.{0}]\ncommand = "sh {0}.sh"\n'
    shop.commit(**{"agmo-bench.toml": declared.format("old"), "old.sh": "cat feature"})
    shop.commit(
        **{
            "agmo-bench.toml": declared.format("old") + declared.format("new"),
            "new.sh": "cat feature",
            "feature": "t: 2 ms",
        }
    )
    old, new = shop.json("run", "--all", "--paired-with", "HEAD~")["runs"]
    assert (old["status"], new["status"], statuses(new)) == ("error", "no-baseline", {"t": "new"})
    assert (
        "No such file" in str(new["warnings"])
        and "New benchmark" in shop("compare", "--name", "new").stdout
    )


def test_submodules_come_from_the_checkout_also_in_a_hook(shop):
    library, top = shop.root / "library", shop.cwd
    shop.git("config", "--global", "protocol.file.allow", "always")
    shop.commit()
    shop.cwd = shop.write(library / "result", "").parent
    versions = [shop.commit(result=f"t: {ms} ms") for ms in (10, 15)]
    shop.cwd = top
    shop.git("submodule", "add", "-q", library, "vendor lib")
    for version in versions:
        shop.git("checkout", "-q", version, cwd=top / "vendor lib")
        shop.git("add", "vendor lib")
        shop.commit()
    library.rename(shop.root / "offline")
    shop.env |= {"GIT_INDEX_FILE": ".git/index", "GIT_DIR": str(top / ".git")}
    assert against_parent(shop, "cat vendor*/result")["exit"] == 3
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize("is_recorded", [
    pytest.param(True, id="recorded sources"),
    pytest.param(False, id="inferred sources"),
])  # fmt: skip
def test_each_row_is_paired_with_its_own_commit(shop, is_recorded):
    commits = []
    for p99, p50, rows in ((100, 10, ()), (50, 20, ("--metric", "p99"))):
        commits.append(shop.commit(result=f"p99: {p99} ms\np50: {p50} ms"))
        shop("run", "cat result")
        shop.promote(*rows)
    if not is_recorded:  # as in version 0.1
        shop.edit(shop.baseline, "agmo-bench sources", "")
    shop.commit(result="p99: 95 ms\np50: 20 ms")
    report = shop.json("run", "cat result", "--paired")
    assert [metric["delta_pct"] for metric in report["metrics"]] == [90, 100]
    shown = shop("compare").stdout
    assert all(commit[:7] in shown for commit in commits)


def test_bisect_counts_a_time_out_as_slow(shop):
    commits = [
        shop.commit(**{"bench.sh": f"sleep {seconds}; echo t: 10 ms"}) for seconds in (0, 0, 60, 60)
    ]
    assert (
        shop.json("bisect", "sh bench.sh", "--good", commits[0], "--timeout", "3s")["commit"]
        == commits[2]
    )
