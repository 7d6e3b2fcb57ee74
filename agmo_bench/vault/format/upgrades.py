"""Upgrade the hidden comments, columns and queries of older notes."""

from decimal import Decimal
from typing import Any

from agmo_bench.model import FINAL_ALPHA, Baseline, Evidence
from agmo_bench.vault.format.record import record_of, row_entry

PAIRS_START_OF_0_2 = "<!-- agmo-bench pairs "
OWN_LIMITS = "own-limits"  # a key of a baseline's record
_BASES_OF_0_2 = ""  # the key of a suite's bases, among its cases
_QUERY_OF_0_1 = """file.inFolder(this.file.folder)
    - type == "benchmark"
    - file.basename != "baseline"
    - '!file.path.contains("/_baselines/")'
"""
_QUERY = """file.folder == this.file.folder
    - type == "benchmark"
    - file.basename != "baseline"
"""


def _pair_count(reference: Baseline | None) -> int:
    metrics = reference.metrics if reference else ()
    return max((len(metric.samples) for metric in metrics), default=1)


def evidence_fields_of_0_2(fields: dict[str, Any], reference: Baseline | None) -> dict[str, Any]:
    """Rename the fields of a pairs comment. Only --confirm listed rows that pairs left alone."""
    return {
        "method": "samples" if fields["unpaired"] else "pairs",
        "runs": _pair_count(reference),
        "accepted": fields["accepted"],
        "is_new": fields["is_new"],
        "warnings": fields["caveats"],
    }


def evidence_of_0_1(reference: Baseline) -> Evidence:
    """Describe a paired run that has no comment. Each of its metrics was tested at 1%."""
    alpha = FINAL_ALPHA * Decimal(len(reference.metrics))
    return Evidence("pairs", _pair_count(reference), reference=reference, alpha=alpha)


def take_bases_of_0_2(cases: dict[str, Any]) -> dict[str, Any]:
    """Take a suite's bases out of its record of cases, if they are there."""
    return {name: fields for name, fields, _ in cases.pop(_BASES_OF_0_2, ())}


def is_from_before_limits(cell: str, text: str, baseline: Baseline) -> bool:
    """Whether a Limit cell is from 0.1, where a column of that name was a person's own."""
    record = record_of(text)
    if record is None:
        return baseline.promoted is not None
    return row_entry([cell]) in record.get(OWN_LIMITS, ())


def with_todays_query(dashboard: str) -> str:
    """Replace the Bases filter of 0.1, which took in the runs of other benchmarks."""
    return dashboard.replace(_QUERY_OF_0_1, _QUERY)
