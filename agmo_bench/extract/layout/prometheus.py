"""Reads the Prometheus text format."""

import re
from collections.abc import Iterator
from decimal import Decimal

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.units import Amount, parse_number

MARKERS = ("# TYPE ", '"} ')
_SAMPLE = re.compile(
    r"(?P<name>[a-zA-Z_:][\w:]*+)(?P<labels>\{.*\})? ++(?P<value>\S++)(?: \d{10,13})?"
)
_LABEL = re.compile(r'(\w{1,80})="((?:[^"\\]|\\.)*+)"')
# Client libraries add these metrics about their own process.
_RUNTIME_PREFIXES = ("go_", "python_", "promhttp_", "process_", "nodejs_", "jvm_")
_IGNORED_SUFFIXES = ("_bucket", "_created", "_info")
# These labels change from run to run, so they must stay out of a name.
_RUN_LABELS = {"instance", "job", "pid", "host", "hostname", "commit", "version", "run_id"}


def read(page: Page) -> Iterator[Figure]:
    """Yield a figure for each sample. A `_sum` and its `_count` together give one mean."""
    if page.markers.isdisjoint(MARKERS):
        return
    declared = {match[1] for _, match in page.matching(r"# TYPE (\S+) ")}
    page.discard(r"# (?:HELP|TYPE|UNIT|EOF)\b")
    sums: dict[tuple[str, tuple[str, ...]], Decimal] = {}
    for index, line in page.unclaimed_lines():
        sample = _SAMPLE.fullmatch(line)
        if not sample:
            continue
        name = sample["name"]
        family, _, suffix = name.rpartition("_")
        if not (sample["labels"] or name in declared or family in declared):
            continue
        page.claim(index)
        value = parse_number(sample["value"])
        if value is None or name.startswith(_RUNTIME_PREFIXES) or name.endswith(_IGNORED_SUFFIXES):
            continue
        case, quantile = _parse_labels(sample["labels"] or "")
        if suffix == "sum":
            sums[family, case] = value
        elif suffix == "count" and (family, case) in sums:
            if value:
                mean = Amount(sums[family, case] / value)
                yield Figure(f"{family} mean", mean, index, "pair", case)
        else:
            label = name if quantile is None else f"{name} p{float(quantile * 100):g}"
            yield Figure(label, Amount(value), index, "pair", case)


def _parse_labels(text: str) -> tuple[tuple[str, ...], Decimal | None]:
    """Return the case that a sample's labels name, and its quantile if it has one."""
    labels = {key: value for key, value in _LABEL.findall(text) if key not in _RUN_LABELS}
    quantile = parse_number(labels.pop("quantile", ""))
    case = (f"{key}={value}" if value[:1].isdigit() else value for key, value in labels.items())
    return tuple(case), quantile
