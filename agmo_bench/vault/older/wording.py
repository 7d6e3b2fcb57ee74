"""Infer the record of a note of version 0.1, which has none, from that version's wording.

A pattern covers only the generated words, so whatever follows them on the line or in the cell stays
the person's. In doubt, a line is kept. In a pattern, KNOWN stands for a name or a remark that is
known to have been written, and UNIT for a unit. The patterns describe the past, so they do not
change when today's wording does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from agmo_bench.report.escape import escape_templater, inline
from agmo_bench.report.slots import Slot
from agmo_bench.vault.format.outline import Outline, Table, title_key
from agmo_bench.vault.format.record import (
    Record,
    RecordEntry,
    fence_entry,
    line_entry,
    row_entry,
    slot_entries,
    split_prefix,
    table_rows,
)

_LINK = r"\[\[[^\]]*\]\]"
_DATE = r"\d{4}-\d\d-\d\d"
_COMMIT = r"[0-9a-f]{1,7}\+?"
_COMMITS = rf"commits {_COMMIT}\.\.{_COMMIT}|commit {_COMMIT}"
_PERCENT = r"[-+]?\d+\.\d%"
_AMOUNT = r"-?\d[\d.]*(?:e[-+]?\d+)?[kMG]?(?:%|\s(?:UNIT)(?!\w))?"
_DASHBOARD_UNITS = r"[nµm]?s|[kKMGT]?(?:i?B|bit)(?:/s)?"  # those that the dashboard converts to
_FINDING = (
    rf"KNOWN (?:(?:degraded|improved|changed) (?:by {_PERCENT}|from 0 to {_AMOUNT})"
    r"|is missing from this run"
    rf"|cannot be compared: {_AMOUNT} against {_AMOUNT})"
)
_AGAINST = (
    rf"against (?:the {_LINK}(?: of {_DATE})?"
    rf"|(?:commit {_COMMIT}|command A), in \d+ pairs?)"
)
_OUTCOME = r"⚠ regression|\? check|OK|no baseline|✕ not compared|—"
_WARNING = (
    r"⚠ The (?:baseline was measured on another CPU .*? with --project or --name\."
    r"|baseline came from another command .*? its own baseline with --name\."
    r"|middle half of the samples spans .*? the old and new code in turn\."
    r"|cases differ from the baseline's, .*? absent or not graded: .*?\.(?= |$))"
)
_NOT_COMPARED = "[!failure] Not compared"
# The line under that title.
_ERROR = r"⚠ (?:\S+\.md(?:, line \d+)?: |The two sides have no metric).+?\. [A-Z].*?\.(?= |$)"
_MORE = r"… and \d+ more"

# By the slot's key: the callout's title, and the lines that may follow it.
_CALLOUTS = {
    "verdict": (
        rf"\[!danger\] \d+ regressions? {_AGAINST}"
        rf"|\[!success\] No regression {_AGAINST}"
        rf"|\[!warning\] \d+ metrics? to check {_AGAINST}"
        r"|\[!info\] No (?:baseline|runs) yet"
        r"|\[!failure\] Not compared",
        rf"{_FINDING}(?: since {_LINK}(?:, (?:{_COMMITS}))?)?"
        rf"|{_MORE}|{_WARNING}"
        r"|\d+ metrics? within the threshold"
        r"|Run `agmo-bench update-baseline`, .*? with this one\.",
    ),
    "overall": (
        r"\[!\w+\] (?:No regression|Regression|Something to check) in \d+ (?:of \d+ )?benchmarks?",
        rf"\[\[\./[^/\]]+/dashboard\|[^\]]*\]\]: (?:{_FINDING}|{_OUTCOME})",
    ),
    "outcome": (
        rf"\[!(?:success|danger)\] (?:Passed|Failed) with {_PERCENT}"
        r"|\[!failure\] Error"
        r"|\[!warning\] Ungraded",
        "⚠ KNOWN",
    ),
}
# By the slot's key: its lines.
_LINES = {
    "grounds": (
        r"Threshold: [\d.e+-]+%, unless the baseline sets a metric's own\."
        r"|Nothing was compared\."
        rf"|{_WARNING}|<!-- agmo-bench \{{.*?-->"
    ),
    "cases": r"<!-- agmo-bench cases .*?-->",
    "source": rf"Taken from the run (?:{_LINK}|\S+?)(?:, commit \w{{1,7}})?\.(?= |$)",
    "latest": rf"Latest run: {_LINK}(?: · (?:now the baseline|{_COMMIT}|KNOWN)(?= |$))*",
    "more": rf"{_MORE}, under {_LINK}",
    "chart": r"!\[\[\S*chart-[0-9a-f]{8}\.svg(?:\|\d+)?\]\]",
    "steps": (
        rf"- (?:KNOWN (?:rose|fell) (?:{_PERCENT}|from 0) at {_LINK}"
        rf"(?:, (?:{_COMMITS}))?(?:, on another machine)?"
        rf"|{_MORE})"
    ),
}
_FIGURE = rf"{_AMOUNT}|—"
_TREND_COLUMNS = {
    "Metric": "KNOWN",
    "Latest": _FIGURE,
    "Baseline": _FIGURE,
    "Delta": rf"(?:[⚠?✓]\s)?(?:{_PERCENT}|from\s0|—)(?:\s\(off\))?|new|missing|incomparable",
    "Trend": "[▁-█]+",
}
_OPTIONAL_COLUMNS = ("Interval", "Spread", "Reason")
# By the slot's key: the cells of each of its table's columns.
_TABLES = {
    "report": {
        "Metric": "KNOWN",
        "Baseline": _FIGURE,
        "Current": _FIGURE,
        "Delta": rf"{_PERCENT}|from 0|—",
        "Status": (
            "⚠ REGRESSION|POTENTIAL REGRESSION|inconclusive|incomparable|missing"
            "|✓ improved|new|OK|not judged"
        ),
        "Interval": f"{_PERCENT} to {_PERCENT}",
        "Spread": f"±{_PERCENT}",
    },
    "benchmarks": {
        "Benchmark": _LINK,
        "Verdict": _OUTCOME,
        "Latest run": rf"{_DATE}(?: \d\d:\d\d)?",
        "Worst": _FINDING,
    },
    "metrics": _TREND_COLUMNS,
    "rest": _TREND_COLUMNS,
    "runs": {"Run": _LINK, "Verdict": _OUTCOME, "Commit": _COMMIT, "Remark": "KNOWN"},
    "grade": {"Graded on": "KNOWN", "Result": "KNOWN", "Reason": "KNOWN"},
}
_RUN_TITLE = re.compile(rf"^# Benchmark — {_DATE}$", re.MULTILINE)


def with_baseline_title(text: str) -> str:
    """Change the title of a baseline that began as a copy of a run's note."""
    return _RUN_TITLE.sub("# Baseline", text, count=1)


