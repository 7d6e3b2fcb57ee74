"""Run only the benchmarks that are unsettled, and briefly, for as long as that measures the same."""

import json
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from agmo_bench.extract.tools.narrowing import BY_READER
from agmo_bench.measure.sampler import Sample, Selection, by_name, combined
from agmo_bench.model import Metric, Verdict
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import last_command
from agmo_bench.units import convert

# By what factor a value may lie outside those of the whole command.
_SLOWER_IF_BRIEF = Decimal("1.4")  # beyond it, start-up would dilute a change
_TIMING = Decimal(3)
_COUNT = Decimal("1.05")
_LONGEST_ARGUMENTS = 50_000  # characters
_BRIEF_SHARE = 0.15  # of a benchmark's full time, as an estimate
_ENOUGH_PAIRS = 12
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn")


def _with_package_script(words: Sequence[str], folder: Path) -> tuple[Sequence[str], list[str]]:
    """Resolve `npm run bench` to what it runs, and give what must stand before our arguments."""
    if not words or words[0] not in _SCRIPT_RUNNERS:
        return words, []
    name, *rest = [word for word in words[1:] if word not in ("run", "-s", "--silent")] or [""]
    with suppress(OSError, ValueError, KeyError, TypeError):
        script = json.loads((folder / "package.json").read_bytes())["scripts"][name]
        separator = ["--"] if words[0] == "npm" and "--" not in rest else []
        return [*last_command(script), *rest], separator
    return words, []


def _without_result_file(words: Sequence[str], file: str | None) -> list[str]:
    """Leave out the options that write --file, since that file is put back afterwards."""
    if not file:
        return list(words)
    kept = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if file not in (word.rpartition("=")[2], following) and word != "-rf":
            kept.append(word)
    return kept


def most_urgent(verdicts: Sequence[Verdict], pair_seconds: float, seconds_left: float) -> list[str]:
    """Name the metrics that look worst, as far as there is time for enough pairs of each.

    `pair_seconds` is what one pair of one metric takes.
    """
    names: list[str] = []
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.loss_pct):
        made = len(verdict.metric.samples) if verdict.grounds == "pairs" else 0
        seconds_left -= pair_seconds * max(_ENOUGH_PAIRS - made, 1)
        if names and seconds_left < 0:
            break
        names.append(verdict.name)
    return names


class Narrower:
    """Spells the commands that measure some of a harness's metrics."""

    def __init__(self, benchmark: Benchmark, whole: Sequence[Sample]) -> None:
        """`whole` are today's runs of the command as it is."""
        # Several result files could not be put back.
        is_unsafe = benchmark.shell or (benchmark.each and benchmark.file)
        typed = [] if is_unsafe else last_command(benchmark.command)
        words, self._separator = _with_package_script(typed, benchmark.cwd or Path())
        self._words = _without_result_file(words, benchmark.file)
        found = by_name([sample.metrics for sample in whole])
        self.whole = {name: combined(by_run) for name, by_run in found.items()}
        self._at_full_length: set[str] = set()

    def selections(self, names: Collection[str]) -> list[Selection]:
        """List the runs that together give these metrics. With none, the whole command runs."""
        slow = {self._benchmark_of(name) for name in self._at_full_length.intersection(names)}
        at_length = frozenset(name for name in names if self._benchmark_of(name) in slow)
        brief = frozenset(names) - at_length
        selections = []
        for group, is_brief in ((brief, True), (at_length, False)):
            selection = self._selection(group, is_brief) if group else None
            if group and selection is None:
                return []
            if selection:
                selections.append(selection)
        return selections

    def _benchmark_of(self, name: str) -> str:
        origin = self.whole[name].origin if name in self.whole else None
        return origin.benchmark if origin else ""

    def _selection(self, names: frozenset[str], is_brief: bool) -> Selection | None:
        benchmarks = sorted(set(map(self._benchmark_of, names)))
        if not self._words or "" in benchmarks:
            return None
        origins = [self.whole[name].origin for name in names]
        reader, *others = {origin.reader for origin in origins if origin}
        if others or reader not in BY_READER:
            return None
        arguments = BY_READER[reader](self._words, benchmarks)
        if arguments is None:
            return None
        shortening = arguments.shortening if is_brief else ()
        text = shlex.join([*self._separator, *arguments.selecting, *shortening])
        if len(text) > _LONGEST_ARGUMENTS:
            return None
        return Selection(text, {name: self.whole[name] for name in names}, bool(shortening))

    def is_distorted(self, narrowed: Metric, is_brief: bool) -> bool:
        """Whether a selection gives a metric other values than the whole command does."""
        whole = self.whole[narrowed.name]
        ours = [abs(sample) for sample in whole.samples]
        theirs = [abs(convert(sample, narrowed.unit, whole.unit)) for sample in narrowed.samples]
        above = below = _TIMING if whole.is_timing else _COUNT
        if is_brief and whole.is_timing:
            above, below = (
                (below, _SLOWER_IF_BRIEF) if whole.better == "higher" else (_SLOWER_IF_BRIEF, below)
            )
        return min(theirs) > above * max(ours) or min(ours) > below * max(theirs)

    def first_selections(
        self, verdicts: Sequence[Verdict], run_seconds: float, seconds_left: float
    ) -> list[Selection]:
        """Choose what pairs begin with, from the time that the whole command takes."""
        selections = self.selections([verdict.name for verdict in verdicts])
        if not selections:
            return []
        share = _BRIEF_SHARE if selections[0].is_brief else 1
        pair_seconds = 2 * share * run_seconds / len(self.whole)
        return self.selections(most_urgent(verdicts, pair_seconds, seconds_left))

    def give_full_length(self, names: Collection[str]) -> None:
        self._at_full_length.update(names)
