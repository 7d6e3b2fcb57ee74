"""`agmo-bench run`: measure one benchmark, or all that agmo-bench.toml declares."""

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import (
    FAILED,
    INTERRUPTED,
    Call,
    ReportingCommand,
    require_command,
    with_call,
)
from agmo_bench.commands.run import run_benchmark
from agmo_bench.errors import BenchError, describe_error
from agmo_bench.model import OUTCOMES, Comparison
from agmo_bench.report.comparison import headline_of
from agmo_bench.report.terminal import table_text
from agmo_bench.settings.options import OPTIONS, Options


@click.command(
    cls=ReportingCommand,
    common=("run_all", "name", "threshold", "setup", "confirm", "explain", "message", "help"),
    examples=[
        'run "./bench.sh"',
        'run "./bench.sh" --explain',
        'run "./bench.sh" --paired-with origin/main --setup make',
    ],
)
@options.command
@options.flag("--all", "run_all", is_flag=True, help="Run every benchmark in agmo-bench.toml.")
@options.flags(*OPTIONS)
@options.as_json
@with_call
def run(call: Call) -> int:
    """Run a benchmark, save it, and compare it with the baseline.

    COMMAND is shell text in quotes, or a program and its arguments after --. The metrics are read
    from its output. If it prints none, the command itself is timed. If it fails, nothing is saved.

    The command is repeated until the verdict is clear, if necessary in turn with the baseline's
    commit.

    Add --no-confirm to run it only once, if it has side effects or costs money.
    """
    if not call.runs_all:
        code, _ = _run_one(call, call.options())
        return code
    if call.flags.benchmark.command or call.flags.where.name:
        raise click.UsageError(
            "--all runs what agmo-bench.toml declares, so it takes neither a command nor --name."
        )
    return _run_all(call)


def _run_one(call: Call, settings: Options) -> tuple[int, Comparison]:
    """Run and report one benchmark. Return its exit code and its result."""
    context = call.begin(settings)
    settings = require_command(settings)
    comparison = run_benchmark(settings, context)
    was_interrupted = comparison.run.evidence.obstacle == "interrupt"

    explanation = None
    extra_json = {}
    if settings.profiling.explain and not was_interrupted:
        # A plain run does not need the profilers.
        from agmo_bench.commands.explain.after_regression import explain_run
        from agmo_bench.report.explanation import causes_section, explanation_document

        explanation = explain_run(comparison, settings, context)
        if explanation:
            call.reports.add_causes(settings, causes_section(explanation))
            extra_json["explanation"] = explanation_document(explanation, explanation.warnings)

    code = call.conclude(comparison, settings, context, **extra_json)
    call.console.saved(comparison.run.path, settings.output.open)
    if explanation:
        call.console.print_explanation(explanation)
    if was_interrupted:
        code = INTERRUPTED
    return code, comparison


def _declared_benchmarks(call: Call) -> dict[str, Options]:
    """Return the options of each benchmark in the settings file, and add each to the reports."""
    benchmarks = {name: call.options(name) for name in call.surroundings.file.benchmarks}
    if not benchmarks:
        raise BenchError(
            "No benchmark is declared. Add [benchmarks.NAME] with a command to agmo-bench.toml; "
            "`agmo-bench init` starts one."
        )
    for settings in benchmarks.values():
        call.reports.expect(settings)
    for name, settings in benchmarks.items():
        if not settings.benchmark.command.strip():
            raise BenchError(
                f'[benchmarks.{name}] in agmo-bench.toml has no command. Add command = "...".'
            )
    return benchmarks


def _run_all(call: Call) -> int:
    """Run every declared benchmark, even after one fails, and print a table of the results."""
    call.context()  # so that a missing vault is one error, and not one for each benchmark
    console = call.console
    benchmarks = _declared_benchmarks(call)
    codes = set()
    statuses = set()
    rows = []
    with console.collecting_json() as documents:
        for name, settings in benchmarks.items():
            console.print_heading(name)
            try:
                code, comparison = _run_one(call, settings)
                statuses.add(comparison.status)
                rows.append([name, headline_of(comparison)])
            except (BenchError, OSError) as error:
                call.fail(describe_error(error))
                code = FAILED
                statuses.add("error")
                rows.append([name, "failed"])
            console.print("")
            codes.add(code)
            if code == INTERRUPTED:
                break

    console.print(table_text(("Benchmark", "Result"), rows))
    console.print_fields(status=min(statuses, key=OUTCOMES.index), runs=documents)
    if INTERRUPTED in codes:
        return INTERRUPTED
    return FAILED if FAILED in codes else max(codes)
