"""Mask secrets in all that is written, since vaults get synced and published.

A secret is recognised in two ways: by its value, learned from a variable (`names`) or a command,
and by the text around it (`patterns`, `search`). Commands and output are masked alike.

Text is masked in two places. What a command prints is masked as it is read, since figures and
names come from it. Whatever else is to be saved or reported passes through `Secrets.mask_record`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

from agmo_bench.masking.names import is_password_name, is_secret_name
from agmo_bench.masking.patterns import UNMISTAKABLE
from agmo_bench.masking.search import SecretSpan, find_secrets, match_patterns
from agmo_bench.shell import words_in

T = TypeVar("T")

MASK = "***"
_MIN_LONG_LENGTH = 8  # a value of this many characters is masked even inside a word
_NUMERIC = re.compile(r"[-+\d.,_]+")
# A shorter password is masked where it stands alone, unless it could be a figure or a common word.
_DISTINCTIVE_PASSWORD = re.compile(
    r"(?i)(?!(?:enabled|secret|passwd)$)"
    r"(?:\d{6,}(?<!000)"  # six digits or more, but no round number
    r"|(?![\d.,]+[a-z%]{0,3}$)"  # or else no amount,
    r"(?:.{6,}|(?=.*[^a-z]).{5}))"  # of six characters or more, or of five that are not all letters
)
_LITERAL_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=([^$`].*)", re.DOTALL)
_PLAIN_WORDS = re.compile(r"(?!\d+$)[\w ./-]+")
# Fields that hold generated words or ids, or text that was masked when it was read.
_UNMASKED_FIELDS = frozenset((
    "metrics", "readout", "rules", "sources", "worst", "increases", "harness_noise",
    "runs_by_metric", "whole_values", "untracked_against",
    "commit", "snapshot", "good", "bad", "candidates", "id", "host", "cpu", "branch",
    "default_branch", "method", "obstacle", "status", "kind", "profiler", "trials",
    "case", "variant", "question", "variant_version", "inputs", "grader_inputs", "token",
    "started", "path", "criteria", "ratings", "matched", "missed",
))  # fmt: skip
_COMMAND_FIELDS = ("command", "flags")


class Secrets:
    """The secrets of one call: those in its environment, and those in its commands."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values: list[str] = []  # longest first, as one may hold another
        self._learned_commands: set[str] = set()
        self.learn_variables(environment.items())

    def add(self, *values: str, are_passwords: bool = False) -> None:
        """Mask these values from now on. Short and numeric ones count only as passwords."""
        known = set(self._values)
        for value in values:
            # A key of several lines may be printed with other line ends, or a line at a time.
            for line in map(str.strip, value.splitlines()):
                is_long = len(line) >= _MIN_LONG_LENGTH and not _NUMERIC.fullmatch(line)
                if is_long or (are_passwords and _DISTINCTIVE_PASSWORD.fullmatch(line)):
                    known.add(line)
        self._values = sorted(known, key=len, reverse=True)

    def learn_variables(self, variables: Iterable[tuple[str, str]]) -> None:
        """Learn the values of secret variables, and the password in any variable's URL."""
        for name, value in variables:
            if is_secret_name(name):
                self.add(value, are_passwords=is_password_name(name))
            if "@" in value:
                self.add(*(secret.value for secret in match_patterns(value, UNMISTAKABLE)))

    def learn(self, command: str) -> None:
        """Learn the secrets that a command holds, so that they are masked in its output too."""
        if command in self._learned_commands:
            return
        self._learned_commands.add(command)
        # The command is parsed only if it may set a secret variable, since the parser loads slowly.
        if "=" in command and any(map(is_secret_name, re.findall(r"(\w+)=", command))):
            self.learn_variables(_assignments_in(command))
        values = [secret.value for secret in find_secrets(command, is_command=True)]
        self.add(*values, are_passwords=True)

    def mask(self, text: str) -> str:
        """Mask the secrets in any text."""
        return _mask_text(text, self._values)

    def mask_command(self, command: str) -> str:
        """Learn a command's secrets, and mask them in it."""
        self.learn(command)
        return self.mask(masked_command(command))

    def mask_all_but_words(self, text: str) -> str:
        """Mask an output that is about to be read, but for secrets that are plain words.

        A password may be a word such as `postgres`, which names a metric or gives its direction, so
        it is masked after reading. Any other secret is masked now, since a reader could split it at
        its punctuation, or take it for a figure.
        """
        values = [value for value in self._values if not _PLAIN_WORDS.fullmatch(value)]
        return _mask_text(text, values)

    def mask_words(self, lines: Sequence[str]) -> Sequence[str]:
        """Mask the secrets that `mask_all_but_words` left in some lines."""
        words = [value for value in self._values if _PLAIN_WORDS.fullmatch(value)]
        if not words:
            return lines
        return [_mask_values(line, words) for line in lines]

    def mask_names(self, names: Sequence[str]) -> list[str]:
        """Mask metrics' names. Those that differed only in a secret get masks of other lengths."""
        seen: Counter[str] = Counter()
        masked = []
        for name in map(self.mask, names):
            masked.append(name.replace(MASK, MASK + "*" * seen[name], 1))
            seen[name] += 1
        return masked

    def mask_record(self, record: T) -> T:
        """Mask every text in a run, a trial or any other record, however deep it lies."""
        result: T = self._mask_nested(record, self.mask)
        return result

    def _mask_nested(self, value: Any, mask: Callable[[str], str]) -> Any:
        if isinstance(value, str):
            return mask(value)
        if is_dataclass(value) and not isinstance(value, type):
            changes = self._masked_fields(value, [field.name for field in fields(value)])
            return replace(value, **changes) if changes else value
        if hasattr(value, "_fields"):  # a named tuple
            return value._replace(**self._masked_fields(value, value._fields))
        if isinstance(value, list | tuple):
            return type(value)(self._mask_nested(item, mask) for item in value)
        if isinstance(value, dict):
            return dict(self._mask_nested(pair, mask) for pair in value.items())
        return value

    def _masked_fields(self, record: object, names: Iterable[str]) -> dict[str, Any]:
        """Return the new value of each field that masking changes."""
        changes = {}
        for name in names:
            value = getattr(record, name)
            if not value or name in _UNMASKED_FIELDS:
                continue
            mask = self.mask_command if name in _COMMAND_FIELDS else self.mask
            masked = self._mask_nested(value, mask)
            if masked != value:
                changes[name] = masked
        return changes


