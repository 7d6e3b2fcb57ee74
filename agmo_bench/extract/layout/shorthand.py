"""Short ways of writing several figures, spelled out as ordinary pairs."""

import re
from decimal import Decimal

from agmo_bench.extract.direction import guess_direction
from agmo_bench.extract.lexicon import Role, says
from agmo_bench.units import parse_amount, split_bracketed_unit

_PARALLEL = (
    r"(?P<lead>.{0,80}?)[(\[]?(?P<keys>[\w%.]{1,12}(?:(?: ?/ ?|, )[\w%.-]{1,12}){1,9})[)\]]?"
    r"(?: ?(?P<unit>\([^()]{1,12}\)))? *+[:= ] *+\(?(?P<values>[\d.][^=:]{2,300})"
)
_ISO_DURATION = re.compile(r"\bPT((?=\d)(?:\d++H)?(?:\d++M)?(?:[\d.]++S)?)\b")
_TIME_AND_WORD = re.compile(r"([\d.]++ ?[mµun]?s) ([a-z]\w++)(?: per \w.*)?")
# The work and the time that a rate came from: `90 MB/s (45 MB in 500 ms)`.
_WORK_BEHIND_A_RATE = re.compile(
    r"(?:(?<=/s)|(?<=/sec)|(?<=/byte)) \([\d.,]++ ?\w{1,12} in [\d.]++ ?\w{1,8}\)"
)
_FRACTION = re.compile(
    r"([^:=]{1,80}?(?:[:=]| (?= )) *+)(\d{1,12}) ?/ ?([1-9]\d{0,11})(?: ++\(([\d.]+ ?%)\))? *"
)


def spelled_out(text: str) -> str:
    text = _WORK_BEHIND_A_RATE.sub("", text) if " in " in text else text
    text = _ISO_DURATION.sub(lambda match: match[1].lower(), text) if "PT" in text else text
    text = text.removesuffix(":1") if "ratio" in text else text
    # A logger's time since its last line.
    text = re.sub(r" \+\d+ms$", "", text) if text.endswith("ms") else text
    return _as_share(_unzipped(_labels_behind(text)))


def _labels_behind(text: str) -> str:
    """Put each label in front of its value.

    `Speed: 1 ms read, 6 ms parse` becomes `Speed: read=1 ms, parse=6 ms`.
    """
    if " min" in text and re.search(r"\d min, [\d.]+ max\b", text):  # and not minutes
        return re.sub(r"(?<!\S)([\d.]+) ([a-z]+)\b", _statistic_first, text)
    head, colon, rest = text.rpartition(": ")
    parts = [_TIME_AND_WORD.fullmatch(part) for part in rest.split(", ")] if ", " in rest else []
    pairs = [f"{part[2]}={part[1]}" for part in parts if part]
    return head + colon + ", ".join(pairs) if pairs and len(pairs) == len(parts) else text


def _statistic_first(pair: re.Match[str]) -> str:
    return f"{pair[2]}={pair[1]}" if says(pair[2], Role.STATISTIC) else pair[0]


def _as_share(text: str) -> str:
    """Turn a fraction into a percentage. `Passed: 45/50` becomes `Passed: 90%`."""
    fraction = _FRACTION.fullmatch(text)
    if (
        not fraction
        or int(fraction[2]) > int(fraction[3])
        or guess_direction(fraction[1], "%")[0] == "unknown"
    ):
        return text
    if "score" in fraction[1].lower() and fraction[3] in ("5", "10", "100"):
        return fraction[1] + fraction[2]
    return fraction[1] + (
        fraction[4] or f"{Decimal(fraction[2]) * 100 / Decimal(fraction[3]):.4f}%"
    )


def _unzipped(text: str) -> str:
    """Pair a list of labels with a list of values.

    `min/avg/max = 1/2/3 ms` becomes `min=1 ms avg=2 ms max=3 ms`.
    """
    match = re.fullmatch(_PARALLEL, text) if text.count("/") > 1 or text.count(", ") > 1 else None
    if not match or not says(match["keys"], Role.CENTRE | Role.PERCENTILE):
        return text
    keys = re.split(r" ?/ ?|, ", match["keys"])
    values = re.split(r" ?/ ?(?=[\d.])|, +", match["values"].replace(")", ""))
    amounts = [parse_amount(value) for value in values[: len(keys)]]
    if len(values) < len(keys) or not amounts[-1] or not all(amounts):
        return text
    shared = amounts[-1].unit or split_bracketed_unit(match["unit"] or match["lead"])[1]
    pairs = [
        f"{'p' * key[0].isdigit()}{key.rstrip('%')}={value.strip()}{'' if amount and amount.unit else ' ' + shared}"
        for key, value, amount in zip(keys, values, amounts, strict=False)
    ]
    return f"{split_bracketed_unit(match['lead'])[0].strip()}: {', '.join(pairs)}"
