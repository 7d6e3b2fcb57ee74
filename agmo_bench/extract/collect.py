"""From figures to metrics. Only what is the same in every way but its value is pooled."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

from agmo_bench.extract.figure import BESIDE, Figure, figure_word
from agmo_bench.extract.naming import Text, one_line
from agmo_bench.extract.page import Page
from agmo_bench.model import Metric, Origin
from agmo_bench.units import convert, kind_of, label_unit, median
from agmo_bench.units.amounts import storable_unit
from agmo_bench.units.spellings import unit_of

MAX_SAMPLES = 1000
_MOST_TEXTS = 20  # above a figure, that may tell it from its like


def _measure(unit: str) -> str:
    kind, expression = unit_of(unit)
    return expression.removesuffix("s") if kind == "number" else kind


def named(figures: Sequence[Figure], texts: Sequence[Text], page: Page) -> dict[str, list[Figure]]:
    alike: dict[tuple[str, str], list[Figure]] = defaultdict(list)
    for figure in figures:
        alike[figure.name, _measure(figure.amount.unit)].append(figure)
    names: dict[int, str] = {}
    measures: dict[str, str] = {}
    for (_, measure), group in alike.items():
        for figure, name in zip(group, _told_apart(group, texts), strict=True):
            # The first of a name keeps it; a figure of another kind says what it is.
            while measures.setdefault(name, measure) != measure:
                is_plain = kind_of(figure.amount.unit) in ("number", "percent")
                name += (
                    f" {figure.amount.unit or 'value'}"
                    if is_plain
                    else f" {figure_word(figure.amount.unit)}"
                )
            names[id(figure)] = name
    return _grouped([(names[id(figure)], figure) for figure in figures], page)


def _told_apart(group: list[Figure], texts: Sequence[Text]) -> list[str]:
    """Adds to figures of one name the fewest hints that show which of them are different things."""
    chosen: list[list[str]] = [[] for _ in group]
    candidates = (
        []
        if len(group) == 1
        else [_own_hints(group), _texts_above(group, texts), _words_beside(group)]
    )
    for hints in candidates:
        while hints:
            best = max(
                hints,
                key=lambda hint: len(
                    {(*before, text) for before, text in zip(chosen, hint, strict=True)}
                ),
            )
            hints.remove(best)
            if len({(*before, text) for before, text in zip(chosen, best, strict=True)}) > len(
                set(map(tuple, chosen))
            ):
                chosen = [[*before, text] for before, text in zip(chosen, best, strict=True)]
    names = []
    for figure, telling in zip(group, chosen, strict=True):
        words = list(dict.fromkeys(filter(None, telling)))
        before, after = (
            ([], [figure.name])
            if figure.is_given
            else ([*figure.sections, *figure.parameters], [figure.label])
        )
        per = [word for word in words if word.startswith("per ")]
        names.append(
            one_line(
                " ".join(
                    filter(
                        None, (*before, *(word for word in words if word not in per), *after, *per)
                    )
                )
            )
        )
    return names


def _own_hints(group: list[Figure]) -> list[list[str]]:
    hints = [dict(figure.hints) for figure in group]
    keys = dict.fromkeys(key for own in hints for key in own if key != BESIDE)
    columns = [[own.get(key, "") for own in hints] for key in keys]
    # A tool that reports twice, as text and as JSON, gives its hints in only one of them.
    return (
        [column for column in columns if len(set(column) - {""}) > 1]
        if group[0].is_given
        else columns
    )


def _words_beside(group: list[Figure]) -> list[list[str]]:
    """The words in which the rest of their lines differ, where no two of those lines are alike."""
    words = [dict(figure.hints).get(BESIDE, "").split() for figure in group]
    shared = set(words[0]).intersection(*words)
    column = [
        " ".join(word for word in own if word not in shared and word.isalpha()) for own in words
    ]
    return [column] if all(column) and len(set(column)) == len(group) else []


def _texts_above(group: list[Figure], texts: Sequence[Text]) -> list[list[str]]:
    """What the text above says of each figure: the nearest heading, the one before it and so on,
    then each setting.
    """
    is_given = group[0].is_given
    said: list[dict[int | str, str]] = []
    start = 0
    for figure in group:
        stop = bisect_left(texts, (figure.line,))
        since = texts[max(start, stop - _MOST_TEXTS) : stop]
        headings = [
            text.words
            for text in reversed(since)
            if text.starts_a_case or not (is_given or text.key)
        ]
        said.append(
            {
                **dict(enumerate(headings)),
                **{text.key: text.words for text in since if text.key and not is_given},
            }
        )
        start = stop
    columns = []
    for key in sorted(
        dict.fromkeys(key for own in said for key in own), key=lambda key: isinstance(key, str)
    ):
        later = [own[key] for own in said[1:] if key in own]
        column: list[str] = []
        for own in said:  # what was said before stays in force
            column.append(own.get(key, column[-1] if column else ""))
        # The same line between all the repeats.
        is_chatter = len(later) > 1 and len(set(later)) == 1
        if not is_chatter and len(set(filter(None, column))) > is_given:
            columns.append(column)
    return columns


def _grouped(figures: list[tuple[str, Figure]], page: Page) -> dict[str, list[Figure]]:
    """Repeats of one thing have the same neighbours.

    Figures of one name that do not are numbered, and kept apart.
    """
    names = ["", *(name for name, _ in figures), "\n"]
    places: dict[str, list[int]] = defaultdict(list)
    for position, (name, _) in enumerate(figures):
        places[name].append(position)
    final = names[1:-1]
    for name, positions in places.items():
        group = [figures[position][1] for position in positions]
        if len(group) == 1 or group[0].is_given or group[0].series != "result":
            continue
        is_alone = all(
            len({names[at + side] for at in positions} - {name}) == len(group) for side in (0, 2)
        )
        on_a_line = Counter(figure.line for figure in group)
        shares_a_line = max(on_a_line.values()) > 1 and group[0].reader != "json"
        if is_alone or shares_a_line:
            seen: Counter[int] = Counter()
            for position, figure in zip(positions, group, strict=True):
                seen[figure.line if shares_a_line else 0] += 1
                number = seen[figure.line if shares_a_line else 0]
                final[position] = name if number == 1 else f"{name} #{number}"
            page.warnings.append(
                f"Several figures are called {name} (line {group[0].line + 1}) and are no "
                "repeats, so they are numbered "
                "in their order. Print a label for each, so that they keep their names."
            )
    groups: dict[str, list[Figure]] = defaultdict(list)
    for name, (_, figure) in zip(final, figures, strict=True):
        groups[name].append(figure)
    return groups


def _values(figure: Figure, unit: str) -> list[Decimal]:
    values = [figure.amount.value, *figure.repeats]
    return (
        values
        if figure.amount.unit == unit
        else [convert(value, figure.amount.unit, unit) for value in values]
    )


def to_metric(name: str, group: list[Figure], page: Page) -> Metric:
    # A loss or an accuracy is on its way to where it ends.
    is_converging = group[-1].series == "progress" and kind_of(group[-1].amount.unit) in (
        "number",
        "percent",
    )
    first = group[-1] if is_converging else group[0]
    values = [value for figure in group for value in _values(figure, first.amount.unit)]
    values = values[-1:] if is_converging else values
    # Exactly as the note will be read back.
    unit = storable_unit(first.amount.unit or label_unit(name))
    better, reason = first.direction()
    samples = tuple(values[:: -(-len(values) // MAX_SAMPLES)]) if len(values) > 1 else ()
    text = " ".join(page.lines[first.line][:300].split())[:160]
    benchmark = first.benchmark or "".join(first.parameters[:1])
    origin = Origin(first.reader, text, reason, benchmark)
    return Metric(
        name, median(values), unit, better, samples=samples, line=first.line + 1, origin=origin
    )
