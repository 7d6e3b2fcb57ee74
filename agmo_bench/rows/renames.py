"""Apply the former names in a baseline's Was column, and suggest renames that it lacks."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar, cast

from agmo_bench.model import Baseline, Metric, Run, Verdict
from agmo_bench.rows.matching import match_names, match_rows
from agmo_bench.units import comparable, format_number

AnyRun = TypeVar("AnyRun", bound=Run)
# How many times larger one value may be than the other, for a rename to be suggested.
_MAX_RATIO_WITH_SIMILAR_NAMES = 3
_MAX_RATIO_WITH_DIFFERENT_NAMES = 1.25
_MAX_PAIRS = 250_000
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
    """Map each of a run's names that is a row's former name to that row.

    A row is left out if the run also has its present name, or has several of its former names.
    """
    if not baseline.former_names:
        return {}
    present_names = {*(row.name for row in baseline.metrics), *baseline.former_names}
    present_matches = match_rows(names, present_names)
    matched_rows = set(present_matches.values())
    row_by_former: dict[str, str] = {}
    for row, former_names in baseline.former_names.items():
        if row not in matched_rows:
            row_by_former |= dict.fromkeys(former_names, row)

    unmatched = [name for name in names if name not in present_matches]
    former_matches = match_names(unmatched, row_by_former)
    rows = {name: row_by_former[former] for name, former in former_matches.items()}
    counts = Counter(rows.values())
    return {name: row for name, row in rows.items() if counts[row] == 1}


def rename_metrics(run: AnyRun, names: Mapping[str, str]) -> AnyRun:
    """Rename a run's metrics. `names` holds the new name for each old one."""
    if not names:
        return run

    def new_name(name: str) -> str:
        return names.get(name, name)

    if isinstance(run, Baseline):
        sources = {new_name(row): source for row, source in run.sources.items()}
        run = cast(AnyRun, replace(run, sources=sources))
    old_positions = run.readout.positions
    positions = {row: old_positions[row] for row in old_positions if row not in names}
    return replace(
        run,
        metrics=tuple(replace(metric, name=new_name(metric.name)) for metric in run.metrics),
        rules={new_name(row): rule for row, rule in run.rules.items()},
        readout=run.readout._replace(positions=positions),
    )


def under_present_names(run: Run, baseline: Baseline) -> Run:
    """Give each metric that has a row's former name that row's present name."""
    names = [metric.name for metric in run.metrics]
    return rename_metrics(run, rows_by_former_name(names, baseline))


class _Features(NamedTuple):
    """What a metric is compared by, worked out once for all the pairs that it is in."""

    metric: Metric
    words: frozenset[str]
    numbers: list[str]
    magnitude: float


def _features_of(metric: Metric) -> _Features:
    words = [word.casefold() for word in _WORD.findall(metric.name)]
    numbers = sorted(word for word in words if word.isdigit())
    return _Features(metric, frozenset(words), numbers, abs(metric.si_value))


def _measure_different_things(old: _Features, new: _Features) -> bool:
    if old.numbers != new.numbers or not comparable(old.metric.unit, new.metric.unit):
        return True
    if {old.metric.better, new.metric.better} == {"lower", "higher"}:
        return True
    only_in_old = old.words - new.words
    only_in_new = new.words - old.words
    return any(group & only_in_old and group & only_in_new for group in _CONTRASTS)


def _similarity(old: _Features, new: _Features, is_balanced: bool) -> float | None:
    """Return the share of words that two names have in common, or None if this is no rename.

    `is_balanced` says that as many metrics of this kind are new as are missing.
    """
    if _measure_different_things(old, new):
        return None
    share = len(old.words & new.words) / (len(old.words | new.words) or 1)
    if share > 0.5 or old.words <= new.words or new.words <= old.words:
        max_ratio: float = _MAX_RATIO_WITH_SIMILAR_NAMES
    elif is_balanced:
        max_ratio = _MAX_RATIO_WITH_DIFFERENT_NAMES
    else:
        return None
    low, high = sorted((old.magnitude, new.magnitude))
    return share if high <= low * max_ratio else None


def _possible_renames(
    missing: Sequence[Metric], added: Sequence[Metric]
) -> list[tuple[float, Metric, Metric]]:
    """List each missing and new metric that may be the same one, after their similarity."""
    missing_by_kind = Counter(metric.kind for metric in missing)
    added_by_kind = Counter(metric.kind for metric in added)
    added_features = [_features_of(metric) for metric in added]
    candidates = []
    for old in map(_features_of, missing):
        is_balanced = missing_by_kind[old.metric.kind] == added_by_kind[old.metric.kind]
        for new in added_features:
            similarity = _similarity(old, new, is_balanced)
            if similarity is not None:
                candidates.append((similarity, old.metric, new.metric))
    return candidates


def likely_renames(verdicts: Sequence[Verdict]) -> list[tuple[Metric, Metric]]:
    """Pair missing metrics with new ones, where each is the other's single best match."""
    missing = [verdict.metric for verdict in verdicts if verdict.status == "missing"]
    added = [verdict.metric for verdict in verdicts if verdict.status == "new"]
    if not 0 < len(missing) * len(added) <= _MAX_PAIRS:
        return []

    candidates = _possible_renames(missing, added)
    similarities: dict[str, list[float]] = defaultdict(list)
    for similarity, old, new in candidates:
        similarities[old.name].append(similarity)
        similarities[new.name].append(similarity)
    single_best = {}
    for name, scores in similarities.items():
        if scores.count(max(scores)) == 1:
            single_best[name] = max(scores)

    pairs = []
    for similarity, old, new in candidates:
        if similarity == single_best.get(old.name) == single_best.get(new.name):
            pairs.append((old, new))
    return pairs


def rename_advice(verdicts: Sequence[Verdict], arguments: Iterable[str]) -> tuple[str, ...]:
    """Suggest --rename where a metric seems to have a new name.

    `arguments` are those that update-baseline needs beside --rename.
    """
    pairs = likely_renames(verdicts)
    if not pairs:
        return ()
    command = ["agmo-bench", "update-baseline", *arguments]
    for old, new in pairs:
        command += ["--rename", f"{old.name}={new.name}"]
    old, new = pairs[0]
    others = f", and {len(pairs) - 1} more likewise" if len(pairs) > 1 else ""
    advice = (
        f"{_name_and_value(old)} may now be called {_name_and_value(new)}{others}. "
        f"If so, this keeps the settings and the history: {shlex.join(command)}"
    )
    return (advice,)


def _name_and_value(metric: Metric) -> str:
    amount = f"{format_number(metric.value)} {metric.unit}".strip()
    return f"{metric.name} ({amount})"
