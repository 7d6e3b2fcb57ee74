"""One value in a suite's YAML, with a method to read it as each type."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from agmo_bench.errors import NoteError, did_you_mean
from agmo_bench.suites.fields.rows import DataRow, fill_command
from agmo_bench.units import parse_limit, parse_number

_TRUE_WORDS = ("true", "yes", "on")
_FALSE_WORDS = ("false", "no", "off")


class Field:
    """A YAML node that knows where it was typed. Its methods raise NoteError for a bad value."""

    def __init__(
        self, node: yaml.Node, path: Path, first_line: int, name: str, row: DataRow | None = None
    ) -> None:
        self.node = node
        self.path = path
        self.first_line = first_line  # of the YAML within its file
        self.name = name  # what messages call it
        self.row = row

    def for_row(self, row: DataRow) -> Field:
        """Return the field as a template, in which `{column}` stands for the row's text."""
        return Field(self.node, self.path, self.first_line, self.name, row)

    def _child(self, node: yaml.Node, name: str) -> Field:
        return Field(node, self.path, self.first_line, name, self.row)

    def error(self, problem: str) -> NoteError:
        """Return an error that points at this field's line."""
        if self.row:
            problem = f"for {self.row.place}, {problem}"
        return NoteError(self.path, problem, self.first_line + self.node.start_mark.line)

    def _type_error(self, expected: str) -> NoteError:
        if not self.is_text:
            return self.error(f"{self.name} must be {expected}.")
        value = str(self.untyped())[:60]
        return self.error(f"{self.name} is {value!r}: it must be {expected}.")

    @contextmanager
    def locating_row_errors(self) -> Iterator[None]:
        """Turn the ValueError of a row that cannot fill a template into an error at this field."""
        try:
            yield
        except ValueError as error:
            raise self.error(str(error)) from None

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    @property
    def is_list(self) -> bool:
        return isinstance(self.node, yaml.SequenceNode)

    @property
    def is_empty(self) -> bool:
        return self.node.tag.endswith(":null")

    def _raw_text(self) -> str:
        """Read the text as it was typed, before any row is filled in."""
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value.strip():
            raise self._type_error("text, in quotes if it starts with { or [")
        # JSON is YAML too, and writes an emoji as two escapes.
        text: str = self.node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if not self.node.style and text[0] in "“‘" and text[-1] in "”’":
            raise self.error(
                f"{self.name} is in curly quotes, which would be part of it. Type straight ones."
            )
        return text

    def text(self, allow_empty_cells: bool = False) -> str:
        """Read a text that is not blank."""
        if not self.row:
            return self._raw_text()
        with self.locating_row_errors():
            return self.row.fill(self._raw_text(), allow_empty=allow_empty_cells)

    def label(self) -> str:
        """Read a text, a pattern or a command for display."""
        return str(self.untyped()) if self.row else self._raw_text()

    def command(self) -> tuple[str, dict[str, str]]:
        """Read a shell command, and return it with the variables that carry a row's text."""
        if not self.row:
            return self._raw_text(), {}
        with self.locating_row_errors():
            return fill_command(self._raw_text(), self.row)

    def flag(self) -> bool:
        """Read true or false."""
        word = self.text().casefold()
        if word not in (*_TRUE_WORDS, *_FALSE_WORDS):
            raise self._type_error("true or false")
        return word in _TRUE_WORDS

    def number(self) -> float:
        """Read a number that is 0 or more. It may have a $ or a %."""
        value = parse_number(self.text().strip("$% "))
        if value is None or value < 0:
            raise self._type_error("a number, 0 or more")
        return float(value)

    def count(self) -> int:
        """Read a whole number from 1 to 999."""
        if not re.fullmatch(r"[1-9]\d{0,2}", self.text()):
            raise self._type_error("a whole number from 1 to 999")
        return int(self.text())

    def share(self, text: str | None = None) -> float:
        """Read a share from 0 to 1, typed as 70%, 70 or 0.7. `text` is the part to read."""
        if text is None:
            text = self.text()
        value = parse_number(text.strip("% "))
        if value is None or not 0 <= value <= 100:
            raise self._type_error("a percentage such as 70%")
        is_percentage = "%" in text or value > 1
        return float(value / 100 if is_percentage else value)

    def seconds(self) -> float:
        """Read a duration, in seconds."""
        limit = parse_limit(self.text(), "time")
        if limit is None:
            raise self._type_error("a time such as 90, 1.5s or 10m")
        return float(limit)

    def pattern(self) -> re.Pattern[str]:
        """Read a regular expression. A row's text is matched literally."""
        text = self._raw_text()
        if "\b" in text:
            raise self.error(
                rf"in double quotes, \b is a backspace. Put {self.name} in single quotes."
            )
        if self.row:
            with self.locating_row_errors():
                text = self.row.fill(text, lambda cell: f"(?:{re.escape(cell)})")
        try:
            return re.compile(text, re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise self.error(
                f"{self.name} is not a regular expression ({error}). "
                "Put \\ before a literal ( [ or *."
            ) from None

    def existing_file(self, suite_folder: Path) -> Path:
        """Read the path of a file, relative to the suite's folder."""
        path = suite_folder / self.text().removeprefix("{suite}/")
        if not path.is_file():
            raise self.error(f"there is no file {path}. Give its path from the suite's folder.")
        return path

    def items(self) -> list[Field]:
        """Read a list. A single value is a list of one."""
        if self.is_list:
            return [self._child(node, self.name) for node in self.node.value]
        if self.is_empty:
            return []
        if not self.row or not self.is_text:
            return [self]

        with self.locating_row_errors():
            templates = self.row.expand_list(self.node.value)
        items = []
        for template in templates:
            node = yaml.ScalarNode(self.node.tag, template, self.node.start_mark, style='"')
            items.append(self._child(node, self.name))
        return items

    def entries(self) -> list[tuple[Field, Field]]:
        """Read a mapping as pairs of key and value. No two keys may be alike, in any case."""
        if self.is_empty:
            return []
        if not isinstance(self.node, yaml.MappingNode):
            raise self._type_error("a list of `name: value` lines")
        entries: dict[str, tuple[Field, Field]] = {}
        for key_node, value_node in self.node.value:
            key = self._child(key_node, f"a name in {self.name}")
            name = key.text()
            if name.casefold() in entries:
                raise key.error(f"{name} is given twice. Delete one.")
            entries[name.casefold()] = key, self._child(value_node, name)
        return list(entries.values())

    def settings(self, known: Collection[str]) -> dict[str, Field]:
        """Read a mapping that may have only the known keys."""
        fields = {}
        for key, value in self.entries():
            name = setting_name(key)
            if name not in known:
                advice = did_you_mean(name, known) or f" Use {', '.join(known)}."
                raise key.error(f"unknown key {key.text()}.{advice}")
            fields[name] = value
        return fields

    def typed(self) -> Any:
        """Read the value with YAML's own types, as for a JSON schema."""
        try:
            return yaml.SafeLoader("").construct_document(self.node)
        except (yaml.YAMLError, ValueError):
            raise self._type_error("plain JSON or YAML") from None

    def untyped(self) -> object:
        """Read the value as texts, lists and dicts. Its quotes and layout make no difference."""
        if self.is_list:
            return [item.untyped() for item in self.items()]
        if not self.is_text:
            return {
                str(key.value).casefold(): self._child(node, self.name).untyped()
                for key, node in self.node.value
            }
        if not self.row:
            return self.node.value
        with self.locating_row_errors():
            return self.row.fill_for_display(self.node.value)


def setting_name(key: Field) -> str:
    """Return the usual spelling of a key: `Pass-At` is `pass_at`."""
    return re.sub(r"[- ]", "_", key.text().casefold())


def without_empty(fields: dict[str, Field]) -> dict[str, Field]:
    """Leave out the keys that were typed without a value."""
    return {name: field for name, field in fields.items() if not field.is_empty}


def parse_field(text: str, path: Path) -> Field:
    """Parse YAML that comes from somewhere other than a note's frontmatter."""
    node = yaml.compose(text, yaml.SafeLoader)
    assert node is not None
    return Field(node, path, 1, "it")
