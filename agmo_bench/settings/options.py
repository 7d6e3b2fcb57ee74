"""What a call was asked to do. Each field has the name of its flag, and of its key in agmo-bench.toml."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from agmo_bench.settings import values

MAX_OUTPUT = 100_000_000


class Where(NamedTuple):
    """Which benchmark's notes are meant. What is None is found as `place` describes."""

    vault: str | Path | None = None
    project: str | None = None
    name: str | None = None
    shared: bool = False


class Benchmark(NamedTuple):
    """A command, and how to run and read it."""

    command: str = ""
    cwd: Path | None = None  # set where the command is the settings file's
    shell: str | None = None
    timeout: float | None = None
    max_output: int = MAX_OUTPUT
    time: bool = False
    count: bool | None = None  # type: ignore[assignment]  # None: as the baseline was measured
    file: str | None = None
    pattern: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    format: str | None = None
    setup: str | None = None
    prepare: str | None = None
    carry: Sequence[str] = ()
    warmup: int = 0
    runs: int = 1
    max_pairs: int = values.DEFAULT_PAIRS


class Gate(NamedTuple):
    """What a run is judged against, and what fails."""

    threshold: Decimal | None = None
    strict: bool = False
    no_fail: bool = False
    paired: bool = False
    paired_with: str | None = None
    confirm: bool = False


class Profiling(NamedTuple):
    """Whether a regression is explained, and how."""

    explain: bool = False
    profiler: str | None = None
    rounds: int = values.DEFAULT_ROUNDS


class Output(NamedTuple):
    """What is saved and shown."""

    message: str | None = None
    no_save: bool = False
    no_raw: bool = False
    open: bool = False
    quiet: bool = False
    junit: str | None = None
    markdown: str | None = None


class Options(NamedTuple):
    where: Where
    benchmark: Benchmark
    gate: Gate
    output: Output
    profiling: Profiling


# The keys that agmo-bench.toml may hold for a benchmark, and how each is read.
FILE_KEYS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys(("command", "shell", "file", "format", "setup", "prepare"), values.text),
    **dict.fromkeys(("paired_with", "message", "junit", "markdown"), values.text),
    **dict.fromkeys(("pattern", "only", "skip", "carry"), values.texts),
    **dict.fromkeys(
        ("shared", "time", "count", "strict", "no_fail", "paired", "confirm"), values.switch
    ),
    **dict.fromkeys(("no_save", "no_raw", "open", "quiet", "explain"), values.switch),
    "threshold": values.percentage,
    "timeout": values.seconds,
    "max_output": values.size,
    "warmup": values.WARMUP.read,
    "runs": values.RUNS.read,
    "profiler": values.profiler,
    "rounds": values.ROUNDS.read,
    "max_pairs": values.PAIRS.read,
}


def options_from(chosen: Mapping[str, Any]) -> Options:
    """What was not chosen keeps its default."""

    def among(fields: Sequence[str]) -> dict[str, Any]:
        return {field: chosen[field] for field in fields if field in chosen}

    return Options(
        Where(**among(Where._fields)),
        Benchmark(**among(Benchmark._fields)),
        Gate(**among(Gate._fields)),
        Output(**among(Output._fields)),
        Profiling(**among(Profiling._fields)),
    )
