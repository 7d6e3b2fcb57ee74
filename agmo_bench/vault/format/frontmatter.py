"""A note's frontmatter, written so that YAML 1.1 and Obsidian's YAML 1.2 read the same."""

import re
from collections.abc import Mapping
from functools import lru_cache

import yaml
from frontmatter.default_handlers import YAMLHandler

from agmo_bench.report.escape import escape_templater, unescape_templater
from agmo_bench.report.slots import PropertyValue

_UNQUOTED_PROPERTIES = ("type",)
_BLOCK = re.compile(r"\s*+-{3,}[ \t]*\n((?:.*\n)*?)-{3,}[ \t]*(?:\n|\Z)")
# One property: the line with its name, and any indented lines or list items under it.
_PROPERTY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:.*\n(?:\n*(?:[ \t]|- ).*\n)*""", re.MULTILINE)
_LIST_PROPERTY = re.compile(r".*:\n(?: *- .*\n)+")
_TRAILING_COMMENT = re.compile(r""" #[^"'\n]*$""")
_HANDLER = YAMLHandler()
# A base loader guesses no types, so `no` and `0123456` stay text.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


# Writing


class _Quoted(str):
    """Text that is written in double quotes. Unquoted, a commit such as 1234e56 is a float."""

    __slots__ = ()


class _Dumper(yaml.SafeDumper):
    """A dumper of our own, so that `_Quoted` is not registered with PyYAML's."""


def _represent_quoted(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')


_Dumper.add_representer(_Quoted, _represent_quoted)


def frontmatter_block(properties: Mapping[str, PropertyValue]) -> str:
    """Write a new note's frontmatter, and the blank line after it."""
    return f"---\n{_property_lines(properties)}\n---\n\n"


def _property_lines(properties: Mapping[str, PropertyValue]) -> str:
    """Write one line for each property that is not None."""
    values: dict[str, object] = {}
    for name, value in properties.items():
        if isinstance(value, str) and name not in _UNQUOTED_PROPERTIES:
            values[name] = _Quoted(escape_templater(value))
        elif value is not None:
            values[name] = value
    if not values:
        return ""
    return _HANDLER.export(values, Dumper=_Dumper, sort_keys=False, width=1 << 30)


def set_properties(text: str, changes: Mapping[str, PropertyValue]) -> str:
    """Change a note's properties. None removes one.

    The others keep their lines, comments and order.
    """
    frontmatter = Frontmatter(text)
    if not frontmatter.is_present:
        return frontmatter_block(changes) + text
    old_values = frontmatter.properties
    pending = dict(changes)

    def rewrite_property(match: re.Match[str]) -> str:
        lines, name = match.group(0, 1)
        if name not in changes:
            return lines
        value = pending.pop(name, None)
        if value is None:  # it is to be removed, or this is its second occurrence
            return ""
        if old_values.get(name) == str(value):
            return lines
        comment = _TRAILING_COMMENT.search(lines)
        return f"{_property_lines({name: value})}{comment[0] if comment else ''}\n"

    block = _PROPERTY.sub(rewrite_property, frontmatter.block)
    if new_lines := _property_lines(pending):
        block += f"{new_lines}\n"
    return text[: frontmatter.start] + block + text[frontmatter.stop :]


def merge_properties(text: str, other: str) -> str:
    """Add to a note the properties of another version of it.

    Two lists of one name are joined. Any other value that differs is kept as `NAME_other`, since a
    name may occur only once.
    """
    frontmatter = Frontmatter(text)
    entries = _split_entries(frontmatter.block)
    for entry in _split_entries(Frontmatter(other).block):
        if entry in entries:
            continue
        name, colon, _ = entry.partition(":")
        is_property = bool(colon) and not name.startswith("#")
        names = [existing.partition(":")[0] for existing in entries]
        if not is_property or name not in names:
            entries.append(entry)
            continue
        index = names.index(name)
        if _LIST_PROPERTY.fullmatch(entry) and _LIST_PROPERTY.fullmatch(entries[index]):
            lines = (entries[index] + entry).splitlines(keepends=True)
            entries[index] = "".join(dict.fromkeys(lines))
        else:
            entries.append(re.sub(r"""(["']?):""", r"_other\1:", entry, count=1))
    return text[: frontmatter.start] + "".join(entries) + text[frontmatter.stop :]


def _split_entries(block: str) -> list[str]:
    """Split YAML before each line that is neither indented nor a list item."""
    return [entry for entry in re.split(r"(?m)^(?=[^\s-])", block) if entry]


# Reading


class Frontmatter:
    """The YAML block at the top of a note, and where it stands in the note's text."""

    def __init__(self, text: str) -> None:
        match = _BLOCK.match(text)
        self.is_present = match is not None
        self.start = match.start(1) if match else 0
        self.stop = match.end(1) if match else 0
        self.body_start = match.end() if match else 0
        self.block = text[self.start : self.stop]
        self.first_line = text.count("\n", 0, self.start) + 1  # the block's, from 1

    @property
    def properties(self) -> dict[str, str]:
        """The properties that have a single value, as text.

        A line of invalid YAML, such as an unescaped command, loses only that property.
        """
        loaded = _load_properties(self.block)
        if loaded is not None:
            return dict(loaded)
        properties: dict[str, str] = {}
        for match in _PROPERTY.finditer(self.block):
            properties |= _load_properties(match[0]) or {}
        return properties

    def tree(self) -> yaml.Node | None:
        """Parse the whole block, with the line of each value. Raises what PyYAML raises."""
        node: yaml.Node | None = yaml.compose(self.block, yaml.SafeLoader)
        return node


@lru_cache(maxsize=128)  # a note is opened once to be put in order, and again for its table
def _load_properties(block: str) -> dict[str, str] | None:
    """Parse YAML into its single values, or return None if it is no valid mapping."""
    try:
        loaded = _HANDLER.load(block, Loader=_LOADER)
    except (yaml.YAMLError, RecursionError):
        return None
    if not isinstance(loaded, dict):
        return None
    properties = {}
    for name, value in loaded.items():
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, str):
            properties[name.lower()] = unescape_templater(value)
    return properties
