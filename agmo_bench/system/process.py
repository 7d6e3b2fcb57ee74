"""Run a shell command to its end, keep both streams, and stop all of it when it must not go on."""

import os
import select
import shutil
import signal
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.settings.options import MAX_OUTPUT
from agmo_bench.system.start import Launcher, started_launcher

NOT_FOUND = (
    " (command not found)"  # ends the failure of exit code 127, which stored trials keep as text
)
_TICK = 0.1
_LINGER_QUIET, _LINGER_MOST = (
    1.0,
    5.0,
)  # how long a background child that holds the streams is waited for


class Command(NamedTuple):
    """Shell text, and all that it is started with."""

    text: str
    shell: str | None = None
    cwd: Path | None = None
    env: Mapping[str, str | None] = {}  # changes to our own; None takes a variable out
    stdin: Path | None = None
    timeout: float | None = None
    max_output: int = MAX_OUTPUT
    wrapper: tuple[str, ...] = ()  # a program and its arguments, which the shell is run under


class Finished(NamedTuple):
    stdout: bytes
    stderr: bytes
    failure: str | None = None  # completes "The command ..."
    wall_ns: int = 0
    cpu_ns: int = 0
    peak_bytes: int = 0
    left_running: bool = False
    timed_out: bool = False


class Interrupted(KeyboardInterrupt):
    def __init__(self, finished: Finished) -> None:
        self.finished = finished


def shell_arguments(shell: str | None = None) -> list[str]:
    """The program and flags that a command is handed to. Shells that can make a pipeline fail are asked to."""
    program = (
        shutil.which(shell) if shell else shutil.which("bash") or shutil.which("sh") or "/bin/sh"
    )
    if program is None:
        raise BenchError(
            f"The shell {shell!r} was not found. Give --shell the name or the path of one program."
        )
    pipefail = ["-o", "pipefail"] if Path(program).name in ("bash", "zsh", "ksh") else []
    return [str(Path(program).absolute()), *pipefail, "-c"]


def execute(
    command: Command,
    *,
    on_output: Callable[[bytes], None] | None = None,
    on_tick: Callable[[float], None] | None = None,
    stop_leftovers: bool = False,
) -> Finished:
    """`on_tick` gets the elapsed seconds ten times a second. Whatever it raises stops the command."""
    with started_launcher() as launcher:
        arguments = [*command.wrapper, *shell_arguments(command.shell), command.text]
        env = {
            name: value
            for name, value in {**os.environ, **command.env}.items()
            if value is not None
        }
        watch = _Watch(launcher.out, launcher.err, launcher.report, on_output)
        try:
            launcher.order(arguments, command.cwd or Path(), command.stdin or Path(os.devnull), env)
            finished = watch.until_done(command.timeout, command.max_output, on_tick)
        except BaseException as error:
            if launcher.pid:
                _stop(launcher, watch)
            if isinstance(error, KeyboardInterrupt):
                raise Interrupted(watch.result("was interrupted")) from None
            raise
        if finished.failure or stop_leftovers:
            _stop(launcher, watch)
        return finished


class _Watch:
    """Reads a running command's streams and the launcher's report."""

    def __init__(
        self, out: int, err: int, report: int, on_output: Callable[[bytes], None] | None
    ) -> None:
        self.out, self.err, self.report, self.on_output = out, err, report, on_output
        self.data = {out: bytearray(), err: bytearray(), report: bytearray()}
        self.open = set(self.data)

    def read(self) -> bool:
        ready = select.select(list(self.open), [], [], _TICK)[0]
        for stream in sorted(ready):
            chunk = os.read(stream, 1 << 16)
            self.data[stream] += chunk
            if not chunk:
                self.open.remove(stream)
            elif self.on_output and stream != self.report:
                self.on_output(chunk)
        return bool(ready)

    def until_done(
        self, timeout: float | None, max_output: int, on_tick: Callable[[float], None] | None
    ) -> Finished:
        started = heard = ticked = exited = time.monotonic()
        while self.open:
            if self.read():
                heard = time.monotonic()
            now = time.monotonic()
            if len(self.data[self.out]) + len(self.data[self.err]) > max_output:
                return self.result(
                    f"printed more than {max_output:,} bytes; raise --max-output if that is meant"
                )
            if self.report in self.open:
                exited = now
                if timeout and now - started >= timeout:
                    return self.result(
                        f"timed out after {timeout:g} s; raise --timeout if it needs longer"
                    )._replace(timed_out=True)
            elif now - heard > _LINGER_QUIET or now - exited > _LINGER_MOST:
                break
            if on_tick and now - ticked >= _TICK:
                ticked = now
                on_tick(now - started)
        if not self.data[self.report]:
            return self.result("was killed")
        if self.data[self.report].startswith(b"!"):
            return self.result(f"could not be started ({self.data[self.report][1:].decode()})")
        code, *figures = map(int, self.data[self.report].split())
        return self.result(_describe_exit(code), *figures)

    def result(
        self, failure: str | None, wall_ns: int = 0, cpu_ns: int = 0, peak_bytes: int = 0
    ) -> Finished:
        stdout, stderr = bytes(self.data[self.out]), bytes(self.data[self.err])
        return Finished(
            stdout, stderr, failure, wall_ns, cpu_ns, peak_bytes, left_running=bool(self.open)
        )


def _describe_exit(code: int) -> str | None:
    if code < 0:
        names = {number.value: number.name for number in signal.Signals}
        return f"was killed by signal {-code} ({names.get(-code, 'unnamed')})"
    hints = {
        126: " (not executable)",
        127: NOT_FOUND,
        141: " (a pipe closed early, as with `| head`; --shell sh lets that pass)",
    }
    return f"failed with exit code {code}{hints.get(code, '')}" if code else None


def _stop(launcher: Launcher, watch: _Watch) -> None:
    """What it prints while it ends is still read."""
    from agmo_bench.system.stop import stop

    def wait() -> None:
        if watch.open and sum(map(len, watch.data.values())) < 2 * MAX_OUTPUT:
            watch.read()
        else:
            time.sleep(_TICK / 10)

    watch.on_output = None
    stop(launcher.pid, launcher.mark, wait)
    if watch.open:
        wait()
