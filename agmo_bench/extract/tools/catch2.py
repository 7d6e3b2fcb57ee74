"""Catch2: the mean, which stands on the line below a benchmark's name."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import by_rules, figure

_SETUP = re.compile(r"(.{0,200}?) *+(?<!\S)\d++ ++\d++ ++([\d.]++ \w++) *+")
_FIGURES = re.compile(r" ++([\d.]++ \w++) ++[\d.]++ \w++ ++[\d.]++ \w++ *+")


def read(page: Page) -> Iterator[Figure]:
    for start, header in page.matching(r"benchmark name +samples +iterations +(\w+)"):
        above = [page.lines[line].strip() for line in range(max(start - 12, 0), start)]
        rules = [position for position, text in enumerate(above) if text.startswith("-----")]
        test_case = " ".join(above[rules[-2] + 1 : rules[-1]]) if len(rules) > 1 else ""
        index = start + (2 if header[1] == "mean" else 4)
        name = ""
        while index < len(page.lines) and not page.lines[index].startswith(("-----", "=====")):
            line = page.text(index)
            if setup := _SETUP.fullmatch(line):
                below = _FIGURES.fullmatch(page.text(index + 1))
                for reading in figure(
                    f"{name} {setup[1]}",
                    "time",
                    below[1] if below else setup[2],
                    index + bool(below),
                ):
                    yield reading.with_hints(test_case)
                page.claim(start, index + (3 if below else 1))
                name = ""
            else:
                name = f"{name} {line.strip()}".strip() if line.strip() else ""
            index += 1
    page.discard(r"Randomness seeded to|test cases: |assertions: ")
    xml = [r'\x3cBenchmarkResults name="(?P<name>[^"]*)"', r'\x3cmean value="<time:ns>"']
    yield from by_rules(page, xml, block=r"\x3cCatch2?(?:TestRun)? ", noise=r"\x3c")
