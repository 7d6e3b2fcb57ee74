"""A suite as it was written, and its trials as they went."""

from __future__ import annotations

import hashlib
import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Literal, NamedTuple

from agmo_bench.suites.reasoning import is_still_reasoning, without_reasoning
from agmo_bench.suites.transcripts import Transcript, read_transcript
from agmo_bench.system.process import FinishedProcess

DEFAULT_CRITERIA = {"correctness": 40.0, "completeness": 25.0, "quality": 20.0, "efficiency": 15.0}
SEVERITIES = {"critical": 3.0, "high": 2.0, "medium": 1.0, "low": 0.5}
OVERALL = "overall"
_TOOLS_OWN = frozenset((".git", ".venv", "node_modules", ".claude", ".codex", ".gemini"))
Outcome = Literal["passed", "failed", "error", "ungraded"]
Inputs = Mapping[str, str]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def settled(figure: float) -> float:
    """Round off the last bits of a float, so that a score of 70% reaches a bar of 70%."""
    return round(figure, 9)


def conversation(messages: Sequence[str]) -> str:
    """Write the user's messages and the replies as one prompt."""
    if len(messages) == 1:
        return messages[0]
    speakers = cycle(("User", "Assistant"))
    return "\n".join(f"{next(speakers)}: {message.strip()}\n" for message in messages)


def _with_token(text: str, token: str) -> str:
    return text.replace("{trial}", token) if token else text


class Attempt(NamedTuple):
    """What a check may look at."""

    trial: Trial
    workspace: Path
    # With these variables, in the workspace, the answer on stdin.
    run: Callable[[str, Mapping[str, str]], FinishedProcess]
    mask: Callable[[str], str]


class PartialCredit(NamedTuple):
    """What a check gives for work that is partly right."""

    credit: float  # from 0 to 1


class Check(NamedTuple):
    label: str
    objection: Callable[[Attempt], str | PartialCredit | None]  # why it failed
    weight: float
    required: bool
    command: str  # of a `run` check


class KeyItem(NamedTuple):
    id: str
    severity: str
    pattern: re.Pattern[str] | None
    description: str


class CaseTag(NamedTuple):
    """What a stored trial knows of its case."""

    name: str
    category: str | None
    negative_control: bool
    version: str  # of all that decides a score


@dataclass(frozen=True)
class Case:
    tag: CaseTag
    prompt: str
    files: Mapping[str, Path]
    question: str  # a fingerprint of what the agent is given
    checks: Sequence[Check]
    key: Sequence[KeyItem]
    decoys: Sequence[re.Pattern[str]]
    rubric: str
    pass_at: float
    concurrent: int
    timeout: float | None
    turns: Sequence[str] = ()  # the user's later messages

    @property
    def name(self) -> str:
        return self.tag.name

    def messages(self, token: str, replies: Sequence[str] = ()) -> list[str]:
        """The user's messages and the replies in turn, up to the first that has no reply."""
        messages = [_with_token(self.prompt, token)]
        for reply, turn in zip(replies, self.turns, strict=False):
            messages += [reply, _with_token(turn, token)]
        return messages

    def task(self, trial: Trial) -> str:
        """What a trial was asked, without anything that its variant put in front."""
        return conversation(self.messages(trial.token, trial.earlier_answers))


class Endpoint(NamedTuple):
    """A model that stands where a command could, and is spoken to as an OpenAI-style chat endpoint."""

    url: str
    model: str
    system: str = ""  # with the text of its system_file
    prompt: str = "{prompt}"
    key_env: str | None = None
    options: Mapping[str, object] = {}

    def __str__(self) -> str:
        return f"{self.model} at {self.url.partition('?')[0]}"  # a query may hold a key


class Variant(NamedTuple):
    name: str
    command: str | Endpoint
    files: Mapping[str, Path]
    version: str
    preamble: str = ""  # goes in front of each prompt


class Target(NamedTuple):
    scope: str  # a category, a case, or OVERALL
    bar: float
    inclusive: bool

    def is_met(self, score: float | None) -> bool:
        return score is not None and (
            settled(score) >= self.bar if self.inclusive else settled(score) > self.bar
        )

    def __str__(self) -> str:
        return f"{'≥' if self.inclusive else '>'} {self.bar * 100:g}%"


