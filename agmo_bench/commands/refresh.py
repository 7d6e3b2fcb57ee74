"""Bring the verdicts in one benchmark's run notes up to date, for `watch`.

A saved verdict is a record, so a new baseline does not change it. A note is judged again only if
it has no verdict yet, if its table was edited, or if it is the latest and baseline.md was edited.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.judge import (
    LoadedBaseline,
    earlier_runs,
    judge_run,
    judgement_of,
    load_baseline,
    table_digest,
    with_typed_rows,
)
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.recent_runs import NO_EARLIER_RUNS
from agmo_bench.model import Baseline, Comparison, Judgement, Run
from agmo_bench.report.run_verdict import CHART_NAME, write_run_verdict
from agmo_bench.report.verdict import verdict_properties
from agmo_bench.vault import files
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.run_note import parse_run
from agmo_bench.vault.rewrite.note import rewrite

_BASELINE_NOTE = "baseline.md"
_RECENT_NOTES = 50
_MARGIN_BEFORE_BASELINE = timedelta(days=2)


class RefreshedRun(NamedTuple):
    """A run that a pass looked at. `comparison.run` is the note as it was before."""

    comparison: Comparison
    rewritten: bool


class _Decision(NamedTuple):
    """What a run is judged against, and whether its note is due for a new verdict."""

    baseline: Baseline | NoteError
    is_due: bool


class Refresher:
    """Makes passes over one benchmark's folder. Later passes skip the notes that are unchanged."""

    def __init__(self, context: Context, dry_run: bool) -> None:
        self.context = context
        self.folder = context.folder
        self.listener = context.listener
        self.dry_run = dry_run
        self.versions: dict[str, tuple[int, ...]] | None = None  # of the notes, at the last pass

    def refresh(self) -> list[RefreshedRun]:
        """Make one pass, and return the runs whose notes show their present verdict."""
        self.listener.warn(*self.folder.warnings())
        with files.locked(self.folder.path):
            baseline = load_baseline(self.folder)
            if isinstance(baseline, NoteError):
                self.listener.warn(str(baseline))
            latest = [run.path for run in self.folder.runs_without_metrics(last=1) if run.path]
            refreshed = []
            for path in dict.fromkeys([*self._notes_to_check(baseline), *latest]):
                try:
                    if run := self._refresh_note(path, baseline, is_latest=path in latest):
                        refreshed.append(run)
                except NoteError as error:
                    self.listener.warn(str(error))
            return refreshed

    def _notes_to_check(self, baseline: LoadedBaseline) -> list[Path]:
        """List the run notes that changed since the last pass, or that the baseline may affect."""
        previous = self.versions
        current = self.versions = self.folder.versions()
        names = sorted(current.keys() - {_BASELINE_NOTE}, key=lambda name: name.removesuffix(".md"))

        chosen = set()
        if previous is not None:
            chosen = {name for name in names if previous.get(name) != current[name]}
        if previous is None or previous.get(_BASELINE_NOTE) != current.get(_BASELINE_NOTE):
            chosen |= _recent_notes(names, baseline)
        return [
            self.folder.path / name
            for name in names
            if name in chosen and self.folder.run_without_metrics(name)
        ]

    def _refresh_note(
        self, path: Path, baseline: LoadedBaseline, is_latest: bool
    ) -> RefreshedRun | None:
        """Judge a note, and rewrite it if it is due. Return None if it has no verdict to report."""
        old_bytes = files.read_bytes(path)
        old_text = files.decode(path, old_bytes)
        run = parse_run(old_text, path)
        decision = self._decide(run, baseline, is_latest)
        if decision is None:
            return None

        # Reading earlier runs is slow, and an old note that is not due can do without them.
        earlier = NO_EARLIER_RUNS
        if decision.is_due or is_latest or run.status == "warning":
            earlier = earlier_runs(run, self.folder)
        completed_run = run
        if decision.is_due or is_latest:
            completed_run = with_typed_rows(run, decision.baseline, self.context)
        comparison = judge_run(completed_run, decision.baseline, earlier=earlier)
        if not decision.is_due:
            is_still_true = comparison.status == run.status
            return RefreshedRun(comparison, rewritten=False) if is_still_true else None

        # The digest is that of the note's own table, which does not gain the typed rows.
        judgement = judgement_of(replace(comparison, run=run), decision.baseline)
        if isinstance(decision.baseline, NoteError) and run.judgement:
            judgement = judgement._replace(baseline=run.judgement.baseline)
        page = write_run_verdict(comparison, judgement, self.folder.place.name)
        properties = {"bench_format": BENCH_FORMAT, **verdict_properties(comparison)}
        new_text = set_properties(rewrite(old_text, page.slots), properties)
        if new_text == old_text:
            return RefreshedRun(comparison, rewritten=False)
        if self.dry_run or self._replace_note(path, old_bytes, new_text, page.attachments):
            return RefreshedRun(comparison, rewritten=True)
        return None  # it was edited meanwhile, and that edit brings another pass

    def _replace_note(
        self, path: Path, old_bytes: bytes, new_text: str, charts: Mapping[str, bytes]
    ) -> bool:
        """Replace a note and its chart. Return False if the note was edited meanwhile."""
        attachments = self.folder.attachments
        vault = self.folder.place.vault
        for name, chart in charts.items():
            files.write(attachments / name, vault, chart)  # before the note that shows it
        old_charts = set(re.findall(CHART_NAME, files.decode(path, old_bytes)))
        is_replaced = files.replace(path, vault, new_text, old_bytes)

        new_charts = set(re.findall(CHART_NAME, new_text))
        unused_charts = old_charts - new_charts if is_replaced else charts.keys() - old_charts
        if attachments.resolve().is_relative_to(vault):
            for name in unused_charts:
                (attachments / name).unlink(missing_ok=True)
        return is_replaced

    def _decide(self, run: Run, baseline: LoadedBaseline, is_latest: bool) -> _Decision | None:
        """Decide how a run is judged, or return None to leave it alone."""
        if baseline is None:
            return None
        saved = run.judgement
        if isinstance(baseline, NoteError):
            # The error belongs in the latest note, if that was judged against this baseline.
            if saved and is_latest and saved.baseline == self._promotion_stamp():
                return _Decision(baseline, is_due=True)
            return None

        is_baselines_source = run.path is not None and baseline.source == run.path.stem
        if saved is None:
            if not is_baselines_source and _is_newer(run, baseline):
                return _Decision(baseline, is_due=True)
            return None

        run_was_edited = saved.run_digest != table_digest(run)
        is_after_promotion = _started_after(run, baseline.promoted)
        is_same_baseline = baseline.promoted in (None, saved.baseline)
        has_no_verdict = run.status in ("error", "no-baseline")
        missed_the_baseline = has_no_verdict and is_after_promotion and not is_baselines_source
        if is_same_baseline or missed_the_baseline:
            if run_was_edited or not is_latest:
                return _Decision(baseline, is_due=run_was_edited)
            return _Decision(baseline, is_due=saved.baseline_digest != table_digest(baseline))

        # Another baseline has been promoted since the run was judged.
        if not run_was_edited:
            return _Decision(baseline, is_due=False)
        if former := self._former_baseline(saved):
            return _Decision(former, is_due=True)
        return _Decision(baseline, is_due=is_after_promotion)

    def _promotion_stamp(self) -> str | None:
        """Read when the baseline was promoted, which works even if its table is unreadable.

        Return None for an empty file, which an editor is in the middle of saving.
        """
        try:
            text = files.read_text(self.folder.place.baseline)
            if not text.strip():
                return None
            return Frontmatter(text).properties.get("bench_promoted", "")
        except NoteError:
            return None

    def _former_baseline(self, judgement: Judgement) -> Baseline | None:
        """Find the baseline that a saved verdict rests on in `_baselines/`."""
        was_typed = not judgement.baseline  # such a baseline has no stamp, and goes by its digest
        for former in self.folder.former_baselines():
            has_same_stamp = former.promoted == judgement.baseline
            if has_same_stamp or (was_typed and table_digest(former) == judgement.baseline_digest):
                return self.folder.with_sources(former)
        return None


