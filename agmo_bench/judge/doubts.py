"""Doubts, which withhold OK from a run, and remarks, which leave its verdict sound."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction

from agmo_bench.errors import listed
from agmo_bench.judge import work
from agmo_bench.judge.samples import harness_noise
from agmo_bench.judge.threshold import baseline_value, margin
from agmo_bench.masking import may_hide
from agmo_bench.model import PASSING, Baseline, Doubt, Run, Verdict

_MOST_NAMED = 3
_ACCEPT = "If that is intended, make this run the baseline."


def _named(names: Sequence[str]) -> str:
    return listed(names, _MOST_NAMED)


def other_work(
    run: Run, other: Run, verdicts: Sequence[Verdict], threshold: Decimal
) -> Iterator[Doubt]:
    """Doubt a run that did other work than the one that it is compared with."""
    counts = work.changed_names(verdicts) or work.changed_counts(run, other, verdicts)
    differences = [*work.changed_settings(run, other), *counts]
    moved = [difference.text for difference in differences if difference.reaches(threshold)]
    if moved:
        yield Doubt(f"other work was done: {_named(moved)}", _ACCEPT, True)
    failures = work.new_failures(verdicts)
    if failures:
        action = "Mend them or, if they are expected, make this run the baseline."
        yield Doubt(f"a new metric shows failures: {_named(failures)}", action, True)


def unfit_baseline(run: Run, baseline: Baseline) -> Iterator[Doubt]:
    """Doubt a baseline whose values are no measure for this run."""
    address = baseline.about.forge
    if address and address == run.evidence.foreign_baseline:
        yield Doubt(
            f"the baseline is from another repository ({address})",
            "Give this one a folder of its own with --project.",
        )
    if run.about.statistic != baseline.about.statistic:
        yield Doubt(
            "an imported mean is compared with a median, which is often lower",
            "Take the baseline from a live run.",
            is_cleared_by_update=not run.about.statistic,
        )


def stale_baseline(losses: Sequence[str]) -> Iterator[Doubt]:
    """Doubt a baseline that recent runs have left behind.

    `losses` names each metric that is worse than in each of the last five runs.
    """
    if losses:
        yield Doubt(
            f"the baseline lets pass what is worse than in the last five runs: {_named(losses)}",
            "Make a recent good run the baseline.",
        )


def unchecked_limits(rows: Sequence[str]) -> Iterator[Doubt]:
    if rows:
        yield Doubt(
            f"this run has no {_named(rows)}, so that Limit was not checked",
            "Rename that row in the baseline, or delete it.",
        )


def unsound_values(run: Run, verdicts: Sequence[Verdict]) -> Iterator[Doubt]:
    """Doubt the values that passed and cannot be believed."""
    passing = [verdict for verdict in verdicts if verdict.status in PASSING]
    runs_of = run.evidence.runs_of
    rare = [one.name for one in passing if 0 < len(one.metric.samples) < runs_of(one.metric) / 2]
    if rare:
        yield Doubt(
            f"most runs did not print {_named(rare)}",
            "Make the command print it every time.",
        )
    negative = [one.name for one in passing if _has_turned_negative(one)]
    if negative:
        yield Doubt(
            f"a time is negative: {_named(negative)}",
            "Mend the benchmark, which may print that for a failure.",
        )
    noisy = [one.name for one in passing if _is_too_noisy_for_one_run(one, run)]
    if noisy:
        yield Doubt(
            f"the samples of {_named(noisy)} span more than the threshold",
            "Measure more, as a plain `run` does.",
        )


def _has_turned_negative(verdict: Verdict) -> bool:
    then = baseline_value(verdict) or 0
    return verdict.metric.kind == "time" and verdict.metric.value < 0 <= then


def _is_too_noisy_for_one_run(verdict: Verdict, run: Run) -> bool:
    then = baseline_value(verdict)
    if verdict.grounds != "threshold" or verdict.threshold is None or not then:
        return False
    noise = harness_noise(verdict.metric, run.evidence) * abs(verdict.metric.value) / 100
    return noise > margin(verdict.threshold, Fraction(then), verdict.metric.unit)


def slower_old_code(names: Sequence[str], is_busier: bool) -> Iterator[Doubt]:
    """Doubt an OK where the old code is slower too.

    `names` are the metrics that pairs cleared, while both sides are worse than the baseline.
    """
    if not names:
        return
    reason = f"the old code is also worse than its baseline in {_named(names)}"
    if is_busier:
        yield Doubt(
            f"{reason}, on a busier or slower machine", "Run it again when the machine is idle."
        )
    else:
        action = "If no server, dependency or data has changed, make this run the baseline."
        yield Doubt(f"{reason}, for a cause outside the commits", action, True)


def remarks_on_conditions(run: Run, baseline: Baseline) -> Iterator[str]:
    """Name what differs from the baseline's run, where its stored values were used."""
    if run.cpu and baseline.cpu and run.cpu != baseline.cpu and not run.counted:
        yield (
            f"The baseline was measured on another CPU ({baseline.cpu}; this run: {run.cpu}). "
            "Keep a baseline for each kind of machine with --project or --name."
        )
    now = run.about.interpreter
    then = baseline.about.interpreter
    if now and then and now != then:
        yield (
            f"The baseline was measured with another interpreter ({then}; this run: {now}), so "
            "the figures may differ for that reason alone. --paired runs the old and new code "
            "with the same one."
        )
    if run.command and baseline.command and not _is_one_command(run.command, baseline.command):
        yield (
            f"The baseline came from another command ({baseline.command}). "
            "If this is a different benchmark, give it its own baseline with --name."
        )


def _is_one_command(*commands: str) -> bool:
    one, other = (" ".join(command.split()) for command in commands)
    return may_hide(one, other) or may_hide(other, one)


def remarks_on_work(
    run: Run, baseline: Run, verdicts: Sequence[Verdict], doubts: Sequence[Doubt]
) -> Iterator[str]:
    """Name the changed settings and counts that no doubt names."""
    doubted = " ".join(doubt.reason for doubt in doubts)
    names = [one.text for one in work.changed_names(verdicts) if one.text not in doubted]
    if names:
        yield f"Compared although a count in the name changed: {_named(names)}."
    settings = [one.text for one in work.changed_settings(run, baseline) if one.text not in doubted]
    if settings:
        yield (
            "A setting differs from the baseline's, and may move the figures by itself: "
            f"{listed(settings, 8)}."
        )


def remarks_on_swing(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Name the alarms without pairs that are no larger than the usual swing."""
    within = []
    for verdict in verdicts:
        is_unpaired_alarm = verdict.status == "regression" and verdict.grounds != "pairs"
        if is_unpaired_alarm and verdict.delta and abs(verdict.delta) <= (verdict.usual or 0):
            within.append(f"{verdict.name} ({float(verdict.usual or 0):.0f}%)")
    if within:
        yield f"The alarm is within the usual swing between recent runs: {_named(within)}."
