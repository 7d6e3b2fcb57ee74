"""Shell text as words and simple commands, by tree-sitter's grammar for bash. Nothing is run.

The grammar tolerates errors, so any text gives words, also a line of output or another language.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_PLAIN_TOKENS = ("=", "+=", "$", "export", "declare", "local", "readonly", "typeset")
_SIMPLE = ("command", "variable_assignment", "variable_assignments", "declaration_command")
# One character of a word as it is typed. The group that matched last is what it stands for.
_UNQUOTED = re.compile(r"\\\n()|\\(.)|(.)", re.DOTALL)
_DOUBLE_QUOTED = re.compile(r'\\\n()|\\([$`"\\])|(.)', re.DOTALL)
# The grammar takes an escaped blank, or a suite's {placeholder}, for the end of a word.
_MISREAD = re.compile(r"(\\[ \t]|(?<=\S)\\\n|(?<!\$)\{\w+\})|\\.")
_LITERAL = re.compile(r"(.)", re.DOTALL)
_NAME = re.compile(r"""[^\s'"`;|&<>()=:,]+""")
_BRACKET = re.compile(r"""\\.|\$\(|[()"'`]""", re.DOTALL)
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "$(": ")"}
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


class Character(NamedTuple):
    """One character of a word's value, and where it was typed."""

    text: str
    start: int
    end: int
    is_expansion: bool = False  # part of such as $HOME, which is left as it was typed


class Word(NamedTuple):
    """An argument, without its quotes and escapes."""

    characters: Sequence[Character]

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.characters)


@cache
def _parser() -> Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _parse(text: str) -> Node:
    """Parse a stand-in with one byte for each character, so that the positions are the text's."""
    in_ascii = re.sub(r"[^\x01-\x7f]", "x", text)
    stand_in = _MISREAD.sub(lambda found: "x" * len(found[0]) if found[1] else found[0], in_ascii)
    return _parser().parse(stand_in.encode()).root_node


def _characters(text: str, start: int, end: int, pattern: re.Pattern[str]) -> list[Character]:
    typed = pattern.finditer(text, start, end)
    found = (Character(one[one.lastindex or 0], *one.span()) for one in typed)
    return [character for character in found if character.text]


def _expansion(text: str, node: Node) -> list[Character]:
    typed = _characters(text, node.start_byte, node.end_byte, _LITERAL)
    return [character._replace(is_expansion=True) for character in typed]


def _value_of(text: str, node: Node) -> list[Character] | None:
    """Read one piece of a word. None for an operator, or for a node that holds several pieces."""
    start = node.start_byte
    end = node.end_byte
    if node.type in _EXPANSIONS:
        return _expansion(text, node)
    if node.type == "raw_string":
        return _characters(text, start + 1, end - 1, _LITERAL)
    if node.type == "ansi_c_string":
        return _characters(text, start + 2, end - 1, _UNQUOTED)
    if node.type == "string":
        characters = []
        at = start + 1
        for child in node.children:
            if child.type in _EXPANSIONS:
                characters += _characters(text, at, child.start_byte, _DOUBLE_QUOTED)
                characters += _expansion(text, child)
                at = child.end_byte
        return characters + _characters(text, at, end - 1, _DOUBLE_QUOTED)
    if not node.children and (node.is_named or node.type in _PLAIN_TOKENS):
        return _characters(text, start, end, _UNQUOTED)
    return None


def _commands_under(text: str, nodes: Sequence[Node]) -> list[list[Word]]:
    """Join the pieces that touch into words, and part the words at operators and line ends."""
    commands: list[list[Word]] = [[]]
    pending = list(reversed(nodes))
    reached = 0
    while pending:
        node = pending.pop()
        value = _value_of(text, node)
        if value is None and node.children:
            pending += reversed(node.children)
            continue
        gap = text[reached : node.start_byte].replace("\\\n", "")
        reached = node.end_byte
        if value is None or "\n" in gap:
            commands.append([])
        if value is None:
            continue
        words = commands[-1]
        if words and not gap:
            value = [*words.pop().characters, *value]
        words.append(Word(value))
    return [words for words in commands if words]


def commands_in(text: str) -> list[list[Word]]:
    """Split text into the words of each simple command."""
    return _commands_under(text, [_parse(text)])


