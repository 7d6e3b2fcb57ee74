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

_LAUNCHER = Path(__file__).with_name("launcher.py")
_STOPPER = Path(__file__).with_name("stop.py")
_idle_launchers: list[socket.socket] = []  # a suite runs several commands at once


class Job(NamedTuple):
    """A command that was handed to a launcher, with the pipes to read it from."""

    out: int
    err: int
    report: int
    mark: str  # a variable that every process of the command inherits


@atexit.register
def _dismiss_launchers() -> None:
    while _idle_launchers:
        _idle_launchers.pop().close()


def require_posix() -> None:
    if sys.platform == "win32":
        raise BenchError(
            "Running a command needs Linux, macOS or WSL. The other commands work on Windows."
        )


def _start_launcher() -> socket.socket:
    """Start a launcher in a session of its own. It ends when the returned socket is closed."""
    import sh

    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    try:
        with theirs, Path(os.devnull).open("wb") as nowhere:
            sh.Command(sys.executable)(
                "-I", "-S", str(_LAUNCHER), str(theirs.fileno()),
                _out=nowhere, _err=nowhere, _tty_out=False, _pass_fds={theirs.fileno()},
                _new_session=True, _bg=True, _bg_exc=False, _return_cmd=True,
            )  # fmt: skip
    except sh.ForkException as error:
        ours.close()
        reason = str(error).strip().splitlines()[-1].strip()
        raise BenchError(f"The command could not be started: {reason}") from None
    return ours


def start_a_launcher() -> None:
    """Start a launcher ahead of its first command, so that it gets ready while we do."""
    if sys.platform != "win32" and not _idle_launchers:
        _idle_launchers.append(_start_launcher())


def _order(
    arguments: Sequence[str], folder: Path, stdin: Path, environment: Mapping[str, str], mark: str
) -> bytes:
    """Encode what `launcher.serve` expects."""
    variables = {os.fsencode(name): os.fsencode(value) for name, value in environment.items()}
    variables[mark.encode()] = b"1"
    words = [argument.encode(errors="surrogateescape") for argument in arguments]  # in any locale
    order = words, bytes(folder.absolute()), bytes(stdin.absolute()), variables
    stopper = [os.fsencode(word) for word in (sys.executable, "-P", _STOPPER, mark)]
    return marshal.dumps((order, stopper))


def _send(launcher: socket.socket, order: bytes, pipes: Sequence[int]) -> None:
    try:
        socket.send_fds(launcher, [b"%8d" % len(order)], pipes)
        launcher.sendall(order)
    except ConnectionError:
        raise BenchError("The command could not be started, as its launcher was killed.") from None
    finally:
        for pipe in pipes:
            os.close(pipe)


@contextmanager
def started_job(
    arguments: Sequence[str], folder: Path, stdin: Path, environment: Mapping[str, str]
) -> Iterator[Job]:
    """Start a program. Its launcher is used again unless the block raises."""
    require_posix()
    try:
        launcher = _idle_launchers.pop()
    except IndexError:
        launcher = _start_launcher()
    # sh's own capture can lose output and is slow, so the command gets plain pipes.
    readers, writers = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
    job = Job(*readers, mark=f"AGMO_JOB_{os.urandom(6).hex()}")
    try:
        _send(launcher, _order(arguments, folder, stdin, environment, job.mark), writers)
        yield job
    except BaseException:
        launcher.close()
        raise
    finally:
        for reader in readers:
            os.close(reader)
    _idle_launchers.append(launcher)
