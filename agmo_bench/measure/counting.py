"""Count the instructions of a command and all its processes, under valgrind.

A busy machine does not change the count.
"""

import os
import re
import shutil
import tempfile
from decimal import Decimal
from pathlib import Path

from agmo_bench.errors import BenchError, NoResult
from agmo_bench.measure.observers import Runner
from agmo_bench.model import INSTRUCTIONS, Metric
from agmo_bench.system.process import Command, FinishedProcess

# Random hash seeds and timer signals would change the count from run to run.
_STEADY = {
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    "PERL_PERTURB_KEYS": "0",
    "GODEBUG": "asyncpreemptoff=1",
}
_TOTAL = re.compile(rb"^summary: *(\d+)", re.MULTILINE)


def find_valgrind() -> str:
    if program := shutil.which("valgrind"):
        return program
    raise BenchError(
        "Counting instructions needs valgrind, which is not installed. "
        "Install it with `apt install valgrind`, "
        "`dnf install valgrind` or `conda install -c conda-forge valgrind`. "
        "It does not run on recent macOS."
    )


def steadied(command: Command) -> Command:
    steady = {name: value for name, value in _STEADY.items() if name not in os.environ}
    return command._replace(env={**command.env, **steady})


def counted(command: Command, run: Runner) -> tuple[FinishedProcess, list[Metric]]:
    with tempfile.TemporaryDirectory(prefix="agmo-bench-count-") as folder:
        files = folder.replace("%", "%%")
        wrapper = (
            find_valgrind(), "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes", "--fair-sched=try", "--vgdb=no",
            f"--cachegrind-out-file={files}/%p.count", f"--log-file={files}/%p.log",
        )  # fmt: skip
        finished = run(steadied(command)._replace(wrapper=wrapper))
        totals = [_total_of(log.with_suffix(".count")) for log in Path(folder).glob("*.log")]
    if not totals or None in totals:
        raise NoResult(
            "A process of the command was killed or is still running, "
            "so its instructions were not counted.",
            "End every process normally, and `wait` for it.",
        )
    return finished, [
        Metric(INSTRUCTIONS, Decimal(sum(total or 0 for total in totals)), "", "lower")
    ]


def _total_of(path: Path) -> int | None:
    found = _TOTAL.search(path.read_bytes()[-200:]) if path.exists() else None
    return int(found[1]) if found else None
