"""What each figure is: a metric, a spread, a setting or incidental. The first rule that fits
decides.

A result that is dropped hides a regression, while a setting that is kept only never moves. So a
word drops a figure only where the figure's form agrees, and never from among its like.
"""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.prefixes import is_chatter
from agmo_bench.extract.lexicon import (
    Role,
    ends_in,
    has_word,
    named,
    percentile,
    says,
    says_only,
    starts_with,
)
from agmo_bench.extract.neighbours import Neighbours
from agmo_bench.extract.page import Page
from agmo_bench.extract.tokens import has_fraction, is_timing
from agmo_bench.units import is_known

Kind = Literal["metric", "spread", "setting", "incidental"]
_USUAL_PERCENTILES = {50, 90, 95, 99, 99.9}
_COUNT_OF_WARM_UPS = re.compile(r"(?i)(?:[(,+]|\b(?:after|plus|with)) ?\d+ warm[- ]?ups?")
_ONLY_SETUP = Role.SETUP | Role.CASE | Role.GENERIC | Role.MACHINE | Role.ITERATIONS
_RESULT = Role.FAULT | Role.QUALITY | Role.MEMORY | Role.STATISTIC | Role.RATE
_WORK = Role.ITERATIONS | Role.COUNT | Role.ID | Role.MACHINE | Role.PARAMETER | Role.OPTION


class ClassifierRule(NamedTuple):
    name: str
    kind: Kind
    fits: Callable[[Figure, Neighbours], bool]
    is_a_guess: bool = False  # then the net watches what it leaves out


def _is_a_moment(figure: Figure, _: Neighbours) -> bool:
    value, unit, digits = figure.amount
    if ":" in digits:
        is_stopwatch = value < 3600 or says(
            figure.label.lower().replace("time", ""), Role.TIME | Role.COUNT
        )
        return says(figure.label, Role.MOMENT) or not is_stopwatch
    is_epoch = any(15 * scale <= value < 22 * scale for scale in (10**8, 10**11, 10**17))
    return is_epoch and (
        unit in ("s", "ms") or (not unit and says(figure.label, Role.MOMENT | Role.REMARK))
    )


def _is_a_warm_up(figure: Figure, around: Neighbours) -> bool:
    heading = "".join(figure.sections[-1:])
    if any(map(str.isdigit, heading)) or says(heading, Role.WITHOUT):  # `5 runs after 2 warm-ups`
        heading = ""
    own = " ".join((*figure.parameters, figure.label, dict(figure.hints).get("tail", "")))
    own = _COUNT_OF_WARM_UPS.sub("", own)
    is_own = (
        says(own, Role.WARM_UP)
        and not says(own, Role.WITHOUT)
        and not around.is_among_cases(figure)
    )
    return is_own or says(heading, Role.WARM_UP)


def _is_a_spread(figure: Figure, around: Neighbours) -> bool:
    if figure.place == "aside":
        return around.restates_a_figure(figure)
    if says(figure.caption, Role.BINS) and not says(figure.label, Role.STATISTIC):
        return not is_timing(figure.amount.unit) or not figure.is_labelled
    if says(figure.label, Role.SPREAD):
        is_in_a_name = "std" in named(figure.label)[:-1] or starts_with(
            figure.label, Role.LOOSE_SPREAD
        )
        # `std sort`, `insert std map`.
        return not is_in_a_name or says_only(figure.label, Role.FIGURE)
    is_loose = ends_in(figure.label, Role.LOOSE_SPREAD) and says_only(
        figure.label, Role.LOOSE_SPREAD | Role.FIGURE
    )
    return is_loose and around.has_a_centre(figure) and not around.is_one_of_a_series(figure)


def _is_a_comparison(figure: Figure, around: Neighbours) -> bool:
    label = figure.label
    unit = figure.amount.unit
    if figure.kind not in ("number", "percent"):
        is_difference = says(label, Role.COMPARISON) and says_only(
            label, Role.COMPARISON | Role.FIGURE
        )
        return is_difference and not around.is_among_cases(figure)
    if figure.place == "aside" or says(unit, Role.COMPARISON) or unit == "times":
        return True
    if unit in ("x", "×"):
        return not says(label, Role.QUALITY | Role.SHARE | Role.OPTION)
    return has_word(label, Role.COMPARISON) and not says(label, Role.FAULT)


