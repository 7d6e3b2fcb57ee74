"""Narrow a harness to its unsettled benchmarks, and shorten them, while that measures the same."""

import json
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from agmo_bench.extract.tools.narrowing import NARROWING_BY_READER
from agmo_bench.measure.sampler import Sample, Selection, group_by_name, median_metric
from agmo_bench.model import Metric, Verdict
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import last_command
from agmo_bench.units import convert

# The factors by which a narrowed run's values may lie outside those of the whole command.
_MAX_TIMING_FACTOR = Decimal(3)
_MAX_COUNT_FACTOR = Decimal("1.05")
_MAX_BRIEF_SLOWDOWN = Decimal("1.4")  # beyond it, start-up would dilute a change

_MAX_ARGUMENTS_LENGTH = 50_000  # characters
_BRIEF_SHARE = 0.15  # an estimate of a brief run's time, as a share of the full time
_ENOUGH_PAIRS = 12
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn")


def _resolve_package_script(words: Sequence[str], folder: Path) -> tuple[Sequence[str], list[str]]:
    """Return what `npm run bench` runs, and any `--` that must precede further arguments."""
    if not words or words[0] not in _SCRIPT_RUNNERS:
        return words, []
    operands = [word for word in words[1:] if word not in ("run", "-s", "--silent")]
    name = operands[0] if operands else ""
    arguments = operands[1:]
    with suppress(OSError, ValueError, KeyError, TypeError):
        script = json.loads((folder / "package.json").read_bytes())["scripts"][name]
        needs_separator = words[0] == "npm" and "--" not in arguments
        separator = ["--"] if needs_separator else []
        return [*last_command(script), *arguments], separator
    return words, []


def _without_result_file(words: Sequence[str], file: str | None) -> list[str]:
    """Leave out the options that write --file. They do no harm, since that file is restored."""
    if not file:
        return list(words)
    kept = []
    for word, next_word in zip(words, [*words[1:], ""], strict=False):
        names_file = word.rpartition("=")[2] == file or next_word == file
        if not names_file and word != "-rf":  # JMH's option for the file's format
            kept.append(word)
    return kept


def most_urgent(verdicts: Sequence[Verdict], pair_seconds: float, seconds_left: float) -> list[str]:
    """Name the metrics that look worst: as many as have time for enough pairs, and at least one.

    `pair_seconds` is what one pair of one metric takes.
    """
    names: list[str] = []
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.loss_pct):
        pairs_so_far = len(verdict.metric.samples) if verdict.grounds == "pairs" else 0
        seconds_left -= pair_seconds * max(_ENOUGH_PAIRS - pairs_so_far, 1)
        if names and seconds_left < 0:
            break
        names.append(verdict.name)
    return names


class Narrower:
    """Builds the selections that measure only some of a harness's metrics."""

    def __init__(self, benchmark: Benchmark, whole_samples: Sequence[Sample]) -> None:
        """`whole_samples` are the new side's runs of the command as it was typed."""
        # Only one result file can be restored after narrowed runs.
        has_several_files = benchmark.each and benchmark.file
        words: Sequence[str] = []
        if not benchmark.shell and not has_several_files:
            words = last_command(benchmark.command)
        words, self._separator = _resolve_package_script(words, benchmark.cwd or Path())
        self._words = _without_result_file(words, benchmark.file)
        grouped = group_by_name([sample.metrics for sample in whole_samples])
        self.whole_metrics = {name: median_metric(by_run) for name, by_run in grouped.items()}
        self._full_length_names: set[str] = set()

    def selections(self, names: Collection[str]) -> list[Selection]:
        """List the selections that together measure these metrics, or [] for the whole command."""
        unshortened = {self._benchmark_of(name) for name in self._full_length_names & set(names)}
        full_length = frozenset(name for name in names if self._benchmark_of(name) in unshortened)
        brief = frozenset(names) - full_length
        selections = []
        for group, is_brief in ((brief, True), (full_length, False)):
            if not group:
                continue
            selection = self._selection(group, is_brief)
            if selection is None:
                return []
            selections.append(selection)
        return selections

    def _benchmark_of(self, name: str) -> str:
        """Return the harness's own name for the benchmark that printed a metric, or ""."""
        metric = self.whole_metrics.get(name)
        return metric.origin.benchmark if metric and metric.origin else ""

    def _selection(self, names: frozenset[str], is_brief: bool) -> Selection | None:
        """Return one selection for these metrics, or None if the harness cannot be narrowed so."""
        benchmarks = sorted({self._benchmark_of(name) for name in names})
        if not self._words or "" in benchmarks:
            return None
        wanted = {name: self.whole_metrics[name] for name in names}
        reader, *others = {metric.origin.reader for metric in wanted.values() if metric.origin}
        if others or reader not in NARROWING_BY_READER:
            return None
        arguments = NARROWING_BY_READER[reader](self._words, benchmarks)
        if arguments is None:
            return None
        shortening = arguments.shortening if is_brief else ()
        text = shlex.join([*self._separator, *arguments.selecting, *shortening])
        if len(text) > _MAX_ARGUMENTS_LENGTH:
            return None
        return Selection(text, wanted, is_brief=bool(shortening))

    def is_distorted(self, narrowed: Metric, is_brief: bool) -> bool:
        """Return whether a metric's values in narrowed runs lie far from the whole command's."""
        whole = self.whole_metrics[narrowed.name]
        expected = [abs(sample) for sample in whole.samples]
        actual = [abs(convert(sample, narrowed.unit, whole.unit)) for sample in narrowed.samples]
        max_rise = max_fall = _MAX_TIMING_FACTOR if whole.is_timing else _MAX_COUNT_FACTOR
        if is_brief and whole.is_timing:
            if whole.better == "higher":
                max_fall = _MAX_BRIEF_SLOWDOWN
            else:
                max_rise = _MAX_BRIEF_SLOWDOWN
        is_too_high = min(actual) > max_rise * max(expected)
        is_too_low = min(expected) > max_fall * max(actual)
        return is_too_high or is_too_low

    def first_selections(
        self, verdicts: Sequence[Verdict], run_seconds: float, seconds_left: float
    ) -> list[Selection]:
        """Choose the selections that pairs begin with. `run_seconds` is one whole run's time."""
        selections = self.selections([verdict.name for verdict in verdicts])
        if not selections:
            return []
        share = _BRIEF_SHARE if selections[0].is_brief else 1
        pair_seconds = 2 * share * run_seconds / len(self.whole_metrics)
        return self.selections(most_urgent(verdicts, pair_seconds, seconds_left))

    def stop_shortening(self, names: Collection[str]) -> None:
        """Run the benchmarks of these metrics at their full length in later selections."""
        self._full_length_names.update(names)
