"""Splits one line into labelled values, whether it holds pairs, logfmt or a sentence.

The hard part is to tell a value from a number inside a label, as in `sort 1000 keys: 5 ms`. The
words between two values are then shared out: the tail of the first, and the label of the second.
"""

import re
from typing import NamedTuple

from agmo_bench.extract.figure import Place
from agmo_bench.extract.lexicon import (
    Role,
    ends_in,
    has_only_role,
    has_role,
    is_key,
    is_unit_word,
    terms,
)
from agmo_bench.extract.tokens import GAP, Token, has_fraction, is_round, is_timing, lex
from agmo_bench.units import Amount, is_known, kind_of, label_unit

_LINKS = (":", "=", "=>", "->", "→", "<=")  # these join a label to its value
_DIVIDERS = ("|", "│", "┃", "║", "-", "–", "—", "@")
_SPACERS = (GAP, "x", *_DIVIDERS)  # these may stand between a label and its value
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
_CLAUSE_ENDS = (",", ";", "/", "~", ".", "..", "::", *_DIVIDERS, *_OPENING, *_CLOSING)


class LabelledValue(NamedTuple):
    """One value on a line, with the words around it."""

    subject: str  # `insert` in `insert: mean 5 ms`
    label: str
    amount: Amount
    tail: str  # the words after the value
    place: Place
    token: Token
    is_logfmt: bool  # it is written `key=value`, and the key is all of its label
    leading_count: str = ""  # a round number that was taken off the start of the label


def pairs_in(text: str) -> list[LabelledValue]:
    """Find each value in a text, with its label."""
    tokens = _merge_bracketed_remarks(text, lex(text, as_prose=True))
    values = [index for index in range(len(tokens)) if _is_value(tokens, index)]
    pairs: list[LabelledValue] = []
    start = 0
    for index, next_value in zip(values, [*values[1:], len(tokens)], strict=False):
        stop = _end_of_tail(tokens, index, next_value)
        before = tokens[start:index]
        after = tokens[index + 1 : stop]
        pair = _make_pair(text, before, tokens[index], after, is_first=not pairs)
        if pairs and _is_aside(text, pairs[-1], pair):
            pair = pair._replace(place="aside")
        elif _is_work_done(tokens, index):
            pair = pair._replace(place="words")
        pairs.append(pair)
        start = stop
    return pairs


def _is_aside(text: str, previous: LabelledValue, pair: LabelledValue) -> bool:
    """Whether a value has no label, and is in brackets, the end of a range or a spread."""
    if pair.label:
        return False
    between = text[previous.token.end : pair.token.start].strip()
    is_still_in_brackets = previous.place == "aside" and not any(
        mark in between for mark in _CLOSING
    )
    if between.endswith(_OPENING) or is_still_in_brackets or pair.token.text.startswith("±"):
        return True
    unit = pair.amount.unit
    is_same_kind = kind_of(previous.amount.unit) == kind_of(unit)
    return between in ("-", "–", "..", "~") and is_same_kind and "/" not in unit


def _text_of(text: str, tokens: list[Token]) -> str:
    """Return the part of a text that reaches from the first of the tokens to the last."""
    return text[tokens[0].start : tokens[-1].end] if tokens else ""


def _unit_of(token: Token) -> str:
    return token.amount.unit if token.amount else ""


def _has_amount(tokens: list[Token]) -> bool:
    return any(token.amount for token in tokens)


def _merge_bracketed_remarks(text: str, tokens: list[Token]) -> list[Token]:
    """Make one word of each bracket that holds no value, as in `reads (4 threads): 5 ms`."""
    merged: list[Token] = []
    openings: list[int] = []
    last_amount_start = max((token.start for token in tokens if token.amount), default=0)
    for token in tokens:
        merged.append(token)
        if token.text in _OPENING:
            openings.append(len(merged) - 1)
        elif token.text in _CLOSING and openings:
            first = openings.pop()
            bracket = merged[first:]
            amounts = [inner.amount for inner in bracket if inner.amount]
            follows_a_number = first > 0 and merged[first - 1].amount is not None
            next_character = text[token.end : token.end + 1]
            is_in_label = (
                token.end < last_amount_start
                and next_character != ","
                and (next_character == ":" or not follows_a_number)
            )
            is_measured = any(has_fraction(amount) and is_timing(amount.unit) for amount in amounts)
            if not amounts or (is_in_label and not is_measured):
                word = Token("word", _text_of(text, bracket), bracket[0].start, token.end)
                merged[first:] = [word]
    return merged


def _rest_of_clause(tokens: list[Token], index: int) -> list[Token]:
    """Return the tokens after `index`, up to the next comma, bracket or the like."""
    rest = tokens[index + 1 : index + 30]
    for position, token in enumerate(rest):
        if token.text in _CLAUSE_ENDS:
            return rest[:position]
    return rest


