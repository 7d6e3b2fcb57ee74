"""A note, read as a run."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

from agmo_bench.errors import NewerFormat, NoteError
from agmo_bench.masking import masked_command
from agmo_bench.model import Baseline, Judgement, Run
from agmo_bench.report.note import BENCH_FORMAT
from agmo_bench.report.verdict import JUDGEMENT_START
from agmo_bench.vault.cases import with_cases
from agmo_bench.vault.files import read_text
from agmo_bench.vault.frontmatter import Frontmatter
from agmo_bench.vault.older.records import is_from_before_limits
from agmo_bench.vault.outline import Outline
from agmo_bench.vault.results import read_results, result_tables, unread_rows, with_limits_of
from agmo_bench.vault.samples import with_samples
from agmo_bench.vault.sources import read_about, read_readout, read_sources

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
    from agmo_bench.vault.former_names import read_former_names

    return read_former_names(outline, path)


@lru_cache(maxsize=4)  # one call reads the baseline and its own note several times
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


def read_run(path: Path) -> Run:
    return parse_run(read_text(path), path)
