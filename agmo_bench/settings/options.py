"""Every option, declared once: its default, how its value is read, and its help.

A field's name is also its flag and its key in agmo-bench.toml. `--help` loads this module, so it
imports nothing heavy.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from agmo_bench.settings.values import (
    Choice,
    Range,
    parameters,
    percentage,
    seconds,
    size,
    switch,
    text,
    texts,
)

if TYPE_CHECKING:
    from decimal import Decimal
    from pathlib import Path

MAX_OUTPUT = 100_000_000
DEFAULT_BUDGET = 180.0  # seconds

VERDICT = "The verdict"
NOISE = "Noise"
CAUSE = "Finding the cause"
RUNNING = "Running the command"
READING = "Reading its output"
NOTES = "Where notes go"
REPORTS = "Reports"
GROUPS = (VERDICT, NOISE, CAUSE, RUNNING, READING, NOTES, REPORTS)


class Option(NamedTuple):
    """What a field needs to be a flag and a key."""

    group: str  # its heading in the help
    read: Callable[[object], object]
    metavar: str | None
    help: str
    short: str | None = None  # such as -m
    has_opposite: bool = False  # a switch that --no-NAME turns off


def _switch(group: str, help: str, short: str | None = None) -> Option:
    return Option(group, switch, None, help, short)


def _toggle(group: str, help: str) -> Option:
    return Option(group, switch, None, help, has_opposite=True)


class Where(NamedTuple):
    """Which benchmark's notes are meant. What is None is found as `place` describes."""

    vault: Annotated[
        "str | Path | None",
        Option(NOTES, text, "DIR", "The vault.  [default: $AGMO_VAULT_ROOT, else ~/agmo-vault]"),
    ] = None
    project: Annotated[
        str | None,
        Option(
            NOTES, text, "NAME", "The project's folder in it.  [default: the repository's name]"
        ),
    ] = None
    name: Annotated[
        str | None, Option(NOTES, text, "NAME", "A benchmark with its own runs and baseline.")
    ] = None
    shared: Annotated[
        bool, _toggle(NOTES, "Add only files of its own, as other machines write to this vault.")
    ] = False


class Benchmark(NamedTuple):
    """A command, and how to run and read it."""

    command: str = ""
    cwd: "Path | None" = None  # set where the command is the settings file's
    each: Annotated[
        Sequence[str],
        Option(RUNNING, parameters, "NAME=A,B", "Run once for each value, in place of {NAME}."),
    ] = ()
    setup: Annotated[
        str | None, Option(RUNNING, text, "CMD", "Run once first, on each side; a build, say.")
    ] = None
    prepare: Annotated[
        str | None, Option(RUNNING, text, "CMD", "Run before every measurement, untimed.")
    ] = None
    carry: Annotated[
        Sequence[str],
        Option(
            RUNNING,
            texts,
            "PATH",
            "Give the old side this path as it is now, such as a data set.",
        ),
    ] = ()
    shell: Annotated[
        str | None,
        Option(RUNNING, text, "PROGRAM", "The shell that runs commands.  [default: bash, else sh]"),
    ] = None
    timeout: Annotated[
        float | None,
        Option(RUNNING, seconds, "TIME", "Stop a command that takes longer: 90, 1.5s, 10m."),
    ] = None
    max_output: Annotated[
        int, Option(RUNNING, size, "SIZE", "Refuse more output than this.  [default: 100MB]")
    ] = MAX_OUTPUT
    time: Annotated[
        bool, _toggle(READING, "Also measure the command's wall time, CPU time and peak memory.")
    ] = False
    count: Annotated[
        bool | None, _toggle(READING, "Count instructions under valgrind, in place of all else.")
    ] = None  # type: ignore[assignment]  # None: as the baseline was measured
    pattern: Annotated[
        Sequence[str], Option(READING, texts, "NAME=REGEX", "Read a metric from the regex's group.")
    ] = ()
    only: Annotated[Sequence[str], Option(READING, texts, "GLOB", "Keep only these metrics.")] = ()
    skip: Annotated[Sequence[str], Option(READING, texts, "GLOB", "Leave these metrics out.")] = ()
    format: Annotated[
        str | None,
        Option(
            READING,
            text,
            "NAME",
            "Use one reader alone: a tool, json, table, prometheus, lines or shapes.",
        ),
    ] = None
    file: Annotated[
        str | None,
        Option(READING, text, "PATH", "Read the metrics from this file, which the command writes."),
    ] = None
    warmup: Annotated[int, Option(NOISE, Range(0), "N", "Runs to discard first.")] = 0
    runs: Annotated[
        int | None,
        Option(NOISE, Range(1), "N", "Make exactly so many runs, and take the median."),
    ] = None
    max_pairs: Annotated[
        int | None,
        Option(
            NOISE,
            Range(10, 1000),
            "N",
            "Where pairs stop if still unsure.  [default: 60, or 150 within a budget]",
        ),
    ] = None


