"""Pair the working tree with older commits, as --paired does and as a plain run may."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import NamedTuple

from agmo_bench.commands.judge import judge_run, names_in
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Measurement, set_up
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
from agmo_bench.model import Baseline, Run, Source
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.file import FILE_NAME, declared_in
from agmo_bench.settings.options import Benchmark, Options
from agmo_bench.system import git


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
        for commit in commits:
            checkout = at_commit(benchmark, commit, context, setup_timeout=time_left())
            olds.append(stack.enter_context(checkout))
        new = stack.enter_context(in_the_checkout(benchmark, context))
        set_up(new, context)  # last, so that a shared environment is left pointing at the checkout
        run = run.with_evidence(warnings=tuple(context.listener.warnings[said_before:]))
        for old in olds:
            try_out(old, context, expected, time_left())
        yield Pairs(run, olds, new, context, expected=expected, budget=budget, side_of=side_of)


def run_in_pairs(
    run: Run, options: Options, baseline: Baseline | NoteError | None, context: Context
) -> tuple[Run, Measurement]:
    """Measure a run that pairs alone decide."""
    if (options.benchmark.runs or 1) > 1:
        context.warn(
            "--runs has no effect on a paired run, which repeats until it is sure; "
            "--max-pairs sets its limit."
        )
    top = repository(context)
    run = run.with_evidence(method="pairs")
    if options.gate.paired_with:
        plan = Plan(git.resolve(options.gate.paired_with, top))
        run = run.with_evidence(accepted=_accepted_since(plan.commit, context))
    else:
        plan = _plan_by_rows(baseline, context)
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
        context.warn(problem, str(error.cause).replace(" Nothing was saved.", ""))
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
        accepted[context.secrets.mask(glob)] = context.secrets.mask(reason.strip())
    return accepted


def _is_newly_declared(options: Options, commit: str, context: Context) -> bool:
    top = repository(context)
    path = top / FILE_NAME
    today = path.read_bytes() if path.is_file() else b""
    then = git.ask("show", f"{commit}:{FILE_NAME}", cwd=top) or ""
    with suppress(ValueError):  # an unreadable file may have declared it
        return options.where.name in declared_in(today) - declared_in(then.encode())
    return False
