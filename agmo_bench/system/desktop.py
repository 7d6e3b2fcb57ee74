"""The desktop that Obsidian runs on.

Under WSL that is Windows, which has other names for the same files.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from agmo_bench.errors import BenchError

_PATIENCE = 5  # seconds


def is_wsl() -> bool:
    """Whether this is WSL. Its kernel and its variables are less sure signs than this program."""
    return shutil.which("wslpath") is not None


def _answer(*arguments: str, encoding: str = "utf-8") -> str:
    """Give what a program prints, or nothing if it fails."""
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        done = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=30
        )
        return done.stdout.decode(encoding).strip()
    return ""


def desktop_path(path: Path) -> str:
    return (is_wsl() and _answer("wslpath", "-w", str(path))) or str(path)


def local_path(path: str) -> Path:
    """The way back from `desktop_path`."""
    is_of_windows = is_wsl() and not path.startswith("/")
    return Path((is_of_windows and _answer("wslpath", "-u", path)) or path)


def is_on_windows_side(path: Path) -> bool:
    """Windows knows WSL's own files as a share, wsl$ or wsl.localhost."""
    return (
        not desktop_path(path)
        .lower()
        .startswith((str(path).lower(), "\\\\wsl$\\", "\\\\wsl.localhost\\"))
    )


def app_data() -> Path | None:
    """Windows' %APPDATA%, which WSL does not pass on."""
    folder = os.environ.get("APPDATA")
    if not folder and is_wsl():
        # /u keeps every letter.
        folder = _answer("cmd.exe", "/d", "/u", "/c", "echo", "%APPDATA%", encoding="utf-16-le")
    return local_path(folder) if folder else None


def _opener(link: str) -> list[str]:
    if is_wsl():
        # explorer.exe drops a link's query and always exits 1, and cmd.exe takes its % signs for
        # variables.
        return [
            "powershell.exe",
            "-NoProfile",
            "-NonInteractive",
            "-Command",
            f"Start-Process '{link}'",
        ]
    return ["open" if sys.platform == "darwin" else "xdg-open", link]


def open_link(link: str) -> None:
    """The link must be percent-encoded. An error says why it was not opened."""
    if sys.platform == "win32":
        try:
            return os.startfile(link)
        except OSError as error:
            raise BenchError(error.strerror or str(error)) from None
    arguments = _opener(link)
    quiet = subprocess.DEVNULL
    try:
        opener = subprocess.Popen(
            arguments, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
    except OSError as error:
        raise BenchError(f"{arguments[0]} could not be started ({error.strerror})") from None
    with suppress(subprocess.TimeoutExpired):  # xdg-open may stay for as long as the app does
        if code := opener.wait(_PATIENCE):
            raise BenchError(f"{arguments[0]} exited with {code}")
    return None
