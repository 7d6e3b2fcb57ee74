"""Decide whether each figure is a metric, a spread, a setting or incidental.

The first of `_RULES` that fits decides. A result that is wrongly dropped hides a regression, while
a setting that is wrongly kept merely never changes. So a word in a label drops a figure only if the
figure's form agrees, and never from a list of results that look like it.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.guidance import COUNT_OR_ID
from agmo_bench.extract.layout.prefixes import is_log_noise
from agmo_bench.extract.lexicon import (
    Role,
    ends_in,
    has_only_role,
    has_role,
    has_whole_word,
    percentile,
    starts_with,
    terms_without_unit,
)
from agmo_bench.extract.neighbours import Neighbours
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction, has_one_significant_digit, is_timing
from agmo_bench.units import is_known

FigureRole = Literal["metric", "spread", "setting", "incidental"]

_USUAL_PERCENTILES = {50, 90, 95, 99, 99.9}
_COUNT_OF_WARM_UPS = re.compile(r"(?i)(?:[(,+]|\b(?:after|plus|with)) ?\d+ warm[- ]?ups?")
# The years 2017 to 2039 as Unix time, in seconds, milliseconds and nanoseconds.
_UNIX_TIMES = [(15 * scale, 22 * scale) for scale in (10**8, 10**11, 10**17)]
_MACHINE_READINGS = (("system uptime", "time"), ("load average", "number"))
_SETUP_WORDS = Role.SETUP | Role.CASE | Role.GENERIC | Role.MACHINE | Role.ITERATIONS
_RESULT_WORDS = Role.FAULT | Role.QUALITY | Role.MEMORY | Role.STATISTIC | Role.RATE
_WORK_WORDS = Role.ITERATIONS | Role.COUNT | Role.ID | Role.MACHINE | Role.PARAMETER | Role.OPTION


class Classification(NamedTuple):
    """What a figure is, and why."""

    role: FigureRole
    reason: str
    is_guess: bool = False  # a figure that is left out on a guess is still watched by the net


_Rule = Callable[[Figure, Neighbours], bool]


def _is_named_by_a_reader(figure: Figure, _: Neighbours) -> bool:
    return figure.place == "given"


def _is_left_out_by_a_reader(figure: Figure, _: Neighbours) -> bool:
    return figure.place == "spare"


def _is_a_date_or_time_of_day(figure: Figure, _: Neighbours) -> bool:
    value, unit, digits = figure.amount
    label = figure.label
    if ":" in digits:
        if has_role(label, Role.MOMENT):
            return True
        # From an hour up, it is a duration only if a word other than `time` says so.
        other_words = label.lower().replace("time", "")
        return value >= 3600 and not has_role(other_words, Role.TIME | Role.COUNT)

    if not any(low <= value < high for low, high in _UNIX_TIMES):
        return False
    if unit:
        return unit in ("s", "ms")
    return has_role(label, Role.MOMENT | Role.REMARK)


def _is_on_a_line_of_chatter(figure: Figure, neighbours: Neighbours) -> bool:
    return is_log_noise(neighbours.page.lines[figure.line])


def _is_a_warm_up(figure: Figure, neighbours: Neighbours) -> bool:
    heading = figure.sections[-1] if figure.sections else ""
    # A heading with a count only mentions them: `5 runs after 2 warm-ups`.
    if _says_warm_up(heading) and not any(map(str.isdigit, heading)):
        return True
    tail = dict(figure.hints).get("tail", "")
    own_words = _COUNT_OF_WARM_UPS.sub("", " ".join((*figure.parameters, figure.label, tail)))
    return _says_warm_up(own_words) and not neighbours.is_among_cases(figure)


def _says_warm_up(text: str) -> bool:
    return has_role(text, Role.WARM_UP) and not has_role(text, Role.WITHOUT)


def _is_a_spread(figure: Figure, neighbours: Neighbours) -> bool:
    label = figure.label
    if figure.place == "aside":
        return neighbours.restates_a_figure(figure)
    if has_role(figure.caption, Role.HISTOGRAM) and not has_role(label, Role.STATISTIC):
        return not is_timing(figure.amount.unit) or not figure.is_labelled
    if has_role(label, Role.SPREAD):
        # `std sort` and `insert std map` are the names of benchmarks.
        may_be_a_name = "std" in terms_without_unit(label)[:-1] or starts_with(
            label, Role.LOOSE_SPREAD
        )
        return not may_be_a_name or has_only_role(label, Role.FIGURE)
    return (
        ends_in(label, Role.LOOSE_SPREAD)
        and has_only_role(label, Role.LOOSE_SPREAD | Role.FIGURE)
        and neighbours.has_any_centre(figure)
        and not neighbours.is_in_a_numbered_series(figure)
    )


def _is_a_comparison(figure: Figure, neighbours: Neighbours) -> bool:
    label = figure.label
    unit = figure.amount.unit
    if figure.kind not in ("number", "percent"):
        return (
            has_role(label, Role.COMPARISON)
            and has_only_role(label, Role.COMPARISON | Role.FIGURE)
            and not neighbours.is_among_cases(figure)
        )
    if figure.place == "aside" or has_role(unit, Role.COMPARISON) or unit == "times":
        return True
    if unit in ("x", "×"):
        return not has_role(label, Role.QUALITY | Role.SHARE | Role.OPTION)
    return has_whole_word(label, Role.COMPARISON) and not has_role(label, Role.FAULT)


def _describes_the_setup(figure: Figure, _: Neighbours) -> bool:
    """Whether a figure stands under a heading such as `Configuration`, or describes the machine."""
    label = figure.label
    headings = [text for text in figure.caption.split("\n") if len(text.split()) <= 4]
    setup_headings = [text for text in headings if ends_in(text, Role.SETUP)]
    if setup_headings:
        return not _is_a_result_despite(setup_headings, figure)
    if (label.lower(), figure.kind) in _MACHINE_READINGS:
        return True
    if figure.kind == "bytes" and figure.place != "cell" and not has_role(figure.name, Role.USED):
        is_under_machine = any(starts_with(text, Role.MACHINE) for text in headings)
        return is_under_machine or has_role(label, Role.MACHINE)
    if figure.is_round and not figure.amount.unit and not has_role(label, Role.FIGURE):
        last_heading = headings[-1] if headings else ""
        return ":" in last_heading and ends_in(last_heading, Role.PARAMETER)  # `sizes: a=10 b=20`
    return figure.amount.unit.lower() in ("mhz", "ghz")


def _is_a_result_despite(setup_headings: list[str], figure: Figure) -> bool:
    """Whether a figure was measured, although its headings end in a word such as `settings`."""
    if has_role(figure.label, Role.CENTRE | Role.PERCENTILE):
        return True
    if figure.kind != "time":
        return False
    # `Load configuration` may be the name of a benchmark.
    is_surely_setup = any(has_only_role(text, _SETUP_WORDS) for text in setup_headings)
    looks_timed = has_fraction(figure.amount) and not figure.is_round
    return looks_timed or not is_surely_setup


def _is_a_limit_or_parameter(figure: Figure, neighbours: Neighbours) -> bool:
    label = figure.label
    if figure.place == "parameter":
        return True
    if neighbours.is_among_cases(figure):
        return False
    if is_timing(figure.amount.unit):
        return _is_a_timing_that_was_set(figure, neighbours)
    if _names_a_limit(label) or _is_a_chosen_maximum(figure):
        return True

    is_measured_cell = figure.place == "cell" and not figure.is_round
    if is_measured_cell or has_role(label, Role.MEMORY | Role.PRODUCT):
        return False
    if figure.kind == "bytes":
        may_be_a_file_name = "." in label
        return has_role(label, Role.INPUT) and not may_be_a_file_name
    if not ends_in(label, Role.PARAMETER | Role.OPTION):
        return False
    if figure.is_round:
        return True
    # A result's label may end in a parameter too: `time on 4 threads: 0.9`.
    names_a_result = has_role(label, Role.TIME | Role.RATE | Role.QUALITY | Role.CENTRE)
    return figure.amount.unit in ("", "%") and not names_a_result


def _names_a_limit(label: str) -> bool:
    """Whether a label is like `timeout` or `target rate`."""
    return ends_in(label, Role.LIMIT) or (
        starts_with(label, Role.TARGET) and len(terms_without_unit(label)) > 1
    )


def _is_a_timing_that_was_set(figure: Figure, neighbours: Neighbours) -> bool:
    if figure.is_planned or neighbours.is_a_set_duration(figure):
        return True
    if neighbours.matches_a_planned_duration(figure):
        return True
    if not _names_a_limit(figure.label):
        return False
    return figure.is_round or has_one_significant_digit(figure.amount.value)


def _is_a_chosen_maximum(figure: Figure) -> bool:
    """Whether a figure is like `max errors: 100` or `max heap: 512 MB`."""
    words = terms_without_unit(figure.label)
    if words[:1] != ("max",) or "rss" in words:
        return False
    return figure.is_round and has_role(figure.label, Role.FAULT | Role.MEMORY | Role.PARAMETER)


def _counts_work(figure: Figure, neighbours: Neighbours) -> bool:
    """Whether a figure says how much was done rather than how well: requests, bytes sent."""
    unit = figure.amount.unit
    label = figure.label if is_known(unit) else f"{figure.label} {unit}"
    if (
        figure.place == "cell"
        and terms_without_unit(label)[:1] == ("count",)
        and has_role(label, Role.MEASURE)
    ):
        return True  # the `count` row of a table of statistics, under `latency_ms`
    if neighbours.is_the_work_behind_a_rate(figure):
        return True
    if is_timing(unit) or neighbours.is_among_cases(figure):
        return False
    if figure.kind == "bytes":
        return _is_bytes_moved(figure)
    if figure.kind == "percent":
        is_progress = has_only_role(label, Role.COUNT | Role.LOOSE_SPREAD)
        return is_progress and not has_role(label, Role.SUCCESS | Role.SUFFIX)
    return _is_a_count_or_id(figure, label)


def _is_bytes_moved(figure: Figure) -> bool:
    words = figure.label
    if not figure.is_labelled or has_only_role(
        words, Role.COUNT
    ):  # the label alone says too little
        words = " ".join((*figure.sections, figure.printed_words))
    return has_role(words, Role.MOVED) and not has_role(words, Role.MEMORY)


def _is_a_count_or_id(figure: Figure, label: str) -> bool:
    """Whether a plain number is a count or an id. `label` includes any word after the number."""
    if has_role(label, Role.MEASURE | Role.SHARE | Role.CENTRE | Role.PERCENTILE):
        if has_fraction(figure.amount):
            return False
        is_a_count = ends_in(label, Role.ITERATIONS | Role.COUNT) and not has_role(
            label, _RESULT_WORDS
        )
        return is_a_count or ends_in(label, Role.ID)
    if has_fraction(figure.amount) and not figure.is_round:
        return ends_in(label, Role.ID)
    is_under_usage_heading = figure.place == "pair" and has_role(figure.caption, Role.USED)
    return has_role(label, _WORK_WORDS) and not is_under_usage_heading


def _is_a_minor_statistic(figure: Figure, neighbours: Neighbours) -> bool:
    """Whether a figure is a rare percentile among many, or an extreme beside its mean or median."""
    label = figure.label
    rank = percentile(label)
    if rank is not None and 0 < rank < 100:
        return rank not in _USUAL_PERCENTILES and _is_a_distribution(neighbours.percentiles(figure))
    if not has_role(label, Role.EXTREME) or ends_in(label, Role.CENTRE):
        return False
    is_memory = figure.kind in ("bytes", "number") and has_role(label, Role.MEMORY)
    is_peak_memory = is_memory and "max" in terms_without_unit(label)
    return not is_peak_memory and neighbours.has_its_own_centre(figure)


def _is_a_distribution(ranks: set[float]) -> bool:
    """Whether percentiles describe a whole distribution, rather than a few chosen points."""
    if len(ranks) > 6:
        return True
    if ranks.isdisjoint(_USUAL_PERCENTILES):
        return False
    return len(ranks) > 3 or min(ranks) < 50


def _is_summarised(figure: Figure, neighbours: Neighbours) -> bool:
    return neighbours.is_summarised(figure)


def _is_negligible(figure: Figure, neighbours: Neighbours) -> bool:
    return neighbours.is_negligible(figure)


def _says_what_it_measures(figure: Figure, _: Neighbours) -> bool:
    unit = figure.amount.unit
    if is_timing(unit) or (figure.kind == "bytes" and "/" in unit):
        return True
    if figure.place not in ("prose", "words"):
        return figure.kind == "bytes" or _has_a_direction(figure)

    if figure.kind == "number":
        names_a_measure = "/" in unit or has_role(f"{figure.label} {unit}", Role.FIGURE)
        return names_a_measure and _has_a_direction(figure)
    words = figure.printed_words
    if "." in words or has_role(words, Role.FIGURE | Role.SUCCESS):  # a file's name, or a measure
        return True
    return bool(words) and figure.place == "words" and not figure.is_round


def _has_a_direction(figure: Figure) -> bool:
    better, _ = figure.direction()
    return better != "unknown"


def _is_offered_as_a_result(figure: Figure, neighbours: Neighbours) -> bool:
    """Whether a number with no unit and no direction is presented as a result."""
    is_measured = has_fraction(figure.amount) or figure.amount.unit == "%"
    is_a_centre = has_role(figure.label, Role.CENTRE)
    if figure.place == "prose":
        return is_a_centre and is_measured
    if figure.place not in ("pair", "cell"):
        return is_a_centre or neighbours.is_in_a_list_without_colons(figure)
    if is_measured or is_a_centre or neighbours.is_among_cases(figure):
        return True
    return neighbours.is_a_plain_list and not neighbours.is_beside_a_timing(figure)


_COUNT_OR_ID = Classification("incidental", COUNT_OR_ID, is_guess=True)
_UNEXPLAINED = Classification("incidental", "nothing says what it measures", is_guess=True)
_RULES: dict[_Rule, Classification] = {
    _is_named_by_a_reader: Classification("metric", "named by a reader or a pattern"),
    _is_left_out_by_a_reader: Classification("incidental", "not among the tool's headline figures"),
    _is_a_date_or_time_of_day: Classification("incidental", "a date or a time of day"),
    _is_on_a_line_of_chatter: Classification("incidental", "on a line of log output"),
    _is_a_warm_up: Classification("incidental", "a warm-up"),
    _is_a_spread: Classification("spread", "a spread"),
    _is_a_comparison: Classification("incidental", "a comparison"),
    _describes_the_setup: Classification("setting", "describes the setup"),
    _is_a_limit_or_parameter: Classification("setting", "a limit or a parameter"),
    _counts_work: _COUNT_OR_ID,
    _is_a_minor_statistic: Classification(
        "spread", "an extreme or a rare percentile beside a mean or a median"
    ),
    _is_summarised: Classification("incidental", "a sample of a printed summary"),
    _is_negligible: Classification(
        "incidental", "a negligible part of a printed total", is_guess=True
    ),
    _says_what_it_measures: Classification("metric", "has a unit or a direction"),
    _is_offered_as_a_result: Classification("metric", "offered as a result"),
}


def classify(figures: Sequence[Figure], page: Page) -> list[Classification]:
    """Return the classification of each figure, in order."""
    neighbours = Neighbours(figures, page)
    return [_review_setting(figure, _first_fit(figure, neighbours)) for figure in figures]


def _first_fit(figure: Figure, neighbours: Neighbours) -> Classification:
    for fits, classification in _RULES.items():
        if fits(figure, neighbours):
            return classification
    return _UNEXPLAINED


def _review_setting(figure: Figure, classification: Classification) -> Classification:
    """Make a chosen count a setting, and make a setting that may vary between runs incidental.

    Settings are compared with the baseline's, so only those that stay the same are of use.
    """
    if classification is _COUNT_OR_ID and _is_a_chosen_count(figure):
        classification = classification._replace(role="setting")
    if classification.role != "setting" or _stays_the_same(figure):
        return classification
    is_sure = figure.place == "parameter" or has_role(figure.name, Role.MACHINE | Role.DRIFTS)
    return classification._replace(role="incidental", is_guess=not is_sure)


def _is_a_chosen_count(figure: Figure) -> bool:
    """Whether a figure is like `iterations: 1000`."""
    is_chosen_pair = figure.place == "pair" and figure.is_round
    return is_chosen_pair and has_role(figure.label, Role.ITERATIONS | Role.PARAMETER)


def _stays_the_same(setting: Figure) -> bool:
    if setting.series != "result" or has_role(setting.label, Role.DRIFTS):
        return False
    return setting.kind == "number" or setting.is_round
