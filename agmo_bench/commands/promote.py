"""Make a run the baseline. This is the only code that writes baseline.md."""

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
from agmo_bench.report.figures import timestamp
from agmo_bench.report.slots import Slot
from agmo_bench.rows.matching import match_rows, matches_any
from agmo_bench.rows.renames import rename_advice, renamed, rows_by_former_name
from agmo_bench.system import git, machine, snapshot
from agmo_bench.vault import files
from agmo_bench.vault.baseline import (
    names_with_values,
    row_names,
    with_limits_spelled,
    with_provenance,
    with_rows_renamed,
    with_values,
)
from agmo_bench.vault.folder import Folder, now, numbered
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.cases import cases_slot
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties
from agmo_bench.vault.format.output import STREAMS, output_slots, stream_blocks
from agmo_bench.vault.format.run_note import blank_baseline, checked_properties, parse_run
from agmo_bench.vault.format.sources import readout_slot, sources_in, sources_slot
from agmo_bench.vault.rewrite.note import put_on_record, rewrite


class PromotionRequest(NamedTuple):
    """What update-baseline was asked for."""

    reference: str | None = None
    globs: Sequence[str] = ()
    renames: Sequence[str] = ()  # each OLD=NEW
    reason: str = ""


@dataclass(frozen=True)
class Promotion:
    """What update-baseline would do, worked out before anyone is asked."""

    run: Run
    changes: tuple[Verdict, ...]  # `missing` marks a row that goes
    text: str
    former: bytes | None
    renames: Mapping[str, str]  # the new name for each old one
    reason: str | None


def plan_promotion(request: PromotionRequest, context: Context) -> Promotion:
    reference = request.reference
    globs = request.globs
    place = context.place
    folder = context.folder
    path = context.place.baseline
    context.warn(*folder.warnings())
    source = folder.find(reference) if reference else folder.latest()
    source_text = files.read_text(source)
    run = parse_run(source_text, source)
    if isinstance(run, Baseline):
        run = folder.with_sources(run)
    if reference is None:
        _require_same_host_and_branch(run, source, request, context)
    former = files.read_bytes(path) if path.exists() else None
    if former is None:
        folder.baseline()  # refuses one that is only not downloaded
    text = files.decode(path, former or b"")
    old = _readable(text, path, context) if former is not None else None
    text = text if text.strip() else blank_baseline(place)
    run, renames = _named_as_the_rows(run, old, text, request, context)
    text = with_rows_renamed(text, path, renames)
    old = old and _with_renames(old, renames)

    chosen = [metric for metric in run.metrics if not globs or matches_any(metric.name, globs)]
    drop = _rows_that_go(text, path, run, globs)
    if not chosen and not drop:
        raise BenchError(
            f"No metric of {source.stem} matches {', '.join(globs)}. "
            "`agmo-bench compare` shows the names."
        )
    unchosen = {metric.name for metric in run.metrics} - {metric.name for metric in chosen}
    text = with_values(text, path, run, drop, source_text, unchosen)
    untouched = (
        [metric for metric in old.metrics if not matches_any(metric.name, globs)]
        if old and globs
        else []
    )
    is_whole = not globs or former is None
    origin = (run.source if isinstance(run, Baseline) else None) or source.stem
    readout = run.readout._replace(source=origin) if is_whole else _partly_updated(old, run, chosen)
    slots = [
        cases_slot([*untouched, *chosen]),
        *_output(run if is_whole else old, source_text if is_whole else None, context.secrets),
        sources_slot(_sources(run, chosen, old, untouched)),
        readout_slot(readout),
    ]
    text = rewrite(_without_lost_output(text), slots)
    if is_whole:
        text = with_provenance(text, context.secrets.masked(run), place, origin)
    reason = " ".join(context.secrets.mask(request.reason).split()) or None
    text = set_properties(
        text,
        {"bench_format": BENCH_FORMAT, "bench_promoted": timestamp(now()), "bench_reason": reason},
    )
    try:
        text = _with_the_same_limits(text, path, old)
    except NoteError:
        if old is None:
            folder.baseline()  # the fault was carried over, and this names the line that a person sees
        raise
    verdicts = compare_runs(
        replace(run, metrics=tuple(chosen)).with_evidence(untracked=()), old
    ).verdicts
    changes = tuple(
        verdict for verdict in verdicts if verdict.current or verdict.metric.name in drop
    )
    if not _is_an_undo(run) and not run.trials:
        context.warn(*rename_advice(changes, _arguments(request, source, context)))
    return Promotion(run, changes, text, former, renames, reason)


