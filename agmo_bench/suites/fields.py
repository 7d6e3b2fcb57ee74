"""Frontmatter that people type, read so that every fault has a file and a line.

Nothing is guessed from YAML's types.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import yaml

from agmo_bench.errors import NoteError, did_you_mean
from agmo_bench.suites.row_commands import with_variables
from agmo_bench.suites.rows import DataRow
from agmo_bench.units import parse_limit, parse_number
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format.frontmatter import Frontmatter

Read = TypeVar("Read")
_OBSIDIANS = ("tags", "aliases", "cssclasses", "title", "description", "type", "created", "updated")
_MOST_VALUES = 100_000
_QUOTING = "Put a value in single quotes if it starts with { > * or holds a colon or a backslash, and indent with spaces."


class Findings:
    """Every fault of a suite, so that one pass of mending is enough."""

    def __init__(self) -> None:
        self.errors: list[NoteError] = []
        self.warnings: list[NoteError] = []

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except NoteError as error:
            self.errors.append(error)


class Field:
    def __init__(
        self, node: yaml.Node, path: Path, first_line: int, name: str, row: DataRow | None = None
    ) -> None:
        self.node = node
        self.path = path
        self.first_line = first_line
        self.name = name
        self.row = row

    def of(self, row: DataRow) -> Field:
        """Make the field a template, in which `{column}` is the row's text."""
        return Field(self.node, self.path, self.first_line, self.name, row)

    @contextmanager
    def filling(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise self.fault(str(error)) from None

    def fault(self, problem: str) -> NoteError:
        problem = f"for {self.row.place}, {problem}" if self.row else problem
        return NoteError(self.path, problem, self.first_line + self.node.start_mark.line)

    def _wanted(self, what: str) -> NoteError:
        given = f"is {str(self.texts())[:60]!r}: it " if self.is_text else ""
        return self.fault(f"{self.name} {given}must be {what}.")

    def _inner(self, node: yaml.Node, name: str) -> Field:
        return Field(node, self.path, self.first_line, name, self.row)

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null")

    def text(self, may_be_empty: bool = False) -> str:
        with self.filling():
            return (
                self.row.filled(self._typed(), may_be_empty=may_be_empty)
                if self.row
                else self._typed()
            )

    def shown(self) -> str:
        """Show the field for a label, whether it is a text, a pattern or a command."""
        return str(self.texts()) if self.row else self._typed()

    def command(self) -> tuple[str, dict[str, str]]:
        """Give the field as a command, with the variables that carry a row's text."""
        with self.filling():
            return with_variables(self._typed(), self.row) if self.row else (self._typed(), {})

    def _typed(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value.strip():
            raise self._wanted("text, in quotes if it starts with { or [")
        # JSON is YAML too, and writes an emoji as two escapes.
        text: str = self.node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not self.node.style and text[0] in "“‘" and text[-1] in "”’":
            raise self.fault(
                f"{self.name} is in curly quotes, which would be part of it. Type straight ones."
            )
        return text

    def flag(self) -> bool:
        word = self.text().casefold()
        if word not in ("true", "yes", "on", "false", "no", "off"):
            raise self._wanted("true or false")
        return word in ("true", "yes", "on")

    def number(self) -> float:
        value = parse_number(self.text().strip("$% "))
        if value is None or value < 0:
            raise self._wanted("a number, 0 or more")
        return float(value)

    def count(self) -> int:
        if not re.fullmatch(r"[1-9]\d{0,2}", self.text()):
            raise self._wanted("a whole number from 1 to 999")
        return int(self.text())

    def share(self, text: str | None = None) -> float:
        """Read a share from 0 to 1, typed as 70%, 70 or 0.7."""
        text = self.text() if text is None else text
        value = parse_number(text.strip("% "))
        if value is None or not 0 <= value <= 100:
            raise self._wanted("a percentage such as 70%")
        return float(value / 100 if "%" in text or value > 1 else value)

    def seconds(self) -> float:
        if (limit := parse_limit(self.text(), "time")) is None:
            raise self._wanted("a time such as 90, 1.5s or 10m")
        return float(limit)

    def pattern(self) -> re.Pattern[str]:
        if "\b" in (text := self._typed()):
            raise self.fault(
                rf"in double quotes, \b is a backspace. Put {self.name} in single quotes."
            )
        with self.filling():
            text = (
                self.row.filled(text, lambda cell: f"(?:{re.escape(cell)})") if self.row else text
            )
        try:
            return re.compile(text, re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise self.fault(
                f"{self.name} is not a regular expression ({error}). "
                "Put \\ before a literal ( [ or *."
            ) from None

    def items(self) -> list[Field]:
        """Read the field as a list. One value is a list of one."""
        nodes = self.node.value if self.is_list else [] if self.is_empty else [self.node]
        if self.row and self.is_text and nodes:
            with self.filling():
                parts = self.row.parts_of(self.node.value)
            nodes = [
                yaml.ScalarNode(self.node.tag, part, self.node.start_mark, style='"')
                for part in parts
            ]
        return [self._inner(node, self.name) for node in nodes]

    def entries(self) -> list[tuple[Field, Field]]:
        if self.is_empty:
            return []
        if not isinstance(self.node, yaml.MappingNode):
            raise self._wanted("a list of `name: value` lines")
        entries: dict[str, tuple[Field, Field]] = {}
        for key_node, node in self.node.value:
            key = self._inner(key_node, f"a name in {self.name}")
            if key.text().casefold() in entries:
                raise key.fault(f"{key.text()} is given twice. Delete one.")
            entries[key.text().casefold()] = key, self._inner(node, key.text())
        return list(entries.values())

    def settings(
        self, known: Collection[str], findings: Findings | None = None
    ) -> dict[str, Field]:
        """Read a mapping of known keys.

        With `findings`, a key that is like no known one is only a warning: it may be a person's own
        property.
        """
        found = {}
        for key, value in self.entries():
            name = re.sub(r"[- ]", "_", key.text().casefold())
            if name in known:
                found[name] = value
            elif findings is None:
                raise key.fault(
                    "unknown key "
                    f"{key.text()}.{did_you_mean(name, known) or ' Use ' + ', '.join(known) + '.'}"
                )
            elif name not in _OBSIDIANS:
                nearest = did_you_mean(name, known, likeness=0.75)
                fault = key.fault(
                    "unknown key "
                    f"{key.text()}{'.' + nearest if nearest else ', which has no effect.'}"
                )
                (findings.errors if nearest else findings.warnings).append(fault)
        return found

    def data(self) -> Any:
        """Read the field with YAML's types, for a JSON schema."""
        try:
            return yaml.SafeLoader("").construct_document(self.node)
        except (yaml.YAMLError, ValueError):
            raise self._wanted("plain JSON or YAML") from None

    def texts(self) -> object:
        """The same however it is quoted or laid out."""
        if self.is_text:
            with self.filling():
                return self.row.shown(self.node.value) if self.row else self.node.value
        if self.is_list:
            return [item.texts() for item in self.items()]
        return {
            str(key.value).casefold(): self._inner(node, self.name).texts()
            for key, node in self.node.value
        }


def typed_field(text: str, path: Path) -> Field:
    """Settings that stand in no note's frontmatter."""
    node = yaml.compose(text, yaml.SafeLoader)
    assert node is not None
    return Field(node, path, 1, "it")


class Settings:
    """A fault in one of them is noted, and the others are still read."""

    def __init__(self, fields: dict[str, Field], findings: Findings) -> None:
        self.fields = fields
        self.findings = findings
        self._earlier_faults = len(findings.errors)

    @property
    def is_sound(self) -> bool:
        return len(self.findings.errors) == self._earlier_faults

    def get(self, name: str, read: Callable[[Field], Read], default: Read) -> Read:
        with self.findings.collecting():
            if name in self.fields:
                return read(self.fields[name])
        return default

    def each(self, name: str, read: Callable[[Field], Read]) -> list[Read]:
        values = []
        for item in self.fields[name].items() if name in self.fields else ():
            with self.findings.collecting():
                values.append(read(item))
        return values


class SettingsNote(Settings):
    """A note's settings and its body."""

    def __init__(
        self, path: Path, known: Collection[str], findings: Findings, others_too: bool = False
    ) -> None:
        super().__init__({}, findings)
        self.path = path
        text = read_text(path)
        front = Frontmatter(text)
        self.body = text[front.body_start :].strip("\n")
        if not front.is_present:
            if stray := re.search(
                rf"(?m)^-{{3,}} *\n(?:.*\n){{0,20}}?(?:{'|'.join(known)}):", text
            ):
                problem = "the settings must come first in the file, between two lines of ---."
                raise NoteError(path, problem, text.count("\n", 0, stray.start()) + 1)
            return
        first_line = front.first_line
        try:
            node = front.tree()
            if node and _size(node, _MOST_VALUES) > _MOST_VALUES:
                raise NoteError(
                    path,
                    f"its settings expand to more than {_MOST_VALUES:,} values. Use fewer aliases.",
                )
        except RecursionError:
            raise NoteError(path, "its settings are nested too deeply.", first_line) from None
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", "a control character")
            line = first_line + min(mark.line if mark else 0, front.block.count("\n") - 1)
            advice = (
                "Replace its non-breaking spaces with plain ones."
                if "\xa0" in front.block
                else _QUOTING
            )
            raise NoteError(path, f"not valid YAML ({problem}). {advice}", line) from None
        if node:
            top = Field(node, path, first_line, "the frontmatter")
            fields = top.settings(known, Findings() if others_too else findings)
            self.fields = {name: field for name, field in fields.items() if not field.is_empty}


def _size(node: yaml.Node, most: int) -> int:
    size = 1
    for item in () if isinstance(node, yaml.ScalarNode) else node.value:
        for inner in item if isinstance(item, tuple) else (item,):
            if size <= most:
                size += _size(inner, most - size)
    return size
