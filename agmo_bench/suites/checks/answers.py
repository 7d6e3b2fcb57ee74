"""Checks that compare an answer with the right one.

An answer that names the right number or choice among several others does not pass.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

from agmo_bench.report.formatting import one_line
from agmo_bench.suites.checks.common import short_list
from agmo_bench.suites.fields.field import Field
from agmo_bench.units import parse_number

AnswerCheck = Callable[[str], str | None]  # returns why an answer fails, or None

_ANSWER_LABEL = r"\banswer(?: is\b[*_]*:?|[*_]*:)"
_GSM8K_MARK = r"^####(?= *[-$\d.,]+ *$)"
_MARKED_RESULT = re.compile(
    rf"(?im)(?:{_ANSWER_LABEL}|{_GSM8K_MARK})[\s*_]*+(.+)|\\boxed\{{(.+)\}}"
)
# A letter or a digit, but not Thai, Chinese, Japanese or Korean, whose words need no spaces.
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"
_NUMBER = re.compile(
    rf"(?<!{_LETTER})(?<![.,])[-−]?[$€£]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?(?:/\d+)?"
)
_DENIAL = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bcannot|\bnever)(?: (?:be|an?|the|very|really))*[\s*_\"'(]*$"
)
# As in "A good guess" and "I think", where the letter is no choice.
_LETTER_AS_WORD = re.compile(r"(?:[Aa] (?!is\b|or\b|and\b)|I )[a-z]|I['’]")
_NOT_MARKED = "and does not mark one with 'Answer:'"


def _read_settings(field: Field, main_key: str, *other_keys: str) -> dict[str, Field]:
    """Read a check's settings. The value of `main_key` may be given alone, in their place."""
    if field.is_text or field.is_list:
        return {main_key: field}
    if all(value.is_empty for _, value in field.entries()):
        field.text()  # this is {answer} without its quotes; reading it as text says so
    parts = field.settings((main_key, *other_keys))
    if main_key not in parts:
        raise field.error(f"{field.name} needs its {main_key}. Add it.")
    return parts


def _read_stripped_texts(field: Field) -> list[str]:
    items = field.items()
    if not items:
        raise field.error(f"{field.name} lists no text. Add one.")
    return [item.text().strip() for item in items]


def _read_expected_texts(field: Field) -> tuple[list[str], bool]:
    """Return the expected texts, normalised, and whether letter case is ignored."""
    parts = _read_settings(field, "text", "ignore_case")
    ignore_case = "ignore_case" in parts and parts["ignore_case"].flag()
    texts = [_normalise(text, ignore_case) for text in _read_stripped_texts(parts["text"])]
    return texts, ignore_case


def _normalise(text: str, ignore_case: bool = False) -> str:
    text = unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n"))
    return text.casefold() if ignore_case else text


def _whole_word_pattern(text: str) -> str:
    """Return a pattern that finds neither cat in category, nor 4 in 14, 4.5 or -4."""
    before = ""
    if re.match(_LETTER, text[0]):
        before += rf"(?<!{_LETTER})"
    if text[0].isdigit():
        before += r"(?<!\d[.,])(?<![-−])"
    after = ""
    if re.match(_LETTER, text[-1]):
        after += rf"(?!{_LETTER})"
    if text[-1].isdigit():
        after += r"(?![.,]\d)"
    return before + re.escape(text) + after


def _stated_result(answer: str) -> str:
    """Return all that an answer marks as its result, or the whole answer if it marks nothing."""
    results = [labelled or boxed for labelled, boxed in _MARKED_RESULT.findall(answer)]
    return "\n".join(results) or answer


def _is_denied(match: re.Match[str]) -> bool:
    """Return whether words such as "not" come right before a match."""
    before = match.string[max(match.start() - 40, 0) : match.start()]
    return bool(_DENIAL.search(before))


def _list_distinct(texts: Sequence[str]) -> str:
    return short_list(list(dict.fromkeys(texts)))


def equals(field: Field) -> AnswerCheck:
    """Check that the whole answer is one of the texts."""
    expected, ignore_case = _read_expected_texts(field)

    def check(answer: str) -> str | None:
        if _normalise(answer, ignore_case) in expected:
            return None
        return f"the answer is {one_line(answer.strip(), 80)!r}"

    return check


