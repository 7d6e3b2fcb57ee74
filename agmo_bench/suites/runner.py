"""Run and grade trials in threads, until all are done, the money is spent, or Ctrl-C is pressed."""

import os
import re
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from agmo_bench.errors import BenchError, describe_error
from agmo_bench.extract.screen import screen_text
from agmo_bench.masking import Secrets
from agmo_bench.report.formatting import format_timestamp
from agmo_bench.suites.agents import command_source
from agmo_bench.suites.clients.json_reply import ask_for_json
from agmo_bench.suites.clients.send import (
    DEFAULT_TIMEOUT,
    read_api_key,
    send_to_command,
    send_to_endpoint,
)
from agmo_bench.suites.grading.grade import grade_answer, run_checks
from agmo_bench.suites.grading.judge import grading_prompt, parse_judge_reply
from agmo_bench.suites.grading.personas import (
    find_personas,
    with_persona_rated,
    without_persona_ratings,
)
from agmo_bench.suites.inputs import SuiteFiles
from agmo_bench.suites.model import (
    Case,
    CheckInput,
    Endpoint,
    Suite,
    Trial,
    format_conversation,
    round_off,
)
from agmo_bench.suites.planning import SuiteRequest, TrialJob, TrialPlan, concurrent_groups
from agmo_bench.suites.store.batch import Batch
from agmo_bench.suites.workspace import apply_changes, changes_in, new_workspace, temporary_folder
from agmo_bench.system.process import Command, FinishedProcess

# A command that mentions this variable keeps its own conversation, and gets only the new message.
_RESUME_VARIABLE = "AGMO_RESUME"
_OUTAGE = re.compile(
    r"(?i)overloaded|rate.?limit|too many requests|service unavailable|bad gateway|got no reply"
    r"|internal server error|gateway time-?out|connection (?:error|reset|refused)"
    r"|stream disconnected|\bE(?:CONN(?:RESET|REFUSED)|TIMEDOUT|AI_AGAIN)\b"
    r"|(?:HTTP|error|status)\W{1,3}(?:429|5\d\d)\b"
)
_OUTAGE_PAUSE_SECONDS = 1


class _Stopped(Exception):
    """Ends a trial's thread when the whole run is given up."""


def check_api_keys(suite: Suite, plan: TrialPlan, secrets: Secrets) -> None:
    """Raise if an endpoint that the plan needs has no key.

    The keys of the suite's other variants are masked all the same, since a command may print one.
    """
    jobs = plan.jobs + plan.jobs_of_round(1)[: plan.max_trials]
    needed: list[str | Endpoint | None] = [job.variant.command for job in jobs if not job.stored]
    if jobs:
        needed.append(suite.judge)
    for command in needed:
        if isinstance(command, Endpoint):
            read_api_key(command, secrets)
    for command in suite.variants.values():
        if isinstance(command, Endpoint):
            with suppress(BenchError):
                read_api_key(command, secrets)


def _hit_outage(trial: Trial) -> bool:
    """Return whether a trial failed from a passing fault of a server or the network."""
    if not trial.error:
        return False
    return bool(_OUTAGE.search(f"{trial.error}\n{trial.stderr[-500:]}"))