def _previous_token(tokens: list[Token], index: int) -> Token | None:
    """Return the token before `index`, looking past one wide space."""
    for token in reversed(tokens[max(index - 2, 0) : index]):
        if token.text != GAP:
            return token
    return None


def _is_value(tokens: list[Token], index: int) -> bool:
    """Whether a token is a value, and not a word or a number in the label of a later value."""
    amount = tokens[index].amount
    if amount is None:
        return False
    before = _previous_token(tokens, index)
    previous = before.text if before else ""
    if tokens[index].kind == "timestamp":
        return (
            previous in _LINKS or previous == "in" or has_role(previous, Role.TIME | Role.REPORTS)
        )
    rest = _rest_of_clause(tokens, index)
    if not _has_amount(rest):
        return previous in _LINKS or not _ends_label(tokens, index, amount, rest)
    if previous in _LINKS:
        return previous == "=" or not _counts_things(amount, rest)
    if rest[0].text in _LINKS:
        if index == 0:
            return is_timing(amount.unit) and not _has_amount(rest[1:3])
        # `sent 22744501 bytes: 4.3 MB/s`
        return bool(amount.unit) and len(amount.digits) > 4 and not _looks_chosen(amount)
    if not amount.unit:
        follows_a_gap = index > 0 and tokens[index - 1].text == GAP
        return _is_unitless_value(amount, previous, rest, follows_a_gap)
    if not _looks_chosen(amount):
        return True
    if any(token.text == ":" for token in rest):
        return False
    follows_a_value = before is not None and bool(_unit_of(before))
    is_one_of_several = "/" in amount.unit or follows_a_value or _is_work_done(tokens, index)
    return is_timing(amount.unit) or is_one_of_several


def _ends_label(tokens: list[Token], index: int, amount: Amount, rest: list[Token]) -> bool:
    """Whether the last number of a clause belongs to a label or a heading."""
    is_in_heading = bool(rest) and rest[-1].text == ":" and rest[-1] is tokens[-1]
    is_before_link = bool(rest) and rest[0].text in _LINKS
    is_leading_time = index == 0 and is_timing(amount.unit)
    if is_in_heading or (is_before_link and not is_leading_time):
        return True
    starts_a_row = index == 0 and len(tokens) > 2 and tokens[1].text in _SPACERS
    return starts_a_row and tokens[2].amount is not None and _looks_chosen(amount)


def _is_work_done(tokens: list[Token], index: int) -> bool:
    """Whether a size stands in a column of its own, as in `md5   12 MB took 1 s`.

    Such a size is not part of the name.
    """
    is_set_apart = 1 < index < len(tokens) - 1 and tokens[index - 1].text == GAP
    return (
        is_set_apart
        and kind_of(_unit_of(tokens[index])) == "bytes"
        and is_key(tokens[index + 1].text, Role.REPORTS)
    )


def _looks_chosen(amount: Amount) -> bool:
    """Whether a number is round or a common percentile, and so was probably not measured."""
    if is_round(amount.digits):
        return True
    return amount.unit == "%" and has_role(f"{amount.value.normalize():f}%", Role.PERCENTILE)


def _counts_things(amount: Amount, rest: list[Token]) -> bool:
    """Whether a number counts the things after it.

    It does in `Sort: 1000 keys in 5 ms`, and does not in `rows: 1000 time: 5 ms`.
    """
    next_number = next(index for index, token in enumerate(rest) if token.amount)
    words = rest[:next_number]
    if amount.unit or has_fraction(amount) or len(words) < 2:
        return False
    if words[-1].text == ":":  # `sort: 1000 keys: 5 ms`
        noun = words[0].text
        is_countable = has_only_role(noun, Role.COUNT | Role.PARAMETER | Role.ITERATIONS)
        is_one_noun = len(words) == 2 and is_countable and not is_key(noun, Role.SUFFIX)
        return is_one_noun and is_timing(_unit_of(rest[next_number]))
    is_all_words = all(token.kind == "word" for token in words)
    return is_all_words and has_role(words[-1].text, Role.FILLER | Role.REPORTS)


def _is_unitless_value(
    amount: Amount, previous: str, rest: list[Token], follows_a_gap: bool
) -> bool:
    """Whether a number is a value, where it has no unit or link and another number follows."""
    following = [token for token in rest if token.text != GAP]
    next_word = following[0].text
    if re.search(r"\.\d{3}", amount.digits) or has_role(next_word, Role.FAULT):
        return True
    if follows_a_gap and rest[0].text == GAP:  # a row with no header
        return has_fraction(amount) or not any(token.text == ":" for token in rest[:4])
    is_one_word_between = not following[0].amount and following[1].amount is not None
    is_count = has_role(next_word, Role.ITERATIONS | Role.COUNT) and not has_fraction(amount)
    if is_count and not is_one_word_between:
        return False
    if _names_a_figure(previous):
        return True
    # Labels and values take turns, as in `foo 5 bar 7`.
    alternates = is_one_word_between and following[0].kind == "word" and not _unit_of(following[1])
    return alternates and previous[:1].isalpha()


