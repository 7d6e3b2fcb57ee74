"""A run that is judged in turn with older code: `--paired`, `--paired-with`, and the second step of `--confirm`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from agmo_bench.commands.judge import judge_run, names_in
from agmo_bench.commands.sources import is_typed, sources_of
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError, listed
from agmo_bench.measure.in_turn import measure_in_pairs
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.repeat import Metrics, measure_repeatedly, set_up
from agmo_bench.measure.revisions import (
    CannotRunThere,
    at_commit,
    baseline_commit,
    in_the_checkout,
    repository,
    source_commit,
    try_out,
)
from agmo_bench.model import Comparison, Pairing, Run, Source
from agmo_bench.report.figures import shown_delta
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.file import FILE_NAME, declared_in
from agmo_bench.settings.options import Options
from agmo_bench.system import git


class _Plan(NamedTuple):
    commit: str
    by_row: Mapping[
        str, str
    ] = {}  # the baseline's rows, each with the commit that its value came from
    pairing: Pairing = Pairing()


def _plan_by_rows(baseline: Run | NoteError | None, context: Context) -> _Plan:
    known = sources_of(baseline, context.folder) if isinstance(baseline, Run) else {}
    sources = {row: source._replace(value="") for row, source in known.items() if source.commit}
    commits = {
        source: source_commit(source, context, "--paired-with")
        for source in dict.fromkeys(sources.values())
    }
    by_row = {row: commits[source] for row, source in sources.items()}
    if isinstance(baseline, Run) and by_row and len(by_row) == len(baseline.metrics):
        return _Plan(next(iter(by_row.values())), by_row)
    return _Plan(baseline_commit(baseline, context, "--paired-with"), by_row)


def _accepted_since(commit: str, context: Context) -> dict[str, str]:
    values = (
        f"{value} ".partition(" -- ")
        for value in git.trailers("Bench-Accept", commit, repository(context))
    )
    return {
        context.secrets.mask(glob.strip().strip("`\"'")): context.secrets.mask(reason.strip())
        for glob, _, reason in values
    }


def run_in_pairs(
    run: Run, options: Options, baseline: Run | NoteError | None, context: Context
) -> tuple[Run, Measurement]:
    if options.benchmark.runs > 1:
        context.warn(
            "--runs has no effect on a paired run, which repeats until it is sure; --max-pairs sets its limit."
        )
    top = repository(context)
    if options.gate.paired_with:
        commit = git.resolve(options.gate.paired_with, top)
        plan = _Plan(commit, pairing=Pairing(_accepted_since(commit, context)))
    else:
        plan = _plan_by_rows(baseline, context)
    settings = baseline if isinstance(baseline, Run) else None
    try:
        return _measured(run, plan, options, settings, context)
    except CannotRunThere as error:
        if not _is_newly_declared(options, plan.commit, context):
            raise
        problem = f"The benchmark is new since {plan.commit[:7]}, and cannot run there, so nothing was compared."
        context.warn(problem, str(error.cause).replace(" Nothing was saved.", ""))
    with in_the_checkout(options.benchmark, context) as new:
        set_up(new, context)
        measured = measure_repeatedly(new, context, names_in(baseline))
    return replace(
        run, metrics=measured.metrics, pairing=Pairing(is_new=True, caveats=(problem,))
    ), measured


def _is_newly_declared(options: Options, commit: str, context: Context) -> bool:
    name, top = options.where.name, repository(context)
    today = (
        (top / FILE_NAME).read_text(encoding="utf-8", errors="replace")
        if (top / FILE_NAME).is_file()
        else ""
    )
    then = git.ask("show", f"{commit}:{FILE_NAME}", cwd=top) or ""
    with suppress(ValueError):  # an unreadable file may have declared it
        return name in declared_in(today) - declared_in(then)
    return False


def _measured(
    run: Run, plan: _Plan, options: Options, baseline: Run | None, context: Context
) -> tuple[Run, Measurement]:
    commits = list(dict.fromkeys([plan.commit, *plan.by_row.values()]))
    said_before = len(context.listener.warnings)

    @cache
    def commit_of(name: str) -> str:
        return plan.by_row.get(match_rows([name], plan.by_row).get(name, ""), plan.commit)

    with ExitStack() as stack:
        olds = [
            stack.enter_context(at_commit(options.benchmark, commit, context)) for commit in commits
        ]
        new = stack.enter_context(in_the_checkout(options.benchmark, context))
        set_up(new, context)  # last, so that a shared environment is left pointing at the checkout
        caveats = (*plan.pairing.caveats, *context.listener.warnings[said_before:])
        for old, commit in zip(olds, commits, strict=True):
            try_out(old, commit, context, names_in(baseline))

        def judge(old: Metrics, new: Metrics) -> Comparison:
            sources = (
                {metric.name: Source(commit_of(metric.name)) for metric in old}
                if len(commits) > 1
                else {}
            )
            rival, pairing = (
                Run(old, commit=plan.commit, sources=sources),
                plan.pairing._replace(caveats=caveats),
            )
            return judge_run(
                replace(run, metrics=new, rival=rival, pairing=pairing),
                baseline,
                options.gate.threshold,
            )

        comparison, measured = measure_in_pairs(
            olds,
            new,
            judge,
            context,
            names_in(baseline),
            lambda name: commits.index(commit_of(name)),
        )
    if comparison.error and _is_newly_declared(options, plan.commit, context):
        raise CannotRunThere(BenchError("It prints none of its metrics there."))
    return comparison.run, measured


def confirm(
    alarm: Comparison, options: Options, context: Context
) -> tuple[Run, Measurement] | None:
    """Pairs for a run that shows a regression. None where they could not overrule it."""
    baseline = alarm.baseline
    assert baseline is not None
    sources = sources_of(baseline, context.folder)
    rows = [verdict.baseline for verdict in alarm.verdicts if verdict.current and verdict.baseline]
    typed = [
        row.name
        for row in rows
        if is_typed(row, sources.get(row.name)) or not sources[row.name].commit
    ]
    alarms = [
        verdict
        for verdict in alarm.having("regression")
        if verdict.baseline and verdict.baseline.name not in typed
    ]
    if not alarms:
        context.warn(
            "The alarm stands without pairs: the baseline's Value was typed, or not measured at a commit, so no old code has it."
        )
        return None
    seen = {verdict.name: f"{verdict.name} ({shown_delta(verdict)})" for verdict in alarms}
    context.say(
        f"One run shows a regression in {listed(list(seen.values()), 3)}. Confirming it in pairs."
    )
    try:
        plan = _plan_by_rows(baseline, context)._replace(pairing=Pairing(unpaired=tuple(typed)))
        run, measured = _measured(alarm.run, plan, options, baseline, context)
    except BenchError as error:
        raise BenchError(
            f"One run shows a regression in {listed(list(seen.values()), 3)}, which could not be confirmed. {error}"
        ) from None
    return _with_cleared(run, judge_run(run, baseline, options.gate.threshold), seen), measured


def _with_cleared(run: Run, comparison: Comparison, alarms: Mapping[str, str]) -> Run:
    assert run.pairing is not None
    caveats: Sequence[str] = run.pairing.caveats
    for statuses, outcome in (
        (
            ("ok", "improved"),
            "Pairs with the baseline's commit cleared that, so it was the machine or something outside the code.",
        ),
        (("inconclusive",), "Pairs with the baseline's commit neither confirmed nor cleared that."),
    ):
        if names := [
            alarms[verdict.name]
            for verdict in comparison.verdicts
            if verdict.name in alarms and verdict.status in statuses
        ]:
            caveats = [
                *caveats,
                f"The first run showed a regression in {listed(names, 3)}. {outcome}",
            ]
    return replace(run, pairing=run.pairing._replace(caveats=tuple(caveats)))
