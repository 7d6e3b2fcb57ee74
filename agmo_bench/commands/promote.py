"""The `update-baseline` command: make a run the baseline. Nothing else writes baseline.md.

`plan_promotion` works out the new text, so that the change can be shown and confirmed before
`apply_promotion` writes it. The text is an edit of the old one, which keeps what a person typed.
"""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from agmo_bench.commands.dashboard import refresh_dashboards
from agmo_bench.commands.follow_saved import with_followed_rows
from agmo_bench.commands.renaming import requested_renames
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, WrongUsage
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.masking import Secrets
from agmo_bench.model import Baseline, Metric, Readout, Run, Source, Verdict
from agmo_bench.report.formatting import format_timestamp
from agmo_bench.report.slots import Slot
from agmo_bench.rows.matching import match_rows, matches_any
from agmo_bench.rows.renames import rename_advice, rename_metrics, rows_by_former_name
from agmo_bench.system import git, machine, snapshot
from agmo_bench.vault import files
from agmo_bench.vault.baseline import (
    names_with_values,
    row_names,
    with_explicit_limits,
    with_provenance,
    with_rows_renamed,
    with_values,
)
from agmo_bench.vault.folder import now, numbered_names
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.cases import cases_slot
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.output import STREAMS, output_slots, read_stream_blocks
from agmo_bench.vault.format.run_note import blank_baseline, checked_properties, parse_run
from agmo_bench.vault.format.sources import readout_slot, sources_in, sources_slot
from agmo_bench.vault.rewrite.note import rewrite, set_record_entries


class PromotionRequest(NamedTuple):
    """What update-baseline was asked for."""

    reference: str | None = None  # the run; None is the latest
    globs: Sequence[str] = ()  # of --metric
    renames: Sequence[str] = ()  # each OLD=NEW
    reason: str = ""

    def covers(self, name: str) -> bool:
        """Return whether the row of this name is to be updated."""
        return not self.globs or matches_any(name, self.globs)


@dataclass(frozen=True)
class Promotion:
    """What update-baseline would do, worked out before anyone is asked."""

    run: Run
    changes: tuple[Verdict, ...]  # `missing` marks a row that is removed
    text: str  # the new baseline.md
    former: bytes | None  # the present baseline.md, if there is one
    renames: Mapping[str, str]  # the new name for each old one
    reason: str | None


def plan_promotion(request: PromotionRequest, context: Context) -> Promotion:
    """Work out the new baseline.md and what changes in it. Nothing is written."""
    place = context.place
    path = place.baseline
    context.warn(*context.folder.warnings())
    run, run_path, run_text = _read_run_to_promote(request, context)
    former, text, old = _read_present_baseline(context)

    run, renames = _align_names(run, old, text, request, context)
    text = with_rows_renamed(text, path, renames)
    if old:
        old = _rename_rows(old, renames)

    chosen = [metric for metric in run.metrics if request.covers(metric.name)]
    removed_rows = _rows_to_remove(text, path, run, request)
    if not chosen and not removed_rows:
        raise BenchError(
            f"No metric of {run_path.stem} matches {', '.join(request.globs)}. "
            "`agmo-bench compare` shows the names."
        )
    not_chosen = {metric.name for metric in run.metrics if not request.covers(metric.name)}
    text = with_values(text, path, run, removed_rows, run_text, not_chosen)

    is_partial = bool(request.globs) and former is not None
    source_note = _source_note(run, run_path)
    if is_partial:
        # The Raw Output stays that of the run which the baseline was taken from.
        output = output_slots({}) if old and old.readout.is_stale else []
        readout = _partly_updated_readout(old, run, chosen)
    else:
        output = _copy_raw_output(run, run_text, context.secrets)
        readout = run.readout._replace(source=source_note)
    kept = [row for row in old.metrics if not request.covers(row.name)] if old else []
    slots = [
        cases_slot([*kept, *chosen]),
        *output,
        sources_slot(_new_sources(run, chosen, old, kept)),
        readout_slot(readout),
    ]
    text = rewrite(_forget_deleted_output(text), slots)
    if not is_partial:
        text = with_provenance(text, context.secrets.mask_record(run), place, source_note)

    reason = " ".join(context.secrets.mask(request.reason).split()) or None
    text = set_properties(
        text,
        {
            "bench_format": BENCH_FORMAT,
            "bench_promoted": format_timestamp(now()),
            "bench_reason": reason,
        },
    )
    try:
        text = _with_the_same_limits(text, path, old)
    except NoteError:
        if old is None:
            # The fault came from the present file, so raise the error that has its line number.
            context.folder.baseline()
        raise

    changes = _changes(run, chosen, old, removed_rows)
    if not _is_former_baseline(run) and not run.trials:
        context.warn(*rename_advice(changes, _command_arguments(request, run_path, context)))
    return Promotion(run, changes, text, former, renames, reason)


