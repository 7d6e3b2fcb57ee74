"""Figures on a line of their own: labelled pairs, logfmt and sentences."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import BESIDE, Figure, Place, figure_word
from agmo_bench.extract.layout.pairs import LabelledValue, pairs_in
from agmo_bench.extract.layout.prefixes import logger_in, without_counter, without_prefix
from agmo_bench.extract.layout.records import Column, case_of, parts_of
from agmo_bench.extract.layout.shorthand import spelled_out
from agmo_bench.extract.lexicon import (
    Role,
    has_word,
    is_a,
    is_key,
    is_unit_word,
    named,
    percentile,
    says,
    says_only,
    terms,
)
from agmo_bench.extract.naming import tidy, title, without_counts
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction, is_round, is_timing
from agmo_bench.units import (
    is_known,
    kind_of,
    label_unit,
    parse_amount,
    split_bracketed_unit,
    with_label_unit,
)

_TEXT_PAIR = re.compile(
    r"""(?<![\w.?&(\[-])([A-Za-z_][\w.-]{0,40})=("[^"]*"|'[^']*'|[^\s,;)\]]+)"""
)
_UNKNOWN_UNIT = re.compile(
    r"(?![a-f]+\b)(?:[^\W\d_]|°)[^\W\d]{0,19}(?:/\w{1,12})?(?= *(?:$|[,;|(]| {2}))"
)
_FULL_WIDTH = str.maketrans({"：": ": ", "，": ", ", "；": "; ", "（": " (", "）": ") "})


def bare_numbers(page: Page) -> Iterator[Figure]:
    """Read an output that is a number and nothing else, perhaps several times over."""
    amounts = []
    for index in range((*page.stream_starts, len(page.lines))[1]):
        if line := page.lines[index].strip():
            amount = parse_amount(line) if len(line) < 60 and not page.claimed[index] else None
            if amount is None or (amount.unit and kind_of(amount.unit) not in ("bytes", "percent")):
                return
            amounts.append((index, amount))
    if len(amounts) == 1 or (
        len(amounts) <= 100 and all("." in amount.digits for _, amount in amounts)
    ):
        for index, amount in amounts:
            page.claim(index)
            yield Figure("value", amount, index, "given", reader="a bare number")


def read_line(line: str, index: int) -> list[Figure]:
    text = without_prefix(line)
    logger = logger_in(line[: len(line) - len(text)])
    text, series = without_counter(text.translate(_FULL_WIDTH).strip())
    text, words = _without_text_pairs(spelled_out(text.strip()))
    pairs = [_labelled(pair) for pair in pairs_in(text)]
    if not pairs:
        return []
    numbers = [Column(pair.label, [pair.token.text], [pair.amount]) for pair in pairs]
    parts = parts_of(words + numbers)
    if (
        pairs[0].label.lower() == "n"
        and parts[len(words)] == "hint"
        and "name" not in parts[: len(words)]
    ):
        parts[len(words)] = "name"  # where it comes first, `n` is a size and no count of samples
    case = case_of(words + numbers, parts)
    parts = parts[len(words) :]
    measured = [pair for pair, part in zip(pairs, parts, strict=True) if part == "figure"]
    subject = split_bracketed_unit(pairs[0].subject)[0]
    # `log` and `main` may be cases.
    generic = subject.strip(" :") if is_key(subject, Role.GENERIC) else ""
    subject = title(without_counts(subject, 1 if "," in subject else 4))
    hints = (
        *case.hints,
        ("subject", generic),
        ("logger", logger),
        ("longest", _qualifier(max((pair.tail for pair in pairs), key=len))),
    )
    line_itself = Figure("", pairs[0].amount, index, "pair", (subject, *case.names), hints=hints)
    line_itself = line_itself._replace(
        series=case.series if series == "result" else series, caption=pairs[0].subject
    )
    return [
        _figure(
            line_itself, pair, pairs, measured[0], "parameter" if part != "figure" else pair.place
        )
        for pair, part in zip(pairs, parts, strict=True)
        if measured and part in ("figure", "hint")
    ]


def _without_text_pairs(text: str) -> tuple[str, list[Column]]:
    """Take a line's `key=text` pairs out, as columns.

    `op=insert` names the case, and `level=info` says nothing.
    """
    columns = []

    def take(pair: re.Match[str]) -> str:
        key = pair[1]
        value = pair[2].strip("\"'")
        amount = parse_amount(value.rstrip(":").lstrip("$~"))
        if amount and (
            is_known(amount.unit) or not amount.unit or not is_key(key, Role.REMARK | Role.CASE)
        ):
            return f"{key}={value}"
        if key in ("msg", "message") and any(
            is_timing(inner.amount.unit) for inner in pairs_in(value)
        ):
            return f"{value},"
        columns.append(Column(key, [value], [None]))
        return ""

    return _TEXT_PAIR.sub(take, text), columns


def _labelled(pair: LabelledValue) -> LabelledValue:
    """Give a pair its final label and unit.

    The words after a value can be either: `12 ms avg`, `3.5 frobs`.
    """
    label = _label(pair)
    amount = pair.amount
    tail = pair.tail
    own = " ".join(
        word for word in tidy(re.split(r"[,;|│]", tail)[0]).split() if not is_key(word, Role.FILLER)
    )
    takes_a_unit = (
        pair.place == "pair" if label else has_fraction(amount) and not says(own, Role.FIGURE)
    )
    unit = (
        _UNKNOWN_UNIT.match(tail)
        if takes_a_unit and not amount.unit and not says_only(tail, Role.STATISTIC)
        else None
    )
    if unit:
        amount = amount._replace(
            unit=unit[0] if is_known(unit[0]) else label_unit(unit[0]) or unit[0]
        )
        tail = tail[unit.end() :]
    elif own and (longer := _with_tail(label, own, pair)):
        label = longer
        tail = ""
    if not amount.unit and pair.token.text[-1] in "KMG" and says(label, Role.MEMORY | Role.MACHINE):
        amount = parse_amount(f"{pair.token.text}B") or amount
    how_often = "".join(
        word for word in pair.label.split()[:1] if is_round(word) and word not in label
    )
    pair = pair._replace(
        place="words" if pair.place == "aside" and label else pair.place,
        tail=tail,
        how_often=how_often,
    )
    return pair._replace(
        label=split_bracketed_unit(label)[0], amount=with_label_unit(label, amount)
    )


def _with_tail(label: str, tail: str, pair: LabelledValue) -> str:
    """The label, where the words after the value belong in it."""
    is_statistic = says_only(tail, Role.CENTRE | Role.PERCENTILE | Role.SPREAD) or is_key(
        tail, Role.SUFFIX
    )
    in_sentence = pair.place in ("words", "prose") and len(tail.split()) <= (
        3 if pair.amount.unit else 2
    )
    if (
        not label
        and not has_word(tail, Role.COMPARISON)
        and (pair.token.start == 0 or in_sentence or is_statistic)
    ):
        return without_counts(tail)
    if is_statistic or (in_sentence and says(tail, Role.MEASURE)):
        return tail if not pair.amount.unit and says(tail, Role.FAULT) else f"{label} {tail}"
    is_a_count = (
        not pair.amount.unit
        and not has_fraction(pair.amount)
        and (in_sentence or says(tail, Role.COUNT))
    )
    # `with 8 workers`.
    return tail if is_a_count and not says(label, Role.FIGURE) and not label_unit(label) else ""


def _label(pair: LabelledValue) -> str:
    """Make a pair's label. `Sorted 1000 items in` names the time `Sorted 1000 items time`."""
    if (
        re.fullmatch(r"[\d.]+ ?%(?: in)?", pair.label)
        and (rank := percentile(pair.label)) is not None
    ):
        return f"p{rank:g}"
    words = pair.label.split()[-16:]
    is_sentence = pair.place != "pair" or says(" ".join(words[-2:]), Role.TOLD | Role.FILLER)
    if not is_sentence or pair.is_key:
        return tidy(without_counts(pair.label))
    said = len(words)
    while words and is_key(words[-1], Role.FILLER | Role.TOLD):
        words.pop()
    had_verb = len(words) < said
    while words and is_key(words[0], Role.OPENS):
        words.pop(0)
    if len(words) == 2 and words[0][0].isdigit() and is_key(words[1], Role.OFTEN):
        words = [] if pair.subject else words[1:]
    label = tidy(without_counts(" ".join(words), 1))
    if label and had_verb and is_known(pair.amount.unit) and not says(label, Role.FIGURE):
        return f"{label} {figure_word(pair.amount.unit)}"
    return label


def _qualifier(tail: str) -> str:
    """What follows a value may tell it from its like, unless it depends on the values: `(fastest)`."""
    is_verdict = has_word(tail, Role.COMPARISON | Role.EXTREME) or says_only(
        tail, Role.REMARK | Role.SUCCESS | Role.FAULT
    )
    return "" if is_verdict else tidy(without_counts(tail, 1))


def _figure(
    line: Figure,
    pair: LabelledValue,
    pairs: list[LabelledValue],
    first: LabelledValue,
    place: Place,
) -> Figure:
    stem, is_firm = _stem(first, pair)
    if (
        pair.place == "pair"
        and not pair.label
        and not pair.amount.unit
        and says_only(first.label, Role.CENTRE)
    ):
        pair = pair._replace(label=first.label)  # `mean  448  500` has a column for each case
    own_subject = tidy(without_counts(pair.subject, 1)) if pair is not pairs[0] else ""
    parameters = tuple(filter(None, (*line.parameters, stem if is_firm else "", own_subject)))
    unit = pair.amount.unit or _shared_unit(pair, pairs)
    hints = {
        "stem": "" if is_firm else stem,
        "tail": _qualifier(pair.tail),
        "unit": _unit_hint(unit),
        "count": pair.how_often,
        BESIDE: " ".join(other.label for other in pairs if other is not pair and not other.is_key),
    }
    if not (pair.label or unit or parameters) and place != "aside":
        place = "prose"
    is_named_by_unit = unit and not is_known(unit) and has_fraction(pair.amount)
    label = pair.label or (unit if is_named_by_unit else figure_word(unit))
    figure = line._replace(
        label=label,
        is_labelled=bool(pair.label),
        amount=pair.amount._replace(unit=unit),
        place=place,
    )
    return figure._replace(parameters=parameters, hints=(*line.hints, *hints.items()))


def _shared_unit(pair: LabelledValue, pairs: list[LabelledValue]) -> str:
    """Find the unit of a bare value: that of the line's subject or, for a statistic, that of the
    others.
    """
    if says(pair.label, Role.ITERATIONS | Role.COUNT | Role.FAULT):
        return ""
    units = [split_bracketed_unit(text)[1] for text in (pairs[0].subject, pairs[-1].tail)]
    if says_only(pair.label, Role.STATISTIC):
        units += [other.amount.unit for other in pairs if says_only(other.label, Role.STATISTIC)]
    return next((unit for unit in units if unit not in ("", "%")), "")


def _unit_hint(unit: str) -> str:
    """Give the part of a unit that tells two figures of one label apart.

    Of `0.7 s, 142 ns/op`, or of two rates, only the units say which is which. Their scale may
    change.
    """
    if kind_of(unit) in ("rate", "number"):
        return re.sub(r"^[kKMG]i?(?=\w)", "", unit)
    return f"per {unit.partition('/')[2]}" if "/" in unit and kind_of(unit) != "bandwidth" else ""


def _stem(first: LabelledValue, pair: LabelledValue) -> tuple[str, bool]:
    """What a later figure takes from the first one's label, and whether that is sure enough to be
    in its name.

    In `parse: 5 ms (200 ops/s)`, both are of `parse`.
    """
    if pair.token.start <= first.token.start or not first.label:
        return "", False
    own = named(pair.label)
    is_statistic = all(is_a(word, Role.STATISTIC) for word in own)
    same_kind = kind_of(first.amount.unit) == kind_of(pair.amount.unit)
    dropped = Role.STATISTIC if same_kind and own and is_statistic else Role.FIGURE
    words = re.findall(r"\d\S* \S+|\S+", first.label)  # `100 MB` is one
    kept = [
        word
        for word in words
        if not all(is_a(term, dropped) or is_unit_word(term) for term in terms(word) or "?")
    ]
    if first.is_key:
        return (" ".join(kept), True) if is_statistic and (same_kind or not own) else ("", False)
    is_a_name = kept == words and is_known(first.amount.unit)
    return " ".join(kept), is_statistic or (is_a_name and says_only(pair.label, Role.FIGURE))
