"""A note's headings, fences and tables, each with the lines that it stands on.

mistune's block parser finds them. Its table plugin drops ragged rows without a word and its inline
pass rewrites names, so tables have a rule of their own here, and cells stay as they were typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mistune import BlockParser, BlockState

from agmo_bench.report.escape import plain
from agmo_bench.report.tables import COMMENT, out_of_quote, split_row
from agmo_bench.vault.format.frontmatter import Frontmatter

RULE_ROW = re.compile(r"[ \t|:]*+[-–—][-–— \t|:]*")
_FOLDED_CODE = r"^> ?(?P<ticks>`{3,}+)[^`\n]*+\n(?:>(?! ?(?P=ticks)).*+\n)*+> ?(?P=ticks).*+\n"
_SYNONYMS = {
    "metrics": "metric", "name": "metric", "지표": "metric", "메트릭": "metric", "항목": "metric",
    "values": "value", "값": "value", "units": "unit", "단위": "unit", "result": "results", "결과": "results",
    "limits": "limit", "thresholds": "threshold",
}  # fmt: skip


@lru_cache(maxsize=256)
def title_key(title: str) -> str:
    """Normalise a heading or a column's title, whatever its case, emphasis or decoration."""
    key = " ".join(re.findall(r"\w+", plain(title).casefold())).strip("_")
    return _SYNONYMS.get(key, key)


class TableRow(NamedTuple):
    line: int  # from 0
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass
class Table:
    header: TableRow
    lines: list[int]
    rows: list[TableRow] = field(default_factory=list)
    # Rows with no header, under a later heading.
    strays: list[TableRow] = field(default_factory=list)

    def keys(self) -> list[str]:
        return [title_key(title) for title in self.header.cells]


@dataclass
class NoteSection:
    title: str | None  # a `title_key`; None for what comes before the first section
    level: int
    start: int  # the first line after the heading
    end: int = 0
    tables: list[Table] = field(default_factory=list)
    fences: list[range] = field(default_factory=list)


class _Blocks(BlockParser):
    DEFAULT_RULES = ("fenced_code", "atx_heading")  # type: ignore[assignment]

    def __init__(self) -> None:
        super().__init__()
        self.register("comment", r"^ {0,3}(?P<comment_1><!--|%%)", _Blocks._comment)
        self.register("folded_code", _FOLDED_CODE, _Blocks._folded_code)
        self.register(
            "rows", r"(?:^(?! {0,3}(?:#{1,6} |```|~~~|<!--|%%|>))[^\n|]*+\|.*+\n?)++", _Blocks._rows
        )

    def _comment(self, match: re.Match[str], state: BlockState) -> int | None:
        """Parse a comment as a block.

        A comment hides what is inside it, and never the row that follows it on its last line.
        """
        source = state.src
        opener = match["comment_1"]
        closer = "%%" if opener == "%%" else "-->"
        close = -1 if closer in state.env else source.find(closer, match.end())
        if close < 0:
            state.env[closer] = "absent"  # so that it is not sought again
        elif source.find(opener, match.end(), close) >= 0:
            close = -1  # that ends a later comment, such as our record
        after = match.end() if close < 0 else close + len(closer)
        line_start = source.rfind("\n", 0, after) + 1
        line_end = source.find("\n", after) + 1 or state.cursor_max
        is_row = "|" in re.sub(COMMENT, "", source[after:line_end])
        if close < 0 and not is_row:
            return None
        state.append_token(
            {"type": "rows" if is_row and line_start <= match.start() else "comment"}
        )
        return line_start if is_row and line_start > match.start() else line_end

    def _folded_code(self, match: re.Match[str], state: BlockState) -> int:
        state.append_token({"type": "block_code"})
        return match.end()

    def _rows(self, match: re.Match[str], state: BlockState) -> int:
        state.append_token({"type": "rows"})
        return match.end()

    def parse_method(self, m: re.Match[str], state: BlockState) -> int | None:
        end = super().parse_method(m, state)
        if end:
            state.tokens[-1]["span"] = m.start(), end
        return end


_BLOCKS = _Blocks()


