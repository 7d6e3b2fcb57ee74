"""Read the conditions of a run from its output: the settings, and how much work was done.

They are saved with the run, so that a change in them can cast doubt on a later verdict.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agmo_bench.errors import join_names
from agmo_bench.extract.guidance import COUNT_OR_ID, Extraction
from agmo_bench.extract.lexicon import Role, ends_in, has_role
from agmo_bench.extract.separators import decimal_marks_in
from agmo_bench.masking import Secrets
from agmo_bench.model import Baseline, Doubt, Metric
from agmo_bench.report.formatting import format_exact
from agmo_bench.units import NUMBER, Amount, kind_of, parse_amount, parse_number
from agmo_bench.units.numbers import has_ambiguous_separator

_MAX_SETTINGS = 200
_MAX_VALUES_PER_SETTING = 8
_MAX_COUNTS = 50
_COUNT_AND_NOUN = re.compile(r"(?<![\w.,:/=-])(\d+(?:,\d{3})*) ([^\W\d_]+)")
_WORK_ROLES = Role.COUNT | Role.ITERATIONS | Role.MOVED
_NON_WORK_ROLES = Role.ID | Role.MOMENT | Role.RUN_COUNT | Role.MACHINE


class _Count(NamedTuple):
    """A printed count of work."""

    name: str
    line: int  # from 1
    amount: Amount


def _is_in_secret(amount: Amount, line: str, secrets: Secrets) -> bool:
    """Return whether a number on a line is part of a secret, such as a password."""
    return secrets.mask(line).count(amount.digits) != line.count(amount.digits)


def printed_settings(
    extraction: Extraction, metrics: Sequence[Metric], secrets: Secrets
) -> dict[str, str]:
    """Return the printed settings by name, except any that a baseline's row has made a metric."""
    tracked = {(metric.line, metric.value) for metric in metrics}
    values: dict[str, dict[str, None]] = defaultdict(dict)  # each an ordered set
    for name, line, _, role, amount, _ in extraction.left_out:
        if role != "setting" or not name or (line, amount.value) in tracked:
            continue
        has_room = name in values or len(values) < _MAX_SETTINGS
        is_id = name.casefold().split()[-1:] == ["id"]
        if not has_room or is_id or _is_in_secret(amount, extraction.lines[line - 1], secrets):
            continue
        values[name][format_exact(amount.value, amount.unit)] = None
    return {
        name: join_names(list(texts), _MAX_VALUES_PER_SETTING) for name, texts in values.items()
    }


def printed_work(
    extraction: Extraction, metrics: Sequence[Metric], secrets: Secrets
) -> dict[str, str]:
    """Return the counts of work that were printed once. A count that recurs shows progress."""
    tracked = {(metric.line, metric.value) for metric in metrics}
    counts_by_name: dict[str, list[_Count]] = defaultdict(list)
    for count in (*_labelled_counts(extraction), *_counts_beside(metrics, extraction.lines)):
        if (count.line, count.amount.value) not in tracked:
            counts_by_name[count.name].append(count)
    work: dict[str, str] = {}
    for counts in counts_by_name.values():
        if len(counts) > 1 or len(work) == _MAX_COUNTS:
            continue
        name, line, amount = counts[0]
        if not _is_in_secret(amount, extraction.lines[line - 1], secrets):
            work[secrets.mask(name)] = format_exact(amount.value, amount.unit)
    return work


def _labelled_counts(extraction: Extraction) -> Iterator[_Count]:
    """Yield the counts of work that have a label, such as `rows: 500`."""
    for name, line, reason, _, amount, _ in extraction.left_out:
        if reason != COUNT_OR_ID or kind_of(amount.unit) not in ("number", "bytes"):
            continue
        if has_role(name, _WORK_ROLES) and not ends_in(name, _NON_WORK_ROLES):
            yield _Count(name, line, amount)


def _counts_beside(metrics: Sequence[Metric], lines: Sequence[str]) -> Iterator[_Count]:
    """Yield the counts on a metric's line, such as the rows in `Processed 500 rows in 2 s`."""
    for metric in metrics:
        if not metric.line:
            continue
        for digits, noun in _COUNT_AND_NOUN.findall(lines[metric.line - 1]):
            amount = parse_amount(digits)
            if amount and has_role(noun, Role.COUNT):
                # The metric's name may hold a count in one run and lack it in the next.
                stable_name = _COUNT_AND_NOUN.sub(r"\2", metric.name)
                yield _Count(f"the number of {noun} in {stable_name}", metric.line, amount)


def decimal_comma_doubts(
    lines: Sequence[str], baseline_lines: Sequence[str], baseline: Baseline
) -> tuple[Doubt, ...]:
    """Return a doubt if the baseline read `1,100` as 1100 and today's output has decimal commas."""
    numbers = set()
    for line in baseline_lines:
        if "," in line:
            numbers.update(re.findall(NUMBER, line))
    ambiguous = [digits for digits in numbers if "," in digits and has_ambiguous_separator(digits)]
    values = {metric.value for metric in baseline.metrics}
    misread = [digits for digits in ambiguous if parse_number(digits) in values]
    if not misread or decimal_marks_in(lines) != {","}:
        return ()
    doubt = Doubt(
        f"the baseline read {min(misread)} as thousands, but the comma is a decimal one",
        "Correct that Value in the baseline, or make this run the baseline.",
        is_cleared_by_update=True,
    )
    return (doubt,)
