"""Split shell text into words and simple commands, by tree-sitter's bash grammar. Nothing is run.

The grammar tolerates errors, so any text gives words, even a line of output or another language.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")

# Types of the grammar's nodes.
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_WORD_TOKENS = ("=", "+=", "$", "export", "declare", "local", "readonly", "typeset")
_SIMPLE_COMMANDS = ("command", "variable_assignment", "variable_assignments", "declaration_command")

# Each matches one character of a word as it is typed. The last group that matched is its value.
_UNQUOTED_CHARACTER = re.compile(r"\\\n()|\\(.)|(.)", re.DOTALL)
_DOUBLE_QUOTED_CHARACTER = re.compile(r'\\\n()|\\([$`"\\])|(.)', re.DOTALL)
_LITERAL_CHARACTER = re.compile(r"(.)", re.DOTALL)

# The group is what the grammar takes for the end of a word: an escaped blank or line end, or a
# {placeholder}. Any other escape is matched only to be skipped.
_MISPARSED = re.compile(r"(\\[ \t]|(?<=\S)\\\n|(?<!\$)\{\w+\})|\\.")
_FILE_NAME = re.compile(r"""[^\s'"`;|&<>()=:,]+""")
_DELIMITER_OR_ESCAPE = re.compile(r"""\\.|\$\(|[()"'`]""", re.DOTALL)
_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "$(": ")"}
_HARMLESS_REDIRECTS = ("2>&1", "2>/dev/null")


class Character(NamedTuple):
    """One character of a word's value, and where it was typed."""

    text: str
    start: int
    end: int
    is_expansion: bool = False  # part of something like $HOME, which is left as it was typed


class Word(NamedTuple):
    """An argument, without its quotes and escapes."""

    characters: Sequence[Character]

    @property
    def text(self) -> str:
        """The word's value."""
        return "".join(character.text for character in self.characters)


# Words


def commands_in(text: str) -> list[list[Word]]:
    """Split text into the words of each simple command."""
    return _split_commands(text, [_parse(text)])


def words_in(text: str) -> list[str]:
    """List the words of all the commands in a text."""
    return [word.text for words in commands_in(text) for word in words]


def possible_file_names(text: str) -> list[str]:
    """List all that could name a file: also after `=`, before `::`, and in a quoted command."""
    names = []
    for word in words_in(text):
        names += [word, word.partition("::")[0], *_FILE_NAME.findall(word)]
    return [name for name in dict.fromkeys(names) if name]


@cache
def _parser() -> Parser:
    # Imported late, since a plain run seldom parses its command.
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _parse(text: str) -> Node:
    """Parse a stand-in for the text with one byte for each character, so that offsets agree."""

    def as_letters(match: re.Match[str]) -> str:
        return "x" * len(match[0]) if match[1] else match[0]

    in_ascii = re.sub(r"[^\x01-\x7f]", "x", text)
    stand_in = _MISPARSED.sub(as_letters, in_ascii)
    return _parser().parse(stand_in.encode()).root_node


def _split_commands(text: str, nodes: Sequence[Node]) -> list[list[Word]]:
    """Join pieces that touch into words, and start a new command at an operator or a line end."""
    commands: list[list[Word]] = [[]]
    stack = list(reversed(nodes))
    previous_end = 0
    while stack:
        node = stack.pop()
        characters = _piece_characters(text, node)
        if characters is None and node.children:
            stack += reversed(node.children)
            continue
        gap = text[previous_end : node.start_byte].replace("\\\n", "")
        previous_end = node.end_byte
        if characters is None:  # an operator
            commands.append([])
            continue
        if "\n" in gap:
            commands.append([])
        words = commands[-1]
        if words and not gap:
            characters = [*words.pop().characters, *characters]
        words.append(Word(characters))
    return [words for words in commands if words]


def _piece_characters(text: str, node: Node) -> list[Character] | None:
    """Read one piece of a word. Returns None for an operator, or a node with several pieces."""
    start = node.start_byte
    end = node.end_byte
    if node.type in _EXPANSIONS:
        return _expansion_characters(text, node)
    if node.type == "raw_string":  # '...'
        return _characters(text, start + 1, end - 1, _LITERAL_CHARACTER)
    if node.type == "ansi_c_string":  # $'...'
        return _characters(text, start + 2, end - 1, _UNQUOTED_CHARACTER)
    if node.type == "string":
        return _double_quoted_characters(text, node)
    if not node.children and (node.is_named or node.type in _WORD_TOKENS):
        return _characters(text, start, end, _UNQUOTED_CHARACTER)
    return None


def _double_quoted_characters(text: str, node: Node) -> list[Character]:
    characters = []
    start = node.start_byte + 1
    for child in node.children:
        if child.type in _EXPANSIONS:
            characters += _characters(text, start, child.start_byte, _DOUBLE_QUOTED_CHARACTER)
            characters += _expansion_characters(text, child)
            start = child.end_byte
    return characters + _characters(text, start, node.end_byte - 1, _DOUBLE_QUOTED_CHARACTER)


