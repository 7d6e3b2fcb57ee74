"""Vaults get synced and published, so secrets are masked in all that is written.

A secret is known in two ways: by its value, learned from a variable or a command, and by the
shape of the text around it (`forms`). Commands and output are masked alike.

Text is masked in two places. What a command prints is masked as it is read, since figures and
names come from it. Whatever else is to be saved or reported passes through `Secrets.masked`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

from agmo_bench.masking.forms import UNMISTAKABLE, Span, secrets_anywhere, secrets_in
from agmo_bench.masking.names import is_password_name, is_secret_name
from agmo_bench.shell import words_in

MASK = "***"
_LONG = 8  # characters; a value as long is masked even inside a word
_NUMERIC = re.compile(r"[-+\d.,_]+")
# A shorter password is masked where it stands alone, unless it could be a figure or a common word.
_TELLING_PASSWORD = re.compile(
    r"(?i)(?!(?:enabled|secret|passwd)$)(?:\d{6,}(?<!000)|(?![\d.,]+[a-z%]{0,3}$)(?:.{6,}|(?=.*[^a-z]).{5}))"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=([^$`].*)", re.DOTALL)
_WORDS = re.compile(r"(?!\d+$)[\w ./-]+")
# Fields that hold our own words or ids, or what was masked when it was read.
_NOT_TEXT = frozenset((
    "metrics", "readout", "rules", "sources", "worst", "gains", "harness_noise", "runs_by_metric", "whole_values", "untracked_against",
    "commit", "snapshot", "good", "bad", "candidates", "id", "host", "cpu", "branch",
    "default_branch", "method", "obstacle", "status", "kind", "profiler", "trials",
    "case", "variant", "question", "variant_version", "inputs", "grader_inputs", "token", "started", "path",
    "criteria", "ratings", "matched", "missed",
))  # fmt: skip
_COMMANDS = ("command", "flags")
Record = TypeVar("Record")


class Secrets:
    """The secrets of one call: those in its environment, and those in its commands."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values: list[str] = []  # longest first, as one may hold another
        self._learned: set[str] = set()
        self.learn_variables(environment.items())

    def add(self, *values: str, are_passwords: bool = False) -> None:
        """Mask these values from now on. Short and numeric ones count only as passwords."""
        known = set(self._values)
        # A key of several lines comes back with other line ends, or a line at a time.
        for line in (line.strip() for value in values for line in value.splitlines()):
            is_long = len(line) >= _LONG and not _NUMERIC.fullmatch(line)
            if is_long or (are_passwords and _TELLING_PASSWORD.fullmatch(line)):
                known.add(line)
        self._values = sorted(known, key=len, reverse=True)

    def learn_variables(self, variables: Iterable[tuple[str, str]]) -> None:
        """Learn the values of secret variables, and the passwords in any address."""
        for name, value in variables:
            if is_secret_name(name):
                self.add(value, are_passwords=is_password_name(name))
            if "@" in value:
                self.add(*(span.value for span in secrets_in(value, UNMISTAKABLE)))

    def learn(self, command: str) -> None:
        """Learn the secrets that a command holds, so that they are masked in its output too."""
        if command in self._learned:
            return
        self._learned.add(command)
        if "=" in command and any(map(is_secret_name, re.findall(r"(\w+)=", command))):
            assignments = filter(None, map(_ASSIGNMENT.fullmatch, words_in(command)))
            self.learn_variables((found[1], found[2]) for found in assignments)
        self.add(
            *(span.value for span in secrets_anywhere(command, is_command=True)), are_passwords=True
        )

    def mask(self, text: str) -> str:
        """Mask any text. The shapes come first, since a known value may be only part of a word."""
        return _without_values(_without_spans(text, secrets_anywhere(text)), self._values)

    def mask_command(self, command: str) -> str:
        self.learn(command)
        return self.mask(masked_command(command))

    def masked(self, record: Record) -> Record:
        """Mask every text in a run, a trial or any other record, however deep it lies."""
        result: Record = self._masked(record, self.mask)
        return result

    def _masked(self, value: Any, mask: Callable[[str], str]) -> Any:
        if isinstance(value, str):
            return mask(value)
        if is_dataclass(value) and not isinstance(value, type):
            changes = self._changed_fields(value, [field.name for field in fields(value)])
            return replace(value, **changes) if changes else value
        if hasattr(value, "_fields"):
            return value._replace(**self._changed_fields(value, value._fields))
        if isinstance(value, list | tuple):
            return type(value)(self._masked(one, mask) for one in value)
        if isinstance(value, dict):
            return {self._masked(key, mask): self._masked(one, mask) for key, one in value.items()}
        return value

    def _changed_fields(self, record: object, names: Iterable[str]) -> dict[str, Any]:
        changes = {}
        for name in names:
            value = getattr(record, name)
            if value and name not in _NOT_TEXT:
                masked = self._masked(value, self.mask_command if name in _COMMANDS else self.mask)
                if masked != value:
                    changes[name] = masked
        return changes

    def mask_all_but_words(self, text: str) -> str:
        """Mask an output that is about to be read.

        A password may be a word such as `postgres`, which names or directs a metric, so it is
        masked after reading. Any other secret goes now, as a reader could take it apart at its
        punctuation, or take it for a figure.
        """
        no_words = [value for value in self._values if not _WORDS.fullmatch(value)]
        return _without_values(_without_spans(text, secrets_anywhere(text)), no_words)

    def mask_names(self, names: Sequence[str]) -> list[str]:
        """Mask metrics' names. Those that differed only in a secret get masks of other lengths."""
        seen: Counter[str] = Counter()
        masked = []
        for name in map(self.mask, names):
            masked.append(name.replace(MASK, MASK + "*" * seen[name], 1))
            seen[name] += 1
        return masked


def _without_values(text: str, values: Sequence[str]) -> str:
    for value in values:
        if value not in text:
            continue
        if len(value) >= _LONG and not value.isdigit():
            text = text.replace(value, MASK)
        else:
            text = re.sub(rf"(?<![^\W_])(?<!\d[.,]){re.escape(value)}(?![^\W_]|[.,]\d)", MASK, text)
    return text


def _without_spans(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    kept_from = 0
    for start, end, _ in sorted(spans):
        if start > kept_from or not pieces:  # or else it touches the one before
            pieces += [text[kept_from:start], MASK]
        kept_from = max(kept_from, end)
    return "".join([*pieces, text[kept_from:]])


@lru_cache(maxsize=64)  # every note of a benchmark has the same command
def masked_command(command: str) -> str:
    """Mask a command by its text alone, which also serves for one that an earlier release saved."""
    return _without_spans(command, secrets_anywhere(command, is_command=True))


def may_hide(masked: str, text: str) -> bool:
    """Whether `masked` could be `text` with its secrets masked."""
    first, *others = re.split(r"\*{3,}", masked)
    if not others or not text.startswith(first):
        return masked == text
    rest = text.removeprefix(first)
    for piece in others[:-1]:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(others[-1])
