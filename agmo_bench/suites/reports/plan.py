"""What a suite is about to run, for its first message and for --dry-run."""

from collections import Counter

from agmo_bench.masking import Secrets
from agmo_bench.report.figures import counted
from agmo_bench.report.sections import Section, fitted
from agmo_bench.suites.model import Suite
from agmo_bench.suites.planning import TrialPlan


def work_of(plan: TrialPlan) -> str:
    """Say what a plan does, as in "run 20 trials, reuse 4"."""
    new = sum(not job.stored for job in plan.jobs)
    parts = [f"run {counted(new, 'trial')}"]
    if again := len(plan.jobs) - new:
        parts.append(f"grade {again} again")
    if plan.reused:
        parts.append(f"reuse {len(plan.reused)}")
    if plan.most_trials > new:
        parts.append(f"and go on until the results are settled: {plan.most_trials} trials at most")
    return ", ".join(parts)


def plan_sections(suite: Suite, plan: TrialPlan, secrets: Secrets) -> list[Section]:
    new = Counter((job.case.name, job.variant.name) for job in plan.jobs if not job.stored)
    rows = [
        [
            case.name,
            case.tag.category or "",
            *(str(new[case.name, one.name]) for one in plan.variants),
        ]
        for case in plan.cases
    ]
    commands = [*((one.name, one.command) for one in plan.variants), ("judge", suite.judge)]
    return [
        fitted(("Case", "Category", *(variant.name for variant in plan.variants)), rows),
        Section(
            lines=[
                f"{name} $ {secrets.mask_command(suite.expanded(text))}"
                for name, text in commands
                if text
            ]
        ),
        Section(lines=[f"This would {work_of(plan)}. Nothing was run."]),
    ]
