"""WSL, Windows and --open. Small scripts stand in for the programs of the other system."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import BIN, daily_runs, table

from agmo_bench.commands import file_changes
from agmo_bench.commands.watch import VaultWatcher

WSLPATH = r"""
import sys
flag, path = sys.argv[1:]
if flag == "-u":
    print(path.replace("C:", DRIVE).replace("\\", "/"))
else:
    print((path.replace(DRIVE, "C:") if path.startswith(DRIVE) else "//wsl.localhost/Ubuntu" + path).replace("/", "\\"))
"""
# What Python lacks on Windows. sh refuses to be imported there.
AS_ON_WINDOWS = """
import os, signal, sys, pathlib, shutil, subprocess
sys.modules.update(dict.fromkeys("fcntl termios tty pty pwd grp resource posix sh".split()))
for name in "SIGHUP SIGKILL SIGPIPE SIGALRM SIGCHLD pthread_sigmask".split():
    delattr(signal, name)
for name in "fork killpg getuid getpgid setsid getloadavg wait4".split():
    delattr(os, name)
import click, watchdog.observers
from agmo_bench.vault import files
files.sys = type("sys", (), {"platform": "win32"})
from agmo_bench.__main__ import main
main()
"""


def program(shop, name, code):
    shop.write(f"bin/{name}", f"#!{sys.executable} -S\n{code}\n").chmod(0o755)
    shop.env["PATH"] = f"{shop.cwd}/bin:{shop.env['PATH']}"


@pytest.fixture
def wsl(shop):
    """The test's folder is the drive C."""
    program(shop, "wslpath", f"DRIVE = {str(shop.root)!r}{WSLPATH}")
    shop.env["WSL_DISTRO_NAME"] = "Ubuntu"
    return shop


def test_wsl_opens_the_note_by_its_windows_path(wsl):
    program(wsl, "powershell.exe", "import sys; open('opened', 'w').write(sys.argv[-1])")
    link = "obsidian://open?path=C%3A%5Cvault%5Cshop%5Cbenchmarks%5C"
    assert link in wsl("run", "true").stdout
    assert "could not be opened" not in wsl("run", "true", "--open").stderr
    assert (wsl.cwd / "opened").read_text().startswith(f"Start-Process '{link}")


def test_init_on_wsl_offers_the_vaults_of_windows(wsl):
    program(
        wsl,
        "cmd.exe",
        r"import sys; sys.stdout.buffer.write('C:\\사용자\\Roaming\r\n'.encode('utf-16-le'))",
    )
    wsl.write(
        wsl.root / "사용자/Roaming/obsidian/obsidian.json",
        json.dumps({"vaults": {"a": {"path": "C:\\vault"}}}),
    )
    assert wsl.json("init")["known_vaults"] == [str(wsl.vault)]


def test_watch_polls_only_on_the_windows_side(wsl, monkeypatch):
    def polls(vault):
        asked = []
        monkeypatch.setattr(
            file_changes, "VaultChanges", lambda _, poll, listener: asked.append(poll) or []
        )
        VaultWatcher(
            SimpleNamespace(place=SimpleNamespace(vault=vault), listener=None), True
        ).watch_forever(False)
        return asked[0]

    assert not polls(wsl.vault)
    monkeypatch.setenv("PATH", wsl.env["PATH"])
    assert polls(wsl.vault) and not polls(Path("/srv/vault"))


@pytest.mark.parametrize("code, said", [
    pytest.param(None, "could not be started", id="no opener"),
    pytest.param("raise SystemExit(4)", "exited with 4", id="the opener fails"),
])  # fmt: skip
def test_an_open_that_fails_says_so(shop, code, said):
    shop.env["PATH"] = str(BIN)
    for opener in ("xdg-open", "open") if code else ():
        program(shop, opener, code)
    done = shop("run", "echo t: 1 ms", "--open")
    assert (
        done.returncode == 0
        and "Obsidian could not be opened" in done.stderr
        and said in done.stderr
    )


def test_piped_output_is_utf8_whatever_the_locale(shop):
    daily_runs(shop, ["1 µs"], name="지연")
    shop.env["PYTHONIOENCODING"] = "cp1252"
    assert "지연" in shop("history").stdout and "지연" in shop("export", "--to", "csv").stdout


@pytest.mark.parametrize(
    "command",
    ["parse out.txt", "import out.txt", "compare", "update-baseline --yes", "history", "list", "export --to csv",
     "watch --once", "init", "suite new review", "--help"],
)  # fmt: skip
def test_what_runs_no_command_needs_nothing_that_windows_lacks(shop, command):
    daily_runs(shop, ["1 ms"])
    shop.write(shop.baseline, table("p99 | 1 ms"))
    shop.write("out.txt", "p99: 1 ms")
    arguments = [sys.executable, "-c", AS_ON_WINDOWS, *command.split()]
    done = subprocess.run(arguments, cwd=shop.cwd, env=shop.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
