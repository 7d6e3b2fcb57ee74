"""Saved output and other trackers' histories become runs. No baseline is ever set."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.commands.incoming import IMPORTED_NOTES, IncomingRun, Overrides, read_incoming
from agmo_bench.commands.judge import judge_run, judgement_of, load_baseline
from agmo_bench.commands.save import Draft, attach, make_folder, raw_output
from agmo_bench.context import Context
from agmo_bench.extract.guidance import Guidance
from agmo_bench.model import Run
from agmo_bench.settings.options import Options
from agmo_bench.system import commits, git
from agmo_bench.vault import files
from agmo_bench.vault.format.run_note import run_note


class ImportResult(NamedTuple):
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
    incoming = _with_commits(
        read_incoming(paths, Overrides(date, commit), Guidance.of(options.benchmark), context),
        context,
    )
    homes = {place: context.at(place) for place in dict.fromkeys(one.place for one in incoming)}
    for home in homes.values():
        home.folder.check_writable()
    notes: list[Path] = []
    for place, home in homes.items():
        notes += _save(
            _with_the_past_marked([one for one in incoming if one.place == place], home),
            options,
            home,
        )
    return ImportResult(notes, len(incoming) - len(notes))


def _with_commits(incoming: list[IncomingRun], context: Context) -> list[IncomingRun]:
    """git knows a commit's date best. A commit from before the checkout's is not today's code."""
    if context.top is None:
        return incoming
    head = (git.ask("rev-parse", "HEAD", cwd=context.top) or "").strip()
    known = commits.describe({head, *(one.run.commit or "" for one in incoming)}, context.top)
    by_start = {commit.id[:7]: commit for commit in known.values()}
    forge = commits.forge_address(git.origin(context.top))
    default_branch = commits.default_branch(context.top)

    def completed(run: Run) -> Run:
        commit = by_start.get((run.commit or "")[:7])
        if commit and commit.id.startswith(run.commit or ""):
            about = run.about._replace(
                subject=commit.subject,
                forge=forge or run.about.forge,
                default_branch=default_branch,
            )
            tag = None if run.dirty else max(commit.tags, key=len, default=None)
            run = replace(run, commit=commit.id, committed=commit.date, tag=tag, about=about)
        is_past = (
            head in known
            and run.commit != head
            and run.committed
            and run.committed <= known[head].date
        )
        return replace(run, backfilled=bool(is_past))

    return [one._replace(run=completed(one.run)) for one in incoming]


def _with_the_past_marked(incoming: list[IncomingRun], context: Context) -> list[IncomingRun]:
    """Mark the runs of past commits.

    A commit that was measured after a newer one is backfilled, so that it is never the latest.
    """
    moments = [
        (entry.started, entry.committed) for entry in context.folder.index() if entry.committed
    ]
    for run in (one.run for one in incoming):
        if run.started and run.committed:
            moments.append((run.started.timestamp(), run.committed.timestamp()))

    def is_late(run: Run) -> bool:
        if not run.started or not run.committed:
            return False
        own_start = run.started.timestamp()
        own_code = run.committed.timestamp()
        return any(started <= own_start and code > own_code for started, code in moments)

    return [
        one._replace(run=replace(one.run, backfilled=one.run.backfilled or is_late(one.run)))
        for one in incoming
    ]


def _save(incoming: list[IncomingRun], options: Options, context: Context) -> list[Path]:
    place = context.place
    folder = context.folder
    notes = []
    make_folder(context)
    with files.locked(folder.path):
        baseline = load_baseline(folder)
        since = baseline.started if isinstance(baseline, Run) else None
        present = {
            path.name.rpartition("-import-")[2][:12] for path in folder.path.glob(IMPORTED_NOTES)
        }
        for _, unmasked, identity, output in incoming:
            run = context.secrets.masked(unmasked)
            key = hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]
            if key in present or run.started is None:
                continue
            present.add(key)
            # Today's baseline has nothing to say of the past.
            comparison = (
                judge_run(run, baseline)
                if since and run.started >= since and not run.backfilled
                else None
            )
            verdict = (comparison, judgement_of(comparison, baseline)) if comparison else None
            raw = (
                raw_output({"file": output}, context)
                if output and not options.output.no_raw
                else Draft("")
            )
            attach(raw, folder.path, place.vault)
            text = run_note(run, place, raw.text, verdict)
            notes.append(
                files.create(
                    folder.path,
                    place.vault,
                    [f"{run.started:%Y-%m-%d-%H%M%S}-import-{key}.md"],
                    text,
                )
            )
    if notes:
        refresh_dashboards(context)
    return notes
