"""Rewrites short ways of printing several figures as ordinary pairs of label and value."""

import re
from decimal import Decimal

from agmo_bench.extract.direction import guess_direction
from agmo_bench.extract.lexicon import Role, has_role
from agmo_bench.units import parse_amount, split_bracketed_unit

# Few outputs need this one, so it is compiled on first use.
_KEYS_THEN_VALUES = (
    r"(?P<subject>.{0,80}?)[(\[]?(?P<keys>[\w%.]{1,12}(?:(?: ?/ ?|, )[\w%.-]{1,12}){1,9})[)\]]?"
    r"(?: ?(?P<unit>\([^()]{1,12}\)))? *+[:= ] *+\(?(?P<values>[\d.][^=:]{2,300})"
)
_ISO_DURATION = re.compile(r"\bPT((?=\d)(?:\d++H)?(?:\d++M)?(?:[\d.]++S)?)\b")
_TIME_THEN_LABEL = re.compile(r"(?P<time>[\d.]++ ?[mµun]?s) (?P<label>[a-z]\w++)(?: per \w.*)?")
# The work and the time that a rate came from: `90 MB/s (45 MB in 500 ms)`.
_WORK_BEHIND_A_RATE = re.compile(
    r"(?:(?<=/s)|(?<=/sec)|(?<=/byte)) \([\d.,]++ ?\w{1,12} in [\d.]++ ?\w{1,8}\)"
)
_FRACTION = re.compile(
    r"(?P<label>[^:=]{1,80}?(?:[:=]| (?= )) *+)(?P<part>\d{1,12}) ?/ ?(?P<whole>[1-9]\d{0,11})"
    r"(?: ++\((?P<percent>[\d.]+ ?%)\))? *"
)


def expand_shorthand(text: str) -> str:
    """Rewrite a line so that each figure is one label followed by one value."""
    # The tests for a substring save a search of each line.
    if " in " in text:
        text = _WORK_BEHIND_A_RATE.sub("", text)
    if "PT" in text:
        text = _ISO_DURATION.sub(lambda match: match[1].lower(), text)
    if "ratio" in text:
        text = text.removesuffix(":1")
    if text.endswith("ms"):
        text = re.sub(r" \+\d+ms$", "", text)  # a logger's time since its last line
    text = _put_labels_first(text)
    text = _pair_keys_with_values(text)
    return _fraction_as_percentage(text)


def _put_labels_first(text: str) -> str:
    """Put each label in front of its value.

    `Speed: 1 ms read, 6 ms parse` becomes `Speed: read=1 ms, parse=6 ms`.
    """
    if " min" in text and re.search(r"\d min, [\d.]+ max\b", text):  # `min` is not minutes here
        return re.sub(r"(?<!\S)([\d.]+) ([a-z]+)\b", _put_statistic_first, text)
    subject, colon, listed = text.rpartition(": ")
    if ", " not in listed:
        return text
    pairs = []
    for item in listed.split(", "):
        pair = _TIME_THEN_LABEL.fullmatch(item)
        if not pair:
            return text
        pairs.append(f"{pair['label']}={pair['time']}")
    return subject + colon + ", ".join(pairs)


def _put_statistic_first(pair: re.Match[str]) -> str:
    number, word = pair.groups()
    return f"{word}={number}" if has_role(word, Role.STATISTIC) else pair[0]


def _pair_keys_with_values(text: str) -> str:
    """Pair a list of labels with a list of values.

    `min/avg/max = 1/2/3 ms` becomes `min=1 ms, avg=2 ms, max=3 ms`.
    """
    if text.count("/") < 2 and text.count(", ") < 2:
        return text
    match = re.fullmatch(_KEYS_THEN_VALUES, text)
    if not match or not has_role(match["keys"], Role.CENTRE | Role.PERCENTILE):
        return text
    keys = re.split(r" ?/ ?|, ", match["keys"])
    values = re.split(r" ?/ ?(?=[\d.])|, +", match["values"].replace(")", ""))
    amounts = [parse_amount(value) for value in values[: len(keys)]]
    units = [amount.unit for amount in amounts if amount]
    if len(units) < len(keys):
        return text
    shared_unit = units[-1] or split_bracketed_unit(match["unit"] or match["subject"])[1]
    pairs = []
    for key, value, unit in zip(keys, values, units, strict=False):
        label = f"p{key}" if key[0].isdigit() else key
        suffix = "" if unit else f" {shared_unit}"
        pairs.append(f"{label.rstrip('%')}={value.strip()}{suffix}")
    subject = split_bracketed_unit(match["subject"])[0].strip()
    return f"{subject}: {', '.join(pairs)}"


def _fraction_as_percentage(text: str) -> str:
    """Turn a fraction into a percentage. `Passed: 45/50` becomes `Passed: 90%`."""
    fraction = _FRACTION.fullmatch(text)
    if not fraction:
        return text
    label, part, whole, percent = fraction.groups()
    if int(part) > int(whole) or guess_direction(label, "%")[0] == "unknown":
        return text
    if "score" in label.lower() and whole in ("5", "10", "100"):
        return label + part
    return label + (percent or f"{Decimal(part) * 100 / Decimal(whole):.4f}%")