@lru_cache(maxsize=64)  # every note of a benchmark has the same command
def masked_command(command: str) -> str:
    """Mask a command by the patterns alone. That also serves for one that an old note holds."""
    return _mask_spans(command, find_secrets(command, is_command=True))


def matches_masked(masked: str, text: str) -> bool:
    """Tell whether `masked` could be `text` with its secrets masked."""
    first, *others = re.split(r"\*{3,}", masked)
    if not others or not text.startswith(first):
        return masked == text
    *middle, last = others
    rest = text.removeprefix(first)
    for piece in middle:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(last)


def _assignments_in(command: str) -> list[tuple[str, str]]:
    """List the variables to which a command gives a literal value."""
    assignments = []
    for word in words_in(command):
        if match := _LITERAL_ASSIGNMENT.fullmatch(word):
            assignments.append((match[1], match[2]))
    return assignments


def _mask_text(text: str, values: Sequence[str]) -> str:
    """Mask by the patterns, then these values: a value may be only a part of a pattern's match."""
    return _mask_values(_mask_spans(text, find_secrets(text)), values)


def _mask_values(text: str, values: Sequence[str]) -> str:
    for value in values:
        if value not in text:
            continue
        if len(value) >= _MIN_LONG_LENGTH and not value.isdigit():
            text = text.replace(value, MASK)
        else:
            # Only where it is no part of a longer word or number.
            standing_alone = rf"(?<![^\W_])(?<!\d[.,]){re.escape(value)}(?![^\W_]|[.,]\d)"
            text = re.sub(standing_alone, MASK, text)
    return text


def _mask_spans(text: str, spans: Iterable[SecretSpan]) -> str:
    """Replace each span with the mask. Spans that touch or overlap share one."""
    pieces: list[str] = []
    masked_until = 0
    for start, end, _ in sorted(spans):
        if start > masked_until or not pieces:
            pieces += [text[masked_until:start], MASK]
        masked_until = max(masked_until, end)
    pieces.append(text[masked_until:])
    return "".join(pieces)
