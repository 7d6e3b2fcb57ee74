"""The tables in the report of a suite's run."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from agmo_bench.report.formatting import (
    NOTHING,
    format_dollars,
    format_figure,
    format_points,
    format_seconds,
    format_share,
    one_line,
    pluralised,
)
from agmo_bench.report.sections import Section, fitted_table
from agmo_bench.suites.model import OVERALL, CaseTag
from agmo_bench.suites.results.scores import CaseResult, VariantResult, all_keys, best_scorers, mean
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.results.targets import TargetResult

MAX_ROWS = 100  # of a table by case, so that a note on thousands of cases opens quickly
OUTCOME_MARKS = {"passed": "✓", "failed": "✕", "error": "error", "ungraded": "ungraded"}
_AGENT_ONLY_ROWS = ("Turns", "Tool errors", "Recovery rate", "Thrashing", "Tool calls")


def _mark(has_passed: bool) -> str:
    return OUTCOME_MARKS["passed" if has_passed else "failed"]


def left_out_lines(count: int, noun: str) -> list[str]:
    """Return a line that says how many rows were left out, or no line if none were."""
    if count <= 0:
        return []
    return [f"… and {pluralised(count, f'more {noun}')}. --json and --output give them all."]


def overview(result: SuiteRun) -> Section:
    """Return a row for each variant, with its score and its counts."""
    key_columns = answer_key_columns(result.variants)
    rows = []
    for index, variant in enumerate(result.variants):
        is_control = variant.name == result.suite.control
        row = [
            f"{variant.name} (control)" if is_control else variant.name,
            format_share(variant.score()),
            f"{variant.count_cases('passed')} of {len(variant.cases)}",
        ]
        outcomes = Counter(trial.outcome for trial in variant.trials)
        for count in (outcomes["error"], outcomes["ungraded"]):
            row.append(pluralised(count, "trial") if count else "")
        rows.append(row + [cells[index] for cells in key_columns.values()])
    return fitted_table(
        ("Variant", "Score", "Cases passed", "Errors", "Ungraded", *key_columns), rows
    )


def answer_key_columns(variants: Sequence[VariantResult]) -> dict[str, list[str]]:
    """Return the variants' figures on the answer key, without a column that repeats another."""
    scores = [format_share(variant.score()) for variant in variants]
    detection = [format_share(variant.grade_mean("detection_rate")) for variant in variants]
    weighted = [format_share(variant.grade_mean("weighted_rate")) for variant in variants]
    false_positives = [format_figure(variant.grade_mean("false_positives")) for variant in variants]
    columns = {}
    if detection != scores:
        columns["Detection"] = detection
    if weighted not in (scores, detection):
        columns["Weighted"] = weighted
    columns["False positives"] = false_positives
    return columns


def _mark_rows(
    marks_by_variant: Mapping[str, Mapping[str, float]], control: str | None, suffix: str
) -> list[list[str]]:
    """Return a row for each of the judge's marks, with each variant's distance from the control."""
    control_marks = marks_by_variant.get(control or "", {})
    rows = []
    for name in all_keys(marks_by_variant.values()):
        row = [name + suffix]
        for variant, marks in marks_by_variant.items():
            cell = format_figure(marks.get(name))
            if variant != control and name in marks and name in control_marks:
                cell += f" ({format_points(marks[name] - control_marks[name])})"
            row.append(cell)
        rows.append(row)
    return rows


def criteria(result: SuiteRun) -> Section:
    """Return the judge's mean marks and ratings."""
    control = result.suite.control
    marks = {variant.name: variant.criteria for variant in result.variants}
    ratings = {variant.name: variant.ratings for variant in result.variants}
    rows = _mark_rows(marks, control, "") + _mark_rows(ratings, control, " (1-5)")
    return fitted_table(("Criterion", *result.variant_names), rows)


def _case_cell(case: CaseResult | None) -> str:
    if case is None:
        return NOTHING
    if case.score is None:
        return f"{NOTHING} {case.outcome}"
    return f"{OUTCOME_MARKS[case.outcome]} {format_share(case.score)}"


def _table_by_case(
    result: SuiteRun, tags: Sequence[CaseTag], last_title: str, last_cell: Callable[[str], str]
) -> Section:
    """Return each variant's score on some cases. `last_cell` fills one more column."""
    rows = []
    for tag in tags[:MAX_ROWS]:
        cells = [_case_cell(variant.cases.get(tag.name)) for variant in result.variants]
        rows.append([tag.name, tag.category or "", *cells, last_cell(tag.name)])
    header = ("Case", "Category", *result.variant_names, last_title)
    return fitted_table(header, rows, left_out_lines(len(tags) - MAX_ROWS, "case"))


def cases(result: SuiteRun) -> Section:
    """Return the scores on each case that counts, and which variant did best."""

    def winner(case_name: str) -> str:
        scores = {}
        for variant in result.variants:
            score = variant.case_score(case_name)
            if score is not None:
                scores[variant.name] = score
        if len(scores) < 2:
            return ""
        best = best_scorers(scores)
        return "tie" if len(best) == len(scores) else ", ".join(best)

    tags = [tag for tag in result.cases_worst_first if not tag.negative_control]
    return _table_by_case(result, tags, "Winner", winner)


