"""Read a note's settings, and collect every error in them instead of stopping at the first."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import yaml

from agmo_bench.errors import NoteError, did_you_mean
from agmo_bench.suites.fields.field import Field, setting_name, without_empty
from agmo_bench.vault.files import read_text
from agmo_bench.vault.format.frontmatter import Frontmatter

Value = TypeVar("Value")
_OBSIDIAN_PROPERTIES = (
    "tags",
    "aliases",
    "cssclasses",
    "title",
    "description",
    "type",
    "created",
    "updated",
)
_MAX_VALUES = 100_000
_QUOTING_ADVICE = (
    "Put a value in single quotes if it starts with { > * or holds a colon or a backslash, "
    "and indent with spaces."
)


class Findings:
    """All errors and warnings about a suite, so that the user can fix them in one go."""

    def __init__(self) -> None:
        self.errors: list[NoteError] = []
        self.warnings: list[NoteError] = []

    @contextmanager
    def collect_error(self) -> Iterator[None]:
        """Record a NoteError that the block raises, and go on after the block."""
        try:
            yield
        except NoteError as error:
            self.errors.append(error)


class Settings:
    """Fields by name. An error in one is recorded, and the others can still be read."""

    def __init__(self, fields: dict[str, Field], findings: Findings) -> None:
        self.fields = fields
        self._findings = findings
        self._earlier_errors = len(findings.errors)

    @property
    def has_errors(self) -> bool:
        """Whether an error has been recorded since these settings were made."""
        return len(self._findings.errors) != self._earlier_errors

    def get(self, name: str, read: Callable[[Field], Value], default: Value) -> Value:
        """Read one setting. Return the default if it is absent or has an error."""
        if name in self.fields:
            with self._findings.collect_error():
                return read(self.fields[name])
        return default

    def get_list(self, name: str, read: Callable[[Field], Value]) -> list[Value]:
        """Read each item of a list, and leave out those that have an error."""
        if name not in self.fields:
            return []
        values = []
        for item in self.fields[name].items():
            with self._findings.collect_error():
                values.append(read(item))
        return values


class SettingsNote(Settings):
    """The settings in a note's frontmatter, and the note's body."""

    def __init__(
        self, path: Path, known: Collection[str], findings: Findings, allow_unknown: bool = False
    ) -> None:
        super().__init__({}, findings)
        text = read_text(path)
        frontmatter = Frontmatter(text)
        self.body = text[frontmatter.body_start :].strip("\n")
        if not frontmatter.is_present:
            _refuse_misplaced_settings(path, text, known)
            return
        node = _parse_yaml(path, frontmatter)
        if not node:
            return

        fields = {}
        for key, value in Field(node, path, frontmatter.first_line, "the frontmatter").entries():
            name = setting_name(key)
            if name in known:
                fields[name] = value
            elif not allow_unknown and name not in _OBSIDIAN_PROPERTIES:
                _report_unknown_key(key, known, findings)
        self.fields = without_empty(fields)


def _refuse_misplaced_settings(path: Path, text: str, known: Collection[str]) -> None:
    """Raise if a note without frontmatter has what looks like settings further down."""
    any_key = "|".join(known)
    match = re.search(rf"(?m)^-{{3,}} *\n(?:.*\n){{0,20}}?(?:{any_key}):", text)
    if match:
        problem = "the settings must come first in the file, between two lines of ---."
        raise NoteError(path, problem, text.count("\n", 0, match.start()) + 1)


def _report_unknown_key(key: Field, known: Collection[str], findings: Findings) -> None:
    """Record a likely typo as an error. Any other key may be the user's own, so only warn of it."""
    suggestion = did_you_mean(setting_name(key), known, likeness=0.75)
    if suggestion:
        findings.errors.append(key.error(f"unknown key {key.text()}.{suggestion}"))
    else:
        findings.warnings.append(key.error(f"unknown key {key.text()}, which has no effect."))


def _parse_yaml(path: Path, frontmatter: Frontmatter) -> yaml.Node | None:
    try:
        node = frontmatter.tree()
        is_too_large = node and _count_values(node, _MAX_VALUES) > _MAX_VALUES
    except RecursionError:
        problem = "its settings are nested too deeply."
        raise NoteError(path, problem, frontmatter.first_line) from None
    except yaml.YAMLError as error:
        raise _syntax_error(path, frontmatter, error) from None
    if is_too_large:
        problem = f"its settings expand to more than {_MAX_VALUES:,} values. Use fewer aliases."
        raise NoteError(path, problem)
    return node


def _syntax_error(path: Path, frontmatter: Frontmatter, error: yaml.YAMLError) -> NoteError:
    mark = getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", "a control character")
    last_line = frontmatter.block.count("\n") - 1
    line = frontmatter.first_line + min(mark.line if mark else 0, last_line)
    advice = _QUOTING_ADVICE
    if "\xa0" in frontmatter.block:
        advice = "Replace its non-breaking spaces with plain ones."
    return NoteError(path, f"not valid YAML ({problem}). {advice}", line)


def _count_values(node: yaml.Node, limit: int) -> int:
    """Count the nodes in a tree with its aliases expanded, and stop once there are too many."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    count = 1
    for item in node.value:
        children = item if isinstance(item, tuple) else (item,)
        for child in children:
            if count > limit:
                return count
            count += _count_values(child, limit - count)
    return count
