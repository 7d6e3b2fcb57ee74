"""A benchmark's command for each combination of the values of --each."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from agmo_bench.errors import WrongUsage
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import PLACEHOLDER, filled


class Combination(NamedTuple):
    label: str  # such as "n=100 python=3.13"; empty without --each
    benchmark: Benchmark  # with these values filled in


def _values_by_name(benchmark: Benchmark) -> dict[str, list[str]]:
    parts = (parameter.partition("=") for parameter in benchmark.each)
    return {name: listed.split(",") for name, _, listed in parts}


def check_parameters(benchmark: Benchmark, commands: Sequence[str] = ()) -> None:
    """Refuse a parameter that changes nothing. `commands` stand in for the benchmark's own."""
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


def _with_values(benchmark: Benchmark, values: Mapping[str, str]) -> Benchmark:
    file = benchmark.file
    return benchmark._replace(
        each=(),
        command=filled(benchmark.command, values),
        setup=benchmark.setup and filled(benchmark.setup, values),
        prepare=benchmark.prepare and filled(benchmark.prepare, values),
        file=file and PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), file),
    )


def combinations(benchmark: Benchmark) -> list[Combination]:
    """List them in the order given. Without --each, the benchmark itself is the only one."""
    if not benchmark.each:
        return [Combination("", benchmark)]
    by_name = _values_by_name(benchmark)
    found = []
    for chosen in itertools.product(*by_name.values()):
        values = dict(zip(by_name, chosen, strict=True))
        label = " ".join(f"{name}={value}" for name, value in values.items())
        found.append(Combination(label, _with_values(benchmark, values)))
    return found


def all_commands(benchmark: Benchmark) -> str:
    """Give all the shell text that a measurement runs, to look for names in."""
    every = (one.benchmark for one in combinations(benchmark))
    return "\n".join(f"{one.command}\n{one.prepare or ''}" for one in every)
