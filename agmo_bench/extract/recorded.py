"""Read what a saved output says about itself: its time, its machine and its commit."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Any

from agmo_bench.extract.layout.documents import find_documents
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import objects_with, value_at
from agmo_bench.masking import Secrets
from agmo_bench.model import Run

# Each fact's keys in pytest-benchmark, Google Benchmark, pyperf, iperf3, `go test -json`, fio and
# people's own scripts.
_STARTED = (
    "datetime", "context.date", "metadata.date", "start.timestamp.timesecs", "Time", "timestamp",
    "started_at", "date",
)  # fmt: skip
_COMMIT = (
    "commit_info.id", "metadata.commit_id",
    "commit", "commit_hash", "git_commit", "git_sha",
    "context.commit", "context.commit_hash", "context.git_commit", "context.git_sha",
    "metadata.commit", "metadata.commit_hash", "metadata.git_commit", "metadata.git_sha",
)  # fmt: skip
_COMMITTED = ("commit_info.time", "metadata.commit_date")
_BRANCH = ("commit_info.branch", "metadata.commit_branch", "branch", "git_branch")
_DIRTY = ("commit_info.dirty", "dirty")
_HOST = ("machine_info.node", "context.host_name", "metadata.hostname")
_CPU = ("machine_info.cpu.brand_raw", "metadata.cpu_model_name")

_BRANCH_NAME = r"(?!HEAD$)[^\s(]+"  # not `HEAD` or `(detached head)`
_OLDER_DATE_FORMATS = ("%Y/%m/%d-%H:%M:%S", "%m/%d/%y %H:%M:%S")  # Google Benchmark's
# Unix time from 1973 to 2286. A smaller number counts from something else.
_MIN_UNIX_SECONDS = 10**8
_MAX_UNIX_SECONDS = 10**10


def parse_moment(value: object, zone: tzinfo | None = None) -> datetime | None:
    """Parse a date with its time, or Unix time in seconds or milliseconds.

    Text that names no time zone is taken to be in `zone`, or else in the local one.
    """
    if isinstance(value, Decimal):
        seconds = value / 1000 if value > _MAX_UNIX_SECONDS else value
        if _MIN_UNIX_SECONDS < seconds < _MAX_UNIX_SECONDS:
            return datetime.fromtimestamp(float(seconds), UTC)
    if not isinstance(value, str) or ":" not in value:
        return None
    for form in (None, *_OLDER_DATE_FORMATS):
        with suppress(ValueError):
            moment = datetime.strptime(value, form) if form else datetime.fromisoformat(value)
            if 1970 < moment.year < 9999:
                return moment if moment.tzinfo else moment.replace(tzinfo=zone).astimezone(zone)
    return None


def recorded_run(output: bytes, secrets: Secrets) -> Run:
    """Return a run without metrics that says when, where and on which commit an output was made."""
    documents = _documents_in(Page([output], (), secrets.mask_all_but_words))

    def single_text(paths: tuple[str, ...], pattern: str = ".+") -> str | None:
        """Return the text under these keys, or None if several runs' results disagree on it."""
        texts = [value for value in _values_at(paths, documents) if isinstance(value, str)]
        fitting = {text for text in texts if re.fullmatch(pattern, text)}
        return secrets.mask(one_line(fitting.pop())) if len(fitting) == 1 else None

    # pytest-benchmark's time is UTC, even where it does not say so.
    zone = UTC if _values_at(("machine_info",), documents) else None
    commit = single_text(_COMMIT, r"[0-9a-f]{7,64}")
    return Run(
        (),
        _first_moment(_values_at(_STARTED, documents), zone),
        commit=commit,
        committed=_first_moment(_values_at(_COMMITTED, documents)) if commit else None,
        branch=single_text(_BRANCH, _BRANCH_NAME) if commit else None,
        dirty=any(value is True for value in _values_at(_DIRTY, documents)),
        host=single_text(_HOST),
        cpu=single_text(_CPU),
    )


def _documents_in(page: Page) -> list[Any]:
    """List the JSON objects that may hold facts about the run."""
    documents = [document.data for document in find_documents(page)]
    pyperf_runs = []  # pyperf dates each process that it starts
    for data in documents:
        for benchmark in objects_with(value_at(data, "benchmarks"), "runs"):
            pyperf_runs += objects_with(benchmark["runs"], "metadata")
    documents += pyperf_runs

    # Google Benchmark's console output opens with its date, two lines above this one.
    for index, _ in page.matching(r"Run on \(\d+ X "):
        if index > 1:
            documents.append({"date": page.lines[index - 2]})
    return documents


def _values_at(paths: Iterable[str], documents: list[Any]) -> list[object]:
    """List what the documents hold under dotted keys, in the order of the keys."""
    values = []
    for path in paths:
        for data in documents:
            value = value_at(data, *path.split("."))
            if value is not None:
                values.append(value)
    return values


def _first_moment(values: list[object], zone: tzinfo | None = None) -> datetime | None:
    for value in values:
        if moment := parse_moment(value, zone):
            return moment
    return None
