"""Expand --each into one benchmark for each combination of its values."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.errors import WrongUsage
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import PLACEHOLDER, fill_placeholders


class Combination(NamedTuple):
    """One value for each parameter."""

    label: str  # such as "n=100 python=3.13"; empty without --each
    benchmark: Benchmark  # with these values filled in


def _values_by_name(benchmark: Benchmark) -> dict[str, list[str]]:
    """Parse each `NAME=A,B` of --each."""
    values_by_name = {}
    for parameter in benchmark.each:
        name, _, values = parameter.partition("=")
        values_by_name[name] = values.split(",")
    return values_by_name


def check_parameters(benchmark: Benchmark, commands: Sequence[str] = ()) -> None:
    """Raise if a parameter is given twice, or is used by neither the benchmark nor `commands`."""
    names = _values_by_name(benchmark)
    if len(names) < len(benchmark.each):
        raise WrongUsage("--each is given twice for one name. List its values together: n=10,100.")
    texts = [*commands, benchmark.command, benchmark.prepare or ""]
    used = PLACEHOLDER.findall(" ".join(texts))
    for name in names:
        if name not in used:
            raise WrongUsage(
                f"--each gives values for {name}, but the command has no {{{name}}}. "
                "Put it where the value belongs."
            )


def _fill_in(benchmark: Benchmark, values: Mapping[str, str]) -> Benchmark:
    """Replace the placeholders in the benchmark's commands and in --file."""
    setup = benchmark.setup
    prepare = benchmark.prepare
    file = benchmark.file
    if file:  # a path is not shell text, so its values are not quoted
        file = PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), file)
    return benchmark._replace(
        each=(),
        command=fill_placeholders(benchmark.command, values),
        setup=fill_placeholders(setup, values) if setup else setup,
        prepare=fill_placeholders(prepare, values) if prepare else prepare,
        file=file,
    )


def combinations(benchmark: Benchmark) -> list[Combination]:
    """List the combinations in the order given. Without --each, the benchmark is the only one."""
    if not benchmark.each:
        return [Combination("", benchmark)]
    values_by_name = _values_by_name(benchmark)
    expanded = []
    for choice in itertools.product(*values_by_name.values()):
        values = dict(zip(values_by_name, choice, strict=True))
        label = " ".join(f"{name}={value}" for name, value in values.items())
        expanded.append(Combination(label, _fill_in(benchmark, values)))
    return expanded
