"""What is said of one run of a suite."""

from collections.abc import Callable, Sequence

from agmo_bench.report.figures import (
    NOTHING,
    brief,
    counted,
    dollars,
    percent,
    plain_figure,
    points,
    seconds,
    share,
)
from agmo_bench.report.sections import Callout, Section, Tone, fitted
from agmo_bench.suites.model import OVERALL, CaseTag
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.scores import (
    NOTABLE,
    Advice,
    CaseResult,
    VariantResult,
    categories_of,
    gaps,
    mean,
)

_MARKS = {"passed": "✓", "failed": "✕"}
_TONES: dict[str, Tone] = {"USE": "success", "DON'T USE": "danger", "NEUTRAL": "info"}
MOST_ROWS = 100  # of a table by case, so that a note on thousands of them opens quickly
_MOST_NAMED = 6
_NOTABLE_COST = 20  # percent


def verdict(advice: Advice, doubts: Sequence[str]) -> Callout:
    gap, interval, _ = advice.difference
    reach = (
        f"95% interval {points(interval[0])} to {points(interval[1])}"
        if interval
        else "one case gives no interval"
    )
    line = f"{points(gap)} points against {advice.control.name} ({reach})" + (
        ", uncertain" if advice.is_uncertain else ""
    )
    moved = [
        f"the negative control {name} moved by {points(gap)} points"
        for name, gap in advice.moved_controls.items()
    ]
    tone = "warning" if doubts and advice.word == "USE" else _TONES[advice.word]
    return Callout(tone, f"{advice.variant.name}: {advice.word}", [line], [*moved, *doubts])


def overview(result: SuiteRun) -> Section:
    def row(variant: VariantResult) -> list[str]:
        lost = [
            sum(trial.outcome == outcome for trial in variant.trials)
            for outcome in ("error", "ungraded")
        ]
        return [
            f"{variant.name} (control)" if variant.name == result.suite.control else variant.name,
            share(variant.score()),
            f"{variant.count('passed')} of {len(variant.cases)}",
            *(counted(count, "trial") if count else "" for count in lost),
            *key_figures(variant),
        ]

    header = ("Variant", "Score", "Cases passed", "Errors", "Ungraded", *KEY_COLUMNS)
    return fitted(header, list(map(row, result.variants)))


KEY_COLUMNS = ("Detection", "Weighted", "False positives")


def key_figures(variant: VariantResult) -> list[str]:
    return [
        share(variant.graded_figure("detection_rate")),
        share(variant.graded_figure("weighted_rate")),
        plain_figure(variant.graded_figure("false_positives")),
    ]


def criteria(result: SuiteRun) -> Section:
    rows = []
    for what, scale in (("criteria", ""), ("ratings", " (1-5)")):
        tables = {variant.name: variant.table(what) for variant in result.variants}
        control = tables.get(result.suite.control or "", {})
        for name in dict.fromkeys(name for table in tables.values() for name in table):
            cells = [
                plain_figure(table.get(name))
                + (
                    f" ({points(table[name] - control[name])})"
                    if table is not control and name in table and name in control
                    else ""
                )
                for table in tables.values()
            ]
            rows.append([name + scale, *cells])
    return fitted(("Criterion", *(variant.name for variant in result.variants)), rows)


def _case_cell(case: CaseResult | None) -> str:
    if case is None or case.score is None:
        return f"{NOTHING} {case.outcome}" if case else NOTHING
    return f"{_MARKS[case.outcome]} {share(case.score)}"


def _winner(variants: Sequence[VariantResult], name: str) -> str:
    scores = {
        one.name: score
        for one in variants
        if name in one.cases and (score := one.cases[name].score) is not None
    }
    best = [variant for variant, score in scores.items() if score == max(scores.values())]
    return "" if len(scores) < 2 else "tie" if len(best) == len(scores) else ", ".join(best)


