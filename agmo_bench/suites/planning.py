"""Which trials a request means, and which of them the store already holds. Nothing is reused unasked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from agmo_bench.errors import BenchError, WrongUsage, did_you_mean
from agmo_bench.listener import Listener
from agmo_bench.report.figures import counted
from agmo_bench.rows.matching import matches_any
from agmo_bench.settings.names import checked_name
from agmo_bench.suites.endpoints import command_or_endpoint
from agmo_bench.suites.loading import variant_of
from agmo_bench.suites.model import Case, Endpoint, Suite, Trial, Variant
from agmo_bench.suites.skills import refuse_installed_copies, with_skills
from agmo_bench.suites.trials import Job


@dataclass(frozen=True)
class Request:
    variant: Sequence[str] = ()
    category: Sequence[str] = ()
    case: Sequence[str] = ()
    repeats: int | None = None
    jobs: int = 1
    timeout: float | None = None
    max_cost: float | None = None
    resume: bool = False
    regrade: bool = False
    trials: str | None = None
    shell: str | None = None
    threshold: Decimal | None = None
    message: str | None = None
    verbose: bool = False


class Plan(NamedTuple):
    cases: list[Case]
    variants: list[Variant]
    groups: list[list[Job]]  # the jobs of one run at the same moment
    reused: list[Trial]

    @property
    def jobs(self) -> list[Job]:
        return [job for group in self.groups for job in group]


def _cases(suite: Suite, request: Request) -> list[Case]:
    chosen = list(suite.cases)
    for what, globs, names in (
        (
            "category",
            request.category,
            {case.name: case.tag.category or "" for case in suite.cases},
        ),
        ("case", request.case, {case.name: case.name for case in suite.cases}),
    ):
        known = sorted(set(names.values()) - {""})
        for glob in (
            glob for glob in globs if not any(matches_any(name, [glob]) for name in known)
        ):
            raise WrongUsage(
                f"The suite has no {what} {glob!r}.{did_you_mean(glob, known)} It has: {', '.join(known) or 'none'}."
            )
        chosen = [case for case in chosen if not globs or matches_any(names[case.name], globs)]
    if not chosen:
        raise WrongUsage(
            "No case is both in that --category and named by --case. Give one of the two."
        )
    return chosen


def _variants(suite: Suite, request: Request, stored: Sequence[Trial]) -> list[Variant]:
    # An answer can be graded again without the command that gave it, but that command is never run from the store.
    known: dict[str, str | Endpoint] = {trial.variant: "" for trial in stored if not request.resume}
    known |= suite.variants
    commands = {} if request.variant else known
    for choice in request.variant:
        name, defines, command = choice.partition("=")
        name = checked_name(name.strip(), "The variant")
        if defines and not command.strip():
            raise WrongUsage(f"--variant {choice} has no command. Give it as NAME=CMD, in quotes.")
        if not defines and name not in known:
            raise WrongUsage(
                f"The suite has no variant {name!r}.{did_you_mean(name, known)} Define one with --variant '{name}=CMD'."
            )
        commands[name] = command_or_endpoint(command, suite.path) or known[name]
    if not commands:
        raise WrongUsage(
            "The suite has no variant. Add one to suite.md, or give it here: --variant 'mine=CMD'."
        )
    return [
        with_skills(suite, variant_of(suite, name, command)) for name, command in commands.items()
    ]


def _warn_of_unseen_files(jobs: Sequence[Job], listener: Listener) -> None:
    blind = (
        job
        for job in jobs
        if isinstance(job.variant.command, Endpoint) and job.case.files and not job.stored
    )
    if job := next(blind, None):
        listener.warn(
            f"The model {job.variant.name} is sent only the prompt, and cannot see the files of cases such as "
            f"{job.case.name}. Put what it needs in the prompt."
        )


def plan_trials(
    suite: Suite, request: Request, stored: Sequence[Trial], listener: Listener
) -> Plan:
    cases, variants = _cases(suite, request), _variants(suite, request, stored)
    may_run, by_slot = (
        request.resume or not request.regrade,
        {trial.slot: trial for trial in stored},
    )
    jobs, reused, outdated = [], [], []
    for case in cases:
        count = (request.repeats or suite.repeats) * case.concurrent
        if not may_run and not request.repeats:
            count = max((trial.number for trial in stored), default=0)
        for variant, number in (
            (variant, number) for variant in variants for number in range(1, count + 1)
        ):
            trial = by_slot.get((case.name, variant.name, number))
            if trial and (
                trial.question != case.question
                or (may_run and trial.variant_version != variant.version)
            ):
                outdated.append(trial)
                trial = None
            if trial is None or (trial.error and may_run):
                jobs += [Job(case, variant, number)] if may_run else []
            elif trial.error or (
                trial.grade and trial.grade.rules == suite.rules_of(case) and not request.regrade
            ):
                reused.append(replace(trial, case=case.tag))
            else:
                jobs.append(Job(case, variant, number, trial))
    if outdated:
        names = ", ".join(sorted({trial.case.name for trial in outdated}))
        listener.warn(
            f"{counted(len(outdated), 'stored trial')} of {names} cannot be used, as the prompt, files or command changed since."
        )
    if any(job.stored and job.stored.was_masked for job in jobs):
        listener.warn("Some stored answers had a secret masked, and are graded as they are stored.")
    _warn_of_unseen_files(jobs, listener)
    if control := next(
        (job.variant for job in jobs if job.variant.name == suite.control and not job.stored), None
    ):
        refuse_installed_copies(suite, control, variants)
    if not jobs and not reused:
        raise BenchError(
            "No stored trial fits this selection, so there is nothing to grade again. Run it without --regrade."
        )

    def turn(job: Job) -> tuple[int, str, str]:
        return (job.number - 1) // job.case.concurrent, job.case.name, job.variant.name

    # Every case gets its first repeat before any gets a second, so that a run which stops early is balanced.
    jobs.sort(key=lambda job: turn(job)[0])
    return Plan(cases, variants, [list(group) for _, group in groupby(jobs, turn)], reused)
