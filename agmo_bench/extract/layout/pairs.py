"""One line as labels with their values, be they pairs, logfmt or a sentence."""

import re
from typing import NamedTuple

from agmo_bench.extract.figure import Place
from agmo_bench.extract.lexicon import Role, ends_in, is_key, is_unit_word, says, says_only, terms
from agmo_bench.extract.tokens import GAP, Token, has_fraction, is_round, is_timing, lex
from agmo_bench.units import Amount, is_known, kind_of, label_unit

LINKS = (":", "=", "=>", "->", "→", "<=")
_SPACERS = (GAP, "|", "│", "┃", "║", "-", "–", "—", "x", "@")
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
_CLAUSE_ENDS = (
    ",",
    ";",
    "|",
    "│",
    "┃",
    "║",
    "-",
    "–",
    "—",
    "/",
    "@",
    "~",
    ".",
    "..",
    "::",
    *_OPENING,
    *_CLOSING,
)


class LabelledValue(NamedTuple):
    subject: str  # `insert` in `insert: mean 5 ms`
    label: str
    amount: Amount
    tail: str  # the words after the value
    place: Place
    token: Token
    is_key: bool  # `key=value`, whose key is all of its label
    how_often: str = ""  # taken from the start of the label


def pairs_in(text: str) -> list[LabelledValue]:
    tokens = _with_remarks_as_words(text, lex(text, as_prose=True))
    values = [
        index for index, token in enumerate(tokens) if token.amount and _is_value(tokens, index)
    ]
    pairs: list[LabelledValue] = []
    start = 0
    for index, following in zip(values, [*values[1:], len(tokens)], strict=False):
        stop = _end_of_tail(tokens, index, following)
        pair = _pair(
            text, tokens[start:index], tokens[index], tokens[index + 1 : stop], is_first=not pairs
        )
        if _is_work_done(tokens, index):
            pair = pair._replace(place="words")
        pairs.append(
            pair._replace(place="aside") if pairs and _is_an_aside(text, pairs[-1], pair) else pair
        )
        start = stop
    return pairs


def _is_an_aside(text: str, before: LabelledValue, pair: LabelledValue) -> bool:
    """Whether a value has no label of its own, and stands in brackets or ends a range."""
    between = text[before.token.end : pair.token.start].strip()
    is_in_brackets = between[-1:] in _OPENING or (
        before.place == "aside" and not any(mark in between for mark in _CLOSING)
    )
    is_range = (
        between in ("-", "–", "..", "~")
        and kind_of(before.amount.unit) == kind_of(pair.amount.unit)
        and "/" not in pair.amount.unit
    )
    return not pair.label and (is_in_brackets or is_range or pair.token.text.startswith("±"))


def _span(text: str, tokens: list[Token]) -> str:
    return text[tokens[0].start : tokens[-1].end] if tokens else ""


def _with_remarks_as_words(text: str, tokens: list[Token]) -> list[Token]:
    """Brackets that hold no value, as in `reads (4 threads): 5 ms`, become one word of the label."""
    merged: list[Token] = []
    opened: list[int] = []
    last_amount = max((token.start for token in tokens if token.amount), default=0)
    for token in tokens:
        merged.append(token)
        if token.text in _OPENING:
            opened.append(len(merged) - 1)
        elif token.text in _CLOSING and opened:
            first = opened.pop()
            amounts = [inner.amount for inner in merged[first:] if inner.amount]
            follows_a_number = any(before.amount for before in merged[:first][-1:])
            in_a_label = token.end < last_amount and (
                not follows_a_number or text[token.end :].startswith(":")
            )
            is_measured = any(has_fraction(amount) and is_timing(amount.unit) for amount in amounts)
            if not amounts or (
                in_a_label and not is_measured and text[token.end : token.end + 1] != ","
            ):
                merged[first:] = [
                    Token("word", _span(text, merged[first:]), merged[first].start, token.end)
                ]
    return merged


def _rest_of_clause(tokens: list[Token], index: int) -> list[Token]:
    rest = tokens[index + 1 : index + 30]
    return rest[
        : next((at for at, token in enumerate(rest) if token.text in _CLAUSE_ENDS), len(rest))
    ]


