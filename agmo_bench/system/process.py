"""Run a shell command to its end, keep both streams, and stop all of it when it must not go on."""

import os
import select
import shutil
import signal
import time
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError
from agmo_bench.settings.options import MAX_OUTPUT
from agmo_bench.system.start import Job, started_job

# Ends the failure of exit code 127, which stored trials keep as text.
NOT_FOUND = " (command not found)"
_TICK = 0.1
# How long a background child that holds the streams is waited for.
_LINGER_QUIET = 1.0
_LINGER_MOST = 5.0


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


class FinishedProcess(NamedTuple):
    stdout: bytes
    stderr: bytes
    failure: str | None = None  # completes "The command ..."
    wall_ns: int = 0
    cpu_ns: int = 0
    peak_bytes: int = 0
    left_running: bool = False
    timed_out: bool = False


class Interrupted(KeyboardInterrupt):
    def __init__(self, finished: FinishedProcess) -> None:
        self.finished = finished


def shell_arguments(shell: str | None = None) -> list[str]:
    """The program and flags that a command is handed to.

    Shells that can make a pipeline fail are asked to.
    """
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
) -> FinishedProcess:
    """Run a command to its end.

    `on_tick` gets the elapsed seconds ten times a second. Whatever it raises stops the command.
    """
    arguments = [*command.wrapper, *shell_arguments(command.shell), command.text]
    changed = {**os.environ, **command.env}
    environment = {name: value for name, value in changed.items() if value is not None}
    stdin = command.stdin or Path(os.devnull)
    with started_job(arguments, command.cwd or Path(), stdin, environment) as job:
        watch = _Watch(job, on_output)
        try:
            finished = watch.until_done(command.timeout, command.max_output, on_tick)
        except KeyboardInterrupt:
            watch.stop()
            raise Interrupted(watch.result("was interrupted")) from None
        except BaseException:
            watch.stop()
            raise
        if finished.failure or stop_leftovers:
            watch.stop()
        return finished


class _Watch:
    """Reads a running command's streams and the launcher's report."""

    def __init__(self, job: Job, on_output: Callable[[bytes], None] | None) -> None:
        self.job = job
        self.on_output = on_output
        # BytesIO hands its content over without a copy.
        self.data = {job.out: BytesIO(), job.err: BytesIO(), job.report: BytesIO()}
        self.open = set(self.data)

    def read(self) -> bool:
        """Wait a moment for data, and say whether any stream had some."""
        ready = select.select(list(self.open), [], [], _TICK)[0]
        for stream in sorted(ready):
            chunk = os.read(stream, 1 << 16)
            self.data[stream].write(chunk)
            if not chunk:
                self.open.remove(stream)
            elif self.on_output and stream != self.job.report:
                self.on_output(chunk)
        return bool(ready)

    @property
    def printed_bytes(self) -> int:
        return self.data[self.job.out].tell() + self.data[self.job.err].tell()

    def until_done(
        self, timeout: float | None, max_output: int, on_tick: Callable[[float], None] | None
    ) -> FinishedProcess:
        started = heard = ticked = exited = time.monotonic()
        while self.open:
            if self.read():
                heard = time.monotonic()
            now = time.monotonic()
            if self.printed_bytes > max_output:
                advice = "raise --max-output if that is meant"
                return self.result(f"printed more than {max_output:,} bytes; {advice}")
            if self.job.report in self.open:
                exited = now
                if timeout and now - started >= timeout:
                    failure = f"timed out after {timeout:g} s; raise --timeout if it needs longer"
                    return self.result(failure)._replace(timed_out=True)
            elif now - heard > _LINGER_QUIET or now - exited > _LINGER_MOST:
                break
            if on_tick and now - ticked >= _TICK:
                ticked = now
                on_tick(now - started)
        return self._outcome()

    def _outcome(self) -> FinishedProcess:
        outcome = self.data[self.job.report].getvalue().partition(b"\n")[2]
        if not outcome:
            raise BenchError("The command's launcher was killed, so its outcome is unknown.")
        if outcome.startswith(b"!"):
            return self.result(f"could not be started ({outcome[1:].decode()})")
        code, *figures = map(int, outcome.split())
        return self.result(_describe_exit(code), *figures)

    def result(
        self, failure: str | None, wall_ns: int = 0, cpu_ns: int = 0, peak_bytes: int = 0
    ) -> FinishedProcess:
        stdout = self.data[self.job.out].getvalue()
        stderr = self.data[self.job.err].getvalue()
        return FinishedProcess(
            stdout, stderr, failure, wall_ns, cpu_ns, peak_bytes, bool(self.open)
        )

    def stop(self) -> None:
        """End every process of the command, and read what they print while they end."""
        from agmo_bench.system.stop import stop

        def wait() -> None:
            if self.open and self.printed_bytes < 2 * MAX_OUTPUT:
                self.read()
            else:
                time.sleep(_TICK / 10)

        self.on_output = None
        report = self.data[self.job.report]
        while not report.tell() and self.job.report in self.open:  # it is only just starting
            self.read()
        if report.tell():
            session = int(report.getvalue().partition(b"\n")[0])
            stop(session, self.job.mark, wait)
        if self.open:
            wait()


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
