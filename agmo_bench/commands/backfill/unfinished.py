"""The repeats of commits that an interrupt left unfinished.

They are cached: without them they are measured again.
"""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.measure.outside import versions
from agmo_bench.measure.revisions import carried, repository
from agmo_bench.measure.sampler import Sample
from agmo_bench.measure.scripts import named_files
from agmo_bench.model import Direction, Metric
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in
from agmo_bench.system import machine
from agmo_bench.vault.cache import Cache

_FRESH_FOR = 24 * 3600  # seconds


class UnfinishedSamples:
    def __init__(self, benchmark: Benchmark, context: Context) -> None:
        self.benchmark = benchmark
        self.context = context
        self.cache = Cache(context.place)

    def _key(self) -> str:
        """Repeats count only for the same options, scripts, carried files and baseline, on the same
        machine.
        """
        benchmark = self.benchmark
        context = self.context
        top = repository(context)
        files_named = filter(os.path.isfile, names_in(benchmark.command))
        scripts = [Path(word).absolute() for word in files_named]
        brought = [top / name for name in (*named_files(benchmark, top), *carried(benchmark, top))]
        inside = [Path(folder) for path in brought for folder, _, _ in os.walk(path)]
        files = sorted(versions([*scripts, *brought, *inside, context.place.baseline]).items())
        identity = (
            context.place.folder,
            Path.cwd(),
            benchmark,
            machine.host(),
            os.get_exec_path(),
            files,
        )
        return f"backfill {hashlib.sha256(ascii(identity).encode()).hexdigest()}"

    def take(self) -> dict[str, list[Sample]]:
        """Give the stored repeats by commit, and forget them."""
        key = self._key()
        kept_at, stored = self.cache.get([key]).get(key, (0, {}))
        if not stored or time.time() - kept_at > _FRESH_FOR:
            return {}
        self.keep({})
        return {
            commit: [Sample(tuple(_metric(*row) for row in run)) for run in runs]
            for commit, runs in stored.items()
        }

    def keep(self, repeats: Mapping[str, Sequence[Sample]]) -> None:
        stored = {
            commit: [list(map(_row, run.metrics)) for run in runs]
            for commit, runs in repeats.items()
        }
        self.cache.put({self._key(): (time.time(), stored)})


def _row(metric: Metric) -> list[str | None]:
    floor = None if metric.floor is None else str(metric.floor)
    return [metric.name, str(metric.value), metric.unit, metric.better, floor]


def _metric(name: str, value: str, unit: str, better: Direction, floor: str | None) -> Metric:
    return Metric(
        name, Decimal(value), unit, better, floor=None if floor is None else Decimal(floor)
    )
