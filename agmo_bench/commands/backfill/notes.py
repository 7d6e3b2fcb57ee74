"""The runs that past commits have already, and the notes of those that are measured."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from agmo_bench.commands.backfill.choose import branch_of, tag_of
from agmo_bench.commands.judge import judge_run, judgement_of
from agmo_bench.commands.provenance import begin_run, with_commit_facts
from agmo_bench.commands.save import Draft, raw_output, saving
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.history.timeline import Entry
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.revisions import repository
from agmo_bench.model import About, Baseline, Run
from agmo_bench.report.page import run_page
from agmo_bench.settings.options import Options
from agmo_bench.system import machine
from agmo_bench.system.commits import Commit
from agmo_bench.vault import files
from agmo_bench.vault.folder import numbered, shared_stem
from agmo_bench.vault.format.run_note import read_run, run_note

_SHORTEST_ID = 7


def measured_already(line: Sequence[Commit], context: Context) -> dict[Commit, Run]:
    """Find each commit's last run from a clean tree. A note may give its commit in short."""
    entries: dict[str, list[Entry]] = {}
    for entry in context.folder.index():
        if entry.commit and not entry.dirty:
            entries.setdefault(entry.commit.lower()[:_SHORTEST_ID], []).append(entry)
    found = {}
    for commit in line:
        for entry in reversed(entries.get(commit.id[:_SHORTEST_ID], [])):
            if entry.commit and commit.id.startswith(entry.commit.lower()):
                try:
                    found[commit] = read_run(context.folder.path / entry.name)
                    break
                except NoteError as error:
                    context.warn(f"Left out {error}")
    return found


class NoteWriter:
    def __init__(
        self, options: Options, baseline: Baseline | None, are_releases: bool, context: Context
    ) -> None:
        self.options = options
        self.baseline = baseline
        self.are_releases = are_releases
        self.context = context
        begun = begin_run(options.benchmark.command, context, options.output.message)
        self.begun = replace(
            begun, dirty=False, backfilled=True, counted=bool(options.benchmark.count)
        )
        self.baseline_date = baseline and (
            with_commit_facts(baseline, context).committed or baseline.started
        )
        self.notes_before = self._notes("")

    def _notes(self, commit: str) -> set[Path]:
        return set(self.context.place.folder.glob(f"*-backfill-{commit}*.md"))

    def save(self, commit: Commit, measured: Measurement, started: datetime, about: About) -> Run:
        place = self.context.place
        run = replace(
            self.begun,
            started=started,
            metrics=measured.metrics,
            readout=measured.readout,
            commit=commit.id,
            branch=branch_of(commit.id, repository(self.context), self.are_releases),
            tag=tag_of(commit),
            about=about,
        )
        runs = self.options.benchmark.runs or 1
        if runs > 1:
            run = run.with_evidence(method="samples", runs=runs, obstacle="runs")
        run = self.context.secrets.masked(with_commit_facts(run, self.context))
        draft = self._draft(run, commit, measured)
        when = (
            shared_stem(commit.date, machine.host())
            if place.shared
            else f"{commit.date:%Y-%m-%d-%H%M%S}"
        )
        with saving(draft, self.context):
            for other in self._notes(commit.id[:7]) - self.notes_before:
                return read_run(other)  # another backfill has saved this commit meanwhile
            path = files.create(
                place.folder, place.vault, numbered(f"{when}-backfill-{commit.id[:7]}"), draft.text
            )
        return replace(run, path=path)

    def _draft(self, run: Run, commit: Commit, measured: Measurement) -> Draft:
        """Write a commit's note.

        A baseline has nothing to say of its own past, so only a newer commit gets a verdict.
        """
        place = self.context.place
        raw = (
            Draft("") if self.options.output.no_raw else raw_output(measured.streams, self.context)
        )
        if not self.baseline_date or commit.date <= self.baseline_date:
            return Draft(run_note(run, place, raw.text, None), raw.attachments)
        comparison = judge_run(run, self.baseline, self.options.gate.threshold)
        judged = comparison, judgement_of(comparison, self.baseline)
        page = run_page(*judged, place.name)
        return Draft(
            run_note(run, place, raw.text, judged, page), {**raw.attachments, **page.attachments}
        )
