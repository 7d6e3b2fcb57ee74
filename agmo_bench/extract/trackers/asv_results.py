"""One file of an asv results folder: what one machine measured of one commit, in one environment."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.layout.documents import json_amount
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.pipeline import metrics_of
from agmo_bench.extract.recorded import moment_of
from agmo_bench.extract.tools import asv
from agmo_bench.model import Run
from agmo_bench.units import Amount, parse_number

# A result that failed is null, and one that was skipped is NaN.
_DECODER = json.JSONDecoder(parse_float=parse_number, parse_int=parse_number, parse_constant=str)
_UNITS = {"seconds": "s", "bytes": "B", "unit": ""}
_QUOTED = re.compile(r"u?'(.*\S.*)'|<class '(.+)'>")


class AsvResult(NamedTuple):
    run: Run
    environment: str
    failed: list[str]  # a benchmark's name for each of its results that failed
    outdated: list[str]  # benchmarks whose code has changed since


def is_asv_result(text: str) -> bool:
    keys = ('"commit_hash"', '"results"', '"params"', '"date"', '"machine"')
    return text.lstrip().startswith("{") and all(key in text for key in keys)


def read_benchmarks(text: str) -> dict[str, dict[str, Any]]:
    """Read `benchmarks.json`, which has each benchmark's unit and the version of its code."""
    data = json.loads(text)
    if not isinstance(data, dict):
        raise ValueError("it is no JSON object")
    return {name: entry for name, entry in data.items() if isinstance(entry, dict)}


def read_asv_result(text: str, benchmarks: Mapping[str, Mapping[str, Any]]) -> AsvResult:
    """Read one of asv's result files. A damaged file raises ValueError."""
    try:
        return _result(_DECODER.decode(text), benchmarks)
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is not laid out as asv writes it: {error}") from None


def _rows(data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Either format, under the column names of the second."""
    version = data.get("version", 1)
    if version not in (1, 2):
        raise ValueError(f"its format is version {version}, and only 1 and 2 are known")
    for name, row in data["results"].items():
        if version == 2:
            yield name, dict(zip(data["result_columns"], row, strict=False))
        else:
            beside = {
                "version": data.get("benchmark_version", {}).get(name),
                "started_at": data.get("started_at", {}).get(name),
            }
            yield name, beside | (row if isinstance(row, dict) else {"result": row})


def _as_printed(parameter: str) -> str:
    """asv stores a parameter's repr, and prints it without quotes."""
    quoted = _QUOTED.fullmatch(parameter)
    return (quoted[1] or quoted[2] if quoted else parameter).replace("\n", " ").strip()


def _values(row: dict[str, Any]) -> Iterator[tuple[list[str], object]]:
    cases = list(itertools.product(*row.get("params") or ()))
    result = row.get("result")
    values = result if isinstance(result, list) else [result] * len(cases)
    if len(values) != len(cases):
        raise ValueError(
            f"a benchmark has {len(values)} results for {len(cases)} combinations of parameters"
        )
    for case, value in zip(cases, values, strict=True):
        yield list(map(_as_printed, case)), value


def _result(data: dict[str, Any], benchmarks: Mapping[str, Mapping[str, Any]]) -> AsvResult:
    readings = []
    failed = []
    outdated = []
    starts: list[datetime] = []
    for name, row in _rows(data):
        starts += filter(None, [moment_of(row.get("started_at"))])
        benchmark = benchmarks.get(name, {})
        if row.get("version") and benchmark.get("version") not in (None, row["version"]):
            outdated.append(name)
            continue
        unit = str(benchmark.get("unit", asv.unit_by_name(name)))
        for parameters, value in _values(row):
            if value is None:
                failed.append(name)
            elif isinstance(value, Decimal):
                amount = json_amount(value, _UNITS.get(unit, unit)) or Amount(value)
                readings.append(asv.reading(name, parameters, amount))
    committed = moment_of(data["date"])
    machine = data["params"]
    if committed is None:
        raise ValueError("its date is not a date")
    run = Run(
        metrics_of(readings, "asv"),
        max(
            [committed, *starts]
        ),  # no commit is measured before it is made, whatever the machine's clock said
        commit=one_line(data["commit_hash"]),
        committed=committed,
        host=one_line(machine["machine"]),
        cpu=one_line(str(machine.get("cpu") or "")) or None,
    )
    return AsvResult(run, one_line(data.get("env_name") or _environment(data)), failed, outdated)


def _environment(data: dict[str, Any]) -> str:
    """The oldest files have no name for it."""
    requirements = sorted(data.get("requirements", {}).items())
    return "-".join(
        [f"py{data['python']}", *(f"{package}{version or ''}" for package, version in requirements)]
    )
