"""Upgrade the hidden comments, columns and queries of older notes."""

from decimal import Decimal
from typing import Any

from agmo_bench.model import FINAL_ALPHA, Baseline, Evidence
from agmo_bench.vault.format.record import read_record, row_entry

PAIRS_START_OF_0_2 = "<!-- agmo-bench pairs "
OWN_LIMITS = "own-limits"  # the record's key for Limit cells that a person typed under 0.1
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
    """Convert the fields of a pairs comment to those of an evidence comment.

    Only --confirm listed "unpaired" rows, so a run with any is judged by its samples.
    """
    return {
        "method": "samples" if fields["unpaired"] else "pairs",
        "runs": _pair_count(reference),
        "accepted": fields["accepted"],
        "is_new": fields["is_new"],
        "warnings": fields["caveats"],
    }


def evidence_of_0_1(reference: Baseline) -> Evidence:
    """Make the evidence of a paired run without a comment. 0.1 tested each metric at 1%."""
    alpha = FINAL_ALPHA * Decimal(len(reference.metrics))
    return Evidence("pairs", _pair_count(reference), reference=reference, alpha=alpha)


def pop_bases_of_0_2(cases: dict[str, Any]) -> dict[str, Any]:
    """Remove a suite's bases from its cases comment, where 0.2 kept them, and return them."""
    return {name: fields for name, fields, _ in cases.pop(_BASES_OF_0_2, ())}


def is_from_before_limits(cell: str, text: str, baseline: Baseline) -> bool:
    """Tell whether a Limit cell dates from 0.1, which gave that column no meaning."""
    record = read_record(text)
    if record is None:
        return baseline.promoted is not None
    return row_entry([cell]) in record.get(OWN_LIMITS, ())


def upgrade_dashboard_query(dashboard: str) -> str:
    """Replace the Bases filter of 0.1, which took in the runs of other benchmarks."""
    return dashboard.replace(_QUERY_OF_0_1, _QUERY)
