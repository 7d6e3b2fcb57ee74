"""Turns one line into figures. `pairs` finds its values, and this names them."""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import BESIDE_HINT, Figure, Place, default_label
from agmo_bench.extract.layout.pairs import LabelledValue, pairs_in
from agmo_bench.extract.layout.prefixes import logger_in, without_counter, without_prefix
from agmo_bench.extract.layout.records import (
    Column,
    Purpose,
    RecordIdentity,
    identify_record,
    record_purposes,
)
from agmo_bench.extract.layout.shorthand import expand_shorthand
from agmo_bench.extract.lexicon import (
    Role,
    has_only_role,
    has_role,
    has_whole_word,
    is_key,
    is_unit_word,
    percentile,
    term_has_role,
    terms,
    terms_without_unit,
)
from agmo_bench.extract.naming import clean_name, title, without_counts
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

_LOGFMT_PAIR = re.compile(
    r"""(?<![\w.?&(\[-])([A-Za-z_][\w.-]{0,40})=("[^"]*"|'[^']*'|[^\s,;)\]]+)"""
)
# One word that ends a clause, as in `3.5 frobs`.
_UNKNOWN_UNIT = re.compile(
    r"(?![a-f]+\b)(?:[^\W\d_]|°)[^\W\d]{0,19}(?:/\w{1,12})?(?= *(?:$|[,;|(]| {2}))"
)
_FULL_WIDTH_TO_ASCII = str.maketrans({"：": ": ", "，": ", ", "；": "; ", "（": " (", "）": ") "})


def read_bare_numbers(page: Page) -> Iterator[Figure]:
    """Read a first stream that holds only a number, or several decimals, one on each line."""
    end_of_stream = page.stream_starts[1] if len(page.stream_starts) > 1 else len(page.lines)
    amounts = {}
    for index in range(end_of_stream):
        line = page.lines[index].strip()
        if not line:
            continue
        if len(line) >= 60 or page.claimed[index]:
            return
        amount = parse_amount(line)
        if amount is None or (amount.unit and kind_of(amount.unit) not in ("bytes", "percent")):
            return
        amounts[index] = amount
    are_samples = len(amounts) <= 100 and all("." in amount.digits for amount in amounts.values())
    if len(amounts) == 1 or are_samples:
        for index, amount in amounts.items():
            page.claim(index)
            yield Figure("value", amount, index, "given", reader="a bare number")


def read_line(line: str, index: int) -> list[Figure]:
    """Return the figures on a line, with the parameters that stand beside them."""
    text = without_prefix(line)
    logger = logger_in(line[: len(line) - len(text)])
    text, series = without_counter(text.translate(_FULL_WIDTH_TO_ASCII).strip())
    text, text_columns = _take_text_pairs(expand_shorthand(text.strip()))
    pairs = [_settle_label_and_unit(pair) for pair in pairs_in(text)]
    if not pairs:
        return []
    identity, purposes = _identify_line(text_columns, pairs)
    if "figure" not in purposes:
        return []
    template = _line_template(pairs, identity, logger, index)
    if series != "result":
        template = template._replace(series=series)
    first_figure = pairs[purposes.index("figure")]
    figures = []
    for pair, purpose in zip(pairs, purposes, strict=True):
        if purpose in ("figure", "hint"):
            place = pair.place if purpose == "figure" else "parameter"
            figures.append(_make_figure(template, pair, pairs, first_figure, place))
    return figures


def _identify_line(
    text_columns: list[Column], pairs: list[LabelledValue]
) -> tuple[RecordIdentity, list[Purpose]]:
    """Read a line as a record. Return its identity, and the purpose of each of its values."""
    number_columns = [Column(pair.label, [pair.token.text], [pair.amount]) for pair in pairs]
    columns = text_columns + number_columns
    purposes = record_purposes(columns)
    first_number = len(text_columns)
    starts_with_n = pairs[0].label.lower() == "n" and purposes[first_number] == "hint"
    if starts_with_n and "name" not in purposes[:first_number]:
        purposes[first_number] = "name"  # a leading `n` is a size, and not a count of samples
    return identify_record(columns, purposes), purposes[first_number:]