def _names_a_figure(word: str) -> bool:
    """Whether a word says what is measured, as `loss`, `time_ms` and `recall@10` do."""
    if label_unit(word):
        return True
    word_terms = terms(re.sub(r"@\d+$", "", word))
    return bool(word_terms) and word_terms[-1] != "size" and is_key(word_terms[-1], Role.FIGURE)


def _end_of_tail(tokens: list[Token], index: int, next_value: int) -> int:
    """Find where the words after a value end, and the next value's label starts."""
    if next_value == len(tokens):
        return next_value
    between = tokens[index + 1 : next_value]
    for position, token in enumerate(between, index + 1):
        if token.text in _CLAUSE_ENDS or token.text == "and":
            return position
    if len(between) > 1 and between[0].text.startswith(_OPENING):
        return index + 2
    is_one_word = len(between) in (1, 2) and between[0].kind == "word"
    if not is_one_word or is_timing(_unit_of(tokens[next_value])):
        return index + 1
    # In `5 cpb 7 Mcycles` and `5 cpb   7` each word follows its number. In `loss 5 acc 7` it
    # comes first.
    rest = _rest_of_clause(tokens, next_value)
    words_follow = len(between) == 1 and len(rest) % 2 == 1 and not _has_amount(rest[::2])
    return index + 2 if words_follow or between[-1].text == GAP else index + 1


def _split_trailing_separators(tokens: list[Token]) -> tuple[list[Token], list[str]]:
    """Return the tokens up to the last word, and the text of each separator after that."""
    end = len(tokens)
    while end and tokens[end - 1].kind == "separator":
        end -= 1
    return tokens[:end], [token.text for token in tokens[end:]]


def _make_pair(
    text: str, before: list[Token], value: Token, after: list[Token], is_first: bool
) -> LabelledValue:
    """Make a value's subject and label from the tokens before it, and its tail from those after."""
    assert value.amount is not None
    words, separators = _split_trailing_separators(before)
    is_new_clause = any(mark in _CLAUSE_ENDS for mark in separators)
    is_linked = any(mark in _LINKS for mark in separators)
    if is_new_clause and not is_linked and not is_first:
        words = []  # they belong to the previous value
    is_logfmt = separators == ["="] and bool(words) and _is_logfmt_key(text, words[-1], value)
    label_start = len(words) - 1 if is_logfmt else _end_of_subject(words)
    subject = _text_of(text, words[:label_start])
    label = _text_of(text, words[label_start:])
    tail = _text_of(text, _trim_tail(after))
    place = _place_of(separators, label, value.amount, tail)
    return LabelledValue(subject, label, value.amount, tail, place, value, is_logfmt)


def _is_logfmt_key(text: str, key: Token, value: Token) -> bool:
    """Whether `=` touches the key, and at most one space stands between it and the value."""
    return text[key.end] == "=" and value.start - key.end <= 2


def _end_of_subject(words: list[Token]) -> int:
    """Find where a subject ends: after the last separator, or after a leading `[tag]`."""
    for index in reversed(range(len(words))):
        token = words[index]
        if token.kind == "separator" and token.text not in ("/", "x", "=", "@", "."):
            return index + 1
    starts_with_tag = words and words[0].text.startswith("[") and not label_unit(words[0].text)
    return 1 if starts_with_tag else 0


def _trim_tail(tail: list[Token]) -> list[Token]:
    """Drop the separators that end a tail, and a wide space between the value and its unit."""
    tail, _ = _split_trailing_separators(tail)
    if len(tail) > 1 and tail[0].text == GAP and is_known(tail[1].text):
        return tail[1:]
    return tail


def _place_of(separators: list[str], label: str, amount: Amount, tail: str) -> Place:
    """Say whether a value stands after its label, at the end of a clause or inside a sentence."""
    for mark in separators:
        if mark in _LINKS or mark in _SPACERS or (mark in _OPENING and amount.unit):
            return "pair"
    label_terms = terms(label)
    last_term = label_terms[-1] if label_terms else ""
    has_verb = any(is_key(term, Role.REPORTS) for term in label_terms[-3:])  # `parse took 5 ms`
    if has_verb or (ends_in(label, Role.TIME) and last_term != "for"):
        return "pair"
    is_rate = kind_of(amount.unit) in ("rate", "bandwidth")
    if not label or is_rate or last_term == "in" or not tail[:1].isalpha():
        return "words"
    next_word = tail.split()[0]
    return "words" if has_only_role(next_word, Role.FIGURE) or is_unit_word(next_word) else "prose"
