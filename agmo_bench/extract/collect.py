"""Name figures, and pool them into metrics. Only figures that differ in value alone are pooled."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.extract.figure import BESIDE_HINT, Figure, default_label
from agmo_bench.extract.naming import TextLine, one_line
from agmo_bench.extract.page import Page
from agmo_bench.model import Metric, Origin
from agmo_bench.units import convert, kind_of, label_unit, median
from agmo_bench.units.amounts import storable_unit
from agmo_bench.units.spellings import unit_of

_MAX_SAMPLES = 1000
_MAX_TEXTS_ABOVE = 20  # that are searched for what tells a figure from others of its name

# One text for each figure of a group, such as the heading above it. It may tell them apart.
_Hint = list[str]


def group_by_name(
    figures: Sequence[Figure], texts: Sequence[TextLine], page: Page
) -> dict[str, list[Figure]]:
    """Give each figure its final name, and return the figures that repeat each name."""
    groups: dict[tuple[str, str], list[Figure]] = defaultdict(list)
    for figure in figures:
        groups[figure.name, _dimension(figure.amount.unit)].append(figure)

    name_by_id: dict[int, str] = {}
    dimension_by_name: dict[str, str] = {}
    for (_, dimension), group in groups.items():
        for figure, name in zip(group, _distinct_names(group, texts), strict=True):
            # The first figure keeps a name. One of another dimension adds a word for its unit.
            while dimension_by_name.setdefault(name, dimension) != dimension:
                name += f" {_word_for_unit(figure.amount.unit)}"
            name_by_id[id(figure)] = name

    names = [name_by_id[id(figure)] for figure in figures]
    repeats: dict[str, list[Figure]] = defaultdict(list)
    for name, figure in zip(_number_non_repeats(names, figures, page), figures, strict=True):
        repeats[name].append(figure)
    return repeats


def _dimension(unit: str) -> str:
    """Return a key that is the same for units that can be compared."""
    kind, expression = unit_of(unit)
    return expression.removesuffix("s") if kind == "number" else kind


def _word_for_unit(unit: str) -> str:
    if unit and kind_of(unit) in ("number", "percent"):
        return unit
    return default_label(unit)


def _distinct_names(group: list[Figure], texts: Sequence[TextLine]) -> list[str]:
    """Name figures that share a name, adding the fewest hints that tell different ones apart."""
    chosen: list[_Hint] = []
    if len(group) > 1:
        for hints in (_own_hints(group), _hints_above(group, texts), _hints_beside(group)):
            chosen = _with_useful_hints(chosen, hints)

    names = []
    for index, figure in enumerate(group):
        names.append(_name_with_hints(figure, [hint[index] for hint in chosen]))
    return names


def _with_useful_hints(chosen: list[_Hint], candidates: list[_Hint]) -> list[_Hint]:
    """Add each candidate that tells more figures apart, the one that tells most apart first."""
    chosen = list(chosen)
    while candidates:
        best = max(candidates, key=lambda hint: _count_distinct([*chosen, hint]))
        if _count_distinct([*chosen, best]) == _count_distinct(chosen):
            break
        chosen.append(best)
    return chosen


def _count_distinct(hints: list[_Hint]) -> int:
    """Return how many different names these hints would give the figures of a group."""
    return len(set(zip(*hints, strict=True))) if hints else 1


def _name_with_hints(figure: Figure, hint_texts: list[str]) -> str:
    """Put hints in front of a figure's label, but one such as `per thread` behind it."""
    unique = dict.fromkeys(hint_texts)
    before = [text for text in unique if not text.startswith("per ")]
    after = [text for text in unique if text.startswith("per ")]
    case = (*figure.sections, *figure.parameters)
    start = [*before, *case] if figure.is_given else [*case, *before]
    parts = [*start, figure.label, *after]
    return one_line(" ".join(part for part in parts if part))


def _own_hints(group: list[Figure]) -> list[_Hint]:
    """Return the hints that a reader gave the figures."""
    texts_by_key: dict[str, _Hint] = defaultdict(lambda: [""] * len(group))
    for index, figure in enumerate(group):
        for key, text in figure.hints:
            if key != BESIDE_HINT:
                texts_by_key[key][index] = text

    hints = list(texts_by_key.values())
    if group[0].is_given:
        # A tool that reports twice, as text and as JSON, gives its hints in only one of them.
        return [hint for hint in hints if len(set(hint) - {""}) > 1]
    return hints


def _hints_beside(group: list[Figure]) -> list[_Hint]:
    """Return the words in which the figures' lines differ, if no two of those lines are alike."""
    words_by_line = [dict(figure.hints).get(BESIDE_HINT, "").split() for figure in group]
    shared = set(words_by_line[0]).intersection(*words_by_line)
    hint = []
    for words in words_by_line:
        hint.append(" ".join(word for word in words if word.isalpha() and word not in shared))
    return [hint] if all(hint) and len(set(hint)) == len(group) else []


