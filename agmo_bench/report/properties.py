"""Frontmatter, written so that YAML 1.1 and Obsidian's YAML 1.2 read the same."""

from collections.abc import Mapping
from datetime import date

import yaml
from frontmatter.default_handlers import YAMLHandler

from agmo_bench.report.escape import part_templater

Value = str | int | bool | date | None
_BARE = ("type",)


class _Quoted(str):
    __slots__ = ()


class _Dumper(yaml.SafeDumper):
    pass


# Unquoted, a commit such as 1234e56 is a float.
_Dumper.add_representer(
    _Quoted, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
)


def property_lines(properties: Mapping[str, Value]) -> str:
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


def frontmatter_block(properties: Mapping[str, Value]) -> str:
    return f"---\n{property_lines(properties)}\n---\n\n"