def _expansion_characters(text: str, node: Node) -> list[Character]:
    characters = _characters(text, node.start_byte, node.end_byte, _LITERAL_CHARACTER)
    return [character._replace(is_expansion=True) for character in characters]


def _characters(text: str, start: int, end: int, pattern: re.Pattern[str]) -> list[Character]:
    characters = []
    for match in pattern.finditer(text, start, end):
        value = match[match.lastindex or 0]
        if value:  # an escaped line end has none
            characters.append(Character(value, match.start(), match.end()))
    return characters


# Quoting


def unclosed_delimiters(text: str) -> list[re.Match[str]]:
    """List the quotes and brackets that unfinished text leaves open, outermost first."""
    openers: list[re.Match[str]] = []
    position = 0
    while match := _DELIMITER_OR_ESCAPE.search(text, position):
        token = match[0]
        innermost = openers[-1][0] if openers else ""
        is_quoted_text = innermost == '"' and token in ("'", "(")
        position = match.end()
        if innermost and token == _CLOSERS[innermost]:
            openers.pop()
        elif innermost == "'":
            position = match.start() + 1  # here not even a backslash is special
        elif token in _CLOSERS and not is_quoted_text:
            openers.append(match)
    return openers


def fill_placeholders(text: str, values: Mapping[str, str]) -> str:
    """Replace each {NAME} by its value, quoted so that it stays text. Other braces stay."""

    def fill(placeholder: re.Match[str]) -> str:
        value = values.get(placeholder[1])
        if value is None:
            return placeholder[0]
        openers = unclosed_delimiters(text[: placeholder.start()])
        return _quote(value, inside=openers[-1][0] if openers else "")

    return PLACEHOLDER.sub(fill, text)


def _quote(value: str, inside: str) -> str:
    """Quote a value for a place inside this kind of quote or bracket."""
    if inside == "'":
        return value.replace("'", "'\\''")
    if inside == '"':
        return re.sub(r'[$`"\\]', r"\\\g<0>", value)
    if inside == "`":
        return shlex.quote(value).replace("`", "\\`")
    return shlex.quote(value)


# Which commands run


def last_command(text: str) -> list[str]:
    """Return the words of the command to which more arguments could be appended.

    Returns [] if there is none, as where the output goes to a pipe or a file.
    """
    node = _parse(text)
    while node.type != "command":
        if node.has_error or not node.children:
            return []
        if node.type in ("program", "list"):
            node = node.children[-1]
        elif node.type == "redirected_statement" and _keeps_stdout(text, node):
            node = node.children[0]
        else:
            return []
    return _first_command(text, node.children)


def _keeps_stdout(text: str, statement: Node) -> bool:
    for redirect in statement.children[1:]:
        typed = text[redirect.start_byte : redirect.end_byte]
        if typed.replace(" ", "") not in _HARMLESS_REDIRECTS:
            return False
    return True


def _first_command(text: str, nodes: Sequence[Node]) -> list[str]:
    commands = _split_commands(text, nodes)
    return [word.text for word in commands[0]] if commands else []


class _CompoundCommand(Exception):
    """A subshell, a loop or the like was reached, so what runs next cannot be told by reading."""


def leading_commands(text: str) -> Iterator[tuple[list[str], bool]]:
    """Yield each command's words, and whether it surely ran if the whole text succeeded.

    It stops at the first compound command, such as a subshell, a loop or a function.
    """
    root = _parse(text)
    if root.has_error:
        return
    statements = [node for node in root.children if node.type not in ("comment", ";")]
    try:
        for node in statements:
            # If the last list has no ||, its success means that every command in it ran.
            all_ran = node == statements[-1] and not _has_or_operator(node)
            if node.is_named:
                yield from _simple_commands(text, node, surely_ran=True, all_ran=all_ran)
    except _CompoundCommand:
        return


def _has_or_operator(node: Node) -> bool:
    if node.type in ("list", "redirected_statement", "pipeline"):
        return any(map(_has_or_operator, node.children))
    return node.type == "||"


def _simple_commands(
    text: str, node: Node, surely_ran: bool, all_ran: bool
) -> Iterator[tuple[list[str], bool]]:
    """Yield the commands under a node, as `leading_commands` does.

    `surely_ran` is for the node's first command, and `all_ran` for those after && or ||.
    """
    if node.type in _SIMPLE_COMMANDS:
        pieces = [child for child in node.children if not child.type.endswith("redirect")]
        if words := _first_command(text, pieces):
            yield words, surely_ran
    elif node.type == "redirected_statement":
        yield from _simple_commands(text, node.children[0], surely_ran, all_ran)
    elif node.type in ("list", "pipeline"):
        for child in node.children:
            if child.type in ("&&", "||"):
                surely_ran = surely_ran and all_ran
            elif child.is_named and child.type != "comment":
                yield from _simple_commands(text, child, surely_ran, all_ran)
    else:
        raise _CompoundCommand
