"""Each run's page, the list of all runs, and the runs as data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agmo_bench.model import Run
from agmo_bench.report.comparison import comparison_report, values_table
from agmo_bench.report.export import csv_export
from agmo_bench.report.html import (
    Html,
    callout_html,
    join_html,
    link,
    report_html,
    section_html,
    tag,
)
from agmo_bench.report.run_labels import day_of, short_commit, short_subject, start_label
from agmo_bench.report.sections import Callout, Section, without_empty_columns
from agmo_bench.report.site.layout import (
    FILTER_BOX,
    File,
    PublishedBenchmark,
    framed_page,
    script_json,
)
from agmo_bench.report.site.public import public_comparison
from agmo_bench.report.statuses import OUTCOME_WORDS, outcome_tone

_COLUMNS = ("Run", "Verdict", "Commit", "Branch", "Subject")


def run_files(project: str, benchmark: PublishedBenchmark) -> Iterator[File]:
    """Yield each run's page, the list of them, their CSV table, and the charts' data on them."""
    runs = benchmark.overview.runs
    for index in reversed(range(len(runs))):
        yield _run_page(project, benchmark, index)
    table = runs_table(runs, benchmark, "../")
    yield framed_page("runs/index.html", project, "All runs", [table], benchmark)
    public_runs = [replace(run, path=None, host=None, remark=None) for run in runs]
    yield f"{benchmark.folder}results.csv", csv_export(public_runs)
    yield f"{benchmark.folder}runs.js", _runs_script(benchmark)


def runs_table(runs: Sequence[Run], benchmark: PublishedBenchmark, home: str) -> Html:
    """Tabulate runs, the last one first. `home` is the path to the benchmark's folder."""
    experiments = {id(run) for run in benchmark.overview.experiments}
    rows = []
    for run in reversed(runs):
        started = benchmark.run_link(run, start_label(run), home)
        verdict = OUTCOME_WORDS.get(run.status or "", "")
        branch = "experiment" if id(run) in experiments else run.branch
        rows.append(
            [started, verdict, benchmark.commit_link(run), branch or "", short_subject(run)]
        )
    header, rows = without_empty_columns(_COLUMNS, rows)
    return section_html(Section(header, rows))


def _run_page(project: str, benchmark: PublishedBenchmark, index: int) -> File:
    run = benchmark.overview.runs[index]
    subject = f"“{run.about.subject}”" if run.about.subject else ""
    facts = [benchmark.commit_link(run), subject, run.branch or "", run.cpu or ""]
    body = [
        tag("p", join_html(*facts, by=" · ")),
        _navigation(benchmark, index),
        FILTER_BOX,
        _results_html(run, benchmark),
    ]
    title = f"Run of {start_label(run)}"
    return framed_page(benchmark.run_path(run), project, title, body, benchmark)


def _navigation(benchmark: PublishedBenchmark, index: int) -> Html:
    runs = benchmark.overview.runs
    links = []
    if index > 0:
        links.append(benchmark.run_link(runs[index - 1], "← Previous", "../"))
    if index + 1 < len(runs):
        links.append(benchmark.run_link(runs[index + 1], "Next →", "../"))
    links.append(link("index.html", "All runs"))
    return tag("p", join_html(*links, by=" · "))


def _results_html(run: Run, benchmark: PublishedBenchmark) -> Html:
    """Write a run's full report if it can be had, or else its saved outcome and its values."""
    if comparison := benchmark.judged(run):
        return report_html(comparison_report("", public_comparison(comparison)))
    verdict = Html()
    if run.status and run.status in OUTCOME_WORDS:
        title = f"Its verdict at the time: {OUTCOME_WORDS[run.status]}"
        verdict = callout_html(Callout(outcome_tone(run.status), title))
    values = section_html(values_table(run), is_filtered=True)
    return join_html(verdict, tag("h2", "Results"), values)


def _runs_script(benchmark: PublishedBenchmark) -> str:
    """Write the script that tells the charts about the main line's runs."""
    runs = [
        {
            "page": benchmark.run_path(run),
            "day": day_of(run),
            "commit": short_commit(run),
            "tag": run.tag or "",
            "subject": short_subject(run),
        }
        for run in benchmark.overview.main_line
    ]
    return f"window.agmoRuns = {script_json(runs)};\n"
