"""A note's frontmatter, written so that YAML 1.1 and Obsidian's YAML 1.2 read the same."""

import re
from collections.abc import Mapping
from functools import lru_cache

import yaml
from frontmatter.default_handlers import YAMLHandler

from agmo_bench.report.escape import join_templater, part_templater
from agmo_bench.report.slots import PropertyValue

_BARE = ("type",)

_BLOCK = re.compile(r"\s*+-{3,}[ \t]*\n((?:.*\n)*?)-{3,}[ \t]*(?:\n|\Z)")
_COMMENT = re.compile(r""" #[^"'\n]*$""")
_LIST = re.compile(r".*:\n(?: *- .*\n)+")
_HANDLER = YAMLHandler()
# No guessing of types: `no` and `0123456` stay text.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_ENTRY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:.*\n(?:\n*(?:[ \t]|- ).*\n)*""", re.MULTILINE)


@lru_cache(maxsize=128)  # a note is opened once to be put in order, and again for its table
def _load(block: str) -> dict[str, str] | None:
    try:
        loaded = _HANDLER.load(block, Loader=_LOADER)
    except (yaml.YAMLError, RecursionError):
        return None
    if not isinstance(loaded, dict):
        return None
    single = {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value
        for key, value in loaded.items()
    }
    return {
        key.lower(): join_templater(value)
        for key, value in single.items()
        if isinstance(value, str)
    }


class Frontmatter:
    def __init__(self, text: str) -> None:
        found = _BLOCK.match(text)
        self.is_present = found is not None
        self.start, self.stop = found.span(1) if found else (0, 0)
        self.block = text[self.start : self.stop]
        self.first_line = text.count("\n", 0, self.start) + 1  # the block's, from 1
        self.body_start = found.end() if found else 0

    @property
    def properties(self) -> dict[str, str]:
        """The flat ones, as text.

        A line of invalid YAML, such as an unescaped command, costs only that property.
        """
        if (loaded := _load(self.block)) is not None:
            return dict(loaded)
        return {
            key: value
            for entry in _ENTRY.finditer(self.block)
            for key, value in (_load(entry[0]) or {}).items()
        }

    def tree(self) -> yaml.Node | None:
        """Parse all of it, with the line of each value. Raises what PyYAML raises."""
        node: yaml.Node | None = yaml.compose(self.block, yaml.SafeLoader)
        return node


def with_properties_of(text: str, other: str) -> str:
    """Lists are joined.

    Any other value that differs is kept as `NAME_other`, since a name may stand only once.
    """
    front = Frontmatter(text)
    entries = _entries(front.block)
    for entry in _entries(Frontmatter(other).block):
        name, colon, _ = entry.partition(":")
        names = [known.partition(":")[0] for known in entries]
        if entry in entries:
            continue
        if name not in names or not colon or name.startswith("#"):
            entries.append(entry)
            continue
        at = names.index(name)
        if _LIST.fullmatch(entry) and _LIST.fullmatch(entries[at]):
            entries[at] = "".join(dict.fromkeys((entries[at] + entry).splitlines(keepends=True)))
        else:
            entries.append(re.sub(r"""(["']?):""", r"_other\1:", entry, count=1))
    return text[: front.start] + "".join(entries) + text[front.stop :]


def _entries(block: str) -> list[str]:
    return list(filter(None, re.split(r"(?m)^(?=[^\s-])", block)))


def set_properties(text: str, changes: Mapping[str, PropertyValue]) -> str:
    """Change a note's properties.

    None removes a property. The others keep their lines, comments and order.
    """
    front = Frontmatter(text)
    if not front.is_present:
        return frontmatter_block(changes) + text
    present = front.properties
    pending = dict(changes)

    def changed(entry: re.Match[str]) -> str:
        key = entry[1]
        if key not in pending:
            return "" if key in changes else entry[0]
        value = pending.pop(key)
        if value is None:
            return ""
        comment = _COMMENT.search(entry[0])
        line = f"{property_lines({key: value})}{comment[0] if comment else ''}\n"
        return entry[0] if present.get(key) == str(value) else line

    block = _ENTRY.sub(changed, front.block)
    added = property_lines(pending)
    return text[: front.start] + block + (added and added + "\n") + text[front.stop :]


class _Quoted(str):
    __slots__ = ()


class _Dumper(yaml.SafeDumper):
    pass


# Unquoted, a commit such as 1234e56 is a float.
_Dumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)


def property_lines(properties: Mapping[str, PropertyValue]) -> str:
    """Write one line for each property. Those that are None are left out."""
    present: dict[str, object] = {
        key: _Quoted(part_templater(value))
        if isinstance(value, str) and key not in _BARE
        else value
        for key, value in properties.items()
        if value is not None
    }
    return (
        YAMLHandler().export(present, Dumper=_Dumper, sort_keys=False, width=1 << 30)
        if present
        else ""
    )


def frontmatter_block(properties: Mapping[str, PropertyValue]) -> str:
    return f"---\n{property_lines(properties)}\n---\n\n"
