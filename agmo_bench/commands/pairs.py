"""Pair the working tree with older commits, as --paired does and as a plain run may."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import NamedTuple

from agmo_bench.commands.judge import judge_run, names_in
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.measure.differences import (
    DIRTY_BASELINE,
    READS_NOTHING,
    AccessTimes,
    shared_dependencies,
    unfetched_large_files,
)
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Measurement, Side, set_up
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.repeats import Repeats
from agmo_bench.measure.revisions import (
    CannotRunThere,
    at_commit,
    baseline_commit,
    in_the_checkout,
    repository,
    source_commit,
    try_out,
)
from agmo_bench.model import Baseline, Doubt, Run, Source
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.file import FILE_NAME, declared_in
from agmo_bench.settings.options import Benchmark, Options
from agmo_bench.system import git


class NoOldSide(BenchError):
    """The command would run the same thing at any commit."""


class Plan(NamedTuple):
    """Which commit each metric is paired with."""

    commit: str
    by_row: Mapping[str, str] = {}  # the rows whose values came from a commit of their own

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys([self.commit, *self.by_row.values()]))


@contextmanager
def ready_pairs(
    run: Run,
    plan: Plan,
    benchmark: Benchmark,
    expected: frozenset[str],
    budget: Budget,
    context: Context,
) -> Iterator[Pairs]:
    """Check out, set up and try every side."""
    commits = plan.commits
    said_before = len(context.listener.warnings)

    @cache
    def side_of(name: str) -> int:
        row = match_rows([name], plan.by_row).get(name, "")
        return commits.index(plan.by_row.get(row, plan.commit))

    def time_left() -> float | None:
        """Pairs that nobody asked for must not hang on an old side."""
        is_bounded = budget.is_limited and run.evidence.method != "pairs"
        return max(budget.seconds_left(), 0.1) if is_bounded else None

    with ExitStack() as stack:
        olds = []
        with todays_build_restored(benchmark, context):
            for commit in commits:
                checkout = at_commit(benchmark, commit, context, setup_timeout=time_left())
                olds.append(stack.enter_context(checkout))
        new = stack.enter_context(in_the_checkout(benchmark, context))
        set_up(new, context)  # last, so that a shared environment is left pointing at the checkout
        run = run.with_evidence(warnings=tuple(context.listener.warnings[said_before:]))
        doubts = []
        for old in olds:
            doubts += _try_out(old, benchmark, expected, time_left(), context)
        if READS_NOTHING in doubts and run.evidence.method != "pairs":
            raise NoOldSide(READS_NOTHING.reason)
        run = run.with_evidence(doubts=(*run.evidence.doubts, *dict.fromkeys(doubts)))
        yield Pairs(run, olds, new, context, expected=expected, budget=budget, side_of=side_of)


def _try_out(
    old: Side,
    benchmark: Benchmark,
    expected: frozenset[str],
    timeout: float | None,
    context: Context,
) -> list[Doubt]:
    """Run an old side once, and list the doubts on whether it ran its own code."""
    assert old.tree is not None and old.commit is not None
    top = repository(context)
    doubts = [
        *shared_dependencies(benchmark, top, old.tree, old.commit),
        *unfetched_large_files(top, old.tree),
    ]
    access_times = AccessTimes(old.tree, set(old.copied))
    try_out(old, context, expected, timeout)
    return [*doubts, READS_NOTHING] if access_times.shows_no_reads() else doubts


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
        plan = Plan(_commit_to_pair_with(options.gate.paired_with, context))
        run = run.with_evidence(accepted=_accepted_since(plan.commit, context))
    else:
        plan = _plan_by_rows(baseline, context)
        run = run.with_evidence(doubts=(DIRTY_BASELINE,) if _is_dirty(baseline) else ())
    rules = baseline if isinstance(baseline, Baseline) else None
    try:
        return _measured(run, plan, options, rules, context)
    except CannotRunThere as error:
        if not _is_newly_declared(options, plan.commit, context):
            raise
        problem = (
            f"The benchmark is new since {plan.commit[:7]}, and cannot run there, "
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
    threshold = options.gate.threshold
    budget = Budget(options.gate.budget)
    with ready_pairs(run, plan, options.benchmark, names_in(baseline), budget, context) as pairs:
        try:
            run = pairs.measure(lambda so_far: judge_run(so_far, baseline, threshold))
        except KeyboardInterrupt:
            if not pairs.loop.rounds:
                raise
            run = pairs.result("interrupt")
    is_uncompared = judge_run(run, baseline, threshold).error
    if is_uncompared and _is_newly_declared(options, plan.commit, context):
        raise CannotRunThere(BenchError("It prints none of its metrics there."))
    return run, pairs.new.last


def _is_dirty(baseline: Baseline | NoteError | None) -> bool:
    if not isinstance(baseline, Baseline):
        return False
    return any(source.dirty for source in baseline.sources.values() or [baseline])


def _plan_by_rows(baseline: Baseline | NoteError | None, context: Context) -> Plan:
    """Pair each row with the commit that its value came from, and any other with the baseline's."""
    rows = [metric.name for metric in baseline.metrics] if isinstance(baseline, Baseline) else []
    sources = baseline.sources if isinstance(baseline, Baseline) else {}

    @cache
    def resolved(commit: str, dirty: bool) -> str:
        return source_commit(Source(commit, dirty), context, "--paired-with")

    by_row = {}
    for row, name in match_rows(rows, sources).items():
        if sources[name].commit:
            by_row[row] = resolved(sources[name].commit, sources[name].dirty)
    if by_row and len(by_row) == len(rows):
        return Plan(by_row[rows[0]], by_row)
    return Plan(baseline_commit(baseline, context, "--paired-with"), by_row)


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
