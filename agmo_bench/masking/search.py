"""Find the secrets in a text by their patterns, also where shell quoting hides them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from agmo_bench.masking.patterns import ARGUMENTS, IN_ANY_TEXT, IN_COMMANDS, SecretPattern
from agmo_bench.shell import Character, Word, commands_in

_KEYWORDS = {keyword for pattern in IN_ANY_TEXT for keyword in pattern.keywords}
# A line with a quote, a backslash or a $, and the lines that continue it.
_QUOTED_LINE = re.compile(r"""(?m)^[^\n'"\\$]*+(?=['"\\$])(?:\\\n|[^\n])*+""")
_FLAG_OR_ASSIGNMENT = re.compile(r"""(?:^|\s)['"]?(?:--?[A-Za-z]|[A-Z_]+=)""")
_SHELL_SPECIAL = re.compile(r"""[\s'"$`;&|<>()\\]""")
# Limits on what is parsed as shell text. Beyond them, only the patterns are applied.
_MAX_LINE_LENGTH = 10_000
_MAX_PARSED_LINES = 2000
_MAX_NESTING = 2  # as in ssh host "sh -c '...'"


class SecretSpan(NamedTuple):
    """Where a secret was typed, and its value without any quoting."""

    start: int
    end: int
    value: str


def find_secrets(text: str, is_command: bool = False, nesting: int = 0) -> Iterator[SecretSpan]:
    """Yield the secrets of every pattern, however the shell quotes them."""
    if not _has_keyword(text):
        return
    yield from match_patterns(text, IN_COMMANDS if is_command else IN_ANY_TEXT)
    if nesting > _MAX_NESTING:
        return
    lines = (line for line in _QUOTED_LINE.finditer(text) if _is_worth_parsing(line[0]))
    for line in islice(lines, _MAX_PARSED_LINES):
        for words in commands_in(line[0]):
            for start, end, value in _secrets_in_command(words, nesting):
                yield SecretSpan(line.start() + start, line.start() + end, value)


def match_patterns(text: str, patterns: Iterable[SecretPattern]) -> Iterator[SecretSpan]:
    """Yield the secrets that these patterns match in the text as it stands."""
    lowered = text.lower()
    for keywords, regex in patterns:
        if any(keyword in lowered for keyword in keywords):
            for match in re.finditer(regex, text):
                group = match.lastindex or 0
                yield SecretSpan(match.start(group), match.end(group), match[group])


def _has_keyword(text: str) -> bool:
    lowered = text.lower()
    return any(keyword in lowered for keyword in _KEYWORDS)


def _is_worth_parsing(line: str) -> bool:
    if len(line) > _MAX_LINE_LENGTH:
        return False
    return bool(_FLAG_OR_ASSIGNMENT.search(line)) and _has_keyword(line)


def _secrets_in_command(words: Sequence[Word], nesting: int) -> Iterator[SecretSpan]:
    """Search the arguments as the program gets them, and then inside each."""
    # With a letter in place of each special character, the words can be joined without quotes.
    characters: list[Character] = []
    unquoted = ""
    for word in words:
        characters += [Character(" ", 0, 0), *word.characters]
        unquoted += " " + "".join(map(_neutralise, word.characters))
    for secret in match_patterns(unquoted, ARGUMENTS):
        word_end = f"{unquoted} ".index(" ", secret.start)
        yield _span_of(characters[secret.start : word_end])

    for word in words:
        if _SHELL_SPECIAL.search(word.text) or _has_inner_quoting(word):
            for start, end, value in _secrets_in_word(word, nesting):
                yield _span_of(word.characters[start:end])._replace(value=value)


def _secrets_in_word(word: Word, nesting: int) -> Iterator[SecretSpan]:
    """Search one argument, which may be a header, a URL or another command."""
    text = word.text
    yield from find_secrets(text, is_command=True, nesting=nesting + 1)

    # The patterns stop at a $ or a backtick, but a quoted one is plain text.
    neutral_text = ""
    for character in word.characters:
        neutral_text += _neutralise(character) if character.text in "$`" else character.text
    if neutral_text == text:
        return
    for start, end, _ in match_patterns(neutral_text, IN_ANY_TEXT):
        if text[start] != "$":  # that may be a variable for an inner shell
            yield SecretSpan(start, end, text[start:end])


def _neutralise(character: Character) -> str:
    """Return a letter in place of a space, or of a special character that was quoted."""
    is_quoted_special = _SHELL_SPECIAL.match(character.text) and not character.is_expansion
    if is_quoted_special or character.text == " ":
        return "z"
    return character.text


def _has_inner_quoting(word: Word) -> bool:
    """Tell whether quotes or escapes were typed between a word's first and last characters."""
    if not word.characters:
        return False
    typed_length = word.characters[-1].end - word.characters[0].start
    return typed_length != len(word.characters)


def _span_of(characters: Sequence[Character]) -> SecretSpan:
    value = "".join(character.text for character in characters)
    return SecretSpan(characters[0].start, characters[-1].end, value)
