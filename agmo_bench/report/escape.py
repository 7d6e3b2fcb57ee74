"""Users' text stays text in Obsidian, with Dataview and Templater too.

Every escape here reverses exactly.
"""

import json
import re
from functools import lru_cache

from agmo_bench.report.tables import COMMENT

_BREAK = "\u200b"
_MARKUP = re.compile(r"[\\`*\[\]|#$~^<>&]|(?<![^\W_])_|_(?![^\W_])|%(?=%)|(?<=%)%|=(?==)|(?<==)=")
_BLOCK_START = re.compile(r"^(\d*)([-+.)])(?= |$)")
_WRAPPED = re.compile(r"(\*{1,3}|==|`+)(.+)(?<!\\)\1")
_EMPHASISED_START = re.compile(r"^(\*{1,3}|_{1,3}|==|`+)([^*_=`]+)\1")


def part_templater(text: str) -> str:
    r"""Templater runs `<% %>` wherever it stands, even in a fence or a property. `<\%` is inert."""
    return re.sub(r"<(\\*+)%", r"<\1\\%", text)


def join_templater(text: str) -> str:
    return re.sub(r"<(\\*)\\%", r"<\1%", text)


@lru_cache(maxsize=4096)  # a note and its dashboard repeat their names and figures
def inline(text: str) -> str:
    """Escape text for a cell or a paragraph."""
    text = part_templater(re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]", " ", text))
    if "(" in text or "[" in text:
        text = re.sub(r":(?=:)", f":{_BREAK}", text)  # Dataview redraws (key:: value)
    return _BLOCK_START.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))


@lru_cache(maxsize=16384)
def plain(cell: str) -> str:
    """The text of a cell, whether `inline` wrote it or a person typed it, perhaps in bold or as
    code.
    """
    if "%%" in cell or "<!--" in cell:
        cell = re.sub(rf"(\\.)|{COMMENT}", r"\1", cell).strip()
    while wrapped := _WRAPPED.fullmatch(cell):
        cell = wrapped[2].strip()
        if wrapped[1].startswith("`"):
            return cell.replace("\\|", "|")
    if "\\" in cell:
        cell = join_templater(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", cell))
    return cell.replace(f":{_BREAK}", ":")


def plain_amount(cell: str) -> str:
    """The text of a cell with a figure, where emphasis may cover the figure and not its remark."""
    return plain(_EMPHASISED_START.sub(r"\2", cell.strip(), count=1))


def fenced(first_line: str, text: str = "", language: str = "text") -> str:
    """The fixed first line keeps Dataview from running a block that starts with `=`."""
    body = part_templater(f"{first_line}\n{text}").rstrip("\n")
    fence = "`" * max(3, max(map(len, re.findall(r"`+", body)), default=0) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def link(target: str, label: str) -> str:
    """Write a link relative to the note: a bare `[[2026-12-25]]` would open a daily note."""
    return f"[[{target if target.startswith(('./', '../')) else './' + target}|{label}]]"


def data_comment(start: str, data: object) -> str:
    """JSON on one line that reading view does not show, and that no text inside it can end or make
    run.
    """
    text = json.dumps(data, separators=(",", ":")).translate(
        {ord(char): f"\\u{ord(char):04x}" for char in "<>%|"}
    )
    return f"{start}{text} -->"
