"""Run and grade trials, some at a time, until they are done, the money is spent, or the user interrupts."""

import os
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
from agmo_bench.report.note import stamp
from agmo_bench.suites.asking import ask
from agmo_bench.suites.endpoints import key_of
from agmo_bench.suites.grading import grade, run_checks
from agmo_bench.suites.judge import grading_prompt, read_opinion
from agmo_bench.suites.model import Attempt, Case, Endpoint, Suite, Trial, Variant
from agmo_bench.suites.personas import for_the_blind_judge, personas_of, with_persona_rated
from agmo_bench.suites.store import Batch
from agmo_bench.suites.workspace import changes_in, restore, scratch, workspace
from agmo_bench.system.process import Command, Finished, execute

DEFAULT_TIMEOUT = 900.0


class Job(NamedTuple):
    case: Case
    variant: Variant
    number: int
    stored: Trial | None = None  # an answer that needs only grading


class _Stopped(Exception):
    pass


def send(
    command: Command, text: str, secrets: Secrets, on_tick: Callable[[float], None] | None = None
) -> Finished:
    """Runs a command with `text` on its stdin."""
    secrets.learn(command.text)
    with scratch() as folder:
        (stdin := folder / "stdin").write_text(text, encoding="utf-8", errors="replace")
        return execute(command._replace(stdin=stdin), on_tick=on_tick, stop_leftovers=True)


def send_to_model(
    endpoint: Endpoint,
    text: str,
    secrets: Secrets,
    timeout: float,
    on_tick: Callable[[float], None] | None = None,
) -> Finished:
    from agmo_bench.suites.chat import (
        chat,
    )  # only a suite with a model pays for loading the HTTP client

    return chat(endpoint, key_of(endpoint, secrets), text, timeout, on_tick)


def check_keys(suite: Suite, jobs: Sequence[Job], secrets: Secrets) -> None:
    """Raises for a missing key. Keys that these jobs do not need are masked all the same: a command may print one."""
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


@dataclass
class Runner:
    suite: Suite
    batch: Batch
    secrets: Secrets
    shell: str | None
    timeout: float | None
    spent: float = 0
    _stop: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self._personas = personas_of(self.suite)

    def run(
        self,
        groups: Sequence[Sequence[Job]],
        jobs: int,
        max_cost: float | None,
        on_done: Callable[[Trial], None],
    ) -> None:
        """The jobs of a group run at the same moment. Those under way when the money runs out are finished."""
        waiting = deque(groups)
        running: list[dict[Future[Trial], Job]] = []
        with ThreadPoolExecutor(jobs * max(map(len, groups), default=1)) as pool:
            try:
                while True:
                    while (
                        waiting
                        and len(running) < jobs
                        and (max_cost is None or round(self.spent, 9) < max_cost)
                    ):
                        running.append(
                            {pool.submit(self._trial, job): job for job in waiting.popleft()}
                        )
                    if not running:
                        return
                    done = wait(
                        [future for group in running for future in group],
                        return_when=FIRST_COMPLETED,
                    ).done
                    for group in running:
                        for future in done.intersection(group):
                            trial = future.result()
                            self.spent += trial.judge_cost + (
                                0 if group.pop(future).stored else trial.cost or 0
                            )
                            on_done(trial)
                    running = [group for group in running if group]
            finally:
                self._stop.set()

    def _send(
        self, command: str | Endpoint, text: str, cwd: Path, case: Case, env: Mapping[str, str] = {}
    ) -> Finished:
        def on_tick(_: float) -> None:
            if self._stop.is_set():
                raise _Stopped

        on_tick(0)
        timeout = self.timeout or case.timeout or self.suite.timeout or DEFAULT_TIMEOUT
        if isinstance(command, Endpoint):
            return send_to_model(command, text, self.secrets, timeout, on_tick)
        return send(
            Command(self.suite.expanded(command), self.shell, cwd, env, timeout=timeout),
            text,
            self.secrets,
            on_tick,
        )

    def _trial(self, job: Job) -> Trial:
        files = {**job.case.files, **job.variant.files}
        with workspace(files) as folder:
            if job.stored:
                trial = replace(job.stored, case=job.case.tag, grade=None, judge_cost=0)
                try:
                    restore(folder, trial.changes)
                except (BenchError, OSError, ValueError) as error:
                    return replace(trial, why_ungraded=describe(error))
            else:
                trial = self._answered(job, folder, files)
                if trial.error:
                    return self.batch.keep(trial, self.secrets)
                # Slow grading may be killed, so the answer is stored first. Else one writing is enough.
                if self.suite.judge or any(check.runs_a_command for check in job.case.checks):
                    trial = replace(trial, path=self.batch.keep(trial, self.secrets).path)
            try:
                trial = self._graded(trial, job.case, folder)
            except BaseException:
                if not trial.path:
                    self.batch.keep(trial, self.secrets)
                raise
        if trial.grade or not (job.stored and job.stored.grade):
            return self.batch.keep(trial, self.secrets)
        return trial  # a judge that is down does not cost the stored grade

    def _answered(self, job: Job, folder: Path, files: dict[str, Path]) -> Trial:
        case, variant, token = (
            job.case,
            job.variant,
            os.urandom(4).hex() if job.case.concurrent > 1 else "",
        )
        prompt, started = (
            case.prompt.replace("{trial}", token) if token else case.prompt,
            datetime.now(UTC),
        )
        prompt = variant.preamble + prompt
        finished = self._send(variant.command, prompt, folder, case)
        return Trial(
            case=case.tag,
            variant=variant.name,
            number=job.number,
            question=case.question,
            variant_version=variant.version,
            command=self.secrets.mask_command(str(variant.command)),
            prompt=prompt,
            token=token,
            started=stamp(started),
            seconds=finished.wall_ns / 1e9 or (datetime.now(UTC) - started).total_seconds(),
            stdout=screen_text(finished.stdout),
            stderr=screen_text(finished.stderr),
            changes=changes_in(folder, files),
            failure=finished.failure,
        )

    def _graded(self, trial: Trial, case: Case, folder: Path) -> Trial:
        suite, judge = self.suite, self.suite.judge
        folder.mkdir(exist_ok=True)  # an agent may have removed it
        checks = run_checks(
            case,
            Attempt(
                trial,
                folder,
                lambda command, env: self._send(command, trial.answer, folder, case, env),
                self.secrets.mask,
            ),
        )
        if judge is None:
            return replace(trial, grade=grade(suite, case, trial.answer, checks, None))

        def to_the_judge(prompt: str) -> Finished:
            with scratch() as empty:  # the workspace would give the variant away
                return self._send(judge, prompt, empty, case)

        blind = for_the_blind_judge(suite, self._personas)
        reply = ask(
            to_the_judge,
            grading_prompt(blind, case, trial.filled(case.prompt), trial.answer, trial.changes),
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
