"""Which trials a request means, and which of them the store already holds.

Nothing is reused unasked, and nothing that an edit could have changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from agmo_bench.errors import BenchError, WrongUsage, did_you_mean, listed
from agmo_bench.listener import Listener
from agmo_bench.report.figures import counted
from agmo_bench.rows.matching import matches_any
from agmo_bench.settings.names import checked_name
from agmo_bench.suites.endpoints import command_or_endpoint
from agmo_bench.suites.inputs import SuiteFiles, changed_files, logs_in
from agmo_bench.suites.loading import variant_of
from agmo_bench.suites.model import Case, Endpoint, Suite, Trial, Variant
from agmo_bench.suites.skills import refuse_installed_copies, with_skills
from agmo_bench.suites.trials import TrialJob

MOST_ROUNDS = 5  # where no repeats are given


@dataclass(frozen=True)
class SuiteRequest:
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


def in_groups(jobs: Sequence[TrialJob]) -> list[list[TrialJob]]:
    """Group the jobs that run at the same moment.

    Every case gets its first repeat before any gets a second, so a run that stops early is
    balanced.
    """

    def turn(job: TrialJob) -> tuple[int, str, str]:
        return round_of(job.number, job.case), job.case.name, job.variant.name

    ordered = sorted(jobs, key=lambda job: turn(job)[0])
    return [list(group) for _, group in groupby(ordered, turn)]


def round_of(number: int, case: Case) -> int:
    """The round, from 1, that a trial belongs to."""
    return (number - 1) // case.concurrent + 1


class TrialPlan(NamedTuple):
    cases: list[Case]
    variants: list[Variant]
    jobs: list[TrialJob]  # of the first `rounds`
    reused: list[Trial]
    rounds: int
    most_rounds: int  # more follow until the run is settled

    def jobs_of(self, round_number: int) -> list[TrialJob]:
        return [
            TrialJob(case, variant, (round_number - 1) * case.concurrent + copy + 1)
            for case in self.cases
            for variant in self.variants
            for copy in range(case.concurrent)
        ]

    @property
    def most_trials(self) -> int:
        """How many may be run."""
        new = sum(not job.stored for job in self.jobs)
        return new + (self.most_rounds - self.rounds) * len(self.jobs_of(1))


def _cases(suite: Suite, request: SuiteRequest) -> list[Case]:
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
                f"The suite has no {what} {glob!r}.{did_you_mean(glob, known)} It has: "
                f"{', '.join(known) or 'none'}."
            )
        chosen = [case for case in chosen if not globs or matches_any(names[case.name], globs)]
    if not chosen:
        raise WrongUsage(
            "No case is both in that --category and named by --case. Give one of the two."
        )
    return chosen


def _variants(suite: Suite, request: SuiteRequest, stored: Sequence[Trial]) -> list[Variant]:
    # An answer can be graded again without the command that gave it, but that command is never run
    # from the store.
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
                f"The suite has no variant {name!r}.{did_you_mean(name, known)} Define one with "
                f"--variant '{name}=CMD'."
            )
        commands[name] = command_or_endpoint(command, suite.path) or known[name]
    if not commands:
        raise WrongUsage(
            "The suite has no variant. Add one to suite.md, or give it here: --variant 'mine=CMD'."
        )
    return [
        with_skills(suite, variant_of(suite, name, command)) for name, command in commands.items()
    ]


def _warn_of_unseen_files(jobs: Sequence[TrialJob], listener: Listener) -> None:
    blind = (
        job
        for job in jobs
        if isinstance(job.variant.command, Endpoint) and job.case.files and not job.stored
    )
    if job := next(blind, None):
        listener.warn(
            f"The model {job.variant.name} is sent only the prompt, "
            "and cannot see the files of cases such as "
            f"{job.case.name}. Put what it needs in the prompt."
        )


class _Stored:
    """A batch's trials, beside the suite as it is now."""

    def __init__(self, trials: Sequence[Trial], suite: Suite, files: SuiteFiles) -> None:
        self.by_slot = {trial.slot: trial for trial in trials}
        self.suite = suite
        self.files = files
        self.logs = logs_in([trial.inputs for trial in trials])
        self.grader_logs = logs_in([trial.grader_inputs for trial in trials])

    def edits_since(self, trial: Trial, case: Case, variant: Variant | None) -> list[str]:
        """Name what has changed that the answer depends on.

        Without a variant, only the case counts.
        """
        if trial.question != case.question:
            return [f"the case {case.name}"]
        if variant is None:
            return []
        if trial.variant_version != variant.version:
            return [f"the variant {variant.name}"]
        return changed_files(trial.inputs, self.files.of_variant(variant).digests(), self.logs)

    def is_graded_alike(self, trial: Trial, case: Case) -> bool:
        if not trial.grade or trial.grade.rules != self.suite.rules_of(case):
            return False
        now = self.files.of_graders(case).digests()
        return not changed_files(trial.grader_inputs, now, self.grader_logs)


def _first_rounds(
    suite: Suite, request: SuiteRequest, cases: Sequence[Case], stored: Sequence[Trial]
) -> tuple[int, int]:
    """Say how many rounds are certain, and how many there may be."""
    by_name = {case.name: case for case in cases}
    ours = (trial for trial in stored if trial.case.name in by_name)
    made = max((round_of(trial.number, by_name[trial.case.name]) for trial in ours), default=1)
    if request.regrade and not request.resume:
        return request.repeats or made, request.repeats or made
    if repeats := request.repeats or suite.repeats:
        return repeats, repeats
    return made, max(made, MOST_ROUNDS)


def _check(suite: Suite, plan: TrialPlan, listener: Listener) -> None:
    if not plan.jobs and not plan.reused:
        raise BenchError(
            "No stored trial fits this selection, so there is nothing to grade again. "
            "Run it without --regrade."
        )
    if any(job.stored and job.stored.was_masked for job in plan.jobs):
        listener.warn("Some stored answers had a secret masked, and are graded as they are stored.")
    _warn_of_unseen_files(plan.jobs, listener)
    for variant in plan.variants:
        if variant.name == suite.control and plan.most_trials:
            refuse_installed_copies(suite, variant, plan.variants)


def plan_trials(
    suite: Suite,
    request: SuiteRequest,
    trials: Sequence[Trial],
    files: SuiteFiles,
    listener: Listener,
) -> TrialPlan:
    """Decide what to run, what to grade again and what to reuse. `trials` are the stored ones."""
    cases = _cases(suite, request)
    variants = _variants(suite, request, trials)
    plan = TrialPlan(cases, variants, [], [], *_first_rounds(suite, request, cases, trials))
    stored = _Stored(trials, suite, files)
    may_run = request.resume or not request.regrade
    outdated = []
    for job in (job for number in range(plan.rounds) for job in plan.jobs_of(number + 1)):
        trial = stored.by_slot.get((job.case.name, job.variant.name, job.number))
        edits = trial and stored.edits_since(trial, job.case, job.variant if may_run else None)
        if edits:
            outdated.append(edits[0])
        if trial is None or edits or (trial.error and may_run):
            if may_run:
                plan.jobs.append(job)
        elif trial.error or (not request.regrade and stored.is_graded_alike(trial, job.case)):
            plan.reused.append(replace(trial, case=job.case.tag))
        else:
            plan.jobs.append(job._replace(stored=trial))
    if outdated:
        what = listed(sorted(set(outdated)), 5)
        count = counted(len(outdated), "stored trial")
        listener.warn(f"{count} cannot be used, as {what} changed since.")
    _check(suite, plan, listener)
    return plan
