"""The Samples table.

For a paired run it holds both sides in the order of the pairs, so the verdict can be worked out
again.
"""

from decimal import Decimal

from agmo_bench.model import Evidence, Metric, Run
from agmo_bench.report.escape import inline
from agmo_bench.report.tables import markdown_table
from agmo_bench.units import format_number

THIS_SIDE = "this"
OTHER_SIDE = "other"
_MOST_SAMPLES = 20_000  # in a note; beyond that a tool's own samples are thinned evenly


def implied_samples(metric: Metric, evidence: Evidence) -> tuple[Decimal, ...]:
    """The samples of a metric that the table leaves out, as every repeat gave the same value."""
    return (metric.value,) * evidence.runs if 1 < evidence.runs <= _MOST_SAMPLES else ()


def samples_table(run: Run) -> str:
    def cells(metric: Metric, every: int = 1) -> list[str]:
        return [inline(metric.unit), " ".join(map(format_number, metric.samples[::every]))]

    if run.reference:
        sides = [(metric, THIS_SIDE) for metric in run.metrics] + [
            (metric, OTHER_SIDE) for metric in run.reference.metrics
        ]
        rows = [[inline(metric.name), side, *cells(metric)] for metric, side in sides]
        return markdown_table(("Metric", "Side", "Unit", "Samples"), rows)
    every = sum(len(metric.samples) for metric in run.metrics) // _MOST_SAMPLES + 1
    listed = [m for m in run.metrics if m.samples and m.samples != implied_samples(m, run.evidence)]
    rows = [[inline(metric.name), *cells(metric, every)] for metric in listed]
    return markdown_table(("Metric", "Unit", "Samples"), rows) if rows else ""