def _describes_the_setup(figure: Figure, _: Neighbours) -> bool:
    """Whether a figure stands under a heading such as `Configuration`, or describes the machine."""
    headings = [text for text in figure.caption.split("\n") if len(text.split()) <= 4]
    if setups := [text for text in headings if ends_in(text, Role.SETUP)]:
        # Unlike `Load configuration`.
        is_certain = any(says_only(text, _ONLY_SETUP) for text in setups)
        is_timed = figure.kind == "time" and (
            not is_certain or (has_fraction(figure.amount) and not figure.is_chosen)
        )
        return not is_timed and not says(figure.label, Role.CENTRE | Role.PERCENTILE)
    if (figure.label.lower(), figure.kind) in (
        ("system uptime", "time"),
        ("load average", "number"),
    ):
        return True
    if figure.kind == "bytes" and figure.place != "cell" and not says(figure.name, Role.USED):
        return any(starts_with(text, Role.MACHINE) for text in headings) or says(
            figure.label, Role.MACHINE
        )
    if figure.is_chosen and not figure.amount.unit and not says(figure.label, Role.FIGURE):
        # `sizes: a=10 b=20`.
        return any(ends_in(text, Role.PARAMETER) and ":" in text for text in headings[-1:])
    return figure.amount.unit.lower() in ("mhz", "ghz")


def _is_set_beforehand(figure: Figure, around: Neighbours) -> bool:
    label = figure.label
    if figure.place == "parameter":
        return True
    if around.is_among_cases(figure):
        return False
    is_limit = ends_in(label, Role.LIMIT) or (
        starts_with(label, Role.TARGET) and len(named(label)) > 1
    )
    if is_timing(figure.amount.unit):
        has_one_digit = len(figure.amount.value.normalize().as_tuple().digits) == 1
        is_planned = (
            figure.is_planned or around.is_a_set_length(figure) or around.was_announced(figure)
        )
        return is_planned or (is_limit and (figure.is_chosen or has_one_digit))
    is_ceiling = named(label)[:1] == ("max",) and figure.is_chosen and "rss" not in named(label)
    if is_limit or (is_ceiling and says(label, Role.FAULT | Role.MEMORY | Role.PARAMETER)):
        return True
    if says(label, Role.MEMORY | Role.PRODUCT) or (figure.place == "cell" and not figure.is_chosen):
        return False
    if figure.kind == "bytes":
        return says(label, Role.INPUT) and "." not in label  # and not a file's name
    # `time on 4 threads: 0.9` ends in a parameter too.
    is_a_case = (
        says(label, Role.TIME | Role.RATE | Role.QUALITY | Role.CENTRE) and not figure.is_chosen
    )
    return (
        ends_in(label, Role.PARAMETER | Role.OPTION)
        and not is_a_case
        and (figure.is_chosen or figure.amount.unit in ("", "%"))
    )


def _counts_work(figure: Figure, around: Neighbours) -> bool:
    """How much was done, and not how well: requests, iterations, bytes sent."""
    label = figure.label if is_known(figure.amount.unit) else f"{figure.label} {figure.amount.unit}"
    if named(label)[:1] == ("count",) and says(label, Role.MEASURE) and figure.place == "cell":
        return True  # a row of statistics under `latency_ms`
    if around.is_the_work_behind_a_rate(figure):
        return True
    if is_timing(figure.amount.unit) or around.is_among_cases(figure):
        return False
    if figure.kind == "bytes":
        is_telling = figure.is_labelled and not says_only(label, Role.COUNT)
        about = label if is_telling else " ".join((*figure.sections, figure.printed_words))
        return says(about, Role.MOVED) and not says(about, Role.MEMORY)
    if figure.kind == "percent":
        return says_only(label, Role.COUNT | Role.LOOSE_SPREAD) and not says(
            label, Role.SUCCESS | Role.SUFFIX
        )
    if says(label, Role.MEASURE | Role.SHARE | Role.CENTRE | Role.PERCENTILE):
        is_counted = ends_in(label, Role.ITERATIONS | Role.COUNT) and not says(label, _RESULT)
        return not has_fraction(figure.amount) and (ends_in(label, Role.ID) or is_counted)
    if has_fraction(figure.amount) and not figure.is_chosen:
        return ends_in(label, Role.ID)
    is_under_a_measure = figure.place == "pair" and says(figure.caption, Role.USED)
    return says(label, _WORK) and not is_under_a_measure


def _is_beside_its_centre(figure: Figure, around: Neighbours) -> bool:
    if (rank := percentile(figure.label)) is not None and 0 < rank < 100:
        ranks = around.percentiles(figure)
        is_one_of_many = len(ranks) > 6 or (
            bool(ranks & _USUAL_PERCENTILES) and (len(ranks) > 3 or min(ranks) < 50)
        )
        return is_one_of_many and rank not in _USUAL_PERCENTILES
    is_peak = (
        figure.kind in ("bytes", "number")
        and "max" in named(figure.label)
        and says(figure.label, Role.MEMORY)
    )
    is_extreme = says(figure.label, Role.EXTREME) and not ends_in(figure.label, Role.CENTRE)
    return is_extreme and not is_peak and around.has_its_centre(figure)


