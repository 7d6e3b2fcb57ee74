"""The result of `bisect`, as a note, for a terminal and as JSON."""

from agmo_bench.history.bisection import BisectResult, Probe
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.formatting import FIGURE_COLUMNS, format_delta, pluralised, verdict_sentence
from agmo_bench.report.json_report import SCHEMA, Document
from agmo_bench.report.obsidian import callout_markdown
from agmo_bench.report.sections import Callout, Tone
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill_template
from agmo_bench.settings.place import Place

_COLUMNS = ("Commit", "Subject", "Metric", "Delta", "Verdict")


def bisect_conclusion(search: BisectResult) -> list[str]:
    """Return lines that name the first bad commit, or the candidates, and say what got worse."""
    bad = next(probe for probe in search.probes if probe.commit == search.candidates[-1])
    symptom = bad.failure
    if bad.worst:
        symptom = f"{verdict_sentence(bad.worst)} against {search.good[:7]}"
    if search.commit:
        return [f"First bad commit: {search.commit}", bad.subject, symptom]
    count = pluralised(len(search.candidates), "commit")
    title = f"The first bad commit is one of {count}, as some could not be judged"
    return [title, ", ".join(commit[:7] for commit in search.candidates), symptom]


def bisect_note_text(search: BisectResult, place: Place) -> str:
    """Write the text of a bisection's note."""
    title, *lines = bisect_conclusion(search)
    tone: Tone = "danger" if search.commit else "warning"
    rows = [_row(probe) for probe in search.probes]
    return fill_template(
        "bisection.md",
        date=str(search.started.date()),
        project=place.project,
        verdict=callout_markdown(Callout(tone, title, [line for line in lines if line])),
        command=fenced(f"$ {search.command}"),
        good=search.good[:7],
        steps=markdown_table(_COLUMNS, rows, FIGURE_COLUMNS),
    )


def _row(probe: Probe) -> list[str]:
    metric = probe.worst.name if probe.worst else ""
    delta = format_delta(probe.worst) if probe.worst else ""
    return [
        inline(cell) for cell in (probe.commit[:7], probe.subject, metric, delta, probe.outcome)
    ]


def bisect_document(search: BisectResult, note: str, warnings: list[str]) -> Document:
    """Build the JSON of `bisect`."""
    return {
        "schema": SCHEMA,
        "commit": search.commit,
        "candidates": list(search.candidates),
        "steps": [{"commit": probe.commit, "bad": probe.is_bad} for probe in search.probes],
        "note": note,
        "warnings": warnings,
    }
