"""The main job with real tools, and from real installs."""

import shutil
import subprocess
import sys
import sysconfig

import pytest
from support import ROOT, needs, statuses

pytestmark = pytest.mark.process

GO = """package codec
import ("testing"; "time")
func BenchmarkWork(b *testing.B) { for i := 0; i < b.N; i++ { time.Sleep(%d * time.Millisecond) } }
"""
PYTEST = "import time\ndef test_work(benchmark):\n    benchmark.pedantic(time.sleep, [%d / 1000], rounds=3)\n"


@pytest.mark.parametrize("command, file, source, name", [
    pytest.param("hyperfine -N --runs 3 ./work.sh", "work.sh", "#!/bin/sh\nsleep %de-3\n", "./work.sh time", marks=needs("hyperfine")),
    pytest.param("go test -bench . -benchmem -benchtime 3x", "codec_test.go", GO, "codec/Work time", marks=needs("go")),
    ("pytest", "test_work.py", PYTEST, "test_work time"),
], ids=["hyperfine", "go", "pytest-benchmark"])  # fmt: skip
def test_a_slowdown_is_caught(shop, command, file, source, name):
    shop.write("go.mod", "module example.com/shop/codec\n\ngo 1.19\n")
    shop.write(file, source % 1)
    assert "No baseline yet" in shop("run", command, "--no-confirm").stdout
    shop.promote()
    shop.write(file, source % 300)
    report = shop.json("run", command, "--no-confirm")
    assert (report["exit"], statuses(report)[name]) == (3, "regression")
    assert not {"new", "missing"} & set(statuses(report).values())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_outside_the_checkout(shop, source):
    copy, site = shop.root / "copy", shop.root / "site"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "build", "--no-isolation", copy], check=True, capture_output=True
        )
        (target,) = (copy / "dist").glob("*.whl")
    else:
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "all"]):
            shop.git(*step, cwd=copy)
        target = f"git+{copy.as_uri()}"
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        target,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    shutil.rmtree(copy)

    def installed(*arguments):
        # -S leaves out the link to the checkout, and keeps the dependencies.
        env = shop.env | {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}
        return subprocess.run(
            [sys.executable, "-S", site / "bin/agmo-bench", *arguments], cwd=shop.cwd, env=env
        ).returncode

    steps = [("run", "echo 't: 900 ms'"), ("update-baseline", "--yes"), ("run", "echo 't: 1 s'")]
    assert [installed(*step) for step in steps] == [0, 0, 3]