def _is_value(tokens: list[Token], index: int) -> bool:
    """Whether a number is a value, and not part of a later one's label as in `sort 1000 keys: 5
    ms`.
    """
    token = tokens[index]
    rest = _rest_of_clause(tokens, index)
    amount = token.amount
    before = [other for other in tokens[max(index - 2, 0) : index] if other.text != GAP][-1:]
    previous = before[0].text if before else ""
    ends_a_label = [other.text for other in rest[:1]] in ([link] for link in LINKS)
    if amount is None or token.kind == "timestamp":
        return previous in LINKS or says(previous, Role.TIME | Role.TOLD) or previous == "in"
    if not any(other.amount for other in rest):
        is_heading = bool(rest) and rest[-1].text == ":" and rest[-1] is tokens[-1]
        starts_a_row = (
            not index
            and len(tokens) > 2
            and tokens[1].text in _SPACERS
            and tokens[2].amount is not None
        )
        is_label = (ends_a_label and (index > 0 or not is_timing(amount.unit))) or (
            starts_a_row and _is_chosen(amount)
        )
        return previous in LINKS or not (is_heading or is_label)
    if previous in LINKS:
        return not _counts_things(amount, rest) or previous == "="
    if ends_a_label and amount.unit and len(amount.digits) > 4 and not _is_chosen(amount) and index:
        return True  # `sent 22744501 bytes: 4.3 MB/s`
    if ends_a_label:
        return not index and is_timing(amount.unit) and not any(other.amount for other in rest[1:3])
    if amount.unit:
        is_one_of_several = (
            "/" in amount.unit or any(map(_unit, before)) or _is_work_done(tokens, index)
        )
        in_a_label = any(other.text == ":" for other in rest) or not (
            is_timing(amount.unit) or is_one_of_several
        )
        return not (_is_chosen(amount) and in_a_label)
    return _is_bare_value(
        amount, previous, rest, spaced=index > 0 and tokens[index - 1].text == GAP
    )


def _is_work_done(tokens: list[Token], index: int) -> bool:
    """Whether a size stands in a column of its own, as in `md5 12 MB took 1 s`, and so is no part
    of the name.
    """
    is_set_apart = 1 < index < len(tokens) - 1 and tokens[index - 1].text == GAP
    return (
        is_set_apart
        and kind_of(_unit(tokens[index])) == "bytes"
        and is_key(tokens[index + 1].text, Role.TOLD)
    )


def _is_chosen(amount: Amount) -> bool:
    return is_round(amount.digits) or (
        amount.unit == "%" and says(f"{amount.value.normalize():f}%", Role.PERCENTILE)
    )


def _counts_things(amount: Amount, rest: list[Token]) -> bool:
    """Whether a number counts the things after it, as in `Sort: 1000 keys in 5 ms` but not `rows:
    1000 time: 5 ms`.
    """
    words = rest[: next(at for at, token in enumerate(rest) if token.amount)]
    if amount.unit or has_fraction(amount) or len(words) < 2:
        return False
    if words[-1].text == ":":  # `sort: 1000 keys: 5 ms`
        is_a_noun = len(words) == 2 and says_only(
            words[0].text, Role.COUNT | Role.PARAMETER | Role.ITERATIONS
        )
        return is_a_noun and not is_key(words[0].text, Role.SUFFIX) and is_timing(_unit(rest[2]))
    return all(token.kind == "word" for token in words) and says(
        words[-1].text, Role.FILLER | Role.TOLD
    )


def _is_bare_value(amount: Amount, previous: str, rest: list[Token], spaced: bool) -> bool:
    """Whether a number with no unit and no sign before it is a value, where another number follows."""
    following = [token for token in rest if token.text != GAP]
    is_one_word = not following[0].amount and following[1].amount is not None
    if re.search(r"\.\d{3}", amount.digits) or says(following[0].text, Role.FAULT):
        return True
    if spaced and rest[0].text == GAP:
        # A row with no header.
        return not any(token.text == ":" for token in rest[:4]) or has_fraction(amount)
    if (
        says(following[0].text, Role.ITERATIONS | Role.COUNT)
        and not has_fraction(amount)
        and not is_one_word
    ):
        return False
    if _names_a_figure(previous):
        return True
    in_turn = is_one_word and following[0].kind == "word" and not _unit(following[1])
    return in_turn and previous[:1].isalpha()


