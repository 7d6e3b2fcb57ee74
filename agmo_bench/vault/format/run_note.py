"""Write a run's note and a blank baseline from their parts, and read either back.

To add a section to a run's note, put its heading and a placeholder in `vault-templates/run.md`, and
give the placeholder its text in `_run_sections`.
"""

import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from agmo_bench.errors import NewerFormat, NoteError
from agmo_bench.masking import masked_command
from agmo_bench.model import Baseline, Comparison, Judgement, Metric, Run
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.formatting import FIGURE_COLUMNS, format_timestamp, pluralised
from agmo_bench.report.obsidian import folded_callout
from agmo_bench.report.run_verdict import RunVerdict, write_run_verdict
from agmo_bench.report.slots import PropertyValue, Slot, join_slots
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill_template
from agmo_bench.report.verdict import (
    JUDGEMENT_START,
    VerdictSlots,
    verdict_properties,
    verdict_slots,
)
from agmo_bench.settings.place import Place
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.cases import with_cases
from agmo_bench.vault.format.comments import parse_comment
from agmo_bench.vault.format.evidence import evidence_slot
from agmo_bench.vault.format.former_names import read_former_names
from agmo_bench.vault.format.frontmatter import Frontmatter, frontmatter_block
from agmo_bench.vault.format.outline import Outline
from agmo_bench.vault.format.record import with_new_record
from agmo_bench.vault.format.results import (
    RESULT_COLUMNS,
    is_baseline_path,
    read_results,
    results_table,
    unread_rows,
    with_limits,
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

_MAX_UNFOLDED_RESULTS = 40
# The start of a note's name: its day, then perhaps the hour, minute, second and a Z for UTC.
_DATED_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_ T](\d\d)[-.]?(\d\d)(?:[-.]?(\d\d))?(Z)?(?!\d))?")


# Writing


def run_note(
    run: Run,
    place: Place,
    raw_output: str,
    judged: tuple[Comparison, Judgement] | None,
    page: RunVerdict | None = None,
) -> str:
    """Write a run's note.

    A note has a chart only with a `page`, whose attachments the caller saves.
    """
    properties = run_properties(run, place.project)
    if judged:
        comparison, judgement = judged
        properties |= verdict_properties(comparison)
        page = page or write_run_verdict(comparison, judgement, place.name, with_chart=False)
    properties["bench_ignore"] = False
    verdict = page.slots if page else verdict_slots(None, None)

    body = fill_template("run.md", **_run_sections(run, place, verdict, raw_output))
    comments = [evidence_slot(run), readout_slot(run.readout), about_slot(run)]
    body += "".join(f"\n{slot.text}\n" for slot in comments if slot.text)
    rewritable_slots = [*verdict, command_slot(run), *comments]
    return with_new_record(frontmatter_block(properties) + body, rewritable_slots)


def _run_sections(run: Run, place: Place, verdict: VerdictSlots, raw_output: str) -> dict[str, str]:
    """Return the text for each placeholder in run.md. A section with no text is left out."""
    return {
        "date": _title(run),
        "verdict": join_slots(verdict.callout, verdict.steps),
        "project": place.project,
        "remark": inline(run.remark or ""),
        "report": join_slots(verdict.table, verdict.chart, verdict.rest, verdict.grounds),
        "command": command_slot(run).text,
        "results": _results_text(run),
        "samples": samples_text(run),
        "raw_output": raw_output,
    }


def _title(run: Run) -> str:
    if run.backfilled and run.commit and run.committed:
        return f"{inline(run.tag or run.commit[:7])} of {run.committed.date()}, backfilled"
    return run.date or ""


def _results_text(run: Run) -> str:
    table = results_table(run)
    if len(run.metrics) > _MAX_UNFOLDED_RESULTS:
        return folded_callout(f"The values of {pluralised(len(run.metrics), 'metric')}", table)
    return table


