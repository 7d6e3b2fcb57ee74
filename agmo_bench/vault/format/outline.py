"""Find a note's headings, fences and tables, each with its line numbers, counted from 0.

mistune's block parser finds them. Its table plugin silently drops ragged rows and its inline pass
rewrites names, so tables have a rule of their own here, and cells stay as they were typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from mistune import BlockParser, BlockState

from agmo_bench.report.escape import cell_text
from agmo_bench.report.tables import COMMENT, out_of_quote, split_row
from agmo_bench.vault.format.frontmatter import Frontmatter

DELIMITER_ROW = re.compile(r"[ \t|:]*+[-–—][-–— \t|:]*")  # under a table's header: |---|---:|
_COMMENT_OPENER = r"^ {0,3}(?P<comment_1><!--|%%)"
_QUOTED_FENCE = r"^> ?(?P<ticks>`{3,}+)[^`\n]*+\n(?:>(?! ?(?P=ticks)).*+\n)*+> ?(?P=ticks).*+\n"
# Consecutive lines that hold a | and start no other block.
_TABLE_LINES = r"(?:^(?! {0,3}(?:#{1,6} |```|~~~|<!--|%%|>))[^\n|]*+\|.*+\n?)++"
_SYNONYMS = {
    **dict.fromkeys(("metrics", "name", "지표", "메트릭", "항목"), "metric"),
    **dict.fromkeys(("values", "값"), "value"),
    **dict.fromkeys(("units", "단위"), "unit"),
    **dict.fromkeys(("result", "결과"), "results"),
    "limits": "limit",
    "thresholds": "threshold",
}


def title_key(title: str) -> str:
    """Normalise a heading or a column's title, whatever its case, emphasis or decoration."""
    words = re.findall(r"\w+", cell_text(title).casefold())
    key = " ".join(words).strip("_")
    return _SYNONYMS.get(key, key)


class TableRow(NamedTuple):
    """One line of a table, with its cells as they were typed."""

    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        """Return a cell, or "" if the row has no such column."""
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column]


@dataclass
class Table:
    """A Markdown table. Its lines need not be consecutive."""

    header: TableRow
    lines: list[int]
    rows: list[TableRow] = field(default_factory=list)
    stray_rows: list[TableRow] = field(default_factory=list)  # with no header, in a later section

    def column_keys(self) -> list[str]:
        """Return the `title_key` of each column."""
        return [title_key(title) for title in self.header.cells]


@dataclass
class NoteSection:
    """The lines between one heading and the next."""

    title: str | None  # a `title_key`; None for what comes before the first section
    level: int
    start: int  # the first line after the heading
    end: int = 0
    tables: list[Table] = field(default_factory=list)  # but for those inside callouts
    fences: list[range] = field(default_factory=list)


class _NoteParser(BlockParser):
    """Finds headings, fences, comments and table rows, and gives each token a "span" of offsets."""

    DEFAULT_RULES = ("fenced_code", "atx_heading")  # type: ignore[assignment]

    def __init__(self) -> None:
        super().__init__()
        self.register("comment", _COMMENT_OPENER, _NoteParser._parse_comment)
        self.register("quoted_fence", _QUOTED_FENCE, _NoteParser._parse_quoted_fence)
        self.register("rows", _TABLE_LINES, _NoteParser._parse_rows)

    def _parse_comment(self, match: re.Match[str], state: BlockState) -> int | None:
        """Skip what is inside a comment, but never a row that follows it on its last line."""
        source = state.src
        comment_end = _find_comment_end(match, state)
        rest_start = match.end() if comment_end is None else comment_end
        line_start = source.rfind("\n", 0, rest_start) + 1
        line_end = source.find("\n", rest_start) + 1 or state.cursor_max
        row_follows = "|" in re.sub(COMMENT, "", source[rest_start:line_end])
        if comment_end is None and not row_follows:
            return None
        if row_follows and line_start <= match.start():
            state.append_token({"type": "rows"})
            return line_end
        state.append_token({"type": "comment"})
        return line_start if row_follows else line_end

    def _parse_quoted_fence(self, match: re.Match[str], state: BlockState) -> int:
        state.append_token({"type": "block_code"})
        return match.end()

    def _parse_rows(self, match: re.Match[str], state: BlockState) -> int:
        state.append_token({"type": "rows"})
        return match.end()

    def parse_method(self, m: re.Match[str], state: BlockState) -> int | None:
        """Parse one block, and note its span, which mistune does not keep."""
        end = super().parse_method(m, state)
        if end:
            state.tokens[-1]["span"] = m.start(), end
        return end


def _find_comment_end(match: re.Match[str], state: BlockState) -> int | None:
    """Return the offset after the comment that `match` opens, or None if it is never closed."""
    opener = match["comment_1"]
    closer = "%%" if opener == "%%" else "-->"
    if closer in state.env:
        return None
    close = state.src.find(closer, match.end())
    if close < 0:
        state.env[closer] = "absent"  # so that the text is not searched for it again
        return None
    if state.src.find(opener, match.end(), close) >= 0:
        return None  # that closer ends a later comment, such as the record
    return close + len(closer)


_PARSER = _NoteParser()


