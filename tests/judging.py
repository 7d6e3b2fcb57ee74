"""Runs and baselines that are built in memory, for the tests of the judge."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from agmo_bench.judge.recent_runs import EarlierRuns
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Baseline, Evidence, Limit, Metric, Rule, Run, Threshold
from agmo_bench.units import Amount, median
from agmo_bench.vault.format.sources import as_baseline

OLD_COMMIT = "a" * 40
NEW_COMMIT = "b" * 40
START = datetime(2026, 1, 1, tzinfo=UTC)
OFF = Rule(threshold="off")


def metric(*values, name="t", unit="ms", better="lower", **fields):
    """A metric with these samples, whose value is their median."""
    samples = tuple(map(Decimal, values))
    return Metric(name, median(samples), unit, better, samples=samples, **fields)


def steady(value, **fields):
    """A metric that had one value in three runs."""
    return metric(value, value, value, **fields)


def run(*metrics, method="samples", runs=None, **fields):
    """A run of the new code. Unless `runs` is given, each sample comes from a run of its own."""
    evidence = Evidence(method, runs or len(metrics[0].samples))
    fields = {"host": "desk", "cpu": "one", "commit": NEW_COMMIT} | fields
    return Run(metrics, evidence=evidence, **fields)


def paired(new, *old_metrics, **fields):
    """Give a run an old side."""
    reference = Baseline(old_metrics, **{"commit": OLD_COMMIT} | fields)
    return new.with_evidence(reference=reference)


def baseline(*metrics, **fields):
    """A baseline that was measured on the old code."""
    return as_baseline(run(*metrics, **{"commit": OLD_COMMIT, "started": START} | fields))


def earlier(*values, **fields):
    """Runs on the main line, one a day since the baseline."""
    runs = [
        run(metric(value, **fields), started=START + timedelta(day))
        for day, value in enumerate(values, start=1)
    ]
    return EarlierRuns(runs, runs)


def at_most(value, unit="ms"):
    return Rule(limit=Limit("≤", Amount(Decimal(value), unit)))


def by_amount(value, unit="ms"):
    return Rule(threshold=Threshold(amount=Amount(Decimal(value), unit)))


def verdict(*arguments, **options):
    """The verdict on a run's first metric."""
    return compare_runs(*arguments, **options).verdicts[0]


def statuses(*arguments, **options):
    return {one.name: one.status for one in compare_runs(*arguments, **options).verdicts}


def doubts(*arguments, **options):
    return [doubt.reason for doubt in compare_runs(*arguments, **options).doubts]
