"""A suite's plan and its results in a terminal."""

from collections import Counter

from click import style

from agmo_bench.masking import mask_command
from agmo_bench.render.figures import counted
from agmo_bench.render.terminal import comparison_report, printable
from agmo_bench.suites.model import Suite
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.planning import Plan
from agmo_bench.suites.reports import sections
from agmo_bench.suites.reports.layout import Section

_COLOURS = {"USE": "green", "DON'T USE": "red", "NEUTRAL": None}


def plan_report(suite: Suite, plan: Plan) -> str:
    new = Counter((job.case.name, job.variant.name) for job in plan.jobs if not job.stored)
    rows = [
        [case.name, case.tag.category or "", *(str(new[case.name, one.name]) for one in plan.variants)]
        for case in plan.cases
    ]
    commands = [f"{one.name} $ {mask_command(suite.expanded(one.command))}" for one in plan.variants if one.command]
    commands += [f"judge $ {mask_command(suite.expanded(suite.judge))}"] if suite.judge else []
    again = len(plan.jobs) - new.total()
    stored = f", grade {again} again" * bool(again) + f", reuse {len(plan.reused)}" * bool(plan.reused)
    table = Section(("Case", "Category", *(variant.name for variant in plan.variants)), rows).terminal()
    return f"{table}\n\n{printable(chr(10).join(commands))}\n\nThis would run {counted(new.total(), 'trial')}{stored}. Nothing was run."


def suite_report(result: SuiteRun, name: str | None, verbose: bool) -> str:
    comparison, verdicts = result.comparison, []
    for advice in result.advice:
        line, warnings = sections.verdict_words(advice)
        verdicts.append(style(printable("; ⚠ ".join([line, *warnings])), fg=_COLOURS[advice.word], bold=True))
    if comparison.baseline:
        against_baseline = comparison_report(comparison, name)
    elif result.is_whole and not comparison.error:
        against_baseline = comparison_report(comparison, name).rpartition("\n\n")[2]
    else:
        against_baseline = ""
    parts = [
        sections.cases(result).terminal(),
        sections.negative_controls(result).terminal("Negative controls"),
        sections.checks(result, only_failed=not verbose).terminal(),
        sections.criteria(result).terminal(),
        sections.behaviour(result).terminal(),
        sections.targets(result).terminal(),
        sections.overview(result).terminal(),
        sections.effects(result).terminal(),
        "\n".join(verdicts),
        against_baseline,
        ""
        if result.is_whole or not comparison.run.path
        else "This is a part of the suite, so its note is kept outside the history.",
    ]
    return "\n" + "\n\n".join(filter(None, parts))
