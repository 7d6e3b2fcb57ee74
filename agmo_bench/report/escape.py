"""Escapes users' text so that it stays text in Obsidian, even with Dataview and Templater.

Every escape here reverses exactly.
"""

import re
from functools import lru_cache

from agmo_bench.report.tables import COMMENT

ZERO_WIDTH_SPACE = "\u200b"
NO_BREAK_SPACE = "\u00a0"
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_MARKUP = re.compile(
    r"[\\`*\[\]|#$~^<>&]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # an underscore, unless it is inside a word
    r"|%(?=%)|(?<=%)%"  # either half of %%
    r"|=(?==)|(?<==)="  # either half of ==
)
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= |$)")
_ESCAPED_PUNCTUATION = re.compile(r"\\([!-/:-@\[-`{-~])")
_ESCAPE_OR_COMMENT = rf"(\\.)|{COMMENT}"
_EMPHASISED = re.compile(r"(\*{1,3}|==|`+)(.+)(?<!\\)\1")
_EMPHASISED_START = re.compile(r"^(\*{1,3}|_{1,3}|==|`+)([^*_=`]+)\1")


def escape_templater(text: str) -> str:
    r"""Turn `<%` into `<\%`, since Templater runs it anywhere, even in a fence or a property."""
    return re.sub(r"<(\\*+)%", r"<\1\\%", text)


def unescape_templater(text: str) -> str:
    r"""Turn `<\%` back into `<%`."""
    return re.sub(r"<(\\*)\\%", r"<\1%", text)


@lru_cache(maxsize=4096)  # called for every cell, and a note and its dashboard repeat theirs
def inline(text: str) -> str:
    """Escape text for a cell or a paragraph."""
    text = escape_templater(_CONTROL.sub(" ", text))
    if "(" in text or "[" in text:
        text = re.sub(r":(?=:)", f":{ZERO_WIDTH_SPACE}", text)  # Dataview redraws (key:: value)
    text = _MARKUP.sub(r"\\\g<0>", text)
    return _LIST_MARKER.sub(r"\1\\\2", text)


@lru_cache(maxsize=16384)  # called for every cell that is read, and notes repeat their names
def cell_text(cell: str) -> str:
    """Return the text of a cell, without escapes, comments, or emphasis that a person put on it."""
    if "%%" in cell or "<!--" in cell:
        cell = re.sub(_ESCAPE_OR_COMMENT, r"\1", cell).strip()
    while emphasised := _EMPHASISED.fullmatch(cell):
        cell = emphasised[2].strip()
        is_code = emphasised[1].startswith("`")
        if is_code:
            return cell.replace("\\|", "|")
    if "\\" in cell:
        cell = unescape_templater(_ESCAPED_PUNCTUATION.sub(r"\1", cell))
    return cell.replace(f":{ZERO_WIDTH_SPACE}", ":")


def amount_cell_text(cell: str) -> str:
    """Return the text of a cell in which emphasis may cover a figure but not the words after it."""
    return cell_text(_EMPHASISED_START.sub(r"\2", cell.strip(), count=1))


def backticks_around(text: str, min_count: int = 1) -> str:
    """Return a run of backticks that is longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(min_count, longest + 1)


def fenced(first_line: str, text: str = "", language: str = "text") -> str:
    """Write a code block. A fixed first line keeps Dataview from running a text like `= 1`."""
    body = escape_templater(f"{first_line}\n{text}").rstrip("\n")
    fence = backticks_around(body, min_count=3)
    return f"{fence}{language}\n{body}\n{fence}"


def link(target: str, label: str) -> str:
    """Write a link relative to the note, since a bare `[[2026-12-25]]` would open a daily note."""
    if not target.startswith(("./", "../")):
        target = f"./{target}"
    return f"[[{target}|{label}]]"
