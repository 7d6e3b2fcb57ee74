"""The Prometheus text format."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.units import Amount, parse_number

MARKERS = ("# TYPE ", '"} ')
_SAMPLE = re.compile(r"([a-zA-Z_:][\w:]*+)(\{.*\})? ++(\S++)(?: \d{10,13})?")
_LABEL = re.compile(r'(\w{1,80})="((?:[^"\\]|\\.)*+)"')
_OF_THE_PROCESS = ("go_", "python_", "promhttp_", "process_", "nodejs_", "jvm_")
_OF_THE_RUN = {"instance", "job", "pid", "host", "hostname", "commit", "version", "run_id"}


def read(page: Page) -> Iterator[Figure]:
    if page.markers.isdisjoint(MARKERS):
        return
    declared = {match[1] for _, match in page.matching(r"# TYPE (\S+) ")}
    page.discard(r"# (?:HELP|TYPE|UNIT|EOF)\b")
    sums: dict[tuple[str, tuple[str, ...]], Amount] = {}
    for index, line in page.free():
        sample = _SAMPLE.fullmatch(line)
        if not sample or not (
            sample[2] or sample[1] in declared or sample[1].rpartition("_")[0] in declared
        ):
            continue
        page.claim(index)
        name = sample[1]
        value = parse_number(sample[3])
        if (
            value is None
            or name.startswith(_OF_THE_PROCESS)
            or name.endswith(("_bucket", "_created", "_info"))
        ):
            continue
        labels = {
            key: text for key, text in _LABEL.findall(sample[2] or "") if key not in _OF_THE_RUN
        }
        quantile = parse_number(labels.pop("quantile", ""))
        case = tuple(
            f"{key}={text}" if text[:1].isdigit() else text for key, text in labels.items()
        )
        family, _, suffix = name.rpartition("_")
        if suffix == "sum":
            sums[family, case] = Amount(value)
        elif suffix == "count" and (family, case) in sums:
            if value:
                yield Figure(
                    f"{family} mean", Amount(sums[family, case].value / value), index, "pair", case
                )
        else:
            label = name if quantile is None else f"{name} p{float(quantile * 100):g}"
            yield Figure(label, Amount(value), index, "pair", case)
