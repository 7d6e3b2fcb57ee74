"""The settings and the counts of work that a command printed, as they are kept with its run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agmo_bench.errors import listed
from agmo_bench.extract.guidance import Extraction
from agmo_bench.extract.lexicon import Role, ends_in, says
from agmo_bench.extract.separators import marks_in
from agmo_bench.masking import Secrets
from agmo_bench.model import Baseline, Doubt, Metric
from agmo_bench.report.figures import exact_amount
from agmo_bench.units import NUMBER, Amount, kind_of, parse_amount, parse_number
from agmo_bench.units.numbers import reads_either_way

_MOST_SETTINGS = 200
_MOST_VALUES = 8
_MOST_COUNTS = 50
_COUNT_AND_NOUN = re.compile(r"(?<![\w.,:/=-])(\d+(?:,\d{3})*) ([^\W\d_]+)")
_WORK = Role.COUNT | Role.ITERATIONS | Role.MOVED
_NO_WORK = Role.ID | Role.MOMENT | Role.OFTEN | Role.MACHINE


def _is_secret(amount: Amount, line: str, secrets: Secrets) -> bool:
    """Whether a number is part of a password."""
    return secrets.mask(line).count(amount.digits) != line.count(amount.digits)


def settings_in(found: Extraction, metrics: Sequence[Metric], secrets: Secrets) -> dict[str, str]:
    """List the printed settings. One that a row follows is a metric, and is judged as one."""
    tracked = {(metric.line, metric.value) for metric in metrics}
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for name, line, _, role, amount, _ in found.left_out:
        if role != "setting" or not name or (line, amount.value) in tracked:
            continue
        has_room = name in values or len(values) < _MOST_SETTINGS
        is_an_id = name.casefold().split()[-1:] == ["id"]
        if has_room and not is_an_id and not _is_secret(amount, found.lines[line - 1], secrets):
            values[name][exact_amount(amount.value, amount.unit)] = None
    return {name: listed(list(printed), _MOST_VALUES) for name, printed in values.items()}


def work_in(found: Extraction, metrics: Sequence[Metric], secrets: Secrets) -> dict[str, str]:
    """List the counts of work that were printed once. Any that recur are progress."""
    tracked = {(metric.line, metric.value) for metric in metrics}
    counts: dict[str, list[tuple[int, Amount]]] = defaultdict(list)
    for name, line, amount in (*_labelled_counts(found), *_counts_beside(metrics, found.lines)):
        if (line, amount.value) not in tracked:
            counts[name].append((line, amount))
    work: dict[str, str] = {}
    for name, ((line, amount), *others) in counts.items():
        if others or len(work) == _MOST_COUNTS:
            continue
        if not _is_secret(amount, found.lines[line - 1], secrets):
            work[secrets.mask(name)] = exact_amount(amount.value, amount.unit)
    return work


def misread_commas(
    lines: Sequence[str], stored: Sequence[str], baseline: Baseline
) -> Iterator[Doubt]:
    """Doubt a baseline that took `1,100` for 1100, where today's output has decimal commas."""
    with_commas = {digits for line in stored if "," in line for digits in re.findall(NUMBER, line)}
    either_way = {digits for digits in with_commas if "," in digits and reads_either_way(digits)}
    values = {metric.value for metric in baseline.metrics}
    misread = sorted(digits for digits in either_way if parse_number(digits) in values)
    if misread and marks_in(lines) == {","}:
        yield Doubt(
            f"the baseline read {misread[0]} as thousands, but the comma is a decimal one",
            "Correct that Value in the baseline, or make this run the baseline.",
            is_cleared_by_update=True,
        )


def _labelled_counts(found: Extraction) -> Iterator[tuple[str, int, Amount]]:
    """Yield the counts of work that have a label, such as `rows: 500`."""
    for name, line, reason, role, amount, _ in found.left_out:
        is_a_count = role == "incidental" and reason == "a count or an id"
        if not is_a_count or kind_of(amount.unit) not in ("number", "bytes"):
            continue
        if says(name, _WORK) and not ends_in(name, _NO_WORK):
            yield name, line, amount


def _without_counts(name: str) -> str:
    """Take the counts out of a name.

    A reader may put a count in a name in one run, and leave it out in the next.
    """
    return _COUNT_AND_NOUN.sub(r"\2", name)


def _counts_beside(
    metrics: Sequence[Metric], lines: Sequence[str]
) -> Iterator[tuple[str, int, Amount]]:
    """Yield the counts on a metric's line, such as the rows in `Processed 500 rows in 2 s`."""
    for metric in metrics:
        if not metric.line:
            continue
        for digits, noun in _COUNT_AND_NOUN.findall(lines[metric.line - 1]):
            amount = parse_amount(digits)
            if amount and says(noun, Role.COUNT):
                yield f"the number of {noun} in {_without_counts(metric.name)}", metric.line, amount
