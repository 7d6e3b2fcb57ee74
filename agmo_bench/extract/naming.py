"""Clean text into names that read well and are the same in every run."""

import re
import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

from agmo_bench.extract.lexicon import Role, has_only_role, has_role, is_key
from agmo_bench.extract.tokens import ID, TIMESTAMP, is_round

_MAX_NAME_LENGTH = 300
# What differs from run to run. `\0` stands where a timestamp or an id was.
_RUN_DETAIL = (
    r"(?<![\w.])(?:(?:at|on|vom|commit|rev|sha|build|@)[ =:]*\0"
    r"|(?:commit|rev|sha)[ =:]+\d{7,40}"
    r"|(?i:pid|seed|build|빌드|run[ _]id|job[ _]id)[ =:#]*\d+"
    r"|v\d+(?:\.\d+)+"  # a version
    r"|1[5-9]\d{8}(?:\d{3})?)(?!\w)"  # Unix time
    r"|\0"
    r"|(?:/private)?(?:/tmp|/var/folders)/\S+/"  # a temporary folder
    r"|(?:(?<=localhost)|(?<=127\.0\.0\.1)):\d{2,5}"  # a local port
)
# Bundlers put a content hash in file names: index-G5rtN_br.js.
_FILE_HASH = (
    r"[-.]([\w-]{8}|[0-9a-f]{9,32})"
    r"(?=(?:\.chunk|\.min|\.bundle)?\.(?:m?js|css|wasm|map|svg|png|woff2?)\b)"
)
_COUNT = re.compile(
    r"(?<![\w(=/#.,-])(\d[\d,]*+(?:\.\d+(?= ?[kKM]\b))?)(?: ?[kKM]\b|[건개])?(?= +[^\W\d]|$)"
)
# `Mean ± SD` and `Mean (SD)` head values with their spreads, and only the values get the name.
_SPREAD_SUFFIX = re.compile(
    r"(?<=[^\W\d]|[)\]]) ?(?:±|\+/?-) ?([^\W\d][\w. ]*?)(?= ?[(\[]|$)"
    r"|(?i:(?<=mean)|(?<=avg)) ?\(([\w. ]+)\)"
)
# Emphasis, single quotes and empty brackets.
_MARKUP = r"\*\*|_{3,}+(?!\w)|(?<!\w)'|'(?!\w)|(?<!\w)\([ ,]*\)|\[[ ,]*\]"
_EDGE_CHARACTERS = " \t:;,|=-–—>→*•·│┃║├└╰─✓✔✗✘√►▶.…"
_BRACKET_PAIRS = (("(", ")"), ("[", "]"), ("{", "}"))


class TextLine(NamedTuple):
    """A line that measures nothing, but may name the case of the figures below it."""

    line: int
    words: str  # as they would stand in a name
    starts_a_case: bool
    key: str  # of a line such as `threads: 4`


def one_line(name: str) -> str:
    """Make a name fit a table's cell: one line of valid Unicode, of limited length."""
    if not name.isascii() or not name.isprintable():
        name = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", name.replace("\u200b", ""))
        name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
    name = name.strip()
    if len(name) <= _MAX_NAME_LENGTH:
        return name
    # The checksum keeps long names apart that start alike.
    return f"{name[: _MAX_NAME_LENGTH - 10]}… {zlib.crc32(name.encode()):08x}"


@lru_cache(maxsize=8192)  # called for every figure's label
def clean_name(text: str) -> str:
    """Remove dates, hashes, bullets, quotes and unmatched brackets from a name."""
    if any(char.isdigit() for char in text):
        text = ID.sub("\0", TIMESTAMP.sub("\0", text))
        text = re.sub(_RUN_DETAIL, "", text)
    if "." in text:
        text = re.sub(_FILE_HASH, _drop_if_hash, text)
    text = _SPREAD_SUFFIX.sub(_drop_if_spread, text)
    text = _without_symbols(text)
    text = re.sub(_MARKUP, "", " ".join(text.split()))
    for opening, closing in _BRACKET_PAIRS:
        if text.count(opening) != text.count(closing):
            text = text.replace(opening, " ").replace(closing, " ")
    return _strip_edges(text)


def _drop_if_hash(match: re.Match[str]) -> str:
    is_word = re.fullmatch(r"[A-Z]?[a-z_-]+|(?:[A-Z]?[a-z]{3,})+", match[1])
    return match[0] if is_word else ""


def _drop_if_spread(match: re.Match[str]) -> str:
    is_spread = has_only_role(match[1] or match[2], Role.SPREAD | Role.LOOSE_SPREAD | Role.FAULT)
    return "" if is_spread else match[0]


def _without_symbols(text: str) -> str:
    """Remove double quotes, backticks, emoji and invisible formatting characters."""
    text = re.sub('["`\ufe0f]', "", text)
    return "".join(char for char in text if unicodedata.category(char) not in ("So", "Cf"))


def _strip_edges(text: str) -> str:
    """Strip punctuation and enclosing brackets, but not the dot of `./run` or the end of `<T>`."""
    stripped = text.strip(_EDGE_CHARACTERS + "#")
    if (stripped[:1], stripped[-1:]) in _BRACKET_PAIRS and stripped.count(stripped[0]) == 1:
        stripped = stripped[1:-1].strip(_EDGE_CHARACTERS)
    unclosed = stripped.count("<") - stripped.count(">")
    if unclosed > 0 and text.rstrip(" :").endswith(">"):
        stripped += ">" * unclosed
    name = " ".join(stripped.split())
    starts_with_a_path = re.match(r"\.[/\w]", text)
    return f".{name}" if starts_with_a_path else name


@lru_cache(maxsize=8192)  # called for every line of text, and for every JSON key
def title(text: str) -> str:
    """Remove the words that any heading might have: `SQLite benchmark results` gives `SQLite`."""
    text = re.sub(r"\(([^()]*)\)", _drop_if_about_the_run, text)
    words = clean_name(text).replace(": ", " ").split()
    words = [word for word in words if len(word) < 3 or _has_alphanumeric(word)]  # no ASCII art
    if any(map(_has_alphanumeric, words)):
        while not _has_alphanumeric(words[0]):
            del words[0]

    while words and is_key(words[-1], Role.GENERIC):
        del words[-1]
    while words and is_key(words[0], Role.GENERIC):
        del words[0]
        if words and words[0] in ("for", "of", "with"):
            del words[0]
    return clean_name(" ".join(words))


def _drop_if_about_the_run(brackets: re.Match[str]) -> str:
    remark = brackets[1]
    is_about_the_run = has_role(remark, Role.ITERATIONS) or re.search(
        r"(?i)python|seed|better", remark
    )
    return "" if is_about_the_run else brackets[0]


def _has_alphanumeric(word: str) -> bool:
    return any(map(str.isalnum, word))


def without_counts(text: str, min_digits: int = 4) -> str:
    """Remove measured counts from a name, as in `Read 48213 rows`.

    A count that nobody would choose was measured, so the next run will have another.
    """

    def drop_if_measured(count: re.Match[str]) -> str:
        is_measured = len(count[1]) >= min_digits and not is_round(count[1])
        return "" if is_measured else count[0]

    return _COUNT.sub(drop_if_measured, text)
