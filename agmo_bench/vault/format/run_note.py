"""A run's note and the baseline, put together from their parts and taken apart again."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from agmo_bench.errors import NewerFormat, NoteError
from agmo_bench.masking import masked_command
from agmo_bench.model import (
    Baseline,
    Comparison,
    Judgement,
    Run,
)
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.figures import FIGURE_COLUMNS, counted, timestamp
from agmo_bench.report.obsidian import folded
from agmo_bench.report.page import RunPage, run_page
from agmo_bench.report.slots import PropertyValue, Slot, joined
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill
from agmo_bench.report.verdict import JUDGEMENT_START, verdict_properties, verdict_slots
from agmo_bench.settings.place import Place
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.cases import with_cases
from agmo_bench.vault.format.evidence import evidence_slot
from agmo_bench.vault.format.frontmatter import Frontmatter, frontmatter_block
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import recorded
from agmo_bench.vault.format.results import (
    RESULT_COLUMNS,
    read_results,
    result_tables,
    results_table,
    unread_rows,
    with_limits_of,
)
from agmo_bench.vault.format.samples import samples_text, with_samples
from agmo_bench.vault.format.sources import (
    about_slot,
    read_about,
    read_readout,
    read_sources,
    readout_slot,
)
from agmo_bench.vault.format.upgrades import is_from_before_limits

_MOST_PLAIN_RESULTS = 40

_DATED = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_ T](\d\d)[-.]?(\d\d)(?:[-.]?(\d\d))?(Z)?(?!\d))?")


def is_ticked(value: str | None) -> bool:
    return (value or "").casefold() in ("true", "yes", "on", "1")


def checked_properties(frontmatter: Frontmatter, path: Path) -> dict[str, str]:
    properties = frontmatter.properties
    version = properties.get("bench_format") or "1"
    if not re.fullmatch(r"[0-9]{1,9}", version):
        raise NoteError(path, f"its bench_format is {version[:20]!r}. Set it to {BENCH_FORMAT}.")
    if int(version) > BENCH_FORMAT:
        raise NewerFormat(path, int(version), BENCH_FORMAT)
    return properties


def _moment(text: str) -> datetime | None:
    """Read a date and time. A time with no zone is local."""
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(text)
        moment.astimezone(UTC)  # refuses the years at the edge of the calendar
        return moment if moment.tzinfo else moment.astimezone()
    return None


def started_at(properties: dict[str, str], name: str) -> tuple[datetime | None, bool]:
    """Say when a run started, and whether the time of day is known."""
    dated = _DATED.match(name)
    candidates = [properties.get("bench_started", "")]
    if dated:
        day, hour, minute, second, utc = dated.groups()
        candidates += [f"{day}T{hour}:{minute}:{second or '00'}{utc or ''}", day]
    for text in (*candidates, properties.get("date", "")):
        if moment := _moment(text):
            return moment, len(text) > len("2026-01-05")
    return None, False


def _judgement(outline: Outline) -> Judgement | None:
    for _, text in outline.comments(JUDGEMENT_START):
        with suppress(ValueError, KeyError, TypeError, ArithmeticError, RecursionError):
            record = json.loads(text)
            judgement = Judgement(*(str(record[key]) for key in Judgement._fields))  # type: ignore[arg-type]
            threshold = Decimal(judgement.threshold)
            return judgement._replace(threshold=threshold) if 0 <= threshold < 10**9 else None
    return None


def described_run(properties: dict[str, str], path: Path, **more: Any) -> Run:
    """Make a run from its note's name and properties, and any `more` fields."""
    fields = ("commit", "branch", "host", "cpu", "remark", "status", "trials", "tag")
    texts: dict[str, Any] = {field: properties.get(f"bench_{field}") or None for field in fields}
    dirty = is_ticked(properties.get("bench_dirty"))
    command = masked_command(properties.get("command", "")) or None
    started, has_time = started_at(properties, path.name)
    return Run(
        more.pop("metrics", ()),
        started,
        has_time,
        command=command,
        dirty=dirty,
        path=path,
        committed=_moment(properties.get("bench_committed", "")),
        backfilled=is_ticked(properties.get("bench_backfilled")),
        counted=is_ticked(properties.get("bench_counted")),
        **texts,
        **more,
    )


def described_baseline(run: Run, properties: dict[str, str]) -> Baseline:
    """Add to a run what update-baseline wrote in its properties."""
    return replace(
        Baseline.of(run),
        promoted=properties.get("bench_promoted") or None,
        source=properties.get("bench_source") or None,
        reason=properties.get("bench_reason") or None,
    )


def _former_names(outline: Outline, path: Path) -> dict[str, tuple[str, ...]]:
    if all(columns.was is None for _, columns in result_tables(outline, path)):
        return {}
    from agmo_bench.vault.format.former_names import read_former_names

    return read_former_names(outline, path)


def parse_run(text: str, path: Path) -> Run:
    """Read a note. baseline.md and its former versions give a `Baseline`."""
    outline = Outline(text)
    properties = checked_properties(outline.frontmatter, path)
    results = read_results(outline, path)
    run = replace(
        described_run(properties, path),
        metrics=with_cases(results.metrics, outline, path),
        rules=results.rules,
        judgement=_judgement(outline),
        about=read_about(text),
        readout=read_readout(outline, path, properties.get("bench_source")),
    )
    run = with_samples(run, outline, properties, path)
    is_baseline = path.name == "baseline.md" or path.parent.name == "_baselines"
    if not is_baseline and not properties.get("bench_promoted"):
        return run
    described = described_baseline(run, properties)
    baseline = with_limits_of(
        described, outline, path, lambda cell: is_from_before_limits(cell, text, described)
    )
    return replace(
        baseline,
        sources=read_sources(outline, path),
        unread=unread_rows(baseline, outline, path),
        former_names=_former_names(outline, path),
    )


def run_properties(run: Run, project: str) -> dict[str, PropertyValue]:
    return {
        "date": run.started.date() if run.started else None,
        "project": project,
        "command": run.command,
        "type": "benchmark",
        "bench_format": BENCH_FORMAT,
        "bench_started": timestamp(run.started) if run.started and run.has_time else None,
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


def read_run(path: Path) -> Run:
    return parse_run(read_text(path), path)
