"""Decide which trials a request means, and which of them are already stored.

A stored trial is reused only on request, and never if an edit could have changed it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError, WrongUsage, did_you_mean, join_names
from agmo_bench.listener import Listener
from agmo_bench.report.formatting import pluralised
from agmo_bench.rows.matching import matches_any
from agmo_bench.settings.names import checked_name
from agmo_bench.suites.inputs import SuiteFiles, changed_files, output_files
from agmo_bench.suites.loading.endpoints import parse_command_or_endpoint
from agmo_bench.suites.loading.folders import variant_files
from agmo_bench.suites.model import Case, Endpoint, Suite, Trial, Variant, fingerprint
from agmo_bench.suites.skills import refuse_installed_copies, with_skills_in_prompt
from agmo_bench.suites.workspace import file_digests

MAX_ROUNDS = 5  # if no number of repeats is given


@dataclass(frozen=True)
class SuiteRequest:
    """The options of `suite run`."""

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

    @property
    def only_regrades(self) -> bool:
        """Whether no variant may be run."""
        return self.regrade and not self.resume


class TrialJob(NamedTuple):
    """One trial to run and grade, or only to grade."""

    case: Case
    variant: Variant
    number: int
    stored: Trial | None = None  # an answer that needs only grading
    save_grade: bool = True  # False for a baseline's trials, which stay as they are

    @property
    def files(self) -> dict[str, Path]:
        """The files of the trial's workspace. The variant's replace the case's."""
        return {**self.case.files, **self.variant.files}


class TrialPlan(NamedTuple):
    """What a run will do. In one round, each variant answers each case once."""

    cases: list[Case]
    variants: list[Variant]
    jobs: list[TrialJob]  # of the first rounds
    reused: list[Trial]
    first_rounds: int  # these are always run
    max_rounds: int  # more rounds follow until the results are settled

    def jobs_of_round(self, round_number: int) -> list[TrialJob]:
        """Return all jobs of one round. The first round is 1."""
        jobs = []
        for case in self.cases:
            first = (round_number - 1) * case.concurrent + 1
            numbers = range(first, first + case.concurrent)
            for variant in self.variants:
                jobs += [TrialJob(case, variant, number) for number in numbers]
        return jobs

    @property
    def new_jobs(self) -> list[TrialJob]:
        """The jobs of the first rounds that run a variant, and do not only grade."""
        return [job for job in self.jobs if not job.stored]

    @property
    def max_trials(self) -> int:
        """How many trials will be run if the results never settle."""
        later_rounds = self.max_rounds - self.first_rounds
        return len(self.new_jobs) + later_rounds * len(self.jobs_of_round(1))


def _round_of(trial_number: int, case: Case) -> int:
    return (trial_number - 1) // case.concurrent + 1


def concurrent_groups(jobs: Sequence[TrialJob]) -> list[list[TrialJob]]:
    """Group the jobs that must run at the same moment, in the order of their rounds.

    Every case gets its first repeat before any gets a second, so a run that stops early is
    balanced.
    """

    def round_of_job(job: TrialJob) -> int:
        return _round_of(job.number, job.case)

    def group_key(job: TrialJob) -> tuple[int, str, str]:
        return round_of_job(job), job.case.name, job.variant.name

    ordered = sorted(jobs, key=round_of_job)
    return [list(group) for _, group in groupby(ordered, group_key)]


def _matching_cases(
    suite: Suite, globs: Sequence[str], noun: str, name_of: Callable[[Case], str]
) -> set[str]:
    """Name the cases that the globs select, or all if there are none. Each glob must match one."""
    known = sorted({name_of(case) for case in suite.cases} - {""})
    for glob in globs:
        if not any(matches_any(name, [glob]) for name in known):
            raise WrongUsage(
                f"The suite has no {noun} {glob!r}.{did_you_mean(glob, known)} "
                f"It has: {', '.join(known) or 'none'}."
            )
    return {case.name for case in suite.cases if not globs or matches_any(name_of(case), globs)}


def _select_cases(suite: Suite, request: SuiteRequest) -> list[Case]:
    by_category = _matching_cases(
        suite, request.category, "category", lambda case: case.tag.category or ""
    )
    by_name = _matching_cases(suite, request.case, "case", lambda case: case.name)
    selected = by_category & by_name
    if not selected:
        raise WrongUsage("No case matches both --category and --case. Give only one of the two.")
    return [case for case in suite.cases if case.name in selected]


def _select_variants(suite: Suite, request: SuiteRequest, stored: Sequence[Trial]) -> list[Variant]:
    known: dict[str, str | Endpoint] = {}
    if not request.resume:
        # A stored answer can be graded again without its command. A stored command is never run.
        known |= {trial.variant: "" for trial in stored}
    known |= suite.variants

    commands = {} if request.variant else known
    for option in request.variant:
        name, equals_sign, command = option.partition("=")
        name = checked_name(name.strip(), "The variant")
        if equals_sign and not command.strip():
            raise WrongUsage(f"--variant {option} has no command. Give it as NAME=CMD, in quotes.")
        if equals_sign:
            commands[name] = parse_command_or_endpoint(command, suite.path)
        elif name in known:
            commands[name] = known[name]
        else:
            raise WrongUsage(
                f"The suite has no variant {name!r}.{did_you_mean(name, known)} "
                f"Define one with --variant '{name}=CMD'."
            )
    if not commands:
        raise WrongUsage(
            "The suite has no variant. Add one to suite.md, or give it here: --variant 'mine=CMD'."
        )
    return [_build_variant(suite, name, command) for name, command in commands.items()]