class Runner:
    """Runs, grades and stores trials, and counts the money that they cost."""

    def __init__(
        self, suite: Suite, request: SuiteRequest, batch: Batch, files: SuiteFiles, secrets: Secrets
    ) -> None:
        self.suite = suite
        self.request = request
        self.batch = batch
        self.files = files
        self.spent: float = 0  # dollars
        self._secrets = secrets
        self._personas = find_personas(suite)
        self._stop = threading.Event()
        self._spent_lock = threading.Lock()

    @property
    def has_budget(self) -> bool:
        """Whether --max-cost allows another trial to start."""
        return self.request.max_cost is None or round_off(self.spent) < self.request.max_cost

    def run(self, jobs: Sequence[TrialJob], on_done: Callable[[Trial], None]) -> None:
        """Run the jobs, --jobs groups at a time. Those under way when the money runs out finish."""
        max_running = self.request.jobs
        waiting = deque(concurrent_groups(jobs))
        largest_group = max((len(group) for group in waiting), default=1)
        running: list[set[Future[Trial]]] = []
        with ThreadPoolExecutor(max_running * largest_group) as pool:
            try:
                while True:
                    while waiting and len(running) < max_running and self.has_budget:
                        group = waiting.popleft()
                        running.append({pool.submit(self._run_job, job) for job in group})
                    if not running:
                        return
                    done = wait(set().union(*running), return_when=FIRST_COMPLETED).done
                    for future in done:
                        on_done(future.result())
                    running = [futures - done for futures in running if futures - done]
            except BaseException:
                self._stop.set()
                raise

    def _add_cost(self, dollars: float | None) -> None:
        with self._spent_lock:
            self.spent += dollars or 0

    def _raise_if_stopped(self, _elapsed: float = 0) -> None:
        if self._stop.is_set():
            raise _Stopped

    def _save(self, trial: Trial) -> Trial:
        return self.batch.save(trial, self._secrets)

    def _send(
        self,
        command: str | Endpoint,
        messages: Sequence[str],
        cwd: Path,
        case: Case,
        env: Mapping[str, str] = {},
    ) -> FinishedProcess:
        """Send a prompt, or a conversation so far, to a command or an endpoint."""
        self._raise_if_stopped()
        suite = self.suite
        timeout = self.request.timeout or case.timeout or suite.timeout or DEFAULT_TIMEOUT
        if isinstance(command, Endpoint):
            return send_to_endpoint(
                command, messages, self._secrets, timeout, self._raise_if_stopped
            )

        prompt = format_conversation(messages)
        if len(messages) > 1 and _RESUME_VARIABLE in command_source(command, suite.path):
            prompt = f"{messages[-1]}\n"
            env = {_RESUME_VARIABLE: "1"}
        text = suite.expand_command(command)
        process = Command(text, self.request.shell, cwd, env, timeout=timeout)
        return send_to_command(process, prompt, self._secrets, self._raise_if_stopped)

    def _run_job(self, job: TrialJob) -> Trial:
        """Do one job and store its trial. After an outage, try once more."""
        if job.stored:
            return self._regrade(job, job.stored)
        trial = self._answer_and_grade(job)
        if _hit_outage(trial):
            is_stopped = self._stop.wait(_OUTAGE_PAUSE_SECONDS)
            if not is_stopped:
                trial = self._answer_and_grade(job)
        return self._save(trial)

    def _answer_and_grade(self, job: TrialJob) -> Trial:
        with new_workspace(job.files) as folder:
            trial = self._answer(job, folder)
            self._add_cost(trial.cost)
            if trial.error:
                return trial
            # The program may be killed during slow grading, so the answer is stored first.
            if self.suite.judge or any(check.command for check in job.case.checks):
                trial = replace(trial, path=self._save(trial).path)
            try:
                return self._grade(trial, job.case, folder)
            except BaseException:
                if not trial.path:
                    self._save(trial)
                raise

    def _regrade(self, job: TrialJob, stored: Trial) -> Trial:
        trial = replace(stored, case=job.case.tag, grade=None, judge_cost=0)
        with new_workspace(job.files) as folder:
            try:
                apply_changes(folder, trial.changes)
            except (BenchError, OSError, ValueError) as error:
                return replace(trial, why_ungraded=describe_error(error))
            trial = self._grade(trial, job.case, folder)
        would_lose_grade = stored.grade and not trial.grade  # as when the judge is down
        if job.save_grade and not would_lose_grade:
            return self._save(trial)
        return trial

    def _answer(self, job: TrialJob, folder: Path) -> Trial:
        """Send a case's prompt to a variant, and then each of the case's later turns."""
        case = job.case
        variant = job.variant
        variant_files = self.files.of_variant(variant)
        digests = variant_files.digests()
        started = datetime.now(UTC)
        trial = Trial(
            case=case.tag,
            variant=variant.name,
            number=job.number,
            question=case.question,
            variant_version=variant.version,
            command=self._secrets.mask_command(str(variant.command)),
            prompt="",
            token=os.urandom(4).hex() if case.concurrent > 1 else "",
            started=format_timestamp(started),
            seconds=0,
            stdout="",
            stderr="",
            changes=(),
        )
        answers: list[str] = []
        for _ in range(1 + len(case.turns)):
            messages = case.messages(trial.token, answers)
            messages[0] = variant.preamble + messages[0]
            finished = self._send(variant.command, messages, folder, case)
            # A transcript's figures add up over the turns. Of plain text, only the last is kept.
            earlier_stdout = f"{trial.stdout}\n" if trial.transcript else ""
            trial = replace(
                trial,
                prompt=format_conversation(messages),
                earlier_answers=list(answers),
                seconds=trial.seconds + finished.wall_ns / 1e9,
                stdout=earlier_stdout + screen_text(finished.stdout),
                stderr=trial.stderr + screen_text(finished.stderr),
                changes=changes_in(folder, job.files),
                failure=finished.failure,
            )
            if trial.error:
                break
            answers.append(trial.answer)
        seconds = trial.seconds or (datetime.now(UTC) - started).total_seconds()
        return replace(trial, seconds=seconds, inputs=variant_files.digests_after_trial(digests))

    def _grade(self, trial: Trial, case: Case, folder: Path) -> Trial:
        """Grade a trial, and record the judge's cost and the files that the graders depend on."""
        grader_files = self.files.of_graders(case)
        digests = grader_files.digests()
        trial = self._check_and_judge(trial, case, folder)
        self._add_cost(trial.judge_cost)
        return replace(trial, grader_inputs=grader_files.digests_after_trial(digests))

    def _check_and_judge(self, trial: Trial, case: Case, folder: Path) -> Trial:
        suite = self.suite
        judge = suite.judge
        answer = trial.answer

        def run_check_command(command: str, env: Mapping[str, str]) -> FinishedProcess:
            return self._send(command, [answer], folder, case, env)

        folder.mkdir(exist_ok=True)  # an agent may have removed it
        checks = run_checks(case, CheckInput(trial, folder, run_check_command, self._secrets.mask))
        if judge is None:
            return replace(trial, grade=grade_answer(suite, case, answer, checks, judge=None))

        def send_to_judge(prompt: str) -> FinishedProcess:
            with temporary_folder() as empty:  # the workspace would reveal the variant
                return self._send(judge, [prompt], empty, case)

        # All variants get the same prompt, including those without a persona.
        blind = without_persona_ratings(suite) if self._personas else suite
        reply = ask_for_json(
            send_to_judge,
            grading_prompt(blind, case, trial),
            lambda fields: parse_judge_reply(fields, blind),
            self._secrets,
        )
        if reply.value is None:
            return replace(trial, why_ungraded=f"the judge {reply.problem}", judge_cost=reply.cost)
        grade = grade_answer(suite, case, answer, checks, reply.value)
        trial = replace(trial, grade=grade, judge_cost=reply.cost)
        if persona := self._personas.get(trial.variant.casefold()):
            return with_persona_rated(trial, suite, persona, send_to_judge, self._secrets)
        return trial
