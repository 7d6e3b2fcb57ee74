"""One pass over one benchmark's folder: bring its verdicts up to date, where they may change at
all.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.judge import (
    digest,
    earlier_runs,
    judge_run,
    judgement_of,
    load_baseline,
)
from agmo_bench.errors import NoteError
from agmo_bench.judge.usual import NO_EARLIER_RUNS
from agmo_bench.listener import Listener
from agmo_bench.model import Baseline, Comparison, Run
from agmo_bench.report.page import CHART_NAME, run_page
from agmo_bench.report.verdict import verdict_properties
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.run_note import parse_run
from agmo_bench.vault.rewrite.note import rewrite

_RECENT = 50


class RefreshedRun(NamedTuple):
    """A run that a pass looked at. `comparison.run` is the note as it was before."""

    comparison: Comparison
    rewritten: bool


class Refresher:
    def __init__(self, folder: Folder, listener: Listener, dry_run: bool) -> None:
        self.folder = folder
        self.listener = listener
        self.dry_run = dry_run
        self.versions: dict[str, tuple[int, ...]] | None = None  # of the notes, at the last pass

    def refresh(self) -> list[RefreshedRun]:
        self.listener.warn(*self.folder.warnings())
        with files.locked(self.folder.path):
            baseline = load_baseline(self.folder)
            if isinstance(baseline, NoteError):
                self.listener.warn(str(baseline))
            latest = [run.path for run in self.folder.entries(1) if run.path]
            seen = []
            for path in dict.fromkeys([*self._changed(baseline), *latest]):
                try:
                    seen += self._look_at(path, baseline, path in latest)
                except NoteError as error:
                    self.listener.warn(str(error))
            return seen

    def _changed(self, baseline: Baseline | NoteError | None) -> Iterator[Path]:
        before = self.versions
        self.versions = self.folder.versions()
        names = sorted(self.versions.keys() - {"baseline.md"}, key=lambda name: name[:-3])
        if before is None or before.get("baseline.md") != self.versions.get("baseline.md"):
            # Notes from well before the baseline are not even opened.
            since = (
                str((_date_of(baseline) - timedelta(days=2)).date())
                if isinstance(baseline, Baseline)
                else "~"
            )
            due = {*names[-_RECENT:], *(name for name in names if name >= since)}
        else:
            due = set()
        for name in names:
            if (
                name in due or (before is not None and before.get(name) != self.versions[name])
            ) and self.folder.entry(name):
                yield self.folder.path / name

    def _look_at(
        self, path: Path, baseline: Baseline | NoteError | None, is_latest: bool
    ) -> list[RefreshedRun]:
        was = files.read_bytes(path)
        old = files.decode(path, was)
        run = parse_run(old, path)
        against, due = self._grounds(run, baseline, is_latest)
        if against is None:
            return []
        # An older run that is not due is only looked at, and need not be compared with others.
        is_shown = due or is_latest or run.status == "warning"
        earlier = earlier_runs(run, self.folder) if is_shown else NO_EARLIER_RUNS
        comparison = judge_run(run, against, earlier=earlier)
        if not due:
            return [RefreshedRun(comparison, False)] if comparison.status == run.status else []
        judgement = judgement_of(comparison, against)
        if isinstance(against, NoteError) and run.judgement:
            judgement = judgement._replace(baseline=run.judgement.baseline)
        page = run_page(comparison, judgement, self.folder.place.name)
        text = rewrite(old, page.slots)
        text = set_properties(
            text, {"bench_format": BENCH_FORMAT, **verdict_properties(comparison)}
        )
        # If it was edited meanwhile, that edit brings another pass.
        rewritten = text != old and (
            self.dry_run or self._replace(path, was, text, page.attachments)
        )
        return [RefreshedRun(comparison, rewritten)] if rewritten or text == old else []

    def _replace(self, path: Path, was: bytes, text: str, charts: Mapping[str, bytes]) -> bool:
        """The new chart is there before the note shows it, and the one that no note shows goes
        afterwards.
        """
        attachments = self.folder.attachments
        vault = self.folder.place.vault
        for name, chart in charts.items():
            files.write(attachments / name, vault, chart)
        former = set(re.findall(CHART_NAME, files.decode(path, was)))
        is_replaced = files.replace(path, vault, text, was)
        unused = (
            former - set(re.findall(CHART_NAME, text)) if is_replaced else charts.keys() - former
        )
        for name in unused if attachments.resolve().is_relative_to(vault) else ():
            (attachments / name).unlink(missing_ok=True)
        return is_replaced

    def _grounds(
        self, run: Run, baseline: Baseline | NoteError | None, is_latest: bool
    ) -> tuple[Baseline | NoteError | None, bool]:
        """What the run stands against, and whether its note is due for a new verdict."""
        saved = run.judgement
        if baseline is None:
            return None, False
        if isinstance(baseline, NoteError):
            ours = saved is not None and is_latest and self._stamp_of_unreadable() == saved.baseline
            return (baseline, True) if ours else (None, False)
        was_promoted = run.path is not None and baseline.source == run.path.stem
        if saved is None:
            return (
                (baseline, True) if not was_promoted and _is_newer(run, baseline) else (None, False)
            )
        edited = saved.run_digest != digest(run)
        never_compared = (
            run.status in ("error", "no-baseline")
            and not was_promoted
            and _started_after(run, baseline.promoted)
        )
        if baseline.promoted in (None, saved.baseline) or never_compared:
            return baseline, edited or (is_latest and saved.baseline_digest != digest(baseline))
        former = self._former_baseline(saved.baseline, saved.baseline_digest) if edited else None
        return former or baseline, former is not None or (
            edited and _started_after(run, baseline.promoted)
        )

    def _stamp_of_unreadable(self) -> str | None:
        """Read when an unreadable baseline was promoted.

        None for an empty file, which an editor is saving.
        """
        with suppress(NoteError):
            if (text := files.read_text(self.folder.place.baseline)).strip():
                return Frontmatter(text).properties.get("bench_promoted", "")
        return None

    def _former_baseline(self, promoted: str, content: str) -> Baseline | None:
        for former in self.folder.former_baselines():
            if former.promoted == promoted or (not promoted and digest(former) == content):
                return self.folder.with_sources(former)
        return None


def _date_of(baseline: Run) -> datetime:
    """Give a baseline's start or, for a typed one with no date, the start of the day of its last
    saving.
    """
    assert baseline.path is not None
    saved = datetime.fromtimestamp(baseline.path.stat().st_mtime).astimezone()
    return baseline.started or saved.replace(hour=0, minute=0, second=0, microsecond=0)


def _is_newer(run: Run, baseline: Run) -> bool:
    """Whether a run is newer than the baseline. A backfilled run is as old as its commit."""
    if run.backfilled and run.committed:
        return run.committed > (baseline.committed or _date_of(baseline))
    return run.started is not None and run.started >= _date_of(baseline)


def _started_after(run: Run, stamp: str | None) -> bool:
    with suppress(ValueError):
        return (
            run.started is not None
            and run.started > datetime.fromisoformat(stamp or "").astimezone()
        )
    return False
