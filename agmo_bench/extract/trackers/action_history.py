"""github-action-benchmark's `data.js`: a whole history, by suite."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.layout.documents import json_amount
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.pipeline import metrics_of
from agmo_bench.extract.recorded import moment_of
from agmo_bench.extract.trackers.action_tools import ActionResult, readings_of
from agmo_bench.model import About, Direction, Rule, Run
from agmo_bench.units import parse_number

_OPENING = re.compile(r'\s*+(?:window\.BENCHMARK_DATA\s*=\s*|(?=\{\s*"(?:lastUpdate|repoUrl)"))')
_EMAIL = re.compile(r"<?[\w.+-]{1,64}@[\w-]+\.[\w.-]+>?")
_ADDRESS = re.compile(r"(https?://[\w.:-]+/[\w./~-]+?)/(?:(pull/\d+)/commits|commit)/\w+")
_DIRECTIONS: dict[str, Direction] = {
    "customBiggerIsBetter": "higher",
    "customSmallerIsBetter": "lower",
}
_MEANS = (
    "The history holds pytest-benchmark's means, and a live run gives medians, "
    "which are often lower. "
    "Take the baseline from a live run."
)


class ActionHistory(NamedTuple):
    suites: dict[str, list[Run]]
    warnings: list[str]


def read_action_history(text: str) -> ActionHistory | None:
    """Read a `data.js`.

    None for a file of another sort. A damaged history raises ValueError, and is never taken for an
    empty one.
    """
    opening = _OPENING.match(text)
    if not opening:
        return None
    try:
        data, _ = json.JSONDecoder(parse_float=parse_number, parse_int=parse_number).raw_decode(
            text, opening.end()
        )
        suites = {
            str(suite): [_run(entry) for entry in entries]
            for suite, entries in data["entries"].items()
        }
    except (KeyError, TypeError, AttributeError, ArithmeticError, RecursionError, OSError) as error:
        raise ValueError(f"an entry lacks its date, commit or benches: {error}") from None
    has_means = any(
        entry.get("tool") == "pytest" for entries in data["entries"].values() for entry in entries
    )
    return ActionHistory(suites, [_MEANS] if has_means else [])


def _benches(entry: dict[str, Any]) -> Iterator[ActionResult]:
    """Yield the measurements of one entry.

    A row that is no measurement, such as Google Benchmark's `_BigO`, has no value.
    """
    for bench in entry["benches"]:
        if (name := one_line(bench["name"])) and (amount := json_amount(bench.get("value"))):
            yield ActionResult(
                name,
                amount.value,
                amount.unit or str(bench.get("unit") or ""),
                str(bench.get("extra") or ""),
            )


def _run(entry: dict[str, Any]) -> Run:
    tool = entry.get("tool", "")
    commit = entry["commit"]
    metrics = metrics_of(readings_of(tool, list(_benches(entry))), tool)
    rules = {}
    if better := _DIRECTIONS.get(tool):
        # The live output does not state it. As a rule of the row, it passes into a baseline and
        # holds for later runs.
        rules = {metric.name: Rule(better) for metric in metrics if metric.better != better}
        metrics = tuple(replace(metric, better=better) for metric in metrics)
    subject = _EMAIL.sub("", str(commit.get("message") or "").partition("\n")[0]).strip()
    address = _ADDRESS.fullmatch(str(commit.get("url")))
    forge, pull_request = address.groups() if address else ("", None)
    return Run(
        metrics,
        datetime.fromtimestamp(float(entry["date"] / Decimal(1000)), UTC),
        commit=str(commit["id"]),
        # A pull request's timestamp is that of its repository's last change.
        committed=None if pull_request else moment_of(commit.get("timestamp")),
        branch=pull_request,
        remark=subject or None,
        rules=rules,
        about=About(subject, forge, statistic="mean" if tool == "pytest" else ""),
    )