def _line_template(
    pairs: list[LabelledValue], identity: RecordIdentity, logger: str, index: int
) -> Figure:
    """Make a figure with no label, which holds what all the figures of a line share."""
    first = pairs[0]
    subject = split_bracketed_unit(first.subject)[0]
    # A word such as `log` or `main` is left out of the name, but may tell two cases apart.
    generic_subject = subject.strip(" :") if is_key(subject, Role.GENERIC) else ""
    subject = title(without_counts(subject, 1 if "," in subject else 4))
    longest_tail = max((pair.tail for pair in pairs), key=len)
    hints = (
        *identity.hints,
        ("subject", generic_subject),
        ("logger", logger),
        ("longest", _tail_hint(longest_tail)),
    )
    return Figure(
        "",
        first.amount,
        index,
        "pair",
        parameters=(subject, *identity.names),
        hints=hints,
        series=identity.series,
        caption=first.subject,
    )


def _take_text_pairs(text: str) -> tuple[str, list[Column]]:
    """Take a line's `key=text` pairs out of it, and return them as columns.

    Such a pair may name the case, as `op=insert` does, or say nothing, as `level=info` does.
    """
    columns = []

    def take(match: re.Match[str]) -> str:
        key = match[1]
        value = match[2].strip("\"'")
        if _is_numeric_pair(key, value):
            return f"{key}={value}"
        is_message = key in ("msg", "message")
        if is_message and any(is_timing(pair.amount.unit) for pair in pairs_in(value)):
            return f"{value},"
        columns.append(Column(key, [value], [None]))
        return ""

    return _LOGFMT_PAIR.sub(take, text), columns


def _is_numeric_pair(key: str, value: str) -> bool:
    """Whether `key=value` holds a number, and not a text that starts with one, as `name=3des`."""
    amount = parse_amount(value.rstrip(":").lstrip("$~"))
    if amount is None:
        return False
    return not amount.unit or is_known(amount.unit) or not is_key(key, Role.REMARK | Role.CASE)


def _settle_label_and_unit(pair: LabelledValue) -> LabelledValue:
    """Give a pair its final label and unit.

    The words after a value can be part of either: `12 ms avg`, `3.5 frobs`.
    """
    label = _clean_label(pair)
    amount = pair.amount
    tail = pair.tail
    first_clause = clean_name(re.split(r"[,;|│]", tail)[0])
    tail_words = " ".join(word for word in first_clause.split() if not is_key(word, Role.FILLER))
    if unit := _unit_in_tail(pair, label, tail_words):
        tail = tail.removeprefix(unit)
        if not is_known(unit):
            unit = label_unit(unit) or unit
        amount = amount._replace(unit=unit)
    elif new_label := _label_from_tail(pair, label, tail_words):
        label = new_label
        tail = ""
    if (
        not amount.unit
        and pair.token.text[-1] in "KMG"
        and has_role(label, Role.MEMORY | Role.MACHINE)
    ):
        amount = parse_amount(f"{pair.token.text}B") or amount  # `heap: 12M`
    return pair._replace(
        label=split_bracketed_unit(label)[0],
        amount=with_label_unit(label, amount),
        tail=tail,
        place="words" if pair.place == "aside" and label else pair.place,
        leading_count=_dropped_count(pair.label, label),
    )


def _dropped_count(printed_label: str, label: str) -> str:
    """Return the round number that starts a printed label, if the final label has lost it."""
    words = printed_label.split()
    if words and is_round(words[0]) and words[0] not in label:
        return words[0]
    return ""