def negative_controls(result: SuiteRun) -> Section:
    """Return the scores on each negative control, and which variants moved them."""
    verdicts = result.variant_verdicts

    def moved_by(case_name: str) -> str:
        moves = []
        for verdict in verdicts:
            if gap := verdict.moved_controls.get(case_name):
                moves.append(f"⚠ {verdict.variant.name} {format_points(gap)}")
        if moves:
            return ", ".join(moves)
        was_compared = any(case_name in verdict.negative_control_gaps for verdict in verdicts)
        return "no" if was_compared else ""

    tags = [tag for tag in result.cases_worst_first if tag.negative_control]
    return _table_by_case(result, tags, "Moved", moved_by)._replace(title="Negative controls")


def _target_cell(outcome: TargetResult | None) -> str:
    if outcome is None:
        return NOTHING
    cell = f"{_mark(outcome.is_met)} {format_share(outcome.score)}"
    if outcome.is_missed_for_lack_of_grades:
        cell += f", {format_share(outcome.score_at_worst)} at worst"
    return cell


def targets(result: SuiteRun) -> Section:
    """Return each variant's score against each target, with the overall target last."""
    outcomes = {(outcome.target, outcome.variant): outcome for outcome in result.targets}
    distinct_targets = dict.fromkeys(outcome.target for outcome in result.targets)
    rows = []
    for target in sorted(distinct_targets, key=lambda target: target.scope == OVERALL):
        cells = [_target_cell(outcomes.get((target, name))) for name in result.variant_names]
        rows.append([target.scope, str(target), *cells])
    lines = []
    if any(outcome.is_missed_for_lack_of_grades for outcome in result.targets):
        lines.append("A target is not met while trials without a grade could pull it under.")
    return fitted_table(("Target", "Bar", *result.variant_names), rows, lines)


def _check_cells(case: CaseResult | None) -> dict[str, str]:
    """Say how many graded trials passed each check and found each item of the answer key."""
    if case is None:
        return {}
    total = len(case.grades)
    counts = {}
    for label, rate in case.check_pass_rates.items():
        counts[one_line(label, 80)] = round(rate * total)
    for grade in case.grades:
        for item_id in (*grade.matched, *grade.missed):
            counts[f"finds {item_id}"] = sum(item_id in other.matched for other in case.grades)
    return {name: f"{_mark(count == total)} {count} of {total}" for name, count in counts.items()}


def checks(result: SuiteRun, show_passed: bool) -> Section:
    """Return a row for each check and each item of the answer key, by case."""
    rows = []
    for tag in result.cases_worst_first:
        columns = [_check_cells(variant.cases.get(tag.name)) for variant in result.variants]
        for name in all_keys(columns):
            cells = [column.get(name, NOTHING) for column in columns]
            has_failed = any(cell.startswith(OUTCOME_MARKS["failed"]) for cell in cells)
            if show_passed or has_failed:
                rows.append([tag.name, name, *cells])
    header = ("Case", "Check", *result.variant_names)
    return fitted_table(header, rows[:MAX_ROWS], left_out_lines(len(rows) - MAX_ROWS, "check"))


def _tool_calls_by_case(variant: VariantResult) -> list[dict[str, float]]:
    by_case = [case.tool_calls for case in variant.cases.values()]
    return [calls for calls in by_case if calls is not None]


def _behaviour_cells(variant: VariantResult, tools: Sequence[str]) -> dict[str, str]:
    """Return one variant's column, by the title of each row."""
    calls_by_case = _tool_calls_by_case(variant)
    total_cost = sum((trial.cost or 0) + trial.judge_cost for trial in variant.trials)
    cells = {
        "Time": format_seconds(variant.seconds),
        "Turns": format_figure(variant.transcript_mean("turns")),
        "Tool errors": format_figure(variant.transcript_mean("tool_errors")),
        "Recovery rate": format_share(variant.transcript_mean("recovery_rate")),
        "Thrashing": format_figure(variant.transcript_mean("thrashing")),
        "Input tokens": format_figure(variant.transcript_mean("input_tokens"), 0),
        "Output tokens": format_figure(variant.transcript_mean("output_tokens"), 0),
        "Cost": format_dollars(variant.transcript_mean("cost_usd")),
        "Cost of all, with the judge": format_dollars(total_cost or None),
        "Tool calls": format_figure(mean(sum(calls.values()) for calls in calls_by_case)),
    }
    for tool in tools:
        mean_calls = mean(calls.get(tool, 0) for calls in calls_by_case)
        cells[f"Calls of {tool}"] = format_figure(mean_calls)
    return cells


def behaviour(result: SuiteRun) -> Section:
    """Return each variant's time, tokens, cost and use of tools."""
    tools: set[str] = set()
    for variant in result.variants:
        tools.update(all_keys(_tool_calls_by_case(variant)))
    columns = [_behaviour_cells(variant, sorted(tools)) for variant in result.variants]
    rows = []
    for title in all_keys(columns):
        if title in _AGENT_ONLY_ROWS and not tools:
            continue
        cells = [column[title] for column in columns]
        if any(cell != NOTHING for cell in cells):
            rows.append([title, *cells])
    return fitted_table(("Mean of a trial", *result.variant_names), rows)