def left_out(count: int, noun: str) -> list[str]:
    return (
        [f"… and {counted(count, f'more {noun}')}. --json and --output give them all."]
        if count > 0
        else []
    )


def _by_case(
    result: SuiteRun, negative_controls: bool, title: str, last: Callable[[CaseTag], str]
) -> Section:
    tags = [tag for tag in result.worst_first if tag.negative_control == negative_controls]
    rows = [
        [
            tag.name,
            tag.category or "",
            *(_case_cell(variant.cases.get(tag.name)) for variant in result.variants),
            last(tag),
        ]
        for tag in tags[:MOST_ROWS]
    ]
    header = ("Case", "Category", *(variant.name for variant in result.variants), title)
    return fitted(header, rows, left_out(len(tags) - MOST_ROWS, "case"))


def cases(result: SuiteRun) -> Section:
    return _by_case(result, False, "Winner", lambda tag: _winner(result.variants, tag.name))


def negative_controls(result: SuiteRun) -> Section:
    def moved(tag: CaseTag) -> str:
        found = [
            f"⚠ {one.variant.name} {points(one.moved_controls[tag.name])}"
            for one in result.advice
            if tag.name in one.moved_controls
        ]
        was_compared = any(
            tag.name in gaps(one.variant, one.control, True) for one in result.advice
        )
        return ", ".join(found) or ("no" if was_compared else "")

    return _by_case(result, True, "Moved", moved)._replace(title="Negative controls")


def targets(result: SuiteRun) -> Section:
    rows = []
    for target in dict.fromkeys(found.target for found in result.targets):
        cells = {
            one.variant: f"{'✓' if one.met else '✕'} {share(one.score)}"
            + (f", {share(one.at_worst)} at worst" if one.lacks_grades else "")
            for one in result.targets
            if one.target == target
        }
        rows.append(
            [
                target.scope,
                str(target),
                *(cells.get(variant.name, NOTHING) for variant in result.variants),
            ]
        )
    rows.sort(key=lambda row: row[0] == OVERALL)
    lacks_grades = any(one.lacks_grades for one in result.targets)
    lines = (
        ["A target is not met while trials without a grade could pull it under."]
        if lacks_grades
        else []
    )
    return fitted(("Target", "Bar", *(variant.name for variant in result.variants)), rows, lines)


def _tally(case: CaseResult) -> dict[str, str]:
    """How many graded trials passed each check and found each item of the key."""
    found = {
        id: sum(id in grade.matched for grade in case.grades)
        for grade in case.grades
        for id in (*grade.matched, *grade.missed)
    }
    passed = {
        brief(label, 80): round(part * len(case.grades)) for label, part in case.checks.items()
    }
    counts = passed | {f"finds {id}": count for id, count in found.items()}
    return {
        what: f"{'✓' if count == len(case.grades) else '✕'} {count} of {len(case.grades)}"
        for what, count in counts.items()
    }


def checks(result: SuiteRun, only_failed: bool = False) -> Section:
    rows = []
    for tag in result.worst_first:
        tallies = [
            _tally(variant.cases[tag.name]) if tag.name in variant.cases else {}
            for variant in result.variants
        ]
        for what in dict.fromkeys(what for tally in tallies for what in tally):
            cells = [tally.get(what, NOTHING) for tally in tallies]
            if not only_failed or any(cell.startswith("✕") for cell in cells):
                rows.append([tag.name, what, *cells])
    header = ("Case", "Check", *(variant.name for variant in result.variants))
    return fitted(header, rows[:MOST_ROWS], left_out(len(rows) - MOST_ROWS, "check"))


