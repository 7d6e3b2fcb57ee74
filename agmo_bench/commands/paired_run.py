"""`run --paired` and `run --paired-with`: judge the working tree by pairs with old code alone."""

from agmo_bench.commands.changed_scripts import ScriptCheck
from agmo_bench.commands.judge import LoadedBaseline, if_readable, judge_run, metric_names
from agmo_bench.commands.old_code import OldCode, Plan, old_code_of
from agmo_bench.commands.pairing import Pairing
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.own_code import DIRTY_BASELINE
from agmo_bench.measure.repeats import Repeats
from agmo_bench.measure.revisions import (
    FailsAtCommit,
    baseline_commit,
    require_repository,
    side_in_checkout,
    source_commit,
)
from agmo_bench.measure.side import Measurement, set_up
from agmo_bench.model import Baseline, Comparison, Run, Source
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.file import SETTINGS_FILE_NAME, declared_benchmark_names
from agmo_bench.settings.options import Options
from agmo_bench.system import git


def measure_in_pairs(
    run: Run, options: Options, baseline: LoadedBaseline, context: Context
) -> tuple[Run, Measurement]:
    """Measure pairs until the verdict is settled. Return the run, and the last measurement."""
    context = context.following(baseline).watching()
    if (options.benchmark.runs or 1) > 1:
        context.warn(
            "--runs has no effect on a paired run, which repeats until it is sure; "
            "--max-pairs sets its limit."
        )
    require_repository(context)  # raises outside a repository
    run = run.with_evidence(method="pairs")

    if options.gate.paired_with:
        commit = _resolve_paired_with(options.gate.paired_with, context)
        plan = Plan(OldCode.of_commit(commit))
        run = run.with_evidence(accepted=_accepted_regressions(commit, context))
    else:
        plan = _plan_from_baseline(baseline, context)
        if any(old.source.dirty for old in plan.sides):
            run = run.with_evidence(doubts=(DIRTY_BASELINE,))

    old_commit = plan.default.revision
    try:
        return _measure_pairs(run, plan, options, if_readable(baseline), context)
    except FailsAtCommit as error:
        if not _is_declared_since(old_commit, options, context):
            raise
        warning = (
            f"The benchmark is new since {old_commit[:7]}, and cannot run there, "
            "so nothing was compared."
        )
        context.warn(warning, error.brief)
    run = run.with_evidence(is_new=True, warnings=(warning,))
    return _measure_new_side_only(run, options, if_readable(baseline), context)


def _measure_pairs(
    run: Run, plan: Plan, options: Options, baseline: Baseline | None, context: Context
) -> tuple[Run, Measurement]:
    """Measure the pairs. Raises `FailsAtCommit` if the benchmark does not work on the old code."""

    def judge(run_so_far: Run) -> Comparison:
        return judge_run(run_so_far, baseline, options.gate.threshold)

    budget = Budget(options.gate.budget)
    pairing = Pairing(run, options.benchmark, context, metric_names(baseline), budget)
    with pairing.prepare(plan) as (pairs, _):
        run = pairs.measure(judge)
    if judge(run).error and _is_declared_since(plan.default.revision, options, context):
        raise FailsAtCommit(BenchError("It prints none of its metrics there."))
    return ScriptCheck(run, pairs.last, plan, pairing, judge).check()


def _measure_new_side_only(
    run: Run, options: Options, baseline: Baseline | None, context: Context
) -> tuple[Run, Measurement]:
    """Measure a benchmark that the old code does not have, so that its values are saved."""
    rows = baseline.metrics if baseline else ()
    with side_in_checkout(options.benchmark, context) as side:
        set_up(side, context)
        repeats = Repeats(run, side, context, rows)
        repeats.measure(options.benchmark.runs or 1)
    return repeats.result(), repeats.sampler.last


def _resolve_paired_with(revision: str, context: Context) -> str:
    """Return the commit that --paired-with means.

    A branch that has moved on since HEAD left it stands for its merge base with HEAD.
    """
    top = require_repository(context)
    commit = git.resolve(revision, top)
    ref = git.try_run(
        "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", revision, cwd=top
    )
    is_branch = (ref or "").startswith(("refs/heads/", "refs/remotes/"))
    if not is_branch:
        return commit

    merge_base = git.try_run("merge-base", commit, "HEAD", cwd=top)
    if merge_base is None and git.is_shallow(top):
        raise BenchError(
            f"This shallow clone lacks the commit at which HEAD left {revision}. "
            "Run `git fetch --unshallow`, or check out with fetch-depth: 0 in CI."
        )
    if merge_base is None or merge_base in (commit, git.find_commit("HEAD", top)):
        return commit
    context.say(
        f"{revision} has moved on, so the old side is its merge base with HEAD, {merge_base[:7]}."
    )
    return merge_base


def _plan_from_baseline(baseline: LoadedBaseline, context: Context) -> Plan:
    """Pair each row with the code that its value came from, and the rest with the baseline's."""
    if not isinstance(baseline, Baseline):
        baseline_commit(baseline, context, "--paired-with")  # raises, and says what is wrong
    assert isinstance(baseline, Baseline)

    rows = [metric.name for metric in baseline.metrics]
    source_by_row = {}
    for row, recorded_name in match_rows(rows, baseline.sources).items():
        source = baseline.sources[recorded_name]
        if source.commit:
            source_by_row[row] = source.code

    every_row_has_a_source = bool(rows) and len(source_by_row) == len(rows)
    default_source = source_by_row[rows[0]] if every_row_has_a_source else baseline.code
    distinct_sources = dict.fromkeys([*source_by_row.values(), default_source])
    old_code = {source: _require_old_code(source, context) for source in distinct_sources}
    by_row = {row: old_code[source] for row, source in source_by_row.items()}
    return Plan(old_code[default_source], by_row)


def _require_old_code(source: Source, context: Context) -> OldCode:
    """Find a value's code, or raise. If its snapshot is gone, the dirty tree's commit stands in."""
    if old := old_code_of(source, require_repository(context)):
        return old
    commit = source_commit(source, context, "--paired-with")
    return OldCode(Source(commit, source.dirty), commit)


def _accepted_regressions(since_commit: str, context: Context) -> dict[str, str]:
    """Read the `Bench-Accept: GLOB -- REASON` trailers since a commit, as reasons by glob."""
    reasons = {}
    for trailer in git.trailers("Bench-Accept", since_commit, require_repository(context)):
        glob, _, reason = f"{trailer} ".partition(" -- ")  # the space allows an empty reason
        glob = glob.strip().strip("`\"'")
        reasons[glob] = reason.strip()
    return reasons


def _is_declared_since(commit: str, options: Options, context: Context) -> bool:
    """Return whether agmo-bench.toml declares this benchmark today, and did not at `commit`."""
    top = require_repository(context)
    path = top / SETTINGS_FILE_NAME
    settings_today = path.read_bytes() if path.is_file() else b""
    settings_then = git.try_run("show", f"{commit}:{SETTINGS_FILE_NAME}", cwd=top) or ""
    try:
        new_names = declared_benchmark_names(settings_today) - declared_benchmark_names(
            settings_then.encode()
        )
    except ValueError:
        return False  # an unreadable file may have declared it
    return options.where.name in new_names
