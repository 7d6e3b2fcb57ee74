"""A side, which is a benchmark that is ready to run in one folder, and how its commands are run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import CommandFailed, NoteError
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import check_guidance
from agmo_bench.extract.screen import screen_tail
from agmo_bench.measure.parameters import check_parameters, combinations
from agmo_bench.measure.untracked import MovedNumbers
from agmo_bench.model import Baseline, Doubt, Metric, Readout, Source
from agmo_bench.settings.options import Benchmark
from agmo_bench.system.process import Command, FinishedProcess, Interrupted, execute

_TAIL_LINES = 15  # of each stream, in the error for a failed command


class Side(NamedTuple):
    """A benchmark, ready to run in its folder: alone, or as one of several."""

    benchmark: Benchmark
    label: str = ""  # which of several it is, for messages
    env: Mapping[str, str | None] = {}
    check: Callable[[], None] = lambda: None  # raises if a command has run another side's code
    # With no other side to match, a row's former name is saved as it was printed, so that --rename
    # can go back to it.
    is_alone: bool = False
    commit: str | None = None  # if the side is a checkout of one
    source: Source | None = None  # the code that it stands for, if that is not just the commit
    tree: Path | None = None  # the top folder of that checkout
    copied: tuple[Path, ...] = ()  # what was copied into it from the working tree

    def command(self, text: str) -> Command:
        """Return shell text as a command with this side's folder, environment and limits."""
        benchmark = self.benchmark
        return Command(
            text,
            benchmark.shell,
            benchmark.cwd,
            self.env,
            timeout=benchmark.timeout,
            max_output=benchmark.max_output,
        )

    def benchmark_command(self, arguments: str = "") -> Command:
        """Return the benchmark's own command, with any further arguments appended."""
        text = self.benchmark.command
        return self.command(f"{text.rstrip()} {arguments}" if arguments else text)


class Measurement(NamedTuple):
    """The metrics and the output of one run of a side."""

    metrics: tuple[Metric, ...]
    finished: FinishedProcess
    result_file: bytes | None = None  # the content of --file
    readout: Readout = Readout()
    doubts: tuple[Doubt, ...] = ()
    moved_numbers: MovedNumbers = MappingProxyType({})

    @property
    def streams(self) -> dict[str, bytes]:
        """The outputs by name, as they are saved with a run."""
        return {
            "stdout": self.finished.stdout,
            "stderr": self.finished.stderr,
            "file": self.result_file or b"",
        }


def run_checked(
    command: Command, side: Side, context: Context, what: str = "The command"
) -> FinishedProcess:
    """Run one of a side's commands, and raise with the end of its output if it fails."""
    subject = f"{what} {side.label}".strip()
    listener = context.listener
    context.secrets.learn(command.text)
    try:
        finished = execute(command, on_output=listener.output, on_tick=listener.tick)
    except Interrupted as interrupt:
        error = _failure_error(subject, interrupt.finished, context)
        raise KeyboardInterrupt(str(error)) from None
    side.check()
    if finished.failure:
        raise _failure_error(subject, finished, context)
    return finished


def _failure_error(subject: str, finished: FinishedProcess, context: Context) -> CommandFailed:
    """Build the error for a failed command, with the last lines of its output."""
    problem = f"{subject} {finished.failure}"
    lines = [f"{problem}. Nothing was saved."]
    brief = f"{problem}."
    for name, stream in (("stdout", finished.stdout), ("stderr", finished.stderr)):
        screen = screen_tail(stream, context.secrets.mask)
        tail = screen.strip("\n").splitlines()[-_TAIL_LINES:]
        if tail:
            lines.append(f"End of its {name}:")
            lines += [f"  {line}" for line in tail]
            brief = f"{problem} ({tail[-1].strip()[:200]})."
    return CommandFailed("\n".join(lines), brief, finished.failure or "", finished.timed_out)


def set_up(side: Side, context: Context, timeout: float | None = None) -> None:
    """Check the side's options, and run each distinct --setup once. --timeout does not apply."""
    check_guidance(Guidance.of(side.benchmark))
    check_parameters(side.benchmark)
    setups = [benchmark.setup for _, benchmark in combinations(side.benchmark)]
    for setup in dict.fromkeys(setups):
        if setup:
            command = side.command(setup)._replace(timeout=timeout)
            run_checked(command, side, context, "The --setup command")


def prepare(side: Side, context: Context) -> None:
    """Run --prepare, if there is one."""
    if side.benchmark.prepare:
        command = side.command(side.benchmark.prepare)
        run_checked(command, side, context, "The --prepare command")


def count_like_baseline(benchmark: Benchmark, baseline: Baseline | NoteError | None) -> Benchmark:
    """Turn on --count if the baseline is a count of instructions, unless the user has chosen."""
    if benchmark.count is not None:
        return benchmark
    return benchmark._replace(count=isinstance(baseline, Baseline) and baseline.counted)
