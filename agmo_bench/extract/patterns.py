"""The user's own patterns: `NAME=REGEX`, where the group holds a number and perhaps a unit."""

import re
from collections.abc import Iterator, Sequence

from agmo_bench.errors import WrongUsage
from agmo_bench.extract.figure import Figure, given
from agmo_bench.extract.page import MAX_LINE, Page
from agmo_bench.units import parse_amount


def compile_pattern(text: str) -> tuple[str, re.Pattern[str]]:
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


def read(page: Page, patterns: Sequence[str]) -> Iterator[Figure]:
    for name, pattern in map(compile_pattern, patterns):
        texts = [
            (index, " ".join(filter(None, match.groups())) if pattern.groups else match[0])
            for index, line in enumerate(page.lines)
            for match in pattern.finditer(line[: MAX_LINE * 100])
        ]
        readings = [
            given("", name, amount, index)
            for index, text in texts
            if (amount := parse_amount(text))
        ]
        if not readings:
            found = (
                f"matched {texts[0][1][:40]!r}, which is not a number"
                if texts
                else "matched nothing"
            )
            page.warnings.append(
                f"The pattern for {name} {found}. Try it on saved output with `agmo-bench parse`."
            )
        yield from readings
