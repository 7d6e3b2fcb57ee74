"""A suite as it was written, and its trials as they went."""

from __future__ import annotations

import hashlib
import json
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from agmo_bench.suites.transcripts import Transcript, read_transcript
from agmo_bench.system.process import Finished

DEFAULT_CRITERIA = {"correctness": 40.0, "completeness": 25.0, "quality": 20.0, "efficiency": 15.0}
SEVERITIES = {"critical": 3.0, "high": 2.0, "medium": 1.0, "low": 0.5}
OVERALL = "overall"
Outcome = Literal["passed", "failed", "error", "ungraded"]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def settled(figure: float) -> float:
    """Without the last bits of a float, so that a score of 70% reaches a bar of 70%."""
    return round(figure, 9)


class Attempt(NamedTuple):
    """What a check may look at."""

    trial: Trial
    workspace: Path
    run: Callable[
        [str, Mapping[str, str]], Finished
    ]  # with these variables, in the workspace, the answer on stdin
    mask: Callable[[str], str]


class Check(NamedTuple):
    label: str
    objection: Callable[[Attempt], str | None]  # why it failed
    weight: float
    required: bool
    runs_a_command: bool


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

    @property
    def name(self) -> str:
        return self.tag.name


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
    repeats: int
    timeout: float | None
    targets: Sequence[Target]
    skills_as: str | None = None  # "files" or "prompt"; None: as each command needs them

    def expanded(self, command: str | Endpoint) -> str:
        return str(command).replace("{suite}", shlex.quote(str(self.path)))

    def rules_of(self, case: Case) -> str:
        """A fingerprint of how the case is graded."""
        return fingerprint(case.tag.version, case.pass_at, self.judge, self.criteria, self.ratings)


class Change(NamedTuple):
    """One path that a trial left different in its workspace."""

    path: str
    kind: Literal["text", "binary", "link", "folder", "deleted", "too large"]
    content: str = ""  # base64 for a binary file, the target for a link
    executable: bool = False
    new_lines: int = 0  # non-blank, and not there before


class CheckResult(NamedTuple):
    label: str
    objection: str | None
    required: bool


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
    changes: Sequence[Change]
    failure: str | None = None  # of the command
    grade: Grade | None = None
    why_ungraded: str = "it was not graded yet"
    judge_cost: float = 0
    was_masked: bool = False
    path: Path | None = None  # its note

    @cached_property
    def transcript(self) -> Transcript | None:
        return read_transcript(self.stdout)

    @property
    def answer(self) -> str:
        return self.transcript.answer if self.transcript else self.stdout

    @property
    def error(self) -> str | None:
        reported = self.transcript.failure if self.transcript else None
        return (
            "; ".join(filter(None, (self.failure, reported and f"reported a failure: {reported}")))
            or None
        )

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
        return text.replace("{trial}", self.token) if self.token else text
