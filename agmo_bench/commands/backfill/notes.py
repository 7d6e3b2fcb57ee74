"""Find the runs that past commits have already, and save the notes of newly measured ones."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from agmo_bench.commands.backfill.choose import branch_of
from agmo_bench.commands.judge import judge_run, judgement_of
from agmo_bench.commands.provenance import begin_run, longest_tag, with_commit_facts
from agmo_bench.commands.save import Draft, draft_judged_run, draft_raw_output, saving
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.history.timeline import Entry
from agmo_bench.measure.revisions import require_repository
from agmo_bench.measure.side import Measurement
from agmo_bench.model import About, Baseline, Run
from agmo_bench.settings.options import Options
from agmo_bench.system import machine
from agmo_bench.system.commits import Commit
from agmo_bench.vault import files
from agmo_bench.vault.folder import numbered_names, shared_stem
from agmo_bench.vault.format.run_note import read_run, run_note

_SHORT_ID_LENGTH = 7


def find_saved_runs(commits: Sequence[Commit], context: Context) -> dict[Commit, Run]:
    """Find each commit's last readable run from a clean tree. Notes may abbreviate commit ids."""
    entries_by_short_id: dict[str, list[Entry]] = {}
    for entry in context.folder.index():
        if entry.commit and not entry.dirty:
            short_id = entry.commit.lower()[:_SHORT_ID_LENGTH]
            entries_by_short_id.setdefault(short_id, []).append(entry)

    runs = {}
    for commit in commits:
        for entry in reversed(entries_by_short_id.get(commit.id[:_SHORT_ID_LENGTH], [])):
            if entry.commit and commit.id.startswith(entry.commit.lower()):
                try:
                    runs[commit] = read_run(context.folder.path / entry.name)
                    break
                except NoteError as error:
                    context.warn(f"Left out {error}")
    return runs


class NoteWriter:
    """Saves the notes of one backfill."""

    def __init__(
        self, options: Options, baseline: Baseline | None, are_releases: bool, context: Context
    ) -> None:
        self.options = options
        self.baseline = baseline
        self.are_releases = are_releases
        self.context = context
        run = begin_run(options.benchmark.command, context, options.output.message)
        is_counted = bool(options.benchmark.count)
        self.template = replace(run, dirty=False, backfilled=True, counted=is_counted)
        self.baseline_date = None
        if baseline:
            self.baseline_date = with_commit_facts(baseline, context).committed or baseline.started
        self.notes_at_start = self._backfilled_notes()

    def _backfilled_notes(self, short_id: str = "") -> set[Path]:
        """Return the backfilled notes of one commit, or of all."""
        return set(self.context.place.folder.glob(f"*-backfill-{short_id}*.md"))

    def save(
        self, commit: Commit, measurement: Measurement, started: datetime, about: About
    ) -> Run:
        """Save a commit's note, and return its run."""
        place = self.context.place
        run = replace(
            self.template,
            started=started,
            metrics=measurement.metrics,
            readout=measurement.readout,
            commit=commit.id,
            branch=branch_of(commit.id, require_repository(self.context), self.are_releases),
            tag=longest_tag(commit),
            about=about,
        )
        runs = self.options.benchmark.runs or 1
        if runs > 1:
            run = run.with_evidence(method="samples", runs=runs, obstacle="runs")
        run = self.context.secrets.mask_record(with_commit_facts(run, self.context))
        draft = self._draft(run, commit, measurement)

        short_id = commit.id[:_SHORT_ID_LENGTH]
        stem = f"{commit.date:%Y-%m-%d-%H%M%S}"
        if place.shared:
            stem = shared_stem(commit.date, machine.host())
        with saving(draft, self.context):
            saved_by_another_backfill = self._backfilled_notes(short_id) - self.notes_at_start
            if saved_by_another_backfill:
                return read_run(saved_by_another_backfill.pop())
            names = numbered_names(f"{stem}-backfill-{short_id}")
            path = files.create(place.folder, place.vault, names, draft.text)
        return replace(run, path=path)

    def _draft(self, run: Run, commit: Commit, measurement: Measurement) -> Draft:
        """Draft a commit's note.

        A baseline says nothing about its own past, so only a newer commit gets a verdict.
        """
        place = self.context.place
        raw_output = draft_raw_output(measurement.streams, self.options, self.context)
        if not self.baseline_date or commit.date <= self.baseline_date:
            return Draft(run_note(run, place, raw_output.text, None), raw_output.attachments)
        comparison = judge_run(run, self.baseline, self.options.gate.threshold)
        judgement = judgement_of(comparison, self.baseline)
        return draft_judged_run(run, comparison, judgement, raw_output, place)
