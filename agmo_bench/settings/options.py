"""Every shared option, declared once: its default, how its value is read, and its help.

An option is a field with an `Option` annotation. The field's name is also its flag and its key in
agmo-bench.toml.
"""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from agmo_bench.settings.values import (
    Choice,
    ListOf,
    Range,
    parameter,
    percentage,
    seconds,
    size,
    switch,
    text,
)

MAX_OUTPUT = 100_000_000  # bytes
DEFAULT_BUDGET = 180.0  # seconds
_PROFILERS = ("py-spy", "node", "perf", "callgrind", "memray", "node-heap", "go-heap", "massif")

# The headings that group the options in the help.
VERDICT = "The verdict"
NOISE = "Noise"
CAUSE = "Finding the cause"
RUNNING = "Running the command"
READING = "Reading its output"
NOTES = "Where notes go"
REPORTS = "Reports"
GROUPS = (VERDICT, NOISE, CAUSE, RUNNING, READING, NOTES, REPORTS)


class Option(NamedTuple):
    """What makes a field a flag and a key in agmo-bench.toml."""

    group: str  # its heading in the help
    read: Callable[[object], object]  # a reader from `values`
    metavar: str | None  # the placeholder for its value in the help
    help: str
    short: str | None = None  # such as -m
    has_opposite: bool = False  # a switch that --no-NAME turns off


def _switch(group: str, help: str, short: str | None = None) -> Option:
    """Declare a flag that takes no value."""
    return Option(group, switch, None, help, short)


def _toggle(group: str, help: str) -> Option:
    """Declare a pair of flags, --NAME and --no-NAME."""
    return Option(group, switch, None, help, has_opposite=True)


class Where(NamedTuple):
    """Which benchmark's notes are meant. A vault or a project that is None is looked up later."""

    vault: Annotated[
        str | Path | None,
        Option(
            NOTES,
            text,
            "DIR",
            "The Obsidian vault.  [default: $AGMO_VAULT_ROOT, else ~/agmo-vault]",
        ),
    ] = None
    project: Annotated[
        str | None,
        Option(
            NOTES,
            text,
            "NAME",
            "The project's folder in the vault.  [default: the repository's name]",
        ),
    ] = None
    name: Annotated[
        str | None,
        Option(
            NOTES, text, "NAME", "The benchmark's name. Each name has its own runs and baseline."
        ),
    ] = None
    shared: Annotated[
        bool,
        _toggle(NOTES, "Avoid sync conflicts in a vault that other machines write to as well."),
    ] = False


class Benchmark(NamedTuple):
    """A command, and how to run it and read its output."""

    command: str = ""
    cwd: Path | None = None  # the settings file's folder, where the command comes from that file
    each: Annotated[
        Sequence[str],
        Option(
            RUNNING,
            ListOf(parameter),
            "NAME=A,B",
            "Run the command once for each value, which replaces {NAME} in it.",
        ),
    ] = ()
    setup: Annotated[
        str | None,
        Option(
            RUNNING,
            text,
            "CMD",
            "Run this once before measuring each version of the code, such as a build.",
        ),
    ] = None
    prepare: Annotated[
        str | None,
        Option(RUNNING, text, "CMD", "Run this before every measurement. It is not timed."),
    ] = None
    carry: Annotated[
        Sequence[str],
        Option(
            RUNNING,
            ListOf(text),
            "PATH",
            "Copy this file or folder, such as a data set, into the old code's checkout.",
        ),
    ] = ()
    shell: Annotated[
        str | None,
        Option(RUNNING, text, "PROGRAM", "The shell that runs commands.  [default: bash, else sh]"),
    ] = None
    timeout: Annotated[
        float | None,
        Option(
            RUNNING,
            seconds,
            "TIME",
            "Stop a command that takes longer than this, such as 90, 1.5s or 10m.",
        ),
    ] = None
    max_output: Annotated[
        int,
        Option(RUNNING, size, "SIZE", "Fail if the output is larger than this.  [default: 100MB]"),
    ] = MAX_OUTPUT
    time: Annotated[
        bool, _toggle(READING, "Also measure the command's wall time, CPU time and peak memory.")
    ] = False
    # None counts only if the baseline did. mypy objects because the field hides `tuple.count`.
    count: Annotated[
        bool | None,
        _toggle(READING, "Count instructions with valgrind, and record no other metric."),
    ] = None  # type: ignore[assignment]
    pattern: Annotated[
        Sequence[str],
        Option(
            READING,
            ListOf(text),
            "NAME=REGEX",
            "Read the metric NAME from the capture group of REGEX.",
        ),
    ] = ()
    only: Annotated[
        Sequence[str],
        Option(READING, ListOf(text), "GLOB", "Keep only the metrics whose names match."),
    ] = ()
    skip: Annotated[
        Sequence[str],
        Option(READING, ListOf(text), "GLOB", "Leave out the metrics whose names match."),
    ] = ()
    format: Annotated[
        str | None,
        Option(
            READING,
            text,
            "NAME",
            "Read the output in this format only: a benchmark tool's name, json, table, "
            "prometheus, lines, or shapes for those four.",
        ),
    ] = None
    file: Annotated[
        str | None,
        Option(READING, text, "PATH", "Read the metrics from this file, which the command writes."),
    ] = None
    warmup: Annotated[int, Option(NOISE, Range(0), "N", "Run N times before measuring.")] = 0
    runs: Annotated[
        int | None, Option(NOISE, Range(1), "N", "Run exactly N times, and take the median.")
    ] = None
    max_pairs: Annotated[
        int | None,
        Option(
            NOISE,
            Range(10, 1000),
            "N",
            "Stop after N pairs of runs, even without a clear verdict."
            "  [default: 60, or 150 with a time budget]",
        ),
    ] = None