def _hints_above(group: list[Figure], texts: Sequence[TextLine]) -> list[_Hint]:
    """Return hints from the text above the figures: headings, nearest first, then settings."""
    is_given = group[0].is_given
    above_each = []
    start = 0
    for figure in group:
        stop = bisect_left(texts, (figure.line,))
        since_previous = texts[max(start, stop - _MAX_TEXTS_ABOVE) : stop]
        above_each.append(_headings_and_settings(since_previous, is_given))
        start = stop

    keys: dict[int | str, str] = {}
    for above in above_each:
        keys |= above
    min_different_texts = 2 if is_given else 1
    hints = []
    for key in sorted(keys, key=lambda key: isinstance(key, str)):
        between = [above[key] for above in above_each[1:] if key in above]
        if len(between) > 1 and len(set(between)) == 1:
            continue  # the same line between all the repeats is only chatter
        hint = []
        current = ""
        for above in above_each:
            current = above.get(key, current)  # a text stays in force until another replaces it
            hint.append(current)
        if len(set(hint) - {""}) >= min_different_texts:
            hints.append(hint)
    return hints


def _headings_and_settings(texts: Sequence[TextLine], is_given: bool) -> dict[int | str, str]:
    """Index the texts above a figure: each heading by its distance, and each setting by its key.

    For a figure that a tool's reader gave, only a heading that starts a case counts.
    """
    if is_given:
        headings = [text.words for text in texts if text.starts_a_case]
        settings = {}
    else:
        headings = [text.words for text in texts if text.starts_a_case or not text.key]
        settings = {text.key: text.words for text in texts if text.key}
    return dict([*enumerate(reversed(headings)), *settings.items()])


def _number_non_repeats(names: list[str], figures: Sequence[Figure], page: Page) -> list[str]:
    """Return the names, with `#2`, `#3`, … added where figures share one but are not repeats."""
    indexes_by_name: dict[str, list[int]] = defaultdict(list)
    for index, name in enumerate(names):
        indexes_by_name[name].append(index)

    numbered = list(names)
    for name, indexes in indexes_by_name.items():
        first = figures[indexes[0]]
        if len(indexes) == 1 or first.is_given or first.series != "result":
            continue
        lines = [figures[index].line for index in indexes]
        shares_a_line = len(set(lines)) < len(lines) and first.reader != "json"
        if not shares_a_line and not _all_have_different_neighbours(names, indexes):
            continue

        counts: Counter[int] = Counter()
        for index, line in zip(indexes, lines, strict=True):
            scope = line if shares_a_line else 0  # each line then counts from 1
            counts[scope] += 1
            if counts[scope] > 1:
                numbered[index] = f"{name} #{counts[scope]}"
        page.warnings.append(
            f"Several figures are called {name} (line {first.line + 1}) but do not look like "
            "repeats, so they are numbered in order. Print a different label for each, so that "
            "their names do not depend on the order."
        )
    return numbered


def _all_have_different_neighbours(names: list[str], indexes: list[int]) -> bool:
    """Whether the figures of one name each stand between other names, which repeats would not."""
    name = names[indexes[0]]
    for offset in (-1, 1):
        neighbours: set[str | None] = set()
        for index in indexes:
            is_at_an_end = not 0 <= index + offset < len(names)
            neighbours.add(None if is_at_an_end else names[index + offset])
        if len(neighbours - {name}) < len(indexes):
            return False
    return True


def to_metric(name: str, group: list[Figure], page: Page) -> Metric:
    """Pool the repeats of a figure into one metric, whose value is their median."""
    last = group[-1]
    # A loss or an accuracy converges step by step, so only its last value counts.
    is_converging = last.series == "progress" and last.kind in ("number", "percent")
    source = last if is_converging else group[0]
    values: list[Decimal] = []
    for figure in group:
        values += _values_in(source.amount.unit, figure)
    if is_converging:
        values = values[-1:]

    stride = math.ceil(len(values) / _MAX_SAMPLES)
    samples = tuple(values[::stride]) if len(values) > 1 else ()
    # Spelled exactly as it will be read back from the note.
    unit = storable_unit(source.amount.unit or label_unit(name))
    better, reason = source.direction()
    text = " ".join(page.lines[source.line][:300].split())[:160]
    first_parameter = source.parameters[0] if source.parameters else ""
    origin = Origin(source.reader, text, reason, source.benchmark or first_parameter)
    return Metric(
        name, median(values), unit, better, samples=samples, line=source.line + 1, origin=origin
    )


def _values_in(unit: str, figure: Figure) -> list[Decimal]:
    values = [figure.amount.value, *figure.repeats]
    if figure.amount.unit == unit:
        return values
    return [convert(value, figure.amount.unit, unit) for value in values]
