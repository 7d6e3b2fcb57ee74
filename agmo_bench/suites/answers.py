"""Checks that compare an answer with the right one.

Naming the right one among others is not giving it.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

from agmo_bench.report.figures import brief
from agmo_bench.suites.fields import Field
from agmo_bench.units import parse_number

Objection = Callable[[str], str | None]  # to an answer
_MARKED = re.compile(
    r"(?im)(?:\banswer(?: is\b[*_]*:?|[*_]*:)|^####(?= *[-$\d.,]+ *$))[\s*_]*+(.+)|\\boxed\{(.+)\}"
)
_LETTER = r"[^\W_\u0e00-\u0eff\u2e80-\ud7ff]"  # Thai, Chinese, Japanese and Korean words need no space after them
_NUMBER = re.compile(
    rf"(?<!{_LETTER})(?<![.,])[-−]?[$€£]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?(?:/\d+)?"
)
_DENIAL = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bcannot|\bnever)(?: (?:be|an?|the|very|really))*[\s*_\"'(]*$"
)
# As in "A good guess" and "I think".
_ONLY_A_WORD = re.compile(r"(?:[Aa] (?!is\b|or\b|and\b)|I )[a-z]|I['’]")


def _parts(field: Field, main: str, *others: str) -> dict[str, Field]:
    """Read a check's settings. `main` may be given alone, in place of the settings."""
    if field.is_text or field.is_list:
        return {main: field}
    if all(value.is_empty for _, value in field.entries()):
        field.text()  # {answer} without its quotes, which this names
    parts = field.settings((main, *others))
    if main not in parts:
        raise field.fault(f"{field.name} needs its {main}. Add it.")
    return parts


def _texts(field: Field) -> list[str]:
    if not (items := field.items()):
        raise field.fault(f"{field.name} lists no text. Add one.")
    return [item.text().strip() for item in items]


def _compared(field: Field) -> tuple[list[str], Callable[[str], str]]:
    """The texts, and the form in which they and the answer are compared."""
    parts = _parts(field, "text", "ignore_case")
    ignore_case = "ignore_case" in parts and parts["ignore_case"].flag()
    return _texts(
        parts["text"]
    ), lambda text: _normal(text).casefold() if ignore_case else _normal(text)


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n"))


def _whole(text: str) -> str:
    """Make a pattern that finds neither cat in category, nor 4 in 14, 4.5 or -4."""
    start = rf"(?<!{_LETTER})" if re.match(_LETTER, text[0]) else ""
    end = rf"(?!{_LETTER})" if re.match(_LETTER, text[-1]) else ""
    start += r"(?<!\d[.,])(?<![-−])" if text[0].isdigit() else ""
    end += r"(?![.,]\d)" if text[-1].isdigit() else ""
    return f"{start}{re.escape(text)}{end}"


def _statement(answer: str) -> str:
    """Pick the stated result out of an answer.

    Where an answer marks its result, the reasoning around that is left aside. Several marks all
    count.
    """
    return "\n".join(plain or boxed for plain, boxed in _MARKED.findall(answer)) or answer


def _is_denied(found: re.Match[str]) -> bool:
    return bool(_DENIAL.search(found.string[max(found.start() - 40, 0) : found.start()]))


def _listing(texts: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    return ", ".join(distinct[:5]) + (" and more" if len(distinct) > 5 else "")


def equals(field: Field) -> Objection:
    texts, form = _compared(field)
    return lambda answer: (
        None if form(answer) in map(form, texts) else f"the answer is {brief(answer.strip(), 80)!r}"
    )


def contains_any(field: Field) -> Objection:
    texts, form = _compared(field)
    pattern = "|".join(_whole(form(text)) for text in texts)
    return lambda answer: (
        None if re.search(pattern, form(answer)) else "the answer holds none of them"
    )


def _value(text: str) -> Decimal | None:
    above, _, below = re.sub("[$€£]", "", text).replace("−", "-").partition("/")
    numerator = parse_number(above)
    denominator = parse_number(below or "1")
    return numerator / denominator if numerator is not None and denominator else None


def number(field: Field) -> Objection:
    parts = _parts(field, "value", "within")
    given = _NUMBER.findall(_statement(parts["value"].text()))
    if len(given) != 1 or (right := _value(given[0])) is None:
        raise field.fault(
            f"{field.name} is {brief(parts['value'].text(), 60)!r}: it must be one number."
        )
    within = Decimal(str(parts["within"].number())) if "within" in parts else Decimal(0)
    if "within" in parts and "%" in parts["within"].text():
        within *= abs(right) / 100

    def objection(answer: str) -> str | None:
        found = list(_NUMBER.finditer(_statement(answer)))
        texts = [one[0] for one in found]
        near = [value is not None and abs(value - right) <= within for value in map(_value, texts)]
        if not any(near):
            return f"the answer gives {_listing(texts) or 'no number'}"
        if not all(near):
            return f"the answer gives several numbers ({_listing(texts)}), and does not mark one with 'Answer:'"
        return f"the answer denies {texts[0]}" if any(map(_is_denied, found)) else None

    return objection


def choice(field: Field) -> Objection:
    parts = _parts(field, "answer", "of")
    choices = (
        {_normal(text).casefold(): _normal(text) for text in _texts(parts["of"])}
        if "of" in parts
        else {}
    )
    if len(choices) < 2:
        raise field.fault(
            f"{field.name} needs the right answer and all choices: {{answer: B, of: [A, B, C]}}."
        )
    if (right := _normal(parts["answer"].text()).casefold()) not in choices:
        raise field.fault(
            f"the answer {right!r} is not among the choices ({_listing(list(choices.values()))}). "
            "Add it."
        )
    # The longest goes first, so that "not spam" is not also "spam". In a sentence, a single letter
    # keeps its case.
    longest_first = sorted(choices.values(), key=len, reverse=True)
    pattern = "|".join(
        _whole(text) if len(text) == 1 else f"(?i:{_whole(text)})" for text in longest_first
    )

    def objection(answer: str) -> str | None:
        said = _normal(_statement(answer))
        if said.strip(" .*()\"'").casefold() == right:
            return None
        found = [
            one
            for one in re.finditer(pattern, said)
            if len(one[0]) > 1 or not _ONLY_A_WORD.match(said, one.start())
        ]
        named = [choices.get(one[0].casefold(), one[0]) for one in found]
        if len(set(named)) > 1:
            return f"the answer names several choices ({_listing(named)}), and does not mark one with 'Answer:'"
        if named[:1] != [choices[right]]:
            return f"the answer names {_listing(named) or 'none of the choices'}"
        return f"the answer denies {named[0]}" if any(map(_is_denied, found)) else None

    return objection
