"""What a terminal would finally show: no colour, and progress lines drawn over each other."""

import re
from collections.abc import Callable, Iterator

from agmo_bench.text import decode_chunks

_BLOCK = 1 << 20
_COLOUR = re.compile(r"\x1b\[[0-9;:]*+m")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_PIECE = (
    r"(?P<text>[^\x00-\x08\x0a-\x1f\x7f-\x9f\ufeff]++)"
    r"|\x1b\[(?P<count>\d{0,4})[0-?]*+[ -/]*+(?P<action>[@-~])"
    r"|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|\x1b[ -/]*+[0-~]|(?P<control>[\s\S])"
)
# As Excel for Mac saves it, and no progress bar.
_TABLE_START = re.compile(r"(?![^\r]*?\b\d)(?:[^\r,;\t]*+[,;\t][^\r]*+|[\[{])\r(?=[^\r]*+\r)")
_WIDEST = 4096


def _whole_lines(data: bytes) -> Iterator[str]:
    chunks = (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
    unfinished: list[str] = []
    for text in decode_chunks(chunks):
        lines, line_end, rest = text.rpartition("\n") if len(data) > _BLOCK else ("", "", text)
        if line_end:
            yield "".join([*unfinished, lines, line_end])
            unfinished = []
        unfinished.append(rest)
    if any(unfinished):
        yield "".join(unfinished)


def screen_blocks(data: bytes) -> Iterator[str]:
    """Whole lines, about a megabyte at a time, so that a long output is never held twice."""
    for lines in _whole_lines(data):
        block = lines.replace("\r\n", "\n")
        if "\n" not in block and _TABLE_START.match(block):
            block = block.replace("\r", "\n")
        if "\x1b" in block:
            block = _COLOUR.sub("", block)
        yield _drawn(block) if _CONTROL.search(block) else block


def screen_text(data: bytes) -> str:
    return "".join(screen_blocks(data))


def screen_tail(data: bytes, mask: Callable[[str], str], most: int = 4000) -> str:
    """Cut after masking, so that half a secret is not left."""
    return mask(screen_text(data[-5 * most :]))[-most:]


def _drawn(text: str) -> str:
    lines: list[list[str]] = [[]]
    done: list[str] = []
    row = column = 0
    for piece in re.finditer(_PIECE, text):
        line = lines[row]
        action = piece["action"]
        count = int(piece["count"] or 0)
        if chars := piece["text"]:
            line += " " * (column - len(line))
            line[column : column + len(chars)] = chars
            column += len(chars)
        elif piece["control"] == "\n" or action in ("B", "E"):
            row = row + 1
            column = 0
            if row == len(lines):
                lines.append([])
            if row > 200:  # out of the cursor's reach
                done.append("".join(lines.pop(0)))
                row -= 1
        elif piece["control"] == "\r":
            column = 0
        elif piece["control"] == "\b" or action == "D":
            column = max(column - (count or 1), 0)
        elif action in ("C", "G"):
            column = min(
                column + (count or 1) if action == "C" else max(count - 1, 0),
                max(len(line), _WIDEST),
            )
        elif action in ("A", "F"):
            row = max(row - (count or 1), 0)
            column = column if action == "A" else 0
        elif action == "K":
            line[:] = (
                line[:column]
                if count == 0
                else [*" " * column, *line[column:]]
                if count == 1
                else []
            )
        elif action == "J" and count == 0:
            del line[column:], lines[row + 1 :]
    return "\n".join([*done, *map("".join, lines)])
