"""Each run's page, the list of them, and what the charts' script knows of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agmo_bench.model import Run
from agmo_bench.report.export import csv_export
from agmo_bench.report.html import (
    Html,
    callout_html,
    joined,
    link,
    report_html,
    section_html,
    tag,
    tone_of,
)
from agmo_bench.report.report import comparison_report, values_table
from agmo_bench.report.sections import Callout, Section
from agmo_bench.report.site.layout import File, PublishedBenchmark, as_json, filter_box, page
from agmo_bench.report.site.public import public_comparison
from agmo_bench.report.trends import LONGEST_SUBJECT, OUTCOME_WORDS, day_of, short_commit, when


def runs_table(runs: Sequence[Run], benchmark: PublishedBenchmark, home: str) -> Html:
    """List runs, the last one first. `home` leads to the benchmark's folder."""
    experiments = set(map(id, benchmark.overview.experiments))
    rows = []
    for run in reversed(runs):
        started = link(home + benchmark.run_page(run), when(run))
        verdict = OUTCOME_WORDS.get(run.status or "", "")
        branch = "experiment" if id(run) in experiments else run.branch or ""
        subject = run.about.subject[:LONGEST_SUBJECT]
        rows.append([started, verdict, benchmark.commit_link(run), branch, subject])
    header = ("Run", "Verdict", "Commit", "Branch", "Subject")
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    rows = [[row[column] for column in kept] for row in rows]
    return section_html(Section([header[column] for column in kept], rows))


def _report(run: Run, benchmark: PublishedBenchmark) -> Html:
    if comparison := benchmark.judged(run):
        return report_html(comparison_report("", public_comparison(comparison)))
    words = OUTCOME_WORDS.get(run.status or "")
    verdict = Callout(tone_of(run.status or ""), f"Its verdict at the time: {words}")
    return joined(
        callout_html(verdict) if words else "",
        tag("h2", "Results"),
        section_html(values_table(run), is_filtered=True),
    )


def _neighbours(runs: Sequence[Run], index: int, benchmark: PublishedBenchmark) -> Html:
    links = []
    for other, label in ((index - 1, "← Previous"), (index + 1, "Next →")):
        if 0 <= other < len(runs):
            links.append(link(f"../{benchmark.run_page(runs[other])}", label))
    return tag("p", joined(*links, link("index.html", "All runs"), by=" · "))


def _script_data(benchmark: PublishedBenchmark) -> str:
    runs = [
        {
            "page": benchmark.run_page(run),
            "day": day_of(run),
            "commit": short_commit(run),
            "tag": run.tag or "",
            "subject": run.about.subject[:LONGEST_SUBJECT],
        }
        for run in benchmark.overview.main
    ]
    return f"window.agmoRuns = {as_json(runs)};\n"


def run_pages(project: str, benchmark: PublishedBenchmark) -> Iterator[File]:
    runs = benchmark.overview.runs
    folder = benchmark.folder
    for index, run in reversed(list(enumerate(runs))):
        subject = f"“{run.about.subject}”" if run.about.subject else ""
        facts = joined(
            benchmark.commit_link(run), subject, run.branch or "", run.cpu or "", by=" · "
        )
        body = (
            tag("p", facts),
            _neighbours(runs, index, benchmark),
            filter_box(),
            _report(run, benchmark),
        )
        yield page(
            folder + benchmark.run_page(run), project, benchmark, f"Run of {when(run)}", *body
        )
    yield page(
        f"{folder}runs/index.html",
        project,
        benchmark,
        "All runs",
        runs_table(runs, benchmark, "../"),
    )
    public = [replace(run, path=None, host=None, remark=None) for run in runs]
    yield f"{folder}results.csv", csv_export(public)
    yield f"{folder}runs.js", _script_data(benchmark)
