"""Run notes, the baseline and the project's hub."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal

from agmo_bench.model import (
    Basis,
    Comparison,
    Judgement,
    Metric,
    Readout,
    Rule,
    Run,
    Source,
    Threshold,
)
from agmo_bench.report.escape import data_comment, fenced, inline
from agmo_bench.report.figures import FIGURE_COLUMNS, counted, exact_amount, shown_threshold
from agmo_bench.report.obsidian import folded
from agmo_bench.report.output import STREAMS
from agmo_bench.report.page import RunPage, run_page
from agmo_bench.report.properties import Value, frontmatter_block
from agmo_bench.report.record import recorded
from agmo_bench.report.samples import samples_table
from agmo_bench.report.slots import Slot, joined
from agmo_bench.report.sources import (
    about_comment,
    evidence_comment,
    readout_comment,
    sources_comment,
)
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill
from agmo_bench.report.verdict import verdict_properties, verdict_slots
from agmo_bench.settings.place import Place

# Raise it only together with a migration; docs/notes.md describes the format.
BENCH_FORMAT = 1
RESULT_COLUMNS = ("Metric", "Value", "Better", "Threshold")
_MOST_PLAIN_RESULTS = 40
_LONGEST_PLAIN_SAMPLES = 1000  # characters
CASES_START = "<!-- agmo-bench cases "
BASES_START = "<!-- agmo-bench bases "


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")


def run_properties(run: Run, project: str) -> dict[str, Value]:
    return {
        "date": run.started.date() if run.started else None,
        "project": project,
        "command": run.command,
        "type": "benchmark",
        "bench_format": BENCH_FORMAT,
        "bench_started": stamp(run.started) if run.started and run.has_time else None,
        "bench_commit": run.commit,
        "bench_committed": run.committed.isoformat() if run.committed else None,
        "bench_branch": run.branch,
        "bench_tag": run.tag,
        "bench_backfilled": run.backfilled or None,
        "bench_dirty": run.dirty or None,
        "bench_host": run.host,
        "bench_cpu": run.cpu,
        "bench_paired_commit": run.reference.commit if run.reference else None,
        "bench_paired_command": run.reference.command if run.reference else None,
        "bench_counted": run.counted or None,
        "bench_remark": run.remark,
        "bench_trials": run.trials,
    }


def result_cells(metric: Metric, rule: Rule) -> list[str]:
    better = rule.better or f"{metric.better} (auto)"
    if isinstance(rule.threshold, Threshold):
        threshold = shown_threshold(rule.threshold)
    else:
        threshold = rule.threshold or ("off (auto)" if metric.is_below_noise_floor else "")
    return [inline(metric.name), inline(exact_amount(metric.value, metric.unit)), better, threshold]


def results_table(run: Run) -> str:
    return markdown_table(
        RESULT_COLUMNS,
        [result_cells(metric, run.rule_for(metric)) for metric in run.metrics],
        FIGURE_COLUMNS,
    )


def _figures_text(figures: Sequence[Decimal | None]) -> str:
    return " ".join(format(figure, "f") for figure in figures if figure is not None)


def _basis_fields(metric: Metric, basis: Basis) -> dict[str, object]:
    def column(texts: list[str]) -> str | list[str]:
        return texts[0] if len(set(texts)) == 1 else texts

    trials = [case.trials if len(case.trials) > 1 else () for case in metric.cases]
    fields: dict[str, object] = {
        "variant": basis.variant,
        "measure": basis.measure,
        "version": basis.version,
        "grading": basis.grading,
        "part": basis.is_part,
        "trials": column(list(map(_figures_text, trials))),
        "bars": column([_figures_text([case.bar]) for case in metric.cases]),
    }
    if basis.regraded:
        fields["regraded_baseline"] = basis.regraded_baseline
        fields["regraded"] = [
            [case.name, case.version, *map(_figures_text, ([case.score], case.trials, [case.bar]))]
            for case in basis.regraded
        ]
    return fields


def cases_slot(metrics: Sequence[Metric]) -> Slot:
    """What lets a suite's scores be compared after its cases have changed, and beside their noise."""
    record: dict[str, list[list[object]]] = {
        metric.name: [
            [case.name, case.version, None if case.score is None else format(case.score, "f")]
            for case in metric.cases
        ]
        for metric in metrics
        if metric.cases
    }
    bases = {metric.name: _basis_fields(metric, metric.basis) for metric in metrics if metric.basis}
    records = ((CASES_START, record), (BASES_START, bases))
    comments = [data_comment(start, data) for start, data in records if data]
    return Slot("cases", "\n\n".join(comments), heading="Cases", before=("Raw Output",))


