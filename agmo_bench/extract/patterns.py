"""Read the user's own patterns: `NAME=REGEX`, whose groups hold a number and perhaps a unit."""

import re
from collections.abc import Iterator, Sequence

from agmo_bench.errors import WrongUsage
from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.page import MAX_LINE_LENGTH, Page
from agmo_bench.units import parse_amount

_MAX_SEARCHED_LENGTH = MAX_LINE_LENGTH * 100  # of one line


def compile_pattern(text: str) -> tuple[str, re.Pattern[str]]:
    """Split `NAME=REGEX` into the name and the compiled expression, or raise `WrongUsage`."""
    name, _, expression = text.partition("=")
    example = r"such as 'p99=tail (\S+ ms)'"
    if not name.strip() or not expression:
        raise WrongUsage(f"The pattern {text!r} is not NAME=REGEX, {example}.")
    try:
        return name.strip(), re.compile(expression)
    except (re.error, OverflowError) as error:
        raise WrongUsage(
            f"The pattern for {name} is not a regular expression: {error}. Write one {example}."
        ) from None


def read_patterns(page: Page, patterns: Sequence[str]) -> Iterator[Figure]:
    """Yield a figure for each match of each pattern, and warn of a pattern that gives none."""
    for name, pattern in map(compile_pattern, patterns):
        matches = list(_matched_texts(pattern, page.lines))
        figures = []
        for index, text in matches:
            if amount := parse_amount(text):
                figures.append(given("", name, amount, index))
        yield from figures
        if figures:
            continue

        problem = "matched nothing"
        if matches:
            _, text = matches[0]
            problem = f"matched {text[:40]!r}, which is not a number"
        page.warnings.append(
            f"The pattern for {name} {problem}. Try it on saved output with `agmo-bench parse`."
        )


def _matched_texts(pattern: re.Pattern[str], lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield each match's line index and text. The text is that of its groups, if it has any."""
    for index, line in enumerate(lines):
        for match in pattern.finditer(line[:_MAX_SEARCHED_LENGTH]):
            groups = match.groups() or (match[0],)
            yield index, " ".join(group for group in groups if group)
