"""Catch2: the mean, which stands on the line below a benchmark's name."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import add_hints, apply_rules, text_figure

_HEADER = r"benchmark name +samples +iterations +(?P<last_title>\w+)"
_NAME_ROW = re.compile(r"(?P<name>.{0,200}?) *+(?<!\S)\d++ ++\d++ ++(?P<time>[\d.]++ \w++) *+")
_MEAN_ROW = re.compile(r" ++(?P<time>[\d.]++ \w++) ++[\d.]++ \w++ ++[\d.]++ \w++ *+")
# \x3c is `<`, which would start a placeholder.
_XML_RULES = [r'\x3cBenchmarkResults name="(?P<name>[^"]*)"', r'\x3cmean value="<time:ns>"']


def read(page: Page) -> Iterator[Figure]:
    """Read the console's tables, or the XML report."""
    for start, header in page.matching(_HEADER):
        test_case = _test_case_above(page, start)
        # Without statistics, the mean is in the row of the name, and the header is shorter.
        header_height = 2 if header["last_title"] == "mean" else 4
        yield from add_hints(_read_table(page, start, start + header_height), test_case)
    page.discard(r"Randomness seeded to|test cases: |assertions: ")
    yield from apply_rules(page, _XML_RULES, block=r"\x3cCatch2?(?:TestRun)? ", noise=r"\x3c")


def _test_case_above(page: Page, header: int) -> str:
    """Return the name of a table's test case, which stands between two rules above it."""
    above = [line.strip() for line in page.lines[max(header - 12, 0) : header]]
    rules = [index for index, line in enumerate(above) if line.startswith("-----")]
    if len(rules) < 2:
        return ""
    return " ".join(above[rules[-2] + 1 : rules[-1]])


def _read_table(page: Page, header: int, first_row: int) -> Iterator[Figure]:
    wrapped_name = ""  # the lines of a long name that stand above its row
    for index in range(first_row, len(page.lines)):
        if page.lines[index].startswith(("-----", "=====")):
            return
        line = page.text(index)
        row = _NAME_ROW.fullmatch(line)
        if not row:
            wrapped_name = f"{wrapped_name} {line.strip()}".strip() if line.strip() else ""
            continue
        name = f"{wrapped_name} {row['name']}"
        wrapped_name = ""
        if mean := _MEAN_ROW.fullmatch(page.text(index + 1)):
            yield from text_figure(name, "time", mean["time"], index + 1)
            page.claim(header, index + 3)  # with the row of standard deviations
        else:
            yield from text_figure(name, "time", row["time"], index)
            page.claim(header, index + 1)