def _with_the_same_limits(text: str, path: Path, old: Baseline | None) -> str:
    """Check that the new baseline can be read, and that each Limit means what it meant.

    A bare Limit takes its unit and its sign from cells that an update may change.
    """
    new = parse_run(text, path)
    rules = old.rules if old else {}
    moved = {}
    for row, former in match_rows(new.rules, rules).items():
        limit = rules[former].limit
        if limit and new.rules[row].limit != limit:
            moved[row] = limit
    if not moved:
        return text
    text = with_limits_spelled(text, path, moved)
    parse_run(text, path)
    return text


def _is_an_undo(run: Run) -> bool:
    """Whether the run is a former baseline."""
    return isinstance(run, Baseline) and run.promoted is not None


def _named_as_the_rows(
    run: Run, old: Baseline | None, text: str, request: PromotionRequest, context: Context
) -> tuple[Run, dict[str, str]]:
    """The run under the names that the rows will have, and the rows that are to be renamed."""
    if old and not _is_an_undo(run):  # an undo brings back the rows as they were
        run = with_followed_rows(run, old, context)
    renames = requested_renames(
        request.renames, row_names(text, context.place.baseline), run, context.folder
    )
    run = renamed(run, {row: name for row, name in renames.items() if row in run.readout.positions})
    names = [metric.name for metric in run.metrics if metric.name not in renames.values()]
    rows = (
        {name: row for name, row in rows_by_former_name(names, old).items() if row not in renames}
        if old
        else {}
    )
    if _is_an_undo(run):
        return run, renames | {row: name for name, row in rows.items()}
    run = renamed(run, rows)
    return replace(
        run, readout=run.readout._replace(apart=(*run.readout.apart, *rows.values()))
    ), renames


def _with_renames(old: Baseline, renames: Mapping[str, str]) -> Baseline:
    """Rename a baseline's rows.

    Its output does not print the new names, so their values are not to be looked for there.
    """
    if not renames:
        return old
    twins = {metric.name for metric in old.metrics}.intersection(renames.values())
    metrics = tuple(metric for metric in old.metrics if renames.get(metric.name) not in twins)
    sources = {
        row: source for row, source in _sources_by_row(old).items() if renames.get(row) not in twins
    }
    readout = old.readout._replace(apart=(*old.readout.apart, *renames.values()))
    return renamed(replace(old, metrics=metrics, sources=sources, readout=readout), renames)


def _arguments(request: PromotionRequest, source: Path, context: Context) -> list[str]:
    """List the arguments that would make the same promotion again."""
    arguments = [request.reference or source.stem]
    if context.place.name:
        arguments += ["--name", context.place.name]
    for option, values in (("--metric", request.globs), ("--rename", request.renames)):
        arguments += [word for value in values for word in (option, value)]
    return [*arguments, "-m", context.secrets.mask(request.reason)] if request.reason else arguments


def _output(run: Run | None, text: str | None, secrets: Secrets) -> list[Slot]:
    """Give the slots of the baseline's new Raw Output.

    Without a text the old one stays, unless it is stale.
    """
    if run and run.readout.is_stale:
        return output_slots({})
    if text is None:
        return []
    # An earlier release may have saved a secret that this one knows.
    return output_slots({name: secrets.mask(block) for name, block in stream_blocks(text).items()})


