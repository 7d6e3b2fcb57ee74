"""Find the first commit at which a metric is worse than at a good one, judging each step by paired
runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from agmo_bench.commands.judge import judge_run, load_baseline
from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError
from agmo_bench.history.bisection import Bisection, BisectResult, Probe
from agmo_bench.judge.threshold import margin
from agmo_bench.judge.unpaired import is_invariant
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Side, like_the_baseline
from agmo_bench.measure.outside import todays_build_restored
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.revisions import (
    CannotRunThere,
    at_commit,
    baseline_commit,
    repository,
    try_out,
)
from agmo_bench.measure.sampler import Sampler
from agmo_bench.model import Baseline, Comparison, Run, Verdict
from agmo_bench.report.figures import counted, shown_delta, shown_threshold
from agmo_bench.report.next_steps import advice
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Options
from agmo_bench.system import git
from agmo_bench.system.redirect import WrongCode
from agmo_bench.vault.folder import now
from agmo_bench.vault.format.comparisons import bisect_note


@dataclass
class _Prober:
    """Judges commits against the good one."""

    options: Options
    at_good: Side
    rules: Baseline | None
    context: Context
    hunted: frozenset[str] = frozenset()  # the metrics that are worse at the bad commit
    # The good commit's values, where the hunted metrics do not vary and so need no pairs.
    invariants: Baseline | None = None

    def compare(self, commit: str) -> Comparison:
        with at_commit(self.options.benchmark, commit, self.context) as there:
            tried = try_out(there, self.context, self.hunted)
            run = Run((), commit=commit).with_evidence(method="pairs")
            if self.invariants:
                if self.options.benchmark.warmup:
                    tried = Sampler(there, self.context, self.hunted).measure()
                metrics = tuple(replace(metric, samples=()) for metric in tried.metrics)
                run = replace(run, metrics=metrics).with_evidence(reference=self.invariants)
                return self._judge(run)
            budget = Budget(self.options.gate.budget)
            pairs = Pairs(
                run, [self.at_good], there, self.context, expected=self.hunted, budget=budget
            )
            run = pairs.measure(self._judge)
            if run.evidence.obstacle == "interrupt":
                raise KeyboardInterrupt
            return self._judge(run)

    def _judge(self, run: Run) -> Comparison:
        """Judge the hunted metrics alone, once they are known."""
        old = run.reference
        assert old is not None
        if self.hunted:
            names = match_rows((m.name for m in old.metrics), (m.name for m in run.metrics))
            hunted = self.hunted.union(now for then, now in names.items() if then in self.hunted)
            old = replace(old, metrics=tuple(m for m in old.metrics if m.name in hunted))
            run = replace(run, metrics=tuple(m for m in run.metrics if m.name in hunted))
        return judge_run(run.with_evidence(reference=old), self.rules, self.options.gate.threshold)

    def subject(self, commit: str) -> str:
        shown = git.ask(
            "show",
            "--no-patch",
            "--no-show-signature",
            "--format=%s",
            commit,
            cwd=repository(self.context),
        )
        return shown or ""

    def probe(self, commit: str, is_the_end: bool = False) -> Probe:
        """The bad end comes first. It must be worse, and says which metrics are hunted."""
        subject = self.subject(commit)
        try:
            comparison = self.compare(commit)
        except WrongCode:
            raise
        except BenchError as error:
            cause = error.cause if isinstance(error, CannotRunThere) else error
            if (
                isinstance(error, CannotRunThere)
                and isinstance(cause, CommandFailed)
                and cause.timed_out
            ):
                return Probe(commit, subject, True, trouble="timed out")
            if is_the_end:
                raise
            return Probe(
                commit,
                subject,
                None,
                trouble=f"a command {cause.failure}"
                if isinstance(cause, CommandFailed)
                else str(cause),
            )
        if is_the_end:
            worse = _worse_at_the_end(comparison, self.context)
            self.hunted = frozenset(
                metric.name for one in worse for metric in (one.current, one.baseline) if metric
            )
            self.invariants = _invariants(worse)
        worst = comparison.worst_first()[0]
        if worst.status in ("regression", "changed"):
            return Probe(commit, subject, True, worst)
        if worst.status in ("inconclusive", "incomparable", "missing"):
            return Probe(commit, subject, None, worst, worst.status)
        return Probe(commit, subject, False, worst)


def find_commit(
    options: Options, good: str | None, bad: str, context: Context
) -> tuple[BisectResult, Path]:
    top = repository(context)
    folder = context.folder
    started = now()
    folder.check_writable()
    baseline = load_baseline(folder)
    good = git.resolve(good, top) if good else baseline_commit(baseline, context, "--good")
    if isinstance(baseline, NoteError):
        raise baseline
    bad = git.resolve(bad, top)
    benchmark = like_the_baseline(options.benchmark, baseline)
    context = context.following(baseline)
    if good == bad or git.ask("merge-base", "--is-ancestor", good, bad, cwd=top) is None:
        raise BenchError(
            f"The good commit {good[:7]} is not an ancestor of the bad one, {bad[:7]}. "
            "Check --good and --bad."
        )
    listed = (
        git.ask("rev-list", "--reverse", "--topo-order", "--parents", f"{good}..{bad}", cwd=top)
        or ""
    )
    bisection = Bisection(
        {commit: parents for commit, *parents in map(str.split, listed.splitlines())}
    )
    with todays_build_restored(benchmark, context), at_commit(benchmark, good, context) as at_good:
        try_out(at_good, context)
        prober = _Prober(
            options._replace(benchmark=benchmark), at_good, _without_limits(baseline), context
        )
        probes = [prober.probe(bad, is_the_end=True)]
        while True:
            last = probes[-1]
            change = f" ({last.worst.metric.name} {shown_delta(last.worst)})" if last.worst else ""
            context.say(
                f"{last.commit[:7]} is {last.outcome}{change}; "
                f"{counted(len(bisection.candidates()), 'candidate')} left"
            )
            if (commit := bisection.next()) is None:
                break
            probes.append(prober.probe(commit))
            bisection.mark(commit, probes[-1].is_bad)
    search = BisectResult(benchmark.command, started, good, probes, bisection.candidates())
    search = context.secrets.masked(search)
    return search, save_comparison(Draft(bisect_note(search, context.place)), "bisect", context)


def _without_limits(baseline: Baseline | None) -> Baseline | None:
    """The question is where a metric changed, and the good commit may be over a limit too."""
    return baseline and replace(
        baseline, rules={name: rule._replace(limit=None) for name, rule in baseline.rules.items()}
    )


def _invariants(worse: Sequence[Verdict]) -> Baseline | None:
    """Give the good commit's values, if all are sizes or counts that did not vary on either side."""
    values = []
    for verdict in worse:
        old = verdict.baseline
        assert old is not None and verdict.threshold is not None
        reach = margin(verdict.threshold, Fraction(old.value), old.unit)
        if old.is_timing or not all(is_invariant(side, reach) for side in (old, verdict.metric)):
            return None
        values.append(replace(old, samples=()))
    return Baseline(tuple(values))