def _unit_in_tail(pair: LabelledValue, label: str, tail_words: str) -> str:
    """Return the word after a value that has no unit, if that word serves as one."""
    if pair.amount.unit or has_only_role(pair.tail, Role.STATISTIC):
        return ""
    if label and pair.place != "pair":
        return ""
    if not label and (not has_fraction(pair.amount) or has_role(tail_words, Role.FIGURE)):
        return ""  # the word is its label, as in `12 errors`
    unit = _UNKNOWN_UNIT.match(pair.tail)
    return unit[0] if unit else ""


def _label_from_tail(pair: LabelledValue, label: str, tail: str) -> str:
    """Return a new label if the words after the value belong in it, and otherwise nothing."""
    if not tail:
        return ""
    amount = pair.amount
    statistics = Role.CENTRE | Role.PERCENTILE | Role.SPREAD
    is_statistic = has_only_role(tail, statistics) or is_key(tail, Role.SUFFIX)
    max_words = 3 if amount.unit else 2
    ends_a_sentence = pair.place in ("words", "prose") and len(tail.split()) <= max_words
    can_be_label = pair.token.start == 0 or ends_a_sentence or is_statistic
    if not label and can_be_label and not has_whole_word(tail, Role.COMPARISON):
        return without_counts(tail)
    if is_statistic or (ends_a_sentence and has_role(tail, Role.MEASURE)):
        counts_faults = not amount.unit and has_role(tail, Role.FAULT)
        return tail if counts_faults else f"{label} {tail}"
    is_whole = not amount.unit and not has_fraction(amount)
    is_count = is_whole and (ends_a_sentence or has_role(tail, Role.COUNT))  # `with 8 workers`
    if is_count and not has_role(label, Role.FIGURE) and not label_unit(label):
        return tail
    return ""


def _clean_label(pair: LabelledValue) -> str:
    """Make a label of the words before a value.

    A sentence loses its verb: `Sorted 1000 items in` becomes `Sorted 1000 items time`.
    """
    if re.fullmatch(r"[\d.]+ ?%(?: in)?", pair.label):
        rank = percentile(pair.label)
        if rank is not None:
            return f"p{rank:g}"
    words = pair.label.split()[-16:]
    is_sentence = pair.place != "pair" or has_role(" ".join(words[-2:]), Role.REPORTS | Role.FILLER)
    if not is_sentence or pair.is_logfmt:
        return clean_name(without_counts(pair.label))
    had_verb = False
    while words and is_key(words[-1], Role.FILLER | Role.REPORTS):
        words.pop()
        had_verb = True
    while words and is_key(words[0], Role.CLAUSE_START):
        words.pop(0)
    if len(words) == 2 and words[0][0].isdigit() and is_key(words[1], Role.RUN_COUNT):
        words = [] if pair.subject else words[1:]  # `1000 loops`
    label = clean_name(without_counts(" ".join(words), 1))
    if label and had_verb and is_known(pair.amount.unit) and not has_role(label, Role.FIGURE):
        return f"{label} {default_label(pair.amount.unit)}"
    return label


def _tail_hint(tail: str) -> str:
    """Make a hint of the words after a value, unless they depend on it, as `(fastest)` does."""
    is_comparison = has_whole_word(tail, Role.COMPARISON | Role.EXTREME)
    if is_comparison or has_only_role(tail, Role.REMARK | Role.SUCCESS | Role.FAULT):
        return ""
    return clean_name(without_counts(tail, 1))