def apply_promotion(promotion: Promotion, context: Context) -> Path | None:
    """Write the new baseline. Return where the former one is kept, if there was one."""
    place = context.place
    backup = None
    context.folder.make()
    with files.locked(place.folder):
        if promotion.former is not None:
            names = numbered_names(f"baseline-{now():%Y-%m-%d-%H%M%S}")
            backup = files.create(place.folder / "_baselines", place.vault, names, promotion.former)
        try:
            if not files.replace(place.baseline, place.vault, promotion.text, promotion.former):
                raise BenchError(
                    f"{place.baseline} changed meanwhile, and was left as it is. "
                    "Run update-baseline again."
                )
        except (BenchError, OSError):
            if backup:
                with suppress(OSError):
                    backup.unlink()
            raise

    # Later runs pair with these snapshots, so git must not clean them up.
    for commit in {source.snapshot for source in sources_in(promotion.run).values()}:
        if commit and context.top:
            snapshot.keep(context.top, commit)
    refresh_dashboards(context)
    return backup


# Reading the two notes


def _read_run_to_promote(request: PromotionRequest, context: Context) -> tuple[Run, Path, str]:
    """Return the requested run, with its note's path and text."""
    folder = context.folder
    path = folder.find(request.reference) if request.reference else folder.latest()
    text = files.read_text(path)
    run = parse_run(text, path)
    if isinstance(run, Baseline):
        run = folder.with_sources(run)
    if request.reference is None:
        _require_same_host_and_branch(run, path, request, context)
    return run, path, text


def _require_same_host_and_branch(
    run: Run, run_path: Path, request: PromotionRequest, context: Context
) -> None:
    """Refuse a latest run from another host or branch, since the user may mean another one."""
    place = context.place
    branch = None
    if run.branch:
        branch = git.read_checkout(context.top, place.vault / place.project).branch
    for what, recorded, present in (
        ("host", run.host, machine.host()),
        ("branch", run.branch, branch),
    ):
        if recorded and present and recorded != present:
            arguments = shlex.join(_command_arguments(request, run_path, context))
            raise WrongUsage(
                f"The latest run was made on the {what} {recorded}, and this is {present}. "
                f"If you mean that run, name it: agmo-bench update-baseline {arguments}"
            )


def _command_arguments(request: PromotionRequest, run_path: Path, context: Context) -> list[str]:
    """List the arguments that would make the same promotion again."""
    arguments = [request.reference or run_path.stem]
    if context.place.name:
        arguments += ["--name", context.place.name]
    for glob in request.globs:
        arguments += ["--metric", glob]
    for rename in request.renames:
        arguments += ["--rename", rename]
    if request.reason:
        arguments += ["-m", context.secrets.mask(request.reason)]
    return arguments


def _read_present_baseline(context: Context) -> tuple[bytes | None, str, Baseline | None]:
    """Return baseline.md's bytes if it exists, the text to edit, and its rows if they parse."""
    place = context.place
    path = place.baseline
    if not path.exists():
        context.folder.baseline()  # raises if there is one after all, say in iCloud
        return None, blank_baseline(place), None

    data = files.read_bytes(path)
    text = files.decode(path, data)
    checked_properties(Frontmatter(text), path)  # a fault here is an error, and not a warning
    baseline = None
    try:
        baseline = context.folder.with_sources(Baseline.of(parse_run(text, path)))
    except NoteError as error:
        context.warn(
            f"The present baseline cannot be read, so its values are not shown. {error.brief}"
        )
    if not text.strip():
        text = blank_baseline(place)
    return data, text, baseline


def _is_former_baseline(run: Run) -> bool:
    """Return whether the run was a baseline before, so that promoting it is an undo."""
    return isinstance(run, Baseline) and run.promoted is not None


def _source_note(run: Run, run_path: Path) -> str:
    """Return the name of the run note that the values were first saved in."""
    if isinstance(run, Baseline) and run.source:
        return run.source
    return run_path.stem


# Names


def _align_names(
    run: Run, old: Baseline | None, text: str, request: PromotionRequest, context: Context
) -> tuple[Run, dict[str, str]]:
    """Give the run's metrics the names that the rows will have. Also return the rows' renames."""
    is_undo = _is_former_baseline(run)  # an undo brings back the rows as they were
    if old and not is_undo:
        run = with_followed_rows(run, old, context)
    rows = row_names(text, context.place.baseline)
    renames = requested_renames(request.renames, rows, run, context.folder)
    followed_renames = {row: name for row, name in renames.items() if row in run.readout.positions}
    run = rename_metrics(run, followed_renames)

    # Some metrics may still have a name that their row had before an earlier rename.
    row_by_former_name = {}
    if old:
        names = [metric.name for metric in run.metrics if metric.name not in renames.values()]
        matches = rows_by_former_name(names, old)
        row_by_former_name = {name: row for name, row in matches.items() if row not in renames}
    if is_undo:
        return run, renames | {row: name for name, row in row_by_former_name.items()}
    run = rename_metrics(run, row_by_former_name)
    readout = run.readout._replace(apart=(*run.readout.apart, *row_by_former_name.values()))
    return replace(run, readout=readout), renames


