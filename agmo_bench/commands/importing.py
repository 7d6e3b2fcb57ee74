"""The `import` command: save outputs and other trackers' histories as runs. It sets no baseline."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.commands.incoming import IMPORTED_NOTES, IncomingRun, Overrides, read_incoming
from agmo_bench.commands.judge import if_readable, judge_run, judgement_of, load_baseline
from agmo_bench.commands.provenance import longest_tag, look_up_commits
from agmo_bench.commands.save import Draft, draft_raw_output, make_folder, write_attachments
from agmo_bench.context import Context
from agmo_bench.extract.guidance import Guidance
from agmo_bench.model import Baseline, Comparison, Judgement, Run
from agmo_bench.settings.options import Options
from agmo_bench.settings.place import Place
from agmo_bench.system import commits, git
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format.run_note import run_note

_KEY_LENGTH = 12  # of the digest in a note's name, by which a run is imported only once


class ImportResult(NamedTuple):
    """The notes that were written, and how many runs had been imported before."""

    notes: list[Path]
    already_there: int


def import_files(
    paths: Sequence[Path],
    date: datetime | None,
    commit: str | None,
    options: Options,
    context: Context,
) -> ImportResult:
    """Import files as runs.

    Every file is read, and every folder checked, before anything is written.
    """
    guidance = Guidance.of(options.benchmark)
    incoming = read_incoming(paths, Overrides(date, commit), guidance, context)
    if context.top:
        incoming = _complete_from_git(incoming, context.top)

    by_place: dict[Place, list[IncomingRun]] = {}
    for item in incoming:
        by_place.setdefault(item.place, []).append(item)
    for place in by_place:
        Folder(place).check_writable()

    notes: list[Path] = []
    for place, items in by_place.items():
        items = _mark_late_runs(items, Folder(place))
        notes += _save_new_runs(items, options, context.at(place))
    return ImportResult(notes, already_there=len(incoming) - len(notes))


def _complete_from_git(incoming: list[IncomingRun], top: Path) -> list[IncomingRun]:
    """Give the runs git's facts on their commits, and mark those before HEAD as backfilled."""
    head_id = (git.try_run("rev-parse", "HEAD", cwd=top) or "").strip()
    commit_ids = {item.run.commit for item in incoming if item.run.commit}
    described = look_up_commits({head_id, *commit_ids}, top)
    head = described.get(head_id)
    forge = commits.web_address(git.origin(top))
    default_branch = commits.default_branch(top)

    completed = []
    for item in incoming:
        run = item.run
        if commit := described.get(run.commit or ""):
            about = run.about._replace(
                subject=commit.subject,
                forge=forge or run.about.forge,
                default_branch=default_branch,
            )
            tag = None if run.dirty else longest_tag(commit)
            run = replace(run, commit=commit.id, committed=commit.date, tag=tag, about=about)
        is_before_head = False
        if head and run.committed and run.commit != head.id:
            is_before_head = run.committed <= head.date
        completed.append(item._replace(run=replace(run, backfilled=is_before_head)))
    return completed


def _mark_late_runs(incoming: list[IncomingRun], folder: Folder) -> list[IncomingRun]:
    """Mark as backfilled each run that was made after one of a newer commit.

    Otherwise it could be taken for the latest run.
    """
    times = [(entry.started, entry.committed) for entry in folder.index() if entry.committed]
    for item in incoming:
        if item.run.started and item.run.committed:
            times.append((item.run.started.timestamp(), item.run.committed.timestamp()))

    def is_late(run: Run) -> bool:
        if not run.started or not run.committed:
            return False
        run_started = run.started.timestamp()
        run_committed = run.committed.timestamp()
        return any(
            started <= run_started and committed > run_committed for started, committed in times
        )

    marked = []
    for item in incoming:
        backfilled = item.run.backfilled or is_late(item.run)
        marked.append(item._replace(run=replace(item.run, backfilled=backfilled)))
    return marked


def _save_new_runs(incoming: list[IncomingRun], options: Options, context: Context) -> list[Path]:
    """Save those of one benchmark's runs that were not imported before. Return their notes."""
    place = context.place
    folder = context.folder
    notes = []
    make_folder(context)
    with files.locked(folder.path):
        baseline = if_readable(load_baseline(folder))
        imported_keys = {_key_in_name(path) for path in folder.path.glob(IMPORTED_NOTES)}
        for item in incoming:
            run = context.secrets.mask_record(item.run)
            key = hashlib.sha256(ascii(item.identity).encode()).hexdigest()[:_KEY_LENGTH]
            if key in imported_keys or run.started is None:
                continue
            imported_keys.add(key)

            verdict = _judge_if_newer(run, baseline)
            raw_output = Draft("")
            if item.output:
                raw_output = draft_raw_output({"file": item.output}, options, context)
            write_attachments(raw_output, folder.path, place.vault)
            text = run_note(run, place, raw_output.text, verdict)
            name = f"{run.started:%Y-%m-%d-%H%M%S}-import-{key}.md"
            notes.append(files.create(folder.path, place.vault, [name], text))
    if notes:
        refresh_dashboards(context)
    return notes


def _key_in_name(note: Path) -> str:
    _, _, rest = note.name.rpartition("-import-")
    return rest[:_KEY_LENGTH]


def _judge_if_newer(run: Run, baseline: Baseline | None) -> tuple[Comparison, Judgement] | None:
    """Judge a run, unless it is older than the baseline, which says nothing about its own past."""
    if not (baseline and baseline.started and run.started):
        return None
    if run.backfilled or run.started < baseline.started:
        return None
    comparison = judge_run(run, baseline)
    return comparison, judgement_of(comparison, baseline)