def _says_what_it_measures(figure: Figure, around: Neighbours) -> bool:
    if is_timing(figure.amount.unit) or (figure.kind == "bytes" and "/" in figure.amount.unit):
        return True
    if figure.place in ("prose", "words") and figure.kind != "number":
        words = figure.printed_words
        follows_a_name = "." in words or (
            figure.place == "words" and not figure.is_chosen and bool(words)
        )
        return says(words, Role.FIGURE | Role.SUCCESS) or follows_a_name
    if figure.place in ("prose", "words"):
        is_telling = "/" in figure.amount.unit or says(
            f"{figure.label} {figure.amount.unit}", Role.FIGURE
        )
        return is_telling and figure.direction()[0] != "unknown"
    return figure.kind == "bytes" or figure.direction()[0] != "unknown"


def _is_offered_as_a_result(figure: Figure, around: Neighbours) -> bool:
    """Whether a number with no unit and no direction is presented as a result."""
    is_measured = has_fraction(figure.amount) or figure.amount.unit == "%"
    if figure.place not in ("pair", "cell"):
        is_a_centre = says(figure.label, Role.CENTRE) and (figure.place != "prose" or is_measured)
        return is_a_centre or around.is_in_a_list(figure)
    is_listed = around.is_a_plain_list and not around.is_beside_a_timing(figure)
    return (
        is_measured or says(figure.label, Role.CENTRE) or around.is_among_cases(figure) or is_listed
    )


RULES = (
    ClassifierRule(
        "named by a reader or a pattern", "metric", lambda figure, _: figure.place == "given"
    ),
    ClassifierRule(
        "not among the tool's headline figures",
        "incidental",
        lambda figure, _: figure.place == "spare",
    ),
    ClassifierRule("a date or a time of day", "incidental", _is_a_moment),
    ClassifierRule(
        "on a line of chatter",
        "incidental",
        lambda figure, around: is_chatter(around.page.lines[figure.line]),
    ),
    ClassifierRule("a warm-up", "incidental", _is_a_warm_up),
    ClassifierRule("a spread", "spread", _is_a_spread),
    ClassifierRule("a comparison", "incidental", _is_a_comparison),
    ClassifierRule("describes the setup", "setting", _describes_the_setup),
    ClassifierRule("a limit or a parameter", "setting", _is_set_beforehand),
    ClassifierRule("a count or an id", "incidental", _counts_work, is_a_guess=True),
    ClassifierRule(
        "an extreme or a rare percentile beside a centre", "spread", _is_beside_its_centre
    ),
    ClassifierRule(
        "a sample of a printed summary",
        "incidental",
        lambda figure, around: around.is_summed_up(figure),
    ),
    ClassifierRule(
        "a negligible part of a printed total",
        "incidental",
        lambda figure, around: around.is_negligible(figure),
        is_a_guess=True,
    ),
    ClassifierRule("has a unit or a direction", "metric", _says_what_it_measures),
    ClassifierRule("offered as a result", "metric", _is_offered_as_a_result),
    ClassifierRule(
        "nothing says what it measures", "incidental", lambda _, __: True, is_a_guess=True
    ),
)


def classify(figures: Sequence[Figure], page: Page) -> list[ClassifierRule]:
    around = Neighbours(figures, page)
    return [
        _settled(figure, next(rule for rule in RULES if rule.fits(figure, around)))
        for figure in figures
    ]


def _settled(figure: Figure, rule: ClassifierRule) -> ClassifierRule:
    """Make a setting incidental unless it stays the same from run to run, as it is compared with
    the baseline's.
    """
    is_asked_for = (
        figure.place == "pair"
        and figure.is_chosen
        and says(figure.label, Role.ITERATIONS | Role.PARAMETER)
    )
    if rule.fits is _counts_work and is_asked_for:
        rule = rule._replace(kind="setting")
    is_steady = figure.series == "result" and (figure.kind == "number" or figure.is_chosen)
    drifts = not is_steady or says(figure.label, Role.DRIFTS)
    if rule.kind != "setting" or not drifts:
        return rule
    is_a_guess = figure.place != "parameter" and not says(figure.name, Role.MACHINE | Role.DRIFTS)
    return rule._replace(kind="incidental", is_a_guess=is_a_guess)
