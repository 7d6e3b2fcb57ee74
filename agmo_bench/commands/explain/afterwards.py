"""--explain, after a run or a bisection.

What was found stands, even where it cannot be explained.
"""

from collections.abc import Sequence

from agmo_bench.commands.explain.job import explain_revisions
from agmo_bench.commands.explain.saving import save_explanation
from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.history.bisection import BisectResult
from agmo_bench.judge.explanation import Explanation
from agmo_bench.measure.revisions import repository
from agmo_bench.model import Comparison, Run, Verdict
from agmo_bench.report.next_steps import good_code
from agmo_bench.settings.options import Options
from agmo_bench.system import git


def _attempt(
    options: Options,
    good: str,
    bad: str | None,
    suspects: Sequence[Verdict],
    run: Run | None,
    context: Context,
) -> Explanation | None:
    context.say("Profiling both sides, to explain the regression.")
    try:
        good = git.resolve(good, repository(context))
        explanation = explain_revisions(
            options.benchmark, options.profiling, (good, bad), context, suspects
        )
        return (
            explanation if options.output.no_save else save_explanation(explanation, run, context)
        )
    except BenchError as error:
        context.warn(f"The regression was not explained. {error}")
        return None


def explain_run(comparison: Comparison, options: Options, context: Context) -> Explanation | None:
    for worst in comparison.having("regression")[:1]:
        source = good_code(comparison, worst)
        if good := source.snapshot or source.commit:
            return _attempt(
                options, good, None, comparison.having("regression"), comparison.run, context
            )
        context.warn(
            "The regression was not explained, as the baseline records no commit. "
            "Use `explain --good REV`."
        )
    return None


def explain_search(search: BisectResult, options: Options, context: Context) -> Explanation | None:
    """Against the parent of the first commit that may be bad."""
    bad = search.candidates[-1]
    suspects = [probe.worst for probe in search.probes if probe.commit == bad and probe.worst]
    return _attempt(options, f"{search.candidates[0]}^", bad, suspects, None, context)
