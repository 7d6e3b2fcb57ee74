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


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python b.py | tee log", "Python 3.1.0"),
        ("make && N=1 taskset -c 0-3 nice python b.py", "Python 3.1.0"),
        ("cd app && venv/bin/python b.py", "Python 3.2.0"),
        ("PATH=app/venv/bin:$PATH python b.py", "Python 3.2.0"),
        ('export PATH="$PWD/app/venv/bin:$PATH"\npython b.py', "Python 3.2.0"),
        ("go test -bench .", "Go 1.22.3"),
        (". app/venv/bin/activate && python b.py", ""),
        ("uv run python b.py", ""),
        ("env -i python b.py", ""),
        ("echo 'a; python b.py' python", ""),
        ("cat <<E\npython\nE", ""),
        ("./bench $(echo 'a)b') python", ""),
        ("./go bench", ""),
        ("bin/go bench", ""),
        ("go build &&\n  python b.py 2>&1 # go", "Go 1.22.3, Python 3.1.0"),
        ("python b.py -j $(nproc) || true", "Python 3.1.0"),
        ("make\n\npython - <<E\ngo\nE", "Python 3.1.0"),
        ("./bench || python b.py", ""),
        ("./bench ||\npython b.py", ""),
        ("test -f b.py && python b.py; ./bench", ""),
        ("if false; then\npython b.py\nfi", ""),
        ("python() { ./bench; }; python", ""),
        ("(cd app; make); venv/bin/python b.py", ""),
        ("command -v python && ./bench", ""),
        ("time -o python ./bench >& go", ""),
        ("echo ';' python \\; go", ""),
        ("./bench 'unclosed", ""),
    ],
)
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


def test_it_is_asked_after_the_setup_and_in_the_commands_folder(shop, tmp_path):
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
