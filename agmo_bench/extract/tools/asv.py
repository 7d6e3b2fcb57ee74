"""`asv run`: a result on the benchmark's own line, or a table of its parameters below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.page import Page
from agmo_bench.units import Amount, kind_of, parse_number

# Without a UTF-8 locale, · is printed as -, ± as ~ and μ as u.
_PROGRESS = r"\[ *[\d.]+%\] "
_STEP = rf"{_PROGRESS}[·-]+ (?:For \S+ commit (?P<commit>\w+)|Benchmarking (?P<environment>\S+))?"
_RESULT = re.compile(
    rf"{_PROGRESS}[·-]{{3}} (?!Setting up |Running \(|=)"
    r"(?P<benchmark>\S.{0,500}?) ++(?:\d+/\d+ )?(?P<value>\S++) *+"
)
_TABLE_TOP = re.compile(rf"{_PROGRESS}[·-]+ =")
_VALUE = re.compile(
    r"(?P<number>-?[\d.]+(?:e[-+]?\d+)?)(?:[±~][\d.]+(?:e[-+]?\d+)?)?"
    r"(?P<suffix>[nμµum]?s|[mhdkMGT])?"
)
_UNITS = {"m": "min", "k": "kB", "M": "MB", "G": "GB", "T": "TB"}  # other suffixes are units
_LABELS = {"time": "time", "bytes": "memory"}


def unit_by_name(benchmark: str) -> str:
    """Return a benchmark's unit, which asv decides by how the name of its function starts."""
    function = benchmark.rpartition(".")[2]
    if re.match(r"time(?:raw)?_|Time(?:raw)?[A-Z_]", function):
        return "s"
    return "B" if re.match(r"(?:peak)?mem_|(?:Peak)?Mem[A-Z_]", function) else ""


def make_figure(benchmark: str, parameters: Sequence[str], amount: Amount, line: int = 0) -> Figure:
    """Make the figure for one result, named as `benchmark(parameter, parameter)`."""
    name = f"{benchmark}({', '.join(parameters)})" if parameters else benchmark
    if label := _LABELS.get(kind_of(amount.unit)):
        return given(name, label, amount, line)
    return given("", name, amount, line)


def read(page: Page) -> Iterator[Figure]:
    """Read the results in asv's log, and claim all of the log."""
    steps = list(page.matching(_STEP))
    commit = ""
    environment = ""
    seen: Counter[tuple[str, str, str]] = Counter()
    for index, step in steps:
        commit = step["commit"] or commit
        environment = step["environment"] or environment
        result = _RESULT.fullmatch(step.string)
        if not result:
            continue
        benchmark = result["benchmark"]
        # asv cuts the start off a long name, so two benchmarks can be printed alike.
        seen[commit, environment, benchmark] += 1
        count = seen[commit, environment, benchmark]
        if benchmark.startswith("...") and count > 1:
            page.warnings.append(
                f"asv shortened several names to {benchmark}. Set COLUMNS=300 to get the full names."
            )
            benchmark += f" #{count}"
        values: Iterable[tuple[list[str], str, int]] = [([], result["value"], index)]
        if _TABLE_TOP.match(page.text(index + 1)):
            values = _table_values(page, index + 1)
        for parameters, text, line in values:
            if amount := _parse_value(text, result["benchmark"]):
                figure = make_figure(benchmark, parameters, amount, line)
                yield figure.with_hints(environment, commit)
    if steps:
        stop = steps[-1][0] + 1
        while page.text(stop).startswith(" "):
            stop += 1
        page.claim(steps[0][0], stop)
    page.discard(r"· |- Running \d+ total benchmarks")


def _parse_value(text: str, benchmark: str) -> Amount | None:
    """Parse a value such as `8.9±0.3ms`, `512` or `24.7M`. Return None for `failed` and `n/a`."""
    printed = _VALUE.fullmatch(text)
    if printed is None:
        return None
    value = parse_number(printed["number"])
    if value is None:
        return None
    suffix = printed["suffix"]
    return Amount(value, _UNITS.get(suffix, suffix) if suffix else unit_by_name(benchmark))


def _table_values(page: Page, top: int) -> Iterator[tuple[list[str], str, int]]:
    """Yield the parameters, text and line of each result in the table that opens at `top`.

    Parameters run down the left columns. In a folded table, the last ones run across the top.
    """
    rules = [index for index in page.paragraph(top + 1) if re.fullmatch(r"[ =]+", page.text(index))]
    is_folded = page.text(top + 1).lstrip().startswith("-- ")
    if is_folded:
        rules = rules[1:]  # the first is inside the header
    if not rules:
        return
    bottom = rules[0]
    spans = [rule.span() for rule in re.finditer("=+", page.text(bottom))]

    def cells_at(index: int) -> list[str]:
        return [page.text(index)[start:stop].strip() for start, stop in spans]

    first_row = top + 3
    left_columns = len(spans) - 1
    column_parameters: list[list[str]] = [[]]
    if is_folded:
        first_row = top + 5
        end_of_left = page.text(top + 2).find("- -")
        left_columns = sum(start < end_of_left for start, _ in spans)
        splits = page.text(top + 1).count(" / ")
        titles = cells_at(top + 3)[left_columns:]
        column_parameters = [title.split(" / ", splits) for title in titles]
    for index in range(first_row, bottom):
        cells = cells_at(index)
        for parameters, cell in zip(column_parameters, cells[left_columns:], strict=True):
            yield cells[:left_columns] + parameters, cell, index
