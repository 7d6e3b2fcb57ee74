"""Report a ranking, for both `ab` and `compare`."""

from agmo_bench.cli.call import OK, Call, exit_code
from agmo_bench.context import Context
from agmo_bench.judge.ranking import RankingResult
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.report.json_report import comparison_document
from agmo_bench.report.ranking import ranking_report, sides_fields
from agmo_bench.report.terminal import report_text
from agmo_bench.settings.options import Options


def report_ranking(call: Call, result: RankingResult, settings: Options, context: Context) -> int:
    """Print the report, and return the exit code: that of a run for two sides, and 0 for more."""
    console = call.console
    report = ranking_report(context.place.title, result, settings.gate.strict)
    call.reports.conclude(settings, report)
    console.warn(*report.warnings)
    if console.as_json:
        # With more than two sides there is no comparison, so the metrics are the best side's.
        best_run = result.ranking.best_first[0].side.run
        comparison = result.comparison or compare_runs(best_run, None)
        note = result.note or comparison.run.path
        document = comparison_document(comparison, context.place, note, console.warnings)
        if result.comparison is None:
            document |= {"status": "ranked", "doubts": list(report.warnings)}
        console.print_json(document | {"sides": sides_fields(result.ranking)})
    else:
        console.print(report_text(report))
    if report.error:
        console.error(report.error)
    return exit_code(result.comparison, settings.gate) if result.comparison else OK
