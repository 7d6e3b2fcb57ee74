"""Run and grade trials, some at a time, until they are done, the money is spent, or the user
interrupts.
"""

import os
import re
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.errors import BenchError, describe
from agmo_bench.extract.screen import screen_text
from agmo_bench.masking import Secrets
from agmo_bench.report.figures import timestamp
from agmo_bench.suites.agents import script_of
from agmo_bench.suites.asking import ask
from agmo_bench.suites.endpoints import key_of
from agmo_bench.suites.grading import grade, run_checks
from agmo_bench.suites.inputs import SuiteFiles
from agmo_bench.suites.judge import grading_prompt, read_opinion
from agmo_bench.suites.model import Attempt, Case, Endpoint, Suite, Trial, Variant, conversation
from agmo_bench.suites.personas import for_the_blind_judge, personas_of, with_persona_rated
from agmo_bench.suites.store import Batch
from agmo_bench.suites.workspace import changes_in, restore, scratch, workspace
from agmo_bench.system.process import Command, FinishedProcess, execute

DEFAULT_TIMEOUT = 900.0
_RESUME = "AGMO_RESUME"  # set in a conversation's later turns, for a command that reads it
_OUTAGE = re.compile(
    r"(?i)overloaded|rate.?limit|too many requests|service unavailable|bad gateway|got no reply"
    r"|internal server error|gateway time-?out|connection (?:error|reset|refused)|stream disconnected"
    r"|\bE(?:CONN(?:RESET|REFUSED)|TIMEDOUT|AI_AGAIN)\b|(?:HTTP|error|status)\W{1,3}(?:429|5\d\d)\b"
)
_OUTAGE_PAUSE = 1  # second


class TrialJob(NamedTuple):
    case: Case
    variant: Variant
    number: int
    stored: Trial | None = None  # an answer that needs only grading
    is_kept: bool = True  # its new grade is stored; a baseline's trials stay as they are


class _Stopped(Exception):
    pass


def send(
    command: Command, text: str, secrets: Secrets, on_tick: Callable[[float], None] | None = None
) -> FinishedProcess:
    """Runs a command with `text` on its stdin."""
    secrets.learn(command.text)
    with scratch() as folder:
        (stdin := folder / "stdin").write_text(text, encoding="utf-8", errors="replace")
        return execute(command._replace(stdin=stdin), on_tick=on_tick, stop_leftovers=True)


def send_to_model(
    endpoint: Endpoint,
    messages: Sequence[str],
    secrets: Secrets,
    timeout: float,
    on_tick: Callable[[float], None] | None = None,
) -> FinishedProcess:
    from agmo_bench.suites.chat import chat  # the HTTP client is slow to load

    return chat(endpoint, key_of(endpoint, secrets), messages, timeout, on_tick)


def check_keys(suite: Suite, jobs: Sequence[TrialJob], secrets: Secrets) -> None:
    """Raises for a missing key.

    Keys that these jobs do not need are masked all the same: a command may print one.
    """
    needed = [
        *(job.variant.command for job in jobs if not job.stored),
        suite.judge if jobs else None,
    ]
    for endpoint in (command for command in needed if isinstance(command, Endpoint)):
        key_of(endpoint, secrets)
    for endpoint in (
        command for command in suite.variants.values() if isinstance(command, Endpoint)
    ):
        with suppress(BenchError):
            key_of(endpoint, secrets)


def _met_an_outage(trial: Trial) -> bool:
    return bool(trial.error and _OUTAGE.search(f"{trial.error}\n{trial.stderr[-500:]}"))


