"""Names that read well and are the same in every run."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from agmo_bench.extract.lexicon import Role, is_key, says, says_only
from agmo_bench.extract.tokens import ID, TIMESTAMP, is_round

MAX_NAME = 300
_OF_THE_RUN = (
    r"(?<![\w.])(?:(?:at|on|vom|commit|rev|sha|build|@)[ =:]*\0|(?:commit|rev|sha)[ =:]+\d{7,40}"
    r"|(?i:pid|seed|build|빌드|run[ _]id|job[ _]id)[ =:#]*\d+|v\d+(?:\.\d+)+|1[5-9]\d{8}(?:\d{3})?)(?!\w)|\0"
    r"|(?:/private)?(?:/tmp|/var/folders)/\S+/|(?:(?<=localhost)|(?<=127\.0\.0\.1)):\d{2,5}"
)
# Bundlers put a content hash in file names: index-G5rtN_br.js.
_FILE_HASH = r"[-.]([\w-]{8}|[0-9a-f]{9,32})(?=(?:\.chunk|\.min|\.bundle)?\.(?:m?js|css|wasm|map|svg|png|woff2?)\b)"
_COUNT = re.compile(
    r"(?<![\w(=/#.,-])(\d[\d,]*+(?:\.\d+(?= ?[kKM]\b))?)(?: ?[kKM]\b|[건개])?(?= +[^\W\d]|$)"
)
# `Mean ± SD` and `Mean (SD)` stand over values with their spreads, and name the values.
_AND_ITS_SPREAD = re.compile(
    r"(?<=[^\W\d]|[)\]]) ?(?:±|\+/?-) ?([^\W\d][\w. ]*?)(?= ?[(\[]|$)|(?i:(?<=mean)|(?<=avg)) ?\(([\w. ]+)\)"
)
_EDGES = " \t:;,|=-–—>→*•·│┃║├└╰─✓✔✗✘√►▶.…"
_BRACKET_PAIRS = (("(", ")"), ("[", "]"), ("{", "}"))


class Text(NamedTuple):
    """A line that measures nothing, and may say which case the figures below it are of."""

    line: int
    words: str  # as they would stand in a name
    starts_a_case: bool
    key: str  # of a line such as `threads: 4`


def one_line(name: str) -> str:
    """Make a name fit a table's cell, and change nothing else."""
    if not name.isascii() or not name.isprintable():
        name = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", name.replace("\u200b", ""))
        name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    name = name.strip()
    if len(name) <= MAX_NAME:
        return name
    import zlib

    return f"{name[: MAX_NAME - 10]}… {zlib.crc32(name.encode()):08x}"


def _without_hash(match: re.Match[str]) -> str:
    is_word = re.fullmatch(r"[A-Z]?[a-z_-]+|(?:[A-Z]?[a-z]{3,})+", match[1])
    return match[0] if is_word else ""


def _without_spread(match: re.Match[str]) -> str:
    return (
        ""
        if says_only(match[1] or match[2], Role.SPREAD | Role.LOOSE_SPREAD | Role.FAULT)
        else match[0]
    )


@lru_cache(maxsize=8192)
def tidy(text: str) -> str:
    """Take dates, hashes, bullets, quotes and loose brackets out of a name."""
    if any(char.isdigit() for char in text):
        text = re.sub(_OF_THE_RUN, "", ID.sub("\0", TIMESTAMP.sub("\0", text)))
    if "." in text:
        text = re.sub(_FILE_HASH, _without_hash, text)
    text = _AND_ITS_SPREAD.sub(_without_spread, text)
    text = "".join(
        char
        for char in text
        if unicodedata.category(char) not in ("So", "Cf") and char not in '"`\ufe0f'
    )
    text = re.sub(
        r"\*\*|_{3,}+(?!\w)|(?<!\w)'|'(?!\w)|(?<!\w)\([ ,]*\)|\[[ ,]*\]", "", " ".join(text.split())
    )
    for opening, closing in _BRACKET_PAIRS:
        if text.count(opening) != text.count(closing):
            text = text.replace(opening, " ").replace(closing, " ")
    keeps_dot = re.match(r"\.[/\w]", text) is not None
    stripped = text.strip(_EDGES + "#")
    if (stripped[:1], stripped[-1:]) in _BRACKET_PAIRS and stripped.count(stripped[0]) == 1:
        stripped = stripped[1:-1].strip(_EDGES)
    if stripped.count("<") > stripped.count(">") and text.rstrip(" :").endswith(">"):
        stripped += ">" * (stripped.count("<") - stripped.count(">"))
    return "." * keeps_dot + " ".join(stripped.split())


@lru_cache(maxsize=8192)
def title(text: str) -> str:
    """Take the words that any heading might have out of one: `SQLite benchmark results` is
    `SQLite`.
    """

    def telling(aside: re.Match[str]) -> str:
        is_of_the_run = says(aside[1], Role.ITERATIONS) or re.search(
            r"(?i)python|seed|better", aside[1]
        )
        return "" if is_of_the_run else aside[0]

    parts = tidy(re.sub(r"\(([^()]*)\)", telling, text)).replace(": ", " ").split()
    parts = [part for part in parts if len(part) < 3 or any(map(str.isalnum, part))]  # no ASCII art
    parts = parts[
        next((index for index, part in enumerate(parts) if any(map(str.isalnum, part))), 0) :
    ]
    while parts and is_key(parts[-1], Role.GENERIC):
        parts.pop()
    while parts and is_key(parts[0], Role.GENERIC):
        del parts[: 1 + (parts[1:2] in (["for"], ["of"], ["with"]))]
    return tidy(" ".join(parts))


def without_counts(text: str, least_digits: int = 4) -> str:
    """Take measured counts out of a name.

    A count that nobody would choose was measured, and the next run has another: `Read 48213 rows`.
    """

    def unless_chosen(count: re.Match[str]) -> str:
        return count[0] if len(count[1]) < least_digits or is_round(count[1]) else ""

    return _COUNT.sub(unless_chosen, text)
