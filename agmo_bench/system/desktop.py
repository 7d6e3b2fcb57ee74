"""Translate paths and open links for the desktop that Obsidian runs on.

Under WSL that desktop is Windows, which has other names for the same files.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

from agmo_bench.errors import BenchError

_OPEN_TIMEOUT_SECONDS = 5
_WSL_SHARES = ("\\\\wsl$\\", "\\\\wsl.localhost\\")  # where Windows sees WSL's own files


def _is_wsl() -> bool:
    """Return whether this is WSL. `wslpath` is a surer sign than the kernel or a variable."""
    return shutil.which("wslpath") is not None


def _output_of(*arguments: str, encoding: str = "utf-8") -> str:
    """Return what a program prints, or "" if it fails."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        done = subprocess.run(arguments, stdin=DEVNULL, capture_output=True, check=True, timeout=30)
        return done.stdout.decode(encoding).strip()
    return ""


def desktop_path(path: Path) -> str:
    """Return a path as the desktop spells it."""
    if not _is_wsl():
        return str(path)
    return _output_of("wslpath", "-w", str(path)) or str(path)


def local_path(path: str) -> Path:
    """Convert a path from the desktop's spelling. This is the inverse of `desktop_path`."""
    if not _is_wsl() or path.startswith("/"):
        return Path(path)
    return Path(_output_of("wslpath", "-u", path) or path)


def is_on_windows_side(path: Path) -> bool:
    """Return whether this is WSL and the path is on a Windows drive."""
    on_desktop = desktop_path(path).lower()
    return not on_desktop.startswith((str(path).lower(), *_WSL_SHARES))


def app_data() -> Path | None:
    """Return Windows' %APPDATA% folder. WSL does not pass the variable on, so cmd.exe is asked."""
    folder = os.environ.get("APPDATA")
    if not folder and _is_wsl():
        # /u prints UTF-16, which keeps the letters that the console's code page lacks.
        folder = _output_of("cmd.exe", "/d", "/u", "/c", "echo", "%APPDATA%", encoding="utf-16-le")
    return local_path(folder) if folder else None


def _open_command(link: str) -> list[str]:
    if _is_wsl():
        # explorer.exe drops a link's query and always exits 1, and cmd.exe takes the link's % signs
        # for variables.
        script = f"Start-Process '{link}'"
        return ["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", script]
    return ["open" if sys.platform == "darwin" else "xdg-open", link]


def open_link(link: str) -> None:
    """Open a percent-encoded link, or raise a `BenchError` that says why that failed."""
    if sys.platform == "win32":
        try:
            os.startfile(link)
        except OSError as error:
            raise BenchError(error.strerror or str(error)) from None
        return
    arguments = _open_command(link)
    try:
        opener = subprocess.Popen(
            arguments, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
        )
    except OSError as error:
        raise BenchError(f"{arguments[0]} could not be started ({error.strerror})") from None
    with suppress(subprocess.TimeoutExpired):  # xdg-open may run for as long as the app does
        if code := opener.wait(_OPEN_TIMEOUT_SECONDS):
            raise BenchError(f"{arguments[0]} exited with {code}")