def _rename_rows(old: Baseline, renames: Mapping[str, str]) -> Baseline:
    """Rename a baseline's rows. A row is dropped if another one has its new name already."""
    if not renames:
        return old
    existing_names = {metric.name for metric in old.metrics}
    dropped = {row for row, new_name in renames.items() if new_name in existing_names}
    metrics = tuple(metric for metric in old.metrics if metric.name not in dropped)
    sources = {row: source for row, source in _sources_by_row(old).items() if row not in dropped}
    # Its output does not print the new names, so their values must not be looked for there.
    readout = old.readout._replace(apart=(*old.readout.apart, *renames.values()))
    return rename_metrics(replace(old, metrics=metrics, sources=sources, readout=readout), renames)


# The parts of the new note


def _rows_to_remove(text: str, path: Path, run: Run, request: PromotionRequest) -> set[str]:
    """Return the requested rows that have a value, but no metric in the run."""
    rows = set(names_with_values(text, path))
    measured = match_rows(rows, (metric.name for metric in run.metrics))
    return {row for row in rows if row not in measured and request.covers(row)}


def _copy_raw_output(run: Run, run_text: str, secrets: Secrets) -> list[Slot]:
    """Return the slots that copy a note's Raw Output. A stale one is left empty."""
    if run.readout.is_stale:
        return output_slots({})
    # An earlier release may have saved a secret that this one knows.
    blocks = read_stream_blocks(run_text)
    return output_slots({stream: secrets.mask(block) for stream, block in blocks.items()})


def _forget_deleted_output(text: str) -> str:
    """Take a deleted Raw Output off the record, or the same output would not be written again."""
    present = read_stream_blocks(text)
    for stream in STREAMS:
        if stream not in present:
            text = set_record_entries(text, stream, [])
    return text


def _partly_updated_readout(old: Baseline | None, run: Run, chosen: Sequence[Metric]) -> Readout:
    """Return the old readout, with the run's positions for the chosen rows."""
    readout = old.readout if old else Readout()
    names = [metric.name for metric in chosen]
    positions = {row: position for row, position in readout.positions.items() if row not in names}
    positions |= {row: position for row, position in run.readout.positions.items() if row in names}
    rows_from_other_runs = tuple(dict.fromkeys([*readout.apart, *names]))
    return readout._replace(positions=positions, apart=rows_from_other_runs)


def _new_sources(
    run: Run, chosen: Sequence[Metric], old: Baseline | None, kept: Sequence[Metric]
) -> dict[str, Source]:
    """Return where each row of the new baseline was measured."""
    old_sources = _sources_by_row(old) if old else {}
    run_sources = _sources_by_row(Baseline.of(run)) if _is_former_baseline(run) else sources_in(run)
    sources = {row.name: old_sources[row.name] for row in kept if row.name in old_sources}
    sources |= {row.name: run_sources[row.name] for row in chosen if row.name in run_sources}
    return sources


def _sources_by_row(baseline: Baseline) -> dict[str, Source]:
    """Key a baseline's sources by its rows' names, which may have been edited since."""
    names = match_rows((metric.name for metric in baseline.metrics), baseline.sources)
    return {row: baseline.sources[name] for row, name in names.items()}


def _with_the_same_limits(text: str, path: Path, old: Baseline | None) -> str:
    """Check that the new baseline can be read, and spell out each Limit that would change meaning.

    A bare Limit takes its unit and its sign from cells that an update may change.
    """
    new = parse_run(text, path)
    old_rules = old.rules if old else {}
    changed_limits = {}
    for row, old_row in match_rows(new.rules, old_rules).items():
        old_limit = old_rules[old_row].limit
        if old_limit and new.rules[row].limit != old_limit:
            changed_limits[row] = old_limit
    if not changed_limits:
        return text
    text = with_explicit_limits(text, path, changed_limits)
    parse_run(text, path)  # raises if that made it unreadable
    return text


def _changes(
    run: Run, chosen: Sequence[Metric], old: Baseline | None, removed_rows: set[str]
) -> tuple[Verdict, ...]:
    """Compare the new values with the old ones, for the rows that are updated or removed."""
    new_values = replace(run, metrics=tuple(chosen)).with_evidence(untracked=())
    verdicts = compare_runs(new_values, old).verdicts
    return tuple(verdict for verdict in verdicts if verdict.current or verdict.name in removed_rows)