def _worse_at_the_end(ends: Comparison, context: Context) -> list[Verdict]:
    """List the metrics to look for. It is an error if there is none."""
    if ends.error:
        raise ends.error
    worse = ends.having("regression") or ends.having("changed")
    if not worse:
        raise BenchError(_nothing_to_find(ends))
    if worse[0].status == "changed":
        context.warn(
            f"The direction of {worse[0].name} is unknown, so any change of it counts as worse."
        )
    return worse


def _nothing_to_find(ends: Comparison) -> str:
    run = ends.run
    bad = (run.commit or "")[:7]
    good = (run.reference.commit or "")[:7] if run.reference else ""
    sentences = [f"No metric is surely worse at {bad} than at {good}, so there is nothing to find."]
    judged = [verdict for verdict in ends.verdicts if verdict.threshold and verdict.delta]
    nearest = max(judged, key=lambda verdict: verdict.loss_pct, default=None)
    if nearest and nearest.threshold and nearest.loss_pct > 0:
        sentences.append(
            f"The nearest miss is {nearest.name}, at {shown_delta(nearest)} against a threshold "
            f"of {shown_threshold(nearest.threshold)}."
        )
    if ends.having("inconclusive"):
        is_fixed_time = bool(harness_of(run.metrics))
        ends = replace(ends, run=run.with_evidence(is_fixed_time=is_fixed_time), doubts=())
        sentences.append(advice(ends))
    else:
        sentences.append("Check --good, or lower --threshold.")
    return " ".join(sentences)