class Outline:
    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.frontmatter = Frontmatter(text)
        line = text.count("\n", 0, self.frontmatter.body_start)
        self.sections = [NoteSection(None, 1, line)]
        self._last_table: Table | None = None
        state = BlockState()
        state.process(text[self.frontmatter.body_start :] + "\n")
        _BLOCKS.parse(state)
        offset = 0
        for token in state.tokens:
            if "span" not in token:
                continue
            start, end = token["span"]
            line += state.src.count("\n", offset, start)
            span = range(line, min(line + state.src.count("\n", start, end), len(self.lines)))
            offset = start
            if token["type"] == "heading":
                self._add_heading(title_key(token["text"]), token["attrs"]["level"], line)
            elif token["type"] == "block_code":
                self.sections[-1].fences.append(span)
            elif token["type"] == "rows":
                self._add_rows(span)
        self.sections[-1].end = len(self.lines)

    def _add_heading(self, title: str, level: int, line: int) -> None:
        last = self.sections[-1]
        is_note_title = level == 1 and len(self.sections) == 1 and title != "results"
        if not is_note_title:
            last.end = line
            self.sections.append(NoteSection(title, level, line + 1))

    def _add_rows(self, span: range) -> None:
        """Add these lines to their tables as rows.

        A blank line or a stray remark does not end a table for us, as the rows after it must not be
        lost.
        """
        tables = self.sections[-1].tables
        for line in span:
            text = self.lines[line]
            if RULE_ROW.fullmatch(text):
                if tables:
                    tables[-1].lines.append(line)
                continue
            row = TableRow(line, split_row(text))
            ruled = line + 1 in span and RULE_ROW.fullmatch(self.lines[line + 1])
            continues = bool(tables) and tables[-1].lines[-1] == line - 1
            if (ruled and not continues) or (
                not continues and {"metric", "value"} <= set(map(title_key, row.cells))
            ):
                self._last_table = Table(row, [line])
                tables.append(self._last_table)
            elif continues or (
                tables and (text.lstrip().startswith("|") or text.rstrip().endswith("|"))
            ):
                tables[-1].rows.append(row)
                tables[-1].lines.append(line)
            elif self._last_table and text.lstrip().startswith("|"):
                self._last_table.strays.append(row)

    def section(self, title: str | None) -> NoteSection | None:
        key = title and title_key(title)
        return next((section for section in self.sections if section.title == key), None)

    def unfenced(self, section: NoteSection) -> list[int]:
        lines: list[int] = []
        start = section.start
        for fence in section.fences:
            lines += range(start, fence.start)
            start = fence.stop
        return [*lines, *range(start, section.end)]

    def fence_text(self, fence: range) -> str:
        """What stands between its marks, whether or not it is inside a callout."""
        lines = self.lines[fence.start + 1 : fence.stop - 1]
        return "\n".join(
            map(out_of_quote, lines) if self.lines[fence.start].startswith(">") else lines
        )

    def folded_tables(self, section: NoteSection) -> Iterator[Table]:
        """Find the tables inside callouts, which `Section.tables` leaves out."""
        quoted = {
            n: out_of_quote(self.lines[n])
            for n in self.unfenced(section)
            if self.lines[n].startswith(">")
        }
        rows = [
            line for line, text in quoted.items() if "|" in text and not RULE_ROW.fullmatch(text)
        ]
        starts = [
            at for at, line in enumerate(rows) if RULE_ROW.fullmatch(quoted.get(line + 1, ""))
        ]
        for start, stop in pairwise([*starts, len(rows)]):
            header, *body = (TableRow(line, split_row(quoted[line])) for line in rows[start:stop])
            yield Table(header, rows[start:stop], body)

    def open_lines(self) -> list[int]:
        """List all but the frontmatter, the headings and the fences.

        A fence that is never closed hides nothing.
        """
        lines = [line for section in self.sections for line in self.unfenced(section)]
        for fence in self.sections[-1].fences[-1:]:
            if len(fence) < 2 or not out_of_quote(self.lines[fence.stop - 1]).lstrip().startswith(
                ("```", "~~~")
            ):
                lines += fence[1:]
        return lines

    def comments(self, start: str) -> list[tuple[int, str]]:
        """The line and the content of each one-line comment that begins with `start`, wherever it
        was moved.
        """
        found = {line for line, text in enumerate(self.lines) if start in text}
        lines = sorted(found.intersection(self.open_lines())) if found else ()
        return [(line, self.lines[line].partition(start)[2].partition("-->")[0]) for line in lines]