def run_properties(run: Run, project: str) -> dict[str, PropertyValue]:
    """Return the properties that describe a run. Those that are None are not written."""
    return {
        "date": run.started.date() if run.started else None,
        "project": project,
        "command": run.command,
        "type": "benchmark",
        "bench_format": BENCH_FORMAT,
        "bench_started": format_timestamp(run.started) if run.started and run.has_time else None,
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
    """Make the slot of the Command section."""
    text = fenced(f"$ {run.command}") if run.command else ""
    return Slot("command", text, "fence", heading="Command", before=("Samples", "Raw Output"))


def source_slot(run: Run, place: Place, source: str) -> Slot:
    """Make the slot in which a baseline names the run that it was taken from."""
    # The link starts at the vault's top, so that it survives the move to _baselines/.
    target = (place.folder / source).relative_to(place.vault).as_posix()
    has_note = (place.folder / f"{source}.md").exists()
    label = f"[[{target}|{source}]]" if has_note else inline(source)
    commit = f", commit {inline(run.commit[:7])}" if run.commit else ""
    return Slot("source", f"Taken from the run {label}{commit}.")


def blank_baseline(place: Place) -> str:
    """Write a baseline with no rows, for the first update-baseline to fill."""
    results = markdown_table(RESULT_COLUMNS, [], FIGURE_COLUMNS)
    return with_new_record(fill_template("baseline.md", project=place.project, results=results), [])


# Reading


def read_run(path: Path) -> Run:
    """Read the note at this path. baseline.md and its former versions give a `Baseline`."""
    return parse_run(read_text(path), path)


@lru_cache(maxsize=4)  # a run and its dashboard each read the baseline and the new note
def parse_run(text: str, path: Path) -> Run:
    """Parse a note's text. baseline.md and its former versions give a `Baseline`."""
    outline = Outline(text)
    properties = checked_properties(outline.frontmatter, path)
    results = read_results(outline, path)
    run = run_from_properties(
        properties,
        path,
        metrics=with_cases(results.metrics, outline, path),
        rules=results.rules,
        judgement=_read_judgement(outline),
        about=read_about(text),
        readout=read_readout(outline, path, properties.get("bench_source")),
    )
    run = with_samples(run, outline, properties, path)
    if is_baseline_path(path) or properties.get("bench_promoted"):
        return _complete_baseline(baseline_from_properties(run, properties), text, outline, path)
    return run


def _complete_baseline(baseline: Baseline, text: str, outline: Outline, path: Path) -> Baseline:
    """Add the parts that only a baseline's note has."""

    def may_be_prose(cell: str) -> bool:
        return is_from_before_limits(cell, text, baseline)

    limited = with_limits(baseline, outline, path, may_be_prose)
    return replace(
        limited,
        sources=read_sources(outline, path),
        unread=unread_rows(limited, outline, path),
        former_names=read_former_names(outline, path),
    )


def checked_properties(frontmatter: Frontmatter, path: Path) -> dict[str, str]:
    """Return a note's properties. Raises if its format is not one that this release reads."""
    properties = frontmatter.properties
    version = properties.get("bench_format") or "1"
    if not re.fullmatch(r"[0-9]{1,9}", version):
        raise NoteError(path, f"its bench_format is {version[:20]!r}. Set it to {BENCH_FORMAT}.")
    if int(version) > BENCH_FORMAT:
        raise NewerFormat(path, int(version), BENCH_FORMAT)
    return properties


def run_from_properties(
    properties: dict[str, str], path: Path, metrics: tuple[Metric, ...] = (), **other_fields: Any
) -> Run:
    """Make a run from its note's name and properties, and from any fields that are given."""
    started, has_time = _start_time(properties, path.name)
    return Run(
        metrics=metrics,
        started=started,
        has_time=has_time,
        path=path,
        command=masked_command(properties.get("command", "")) or None,
        commit=properties.get("bench_commit") or None,
        branch=properties.get("bench_branch") or None,
        tag=properties.get("bench_tag") or None,
        host=properties.get("bench_host") or None,
        cpu=properties.get("bench_cpu") or None,
        remark=properties.get("bench_remark") or None,
        status=properties.get("bench_status") or None,
        trials=properties.get("bench_trials") or None,
        committed=_parse_time(properties.get("bench_committed", "")),
        dirty=is_ticked(properties.get("bench_dirty")),
        backfilled=is_ticked(properties.get("bench_backfilled")),
        counted=is_ticked(properties.get("bench_counted")),
        **other_fields,
    )


def baseline_from_properties(run: Run, properties: dict[str, str]) -> Baseline:
    """Make a baseline from a run and the properties that update-baseline wrote."""
    return replace(
        Baseline.of(run),
        promoted=properties.get("bench_promoted") or None,
        source=properties.get("bench_source") or None,
        reason=properties.get("bench_reason") or None,
    )


def is_ticked(value: str | None) -> bool:
    """Tell whether a checkbox property is true, in any of YAML's spellings."""
    return (value or "").casefold() in ("true", "yes", "on", "1")


def _start_time(properties: dict[str, str], note_name: str) -> tuple[datetime | None, bool]:
    """Return when a run started, and whether the time of day is known."""
    candidates = [properties.get("bench_started", "")]
    if dated := _DATED_NAME.match(note_name):
        day, hour, minute, second, utc = dated.groups()
        if hour:
            candidates.append(f"{day}T{hour}:{minute}:{second or '00'}{utc or ''}")
        candidates.append(day)
    candidates.append(properties.get("date", ""))
    for text in candidates:
        if started := _parse_time(text):
            return started, len(text) > len("YYYY-MM-DD")
    return None, False


def _parse_time(text: str) -> datetime | None:
    """Parse an ISO date and time, or return None. A time with no zone is local."""
    try:
        moment = datetime.fromisoformat(text)
        moment.astimezone(UTC)  # raises for the years at the edge of the calendar
        return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def _read_judgement(outline: Outline) -> Judgement | None:
    """Read what a note's verdict rests on. A damaged comment counts as absent."""
    # Every hidden comment opens like this one, so each is tried.
    for _, content in outline.comments(JUDGEMENT_START):
        if judgement := parse_comment(content, _parse_judgement):
            return judgement
    return None


def _parse_judgement(fields: dict[str, Any]) -> Judgement:
    threshold = Decimal(str(fields["threshold"]))
    if not 0 <= threshold < 10**9:
        raise ValueError(threshold)
    return Judgement(
        baseline=str(fields["baseline"]),
        threshold=threshold,
        run_digest=str(fields["run_digest"]),
        baseline_digest=str(fields["baseline_digest"]),
    )