def behaviour(result: SuiteRun) -> Section:
    def calls(variant: VariantResult, tool: str | None = None) -> str:
        counts = [
            found for case in variant.cases.values() if (found := case.tool_calls) is not None
        ]
        return plain_figure(
            mean(count.get(tool, 0) if tool else sum(count.values()) for count in counts)
        )

    def spent(variant: VariantResult) -> str:
        total = sum((trial.cost or 0) + trial.judge_cost for trial in variant.trials)
        return dollars(total or None)

    tools = sorted(
        {
            tool
            for variant in result.variants
            for case in variant.cases.values()
            for tool in case.tool_calls or ()
        }
    )
    figures: list[tuple[str, Callable[[VariantResult], str]]] = [
        ("Time", lambda variant: seconds(variant.seconds)),
        ("Turns", lambda variant: plain_figure(variant.behaviour("turns"))),
        ("Tool errors", lambda variant: plain_figure(variant.behaviour("tool_errors"))),
        ("Recovery rate", lambda variant: share(variant.behaviour("recovery_rate"))),
        ("Thrashing", lambda variant: plain_figure(variant.behaviour("thrashing"))),
        ("Input tokens", lambda variant: plain_figure(variant.behaviour("input_tokens"), 0)),
        ("Output tokens", lambda variant: plain_figure(variant.behaviour("output_tokens"), 0)),
        ("Cost", lambda variant: dollars(variant.behaviour("cost_usd"))),
        ("Cost of all, with the judge", spent),
        ("Tool calls", calls),
    ]
    rows = [[name, *map(figure, result.variants)] for name, figure in figures]
    rows += [
        [f"Calls of {tool}", *(calls(variant, tool) for variant in result.variants)]
        for tool in tools
    ]
    return fitted(
        ("Mean of a trial", *(variant.name for variant in result.variants)),
        [row for row in rows if set(row[1:]) != {NOTHING}],
    )


def _effects(advice: Advice, sign: int) -> list[str]:
    """Where the variant is notably better than the control (1) or worse (-1), largest first."""
    variant, control = advice.variant, advice.control
    by_case, ours, theirs = (
        gaps(variant, control),
        variant.table("criteria"),
        control.table("criteria"),
    )
    moved = {f"the case {name}": gap for name, gap in by_case.items()}
    moved |= {name: ours[name] - theirs[name] for name in ours if name in theirs}
    for category in categories_of([variant]):
        within = [
            gap for name, gap in by_case.items() if variant.cases[name].tag.category == category
        ]
        if 1 < len(within) < len(by_case):
            moved[f"the category {category}"] = mean(within) or 0
    effects = [
        f"{name} ({points(gap)})"
        for name, gap in sorted(moved.items(), key=lambda item: -abs(item[1]))
        if gap * sign >= NOTABLE
    ]
    gained, lost = ("matched", "missed")[::sign]
    ids = [
        id
        for name in by_case
        for id in variant.cases[name].mostly(gained)
        if id in control.cases[name].mostly(lost)
    ]
    effects = _first(effects)
    if ids:
        effects.append(f"{'finds' if sign > 0 else 'misses'} {', '.join(_first(ids))}")
    costs = {
        "cost": [one.behaviour("cost_usd") for one in (variant, control)],
        "output tokens": [one.behaviour("output_tokens") for one in (variant, control)],
    }
    if variant.seconds and control.seconds and abs(variant.seconds - control.seconds) >= 1:
        costs["time"] = [variant.seconds, control.seconds]
    changes = {
        name: (new / old - 1) * 100 for name, (new, old) in costs.items() if new is not None and old
    }
    return effects + [
        f"{name} {percent(change)}"
        for name, change in changes.items()
        if -change * sign >= _NOTABLE_COST
    ]


def _first(names: list[str]) -> list[str]:
    return (
        names
        if len(names) <= _MOST_NAMED
        else [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    )


def effects(result: SuiteRun) -> Section:
    lines = [
        f"{advice.variant.name} {verb}: {'; '.join(_effects(advice, sign)) or f'nowhere by {NOTABLE} points or more'}"
        for advice in result.advice
        for verb, sign in (("helps", 1), ("hurts", -1))
    ]
    return Section(lines=lines)
