"""Reads github-action-benchmark's `data.js`, which holds a whole history, by suite."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.layout.documents import json_amount
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.pipeline import stored_results_as_metrics
from agmo_bench.extract.recorded import parse_moment
from agmo_bench.extract.trackers.action_tools import ActionResult, restore_figures
from agmo_bench.model import About, Direction, Rule, Run
from agmo_bench.units import parse_number

_OPENING = re.compile(r'\s*+(?:window\.BENCHMARK_DATA\s*=\s*|(?=\{\s*"(?:lastUpdate|repoUrl)"))')
_DECODER = json.JSONDecoder(parse_float=parse_number, parse_int=parse_number)
_EMAIL = re.compile(r"<?[\w.+-]{1,64}@[\w-]+\.[\w.-]+>?")
_COMMIT_URL = re.compile(
    r"(?P<forge>https?://[\w.:-]+/[\w./~-]+?)/(?:(?P<pull_request>pull/\d+)/commits|commit)/\w+"
)
_DIRECTIONS: dict[str, Direction] = {
    "customBiggerIsBetter": "higher",
    "customSmallerIsBetter": "lower",
}
_MEANS_WARNING = (
    "The history holds pytest-benchmark's means, and a live run gives medians, which are often "
    "lower. Take the baseline from a live run."
)


class ActionHistory(NamedTuple):
    """The runs of each suite in a `data.js`, and what the user should know about them."""

    suites: dict[str, list[Run]]
    warnings: list[str]


def read_action_history(text: str) -> ActionHistory | None:
    """Read a `data.js`, or return None if the text is another kind of file.

    A damaged history raises ValueError, so that it is never taken for an empty one.
    """
    opening = _OPENING.match(text)
    if not opening:
        return None
    suites = {}
    has_means = False
    try:
        data, _ = _DECODER.raw_decode(text, opening.end())
        for suite, entries in data["entries"].items():
            suites[str(suite)] = [_read_entry(entry) for entry in entries]
            has_means |= any(entry.get("tool") == "pytest" for entry in entries)
    except (KeyError, TypeError, AttributeError, ArithmeticError, RecursionError, OSError) as error:
        raise ValueError(f"an entry lacks its date, commit or benches: {error}") from None
    return ActionHistory(suites, [_MEANS_WARNING] if has_means else [])


def _read_entry(entry: dict[str, Any]) -> Run:
    """Make a run of what was stored for one commit."""
    tool = entry.get("tool", "")
    commit = entry["commit"]
    metrics = stored_results_as_metrics(
        restore_figures(tool, _read_results(entry["benches"])), tool
    )
    rules = {}
    if better := _DIRECTIONS.get(tool):
        # Live output does not state this direction. As a rule of the row, it passes into a
        # baseline and holds for later runs.
        rules = {metric.name: Rule(better) for metric in metrics if metric.better != better}
        metrics = tuple(replace(metric, better=better) for metric in metrics)
    first_line = str(commit.get("message") or "").partition("\n")[0]
    subject = _EMAIL.sub("", first_line).strip()
    url = _COMMIT_URL.fullmatch(str(commit.get("url")))
    forge = url["forge"] if url else ""
    pull_request = url["pull_request"] if url else None
    return Run(
        metrics,
        datetime.fromtimestamp(float(entry["date"] / Decimal(1000)), UTC),
        commit=str(commit["id"]),
        # A pull request's timestamp is that of its repository's last change.
        committed=None if pull_request else parse_moment(commit.get("timestamp")),
        branch=pull_request,
        remark=subject or None,
        rules=rules,
        about=About(subject, forge, statistic="mean" if tool == "pytest" else ""),
    )


def _read_results(benches: list[dict[str, Any]]) -> list[ActionResult]:
    """List an entry's results, except those with no value, like Google Benchmark's `_BigO`."""
    results = []
    for bench in benches:
        name = one_line(bench["name"])
        amount = json_amount(bench.get("value"))
        if name and amount:
            unit = amount.unit or str(bench.get("unit") or "")
            results.append(ActionResult(name, amount.value, unit, str(bench.get("extra") or "")))
    return results