class Gate(NamedTuple):
    """What a run is judged against, and what fails."""

    threshold: Annotated[
        "Decimal | None",
        Option(
            VERDICT,
            percentage,
            "PERCENT",
            "The change that counts, unless the baseline sets one.  [default: 10]",
        ),
    ] = None
    strict: Annotated[
        bool,
        _toggle(
            VERDICT, "Also exit 3 with no baseline, with a doubt, or with a metric not judged."
        ),
    ] = False
    no_fail: Annotated[bool, _switch(VERDICT, "Exit 0 instead of 3.")] = False
    budget: Annotated[
        float | None,
        Option(NOISE, seconds, "TIME", "The time allowed after the first run.  [default: 3m]"),
    ] = None
    confirm: Annotated[
        bool | None, _toggle(NOISE, "Measure until sure, with no budget; or run only once.")
    ] = None
    paired: Annotated[
        bool, _toggle(NOISE, "Run the baseline's commit and the working tree in turn.")
    ] = False
    paired_with: Annotated[
        str | None, Option(NOISE, text, "REV", "The same with any revision; needs no baseline.")
    ] = None


class Profiling(NamedTuple):
    """Whether a regression is explained, and how."""

    explain: Annotated[bool, _toggle(CAUSE, "Go on to name the functions that got slower.")] = False
    memory: Annotated[
        bool | None,
        _toggle(CAUSE, "Profile memory in place of time.  [default: if that is what regressed]"),
    ] = None
    profiler: Annotated[
        str | None,
        Option(
            CAUSE,
            Choice(
                ("py-spy", "node", "perf", "callgrind", "memray", "node-heap", "go-heap", "massif")
            ),
            None,
            "The profiler.  [default: chosen from the command]",
        ),
    ] = None
    rounds: Annotated[
        int, Option(CAUSE, Range(3, 1000), "N", "The most profiles of each side.  [default: 14]")
    ] = 14


class Output(NamedTuple):
    """What is saved and shown."""

    message: Annotated[
        str | None, Option(NOTES, text, "TEXT", "A remark to keep with the run.", short="-m")
    ] = None
    no_save: Annotated[bool, _switch(NOTES, "Compare, but write nothing in the vault.")] = False
    no_raw: Annotated[bool, _switch(NOTES, "Leave the output out of the note.")] = False
    quiet: Annotated[bool, _switch(REPORTS, "Hide the command's output.", short="-q")] = False
    open: Annotated[bool, _switch(REPORTS, "Open the note in Obsidian.")] = False
    junit: Annotated[
        str | None, Option(REPORTS, text, "PATH", "Also write JUnit XML, a test case a metric.")
    ] = None
    markdown: Annotated[
        str | None, Option(REPORTS, text, "PATH", "Also write Markdown for a pull-request comment.")
    ] = None


class Options(NamedTuple):
    """What a call was asked to do."""

    where: Where
    benchmark: Benchmark
    gate: Gate
    output: Output
    profiling: Profiling
    # The flags that were typed and that a suggested command must repeat, each with its value.
    flags: tuple[tuple[str, ...], ...] = ()


_PARTS: tuple[Any, ...] = (Where, Benchmark, Gate, Output, Profiling)
OPTIONS: dict[str, Option] = {
    name: annotation.__metadata__[0]
    for part in _PARTS
    for name, annotation in part.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}
# The keys that agmo-bench.toml may hold for a benchmark, and how each is read.
FILE_KEYS = {"command": text} | {
    name: option.read
    for name, option in OPTIONS.items()
    if name not in ("vault", "project", "name")
}


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def in_group(*groups: str) -> list[str]:
    """List the names of the options under these headings."""
    return [name for name, option in OPTIONS.items() if option.group in groups]


def flags_to_repeat(given: Mapping[str, Any]) -> tuple[tuple[str, ...], ...]:
    """Spell the typed flags that decide what is measured, or where it is kept."""
    flags: list[tuple[str, ...]] = []
    for name in (*in_group(RUNNING, READING), "warmup", "project"):
        value = given.get(name)
        if isinstance(value, bool):
            flags.append((flag_of(name if value else f"no_{name}"),))
        elif isinstance(value, tuple):
            flags += [(flag_of(name), one) for one in value]
        elif value is not None:
            flags.append((flag_of(name), str(value)))
    return tuple(flags)


def options_from(chosen: Mapping[str, Any]) -> Options:
    """Sort the chosen values into their parts. What was not chosen keeps its default."""
    parts = []
    for part in _PARTS:
        fields = {name: chosen[name] for name in part._fields if name in chosen}
        parts.append(part(**fields))
    return Options(*parts)
