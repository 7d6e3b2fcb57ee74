"""Find the first commit at which a metric is worse than at a good one, judging each step by paired runs."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from agmo_bench.compare.bisection import Bisection
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.execute import git
from agmo_bench.execute.worktree import resolve
from agmo_bench.masking import mask, mask_command
from agmo_bench.model import Comparison, Run
from agmo_bench.render.comparisons import Probe, Search, bisect_note
from agmo_bench.render.figures import counted, shown_delta
from agmo_bench.settings import Place
from agmo_bench.vault.folder import Folder, now
from agmo_bench.workflows.judge import judge_run, load_baseline
from agmo_bench.workflows.listener import Listener
from agmo_bench.workflows.measure import Benchmark
from agmo_bench.workflows.repeat import Metrics, measure_in_pairs
from agmo_bench.workflows.revisions import at_commit, baseline_commit, repository
from agmo_bench.workflows.save import Draft, save_comparison


@dataclass
class _Prober:
    benchmark: Benchmark
    at_good: Benchmark
    top: Path
    settings: Run | None
    threshold: Decimal | None
    listener: Listener
    hunted: frozenset[str] = field(default_factory=frozenset)  # the metrics that are worse at the bad commit

    def compare(self, commit: str) -> Comparison:
        def judge(old: Metrics, new: Metrics) -> Comparison:
            old, new = (
                tuple(metric for metric in side if not self.hunted or metric.name in self.hunted) for side in (old, new)
            )
            return judge_run(Run(new, commit=commit, rival=Run(old)), self.settings, self.threshold)

        with at_commit(self.benchmark, self.top, commit, self.listener) as there:
            return measure_in_pairs(self.at_good, there, judge, self.listener, self.hunted)[0]

    def probe(self, commit: str, comparison: Comparison | None = None) -> Probe:
        subject = mask(git.ask("show", "--no-patch", "--no-show-signature", "--format=%s", commit, cwd=self.top) or "")
        try:
            comparison = comparison or self.compare(commit)
        except BenchError as error:
            side = f" at commit {commit[:7]}, where only committed files exist,"
            return Probe(commit, subject, None, trouble=str(error).split(". ")[0].replace(side, ""))
        worst = comparison.worst_first()[0]
        if worst.status in ("regression", "changed"):
            return Probe(commit, subject, True, worst)
        if worst.status in ("inconclusive", "incomparable", "missing"):
            return Probe(commit, subject, None, worst, worst.status)
        return Probe(commit, subject, False, worst)


def find_commit(
    benchmark: Benchmark, place: Place, good: str | None, bad: str, threshold: Decimal | None, listener: Listener
) -> tuple[Search, Path]:
    top, folder, started = repository(place), Folder(place), now()
    folder.check_writable()
    baseline = load_baseline(folder)
    good = resolve(good, top, "The revision") if good else baseline_commit(baseline, place, listener, "--good")
    if isinstance(baseline, NoteError):
        raise baseline
    bad = resolve(bad, top, "The revision")
    if good == bad or git.ask("merge-base", "--is-ancestor", good, bad, cwd=top) is None:
        raise BenchError(
            f"The good commit {good[:7]} is not an ancestor of the bad one, {bad[:7]}. Check --good and --bad."
        )
    listed = git.ask("rev-list", "--reverse", "--topo-order", "--parents", f"{good}..{bad}", cwd=top) or ""
    bisection = Bisection({commit: parents for commit, *parents in map(str.split, listed.splitlines())})
    with at_commit(benchmark, top, good, listener) as at_good:
        prober = _Prober(benchmark, at_good, top, baseline, threshold, listener)
        ends = prober.compare(bad)
        prober.hunted = _worse_at_the_end(ends, good, bad, listener)
        probes = [prober.probe(bad, ends)]
        while True:
            last = probes[-1]
            change = f" ({last.worst.metric.name} {shown_delta(last.worst)})" if last.worst else ""
            listener.say(
                f"{last.commit[:7]} is {last.outcome}{change}; {counted(len(bisection.candidates()), 'candidate')} left"
            )
            if (commit := bisection.next()) is None:
                break
            probes.append(prober.probe(commit))
            bisection.mark(commit, probes[-1].is_bad)
    search = Search(mask_command(benchmark.command), started, good, probes, bisection.candidates())
    return search, save_comparison(Draft(bisect_note(search, place)), "bisect", folder, listener)


def _worse_at_the_end(ends: Comparison, good: str, bad: str, listener: Listener) -> frozenset[str]:
    if ends.error:
        raise ends.error
    worse = ends.having("regression") or ends.having("changed")
    if not worse:
        advice = (
            "The pairs disagree: raise --max-pairs."
            if ends.having("inconclusive")
            else "Check --good, or lower --threshold."
        )
        raise BenchError(
            f"No metric is surely worse at {bad[:7]} than at {good[:7]}, so there is nothing to find. {advice}"
        )
    if worse[0].status == "changed":
        listener.warn(f"The direction of {worse[0].metric.name} is unknown, so any change of it counts as worse.")
    return frozenset(metric.name for verdict in worse for metric in (verdict.current, verdict.baseline) if metric)