class Gate(NamedTuple):
    """What a run is judged against, and which results fail."""

    threshold: Annotated[
        Decimal | None,
        Option(
            VERDICT,
            percentage,
            "PERCENT",
            "How much worse a metric must get to be a regression. "
            "A Threshold in baseline.md overrides this.  [default: 10]",
        ),
    ] = None
    strict: Annotated[
        bool,
        _toggle(
            VERDICT,
            "Also exit 3 if there is no baseline, if a metric could not be judged, "
            "or if the result is in doubt.",
        ),
    ] = False
    no_fail: Annotated[bool, _switch(VERDICT, "Exit 0 instead of 3, even for a regression.")] = (
        False
    )
    budget: Annotated[
        float | None,
        Option(
            NOISE, seconds, "TIME", "How long to keep measuring after the first run.  [default: 3m]"
        ),
    ] = None
    confirm: Annotated[
        bool | None,
        _toggle(
            NOISE,
            "--confirm measures until the verdict is clear, with no time budget. "
            "--no-confirm runs the command only once.",
        ),
    ] = None
    paired: Annotated[
        bool,
        _toggle(
            NOISE, "Judge by pairs of runs, alternating the baseline's commit and the working tree."
        ),
    ] = False
    paired_with: Annotated[
        str | None,
        Option(NOISE, text, "REV", "Like --paired, but against this revision. Needs no baseline."),
    ] = None


class Profiling(NamedTuple):
    """Whether a regression is explained with a profiler, and how."""

    explain: Annotated[
        bool,
        _toggle(
            CAUSE, "After a regression, profile the code and name the functions that got slower."
        ),
    ] = False
    memory: Annotated[
        bool | None,
        _toggle(CAUSE, "Profile memory instead of time.  [default: if memory regressed]"),
    ] = None
    profiler: Annotated[
        str | None,
        Option(
            CAUSE,
            Choice(_PROFILERS),
            None,
            "The profiler to use.  [default: chosen from the command]",
        ),
    ] = None
    rounds: Annotated[
        int,
        Option(CAUSE, Range(3, 1000), "N", "Profile each version at most N times.  [default: 14]"),
    ] = 14


class Output(NamedTuple):
    """What is saved and shown."""

    message: Annotated[
        str | None, Option(NOTES, text, "TEXT", "A remark to save with the run.", short="-m")
    ] = None
    no_save: Annotated[bool, _switch(NOTES, "Compare, but write nothing to the vault.")] = False
    no_raw: Annotated[bool, _switch(NOTES, "Leave the command's output out of the note.")] = False
    quiet: Annotated[bool, _switch(REPORTS, "Hide the command's output.", short="-q")] = False
    open: Annotated[bool, _switch(REPORTS, "Open the note in Obsidian.")] = False
    junit: Annotated[
        str | None,
        Option(REPORTS, text, "PATH", "Also write JUnit XML, with one test case for each metric."),
    ] = None
    markdown: Annotated[
        str | None, Option(REPORTS, text, "PATH", "Also write Markdown for a pull-request comment.")
    ] = None


class Options(NamedTuple):
    """All the options of one call, in parts by purpose."""

    where: Where
    benchmark: Benchmark
    gate: Gate
    output: Output
    profiling: Profiling
    # The flags that were typed and that a suggested command must repeat, each with its value.
    flags: tuple[tuple[str, ...], ...] = ()


_PARTS: tuple[Any, ...] = (Where, Benchmark, Gate, Output, Profiling)


def _declared_options() -> dict[str, Option]:
    """Collect the `Option` annotations of all the parts, by field name."""
    options = {}
    for part in _PARTS:
        for name, annotation in part.__annotations__.items():
            if hasattr(annotation, "__metadata__"):
                options[name] = annotation.__metadata__[0]
    return options


OPTIONS = _declared_options()
# The keys that agmo-bench.toml may hold for a benchmark, each with its reader.
FILE_KEYS = {"command": text} | {
    name: option.read
    for name, option in OPTIONS.items()
    if name not in ("vault", "project", "name")
}


def flag_of(name: str) -> str:
    """Return an option's flag, such as --max-pairs for max_pairs."""
    return f"--{name.replace('_', '-')}"


def options_in_groups(*groups: str) -> list[str]:
    """List the names of the options under these headings."""
    return [name for name, option in OPTIONS.items() if option.group in groups]


def flags_to_repeat(given: Mapping[str, Any]) -> tuple[tuple[str, ...], ...]:
    """Return, as command-line words, the typed flags that decide what is measured and where."""
    flags: list[tuple[str, ...]] = []
    for name in (*options_in_groups(RUNNING, READING), "warmup", "project"):
        value = given.get(name)
        if isinstance(value, bool):
            flags.append((flag_of(name if value else f"no_{name}"),))
        elif isinstance(value, tuple):
            flags += [(flag_of(name), item) for item in value]
        elif value is not None:
            flags.append((flag_of(name), str(value)))
    return tuple(flags)


def options_from(values: Mapping[str, Any]) -> Options:
    """Build `Options` from values by name. An option without a value keeps its default."""
    parts = []
    for part in _PARTS:
        fields = {name: values[name] for name in part._fields if name in values}
        parts.append(part(**fields))
    return Options(*parts)
