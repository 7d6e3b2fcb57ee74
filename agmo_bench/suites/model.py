"""The data of a suite: its cases, variants and targets, and its trials with their grades."""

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

from agmo_bench.suites.transcripts import ToolCall, Transcript, read_transcript
from agmo_bench.suites.transcripts.reasoning import is_still_reasoning, without_reasoning
from agmo_bench.system.process import FinishedProcess

DEFAULT_CRITERIA = {"correctness": 40.0, "completeness": 25.0, "quality": 20.0, "efficiency": 15.0}
SEVERITY_WEIGHTS = {"critical": 3.0, "high": 2.0, "medium": 1.0, "low": 0.5}
OVERALL = "overall"
_TOOL_FOLDERS = frozenset((".git", ".venv", "node_modules", ".claude", ".codex", ".gemini"))

Outcome = Literal["passed", "failed", "error", "ungraded"]
FileDigests = Mapping[str, str]  # by file name


def fingerprint(*parts: object) -> str:
    """Return a short hash of JSON values. Stored versions are such hashes."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def round_off(value: float) -> float:
    """Round off the last bits of a float, so that a score of 70% reaches a bar of 70%."""
    return round(value, 9)


def format_conversation(messages: Sequence[str]) -> str:
    """Join the user's messages and the replies between them into one prompt."""
    if len(messages) == 1:
        return messages[0]
    speakers = cycle(("User", "Assistant"))
    return "\n".join(f"{next(speakers)}: {message.strip()}\n" for message in messages)


def is_in_tool_folder(path: str) -> bool:
    """Return whether a path lies in a folder that a tool keeps for itself, such as .git."""
    return not _TOOL_FOLDERS.isdisjoint(path.split("/"))


def _insert_token(text: str, token: str) -> str:
    return text.replace("{trial}", token) if token else text


class CheckInput(NamedTuple):
    """What a check is given to examine."""

    trial: Trial
    workspace: Path
    # Runs a command with these variables, in the workspace, with the answer on its stdin.
    run: Callable[[str, Mapping[str, str]], FinishedProcess]
    mask: Callable[[str], str]


class PartialCredit(NamedTuple):
    """What a check returns for work that is partly right."""

    credit: float  # from 0 to 1


# Returns None if the trial passes, and otherwise the reason why it fails or its partial credit.
CheckFunction = Callable[[CheckInput], str | PartialCredit | None]


class Check(NamedTuple):
    """One item of a case's `checks`."""

    label: str
    evaluate: CheckFunction
    weight: float
    required: bool
    command: str  # empty unless it is a `run` check


class KeyItem(NamedTuple):
    """One finding that a case's answer key expects."""

    id: str
    severity: str
    pattern: re.Pattern[str] | None
    description: str


class CaseTag(NamedTuple):
    """The facts about a case that are stored with each of its trials."""

    name: str
    category: str | None
    negative_control: bool
    version: str  # a fingerprint of everything in the case that affects the score


@dataclass(frozen=True)
class Case:
    """A task for the variants, and how to score their answers."""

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

    def messages(self, token: str, replies: Sequence[str]) -> list[str]:
        """Interleave the user's messages with the replies, up to the first unanswered message."""
        messages = [_insert_token(self.prompt, token)]
        for reply, turn in zip(replies, self.turns, strict=False):
            messages += [reply, _insert_token(turn, token)]
        return messages

    def task(self, trial: Trial) -> str:
        """Return what a trial was asked, without its variant's preamble."""
        return format_conversation(self.messages(trial.token, trial.earlier_answers))


class Endpoint(NamedTuple):
    """A model behind an OpenAI-style chat endpoint. It can be used wherever a command can."""

    url: str
    model: str
    system: str = ""  # includes the text of its system_file
    prompt: str = "{prompt}"
    key_env: str | None = None
    options: Mapping[str, object] = {}

    def __str__(self) -> str:
        return f"{self.model} at {self.url.partition('?')[0]}"  # a query may hold a key


class Variant(NamedTuple):
    """A command or a model under test, with the files that it gets in every workspace."""

    name: str
    command: str | Endpoint
    files: Mapping[str, Path]
    version: str
    preamble: str = ""  # goes in front of each prompt


class Target(NamedTuple):
    """A score that the variants are required to reach."""

    scope: str  # a category, a case, or OVERALL
    bar: float
    inclusive: bool

    def is_met(self, score: float | None) -> bool:
        """Return whether a score reaches the bar. A missing score does not."""
        if score is None:
            return False
        if self.inclusive:
            return round_off(score) >= self.bar
        return round_off(score) > self.bar

    def __str__(self) -> str:
        sign = "≥" if self.inclusive else ">"
        return f"{sign} {self.bar * 100:g}%"