class _Matcher:
    """Matches the patterns, with KNOWN and UNIT filled in for one note."""

    def __init__(self, known_texts: Iterable[str]) -> None:
        texts = _longest_first(set(known_texts) - {""})
        any_text = "|".join(map(_text_pattern, texts)) or "(?!)"  # the latter never matches
        self._known = rf"(?:{any_text})(?!\w)"

        units = set()
        for text in texts:
            if amount := re.fullmatch(r"-?[\d.]+[kMG]?\s(.+)", text):
                units.add(amount[1])
        unit_patterns = [re.escape(unit).replace(r"\ ", r"\s") for unit in _longest_first(units)]
        self._unit = "|".join([*unit_patterns, _DASHBOARD_UNITS])

    def generated_start(self, pattern: str, text: str) -> str:
        """Return the start of the text that matches the pattern, or ""."""
        pattern = pattern.replace("UNIT", self._unit).replace("KNOWN", self._known)
        match = re.match(pattern, text)
        return match[0] if match else ""


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=len, reverse=True)


def _text_pattern(text: str) -> str:
    if len(text) > 30:  # the dashboard put zero-width spaces into long names
        return "\u200b?".join(map(re.escape, text))
    return re.escape(text)


def infer_record(outline: Outline, slots: Sequence[Slot], known_texts: Iterable[str]) -> Record:
    """Make the record that version 0.1 would have written for a note."""
    tables = [table for section in outline.sections for table in section.tables]
    lines = [outline.lines[line].strip() for line in outline.text_lines()]
    matcher = _Matcher(
        [*map(inline, known_texts), *_cells_of_slots(slots), *_texts_in_note(tables, lines)]
    )

    record = {}
    for key, (title, body) in _CALLOUTS.items():
        record[key] = _callout_entries(outline, title, body, matcher)
    for key, pattern in _LINES.items():
        starts = [matcher.generated_start(pattern, line) for line in lines]
        record[key] = [line_entry(start) for start in starts if start]
    for key, columns in _TABLES.items():
        table = _find_table(tables, key)
        record[key] = _table_entries(table, columns, matcher) if table else []
    record["command"] = _command_entries(outline)

    # A later note may have lost its record. A slot that it already holds must not be added again.
    text = "\n".join(outline.lines)
    for slot in slots:
        if slot.text and slot.text in text:
            record[slot.key] = slot_entries(slot)
    return record


