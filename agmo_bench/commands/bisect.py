"""The `bisect` command: find the first commit at which a metric is worse than at a good one.

Each commit that is tried runs in pairs with the good one.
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
from agmo_bench.measure.installs import restore_build_afterwards
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.revisions import (
    FailsAtCommit,
    baseline_commit,
    require_repository,
    side_at_commit,
    trial_run,
)
from agmo_bench.measure.sampler import Sampler
from agmo_bench.measure.side import Side, count_like_baseline
from agmo_bench.model import Baseline, Comparison, Metric, Run, Verdict
from agmo_bench.report.formatting import format_delta, format_threshold, pluralised
from agmo_bench.report.next_steps import advice
from agmo_bench.rows.matching import match_rows
from agmo_bench.settings.options import Options
from agmo_bench.system import git
from agmo_bench.system.redirect import WrongCode
from agmo_bench.vault.folder import now
from agmo_bench.vault.format.comparisons import bisect_note


def bisect_commits(
    options: Options, good: str | None, bad: str, context: Context
) -> tuple[BisectResult, Path]:
    """Bisect from `good`, by default the baseline's commit, to `bad`.

    Return the result, and the path of its note.
    """
    top = require_repository(context)
    started = now()
    context.folder.check_writable()
    baseline = load_baseline(context.folder)
    good = git.resolve(good, top) if good else baseline_commit(baseline, context, "--good")
    if isinstance(baseline, NoteError):
        raise baseline
    bad = git.resolve(bad, top)
    benchmark = count_like_baseline(options.benchmark, baseline)
    options = options._replace(benchmark=benchmark)
    context = context.following(baseline)
    bisection = Bisection(_parents_by_commit(good, bad, top))

    with (
        restore_build_afterwards(benchmark, context),
        side_at_commit(benchmark, good, context) as good_side,
    ):
        trial_run(good_side, context)
        prober = _Prober(options, good_side, _without_limits(baseline), context)
        probe = prober.probe(bad, is_bad_end=True)
        probes = [probe]
        context.say(_progress_line(probe, bisection))
        while commit := bisection.next():
            probe = prober.probe(commit)
            probes.append(probe)
            bisection.mark(commit, probe.is_bad)
            context.say(_progress_line(probe, bisection))

    result = BisectResult(benchmark.command, started, good, probes, bisection.candidates())
    result = context.secrets.mask_record(result)
    note = Draft(bisect_note(result, context.place))
    return result, save_comparison(note, "bisect", context)


def _parents_by_commit(good: str, bad: str, top: Path) -> dict[str, list[str]]:
    """Return the commits after `good` and up to `bad`, oldest first, each with its parents."""
    if good == bad or git.try_run("merge-base", "--is-ancestor", good, bad, cwd=top) is None:
        raise BenchError(
            f"The good commit {good[:7]} is not an ancestor of the bad one, {bad[:7]}. "
            "Check --good and --bad."
        )
    output = git.try_run(
        "rev-list", "--reverse", "--topo-order", "--parents", f"{good}..{bad}", cwd=top
    )
    parents_by_commit = {}
    for line in (output or "").splitlines():
        commit, *parents = line.split()
        parents_by_commit[commit] = parents
    return parents_by_commit


def _without_limits(baseline: Baseline | None) -> Baseline | None:
    """Drop the rows' limits. Bisect looks for a change, and the good commit may be over one too."""
    if baseline is None:
        return None
    rules = {name: rule._replace(limit=None) for name, rule in baseline.rules.items()}
    return replace(baseline, rules=rules)


def _progress_line(probe: Probe, bisection: Bisection) -> str:
    change = f" ({probe.worst.name} {format_delta(probe.worst)})" if probe.worst else ""
    candidates = pluralised(len(bisection.candidates()), "candidate")
    return f"{probe.commit[:7]} is {probe.outcome}{change}; {candidates} left"


