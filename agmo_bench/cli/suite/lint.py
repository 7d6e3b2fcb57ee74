"""`suite lint`: check a suite, or the definition of an agent or a skill."""

from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, OK, Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["suite lint review"])
@click.argument("path", type=click.Path(path_type=Path))
@options.as_json
@with_call
def lint(call: Call, path: Path) -> int:
    """Check a suite without running it.

    PATH is a suite's folder, or an agent's or a skill's definition, whose metadata is then checked.
    Exits 1 on a fault.
    """
    from agmo_bench.report.formatting import pluralised
    from agmo_bench.suites.authoring.weak_cases import weak_case_warnings
    from agmo_bench.suites.fields.settings import Findings
    from agmo_bench.suites.loading import read_suite
    from agmo_bench.suites.loading.definitions import find_definition, read_definition

    console = call.console
    findings = Findings()
    subject = ""
    if definition_file := find_definition(path):
        subject = f"the definition of {read_definition(definition_file, findings).name}"
    elif suite := read_suite(path, findings):
        cases = pluralised(len(suite.cases), "case")
        subject = f"{cases} and {pluralised(len(suite.variants), 'variant')}"
        console.warn(*weak_case_warnings(suite))
    console.warn(*map(str, findings.warnings))
    if not findings.errors:
        console.print(f"No fault in {subject}.")
        console.print_fields(status="ok", faults=[], warnings=console.warnings)
        return OK

    faults = []
    for error in findings.errors:
        console.error(str(error))
        file = str(error.path.absolute())
        faults.append({"file": file, "line": error.line, "message": error.problem})
    console.print(f"{pluralised(len(faults), 'fault')}.")
    first = str(findings.errors[0])
    console.print_fields(status="error", error=first, faults=faults, warnings=console.warnings)
    return FAILED
