"""Show a ranking, for `ab` and `compare` alike."""

from agmo_bench.cli.call import OK, Call, exit_code
from agmo_bench.context import Context
from agmo_bench.judge.ranking import RankingResult
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.report.json_report import comparison_document
from agmo_bench.report.ranking import ranking_report, sides_fields
from agmo_bench.report.terminal import report_text
from agmo_bench.settings.options import Options


def conclude(call: Call, ranked: RankingResult, options: Options, context: Context) -> int:
    """Print the report, and give the exit code: that of a run for two sides, and 0 for more."""
    console = call.console
    report = ranking_report(context.place.title, ranked, options.gate.strict)
    call.reports.conclude(options, report)
    console.warn(*report.warnings)
    if console.as_json:
        best = ranked.ranking.best_first[0].measured.run
        comparison = ranked.comparison or compare_runs(best, None)
        note = ranked.note or comparison.run.path
        document = comparison_document(comparison, context.place, note, console.warnings)
        if ranked.comparison is None:
            document |= {"status": "ranked", "doubts": list(report.warnings)}
        console.print_json(document | {"sides": sides_fields(ranked.ranking)})
    else:
        console.print(report_text(report))
    if report.error:
        console.error(report.error)
    return exit_code(ranked.comparison, options.gate) if ranked.comparison else OK