@dataclass
class _Prober:
    """Judges commits against the good one."""

    options: Options
    good_side: Side
    baseline: Baseline | None  # only for the rules of its rows
    context: Context
    # The metrics that are worse at the bad commit. Once they are known, no others are judged.
    targets: frozenset[str] = frozenset()
    # The good commit's values, if the targets do not vary between runs and so need no pairs.
    invariant_values: Baseline | None = None

    def probe(self, commit: str, is_bad_end: bool = False) -> Probe:
        """Find out whether a commit is good or bad, or cannot be judged.

        The bad end of the range is probed first. It must be worse, and it sets the targets.
        """
        subject = _subject_of(commit, require_repository(self.context))
        try:
            comparison = self._compare(commit)
        except WrongCode:
            raise
        except BenchError as error:
            if _timed_out_there(error):
                return Probe(commit, subject, is_bad=True, failure="timed out")
            if is_bad_end:
                raise
            return Probe(commit, subject, is_bad=None, failure=_describe_failure(error))
        if is_bad_end:
            self._set_targets(comparison)

        worst = comparison.worst_first()[0]
        if worst.status in ("inconclusive", "incomparable", "missing"):
            return Probe(commit, subject, is_bad=None, worst=worst, failure=worst.status)
        return Probe(commit, subject, is_bad=worst.status in ("regression", "changed"), worst=worst)

    def _set_targets(self, comparison: Comparison) -> None:
        """Target the metrics that are worse at the bad end. It is an error if there is none."""
        if comparison.error:
            raise comparison.error
        worse = comparison.having("regression") or comparison.having("changed")
        if not worse:
            raise BenchError(_nothing_to_find_message(comparison))
        if worse[0].status == "changed":
            self.context.warn(
                f"The direction of {worse[0].name} is unknown, so any change of it counts as worse."
            )
        new_names = {verdict.current.name for verdict in worse if verdict.current}
        old_names = {verdict.baseline.name for verdict in worse if verdict.baseline}
        self.targets = frozenset(new_names | old_names)
        self.invariant_values = _invariant_values(worse)

    def _compare(self, commit: str) -> Comparison:
        """Measure a commit and judge it against the good one."""
        context = self.context
        run = Run((), commit=commit).with_evidence(method="pairs")
        with side_at_commit(self.options.benchmark, commit, context) as side:
            measurement = trial_run(side, context, self.targets)
            if self.invariant_values:
                if self.options.benchmark.warmup:  # then the first run does not count
                    measurement = Sampler(side, context, self.targets).measure()
                metrics = tuple(replace(metric, samples=()) for metric in measurement.metrics)
                run = replace(run, metrics=metrics).with_evidence(reference=self.invariant_values)
                return self._judge(run)

            budget = Budget(self.options.gate.budget)
            pairs = Pairs(
                run, [self.good_side], side, context, expected=self.targets, budget=budget
            )
            run = pairs.measure(self._judge)
            if run.evidence.obstacle == "interrupt":
                raise KeyboardInterrupt
            return self._judge(run)

    def _judge(self, run: Run) -> Comparison:
        if self.targets:
            run = _only_targets(run, self.targets)
        return judge_run(run, self.baseline, self.options.gate.threshold)


def _only_targets(run: Run, targets: frozenset[str]) -> Run:
    """Drop all other metrics from both sides of a paired run."""
    reference = run.reference
    assert reference is not None
    old_names = [metric.name for metric in reference.metrics]
    new_names = [metric.name for metric in run.metrics]
    # A target may have a slightly different name at this commit.
    matches = match_rows(old_names, new_names)
    wanted = targets.union(new for old, new in matches.items() if old in targets)

    def wanted_metrics(side: Run) -> tuple[Metric, ...]:
        return tuple(metric for metric in side.metrics if metric.name in wanted)

    reference = replace(reference, metrics=wanted_metrics(reference))
    return replace(run, metrics=wanted_metrics(run)).with_evidence(reference=reference)


def _invariant_values(verdicts: Sequence[Verdict]) -> Baseline | None:
    """Return the good commit's values, if all are sizes or counts that varied on neither side."""
    values = []
    for verdict in verdicts:
        old = verdict.baseline
        assert old is not None and verdict.threshold is not None
        tolerance = margin(verdict.threshold, Fraction(old.value), old.unit)
        if old.is_timing:
            return None
        if not (is_invariant(old, tolerance) and is_invariant(verdict.metric, tolerance)):
            return None
        values.append(replace(old, samples=()))
    return Baseline(tuple(values))


def _subject_of(commit: str, top: Path) -> str:
    subject = git.try_run(
        "show", "--no-patch", "--no-show-signature", "--format=%s", commit, cwd=top
    )
    return subject or ""


def _timed_out_there(error: BenchError) -> bool:
    """Return whether a commit's own setup or first run timed out, which makes it bad."""
    if not isinstance(error, FailsAtCommit):
        return False
    return isinstance(error.cause, CommandFailed) and error.cause.timed_out


def _describe_failure(error: BenchError) -> str:
    """Say briefly why a commit is skipped."""
    cause = error.cause if isinstance(error, FailsAtCommit) else error
    if isinstance(cause, CommandFailed):
        return f"a command {cause.failure}"
    return str(cause)


def _nothing_to_find_message(comparison: Comparison) -> str:
    """Say that the bad end is not worse than the good one, how close it came, and what to try."""
    run = comparison.run
    bad = (run.commit or "")[:7]
    good = (run.reference.commit or "")[:7] if run.reference else ""
    sentences = [
        f"No metric is clearly worse at {bad} than at {good}, so there is nothing to find."
    ]

    moved = [verdict for verdict in comparison.verdicts if verdict.threshold and verdict.delta]
    nearest = max(moved, key=lambda verdict: verdict.loss_pct, default=None)
    if nearest and nearest.threshold and nearest.loss_pct > 0:
        sentences.append(
            f"The nearest miss is {nearest.name}, at {format_delta(nearest)} against a threshold "
            f"of {format_threshold(nearest.threshold)}."
        )

    if comparison.having("inconclusive"):
        run = run.with_evidence(is_fixed_time=bool(harness_of(run.metrics)))
        sentences.append(advice(replace(comparison, run=run, doubts=())))
    else:
        sentences.append("Check --good, or lower --threshold.")
    return " ".join(sentences)
