"""`agmo-bench parse`: show the metrics that would be read from some output."""

import os

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.console import is_interactive
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.errors import BenchError
from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.marks import marked_lines
from agmo_bench.extract.pipeline import extract
from agmo_bench.masking import Secrets
from agmo_bench.report.json_report import extraction_document
from agmo_bench.report.terminal import annotated_output, extraction_report, left_out_report


@click.command(cls=GroupedCommand, examples=["parse output.txt --verbose"])
@click.argument("file", required=False, type=click.Path(allow_dash=True))
@options.metric_selection
@click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Also show the output, marked with how each number was read.",
)
@options.flags("max_output")
@options.as_json
@with_call
def parse(call: Call, file: str | None, verbose: bool) -> None:
    """Show the metrics in a benchmark's output. Saves nothing.

    The output is read from FILE, or from stdin. Each metric is shown with its line, the format that
    it was read as, and why lower or higher is taken to be better.
    """
    console = call.console
    data = _read_input(file, call.flags.benchmark.max_output)
    secrets = Secrets(os.environ)
    extraction = extract(data, guidance=Guidance.of(call.flags.benchmark), secrets=secrets)
    console.warn(*extraction.warnings)
    if not console.as_json:
        report = extraction_report(extraction.metrics)
        if verbose:
            report += annotated_output(marked_lines(extraction), secrets.mask)
        else:
            report += left_out_report(extraction.left_out)
        if report:
            console.print(report.strip("\n"))
    if not extraction.metrics:
        raise BenchError(
            "No metric was found, so `run` would time the command. "
            "Say where one is with --pattern NAME=REGEX."
        )
    if console.as_json:
        console.print_json(extraction_document(extraction.metrics, console.warnings))


def _read_input(file: str | None, max_bytes: int) -> bytes:
    """Read a file, or else stdin."""
    if file is None and is_interactive():
        raise click.UsageError("Name a file, or pipe the output in: ./bench.sh | agmo-bench parse")
    with click.open_file(file or "-", "rb") as source:
        data: bytes = source.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise BenchError(
            f"The input is larger than {max_bytes:,} bytes. To read it all, raise --max-output."
        )
    return data
