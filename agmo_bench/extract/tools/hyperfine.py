"""hyperfine: the mean, under the command's name.

A run in which a command failed is refused: a crash is quick.
"""

from collections.abc import Iterator

from agmo_bench.errors import BenchError
from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, by_rules, figure, json_figure, records

_START = r"Benchmark #?\d+: "


def _refusal(what_happened: str) -> BenchError:
    return BenchError(
        f"hyperfine timed {what_happened}, so its times cannot be compared. Fix the command. "
        "If it is meant to fail, accept its exit code in place of --ignore-failure: "
        "`COMMAND || test $? = 1`."
    )


def read(page: Page) -> Iterator[Figure]:
    # The warning is on stderr, so nothing says which of the commands it is about.
    if any(page.matching(r" *Warning: Ignoring non-zero exit code")):
        raise _refusal("a command that ended with a non-zero exit code")
    rules = [rf"{_START}(?P<name>.+)", r"Time \((?:mean ± σ|abs ≡)\): +<time>(?: ±|  | *$)"]
    noise = r"Range \(min|Summary$|[\d.]+ (?:± +[\d.]+ )?times (?:faster|slower)|Relative speed|[\d.]+ ± +[\d.]+  "
    yield from by_rules(page, rules, block=_START, noise=noise)
    page.discard(
        r" +Warning: (?:Command took less|The first benchmarking run|Statistical outliers)"
    )
    for start, _ in page.matching("command,mean,stddev,median,user,"):
        rows = page.paragraph(start + 1)
        for index in rows:
            command, mean, *_ = [*csv_cells(page.text(index), ","), ""]
            yield from figure(command, "time", mean, index, "s")
        page.claim(start, rows.stop)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    for result in records(at(document.data, "results"), "command", "mean", "stddev"):
        codes = result.get("exit_codes")
        if isinstance(codes, list) and (failed := [code for code in codes if code != 0]):
            ending = "a signal" if failed[0] is None else f"exit code {failed[0]}"
            share = f"{len(failed)} of {len(codes)} runs"
            raise _refusal(f"`{result['command']}`, which failed in {share} with {ending}")
        yield from json_figure(str(result["command"]), "time", result["mean"], document, "s")
