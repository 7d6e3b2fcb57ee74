"""hyperfine: the mean, under the command's name.

A run in which a command failed is refused, since a crash would pass for a fast run.
"""

from collections.abc import Iterator

from agmo_bench.errors import BenchError
from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.layout.grids import csv_cells
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import (
    apply_rules,
    json_figure,
    objects_with,
    text_figure,
    value_at,
)

_HEADING = r"Benchmark #?\d+: "
_RULES = [rf"{_HEADING}(?P<name>.+)", r"Time \((?:mean ± σ|abs ≡)\): +<time>(?: ±|  | *$)"]
_NOISE = (
    r"Range \(min|Summary$|[\d.]+ (?:± +[\d.]+ )?times (?:faster|slower)"
    r"|Relative speed|[\d.]+ ± +[\d.]+  "
)
_WARNING = r" +Warning: (?:Command took less|The first benchmarking run|Statistical outliers)"


def read(page: Page) -> Iterator[Figure]:
    """Read hyperfine's text, or its CSV."""
    # The warning is on stderr, so nothing says which of the commands it is about.
    if any(page.matching(r" *Warning: Ignoring non-zero exit code")):
        raise _failed_command_error("a command that ended with a non-zero exit code")
    yield from apply_rules(page, _RULES, block=_HEADING, noise=_NOISE)
    page.discard(_WARNING)
    for start, _ in page.matching("command,mean,stddev,median,user,"):
        rows = page.paragraph(start + 1)
        for index in rows:
            cells = csv_cells(page.text(index))
            if len(cells) > 1:
                yield from text_figure(cells[0], "time", cells[1], index, "s")
        page.claim(start, rows.stop)


def read_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `--export-json`."""
    for result in objects_with(value_at(document.data, "results"), "command", "mean", "stddev"):
        command = str(result["command"])
        _require_success(command, result.get("exit_codes"))
        yield from json_figure(command, "time", result["mean"], document, "s")


def _require_success(command: str, exit_codes: object) -> None:
    if not isinstance(exit_codes, list):
        return
    failed = [code for code in exit_codes if code != 0]
    if failed:
        ending = "a signal" if failed[0] is None else f"exit code {failed[0]}"
        share = f"{len(failed)} of {len(exit_codes)} runs"
        raise _failed_command_error(f"`{command}`, which failed in {share} with {ending}")


def _failed_command_error(what_was_timed: str) -> BenchError:
    return BenchError(
        f"hyperfine timed {what_was_timed}, so its times cannot be compared. Fix the command. "
        "If it is meant to fail, accept its exit code in place of --ignore-failure: "
        "`COMMAND || test $? = 1`."
    )
