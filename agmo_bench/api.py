"""The functions that `agmo_bench` offers to notebooks and tests."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from os import PathLike
from pathlib import Path

from agmo_bench.commands import history
from agmo_bench.context import Surroundings
from agmo_bench.errors import BenchError
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.pipeline import extract
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.model import NO_RULE, Comparison, Metric, Rule, Run, Verdict
from agmo_bench.settings.options import Where
from agmo_bench.vault.format.run_note import read_run

__all__ = [
    "BenchError",
    "Comparison",
    "Metric",
    "Run",
    "Verdict",
    "compare_metrics",
    "extract_metrics",
    "load_history",
    "read_note",
]


@dataclass(frozen=True, slots=True)
class _MetricWithRule(Metric):
    """A metric that carries its row's rule, since a caller may use it apart from its run."""

    rule: Rule = NO_RULE


def _copy_rules_to_metrics(run: Run) -> Run:
    """Return the run with each rule attached to its metric, ready to be handed to a caller."""
    metrics = []
    for metric in run.metrics:
        if metric.name in run.rules:
            values = {field.name: getattr(metric, field.name) for field in fields(Metric)}
            metric = _MetricWithRule(**values, rule=run.rule_for(metric))
        metrics.append(metric)
    return replace(run, metrics=tuple(metrics))


def _as_run(given: Run | Iterable[Metric]) -> Run:
    """Turn a caller's argument into a run that has the rules that its metrics carry."""
    run = given if isinstance(given, Run) else Run(tuple(given))
    carried_rules = {
        metric.name: metric.rule for metric in run.metrics if isinstance(metric, _MetricWithRule)
    }
    return replace(run, rules={**carried_rules, **run.rules})


def _warn(messages: Iterable[str]) -> None:
    """Issue Python warnings that point at the caller of the public function."""
    for message in messages:
        warnings.warn(message, stacklevel=3)


def extract_metrics(
    output: str | bytes,
    *,
    patterns: Sequence[str] = (),
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    format: str | None = None,
) -> list[Metric]:
    """Return the metrics in a benchmark's output, as `agmo-bench parse` finds them.

    The options are those of `parse`.
    """
    data = output.encode(errors="replace") if isinstance(output, str) else output
    guidance = Guidance(patterns, only, skip, format)
    extraction = extract(data, guidance=guidance, secrets=Secrets(os.environ))
    _warn(extraction.warnings)
    return list(extraction.metrics)


def compare_metrics(
    current: Run | Iterable[Metric], baseline: Run | Iterable[Metric], *, threshold: float = 10
) -> Comparison:
    """Judge `current` against `baseline`, at `threshold` percent.

    Raises `BenchError` if nothing can be compared.
    """
    if not 0 <= threshold < float("inf"):
        raise ValueError(f"threshold is a percentage such as 10, not {threshold!r}")
    comparison = compare_runs(_as_run(current), _as_run(baseline), Decimal(str(threshold)))
    if comparison.error:
        raise comparison.error
    return comparison


def read_note(path: str | PathLike[str]) -> Run:
    """Read a run note or a baseline.

    Raises `BenchError`, with the file and line, if it cannot be read.
    """
    return _copy_rules_to_metrics(read_run(Path(path).absolute()))


def load_history(
    *,
    vault: str | PathLike[str] | None = None,
    project: str | None = None,
    name: str | None = None,
    last: int | None = None,
) -> list[Run]:
    """Load a benchmark's runs, in the order of their commits.

    The vault and the project default as they do on the command line. An unreadable note is left
    out, with a warning.
    """
    where = Where(None if vault is None else Path(vault), project, name)
    listener = Listener()
    context = Surroundings().context(where, listener)
    runs = history.load_history(context, last).runs
    _warn(listener.warnings)
    return [_copy_rules_to_metrics(read_run(run.path)) for run in runs if run.path]
