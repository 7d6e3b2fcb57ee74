import os

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.console import is_interactive
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["parse output.txt --verbose"])
@click.argument("file", required=False, type=click.Path(allow_dash=True))
@options.guidance
@click.option(
    "-v",
    "--verbose",
    is_flag=True,
    help="Also show the output, with what each number was taken for.",
)
@options.flags("max_output")
@options.as_json
@with_call
def parse(call: Call, file: str | None, verbose: bool) -> None:
    """Show the metrics in a benchmark's output. Writes nothing.

    Reads FILE, or stdin. Each metric is shown with its source line, its reader and the reason for its direction.
    """
    from agmo_bench.errors import BenchError
    from agmo_bench.extract.account import marked_lines
    from agmo_bench.extract.guidance import Guidance
    from agmo_bench.extract.pipeline import extract
    from agmo_bench.masking import Secrets
    from agmo_bench.report.json_report import extraction_document
    from agmo_bench.report.terminal import account_report, extraction_report, left_out_report

    if file is None and is_interactive():
        raise click.UsageError("Name a file, or pipe the output in: ./bench.sh | agmo-bench parse")
    with click.open_file(file or "-", "rb") as source:
        data = source.read((most := call.flags.benchmark.max_output) + 1)
    if len(data) > most:
        raise BenchError(
            f"The input is larger than {most:,} bytes. Raise --max-output if that is meant."
        )
    secrets = Secrets(os.environ)
    found = extract(data, guidance=Guidance.of(call.flags.benchmark), secrets=secrets)
    call.console.warn(*found.warnings)
    if not call.console.as_json:
        rest = (
            account_report(marked_lines(found), secrets.mask)
            if verbose
            else left_out_report(found.left_out)
        )
        if report := extraction_report(found.metrics) + rest:
            call.console.print(report.strip("\n"))
    if not found.metrics:
        raise BenchError(
            "No metric was found, so `run` would time the command. "
            "Say where one is with --pattern NAME=REGEX."
        )
    if call.console.as_json:
        call.console.print_json(extraction_document(found.metrics, call.console.warnings))