def words_in(text: str) -> list[str]:
    return [word.text for words in commands_in(text) for word in words]


def names_in(text: str) -> list[str]:
    """List all that could name a file: also after `=`, before `::`, and in a quoted inner command."""
    names = []
    for word in words_in(text):
        names += [word, word.partition("::")[0], *_NAME.findall(word)]
    return list(dict.fromkeys(filter(None, names)))


def open_at_end(text: str) -> list[re.Match[str]]:
    """List the quotes and brackets that unfinished text leaves open, outermost first."""
    opened: list[re.Match[str]] = []
    position = 0
    while token := _BRACKET.search(text, position):
        inside = opened[-1][0] if opened else ""
        position = token.end()
        if inside and token[0] == _CLOSERS[inside]:
            opened.pop()
        elif inside == "'":
            position = token.start() + 1  # here not even a backslash is special
        elif token[0] in _CLOSERS and not (inside == '"' and token[0] in "'("):
            opened.append(token)
    return opened


def filled(text: str, values: Mapping[str, str]) -> str:
    """Replace each {NAME} by its value, quoted so that it stays text. Other braces stay."""

    def quoted(placeholder: re.Match[str]) -> str:
        value = values.get(placeholder[1])
        if value is None:
            return placeholder[0]
        opened = open_at_end(text[: placeholder.start()])
        inside = opened[-1][0] if opened else ""
        if inside == "'":
            return value.replace("'", "'\\''")
        if inside == '"':
            return re.sub(r'[$`"\\]', r"\\\g<0>", value)
        return shlex.quote(value).replace("`", "\\`") if inside == "`" else shlex.quote(value)

    return PLACEHOLDER.sub(quoted, text)


def last_command(text: str) -> list[str]:
    """Give the words of the command to which more arguments could be appended, if there is one.

    There is none where its output goes to a pipe or a file.
    """
    node = _parse(text)
    while node.type != "command":
        is_harmless = node.type in ("program", "list") or (
            node.type == "redirected_statement"
            and all(_is_harmless_redirect(text, child) for child in node.children[1:])
        )
        if node.has_error or not is_harmless or not node.children:
            return []
        node = node.children[0 if node.type == "redirected_statement" else -1]
    return [word.text for words in _commands_under(text, node.children)[:1] for word in words]


def _is_harmless_redirect(text: str, node: Node) -> bool:
    return text[node.start_byte : node.end_byte].replace(" ", "") in ("2>&1", "2>/dev/null")


class _TooComplex(Exception):
    """What runs from here on cannot be told by reading."""


def leading_commands(text: str) -> Iterator[tuple[list[str], bool]]:
    """Yield each command's words, and whether it surely ran if the whole text succeeded.

    It ends at the first compound command, such as a subshell, a loop or a function.
    """
    root = _parse(text)
    parts = [node for node in root.children if node.type not in ("comment", ";")]
    try:
        for node in () if root.has_error else parts:
            # In the last list, with no ||, success means that every && went on.
            goes_on = node == parts[-1] and not _has_alternative(node)
            if node.is_named:
                yield from _simple_commands(text, node, True, goes_on)
    except _TooComplex:
        return


def _has_alternative(node: Node) -> bool:
    is_a_sequence = node.type in ("list", "redirected_statement", "pipeline")
    return node.type == "||" or (is_a_sequence and any(map(_has_alternative, node.children)))


def _simple_commands(
    text: str, node: Node, is_sure: bool, goes_on: bool
) -> Iterator[tuple[list[str], bool]]:
    if node.type in _SIMPLE:
        pieces = [child for child in node.children if not child.type.endswith("redirect")]
        for words in _commands_under(text, pieces)[:1]:
            yield [word.text for word in words], is_sure
    elif node.type == "redirected_statement":
        yield from _simple_commands(text, node.children[0], is_sure, goes_on)
    elif node.type in ("list", "pipeline"):
        for child in node.children:
            if child.type in ("&&", "||"):
                is_sure = is_sure and goes_on
            elif child.is_named and child.type != "comment":
                yield from _simple_commands(text, child, is_sure, goes_on)
    else:
        raise _TooComplex
