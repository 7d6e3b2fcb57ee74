"""Run a shell command and capture its output. If it fails, end every process that it started."""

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
from agmo_bench.system.start import Job, start_job

# Ends the failure message for exit code 127. Stored trials keep that message as text.
NOT_FOUND = " (command not found)"
_EXIT_CODE_HINTS = {
    126: " (not executable)",
    127: NOT_FOUND,
    141: " (a pipe closed early, as with `| head`; --shell sh lets that pass)",
}
_SHELLS_WITH_PIPEFAIL = ("bash", "zsh", "ksh")
_TICK_SECONDS = 0.1
_CHUNK_BYTES = 65_536
# After the command exits, a background child may hold its streams open. Reading ends when that
# child has been silent for the first of these times, or at the latest after the second.
_MAX_SILENCE_SECONDS = 1.0
_MAX_LINGER_SECONDS = 5.0


class Command(NamedTuple):
    """Shell text, and everything that it is started with."""

    text: str
    shell: str | None = None
    cwd: Path | None = None
    env: Mapping[str, str | None] = {}  # changes to this process's; None removes a variable
    stdin: Path | None = None
    timeout: float | None = None
    max_output: int = MAX_OUTPUT
    wrapper: tuple[str, ...] = ()  # a program and its arguments, which the shell is run under

    def environment(self) -> dict[str, str]:
        """Return all the variables that the command starts with."""
        merged = {**os.environ, **self.env}
        return {name: value for name, value in merged.items() if value is not None}

    def with_env(self, changes: Mapping[str, str | None]) -> "Command":
        """Return the same command with further changes to its environment."""
        return self._replace(env={**self.env, **changes})


class FinishedProcess(NamedTuple):
    """What a command printed, how it ended, and the time and memory that it used."""

    stdout: bytes
    stderr: bytes
    failure: str | None = None  # completes "The command ..."
    wall_ns: int = 0
    cpu_ns: int = 0
    peak_bytes: int = 0
    left_running: bool = False  # a process still held the command's streams open
    timed_out: bool = False


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a command. `finished` holds its output so far."""

    def __init__(self, finished: FinishedProcess) -> None:
        self.finished = finished


def _default_shell() -> str:
    return shutil.which("bash") or shutil.which("sh") or "/bin/sh"


def _shell_arguments(shell: str | None) -> list[str]:
    """Return the shell and flags to run a command with, including pipefail where it exists."""
    program = shutil.which(shell) if shell else _default_shell()
    if program is None:
        raise BenchError(
            f"The shell {shell!r} was not found. Give --shell the name or the path of one program."
        )
    pipefail = ["-o", "pipefail"] if Path(program).name in _SHELLS_WITH_PIPEFAIL else []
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
    `stop_leftovers` ends the command's background processes even if it succeeds.
    """
    arguments = [*command.wrapper, *_shell_arguments(command.shell), command.text]
    stdin = command.stdin or Path(os.devnull)
    with start_job(arguments, command.cwd or Path(), stdin, command.environment()) as job:
        monitor = _JobMonitor(job, on_output)
        try:
            finished = monitor.wait(command.timeout, command.max_output, on_tick)
        except KeyboardInterrupt:
            monitor.stop()
            raise Interrupted(monitor.result("was interrupted")) from None
        except BaseException:
            monitor.stop()
            raise
        if finished.failure or stop_leftovers:
            monitor.stop()
        return finished


