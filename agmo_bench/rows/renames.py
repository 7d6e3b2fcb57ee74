"""Metrics that go by another name: those that a baseline's Was column knows, and those that only
look so.
"""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar, cast

from agmo_bench.model import Baseline, Metric, Run, Verdict
from agmo_bench.rows.matching import match_names, match_rows
from agmo_bench.units import comparable, format_number

AnyRun = TypeVar("AnyRun", bound=Run)
# How many times the other a value may be, under an unlike name and under a like one.
_NEAR = 1.25
_FAR = 3
_MOST_PAIRS = 250_000
_WORD = re.compile(r"\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
# Two names that differ within one of these groups measure different things.
_CONTRASTS = (
    {"min", "max", "mean", "median", "total", "stddev"},
    {"read", "write"},
    {"get", "set", "put", "delete", "insert", "update", "select"},
    {"encode", "decode"},
    {"compress", "decompress"},
    {"serialize", "deserialize"},
    {"cold", "warm"},
    {"small", "medium", "large"},
    {"cpu", "gpu", "wall", "user", "sys"},
)


def rows_by_former_name(names: Collection[str], baseline: Baseline) -> dict[str, str]:
    """Find the row for each of a run's names that is a former one, where the run lacks that row."""
    if not baseline.former_names:
        return {}
    pairs = match_rows(names, {*(row.name for row in baseline.metrics), *baseline.former_names})
    found = set(pairs.values())
    rows = {
        name: row
        for row, former in baseline.former_names.items()
        if row not in found
        for name in former
    }
    was = match_names((name for name in names if name not in pairs), rows)
    times = Counter(rows[former] for former in was.values())
    return {name: rows[former] for name, former in was.items() if times[rows[former]] == 1}


def renamed(run: AnyRun, names: Mapping[str, str]) -> AnyRun:
    """Rename a run's metrics. `names` holds the new name for each old one."""
    if not names:
        return run
    positions = {
        row: position for row, position in run.readout.positions.items() if row not in names
    }
    if isinstance(run, Baseline):
        sources = {names.get(row, row): source for row, source in run.sources.items()}
        run = cast(AnyRun, replace(run, sources=sources))
    return replace(
        run,
        metrics=tuple(
            replace(metric, name=names.get(metric.name, metric.name)) for metric in run.metrics
        ),
        rules={names.get(row, row): rule for row, rule in run.rules.items()},
        readout=run.readout._replace(positions=positions),
    )


def under_present_names(run: Run, baseline: Baseline) -> Run:
    return renamed(run, rows_by_former_name([metric.name for metric in run.metrics], baseline))


class _Side(NamedTuple):
    metric: Metric
    words: frozenset[str]
    numbers: list[str]
    size: float

    @classmethod
    def of(cls, metric: Metric) -> "_Side":
        words = [word.casefold() for word in _WORD.findall(metric.name)]
        return cls(metric, frozenset(words), sorted(filter(str.isdigit, words)), metric.si_value)


def _likeness(gone: _Side, come: _Side, is_even: bool) -> float | None:
    """The share of words in common, or None where they are not one metric.

    `is_even`: as many came as went.
    """
    if gone.numbers != come.numbers or not comparable(gone.metric.unit, come.metric.unit):
        return None
    if {gone.metric.better, come.metric.better} == {"lower", "higher"}:
        return None
    if any(
        group & (gone.words - come.words) and group & (come.words - gone.words)
        for group in _CONTRASTS
    ):
        return None
    share = len(gone.words & come.words) / (len(gone.words | come.words) or 1)
    is_like = share > 0.5 or gone.words <= come.words or come.words <= gone.words
    low, high = sorted((abs(gone.size), abs(come.size)))
    fits = high <= low * _FAR if is_like else is_even and high <= low * _NEAR
    return share if fits else None


def likely_renames(verdicts: Sequence[Verdict]) -> list[tuple[Metric, Metric]]:
    """Pair missing metrics with new ones, where each is more like the other than like any third."""
    gone, come = (
        [v.metric for v in verdicts if v.status == status] for status in ("missing", "new")
    )
    if not 0 < len(gone) * len(come) <= _MOST_PAIRS:
        return []
    went, came = (Counter(metric.kind for metric in side) for side in (gone, come))
    news = list(map(_Side.of, come))
    fitting = [
        (share, old.metric, new.metric)
        for old in map(_Side.of, gone)
        for new in news
        if (share := _likeness(old, new, went[old.metric.kind] == came[old.metric.kind]))
        is not None
    ]
    best: dict[str, float] = {}
    for share, *pair in fitting:
        best |= {metric.name: max(share, best.get(metric.name, 0)) for metric in pair}
    ties = Counter(
        metric.name for share, *pair in fitting for metric in pair if share == best[metric.name]
    )
    return [
        (old, new)
        for share, old, new in fitting
        if all(share == best[metric.name] and ties[metric.name] == 1 for metric in (old, new))
    ]


def rename_advice(verdicts: Sequence[Verdict], arguments: Iterable[str]) -> tuple[str, ...]:
    """Suggest --rename where a metric seems to have a new name.

    `arguments` are those that update-baseline needs beside --rename.
    """
    pairs = likely_renames(verdicts)
    if not pairs:
        return ()
    options = [word for old, new in pairs for word in ("--rename", f"{old.name}={new.name}")]
    command = shlex.join(["agmo-bench", "update-baseline", *arguments, *options])
    old, new = (
        f"{metric.name} ({f'{format_number(metric.value)} {metric.unit}'.strip()})"
        for metric in pairs[0]
    )
    others = f", and {len(pairs) - 1} more likewise" if len(pairs) > 1 else ""
    return (
        f"{old} may now be called {new}{others}. If so, this keeps the settings and the history: "
        f"{command}",
    )
