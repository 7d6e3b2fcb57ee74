"""Explain the regression that a run or a bisection found, as --explain asks.

If that fails, there is only a warning, and the result stands.
"""

from collections.abc import Sequence

from agmo_bench.commands.explain.job import explain_revisions
from agmo_bench.commands.explain.saving import save_explanation
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.history.bisection import BisectResult
from agmo_bench.judge.explanation import Explanation
from agmo_bench.measure.revisions import require_repository
from agmo_bench.model import Comparison, Run, Verdict
from agmo_bench.report.next_steps import good_code
from agmo_bench.settings.options import Options
from agmo_bench.system import git


def _explain_or_warn(
    options: Options,
    good: str,
    bad: str | None,
    regressions: Sequence[Verdict],
    run: Run | None,
    context: Context,
) -> Explanation | None:
    context.say("Profiling both sides, to explain the regression.")
    try:
        good = git.resolve(good, require_repository(context))
        explanation = explain_revisions(options, good, bad, regressions, context)
        if options.output.no_save:
            return explanation
        return save_explanation(explanation, run, context)
    except BenchError as error:
        context.warn(f"The regression was not explained. {error}")
        return None


def explain_run(comparison: Comparison, options: Options, context: Context) -> Explanation | None:
    """Profile the working tree against the code that the worst regression was judged against."""
    regressions = comparison.having("regression")
    if not regressions:
        return None
    source = good_code(comparison, regressions[0])
    good = source.snapshot or source.commit
    if not good:
        context.warn(
            "The regression was not explained, as the baseline records no commit. "
            "Use `explain --good REV`."
        )
        return None
    return _explain_or_warn(options, good, None, regressions, comparison.run, context)


def explain_bisection(
    search: BisectResult, options: Options, context: Context
) -> Explanation | None:
    """Profile a bisection's last candidate against the parent of its first."""
    good = f"{search.candidates[0]}^"
    bad = search.candidates[-1]
    regressions = [probe.worst for probe in search.probes if probe.commit == bad and probe.worst]
    return _explain_or_warn(options, good, bad, regressions, None, context)
