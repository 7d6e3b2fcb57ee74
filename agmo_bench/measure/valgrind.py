"""Run a command and all its processes under valgrind, and count their instructions.

A busy machine does not change the count.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from agmo_bench.errors import BenchError, NoResult
from agmo_bench.measure.observers import Runner
from agmo_bench.model import INSTRUCTIONS, Metric
from agmo_bench.system.process import Command, FinishedProcess

# Random hash seeds and timer signals would change the count from run to run.
_DETERMINISTIC_ENV = {
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    "PERL_PERTURB_KEYS": "0",
    "GODEBUG": "asyncpreemptoff=1",
}
_CACHEGRIND_OPTIONS = ("--cache-sim=no", "--fair-sched=try")
_SUMMARY = re.compile(rb"^summary: *(\d+)", re.MULTILINE)


def make_deterministic(command: Command) -> Command:
    """Set the variables that make runs alike, except those that the user has set."""
    unset = {name: value for name, value in _DETERMINISTIC_ENV.items() if name not in os.environ}
    return command.with_env(unset)


def under_valgrind(command: Command, tool: str, options: Sequence[str], folder: Path) -> Command:
    """Wrap a command in a valgrind tool. Each process writes PID.out and PID.log in `folder`."""
    program = shutil.which("valgrind")
    if program is None:
        task = (
            "Profiling the memory of native code" if tool == "massif" else "Counting instructions"
        )
        raise BenchError(
            f"{task} needs valgrind, which is not installed. "
            "Install it with `apt install valgrind`, "
            "`dnf install valgrind` or `conda install -c conda-forge valgrind`. "
            "It does not run on recent macOS."
        )
    stem = str(folder).replace("%", "%%") + "/%p"
    outputs = (f"--{tool}-out-file={stem}.out", f"--log-file={stem}.log")
    wrapper = (program, f"--tool={tool}", "--trace-children=yes", "--vgdb=no", *options, *outputs)
    return make_deterministic(command)._replace(wrapper=wrapper)


def count_instructions(command: Command, run: Runner) -> tuple[FinishedProcess, list[Metric]]:
    """Run a command, and return the instructions of all its processes as one metric."""
    with tempfile.TemporaryDirectory(prefix="agmo-bench-count-") as scratch:
        folder = Path(scratch)
        finished = run(under_valgrind(command, "cachegrind", _CACHEGRIND_OPTIONS, folder))
        # A process writes its log when it starts, and its count only when it exits.
        counts = [_read_count(log.with_suffix(".out")) for log in folder.glob("*.log")]
    if not counts or None in counts:
        raise NoResult(
            "A process of the command was killed or is still running, "
            "so its instructions were not counted.",
            "End every process normally, and `wait` for it.",
        )
    total = sum(count or 0 for count in counts)
    return finished, [Metric(INSTRUCTIONS, Decimal(total), "", "lower")]


def _read_count(path: Path) -> int | None:
    """Return the total at the end of cachegrind's output, or None if there is none."""
    if not path.exists():
        return None
    summary = _SUMMARY.search(path.read_bytes()[-200:])
    return int(summary[1]) if summary else None
