"""The wording of version 0.1, whose notes have no record of what is ours. This file exists for
those notes alone.

It makes the record that such a note lacks. A pattern covers only what we wrote, so that whatever
follows it on the line or in the cell stays the person's, and KNOWN stands for a name or a remark
that we are sure of. In doubt, a line is kept. These patterns describe the past: they do not change
when today's wording does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from agmo_bench.report.escape import inline, part_templater
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline, Table, TableRow, title_key
from agmo_bench.vault.format.record import (
    LINE_START,
    Entry,
    Record,
    entries_of,
    fence_entry,
    line_entry,
    row_entry,
    table_rows,
)

_LINK = r"\[\[[^\]]*\]\]"
_DATE = r"\d{4}-\d\d-\d\d"
_COMMIT = r"[0-9a-f]{1,7}\+?"
_COMMITS = rf"commits {_COMMIT}\.\.{_COMMIT}|commit {_COMMIT}"
_PERCENT = r"[-+]?\d+\.\d%"
_AMOUNT = r"-?\d[\d.]*(?:e[-+]?\d+)?[kMG]?(?:%|\s(?:UNIT)(?!\w))?"
_FINDING = (
    rf"KNOWN (?:(?:degraded|improved|changed) (?:by {_PERCENT}|from 0 to {_AMOUNT})|is missing from this run"
    rf"|cannot be compared: {_AMOUNT} against {_AMOUNT})"
)
_AGAINST = rf"against (?:the {_LINK}(?: of {_DATE})?|(?:commit {_COMMIT}|command A), in \d+ pairs?)"
_OUTCOME = r"⚠ regression|\? check|OK|no baseline|✕ not compared|—"
_WARNING = (
    r"⚠ The (?:baseline was measured on another CPU .*? with --project or --name\."
    r"|baseline came from another command .*? its own baseline with --name\."
    r"|middle half of the samples spans .*? the old and new code in turn\."
    r"|cases differ from the baseline's, .*? absent or not graded: .*?\.(?= |$))"
)
_NOT_COMPARED = "[!failure] Not compared"
_ERROR = r"⚠ (?:\S+\.md(?:, line \d+)?: |The two sides have no metric).+?\. [A-Z].*?\.(?= |$)"  # the line after that
_MORE = r"… and \d+ more"

# Each callout's title, and the lines that may follow it.
_CALLOUTS = {
    "verdict": (
        rf"\[!danger\] \d+ regressions? {_AGAINST}|\[!success\] No regression {_AGAINST}"
        rf"|\[!warning\] \d+ metrics? to check {_AGAINST}|\[!info\] No (?:baseline|runs) yet|\[!failure\] Not compared",
        rf"{_FINDING}(?: since {_LINK}(?:, (?:{_COMMITS}))?)?|{_MORE}|{_WARNING}|\d+ metrics? within the threshold"
        r"|Run `agmo-bench update-baseline`, .*? with this one\.",
    ),
    "overall": (
        r"\[!\w+\] (?:No regression|Regression|Something to check) in \d+ (?:of \d+ )?benchmarks?",
        rf"\[\[\./[^/\]]+/dashboard\|[^\]]*\]\]: (?:{_FINDING}|{_OUTCOME})",
    ),
    "outcome": (
        rf"\[!(?:success|danger)\] (?:Passed|Failed) with {_PERCENT}|\[!failure\] Error|\[!warning\] Ungraded",
        "⚠ KNOWN",
    ),
}
_LINES = {
    "grounds": r"Threshold: [\d.e+-]+%, unless the baseline sets a metric's own\.|Nothing was compared\."
    rf"|{_WARNING}|<!-- agmo-bench \{{.*?-->",
    "cases": r"<!-- agmo-bench cases .*?-->",
    "source": rf"Taken from the run (?:{_LINK}|\S+?)(?:, commit \w{{1,7}})?\.(?= |$)",
    "latest": rf"Latest run: {_LINK}(?: · (?:now the baseline|{_COMMIT}|KNOWN)(?= |$))*",
    "more": rf"{_MORE}, under {_LINK}",
    "chart": r"!\[\[\S*chart-[0-9a-f]{8}\.svg(?:\|\d+)?\]\]",
    "steps": rf"- (?:KNOWN (?:rose|fell) (?:{_PERCENT}|from 0) at {_LINK}(?:, (?:{_COMMITS}))?(?:, on another machine)?|{_MORE})",
}
_FIGURE = rf"{_AMOUNT}|—"
_TREND = {
    "Metric": "KNOWN",
    "Latest": _FIGURE,
    "Baseline": _FIGURE,
    "Delta": rf"(?:[⚠?✓]\s)?(?:{_PERCENT}|from\s0|—)(?:\s\(off\))?|new|missing|incomparable",
    "Trend": "[▁-█]+",
}
_SOMETIMES = ("Interval", "Spread", "Reason")
# Each table's columns.
_TABLES = {
    "report": {
        "Metric": "KNOWN",
        "Baseline": _FIGURE,
        "Current": _FIGURE,
        "Delta": rf"{_PERCENT}|from 0|—",
        "Status": "⚠ REGRESSION|POTENTIAL REGRESSION|inconclusive|incomparable|missing|✓ improved|new|OK|not judged",
        "Interval": f"{_PERCENT} to {_PERCENT}",
        "Spread": f"±{_PERCENT}",
    },
    "benchmarks": {
        "Benchmark": _LINK,
        "Verdict": _OUTCOME,
        "Latest run": rf"{_DATE}(?: \d\d:\d\d)?",
        "Worst": _FINDING,
    },
    "metrics": _TREND,
    "rest": _TREND,
    "runs": {"Run": _LINK, "Verdict": _OUTCOME, "Commit": _COMMIT, "Remark": "KNOWN"},
    "grade": {"Graded on": "KNOWN", "Result": "KNOWN", "Reason": "KNOWN"},
}
_RUN_TITLE = re.compile(rf"^# Benchmark — {_DATE}$", re.MULTILINE)


def with_baseline_title(text: str) -> str:
    """Change the title of a baseline that began as a copy of a run's note."""
    return _RUN_TITLE.sub("# Baseline", text, count=1)


