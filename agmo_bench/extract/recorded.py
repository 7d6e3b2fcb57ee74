"""What a saved output says of itself: when it was made, on which machine, and of which commit."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Any

from agmo_bench.extract.layout.documents import find_documents
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, records
from agmo_bench.masking import Secrets
from agmo_bench.model import Run

# Each fact's keys in pytest-benchmark, Google Benchmark, pyperf, iperf3, `go test -json`, fio and
# people's own scripts.
_STARTED = ("datetime", "context.date", "metadata.date", "start.timestamp.timesecs", "Time", "timestamp", "started_at", "date")  # fmt: skip
_COMMIT = ("commit_info.id", "metadata.commit_id", *(
    f"{parent}{key}" for parent in ("", "context.", "metadata.") for key in ("commit", "commit_hash", "git_commit", "git_sha")
))  # fmt: skip
_COMMITTED = ("commit_info.time", "metadata.commit_date")
_BRANCH = ("commit_info.branch", "metadata.commit_branch", "branch", "git_branch")
_HOST = ("machine_info.node", "context.host_name", "metadata.hostname")
_CPU = ("machine_info.cpu.brand_raw", "metadata.cpu_model_name")
_OLDER_FORMS = ("%Y/%m/%d-%H:%M:%S", "%m/%d/%y %H:%M:%S")  # Google Benchmark's
_EARLIEST = 10**9  # seconds since 1970; a smaller number counts from something else


def moment_of(value: object, zone: tzinfo | None = None) -> datetime | None:
    """Read a date with its time, or seconds or milliseconds since 1970.

    Text that names no zone is in `zone`, or in ours.
    """
    if isinstance(value, Decimal):
        seconds = value / 1000 if value > 100 * _EARLIEST else value
        return (
            datetime.fromtimestamp(float(seconds), UTC)
            if _EARLIEST / 10 < seconds < 10 * _EARLIEST
            else None
        )
    if not isinstance(value, str) or ":" not in value:
        return None
    for form in (None, *_OLDER_FORMS):
        with suppress(ValueError):
            moment = datetime.strptime(value, form) if form else datetime.fromisoformat(value)
            if 1970 < moment.year < 9999:
                return moment if moment.tzinfo else moment.replace(tzinfo=zone).astimezone(zone)
    return None


def recorded_run(output: bytes, secrets: Secrets) -> Run:
    """Read when, where and on which commit an output was made, as far as it says.

    It has no metrics.
    """
    page = Page([output], (), secrets.mask_all_but_words)
    documents = [document.data for document in find_documents(page)]
    documents += _pyperf_runs(documents)
    # Google Benchmark's console output opens with its date.
    documents += [
        {"date": page.lines[index - 2]}
        for index, _ in page.matching(r"Run on \(\d+ X ")
        if index > 1
    ]

    def values(paths: tuple[str, ...]) -> list[object]:
        return [
            value
            for path in paths
            for data in documents
            if (value := at(data, *path.split("."))) is not None
        ]

    def text(paths: tuple[str, ...], form: str = ".+") -> str | None:
        """Nothing where the output holds the results of several."""
        found = list(
            dict.fromkeys(v for v in values(paths) if isinstance(v, str) and re.fullmatch(form, v))
        )
        return secrets.mask(one_line(found[0])) if len(found) == 1 else None

    # pytest-benchmark's time is UTC, also where it does not say so.
    zone = UTC if values(("machine_info",)) else None
    commit = text(_COMMIT, r"[0-9a-f]{7,64}")
    return Run(
        (),
        next(filter(None, (moment_of(value, zone) for value in values(_STARTED))), None),
        commit=commit,
        committed=next(filter(None, map(moment_of, values(_COMMITTED))), None) if commit else None,
        branch=text(_BRANCH, r"(?!HEAD$)[^\s(]+") if commit else None,  # not `(detached head)`
        dirty=any(value is True for value in values(("commit_info.dirty", "dirty"))),
        host=text(_HOST),
        cpu=text(_CPU),
    )


def _pyperf_runs(documents: list[Any]) -> list[dict[str, Any]]:
    """pyperf dates each process that it starts."""
    benchmarks = [
        benchmark for data in documents for benchmark in records(at(data, "benchmarks"), "runs")
    ]
    return [run for benchmark in benchmarks for run in records(benchmark["runs"], "metadata")]