class _JobMonitor:
    """Reads a running command's streams and the launcher's report."""

    def __init__(self, job: Job, on_output: Callable[[bytes], None] | None) -> None:
        self.job = job
        self.on_output = on_output
        # BytesIO hands its content over without a copy.
        self.stdout = BytesIO()
        self.stderr = BytesIO()
        self.report = BytesIO()
        self.open_pipes = {job.out: self.stdout, job.err: self.stderr, job.report: self.report}

    def _read(self) -> bool:
        """Wait up to one tick for data, and return whether any pipe was ready."""
        ready, _, _ = select.select(list(self.open_pipes), [], [], _TICK_SECONDS)
        for pipe in sorted(ready):
            chunk = os.read(pipe, _CHUNK_BYTES)
            self.open_pipes[pipe].write(chunk)
            if not chunk:
                del self.open_pipes[pipe]
            elif self.on_output and pipe != self.job.report:
                self.on_output(chunk)
        return bool(ready)

    @property
    def _printed_bytes(self) -> int:
        return self.stdout.tell() + self.stderr.tell()

    @property
    def _is_running(self) -> bool:
        """Whether the shell has yet to exit. The launcher closes the report when it does."""
        return self.job.report in self.open_pipes

    def wait(
        self, timeout: float | None, max_output: int, on_tick: Callable[[float], None] | None
    ) -> FinishedProcess:
        """Read until the command ends, runs out of time or prints too much."""
        started = last_output = last_tick = last_running = time.monotonic()
        while self.open_pipes:
            if self._read():
                last_output = time.monotonic()
            now = time.monotonic()
            if self._printed_bytes > max_output:
                advice = "raise --max-output if you expect that much"
                return self.result(f"printed more than {max_output:,} bytes; {advice}")
            if self._is_running:
                last_running = now
                if timeout and now - started >= timeout:
                    failure = f"timed out after {timeout:g} s; raise --timeout if it needs longer"
                    return self.result(failure)._replace(timed_out=True)
            is_silent = now - last_output > _MAX_SILENCE_SECONDS
            is_overdue = now - last_running > _MAX_LINGER_SECONDS
            if not self._is_running and (is_silent or is_overdue):
                break
            if on_tick and now - last_tick >= _TICK_SECONDS:
                last_tick = now
                on_tick(now - started)
        return self._reported_result()

    def _reported_result(self) -> FinishedProcess:
        """Build the result from the outcome that the launcher reported."""
        _, _, outcome = self.report.getvalue().partition(b"\n")
        if not outcome:
            raise BenchError("The command's launcher was killed, so its outcome is unknown.")
        if outcome.startswith(b"!"):
            return self.result(f"could not be started ({outcome[1:].decode()})")
        code, wall_ns, cpu_ns, peak_bytes = map(int, outcome.split())
        finished = self.result(_describe_exit(code))
        return finished._replace(wall_ns=wall_ns, cpu_ns=cpu_ns, peak_bytes=peak_bytes)

    def result(self, failure: str | None) -> FinishedProcess:
        """Return the output so far, without any timings."""
        stdout = self.stdout.getvalue()
        stderr = self.stderr.getvalue()
        return FinishedProcess(stdout, stderr, failure, left_running=bool(self.open_pipes))

    def stop(self) -> None:
        """End every process of the command, and read what they print while they end."""
        from agmo_bench.system.stop import stop_processes  # keeps psutil out of a plain run

        self.on_output = None
        while self._is_running and not self.report.tell():  # its process id has yet to arrive
            self._read()
        if self.report.tell():
            session, _, _ = self.report.getvalue().partition(b"\n")
            stop_processes(int(session), self.job.marker, self._read_or_sleep)
        if self.open_pipes:
            self._read_or_sleep()

    def _read_or_sleep(self) -> None:
        if self.open_pipes and self._printed_bytes < 2 * MAX_OUTPUT:
            self._read()
        else:
            time.sleep(_TICK_SECONDS / 10)


def _describe_exit(code: int) -> str | None:
    """Return the words that complete "The command ...", or None if it succeeded."""
    if code == 0:
        return None
    if code < 0:
        names = {number.value: number.name for number in signal.Signals}
        return f"was killed by signal {-code} ({names.get(-code, 'unnamed')})"
    return f"failed with exit code {code}{_EXIT_CODE_HINTS.get(code, '')}"