def _build_variant(suite: Suite, name: str, command: str | Endpoint) -> Variant:
    files = variant_files(suite.path, name)
    version = fingerprint(command, file_digests(files))
    return with_skills_in_prompt(suite, Variant(name, command, files, version))


def _count_rounds(
    suite: Suite, request: SuiteRequest, cases: Sequence[Case], stored: Sequence[Trial]
) -> tuple[int, int]:
    """Return how many rounds there will be at least, and at most."""
    by_name = {case.name: case for case in cases}
    stored_rounds = 1
    for trial in stored:
        if case := by_name.get(trial.case.name):
            stored_rounds = max(stored_rounds, _round_of(trial.number, case))

    if request.only_regrades:
        rounds = request.repeats or stored_rounds
        return rounds, rounds
    if repeats := request.repeats or suite.repeats:
        return repeats, repeats
    return stored_rounds, max(stored_rounds, MAX_ROUNDS)


class _StoredTrials:
    """A batch's trials, compared with the suite as it is today."""

    def __init__(self, trials: Sequence[Trial], suite: Suite, files: SuiteFiles) -> None:
        self._by_identity = {trial.identity: trial for trial in trials}
        self._suite = suite
        self._files = files
        self._variant_outputs = output_files([trial.inputs for trial in trials])
        self._grader_outputs = output_files([trial.grader_inputs for trial in trials])

    def find(self, job: TrialJob) -> Trial | None:
        """Return the stored trial of a job's case, variant and number."""
        return self._by_identity.get((job.case.name, job.variant.name, job.number))

    def first_edit_since(self, trial: Trial, job: TrialJob, ignore_variant: bool) -> str | None:
        """Name something that the trial's answer depends on and that has changed."""
        if trial.question != job.case.question:
            return f"the case {job.case.name}"
        if ignore_variant:
            return None
        if trial.variant_version != job.variant.version:
            return f"the variant {job.variant.name}"
        current = self._files.of_variant(job.variant).digests()
        changed = changed_files(trial.inputs, current, self._variant_outputs)
        return changed[0] if changed else None

    def has_current_grade(self, trial: Trial, case: Case) -> bool:
        """Return whether the trial was graded by today's rules and today's grader files."""
        if not trial.grade or trial.grade.rules != self._suite.grading_rules(case):
            return False
        current = self._files.of_graders(case).digests()
        return not changed_files(trial.grader_inputs, current, self._grader_outputs)


def plan_trials(
    suite: Suite,
    request: SuiteRequest,
    stored_trials: Sequence[Trial],
    files: SuiteFiles,
    listener: Listener,
) -> TrialPlan:
    """Decide what to run, what to grade again and what to reuse."""
    cases = _select_cases(suite, request)
    variants = _select_variants(suite, request, stored_trials)
    first_rounds, max_rounds = _count_rounds(suite, request, cases, stored_trials)
    plan = TrialPlan(cases, variants, [], [], first_rounds, max_rounds)
    wanted = []
    for round_number in range(1, first_rounds + 1):
        wanted += plan.jobs_of_round(round_number)

    stored = _StoredTrials(stored_trials, suite, files)
    may_run = not request.only_regrades
    edits = []  # one for each stored trial that is out of date
    for job in wanted:
        trial = stored.find(job)
        edit = stored.first_edit_since(trial, job, ignore_variant=not may_run) if trial else None
        if edit:
            edits.append(edit)
        if trial is None or edit or (trial.error and may_run):
            if may_run:
                plan.jobs.append(job)
        elif trial.error or (not request.regrade and stored.has_current_grade(trial, job.case)):
            plan.reused.append(replace(trial, case=job.case.tag))
        else:
            plan.jobs.append(job._replace(stored=trial))

    if edits:
        count = pluralised(len(edits), "stored trial")
        listener.warn(
            f"{count} cannot be used, as {join_names(sorted(set(edits)), 5)} changed since."
        )
    _check_plan(suite, plan, listener)
    return plan


def _check_plan(suite: Suite, plan: TrialPlan, listener: Listener) -> None:
    """Raise for a plan that is empty or could not test its skill, and warn of lesser problems."""
    if not plan.jobs and not plan.reused:
        raise BenchError(
            "No stored trial fits this selection, so there is nothing to grade again. "
            "Run it without --regrade."
        )
    if any(job.stored and job.stored.was_masked for job in plan.jobs):
        listener.warn("Some stored answers had a secret masked, and are graded as they are stored.")
    for job in plan.new_jobs:
        if isinstance(job.variant.command, Endpoint) and job.case.files:
            listener.warn(
                f"The model {job.variant.name} is sent only the prompt, and cannot see the files "
                f"of cases such as {job.case.name}. Put what it needs in the prompt."
            )
            break
    for variant in plan.variants:
        if variant.name == suite.control and plan.max_trials:
            refuse_installed_copies(suite, variant, plan.variants)
