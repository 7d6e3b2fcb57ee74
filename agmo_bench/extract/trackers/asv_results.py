"""Reads asv's result files. Each holds one machine's results for one commit and environment."""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from agmo_bench.extract.layout.documents import json_amount
from agmo_bench.extract.naming import one_line
from agmo_bench.extract.pipeline import stored_results_as_metrics
from agmo_bench.extract.recorded import parse_moment
from agmo_bench.extract.tools import asv
from agmo_bench.model import Run
from agmo_bench.units import Amount, parse_number

# A result that failed is null, and one that was skipped is NaN.
_DECODER = json.JSONDecoder(parse_float=parse_number, parse_int=parse_number, parse_constant=str)
_UNITS = {"seconds": "s", "bytes": "B", "unit": ""}
_QUOTED = re.compile(r"u?'(?P<string>.*\S.*)'|<class '(?P<type>.+)'>")


class AsvResult(NamedTuple):
    """One result file as a run, with the benchmarks that were left out of it."""

    run: Run
    environment: str
    failed: list[str]  # a benchmark's name for each of its results that failed
    outdated: list[str]  # benchmarks whose code has changed since


def is_asv_result(text: str) -> bool:
    """Whether a text looks like one of asv's result files, without parsing it."""
    keys = ('"commit_hash"', '"results"', '"params"', '"date"', '"machine"')
    return text.lstrip().startswith("{") and all(key in text for key in keys)


def read_benchmarks(text: str) -> dict[str, dict[str, Any]]:
    """Read `benchmarks.json`, which has each benchmark's unit and the version of its code."""
    data = json.loads(text)
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    return {name: entry for name, entry in data.items() if isinstance(entry, dict)}


def read_asv_result(text: str, benchmarks: Mapping[str, Mapping[str, Any]]) -> AsvResult:
    """Read one of asv's result files. A damaged file raises ValueError."""
    try:
        return _make_result(_DECODER.decode(text), benchmarks)
    except KeyError as error:
        raise ValueError(f"it lacks {error}") from None
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"it is not laid out as asv writes it: {error}") from None


def _make_result(data: dict[str, Any], benchmarks: Mapping[str, Mapping[str, Any]]) -> AsvResult:
    figures = []
    failed = []
    outdated = []
    start_times = []
    for name, row in _result_rows(data):
        if started := parse_moment(row.get("started_at")):
            start_times.append(started)
        benchmark = benchmarks.get(name, {})
        if row.get("version") and benchmark.get("version") not in (None, row["version"]):
            outdated.append(name)
            continue
        unit = str(benchmark.get("unit", asv.unit_by_name(name)))
        for parameters, value in _values_by_parameters(row):
            if value is None:
                failed.append(name)
            elif isinstance(value, Decimal):
                amount = json_amount(value, _UNITS.get(unit, unit)) or Amount(value)
                figures.append(asv.make_figure(name, parameters, amount))
    committed = parse_moment(data["date"])
    machine = data["params"]
    if committed is None:
        raise ValueError("its date is not a date")
    # No commit is measured before it is made, whatever the machine's clock said.
    measured = max([committed, *start_times])
    run = Run(
        stored_results_as_metrics(figures, "asv"),
        measured,
        commit=one_line(data["commit_hash"]),
        committed=committed,
        host=one_line(machine["machine"]),
        cpu=one_line(str(machine.get("cpu") or "")) or None,
    )
    return AsvResult(run, one_line(_environment_name(data)), failed, outdated)


def _result_rows(data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each benchmark's name and results, under the column names of format version 2."""
    version = data.get("version", 1)
    if version not in (1, 2):
        raise ValueError(f"its format is version {version}, and only 1 and 2 are known")
    for name, row in data["results"].items():
        if version == 2:
            yield name, dict(zip(data["result_columns"], row, strict=False))
            continue
        stored_apart = {
            "version": data.get("benchmark_version", {}).get(name),
            "started_at": data.get("started_at", {}).get(name),
        }
        columns = row if isinstance(row, dict) else {"result": row}
        yield name, stored_apart | columns


def _values_by_parameters(row: dict[str, Any]) -> Iterator[tuple[list[str], object]]:
    """Yield each combination of a benchmark's parameters, with its value."""
    parameters = row.get("params") or ()
    combinations = list(itertools.product(*parameters))
    result = row.get("result")
    values = result if isinstance(result, list) else [result] * len(combinations)
    if len(values) != len(combinations):
        raise ValueError(
            f"a benchmark has {len(values)} results "
            f"for {len(combinations)} combinations of parameters"
        )
    for combination, value in zip(combinations, values, strict=True):
        yield [_as_printed(parameter) for parameter in combination], value


def _as_printed(parameter: str) -> str:
    """Spell a parameter as asv prints it. It stores the repr, and prints that without quotes."""
    if quoted := _QUOTED.fullmatch(parameter):
        parameter = quoted["string"] or quoted["type"]
    return parameter.replace("\n", " ").strip()


def _environment_name(data: dict[str, Any]) -> str:
    """Return the environment's name. The oldest files have none, so one is made for them."""
    name: str | None = data.get("env_name")
    if name:
        return name
    requirements = sorted(data.get("requirements", {}).items())
    packages = [f"{package}{version or ''}" for package, version in requirements]
    return "-".join([f"py{data['python']}", *packages])
