import os
from pathlib import Path

import pytest

from agmo_bench.system.interpreter import interpreters_of
from agmo_bench.system.process import Command
from agmo_bench.vault.format.run_note import read_run


def install(path, version):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'#!/bin/sh\ncase $1 in *version) touch "$0.asked"; echo "{version}";; *) echo "t: 5 ms";; esac\n'
    )
    path.chmod(0o755)


@pytest.mark.parametrize(("command", "expected"), [
    pytest.param("python b.py | tee log", "Python 3.1.0", id="in a pipe"),
    pytest.param("make && N=1 taskset -c 0-3 nice python b.py", "Python 3.1.0", id="behind wrappers"),
    pytest.param("cd app && venv/bin/python b.py", "Python 3.2.0", id="after cd"),
    pytest.param("PATH=app/venv/bin:$PATH python b.py", "Python 3.2.0", id="PATH set for the command"),
    pytest.param('export PATH="$PWD/app/venv/bin:$PATH"\npython b.py', "Python 3.2.0", id="PATH exported"),
    pytest.param("go test -bench .", "Go 1.22.3", id="go test"),
    pytest.param(". app/venv/bin/activate && python b.py", "", id="an activated environment"),
    pytest.param("uv run python b.py", "", id="uv run"),
    pytest.param("env -i python b.py", "", id="an emptied environment"),
    pytest.param("echo 'a; python b.py' python", "", id="an argument of echo"),
    pytest.param("cat <<E\npython\nE", "", id="in a here-document"),
    pytest.param("./bench $(echo 'a)b') python", "", id="an argument after a substitution"),
    pytest.param("./go bench", "", id="a local program named go"),
    pytest.param("bin/go bench", "", id="a program named go in a folder"),
    pytest.param("go build &&\n  python b.py 2>&1 # go", "Go 1.22.3, Python 3.1.0", id="two interpreters"),
    pytest.param("python b.py -j $(nproc) || true", "Python 3.1.0", id="with a substitution and a fallback"),
    pytest.param("make\n\npython - <<E\ngo\nE", "Python 3.1.0", id="a here-document as its input"),
    pytest.param("./bench || python b.py", "", id="only as a fallback"),
    pytest.param("./bench ||\npython b.py", "", id="a fallback on the next line"),
    pytest.param("test -f b.py && python b.py; ./bench", "", id="after a test"),
    pytest.param("if false; then\npython b.py\nfi", "", id="inside an if"),
    pytest.param("python() { ./bench; }; python", "", id="a shell function"),
    pytest.param("(cd app; make); venv/bin/python b.py", "", id="cd in a subshell"),
    pytest.param("command -v python && ./bench", "", id="command -v"),
    pytest.param("time -o python ./bench >& go", "", id="names of output files"),
    pytest.param("echo ';' python \\; go", "", id="quoted and escaped semicolons"),
    pytest.param("./bench 'unclosed", "", id="an unclosed quote"),
])  # fmt: skip
def test_the_interpreter_is_the_one_that_would_start(tmp_path, command, expected):
    install(tmp_path / "bin/python", "Python 3.1.0")
    install(tmp_path / "app/venv/bin/python", "Python 3.2.0")
    for go in ("bin/go", "go"):
        install(tmp_path / go, "go version go1.22.3 linux/amd64")
    (tmp_path / "app/venv/pyvenv.cfg").touch()
    assert (
        interpreters_of(
            Command(command, cwd=tmp_path, env={"PATH": f"{tmp_path}/bin:{os.defpath}"})
        )
        == expected
    )
    assert bool(list(tmp_path.rglob("*.asked"))) == bool(expected)


def test_the_version_is_read_after_the_setup_and_in_the_commands_folder(shop, tmp_path):
    install(tmp_path / "python", "Python 3.2.0")
    setup = f"mkdir -p env/bin; touch env/pyvenv.cfg; cp {tmp_path}/python env/bin"
    shop.write(
        "agmo-bench.toml", f'[benchmarks.a]\ncommand = "env/bin/python b.py"\nsetup = "{setup}"'
    )
    shop.write("docs/index.md", "")
    shop.cwd /= "docs"
    assert (
        read_run(Path(shop.json("run", "--name", "a")["note"])).about.interpreter == "Python 3.2.0"
    )


def test_another_interpreter_is_named_unless_both_sides_share_it(shop, tmp_path):
    python = tmp_path / "tools/bin/python"
    shop.commit(work="1")
    install(python, "Python 3.13.1")
    shop("run", f"{python} b.py")
    shop.promote()
    install(python, "Python 3.10.4")
    assert "Python 3.13.1; this run: Python 3.10.4" in shop("run", f"{python} b.py").stderr
    assert "interpreter" not in shop("run", f"{python} b.py", "--paired").stderr