def contains_any(field: Field) -> AnswerCheck:
    """Check that the answer holds one of the texts as a whole word."""
    expected, ignore_case = _read_expected_texts(field)
    pattern = "|".join(_whole_word_pattern(text) for text in expected)

    def check(answer: str) -> str | None:
        if re.search(pattern, _normalise(answer, ignore_case)):
            return None
        return "the answer holds none of them"

    return check


def _parse_value(text: str) -> Decimal | None:
    """Parse a number, a sum of money or a fraction."""
    plain = re.sub("[$€£]", "", text).replace("−", "-")
    above, _, below = plain.partition("/")
    numerator = parse_number(above)
    denominator = parse_number(below or "1")
    if numerator is None or not denominator:
        return None
    return numerator / denominator


def _read_expected_number(field: Field) -> tuple[Decimal, Decimal]:
    """Return the right number and its tolerance."""
    parts = _read_settings(field, "value", "within")
    text = parts["value"].text()
    numbers = _NUMBER.findall(_stated_result(text))
    expected = _parse_value(numbers[0]) if len(numbers) == 1 else None
    if expected is None:
        raise field.error(f"{field.name} is {one_line(text, 60)!r}: it must be one number.")
    if "within" not in parts:
        return expected, Decimal(0)
    tolerance = Decimal(str(parts["within"].number()))
    if "%" in parts["within"].text():
        tolerance *= abs(expected) / 100
    return expected, tolerance


def number(field: Field) -> AnswerCheck:
    """Check that the answer states the right number, and no other."""
    expected, tolerance = _read_expected_number(field)

    def is_right(text: str) -> bool:
        value = _parse_value(text)
        return value is not None and abs(value - expected) <= tolerance

    def check(answer: str) -> str | None:
        matches = list(_NUMBER.finditer(_stated_result(answer)))
        numbers = [match[0] for match in matches]
        right_count = sum(is_right(text) for text in numbers)
        if not right_count:
            return f"the answer gives {_list_distinct(numbers) or 'no number'}"
        if right_count < len(numbers):
            return f"the answer gives several numbers ({_list_distinct(numbers)}), {_NOT_MARKED}"
        if any(_is_denied(match) for match in matches):
            return f"the answer denies {numbers[0]}"
        return None

    return check


def _read_choices(field: Field) -> tuple[str, dict[str, str]]:
    """Return the right choice in lower case, and all choices by their lower-case form."""
    parts = _read_settings(field, "answer", "of")
    texts = _read_stripped_texts(parts["of"]) if "of" in parts else []
    choices = {_normalise(text, ignore_case=True): _normalise(text) for text in texts}
    if len(choices) < 2:
        raise field.error(
            f"{field.name} needs the right answer and all choices: {{answer: B, of: [A, B, C]}}."
        )
    expected = _normalise(parts["answer"].text(), ignore_case=True)
    if expected not in choices:
        listing = _list_distinct(list(choices.values()))
        raise field.error(f"the answer {expected!r} is not among the choices ({listing}). Add it.")
    return expected, choices


def _any_choice_pattern(choices: Sequence[str]) -> str:
    """Return a pattern for any choice within a sentence. A single letter must keep its case."""
    patterns = []
    # The longest goes first, so that "not spam" is not also "spam".
    for text in sorted(choices, key=len, reverse=True):
        pattern = _whole_word_pattern(text)
        patterns.append(pattern if len(text) == 1 else f"(?i:{pattern})")
    return "|".join(patterns)


def _is_ordinary_word(match: re.Match[str]) -> bool:
    """Return whether a one-letter match is the word "a" or "I", and not a choice."""
    return len(match[0]) == 1 and bool(_LETTER_AS_WORD.match(match.string, match.start()))


def choice(field: Field) -> AnswerCheck:
    """Check that the answer names the right choice, and no other."""
    expected, choices = _read_choices(field)
    pattern = _any_choice_pattern(list(choices.values()))

    def check(answer: str) -> str | None:
        result = _normalise(_stated_result(answer))
        if result.strip(" .*()\"'").casefold() == expected:
            return None
        matches = [match for match in re.finditer(pattern, result) if not _is_ordinary_word(match)]
        named = [choices.get(match[0].casefold(), match[0]) for match in matches]
        if not named:
            return "the answer names none of the choices"
        if len(set(named)) > 1:
            return f"the answer names several choices ({_list_distinct(named)}), {_NOT_MARKED}"
        if named[0] != choices[expected]:
            return f"the answer names {named[0]}"
        if any(_is_denied(match) for match in matches):
            return f"the answer denies {named[0]}"
        return None

    return check