@dataclass(frozen=True)
class Suite:
    path: Path
    name: str
    cases: Sequence[Case]
    variants: Mapping[str, str | Endpoint]
    control: str | None
    judge: str | Endpoint | None
    criteria: Mapping[str, float]
    ratings: Mapping[str, str]  # each with what it means, or nothing
    repeats: int | None  # None: until it is settled
    timeout: float | None
    targets: Sequence[Target]
    skills_as: str | None = None  # "files" or "prompt"; None: as each command needs them

    def expanded(self, command: str | Endpoint) -> str:
        return str(command).replace("{suite}", shlex.quote(str(self.path)))

    def rules_of(self, case: Case) -> str:
        """Give a fingerprint of how the case is graded."""
        return fingerprint(case.tag.version, case.pass_at, self.judge, self.criteria, self.ratings)


def is_a_tools(path: str) -> bool:
    """Whether a path is one that a tool keeps for itself."""
    return not _TOOLS_OWN.isdisjoint(path.split("/"))


class FileChange(NamedTuple):
    """One path that a trial left different in its workspace."""

    path: str
    kind: Literal["text", "binary", "link", "folder", "deleted", "too large"]
    content: str = ""  # base64 for a binary file, the target for a link
    executable: bool = False
    new_lines: int = 0  # non-blank, and not there before

    @property
    def is_own_work(self) -> bool:
        return self.kind != "folder" and not is_a_tools(self.path)


class CheckResult(NamedTuple):
    label: str
    objection: str | None
    required: bool
    partial_credit: float = 0

    @property
    def credit(self) -> float:
        return self.partial_credit if self.objection else 1


@dataclass(frozen=True)
class Grade:
    rules: str
    score: float
    passed: bool
    checks: Sequence[CheckResult] = ()
    criteria: Mapping[str, float] = field(default_factory=dict)  # 0 to 100, after any cap
    matched: Sequence[str] = ()
    missed: Sequence[str] = ()
    detection_rate: float | None = None
    weighted_rate: float | None = None
    false_positives: int | None = None
    ratings: Mapping[str, float] = field(default_factory=dict)
    remarks: str | None = None

    @property
    def precision(self) -> float | None:
        """The share of its findings that are true."""
        if self.false_positives is None:
            return None
        findings = len(self.matched) + self.false_positives
        return len(self.matched) / findings if findings else 1


@dataclass(frozen=True)
class Trial:
    case: CaseTag
    variant: str
    number: int
    question: str
    variant_version: str
    command: str
    prompt: str
    token: str  # what `{trial}` stands for in a concurrent case
    started: str
    seconds: float
    stdout: str
    stderr: str
    changes: Sequence[FileChange]
    failure: str | None = None  # of the command
    grade: Grade | None = None
    why_ungraded: str = "it was not graded yet"
    judge_cost: float = 0
    was_masked: bool = False
    path: Path | None = None  # its note
    earlier_answers: Sequence[str] = ()  # in a conversation
    # A digest of each file that the variant names, and that its graders name. None: not recorded.
    inputs: Inputs | None = None
    grader_inputs: Inputs | None = None

    @cached_property
    def transcript(self) -> Transcript | None:
        return read_transcript(self.stdout)

    @property
    def reply(self) -> str:
        return self.transcript.answer if self.transcript else self.stdout

    @cached_property
    def answer(self) -> str:
        return without_reasoning(self.reply)

    @cached_property
    def error(self) -> str | None:
        """Why there is nothing to grade. It follows "the command"."""
        reported = self.transcript.failure if self.transcript else None
        failures = [self.failure, reported and f"reported a failure: {reported}"]
        if any(failures):
            return "; ".join(filter(None, failures))
        if self.grade:
            return None
        if is_still_reasoning(self.reply):
            return "was cut off while reasoning"
        if not self.answer.strip() and not any(change.is_own_work for change in self.changes):
            return "said nothing and changed nothing"
        return None

    @property
    def cost(self) -> float | None:
        return self.transcript.cost_usd if self.transcript else None

    @property
    def outcome(self) -> Outcome:
        if self.grade:
            return "passed" if self.grade.passed else "failed"
        return "error" if self.error else "ungraded"

    @property
    def slot(self) -> tuple[str, str, int]:
        return self.case.name, self.variant, self.number

    def filled(self, text: str) -> str:
        return _with_token(text, self.token)
