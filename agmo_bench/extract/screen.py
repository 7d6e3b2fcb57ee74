"""Render output as a terminal would finally show it: no colour, and progress lines overwritten."""

import re
from collections.abc import Callable, Iterator

from agmo_bench.text import decode_chunks

_BLOCK_SIZE = 1 << 20
_MAX_COLUMN = 4096  # that an escape sequence can move the cursor to, in a shorter line
_MAX_ROWS = 200  # that the cursor can move up
_COLOUR = re.compile(r"\x1b\[[0-9;:]*+m")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")
_TEXT_OR_CONTROL = (
    r"(?P<text>[^\x00-\x08\x0a-\x1f\x7f-\x9f\ufeff]++)"
    r"|\x1b\[(?P<count>\d{0,4})[0-?]*+[ -/]*+(?P<action>[@-~])"
    r"|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|\x1b[ -/]*+[0-~]"  # other sequences, which are dropped
    r"|(?P<control>[\s\S])"
)
# Data whose lines end in a bare carriage return, as Excel for Mac saves it, is no progress bar.
_TABLE_START = re.compile(r"(?![^\r]*?\b\d)(?:[^\r,;\t]*+[,;\t][^\r]*+|[\[{])\r(?=[^\r]*+\r)")


def screen_blocks(data: bytes) -> Iterator[str]:
    """Yield the rendered text in blocks of whole lines, so that a long output is not held twice."""
    for lines in _decode_whole_lines(data):
        block = lines.replace("\r\n", "\n")
        if "\n" not in block and _TABLE_START.match(block):
            block = block.replace("\r", "\n")
        if "\x1b" in block:
            block = _COLOUR.sub("", block)
        yield _render(block) if _CONTROL.search(block) else block


def screen_text(data: bytes) -> str:
    """Return the whole of the rendered text."""
    return "".join(screen_blocks(data))


def screen_tail(data: bytes, mask: Callable[[str], str], max_length: int = 4000) -> str:
    """Return the end of the rendered text. It is cut after masking, so no half secret is left."""
    return mask(screen_text(data[-5 * max_length :]))[-max_length:]


def _decode_whole_lines(data: bytes) -> Iterator[str]:
    """Decode about a megabyte at a time, ending each block at the end of a line."""
    chunks = (data[start : start + _BLOCK_SIZE] for start in range(0, len(data), _BLOCK_SIZE))
    unfinished: list[str] = []
    for text in decode_chunks(chunks):
        if len(data) > _BLOCK_SIZE and "\n" in text:
            lines, _, rest = text.rpartition("\n")
            yield "".join([*unfinished, lines, "\n"])
            unfinished = [rest]
        else:
            unfinished.append(text)
    if any(unfinished):
        yield "".join(unfinished)


def _render(text: str) -> str:
    terminal = _Terminal()
    for piece in re.finditer(_TEXT_OR_CONTROL, text):
        if piece["text"]:
            terminal.write(piece["text"])
        elif piece["control"]:
            terminal.obey_control(piece["control"])
        elif piece["action"]:
            terminal.obey_escape(piece["action"], int(piece["count"] or 0))
    return terminal.text()


class _Terminal:
    """As much of an ANSI terminal as progress bars need."""

    def __init__(self) -> None:
        self._scrolled_off: list[str] = []
        self._rows: list[list[str]] = [[]]
        self._row = 0
        self._column = 0

    def text(self) -> str:
        return "\n".join([*self._scrolled_off, *map("".join, self._rows)])

    def write(self, text: str) -> None:
        """Write at the cursor, over whatever is there."""
        line = self._rows[self._row]
        line += " " * (self._column - len(line))
        line[self._column : self._column + len(text)] = text
        self._column += len(text)

    def obey_control(self, character: str) -> None:
        """Act on a line feed, a carriage return or a backspace, and ignore any other."""
        if character == "\n":
            self._next_line()
        elif character == "\r":
            self._column = 0
        elif character == "\b":
            self._column = max(self._column - 1, 0)

    def obey_escape(self, action: str, count: int) -> None:
        """Act on the sequence `ESC [ count action`, if it moves the cursor or erases."""
        steps = count or 1
        if action == "A":  # up
            self._row = max(self._row - steps, 0)
        elif action == "F":  # to the start of an earlier line
            self._row = max(self._row - steps, 0)
            self._column = 0
        elif action in ("B", "E"):  # down
            self._next_line()
        elif action == "C":  # right
            self._move_to_column(self._column + steps)
        elif action == "D":  # left
            self._column = max(self._column - steps, 0)
        elif action == "G":
            self._move_to_column(steps - 1)
        elif action == "K":
            self._erase_in_line(count)
        elif action == "J" and count == 0:  # erase to the end of the screen
            self._erase_in_line(0)
            del self._rows[self._row + 1 :]

    def _move_to_column(self, column: int) -> None:
        self._column = min(column, max(len(self._rows[self._row]), _MAX_COLUMN))

    def _next_line(self) -> None:
        self._row += 1
        self._column = 0
        if self._row == len(self._rows):
            self._rows.append([])
        if self._row > _MAX_ROWS:
            self._scrolled_off.append("".join(self._rows.pop(0)))
            self._row -= 1

    def _erase_in_line(self, mode: int) -> None:
        """Erase after the cursor (mode 0), before it (mode 1), or the whole line."""
        line = self._rows[self._row]
        if mode == 0:
            del line[self._column :]
        elif mode == 1:
            line[: self._column] = " " * self._column
        else:
            line.clear()
