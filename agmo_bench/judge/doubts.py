"""Doubts: facts that make "no regression" unsafe to say, and so withhold OK from a run."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from agmo_bench.errors import join_names
from agmo_bench.judge import workload
from agmo_bench.judge.samples import harness_noise
from agmo_bench.judge.threshold import baseline_value, margin
from agmo_bench.model import PASSING, Baseline, Doubt, Evidence, Run, Verdict


def short_list(names: Sequence[str]) -> str:
    """Join the first three names for a message, and count the rest."""
    return join_names(names, 3)


def changed_workload(
    run: Run, reference: Run, verdicts: Sequence[Verdict], threshold: Decimal
) -> Iterator[Doubt]:
    """Doubt a run that did other work than the one that it is compared with."""
    settings = workload.changed_settings(run, reference)
    names = [change for change in workload.changed_names(verdicts) if change.reaches(threshold)]
    # A count in a name is often among the printed counts too, and would be listed twice.
    counts = names or workload.changed_counts(run, reference, verdicts)
    changes = [change.text for change in settings + counts if change.reaches(threshold)]
    if changes:
        yield Doubt(
            f"the workload changed: {short_list(changes)}",
            "If that is intended, make this run the baseline.",
            is_cleared_by_update=True,
        )
    if failures := workload.new_failures(verdicts):
        yield Doubt(
            f"a new metric shows failures: {short_list(failures)}",
            "Fix them or, if they are expected, make this run the baseline.",
            is_cleared_by_update=True,
        )


def unsuitable_baseline(run: Run, baseline: Baseline) -> Iterator[Doubt]:
    """Doubt a baseline that is from another repository, or that holds another statistic."""
    address = baseline.about.forge
    if address and address == run.evidence.foreign_baseline:
        yield Doubt(
            f"the baseline is from another repository ({address})",
            "Give this repository a folder of its own with --project.",
        )
    if run.about.statistic != baseline.about.statistic:
        yield Doubt(
            "an imported mean is compared with a median, which is often lower",
            "Take the baseline from a live run.",
            is_cleared_by_update=not run.about.statistic,
        )


def stale_baseline(losses: Sequence[str]) -> Iterator[Doubt]:
    """Doubt a baseline that is so much worse than recent runs that it hides a regression.

    `losses` names each metric that passed, but is worse than in each of the last five runs.
    """
    if losses:
        names = short_list(losses)
        yield Doubt(
            f"this run passes the baseline, but is worse than in the last five runs: {names}",
            "Make a recent good run the baseline.",
        )


def unchecked_limits(rows: Sequence[str]) -> Iterator[Doubt]:
    """Doubt a run that has no metric for these rows, each of which sets a Limit."""
    if rows:
        yield Doubt(
            f"this run has no {short_list(rows)}, so that Limit was not checked",
            "Rename that row in the baseline, or delete it.",
        )


def slower_old_code(names: Sequence[str], is_machine_busier: bool) -> Iterator[Doubt]:
    """Doubt an OK from pairs in which the old code is slower too.

    `names` are the metrics that passed in pairs, although both sides are worse than the baseline.
    """
    if not names:
        return
    reason = f"the old code is also worse than its baseline in {short_list(names)}"
    if is_machine_busier:
        yield Doubt(
            f"{reason}, on a busier or slower machine",
            "Run it again when the machine is idle.",
        )
    else:
        yield Doubt(
            f"{reason}, for a cause outside the commits",
            "If no server, dependency or data has changed, make this run the baseline.",
            is_cleared_by_update=True,
        )


def unreliable_values(verdicts: Sequence[Verdict], evidence: Evidence) -> Iterator[Doubt]:
    """Doubt the metrics that passed with a value that cannot be trusted."""
    passing = [verdict for verdict in verdicts if verdict.status in PASSING]
    rare = [verdict.name for verdict in passing if _is_missing_from_most_runs(verdict, evidence)]
    negative = [verdict.name for verdict in passing if _is_newly_negative_time(verdict)]
    noisy = [verdict.name for verdict in passing if _is_too_noisy_for_one_run(verdict, evidence)]
    if rare:
        yield Doubt(
            f"most runs did not print {short_list(rare)}",
            "Make the command print it every time.",
        )
    if negative:
        yield Doubt(
            f"a time is negative: {short_list(negative)}",
            "Fix the benchmark: it may print a negative time when it fails.",
        )
    if noisy:
        yield Doubt(
            f"the samples of {short_list(noisy)} span more than the threshold",
            "Measure more: leave out --no-confirm or --runs 1, or raise --budget.",
        )


def _is_missing_from_most_runs(verdict: Verdict, evidence: Evidence) -> bool:
    return 0 < len(verdict.metric.samples) < evidence.runs_of(verdict.metric) / 2


def _is_newly_negative_time(verdict: Verdict) -> bool:
    old = baseline_value(verdict) or 0
    return verdict.metric.kind == "time" and verdict.metric.value < 0 <= old


def _is_too_noisy_for_one_run(verdict: Verdict, evidence: Evidence) -> bool:
    """Whether only the threshold judged a metric whose harness noise exceeds that threshold."""
    old = baseline_value(verdict)
    if verdict.grounds != "threshold" or verdict.threshold is None or not old:
        return False
    noise = harness_noise(verdict.metric, evidence) * abs(verdict.metric.value) / 100
    return noise > margin(verdict.threshold, Fraction(old), verdict.metric.unit)
