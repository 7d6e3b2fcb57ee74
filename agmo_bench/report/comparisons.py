"""The note of `bisect`, which is no run and stays out of the history."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from agmo_bench.model import Verdict
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.figures import FIGURE_COLUMNS, counted, finding, shown_delta
from agmo_bench.report.json_report import SCHEMA, Document
from agmo_bench.report.note import (
    BENCH_FORMAT,
    stamp,
)
from agmo_bench.report.obsidian import quoted
from agmo_bench.report.properties import Value, frontmatter_block
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill
from agmo_bench.settings.place import Place


class Probe(NamedTuple):
    """One commit that bisect tried."""

    commit: str
    subject: str
    is_bad: bool | None  # None: it could not be judged
    worst: Verdict | None = None
    trouble: str = ""

    @property
    def outcome(self) -> str:
        word = "skipped" if self.is_bad is None else "bad" if self.is_bad else "good"
        return f"{word}: {self.trouble}" if self.trouble else word


class BisectResult(NamedTuple):
    command: str
    started: datetime
    good: str
    probes: Sequence[Probe]
    candidates: Sequence[str]  # oldest first

    @property
    def commit(self) -> str | None:
        return self.candidates[0] if len(self.candidates) == 1 else None

    @property
    def conclusion(self) -> list[str]:
        last = next(probe for probe in self.probes if probe.commit == self.candidates[-1])
        found = (
            f"{last.worst.metric.name} {finding(last.worst)} against {self.good[:7]}"
            if last.worst
            else last.trouble
        )
        if self.commit:
            return [f"First bad commit: {self.commit}", last.subject, found]
        listed = ", ".join(commit[:7] for commit in self.candidates)
        return [
            f"The first bad commit is one of {counted(len(self.candidates), 'commit')}, "
            "as some could not be judged",
            listed,
            found,
        ]


def bisect_note(search: BisectResult, place: Place) -> str:
    properties: dict[str, Value] = {
        "date": search.started.date(),
        "project": place.project,
        "command": search.command,
        "type": "benchmark-bisection",
        "bench_format": BENCH_FORMAT,
        "bench_started": stamp(search.started),
        "bench_commit": search.commit,
    }
    title, *lines = map(inline, search.conclusion)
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
    return frontmatter_block(properties) + fill(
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