@dataclass(frozen=True)
class Suite:
    """The settings of suite.md, with the suite's cases."""

    path: Path
    name: str
    cases: Sequence[Case]
    variants: Mapping[str, str | Endpoint]
    control: str | None
    judge: str | Endpoint | None
    criteria: Mapping[str, float]
    ratings: Mapping[str, str]  # each rating's meaning, which may be empty
    repeats: int | None  # None: repeat until the results are settled
    timeout: float | None
    targets: Sequence[Target]
    skills_as: str | None = None  # "files" or "prompt"; None: decided for each command

    def expand_command(self, command: str | Endpoint) -> str:
        """Replace `{suite}` in a command with the suite's folder."""
        return str(command).replace("{suite}", shlex.quote(str(self.path)))

    def grading_rules(self, case: Case) -> str:
        """Return a fingerprint of how the case is graded."""
        return fingerprint(case.tag.version, case.pass_at, self.judge, self.criteria, self.ratings)


class FileChange(NamedTuple):
    """One path that a trial added, changed or deleted in its workspace."""

    path: str
    kind: Literal["text", "binary", "link", "folder", "deleted", "too large"]
    content: str = ""  # base64 for a binary file, the target for a link
    executable: bool = False
    new_lines: int = 0  # non-blank lines that were not there before

    @property
    def is_own_work(self) -> bool:
        """Whether the agent made this change itself, and not a tool that it started."""
        return self.kind != "folder" and not is_in_tool_folder(self.path)


class CheckResult(NamedTuple):
    """The result of one check on one trial."""

    label: str
    failure: str | None  # why the check failed
    required: bool
    partial_credit: float = 0

    @property
    def credit(self) -> float:
        """The check's score, from 0 to 1."""
        return self.partial_credit if self.failure else 1


@dataclass(frozen=True)
class Grade:
    """A trial's score and what it was made from. The field names are keys of the stored record."""

    rules: str  # see `Suite.grading_rules`
    score: float
    passed: bool
    checks: Sequence[CheckResult] = ()
    criteria: Mapping[str, float] = field(default_factory=dict)  # 0 to 100, after any cap
    matched: Sequence[str] = ()  # ids in the answer key
    missed: Sequence[str] = ()
    detection_rate: float | None = None
    weighted_rate: float | None = None  # the detection rate, weighted by severity
    false_positives: int | None = None
    ratings: Mapping[str, float] = field(default_factory=dict)
    remarks: str | None = None

    @property
    def precision(self) -> float | None:
        """The share of the answer's findings that are true."""
        if self.false_positives is None:
            return None
        findings = len(self.matched) + self.false_positives
        return len(self.matched) / findings if findings else 1


@dataclass(frozen=True)
class Trial:
    """One answer of one variant to one case. The field names are keys of the stored record."""

    case: CaseTag
    variant: str
    number: int
    question: str  # see `Case.question`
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
    # The files that the variant names, and those that its graders name. None: not recorded.
    inputs: FileDigests | None = None
    grader_inputs: FileDigests | None = None

    @cached_property
    def transcript(self) -> Transcript | None:
        """The agent's transcript, if stdout is one."""
        return read_transcript(self.stdout)

    @property
    def reply(self) -> str:
        """The variant's final message, with any reasoning in it."""
        return self.transcript.answer if self.transcript else self.stdout

    @cached_property
    def answer(self) -> str:
        """The text that is graded: the reply without its reasoning."""
        return without_reasoning(self.reply)

    @cached_property
    def error(self) -> str | None:
        """Why there is nothing to grade, in words that follow "the command"."""
        failures = []
        if self.failure:
            failures.append(self.failure)
        if self.transcript and self.transcript.failure:
            failures.append(f"reported a failure: {self.transcript.failure}")
        if failures:
            return "; ".join(failures)

        if self.grade:
            return None
        if is_still_reasoning(self.reply):
            return "was cut off while reasoning"
        if not self.answer.strip() and not own_work(self.changes):
            return "said nothing and changed nothing"
        return None

    @property
    def calls(self) -> Sequence[ToolCall] | None:
        """The agent's tool calls. None if its output does not show them."""
        return self.transcript.calls if self.transcript else None

    @property
    def cost(self) -> float | None:
        """The variant's cost in dollars, if its transcript gives one."""
        return self.transcript.cost_usd if self.transcript else None

    @property
    def outcome(self) -> Outcome:
        if self.grade:
            return "passed" if self.grade.passed else "failed"
        return "error" if self.error else "ungraded"

    @property
    def identity(self) -> tuple[str, str, int]:
        """The case, variant and number. A trial that is run again has the same three."""
        return self.case.name, self.variant, self.number

    def score_or(self, default: float) -> float:
        """Return the trial's score, or the default if it has no grade."""
        return self.grade.score if self.grade else default

    def insert_token(self, text: str) -> str:
        """Replace `{trial}` in a text with this trial's token, if it has one."""
        return _insert_token(text, self.token)


def own_work(changes: Sequence[FileChange]) -> list[FileChange]:
    """Return the changes that the agent made itself."""
    return [change for change in changes if change.is_own_work]
