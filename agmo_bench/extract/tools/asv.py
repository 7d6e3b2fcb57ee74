"""`asv run`: a result on the benchmark's own line, or a table of its parameters below it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.page import Page
from agmo_bench.units import Amount, kind_of, parse_number

# Without a UTF-8 locale, · is printed as -, ± as ~ and μ as u.
_PROGRESS = r"\[ *[\d.]+%\] "
_STEP = re.compile(
    rf"{_PROGRESS}[·-]+ (?:For \S+ commit (?P<commit>\w+)|Benchmarking (?P<environment>\S+))?"
)
_RESULT = re.compile(
    rf"{_PROGRESS}[·-]{{3}} (?!Setting up |Running \(|=)(\S.{{0,500}}?) ++(?:\d+/\d+ )?(\S++) *+"
)
_VALUE = re.compile(r"(-?[\d.]+(?:e[-+]?\d+)?)(?:[±~][\d.]+(?:e[-+]?\d+)?)?([nμµum]?s|[mhdkMGT])?")
_LONG_TIMES = {"m": "min", "h": "h", "d": "d"}
_LABELS = {"time": "time", "bytes": "memory"}


def unit_by_name(benchmark: str) -> str:
    """asv tells a benchmark's type by how its function's name starts."""
    function = benchmark.rpartition(".")[2]
    if re.match(r"time(?:raw)?_|Time(?:raw)?[A-Z_]", function):
        return "s"
    return "B" if re.match(r"(?:peak)?mem_|(?:Peak)?Mem[A-Z_]", function) else ""


def reading(benchmark: str, parameters: Sequence[str], amount: Amount, line: int = 0) -> Figure:
    name = f"{benchmark}({', '.join(parameters)})" if parameters else benchmark
    if label := _LABELS.get(kind_of(amount.unit)):
        return given(name, label, amount, line)
    return given("", name, amount, line)


def _amount(text: str, benchmark: str) -> Amount | None:
    """Read one of asv's values.

    None for `failed` and `n/a`. Bytes are printed as `512` or `24.7M`.
    """
    printed = _VALUE.fullmatch(text)
    value = parse_number(printed[1]) if printed else None
    if printed is None or value is None:
        return None
    suffix = printed[2] or ""
    if suffix in ("k", "M", "G", "T"):
        return Amount(value, f"{suffix}B")
    return Amount(value, _LONG_TIMES.get(suffix, suffix) or unit_by_name(benchmark))


def _cells(page: Page, top: int) -> Iterator[tuple[list[str], str, int]]:
    """Yield each result of the table that opens at `top`, with its parameters.

    The last of these may run across.
    """
    rules = [index for index in page.paragraph(top + 1) if re.fullmatch(r"[ =]+", page.text(index))]
    is_folded = page.text(top + 1).lstrip().startswith("-- ")
    if len(rules) < 1 + is_folded:
        return
    bottom = rules[is_folded]
    spans = [rule.span() for rule in re.finditer("=+", page.text(bottom))]

    def row(index: int) -> list[str]:
        return [page.text(index)[start:stop].strip() for start, stop in spans]

    first = top + 3
    down = len(spans) - 1
    across: list[list[str]] = [[]]
    if is_folded:
        first = top + 5
        gap = page.text(top + 2).find("- -")
        down = sum(start < gap for start, _ in spans)
        across = [
            title.split(" / ", page.text(top + 1).count(" / ")) for title in row(top + 3)[down:]
        ]
    for index in range(first, bottom):
        cells = row(index)
        for parameters, cell in zip(across, cells[down:], strict=True):
            yield [*cells[:down], *parameters], cell, index


def read(page: Page) -> Iterator[Figure]:
    steps = list(page.matching(_STEP.pattern))
    commit = environment = ""
    seen: Counter[tuple[str, str, str]] = Counter()
    for index, step in steps:
        commit = step["commit"] or commit
        environment = step["environment"] or environment
        if not (result := _RESULT.fullmatch(step.string)):
            continue
        benchmark = result[1]
        # asv cuts the start off a long name, so two benchmarks can be printed alike.
        seen[commit, environment, benchmark] += 1
        if benchmark.startswith("...") and (count := seen[commit, environment, benchmark]) > 1:
            page.warnings.append(
                f"asv shortened several names to {benchmark}. Set COLUMNS=300 to have them whole."
            )
            benchmark += f" #{count}"
        has_table = re.match(rf"{_PROGRESS}[·-]+ =", page.text(index + 1))
        for parameters, text, line in (
            _cells(page, index + 1) if has_table else [([], result[2], index)]
        ):
            if amount := _amount(text, result[1]):
                yield reading(benchmark, parameters, amount, line).with_hints(environment, commit)
    if steps:
        stop = steps[-1][0] + 1
        while page.text(stop).startswith(" "):
            stop += 1
        page.claim(steps[0][0], stop)
    page.discard(r"· |- Running \d+ total benchmarks")