def samples_text(run: Run) -> str:
    table = samples_table(run)
    if len(table) > _LONGEST_PLAIN_SAMPLES:
        table = folded(
            f"The samples of {counted(sum(bool(m.samples) for m in run.metrics), 'metric')}", table
        )
    sources = sources_comment(run.reference.sources) if run.reference else ""
    return "\n\n".join(filter(None, (table, sources)))


def sources_slot(sources: Mapping[str, Source]) -> Slot:
    """What lets each row of a baseline be paired with its own commit."""
    return Slot("sources", sources_comment(sources), at_end=True)


def readout_slot(readout: Readout) -> Slot:
    return Slot("read", readout_comment(readout), at_end=True)


def evidence_slot(run: Run) -> Slot:
    return Slot("evidence", evidence_comment(run.evidence), at_end=True)


def about_slot(run: Run) -> Slot:
    return Slot("about", about_comment(run.about), at_end=True)


def output_slots(blocks: Mapping[str, str]) -> list[Slot]:
    """Give the slots of a baseline's Raw Output, in which a row's value is looked for."""
    return [
        Slot(
            stream,
            fenced(f"[{stream}]", blocks[stream]) if stream in blocks else "",
            "fence",
            "Raw Output",
        )
        for stream in STREAMS
    ]


def command_slot(run: Run) -> Slot:
    return Slot(
        "command",
        fenced(f"$ {run.command}") if run.command else "",
        "fence",
        "Command",
        ("Samples", "Raw Output"),
    )


def _title(run: Run) -> str:
    if run.backfilled and run.commit and run.committed:
        return f"{inline(run.tag or run.commit[:7])} of {run.committed.date()}, backfilled"
    return run.date or ""


def run_note(
    run: Run,
    place: Place,
    raw_output: str,
    judged: tuple[Comparison, Judgement] | None,
    page: RunPage | None = None,
) -> str:
    """Write a run's note.

    A note has a chart only with a `page`, whose attachments the caller saves.
    """
    if judged and not page:
        page = run_page(*judged, place.name, with_chart=False)
    verdict = page.slots if page else verdict_slots(None, None)
    command = command_slot(run)
    report = joined(verdict.table, verdict.chart, verdict.rest, verdict.grounds)
    results = results_table(run)
    if len(run.metrics) > _MOST_PLAIN_RESULTS:
        results = folded(f"The values of {counted(len(run.metrics), 'metric')}", results)
    properties = (
        run_properties(run, place.project)
        | (verdict_properties(judged[0]) if judged else {})
        | {"bench_ignore": False}
    )
    body = fill(
        "run.md",
        date=_title(run),
        project=place.project,
        verdict=joined(verdict.callout, verdict.steps),
        remark=inline(run.remark or ""),
        command=command.text,
        results=results,
        samples=samples_text(run),
        report=report,
        raw_output=raw_output,
    )
    comments = [evidence_slot(run), readout_slot(run.readout), about_slot(run)]
    body += "".join(f"\n{slot.text}\n" for slot in comments if slot.text)
    return recorded(frontmatter_block(properties) + body, [*verdict, command, *comments])


def blank_baseline(place: Place) -> str:
    """What the first update-baseline starts from; later ones start from the baseline as a person
    left it.
    """
    return recorded(
        fill(
            "baseline.md",
            project=place.project,
            results=markdown_table(RESULT_COLUMNS, [], FIGURE_COLUMNS),
        ),
        [],
    )


def source_slot(run: Run, place: Place, source: str) -> Slot:
    # The path runs from the vault's top, so that the link still holds once this baseline is in
    # _baselines/.
    target = (place.folder / source).relative_to(place.vault).as_posix()
    label = f"[[{target}|{source}]]" if (place.folder / f"{source}.md").exists() else inline(source)
    commit = f", commit {inline(run.commit[:7])}" if run.commit else ""
    return Slot("source", f"Taken from the run {label}{commit}.")


def hub_note(project: str) -> str:
    return frontmatter_block({"project": project, "type": "project-index"}) + fill(
        "project.md", project=inline(project)
    )