class _Wording:
    """The patterns, for one note."""

    def __init__(self, known: Iterable[str]) -> None:
        texts = sorted(set(known) - {""}, key=len, reverse=True)
        # The dashboard put zero-width spaces into long names.
        names = "|".join(
            "\u200b?".join(map(re.escape, text)) if len(text) > 30 else re.escape(text)
            for text in texts
        )
        units = {unit[1] for text in texts if (unit := re.fullmatch(r"-?[\d.]+[kMG]?\s(.+)", text))}
        usual = r"[nµm]?s|[kKMGT]?(?:i?B|bit)(?:/s)?"  # what the dashboard converts to
        self._known = rf"(?:{names or '(?!)'})(?!\w)"
        self._unit = "|".join(
            [
                *(
                    re.escape(unit).replace(r"\ ", r"\s")
                    for unit in sorted(units, key=len, reverse=True)
                ),
                usual,
            ]
        )

    def ours(self, pattern: str, text: str) -> str:
        """The part of the text that we wrote, where the text starts with it."""
        found = re.match(pattern.replace("UNIT", self._unit).replace("KNOWN", self._known), text)
        return found[0] if found else ""


def recognised(outline: Outline, slots: Sequence[Slot], known: Iterable[str]) -> Record:
    tables = [table for section in outline.sections for table in section.tables]
    lines = [outline.lines[line].strip() for line in outline.open_lines()]
    todays = (
        cell
        for slot in slots
        if slot.form == "table"
        for row in table_rows(slot.text)
        for cell in row
    )
    wording = _Wording(
        [
            *map(inline, known),
            *(cell.replace("**", "") for cell in todays),
            *_own_names(tables, lines),
        ]
    )
    record = {
        key: list(_callout(outline, *patterns, wording)) for key, patterns in _CALLOUTS.items()
    }
    for key, pattern in _LINES.items():
        record[key] = [line_entry(ours) for line in lines if (ours := wording.ours(pattern, line))]
    for key, columns in _TABLES.items():
        always = {title_key(title) for title in columns if title not in _SOMETIMES}
        fitting = [table for table in tables if always <= set(table.keys())]
        table = fitting[1:2] if key == "rest" else fitting[:1]
        record[key] = _table(table[0], columns, wording) if table else []
    record["command"] = list(_command(outline))
    # A later note may have lost its record. What we would write now is not written twice.
    return record | {
        slot.key: entries_of(slot)
        for slot in slots
        if slot.text and slot.text in "\n".join(outline.lines)
    }


def _own_names(tables: Sequence[Table], lines: Sequence[str]) -> Iterator[str]:
    """The names and values in the note's Results, and the names that both its callout and its
    report call missing.
    """
    missing = {
        LINE_START.sub("", line, count=1).removesuffix(" is missing from this run")
        for line in lines
    }
    for table in tables:
        for row in table.rows:
            if table.keys()[:2] == ["metric", "value"] or (
                "missing" in row.cells and row.cell(0) in missing
            ):
                yield from row.cells[:3]


def _callout(outline: Outline, title: str, body: str, wording: _Wording) -> Iterator[Entry]:
    is_inside = False
    for number in outline.open_lines():
        line = outline.lines[number]
        text = LINE_START.sub("", line, count=1)
        is_quoted = line.lstrip().startswith(">")
        if is_inside and not is_quoted:
            return
        pattern = (
            _ERROR
            if is_inside and _NOT_COMPARED in outline.lines[number - 1]
            else body
            if is_inside
            else title
        )
        if is_quoted and (ours := wording.ours(pattern, text)):
            is_inside = True
            yield line_entry(ours)


def _table(table: Table, columns: dict[str, str], wording: _Wording) -> list[Entry]:
    keys = table.keys()
    places = {title: keys.index(title_key(title)) for title in columns if title_key(title) in keys}

    def ours(row: TableRow) -> list[str]:
        return [
            wording.ours(columns[title], row.cell(at).replace("**", ""))
            for title, at in places.items()
        ]

    return [row_entry(places), *(row_entry(cells) for cells in map(ours, table.rows) if cells[0])]


def _command(outline: Outline) -> Iterator[Entry]:
    """The fence that says what the note's `command` property says."""
    command = part_templater(outline.frontmatter.properties.get("command", ""))
    section = outline.section("Command")
    for fence in section.fences if section else ():
        lines = outline.lines[fence.start : fence.stop]
        if command and "\n".join(lines[1:-1]).removeprefix("$ ").split() == command.split():
            yield fence_entry(lines)
