"""What is said of one run of a suite."""

from collections import Counter
from collections.abc import Callable, Sequence

from agmo_bench.report.figures import (
    NOTHING,
    brief,
    counted,
    dollars,
    plain_figure,
    points,
    seconds,
    share,
)
from agmo_bench.report.sections import Callout, Section, Tone, fitted
from agmo_bench.suites.model import OVERALL, CaseTag
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.scores import (
    Advice,
    CaseResult,
    VariantResult,
    gaps,
    mean,
)

_MARKS = {"passed": "✓", "failed": "✕"}
_TONES: dict[str, Tone] = {"USE": "success", "DON'T USE": "danger", "NEUTRAL": "info"}
_OF_AGENTS = ("Turns", "Tool errors", "Recovery rate", "Thrashing", "Tool calls")
MOST_ROWS = 100  # of a table by case, so that a note on thousands of them opens quickly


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
    name = advice.variant.name
    if advice.is_uncertain:
        return Callout("warning", f"{name}: Undecided", [line], [*moved, *doubts])
    tone = "warning" if doubts and advice.word == "USE" else _TONES[advice.word]
    return Callout(tone, f"{name}: {advice.word}", [line], [*moved, *doubts])


def overview(result: SuiteRun) -> Section:
    keys = key_columns(result.variants)
    rows = []
    for index, variant in enumerate(result.variants):
        outcomes = Counter(trial.outcome for trial in variant.trials)
        lost = (outcomes["error"], outcomes["ungraded"])
        rows.append([
            f"{variant.name} (control)" if variant.name == result.suite.control else variant.name,
            share(variant.score()),
            f"{variant.count('passed')} of {len(variant.cases)}",
            *(counted(count, "trial") if count else "" for count in lost),
            *(column[index] for column in keys.values()),
        ])  # fmt: skip
    return fitted(("Variant", "Score", "Cases passed", "Errors", "Ungraded", *keys), rows)


def key_columns(variants: Sequence[VariantResult]) -> dict[str, list[str]]:
    """Give each variant's figures on the answer key, without a column that repeats another."""
    shown = [[share(variant.score()) for variant in variants]]
    columns = {}
    for title, figure in (("Detection", "detection_rate"), ("Weighted", "weighted_rate")):
        cells = [share(variant.graded_figure(figure)) for variant in variants]
        if cells not in shown:
            columns[title] = cells
            shown.append(cells)
    untrue = [plain_figure(variant.graded_figure("false_positives")) for variant in variants]
    return columns | {"False positives": untrue}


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
    if not tools:
        figures = [one for one in figures if one[0] not in _OF_AGENTS]
    rows = [[name, *map(figure, result.variants)] for name, figure in figures]
    rows += [
        [f"Calls of {tool}", *(calls(variant, tool) for variant in result.variants)]
        for tool in tools
    ]
    return fitted(
        ("Mean of a trial", *(variant.name for variant in result.variants)),
        [row for row in rows if set(row[1:]) != {NOTHING}],
    )
