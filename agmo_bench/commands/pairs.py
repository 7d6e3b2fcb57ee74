"""Pair the working tree with older code, as --paired and --paired-with ask."""

from contextlib import suppress
from functools import cache

from agmo_bench.commands.changed_scripts import ScriptCheck
from agmo_bench.commands.judge import judge_run, names_in
from agmo_bench.commands.old_side import OldCode, Pairing, Plan, old_code_of
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.measure.differences import DIRTY_BASELINE
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Measurement, set_up
from agmo_bench.measure.repeats import Repeats
from agmo_bench.measure.revisions import (
    CannotRunThere,
    baseline_commit,
    in_the_checkout,
    repository,
    source_commit,
)
from agmo_bench.model import Baseline, Comparison, Run, Source
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.file import FILE_NAME, declared_in
from agmo_bench.settings.options import Options
from agmo_bench.system import git


def _commit_to_pair_with(revision: str, context: Context) -> str:
    """Resolve --paired-with. A branch that has moved on since HEAD left it stands for that fork."""
    top = repository(context)
    commit = git.resolve(revision, top)
    name = git.ask(
        "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", revision, cwd=top
    )
    if not (name or "").startswith(("refs/heads/", "refs/remotes/")):
        return commit
    base = git.ask("merge-base", commit, "HEAD", cwd=top)
    if base is None and git.is_shallow(top):
        raise BenchError(
            f"This shallow clone lacks the commit at which HEAD left {revision}. "
            "Run `git fetch --unshallow`, or check out with fetch-depth: 0 in CI."
        )
    if base is None or base in (commit, git.find_commit("HEAD", top)):
        return commit
    context.say(
        f"{revision} has moved on, so the old side is its merge base with HEAD, {base[:7]}."
    )
    return base


def run_in_pairs(
    run: Run, options: Options, baseline: Baseline | NoteError | None, context: Context
) -> tuple[Run, Measurement]:
    """Measure a run that pairs alone decide."""
    if (options.benchmark.runs or 1) > 1:
        context.warn(
            "--runs has no effect on a paired run, which repeats until it is sure; "
            "--max-pairs sets its limit."
        )
    repository(context)
    run = run.with_evidence(method="pairs")
    if options.gate.paired_with:
        commit = _commit_to_pair_with(options.gate.paired_with, context)
        plan = Plan(OldCode(Source(commit), commit))
        run = run.with_evidence(accepted=_accepted_since(commit, context))
    else:
        plan = _plan_by_rows(baseline, context)
        if any(old.source.dirty for old in plan.sides):
            run = run.with_evidence(doubts=(DIRTY_BASELINE,))
    rules = baseline if isinstance(baseline, Baseline) else None
    try:
        return _measured(run, plan, options, rules, context)
    except CannotRunThere as error:
        if not _is_newly_declared(options, plan.default.revision, context):
            raise
        problem = (
            f"The benchmark is new since {plan.default.revision[:7]}, and cannot run there, "
            "so nothing was compared."
        )
        context.warn(problem, error.brief)
    run = run.with_evidence(is_new=True, warnings=(problem,))
    with in_the_checkout(options.benchmark, context) as new:
        set_up(new, context)
        repeats = Repeats(run, new, context, rules.metrics if rules else ())
        repeats.measure(options.benchmark.runs or 1)
    return repeats.result(), repeats.sampler.last


def _measured(
    run: Run, plan: Plan, options: Options, baseline: Baseline | None, context: Context
) -> tuple[Run, Measurement]:
    def judge(so_far: Run) -> Comparison:
        return judge_run(so_far, baseline, options.gate.threshold)

    budget = Budget(options.gate.budget)
    pairing = Pairing(run, options.benchmark, names_in(baseline), budget, context)
    with pairing.ready(plan) as (pairs, _):
        run = pairs.measure(judge)
    if judge(run).error and _is_newly_declared(options, plan.default.revision, context):
        raise CannotRunThere(BenchError("It prints none of its metrics there."))
    return ScriptCheck(plan, pairing, (run, pairs.last)).checked(judge)


def _plan_by_rows(baseline: Baseline | NoteError | None, context: Context) -> Plan:
    """Pair each row with the code that its value came from, and any other with the baseline's."""
    if not isinstance(baseline, Baseline):
        baseline_commit(baseline, context, "--paired-with")  # which says why there is none
    assert isinstance(baseline, Baseline)

    @cache
    def old_code(source: Source) -> OldCode:
        """Find a value's code. A dirty tree's commit stands in for a snapshot that is gone."""
        if found := old_code_of(source, repository(context)):
            return found
        commit = source_commit(source, context, "--paired-with")
        return OldCode(Source(commit, source.dirty), commit)

    rows = [metric.name for metric in baseline.metrics]
    by_row = {}
    for row, name in match_rows(rows, baseline.sources).items():
        source = baseline.sources[name]
        if source.commit:
            by_row[row] = old_code(source.code)
    if by_row and len(by_row) == len(rows):
        return Plan(by_row[rows[0]], by_row)
    return Plan(old_code(baseline.code), by_row)


def _accepted_since(commit: str, context: Context) -> dict[str, str]:
    """Read the Bench-Accept trailers since a commit: each one's glob and reason."""
    accepted = {}
    for value in git.trailers("Bench-Accept", commit, repository(context)):
        glob, _, reason = f"{value} ".partition(" -- ")
        glob = glob.strip().strip("`\"'")
        accepted[glob] = reason.strip()
    return accepted


def _is_newly_declared(options: Options, commit: str, context: Context) -> bool:
    top = repository(context)
    path = top / FILE_NAME
    today = path.read_bytes() if path.is_file() else b""
    then = git.ask("show", f"{commit}:{FILE_NAME}", cwd=top) or ""
    with suppress(ValueError):  # an unreadable file may have declared it
        return options.where.name in declared_in(today) - declared_in(then.encode())
    return False
