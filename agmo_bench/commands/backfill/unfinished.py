"""Keep the samples of commits that an interrupt left unfinished, so that a backfill can resume.

They go in the cache, since losing them only means measuring again.
"""

import hashlib
import os
import time
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.measure.installs import versions
from agmo_bench.measure.revisions import carried_paths, require_repository
from agmo_bench.measure.sampler import Sample
from agmo_bench.measure.scripts import named_files
from agmo_bench.model import Direction, Metric
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import possible_file_names
from agmo_bench.system import machine
from agmo_bench.vault.cache import Cache

_MAX_AGE_SECONDS = 24 * 3600


class UnfinishedSamples:
    """The cached samples of one benchmark, by commit id."""

    def __init__(self, benchmark: Benchmark, context: Context) -> None:
        self.benchmark = benchmark
        self.context = context
        self.cache = Cache(context.place)

    def take(self) -> dict[str, list[Sample]]:
        """Return the stored samples unless they are too old, and remove them from the cache."""
        key = self._key()
        stored_at, stored = self.cache.get([key]).get(key, (0, {}))
        if not stored or time.time() - stored_at > _MAX_AGE_SECONDS:
            return {}
        self.keep({})
        samples_by_commit = {}
        for commit_id, encoded_samples in stored.items():
            samples_by_commit[commit_id] = [_decode_sample(rows) for rows in encoded_samples]
        return samples_by_commit

    def keep(self, samples_by_commit: Mapping[str, Sequence[Sample]]) -> None:
        """Store samples in place of any earlier ones."""
        stored = {}
        for commit_id, samples in samples_by_commit.items():
            stored[commit_id] = [_encode_sample(sample) for sample in samples]
        self.cache.put({self._key(): (time.time(), stored)})

    def _key(self) -> str:
        """Return a cache key that changes with the options, the input files and the machine."""
        file_versions = sorted(versions(self._input_files()).items())
        identity = (
            self.context.place.folder,
            Path.cwd(),
            self.benchmark,
            machine.host(),
            os.get_exec_path(),
            file_versions,
        )
        return f"backfill {hashlib.sha256(ascii(identity).encode()).hexdigest()}"

    def _input_files(self) -> list[Path]:
        """List today's files that samples depend on: scripts, carried files and the baseline."""
        benchmark = self.benchmark
        top = require_repository(self.context)
        script_names = filter(os.path.isfile, possible_file_names(benchmark.command))
        scripts = [Path(name).absolute() for name in script_names]
        copied = [
            top / name for name in (*named_files(benchmark, top), *carried_paths(benchmark, top))
        ]
        copied_folders = []
        for path in copied:
            copied_folders += [Path(folder) for folder, _, _ in os.walk(path)]
        return [*scripts, *copied, *copied_folders, self.context.place.baseline]


def _encode_sample(sample: Sample) -> list[list[str | None]]:
    """Turn a sample into JSON data, with one row for each metric."""
    rows = []
    for metric in sample.metrics:
        floor = None if metric.floor is None else str(metric.floor)
        rows.append([metric.name, str(metric.value), metric.unit, metric.better, floor])
    return rows


def _decode_sample(rows: Sequence[tuple[str, str, str, Direction, str | None]]) -> Sample:
    metrics = []
    for name, value, unit, better, floor_text in rows:
        floor = None if floor_text is None else Decimal(floor_text)
        metrics.append(Metric(name, Decimal(value), unit, better, floor=floor))
    return Sample(tuple(metrics))