class Outline:
    """A note's lines, frontmatter and sections."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.frontmatter = Frontmatter(text)
        line = text.count("\n", 0, self.frontmatter.body_start)
        self.sections = [NoteSection(None, 1, line)]
        self._last_table: Table | None = None

        state = BlockState()
        state.process(text[self.frontmatter.body_start :] + "\n")
        _PARSER.parse(state)
        previous_start = 0
        for token in state.tokens:
            if "span" not in token:
                continue
            start, end = token["span"]
            line += state.src.count("\n", previous_start, start)
            previous_start = start
            end_line = line + state.src.count("\n", start, end)
            block = range(line, min(end_line, len(self.lines)))
            if token["type"] == "heading":
                self._add_heading(title_key(token["text"]), token["attrs"]["level"], line)
            elif token["type"] == "block_code":
                self.sections[-1].fences.append(block)
            elif token["type"] == "rows":
                self._add_rows(block)
        self.sections[-1].end = len(self.lines)

    def _add_heading(self, title: str, level: int, line: int) -> None:
        is_note_title = level == 1 and len(self.sections) == 1 and title != "results"
        if not is_note_title:
            self.sections[-1].end = line
            self.sections.append(NoteSection(title, level, line + 1))

    def _add_rows(self, block: range) -> None:
        """Add each of these lines to its table, or start a table with it.

        Unlike in Markdown, a blank line or a remark does not end a table, since the rows after it
        must not be lost.
        """
        tables = self.sections[-1].tables
        for line in block:
            text = self.lines[line].strip()
            if self._is_delimiter_row(line):
                if tables:
                    tables[-1].lines.append(line)
                continue
            row = TableRow(line, split_row(text))
            continues_table = bool(tables) and tables[-1].lines[-1] == line - 1
            has_outer_pipe = text.startswith("|") or text.endswith("|")
            if not continues_table and self._is_header(row, block):
                self._last_table = Table(row, [line])
                tables.append(self._last_table)
            elif continues_table or (tables and has_outer_pipe):
                tables[-1].rows.append(row)
                tables[-1].lines.append(line)
            elif self._last_table and text.startswith("|"):
                self._last_table.stray_rows.append(row)

    def _is_delimiter_row(self, line: int) -> bool:
        return bool(DELIMITER_ROW.fullmatch(self.lines[line]))

    def _is_header(self, row: TableRow, block: range) -> bool:
        if row.line + 1 in block and self._is_delimiter_row(row.line + 1):
            return True
        return {"metric", "value"} <= set(map(title_key, row.cells))

    def section(self, title: str | None) -> NoteSection | None:
        """Find the first section with this title. None stands for the part above all sections."""
        key = title_key(title) if title else title
        return next((section for section in self.sections if section.title == key), None)

    def fences(self) -> list[range]:
        """List the fences of all sections."""
        return [fence for section in self.sections for fence in section.fences]

    def fence_lines(self, fence: range) -> list[str]:
        """Return a fence's lines, with its opening and closing marks."""
        return self.lines[fence.start : fence.stop]

    def fence_text(self, fence: range) -> str:
        """Return the text between a fence's marks, also for a fence inside a callout."""
        lines = self.fence_lines(fence)[1:-1]
        if self.lines[fence.start].startswith(">"):
            lines = list(map(out_of_quote, lines))
        return "\n".join(lines)

    def folded_tables(self, section: NoteSection) -> Iterator[Table]:
        """Yield the tables inside a section's callouts."""
        quoted = {}
        for line in _lines_outside_fences(section):
            if self.lines[line].startswith(">"):
                quoted[line] = out_of_quote(self.lines[line])
        delimiters = {line for line, text in quoted.items() if DELIMITER_ROW.fullmatch(text)}
        row_lines = [line for line in quoted if "|" in quoted[line] and line not in delimiters]
        header_indexes = [index for index, line in enumerate(row_lines) if line + 1 in delimiters]
        for start, stop in pairwise([*header_indexes, len(row_lines)]):
            lines = row_lines[start:stop]
            header, *rows = (TableRow(line, split_row(quoted[line])) for line in lines)
            yield Table(header, lines, rows)

    def text_lines(self) -> list[int]:
        """List all lines but those of the frontmatter, the headings and the fences.

        The lines of a fence that is never closed count as text.
        """
        lines = []
        for section in self.sections:
            lines += _lines_outside_fences(section)
        fences = self.sections[-1].fences
        if fences and not self._is_closed(fences[-1]):
            lines += fences[-1][1:]
        return lines

    def _is_closed(self, fence: range) -> bool:
        if len(fence) < 2:
            return False
        last_line = out_of_quote(self.lines[fence.stop - 1])
        return last_line.lstrip().startswith(("```", "~~~"))

    def comments(self, start: str) -> list[tuple[int, str]]:
        """List the line and the content of each one-line comment that opens with `start`."""
        lines = {line for line, text in enumerate(self.lines) if start in text}
        if not lines:
            return []
        comments = []
        for line in sorted(lines.intersection(self.text_lines())):
            after_start = self.lines[line].partition(start)[2]
            comments.append((line, after_start.partition("-->")[0]))
        return comments


def _lines_outside_fences(section: NoteSection) -> list[int]:
    lines: list[int] = []
    start = section.start
    for fence in section.fences:
        lines += range(start, fence.start)
        start = fence.stop
    lines += range(start, section.end)
    return lines
