"""What `suite run` says before its results: the plan, and a line for each finished trial."""

import textwrap
from collections import Counter

from agmo_bench.masking import Secrets
from agmo_bench.report.abridge import abridged
from agmo_bench.report.formatting import format_dollars, format_seconds, format_share, pluralised
from agmo_bench.report.sections import Section, fitted_table
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.planning import TrialPlan
from agmo_bench.suites.store.trial_note import grade_lines, why_no_grade


def describe_plan(plan: TrialPlan) -> str:
    """Say what a plan does, as in "run 20 trials, reuse 4"."""
    new_count = len(plan.new_jobs)
    regrade_count = len(plan.jobs) - new_count
    parts = [f"run {pluralised(new_count, 'trial')}"]
    if regrade_count:
        parts.append(f"grade {regrade_count} again")
    if plan.reused:
        parts.append(f"reuse {len(plan.reused)}")
    if plan.max_trials > new_count:
        parts.append(f"and go on until the results are settled: {plan.max_trials} trials at most")
    return ", ".join(parts)


def plan_sections(suite: Suite, plan: TrialPlan, secrets: Secrets) -> list[Section]:
    """Return what --dry-run shows: the trials of each case, the commands, and a summary."""
    names = [variant.name for variant in plan.variants]
    new_trials = Counter((job.case.name, job.variant.name) for job in plan.new_jobs)
    rows = []
    for case in plan.cases:
        counts = [str(new_trials[case.name, name]) for name in names]
        rows.append([case.name, case.tag.category or "", *counts])

    commands = [(variant.name, variant.command) for variant in plan.variants]
    command_lines = []
    for name, command in (*commands, ("judge", suite.judge)):
        if command:
            command_lines.append(f"{name} $ {secrets.mask_command(suite.expand_command(command))}")
    return [
        fitted_table(("Case", "Category", *names), rows),
        Section(lines=command_lines),
        Section(lines=[f"This would {describe_plan(plan)}. Nothing was run."]),
    ]


def progress_line(trial: Trial, done: int, total: int, spent: float, verbose: bool) -> str:
    """Report a finished trial in one line. If verbose, its answer and its grade follow."""
    details = f", {format_share(trial.grade.score)}" if trial.grade else f" ({why_no_grade(trial)})"
    name = f"{trial.variant} on {trial.case.name} #{trial.number}"
    line = f"[{done}/{total}] {name}: {trial.outcome}{details}, {format_seconds(trial.seconds)}"
    if spent:
        line += f", {format_dollars(spent)} so far"
    if not verbose:
        return line

    lines = [line]
    if answer := abridged(trial.answer, 4000).strip():
        lines.append(textwrap.indent(answer, "  | ", predicate=lambda _: True))
    lines += [f"  {text}" for text in grade_lines(trial)]
    return "\n".join(lines)
