"""Start a command through a launcher process, which is kept for the next command."""

import atexit
import marshal
import os
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError

_LAUNCHER_SCRIPT = Path(__file__).with_name("launcher.py")
_STOP_SCRIPT = Path(__file__).with_name("stop.py")
_idle_launchers: list[socket.socket] = []  # a suite runs several commands at once


class Job(NamedTuple):
    """A command that was handed to a launcher, with the pipes to read it from."""

    out: int
    err: int
    report: int
    marker: str  # the name of a variable that every process of the command inherits


@atexit.register
def _close_launchers() -> None:
    while _idle_launchers:
        _idle_launchers.pop().close()


def require_posix() -> None:
    """Raise on Windows, where no benchmark can be run."""
    if sys.platform == "win32":
        raise BenchError(
            "Running a command needs Linux, macOS or WSL. The other commands work on Windows."
        )


def _start_launcher() -> socket.socket:
    """Start a launcher in a session of its own. It ends when the returned socket is closed."""
    import sh  # it is slow to load, and refuses to load on Windows

    parent_end, child_end = socket.socketpair()
    child_end.set_inheritable(True)
    try:
        with child_end, Path(os.devnull).open("wb") as devnull:
            sh.Command(sys.executable)(
                "-I", "-S", str(_LAUNCHER_SCRIPT), str(child_end.fileno()),
                _out=devnull, _err=devnull, _tty_out=False, _pass_fds={child_end.fileno()},
                _new_session=True, _bg=True, _bg_exc=False, _return_cmd=True,
            )  # fmt: skip
    except sh.ForkException as error:
        parent_end.close()
        reason = str(error).strip().splitlines()[-1].strip()
        raise BenchError(f"The command could not be started: {reason}") from None
    return parent_end


def prestart_launcher() -> None:
    """Start a launcher ahead of the first command, so that it loads while we do other work."""
    if sys.platform != "win32" and not _idle_launchers:
        _idle_launchers.append(_start_launcher())


def _encode_request(
    arguments: Sequence[str], folder: Path, stdin: Path, environment: Mapping[str, str], marker: str
) -> bytes:
    """Encode a request as `launcher.serve` expects it."""
    variables = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
    variables[marker.encode()] = b"1"
    # The arguments are UTF-8 in any locale.
    words = [argument.encode(errors="surrogateescape") for argument in arguments]
    request = (words, bytes(folder.absolute()), bytes(stdin.absolute()), variables)
    stop_command = [os.fsencode(word) for word in (sys.executable, "-P", _STOP_SCRIPT, marker)]
    return marshal.dumps((request, stop_command))


def _send(launcher: socket.socket, request: bytes, pipes: Sequence[int]) -> None:
    """Send a request with the writing ends of its pipes, and close our copies of those."""
    try:
        socket.send_fds(launcher, [b"%8d" % len(request)], pipes)
        launcher.sendall(request)
    except ConnectionError:
        raise BenchError("The command could not be started, as its launcher was killed.") from None
    finally:
        for pipe in pipes:
            os.close(pipe)


@contextmanager
def start_job(
    arguments: Sequence[str], folder: Path, stdin: Path, environment: Mapping[str, str]
) -> Iterator[Job]:
    """Start a program, and yield its pipes. Its launcher is used again unless the block raises."""
    require_posix()
    try:
        launcher = _idle_launchers.pop()
    except IndexError:
        launcher = _start_launcher()
    # sh's own capture can lose output and is slow, so the command gets plain pipes.
    readers, writers = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
    job = Job(*readers, marker=f"AGMO_JOB_{os.urandom(6).hex()}")
    try:
        request = _encode_request(arguments, folder, stdin, environment, job.marker)
        _send(launcher, request, writers)
        yield job
    except BaseException:
        launcher.close()
        raise
    finally:
        for reader in readers:
            os.close(reader)
    _idle_launchers.append(launcher)
