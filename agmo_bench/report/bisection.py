"""What `bisect` found, as a note, for a terminal and as JSON."""

from agmo_bench.history.bisection import BisectResult
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.figures import FIGURE_COLUMNS, counted, finding, shown_delta
from agmo_bench.report.json_report import SCHEMA, Document
from agmo_bench.report.obsidian import quoted
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill
from agmo_bench.settings.place import Place


def conclusion(search: BisectResult) -> list[str]:
    """Name the first bad commit, or the candidates for it, and say what got worse."""
    last = next(probe for probe in search.probes if probe.commit == search.candidates[-1])
    found = last.trouble
    if last.worst:
        found = f"{last.worst.metric.name} {finding(last.worst)} against {search.good[:7]}"
    if search.commit:
        return [f"First bad commit: {search.commit}", last.subject, found]
    count = counted(len(search.candidates), "commit")
    listed = ", ".join(commit[:7] for commit in search.candidates)
    return [f"The first bad commit is one of {count}, as some could not be judged", listed, found]


def bisect_text(search: BisectResult, place: Place) -> str:
    """Write the text of a bisection's note."""
    title, *lines = map(inline, conclusion(search))
    rows = [
        [
            probe.commit[:7],
            *map(
                inline,
                (
                    probe.subject,
                    probe.worst.metric.name if probe.worst else "",
                    shown_delta(probe.worst) if probe.worst else "",
                    probe.outcome,
                ),
            ),
        ]
        for probe in search.probes
    ]
    return fill(
        "bisection.md",
        date=str(search.started.date()),
        project=place.project,
        verdict=quoted("danger" if search.commit else "warning", title, filter(None, lines)),
        command=fenced(f"$ {search.command}"),
        good=search.good[:7],
        steps=markdown_table(
            ("Commit", "Subject", "Metric", "Delta", "Verdict"), rows, FIGURE_COLUMNS
        ),
    )


def bisect_document(search: BisectResult, note: str, warnings: list[str]) -> Document:
    steps = [{"commit": probe.commit, "bad": probe.is_bad} for probe in search.probes]
    return {
        "schema": SCHEMA,
        "commit": search.commit,
        "candidates": list(search.candidates),
        "steps": steps,
        "note": note,
        "warnings": warnings,
    }