def _cells_of_slots(slots: Sequence[Slot]) -> Iterator[str]:
    for slot in slots:
        if slot.form == "table":
            for row in table_rows(slot.text):
                yield from (cell.replace("**", "") for cell in row)


def _texts_in_note(tables: Sequence[Table], lines: Sequence[str]) -> Iterator[str]:
    """Yield the names and values that a note itself shows to be generated.

    They are those in its Results, and those that both its callout and its report call missing.
    """
    missing = set()
    for line in lines:
        _, text = split_prefix(line)
        missing.add(text.removesuffix(" is missing from this run"))
    for table in tables:
        is_results = table.column_keys()[:2] == ["metric", "value"]
        for row in table.rows:
            is_missing = "missing" in row.cells and row.cell(0) in missing
            if is_results or is_missing:
                yield from row.cells[:3]


def _callout_entries(
    outline: Outline, title: str, body: str, matcher: _Matcher
) -> list[RecordEntry]:
    """Make the entries of the first callout with such a title."""
    entries: list[RecordEntry] = []
    for number in outline.text_lines():
        line = outline.lines[number]
        if not line.lstrip().startswith(">"):
            if entries:
                break
            continue
        if not entries:
            pattern = title
        elif _NOT_COMPARED in outline.lines[number - 1]:
            pattern = _ERROR
        else:
            pattern = body
        _, text = split_prefix(line)
        if generated := matcher.generated_start(pattern, text):
            entries.append(line_entry(generated))
    return entries


def _find_table(tables: Sequence[Table], key: str) -> Table | None:
    required = {title_key(title) for title in _TABLES[key] if title not in _OPTIONAL_COLUMNS}
    fitting = [table for table in tables if required <= set(table.column_keys())]
    index = 1 if key == "rest" else 0  # it has the columns of "metrics", and follows that
    return fitting[index] if index < len(fitting) else None


def _table_entries(table: Table, patterns: dict[str, str], matcher: _Matcher) -> list[RecordEntry]:
    keys = table.column_keys()
    columns = {}
    for title in patterns:
        if title_key(title) in keys:
            columns[title] = keys.index(title_key(title))
    entries = [row_entry(columns.keys())]
    for row in table.rows:
        cells = []
        for title, column in columns.items():
            text = row.cell(column).replace("**", "")
            cells.append(matcher.generated_start(patterns[title], text))
        if cells[0]:
            entries.append(row_entry(cells))
    return entries


def _command_entries(outline: Outline) -> list[RecordEntry]:
    """Make an entry for each fence under Command that equals the note's `command` property."""
    command = escape_templater(outline.frontmatter.properties.get("command", ""))
    section = outline.section("Command")
    if not command or section is None:
        return []
    entries = []
    for fence in section.fences:
        lines = outline.fence_lines(fence)
        text = "\n".join(lines[1:-1]).removeprefix("$ ")
        if text.split() == command.split():
            entries.append(fence_entry(lines))
    return entries