def _without_lost_output(text: str) -> str:
    """Take a deleted Raw Output off the record, or the same output would not be written again."""
    present = stream_blocks(text)
    for stream in STREAMS:
        if stream not in present:
            text = put_on_record(text, stream, [])
    return text


def _partly_updated(old: Baseline | None, run: Run, chosen: Sequence[Metric]) -> Readout:
    """The output and the settings stay those of the run that the baseline was taken from."""
    kept = old.readout if old else Readout()
    names = [metric.name for metric in chosen]
    positions = {row: position for row, position in kept.positions.items() if row not in names}
    positions |= {row: position for row, position in run.readout.positions.items() if row in names}
    return kept._replace(positions=positions, apart=tuple(dict.fromkeys([*kept.apart, *names])))


def _sources_by_row(baseline: Baseline) -> dict[str, Source]:
    names = match_rows((metric.name for metric in baseline.metrics), baseline.sources)
    return {row: baseline.sources[name] for row, name in names.items()}


def _sources(
    run: Run, chosen: Sequence[Metric], old: Baseline | None, untouched: Sequence[Metric]
) -> dict[str, Source]:
    """Say where each row of the new baseline was measured."""
    new = _sources_by_row(Baseline.of(run)) if _is_an_undo(run) else sources_in(run)
    kept = _sources_by_row(old) if old else {}
    sources = {metric.name: kept[metric.name] for metric in untouched if metric.name in kept}
    return sources | {metric.name: new[metric.name] for metric in chosen if metric.name in new}


def _readable(text: str, path: Path, context: Context) -> Baseline | None:
    checked_properties(Frontmatter(text), path)
    try:
        return context.folder.with_sources(Baseline.of(parse_run(text, path)))
    except NoteError as error:
        context.warn(
            f"The present baseline cannot be read, so its values are not shown. {error.brief}"
        )
        return None


def _rows_that_go(text: str, path: Path, run: Run, globs: Sequence[str]) -> set[str]:
    """Rows with a value that the run no longer measures."""
    names = set(names_with_values(text, path))
    gone = names - set(match_rows(names, (metric.name for metric in run.metrics)))
    return {name for name in gone if not globs or matches_any(name, globs)}


def _require_same_host_and_branch(
    run: Run, source: Path, request: PromotionRequest, context: Context
) -> None:
    branch = (
        git.checkout(context.top, context.place.vault / context.place.project).branch
        if run.branch
        else None
    )
    for what, recorded, present in (
        ("host", run.host, machine.host()),
        ("branch", run.branch, branch),
    ):
        if recorded and present and recorded != present:
            arguments = shlex.join(_arguments(request, source, context))
            raise WrongUsage(
                f"The latest run was made on the {what} {recorded}, and this is {present}. "
                f"If you mean that run, name it: agmo-bench update-baseline {arguments}"
            )


def apply_promotion(promotion: Promotion, context: Context) -> Path | None:
    """Returns where the former baseline is kept."""
    place = context.place
    former = promotion.former
    kept = None
    Folder(place).make()
    with files.locked(place.folder):
        if former is not None:
            kept = files.create(
                place.folder / "_baselines",
                place.vault,
                numbered(f"baseline-{now():%Y-%m-%d-%H%M%S}"),
                former,
            )
        try:
            if not files.replace(place.baseline, place.vault, promotion.text, former):
                raise BenchError(
                    f"{place.baseline} changed meanwhile, and was left as it is. "
                    "Run update-baseline again."
                )
        except (BenchError, OSError):
            if kept:
                with suppress(OSError):
                    kept.unlink()
            raise
    for commit in {source.snapshot for source in sources_in(promotion.run).values()}:
        if commit and context.top:
            snapshot.keep(context.top, commit)
    refresh_dashboards(context)
    return kept
