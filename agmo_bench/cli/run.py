from __future__ import annotations

from typing import TYPE_CHECKING

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import FAILED, INTERRUPTED, Call, ReportingCommand, with_call, with_command
from agmo_bench.settings.options import OPTIONS

if TYPE_CHECKING:
    from agmo_bench.model import Comparison
    from agmo_bench.settings.options import Options


@click.command(
    cls=ReportingCommand,
    short_help="Run a benchmark, save it, and judge it.",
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

    COMMAND is shell text in quotes, or a program and its arguments after --. Its metrics are read from what it prints;
    where it prints none, the command itself is timed. A command that fails saves nothing.

    The command is repeated until the verdict is sure, in turn with the baseline's commit if need be. Give one that has side
    effects or costs money --no-confirm.
    """
    if not call.runs_all:
        return _run_one(call, call.options(call.flags.where.name))[0]
    if call.flags.benchmark.command or call.flags.where.name:
        raise click.UsageError(
            "--all runs what agmo-bench.toml declares, so it takes neither a command nor --name."
        )
    return _run_all(call)


def _run_one(call: Call, chosen: Options) -> tuple[int, Comparison]:
    from agmo_bench.commands.run import run_benchmark

    context = call.begin(chosen)
    chosen = with_command(chosen)
    comparison = run_benchmark(chosen, context)
    explanation = None
    more_fields = {}
    was_interrupted = comparison.run.evidence.obstacle == "interrupt"
    if chosen.profiling.explain and not was_interrupted:
        from agmo_bench.commands.explain.afterwards import explain_run
        from agmo_bench.report.explanation import causes, explanation_document

        if explanation := explain_run(comparison, chosen, context):
            call.reports.add_causes(chosen, causes(explanation))
            more_fields = {"explanation": explanation_document(explanation, explanation.warnings)}
    code = call.conclude(comparison, chosen, context, **more_fields)
    call.console.saved(comparison.run.path, chosen.output.open)
    if explanation:
        call.console.explained(explanation)
    return INTERRUPTED if was_interrupted else code, comparison


def _declared(call: Call) -> dict[str, Options]:
    from agmo_bench.errors import BenchError

    benchmarks = {name: call.options(name) for name in call.surroundings.file.benchmarks}
    if not benchmarks:
        raise BenchError(
            "No benchmark is declared. Add [benchmarks.NAME] with a command to agmo-bench.toml; "
            "`agmo-bench init` starts one."
        )
    for chosen in benchmarks.values():
        call.reports.expect(chosen)
    for name, chosen in benchmarks.items():
        if not chosen.benchmark.command.strip():
            raise BenchError(
                f'[benchmarks.{name}] in agmo-bench.toml has no command. Add command = "...".'
            )
    return benchmarks


def _run_all(call: Call) -> int:
    from agmo_bench.errors import BenchError, describe
    from agmo_bench.model import OUTCOMES
    from agmo_bench.report.report import summary
    from agmo_bench.report.terminal import table

    call.context()  # a missing vault is one error, and not one for each benchmark
    console = call.console
    benchmarks = _declared(call)
    documents: list[object] = []
    codes = set()
    statuses = set()
    rows = []
    for name, chosen in benchmarks.items():
        console.held = documents
        console.warnings = []
        console.print(click.style(f"── {name} ──", bold=True))
        try:
            code, comparison = _run_one(call, chosen)
            status = comparison.status
            words = summary(comparison)
        except (BenchError, OSError) as error:
            call.fail(describe(error))
            code = FAILED
            status = "error"
            words = "failed"
        finally:
            console.held = None
        console.print("")
        codes.add(code)
        statuses.add(status)
        rows.append([name, words])
        if code == INTERRUPTED:
            break
    console.print(table(("Benchmark", "Result"), rows))
    worst = next(status for status in OUTCOMES if status in statuses)
    console.print_fields(status=worst, runs=documents)
    return FAILED if FAILED in codes and INTERRUPTED not in codes else max(codes)