def _make_figure(
    template: Figure,
    pair: LabelledValue,
    pairs: list[LabelledValue],
    first_figure: LabelledValue,
    place: Place,
) -> Figure:
    """Complete a line's template with one of its pairs."""
    stem, is_stem_certain = _inherited_stem(first_figure, pair)
    is_bare_cell = pair.place == "pair" and not pair.label and not pair.amount.unit
    if is_bare_cell and has_only_role(first_figure.label, Role.CENTRE):
        # `mean  448  500` has a column for each case.
        pair = pair._replace(label=first_figure.label)
    names = list(template.parameters)
    if is_stem_certain:
        names.append(stem)
    if pair is not pairs[0]:  # the template has the subject of the first
        names.append(clean_name(without_counts(pair.subject, 1)))
    parameters = tuple(name for name in names if name)
    unit = pair.amount.unit or _shared_unit(pair, pairs)
    other_labels = [other.label for other in pairs if other is not pair and not other.is_logfmt]
    hints = (
        *template.hints,
        ("stem", "" if is_stem_certain else stem),
        ("tail", _tail_hint(pair.tail)),
        ("unit", _unit_hint(unit)),
        ("count", pair.leading_count),
        (BESIDE_HINT, " ".join(other_labels)),
    )
    if not (pair.label or unit or parameters) and place != "aside":
        place = "prose"
    is_named_by_unit = unit and not is_known(unit) and has_fraction(pair.amount)
    fallback = unit if is_named_by_unit else default_label(unit)
    return template._replace(
        label=pair.label or fallback,
        is_labelled=bool(pair.label),
        amount=pair.amount._replace(unit=unit),
        place=place,
        parameters=parameters,
        hints=hints,
    )


def _shared_unit(pair: LabelledValue, pairs: list[LabelledValue]) -> str:
    """Find a unit for a value that has none.

    It may stand in brackets at either end of the line. A statistic may share that of the others.
    """
    if has_role(pair.label, Role.ITERATIONS | Role.COUNT | Role.FAULT):
        return ""
    units = [split_bracketed_unit(text)[1] for text in (pairs[0].subject, pairs[-1].tail)]
    if has_only_role(pair.label, Role.STATISTIC):
        units += [
            other.amount.unit for other in pairs if has_only_role(other.label, Role.STATISTIC)
        ]
    return next((unit for unit in units if unit not in ("", "%")), "")


def _unit_hint(unit: str) -> str:
    """Return the part of a unit that tells two figures of one label apart.

    In `0.7 s, 142 ns/op`, or with two rates, only the units say which is which. The scale is left
    out, since it may change from run to run.
    """
    kind = kind_of(unit)
    if kind in ("rate", "number"):
        return re.sub(r"^[kKMG]i?(?=\w)", "", unit)
    if "/" in unit and kind != "bandwidth":
        return f"per {unit.partition('/')[2]}"
    return ""


def _inherited_stem(first: LabelledValue, pair: LabelledValue) -> tuple[str, bool]:
    """Return the words that a later figure takes from the label of the line's first.

    In `parse: 5 ms (200 ops/s)`, both figures are of `parse`. Also return whether the words are
    certain enough to go into the name, and not just into a hint.
    """
    if pair.token.start <= first.token.start or not first.label:
        return "", False
    own_terms = terms_without_unit(pair.label)
    is_statistic = all(term_has_role(term, Role.STATISTIC) for term in own_terms)  # or has no label
    is_same_kind = kind_of(first.amount.unit) == kind_of(pair.amount.unit)
    # After `read latency mean`, a `max` is of `read latency`, and a rate only of `read`.
    dropped = Role.STATISTIC if is_same_kind and own_terms and is_statistic else Role.FIGURE
    words = re.findall(r"\d\S* \S+|\S+", first.label)  # `100 MB` is one word
    kept = [word for word in words if not _is_role_or_unit(word, dropped)]
    stem = " ".join(kept)
    if first.is_logfmt:
        is_related = is_statistic and (is_same_kind or not own_terms)
        return (stem, True) if is_related else ("", False)
    first_is_a_name = kept == words and is_known(first.amount.unit)
    return stem, is_statistic or (first_is_a_name and has_only_role(pair.label, Role.FIGURE))


def _is_role_or_unit(word: str, role: Role) -> bool:
    """Whether a word is made only of units and of terms with this role."""
    word_terms = terms(word)
    return bool(word_terms) and all(
        term_has_role(term, role) or is_unit_word(term) for term in word_terms
    )
