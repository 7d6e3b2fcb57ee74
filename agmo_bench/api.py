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
class _RowMetric(Metric):
    """A caller may take a note's metrics apart from their run, and what a person set must go with
    them.
    """

    rule: Rule = NO_RULE


def _published(run: Run) -> Run:
    def with_rule(metric: Metric) -> Metric:
        return _RowMetric(
            **{field.name: getattr(metric, field.name) for field in fields(Metric)},
            rule=run.rule_for(metric),
        )

    return replace(
        run,
        metrics=tuple(
            with_rule(metric) if metric.name in run.rules else metric for metric in run.metrics
        ),
    )


def _with_rules(run: Run) -> Run:
    return replace(
        run,
        rules={**{m.name: m.rule for m in run.metrics if isinstance(m, _RowMetric)}, **run.rules},
    )


def _warn(messages: Iterable[str]) -> None:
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
    """The metrics in a benchmark's output, as `agmo-bench parse` finds them.

    The options are those of `parse`.
    """
    data = output.encode(errors="replace") if isinstance(output, str) else output
    found = extract(
        data, guidance=Guidance(patterns, only, skip, format), secrets=Secrets(os.environ)
    )
    _warn(found.warnings)
    return list(found.metrics)


def compare_metrics(
    current: Run | Iterable[Metric], baseline: Run | Iterable[Metric], *, threshold: float = 10
) -> Comparison:
    """Judges `current` against `baseline`, at `threshold` percent.

    Raises `BenchError` where nothing can be compared.
    """
    if not 0 <= threshold < float("inf"):
        raise ValueError(f"threshold is a percentage such as 10, not {threshold!r}")
    now, then = (
        _with_rules(side if isinstance(side, Run) else Run(tuple(side)))
        for side in (current, baseline)
    )
    comparison = compare_runs(now, then, Decimal(str(threshold)))
    if comparison.error:
        raise comparison.error
    return comparison


def read_note(path: str | PathLike[str]) -> Run:
    """Read a run note or a baseline.

    Raises `BenchError`, with the file and line, where it cannot be read.
    """
    return _published(read_run(Path(path).absolute()))


def load_history(
    *,
    vault: str | PathLike[str] | None = None,
    project: str | None = None,
    name: str | None = None,
    last: int | None = None,
) -> list[Run]:
    """Load a benchmark's runs in the order of their commits, found as the command finds them.

    An unreadable note is a warning.
    """
    listener = Listener()
    context = Surroundings().context(
        Where(None if vault is None else Path(vault), project, name), listener
    )
    runs = history.load_history(context, last).runs
    _warn(listener.warnings)
    return [_published(read_run(run.path)) for run in runs if run.path]