@dataclass
class Runner:
    suite: Suite
    batch: Batch
    secrets: Secrets
    shell: str | None
    timeout: float | None
    files: SuiteFiles
    spent: float = 0
    _stop: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self._personas = personas_of(self.suite)

    def can_spend(self, max_cost: float | None) -> bool:
        return max_cost is None or round(self.spent, 9) < max_cost

    def run(
        self,
        groups: Sequence[Sequence[TrialJob]],
        jobs: int,
        max_cost: float | None,
        on_done: Callable[[Trial], None],
    ) -> None:
        """Run `jobs` groups at a time. Those under way when the money runs out are finished."""
        waiting = deque(groups)
        running: list[set[Future[Trial]]] = []
        with ThreadPoolExecutor(jobs * max(map(len, groups), default=1)) as pool:
            try:
                while True:
                    while waiting and len(running) < jobs and self.can_spend(max_cost):
                        running.append({pool.submit(self._trial, job) for job in waiting.popleft()})
                    if not running:
                        return
                    done = wait(set().union(*running), return_when=FIRST_COMPLETED).done
                    for future in done:
                        on_done(future.result())
                    running = [group - done for group in running if group - done]
            except BaseException:
                self._stop.set()
                raise

    def _spend(self, dollars: float | None) -> None:
        with self._lock:
            self.spent += dollars or 0

    def _on_tick(self, _: float) -> None:
        if self._stop.is_set():
            raise _Stopped

    def _send(
        self,
        command: str | Endpoint,
        messages: Sequence[str],
        cwd: Path,
        case: Case,
        env: Mapping[str, str] = {},
    ) -> FinishedProcess:
        """Send a prompt, or a conversation so far."""
        self._on_tick(0)
        timeout = self.timeout or case.timeout or self.suite.timeout or DEFAULT_TIMEOUT
        if isinstance(command, Endpoint):
            return send_to_model(command, messages, self.secrets, timeout, self._on_tick)
        prompt = conversation(messages)
        if len(messages) > 1 and _RESUME in script_of(command, self.suite.path):
            prompt = f"{messages[-1]}\n"
            env = {_RESUME: "1"}
        started = Command(self.suite.expanded(command), self.shell, cwd, env, timeout=timeout)
        return send(started, prompt, self.secrets, self._on_tick)

    def _trial(self, job: TrialJob) -> Trial:
        if job.stored:
            return self._graded_again(job, job.stored)
        trial = self._attempt(job)
        if _met_an_outage(trial) and not self._stop.wait(_OUTAGE_PAUSE):
            trial = self._attempt(job)
        return self.batch.keep(trial, self.secrets)

    def _attempt(self, job: TrialJob) -> Trial:
        files = {**job.case.files, **job.variant.files}
        with workspace(files) as folder:
            trial = self._answered(job, folder, files)
            self._spend(trial.cost)
            if trial.error:
                return trial
            # Slow grading may be killed, so the answer is stored first.
            if self.suite.judge or any(check.command for check in job.case.checks):
                trial = replace(trial, path=self.batch.keep(trial, self.secrets).path)
            try:
                return self._graded(trial, job.case, folder)
            except BaseException:
                if not trial.path:
                    self.batch.keep(trial, self.secrets)
                raise

    def _graded_again(self, job: TrialJob, stored: Trial) -> Trial:
        trial = replace(stored, case=job.case.tag, grade=None, judge_cost=0)
        with workspace({**job.case.files, **job.variant.files}) as folder:
            try:
                restore(folder, trial.changes)
            except (BenchError, OSError, ValueError) as error:
                return replace(trial, why_ungraded=describe(error))
            trial = self._graded(trial, job.case, folder)
        # A judge that is down does not cost the stored grade.
        is_worth_keeping = trial.grade or not stored.grade
        return self.batch.keep(trial, self.secrets) if job.is_kept and is_worth_keeping else trial

    def _answered(self, job: TrialJob, folder: Path, files: dict[str, Path]) -> Trial:
        """Put a case's prompt to a variant, and then each of its turns."""
        case = job.case
        variant = job.variant
        named = self.files.of_variant(variant)
        inputs = named.digests()
        started = datetime.now(UTC)
        trial = Trial(
            case=case.tag,
            variant=variant.name,
            number=job.number,
            question=case.question,
            variant_version=variant.version,
            command=self.secrets.mask_command(str(variant.command)),
            prompt="",
            token=os.urandom(4).hex() if case.concurrent > 1 else "",
            started=timestamp(started),
            seconds=0,
            stdout="",
            stderr="",
            changes=(),
        )
        answers: list[str] = []
        while len(answers) <= len(case.turns) and not (answers and trial.error):
            first, *later = case.messages(trial.token, answers)
            messages = [variant.preamble + first, *later]
            finished = self._send(variant.command, messages, folder, case)
            # A transcript's figures add up over the turns, while plain text is the last answer.
            earlier = f"{trial.stdout}\n" if trial.transcript else ""
            trial = replace(
                trial,
                prompt=conversation(messages),
                earlier_answers=list(answers),
                seconds=trial.seconds + finished.wall_ns / 1e9,
                stdout=earlier + screen_text(finished.stdout),
                stderr=trial.stderr + screen_text(finished.stderr),
                changes=changes_in(folder, files),
                failure=finished.failure,
            )
            answers.append(trial.answer)
        seconds = trial.seconds or (datetime.now(UTC) - started).total_seconds()
        return replace(trial, seconds=seconds, inputs=named.as_used(inputs))

    def _graded(self, trial: Trial, case: Case, folder: Path) -> Trial:
        named = self.files.of_graders(case)
        inputs = named.digests()
        trial = self._with_grade(trial, case, folder)
        self._spend(trial.judge_cost)
        return replace(trial, grader_inputs=named.as_used(inputs))

    def _with_grade(self, trial: Trial, case: Case, folder: Path) -> Trial:
        suite = self.suite
        judge = suite.judge
        folder.mkdir(exist_ok=True)  # an agent may have removed it
        checks = run_checks(
            case,
            Attempt(
                trial,
                folder,
                lambda command, env: self._send(command, [trial.answer], folder, case, env),
                self.secrets.mask,
            ),
        )
        if judge is None:
            return replace(trial, grade=grade(suite, case, trial.answer, checks, None))

        def to_the_judge(prompt: str) -> FinishedProcess:
            with scratch() as empty:  # the workspace would give the variant away
                return self._send(judge, [prompt], empty, case)

        blind = for_the_blind_judge(suite, self._personas)
        reply = ask(
            to_the_judge,
            grading_prompt(blind, case, case.task(trial), trial.answer, trial.changes),
            lambda answer: read_opinion(answer, blind),
            self.secrets,
        )
        if reply.value is None:
            return replace(trial, why_ungraded=f"the judge {reply.problem}", judge_cost=reply.cost)
        trial = replace(
            trial,
            grade=grade(suite, case, trial.answer, checks, reply.value),
            judge_cost=reply.cost,
        )
        persona = self._personas.get(trial.variant.casefold())
        return with_persona_rated(trial, suite, persona, to_the_judge, self.secrets)
