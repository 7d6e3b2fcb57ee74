"""Repeats of one side, whose measurements are given in advance."""

from unittest import mock

import pytest
from judging import metric

from agmo_bench.listener import Listener
from agmo_bench.measure.repeats import DifferentWork, Repeats
from agmo_bench.measure.side import Measurement, Side
from agmo_bench.model import Readout, Run
from agmo_bench.settings.options import Benchmark
from agmo_bench.system.process import FinishedProcess


def measured(value, rows_scanned=None, **fields):
    work = {} if rows_scanned is None else {"rows": str(rows_scanned)}
    return Measurement(
        (metric(value, **fields),), FinishedProcess(b"", b""), readout=Readout(work=work)
    )


def repeats_of(*measurements, rows=(), **options):
    context = mock.Mock(listener=Listener(), watcher=None)
    repeats = Repeats(Run(()), Side(Benchmark("true", **options)), context, rows)
    repeats.sampler.measure = iter(measurements).__next__
    return repeats


def is_kept(first, repeat, **options):
    try:
        repeats_of(first, repeat, **options).measure(2)
    except DifferentWork:
        return False
    return True


@pytest.mark.parametrize("first, repeat, expected", [
    pytest.param(measured(1000), measured(199), False, id="under a fifth of the time is left out"),
    pytest.param(measured(1000), measured(201), True, id="over a fifth is kept"),
    pytest.param(measured(10), measured(1), True, id="a saving of a few milliseconds is kept"),
    pytest.param(measured(1000, unit="kB"), measured(1, unit="kB"), True, id="a smaller size is kept"),
    pytest.param(measured(100, floor=200), measured(1), True, id="a time too small to judge is kept"),
    pytest.param(measured(9, 500), measured(9, 0), False, id="work that fell to zero is left out"),
    pytest.param(measured(9, 500), measured(9, 499), True, id="work that fell a little is kept"),
    pytest.param(measured(9, 0), measured(9, 0), True, id="work that was always zero is kept"),
])  # fmt: skip
def test_a_repeat(first, repeat, expected):
    assert is_kept(first, repeat) == expected


@pytest.mark.parametrize("repeat, row, expected", [
    pytest.param(100, metric(110), True, id="like the baseline, after a cold first run"),
    pytest.param(190, metric(800), False, id="with the baseline nearer to the first run"),
    pytest.param(10, metric(60), False, id="far below the baseline too"),
    pytest.param(100, metric("0.11", unit="B"), False, id="with a row that is no time"),
])  # fmt: skip
def test_the_baseline_tells_whether_a_much_faster_repeat_is_kept(repeat, row, expected):
    assert is_kept(measured(1000), measured(repeat), rows=[row]) == expected


def test_a_repeat_that_was_asked_for_is_always_kept():
    assert is_kept(measured(1000), measured(1), runs=2)


def test_warm_up_runs_are_discarded_and_made_only_once():
    repeats = repeats_of(*map(measured, (90, 10, 11, 12, 13)), warmup=1)
    repeats.measure(1)
    repeats.measure(3)
    assert repeats.result().metrics[0].samples == (10, 11, 12)
