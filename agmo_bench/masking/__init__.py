"""Vaults get synced and published, so secrets are masked in all that is written."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from agmo_bench.masking.forms import IN_A_COMMAND, TELLING, UNMISTAKABLE, Form, secrets_in

MASK = "***"
_SHORTEST = 8
_NUMERIC = re.compile(r"[-+\d.,_]+")
_SECRET_NAME = re.compile(
    r"(?i)secret|passw(?:or)?d|passphrase|credential|apikey|(?:token|(?:^|_)(?:key|pass|auth|pat|dsn|cookie)|_pwd)s?(?:_|$)"
)
# These say where a secret is or how it is used, and their values are ordinary words and paths.
_ABOUT_A_SECRET = re.compile(
    r"(?i)_(?:file|path|dir|sock|socket|name|type|mode|method|prefix|host|user|username)$"
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])([A-Za-z_]\w*+)=(?:'([^'\n]*+)'|"([^"\n$`]*+)"|([^\s'"$`;&|<>()]++))"""
)
_WORDS = re.compile(r"[\w ./-]+")


def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


class Secrets:
    """The secrets of one call: those in its environment, and those in its commands."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values: list[str] = []  # longest first, as one may hold another
        self.add(*(value for name, value in environment.items() if _is_secret(name)))

    def add(self, *values: str) -> None:
        """Values that are known to be secrets."""
        # A key of several lines comes back with other line ends, or a line at a time.
        lines = {line.strip() for value in values for line in value.splitlines()}
        known = {
            *self._values,
            *(line for line in lines if len(line) >= _SHORTEST and not _NUMERIC.fullmatch(line)),
        }
        self._values = sorted(known, key=len, reverse=True)

    def learn(self, command: str) -> None:
        """A secret that a command holds is masked from now on, in the output too."""
        assigned = _ASSIGNMENT.findall(command)
        self.add(*(value for name, *values in assigned for value in values if _is_secret(name)))
        self.add(
            *(
                command[start:end]
                for start, end in secrets_in(command, (*UNMISTAKABLE, *TELLING, *IN_A_COMMAND))
            )
        )

    def mask(self, text: str) -> str:
        return _masked(text, self._values, (*UNMISTAKABLE, *TELLING))

    def mask_command(self, command: str) -> str:
        self.learn(command)
        return self.mask(masked_command(command))

    def mask_all_but_words(self, text: str) -> str:
        """For output that is about to be read.

        A password may be a word such as `postgres`, which names or directs a metric, so it is masked after reading.
        Any other secret goes now, as a reader could take it apart at its punctuation.
        """
        return _masked(
            text, [value for value in self._values if not _WORDS.fullmatch(value)], UNMISTAKABLE
        )

    def mask_names(self, names: Sequence[str]) -> list[str]:
        """Names that differed only in a secret are told apart by a longer mask."""
        seen: Counter[str] = Counter()
        masked = []
        for name in map(self.mask, names):
            masked.append(name.replace(MASK, MASK + "*" * seen[name], 1))
            seen[name] += 1
        return masked


def _masked(text: str, values: Sequence[str], forms: Sequence[Form]) -> str:
    for value in values:
        text = text.replace(value, MASK)
    pieces, kept_from = [], 0
    for start, end in sorted(secrets_in(text, forms)):
        if start >= kept_from:  # or else it overlaps the one before
            pieces += [text[kept_from:start], MASK]
        kept_from = max(kept_from, end)
    return "".join([*pieces, text[kept_from:]])


@lru_cache(maxsize=64)
def masked_command(command: str) -> str:
    """By its text alone, which also serves for one that an earlier release saved."""
    return _masked(command, (), (*UNMISTAKABLE, *TELLING, *IN_A_COMMAND))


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
