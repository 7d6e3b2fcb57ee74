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

    PATH is a suite's folder, or an agent's or a skill's definition, whose metadata is then checked. Exits 1 on a fault.
    """
    from agmo_bench.report.figures import counted
    from agmo_bench.suites.definitions import definition_at, read_definition
    from agmo_bench.suites.fields import Findings
    from agmo_bench.suites.loading import read_suite
    from agmo_bench.suites.probes import weak_cases

    findings = Findings()
    what = ""
    if definition := definition_at(path):
        what = f"the definition of {read_definition(definition, findings).name}"
    elif suite := read_suite(path, findings):
        what = f"{counted(len(suite.cases), 'case')} and {counted(len(suite.variants), 'variant')}"
        call.console.warn(*weak_cases(suite))
    call.console.warn(*map(str, findings.warnings))
    for error in findings.errors:
        call.console.error(str(error))
    call.console.print(
        f"{counted(len(findings.errors), 'fault')}." if findings.errors else f"No fault in {what}."
    )
    faults = [
        {"file": str(error.path.absolute()), "line": error.line, "message": error.problem}
        for error in findings.errors
    ]
    outcome = {"status": "error", "error": str(findings.errors[0])} if faults else {"status": "ok"}
    call.console.print_fields(**outcome, faults=faults, warnings=call.console.warnings)
    return FAILED if findings.errors else OK
