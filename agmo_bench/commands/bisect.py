"""Find the first commit at which a metric is worse than at a good one, judging each step by paired runs."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path

from agmo_bench.commands.judge import judge_run, load_baseline
from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, CommandFailed, NoteError
from agmo_bench.history.bisection import Bisection
from agmo_bench.measure.in_turn import measure_in_pairs
from agmo_bench.measure.once import Side, like_the_baseline
from agmo_bench.measure.repeat import Metrics
from agmo_bench.measure.revisions import (
    CannotRunThere,
    at_commit,
    baseline_commit,
    repository,
    try_out,
)
from agmo_bench.model import Comparison, Pairing, Run
from agmo_bench.report.comparisons import Probe, Search, bisect_note
from agmo_bench.report.figures import counted, shown_delta
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import git
from agmo_bench.system.redirect import WrongCode
from agmo_bench.vault.folder import now


@dataclass
class _Prober:
    benchmark: Benchmark
    good: str
    at_good: Side
    settings: Run | None
    threshold: Decimal | None
    context: Context
    hunted: frozenset[str] = field(
        default_factory=frozenset
    )  # the metrics that are worse at the bad commit

    def compare(self, commit: str) -> Comparison:
        def judge(old: Metrics, new: Metrics) -> Comparison:
            pairs = match_rows((metric.name for metric in old), (metric.name for metric in new))
            hunted = self.hunted.union(
                name for before, name in pairs.items() if before in self.hunted
            )
            old, new = (
                tuple(metric for metric in side if not hunted or metric.name in hunted)
                for side in (old, new)
            )
            return judge_run(
                Run(new, commit=commit, rival=Run(old), pairing=Pairing()),
                self.settings,
                self.threshold,
            )

        with at_commit(self.benchmark, commit, self.context) as there:
            try_out(there, commit, self.context, self.hunted)
            return measure_in_pairs([self.at_good], there, judge, self.context, self.hunted)[0]

    def subject(self, commit: str) -> str:
        shown = git.ask(
            "show",
            "--no-patch",
            "--no-show-signature",
            "--format=%s",
            commit,
            cwd=repository(self.context),
        )
        return self.context.secrets.mask(shown or "")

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
            self.hunted = _worse_at_the_end(comparison, self.good, commit, self.context)
        worst = comparison.worst_first()[0]
        if worst.status in ("regression", "changed"):
            return Probe(commit, subject, True, worst)
        if worst.status in ("inconclusive", "incomparable", "missing"):
            return Probe(commit, subject, None, worst, worst.status)
        return Probe(commit, subject, False, worst)


def find_commit(
    benchmark: Benchmark, good: str | None, bad: str, threshold: Decimal | None, context: Context
) -> tuple[Search, Path]:
    top, folder, started = repository(context), context.folder, now()
    folder.check_writable()
    baseline = load_baseline(folder)
    good = git.resolve(good, top) if good else baseline_commit(baseline, context, "--good")
    if isinstance(baseline, NoteError):
        raise baseline
    bad, benchmark = git.resolve(bad, top), like_the_baseline(benchmark, baseline)
    context = context.following(baseline)
    if good == bad or git.ask("merge-base", "--is-ancestor", good, bad, cwd=top) is None:
        raise BenchError(
            f"The good commit {good[:7]} is not an ancestor of the bad one, {bad[:7]}. Check --good and --bad."
        )
    listed = (
        git.ask("rev-list", "--reverse", "--topo-order", "--parents", f"{good}..{bad}", cwd=top)
        or ""
    )
    bisection = Bisection(
        {commit: parents for commit, *parents in map(str.split, listed.splitlines())}
    )
    with at_commit(benchmark, good, context) as at_good:
        try_out(at_good, good, context)
        prober = _Prober(benchmark, good, at_good, _without_limits(baseline), threshold, context)
        probes = [prober.probe(bad, is_the_end=True)]
        while True:
            last = probes[-1]
            change = f" ({last.worst.metric.name} {shown_delta(last.worst)})" if last.worst else ""
            context.say(
                f"{last.commit[:7]} is {last.outcome}{change}; {counted(len(bisection.candidates()), 'candidate')} left"
            )
            if (commit := bisection.next()) is None:
                break
            probes.append(prober.probe(commit))
            bisection.mark(commit, probes[-1].is_bad)
    search = Search(
        context.secrets.mask_command(benchmark.command),
        started,
        good,
        probes,
        bisection.candidates(),
    )
    return search, save_comparison(Draft(bisect_note(search, context.place)), "bisect", context)


def _without_limits(baseline: Run | None) -> Run | None:
    """The question is where a metric changed, and the good commit may be over a limit too."""
    return baseline and replace(
        baseline, rules={name: rule._replace(limit=None) for name, rule in baseline.rules.items()}
    )


def _worse_at_the_end(ends: Comparison, good: str, bad: str, context: Context) -> frozenset[str]:
    if ends.error:
        raise ends.error
    worse = ends.having("regression") or ends.having("changed")
    if not worse:
        advice = (
            "The pairs are inconclusive: raise --max-pairs, or count instructions with --count."
            if ends.having("inconclusive")
            else "Check --good, or lower --threshold."
        )
        raise BenchError(
            f"No metric is surely worse at {bad[:7]} than at {good[:7]}, so there is nothing to find. {advice}"
        )
    if worse[0].status == "changed":
        context.warn(
            f"The direction of {worse[0].metric.name} is unknown, so any change of it counts as worse."
        )
    return frozenset(
        metric.name for verdict in worse for metric in (verdict.current, verdict.baseline) if metric
    )
