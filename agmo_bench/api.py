"""The functions that `agmo_bench` offers to notebooks and tests."""

import warnings
from collections.abc import Iterable, Sequence
from decimal import Decimal
from os import PathLike
from pathlib import Path

from agmo_bench.compare.verdict import compare_runs
from agmo_bench.errors import BenchError
from agmo_bench.extract import Guidance, extract
from agmo_bench.model import Comparison, Metric, Run, Verdict
from agmo_bench.settings import locate
from agmo_bench.vault.notes import read_run
from agmo_bench.workflows import history
from agmo_bench.workflows.listener import Listener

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
    """The metrics in a benchmark's output, as `agmo-bench parse` finds them. The options are those of `parse`."""
    data = output.encode(errors="replace") if isinstance(output, str) else output
    found = extract(data, guidance=Guidance(patterns, only, skip, format))
    _warn(found.warnings)
    return list(found.metrics)


def compare_metrics(
    current: Run | Iterable[Metric], baseline: Run | Iterable[Metric], *, threshold: float = 10
) -> Comparison:
    """Judges `current` against `baseline`, at `threshold` percent. Raises `BenchError` where nothing can be compared."""
    if not 0 <= threshold < float("inf"):
        raise ValueError(f"threshold is a percentage such as 10, not {threshold!r}")
    now, then = (side if isinstance(side, Run) else Run(tuple(side)) for side in (current, baseline))
    comparison = compare_runs(now, then, Decimal(str(threshold)))
    if comparison.error:
        raise comparison.error
    return comparison


def read_note(path: str | PathLike[str]) -> Run:
    """A run note or a baseline. Raises `BenchError`, with the file and line, where it cannot be read."""
    return read_run(Path(path).absolute())


def load_history(
    *,
    vault: str | PathLike[str] | None = None,
    project: str | None = None,
    name: str | None = None,
    last: int | None = None,
) -> list[Run]:
    """A benchmark's runs, oldest first, found as the command finds them. An unreadable note is a warning."""
    listener = Listener()
    runs = history.load_history(locate(None if vault is None else Path(vault), project, name), listener, last).runs
    _warn(listener.warnings)
    return list(runs)
