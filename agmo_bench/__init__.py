"""A benchmark regression tracker that lives in an Obsidian vault.

The names in `__all__` are the public API; every module in this package is private. They load on
first use, so that the command starts quickly.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agmo_bench.api import (
        BenchError,
        Comparison,
        Metric,
        Run,
        Verdict,
        compare_metrics,
        extract_metrics,
        load_history,
        read_note,
    )

__version__ = "0.3.0"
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


def __getattr__(name: str) -> object:
    """Import the public API when one of its names is first used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from agmo_bench import api

    return getattr(api, name)