def _names_a_figure(word: str) -> bool:
    said = terms(re.sub(r"@\d+$", "", word))[-1:]
    return bool(label_unit(word)) or any(
        is_key(last, Role.FIGURE) and last != "size" for last in said
    )


def _end_of_tail(tokens: list[Token], index: int, following: int) -> int:
    """Find where the words after a value end, and the next value's label starts."""
    between = range(index + 1, following)
    if following == len(tokens):
        return following
    if ends := [
        at for at in between if tokens[at].text in _CLAUSE_ENDS or tokens[at].text == "and"
    ]:
        return ends[0]
    if len(between) > 1 and tokens[index + 1].text[0] in _OPENING:
        return index + 2
    # In `5 cpb 7 Mcycles` and `5 cpb   7` each word follows its number, and in `loss 5 acc 7` it
    # comes first.
    rest = _rest_of_clause(tokens, following)
    is_one_word = len(between) in (1, 2) and tokens[index + 1].kind == "word"
    words_follow = (
        len(between) == 1 and len(rest) % 2 == 1 and not any(token.amount for token in rest[::2])
    )
    if (
        is_one_word
        and (words_follow or tokens[following - 1].text == GAP)
        and not is_timing(_unit(tokens[following]))
    ):
        return index + 2
    return index + 1


def _unit(token: Token) -> str:
    return token.amount.unit if token.amount else ""


def _pair(
    text: str, lead: list[Token], token: Token, tail: list[Token], is_first: bool
) -> LabelledValue:
    assert token.amount is not None
    link = []
    while lead and lead[-1].kind == "separator":
        link.append(lead[-1].text)
        lead = lead[:-1]
    if (
        not is_first
        and any(mark in _CLAUSE_ENDS for mark in link)
        and not any(mark in LINKS for mark in link)
    ):
        lead = []  # those words were of the value before
    is_tight = (
        link == ["="]
        and bool(lead)
        and lead[-1].end + 1 >= token.start - 1
        and text[lead[-1].end] == "="
    )
    cuts = [at + 1 for at, other in enumerate(lead) if _ends_a_subject(other, at)]
    cut = len(lead) - 1 if is_tight else max(cuts, default=0)
    label = _span(text, lead[cut:])
    words_after = _span(text, _own_words(tail))
    place = _place(link, label, token.amount, words_after)
    return LabelledValue(
        _span(text, lead[:cut]), label, token.amount, words_after, place, token, is_tight
    )


def _ends_a_subject(token: Token, position: int) -> bool:
    is_tag = position == 0 and token.text.startswith("[") and not label_unit(token.text)
    return is_tag or (token.kind == "separator" and token.text not in ("/", "x", "=", "@", "."))


def _own_words(tail: list[Token]) -> list[Token]:
    while tail and tail[-1].kind == "separator":
        tail = tail[:-1]
    return tail[1:] if tail[1:] and tail[0].text == GAP and is_known(tail[1].text) else tail


def _place(link: list[str], label: str, amount: Amount, tail: str) -> Place:
    said = terms(label)
    is_told = any(is_key(word, Role.TOLD) for word in said[-3:]) or (
        ends_in(label, Role.TIME) and "for" not in said[-1:]
    )
    if is_told or any(
        mark in LINKS or mark in _SPACERS or (mark in _OPENING and amount.unit) for mark in link
    ):
        return "pair"
    goes_on = (
        tail[:1].isalpha()
        and not says_only(tail.split()[0], Role.FIGURE)
        and not is_unit_word(tail.split()[0])
    )
    is_rate = kind_of(amount.unit) in ("rate", "bandwidth")
    return "prose" if goes_on and label and not is_rate and said[-1:] != ("in",) else "words"