def _recent_notes(sorted_names: Sequence[str], baseline: LoadedBaseline) -> set[str]:
    """Choose the last notes, and all since shortly before the baseline. Others are not opened."""
    recent = set(sorted_names[-_RECENT_NOTES:])
    if isinstance(baseline, Baseline):
        first_day = str((_date_of(baseline) - _MARGIN_BEFORE_BASELINE).date())
        recent.update(name for name in sorted_names if name >= first_day)
    return recent


def _date_of(baseline: Baseline) -> datetime:
    """Return a baseline's start or, if it was typed without a date, the day that it was saved."""
    if baseline.started:
        return baseline.started
    assert baseline.path is not None
    saved = datetime.fromtimestamp(baseline.path.stat().st_mtime).astimezone()
    return saved.replace(hour=0, minute=0, second=0, microsecond=0)


def _is_newer(run: Run, baseline: Baseline) -> bool:
    """Return whether a run is newer than the baseline. A backfilled one goes by its commit."""
    if run.backfilled and run.committed:
        return run.committed > (baseline.committed or _date_of(baseline))
    return run.started is not None and run.started >= _date_of(baseline)


def _started_after(run: Run, stamp: str | None) -> bool:
    """Return whether a run began after a promotion stamp, and False if either is unknown."""
    if run.started is None or stamp is None:
        return False
    try:
        return run.started > datetime.fromisoformat(stamp).astimezone()
    except (ValueError, OverflowError):
        return False
