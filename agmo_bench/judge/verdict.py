"""The rule: a change by the threshold or more, in the wrong direction, is a regression."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from agmo_bench.errors import BenchError, NoteError, listed
from agmo_bench.judge.cases import cases_warnings, lost_cases, on_common_cases
from agmo_bench.judge.limits import with_limits
from agmo_bench.judge.samples import spread
from agmo_bench.masking import may_hide
from agmo_bench.model import (
    DEFAULT_THRESHOLD,
    NO_RULE,
    Comparison,
    Direction,
    Metric,
    Rule,
    Run,
    Status,
    Threshold,
    Verdict,
)
from agmo_bench.rows.matching import differs_in_a_count, match_rows, undecorated
from agmo_bench.units import comparable, convert, format_number, kind_of, parse_amount, to_si
from agmo_bench.units.spellings import unit_of


def compare_runs(
    run: Run, baseline: Run | None, threshold: Decimal = DEFAULT_THRESHOLD
) -> Comparison:
    if baseline is None:
        return Comparison(
            run, None, tuple(map(_new, run.metrics)), threshold, _noise_warning(run, threshold)
        )
    is_suite = any(metric.basis for metric in run.metrics)
    comparison = (_as_a_suite if is_suite else _under_todays_names)(run, baseline, threshold)
    warnings = comparison.warnings + _rename_warning(comparison.verdicts, run, baseline)
    return replace(
        comparison, warnings=warnings, error=why_not_compared(comparison.verdicts, baseline)
    )


def _as_a_suite(run: Run, baseline: Run, threshold: Decimal) -> Comparison:
    from agmo_bench.judge.luck import beside_their_noise, single_trial_warning
    from agmo_bench.judge.rates import baseline_for

    plain = _under_todays_names(run, baseline_for(run, baseline), threshold)
    margins = {
        verdict.name: float(
            margin(verdict.threshold, Fraction(verdict.baseline.value), verdict.metric.unit)
        )
        for verdict in plain.verdicts
        if verdict.threshold and verdict.baseline
    }
    verdicts = tuple(beside_their_noise(plain.verdicts, margins))
    return replace(
        plain,
        baseline=baseline,
        verdicts=verdicts,
        warnings=plain.warnings + single_trial_warning(verdicts),
    )


def _under_todays_names(run: Run, baseline: Run, threshold: Decimal) -> Comparison:
    if not baseline.former_names:
        return with_limits(by_thresholds(run, baseline, threshold), baseline)
    from agmo_bench.rows.renames import renamed, rows_by_former_name

    rows = rows_by_former_name([metric.name for metric in run.metrics], baseline)
    comparison = with_limits(by_thresholds(renamed(run, rows), baseline, threshold), baseline)
    if not rows:
        return comparison
    names = listed([f"{row} (was {name})" for name, row in rows.items()], 3)
    warning = f"Compared under a former name, as the baseline's Was column says: {names}."
    return replace(comparison, run=run, warnings=(*comparison.warnings, warning))


def _rename_warning(verdicts: Sequence[Verdict], run: Run, baseline: Run) -> tuple[str, ...]:
    """Only for a run that might become the baseline next. A suite's rows are its variants, which come and go."""
    is_older = run.started and baseline.started and run.started < baseline.started
    if (
        baseline.path is None
        or baseline.path.name != "baseline.md"
        or is_older
        or run.backfilled
        or run.trials
    ):
        return ()
    if not {"missing", "new"} <= {verdict.status for verdict in verdicts}:
        return ()
    from agmo_bench.rows.renames import rename_advice

    folder = baseline.path.parent.name
    return rename_advice(verdicts, () if folder == "benchmarks" else ("--name", folder))


def by_thresholds(run: Run, baseline: Run, threshold: Decimal) -> Comparison:
    before = {metric.name: metric for metric in baseline.metrics}
    pairs = match_rows((metric.name for metric in run.metrics), before)
    verdicts = []
    for metric in run.metrics:
        if metric.name in pairs:
            then = before.pop(pairs[metric.name])
            verdicts.append(
                judge(metric, then, threshold, _rule(baseline.rule_for(then), run.rule_for(metric)))
            )
        else:
            verdicts.append(_new(metric))
    lost = [
        case
        for v in verdicts
        if v.current and v.current.cases and v.baseline
        for case in lost_cases(v.current, v.baseline)
    ]
    verdicts += [
        Verdict("missing", None, metric, metric.better) for metric in (*before.values(), *lost)
    ]
    warnings = (
        baseline.warnings
        + _warnings(run, baseline)
        + count_warning(verdicts)
        + settings_warning(run, baseline)
        + cases_warnings(verdicts, baseline)
        + _noise_warning(run, threshold, verdicts)
    )
    return Comparison(run, baseline, tuple(verdicts), threshold, warnings)


def _new(metric: Metric) -> Verdict:
    return Verdict("new", metric, None, metric.better)


def _rule(baselines: Rule, own: Rule) -> Rule:
    """A run's own row may set a threshold too, as a suite does for its costs."""
    return (
        baselines
        if baselines.threshold is not None
        else baselines._replace(threshold=own.threshold)
    )


def judge(
    current: Metric, baseline: Metric, default_threshold: Decimal, rule: Rule = NO_RULE
) -> Verdict:
    better = rule.better or current.better
    threshold = Threshold(default_threshold) if rule.threshold is None else rule.threshold
    if not comparable(current.unit, baseline.unit) or not (
        sides := on_common_cases(current, baseline)
    ):
        return Verdict(
            "off" if threshold == "off" else "incomparable", current, baseline, better, rule=rule
        )
    current, baseline = sides
    then, now = in_one_unit(baseline, current)
    delta = percent_change(then, now)
    is_slight = current.is_slight and (baseline.is_slight or now >= then)
    if threshold == "off" or (is_slight and rule.threshold is None):
        return Verdict("off", current, baseline, better, delta, rule=rule)
    moved = now != then and abs(now - then) >= margin(threshold, then, current.unit)
    status = status_of_move(now > then, better) if moved else "ok"
    return Verdict(status, current, baseline, better, delta, threshold, rule=rule)


def exactly_in(target: str, value: Decimal, unit: str) -> Fraction:
    if unit_of(unit) == unit_of(target) or kind_of(unit) == "number":
        return Fraction(value)
    return to_si(value, unit) / to_si(Decimal(1), target)


def in_one_unit(before: Metric, after: Metric) -> tuple[Fraction, Fraction]:
    """In the unit of `after`."""
    return exactly_in(after.unit, before.value, before.unit), Fraction(after.value)


def margin(threshold: Threshold, start: Fraction, unit: str) -> Fraction:
    """How far a value in `unit` must move from `start` to reach the threshold."""
    amount = threshold.amount
    by_amount = (
        exactly_in(unit, amount.value, amount.unit)
        if amount and comparable(amount.unit, unit)
        else Fraction(0)
    )
    return max(abs(start) * Fraction(threshold.percent or 0) / 100, by_amount)


def threshold_percent(verdict: Verdict) -> Fraction | None:
    """The threshold as a share of the baseline, however it was given."""
    if not (verdict.threshold and verdict.baseline and verdict.current and verdict.baseline.value):
        return None
    then, _ = in_one_unit(verdict.baseline, verdict.current)
    return margin(verdict.threshold, then, verdict.current.unit) / abs(then) * 100


def percent_change(then: Fraction, now: Fraction) -> Fraction | None:
    """None for a move away from zero, which no percentage describes."""
    if then == 0:
        return Fraction(0) if now == 0 else None
    return (now - then) / abs(then) * 100


def status_of_move(rose: bool, better: Direction) -> Status:
    if better == "unknown":
        return "changed"
    return "regression" if rose == (better == "lower") else "improved"


def baseline_value(verdict: Verdict) -> Decimal | None:
    """The baseline in the unit that the verdict is shown in, where it can be."""
    before, unit = verdict.baseline, verdict.metric.unit
    return (
        convert(before.value, before.unit, unit)
        if before and comparable(before.unit, unit)
        else None
    )


def why_not_compared(verdicts: Sequence[Verdict], baseline: Run) -> BenchError | None:
    nothing_compared = all(
        verdict.status in ("missing", "incomparable")
        or (verdict.status == "new" and not verdict.rule.limit)
        for verdict in verdicts
    )
    if (path := baseline.path) is None:
        problem = "The two sides have no metric in common. Make both print the same names, or name them with --pattern."
        return BenchError(problem) if nothing_compared else None
    for verdict in verdicts:
        if verdict.status == "incomparable" and verdict.baseline and not verdict.baseline.unit:
            bare, unit = verdict.baseline, verdict.metric.unit
            problem = (
                f"{bare.name} has no unit, but the run measured it in {unit}. "
                f"Write the unit after the number, such as {format_number(bare.value)} {unit}."
            )
            return NoteError(path, problem, bare.line)
    if unread := _unread_row(verdicts, baseline):
        name, line = unread
        problem = (
            f"this looks like a row for {name}, but gives it no Value. Mend its | marks, or move it into the Results table. "
            "If it is not meant to be judged, give the table a row for it with N/A as its Value."
        )
        return NoteError(path, problem, line)
    if nothing_compared:
        return NoteError(
            path,
            "none of its metrics can be compared with this run's. Give another benchmark its own --name; "
            "after a rename, run `agmo-bench update-baseline --rename OLD=NEW`.",
        )
    return None


def _unread_row(verdicts: Sequence[Verdict], baseline: Run) -> tuple[str, int] | None:
    """A metric must not pass as new because a stray mark hid its row."""
    new = {
        undecorated(v.name): v.metric for v in verdicts if v.status == "new" and not v.rule.limit
    }
    for line, text in baseline.unread if new else ():
        cells = [cell.strip() for cell in text.replace("\\", "").split("|")]
        # A lost | leaves the name and the value in one cell.
        cells += [
            part
            for cell in cells
            if (joined := re.fullmatch(r"(.{1,300}) (\d\S* ?[^\d\s]*)", cell))
            for part in joined.groups()
        ]
        units = [amount.unit for cell in cells if (amount := parse_amount(cell))]
        for metric in filter(None, map(new.get, map(undecorated, cells))):
            if any(not unit or comparable(unit, metric.unit) for unit in units):
                return metric.name, line
    return None


def _warnings(run: Run, baseline: Run) -> tuple[str, ...]:
    warnings = []
    if run.cpu and baseline.cpu and run.cpu != baseline.cpu and not run.counted:
        warnings.append(
            f"The baseline was measured on another CPU ({baseline.cpu}; this run: {run.cpu}), so timings may differ "
            "for that reason alone. Keep a baseline for each kind of machine with --project or --name."
        )
    now, then = run.about.interpreter, baseline.about.interpreter
    if now and then and now != then and not run.rival:
        warnings.append(
            f"The baseline was measured with another interpreter ({then}; this run: {now}), so the figures may differ "
            "for that reason alone. --paired runs the old and new code with the same one."
        )
    if run.command and baseline.command and not _is_one_command(run.command, baseline.command):
        warnings.append(
            f"The baseline came from another command ({baseline.command}). "
            "If this is a different benchmark, give it its own baseline with --name."
        )
    return tuple(warnings)


def count_warning(verdicts: Sequence[Verdict]) -> tuple[str, ...]:
    pairs = {verdict.name: verdict.baseline.name for verdict in verdicts if verdict.baseline}
    changed = [
        f"{now} (was {then})"
        for now, then in pairs.items()
        if now != then and differs_in_a_count(now, then)
    ]
    if not changed:
        return ()
    return (
        f"Compared although a count in the name changed, so the work may differ: {listed(changed, 3)}.",
    )


def settings_warning(run: Run, baseline: Run) -> tuple[str, ...]:
    now, then = run.readout.settings, baseline.readout.settings
    changed = [
        f"{name} is {now[name]} (was {then[name]})"
        for name in now
        if then.get(name, now[name]) != now[name]
    ]
    if not changed:
        return ()
    return (
        f"A setting differs from the baseline's, and may move the figures by itself: {listed(changed, 8)}.",
    )


def _is_one_command(*commands: str) -> bool:
    one, other = (" ".join(command.split()) for command in commands)
    return may_hide(one, other) or may_hide(other, one)


def _noise_warning(
    run: Run, threshold: Decimal, verdicts: Sequence[Verdict] = ()
) -> tuple[str, ...]:
    """The plain rule still decides, but is not to be trusted where a metric's own samples span its threshold."""
    plain = {
        m.name: Fraction(threshold)
        for m in run.metrics
        if not m.is_slight and run.rule_for(m).threshold is None
    }
    limits = plain | {
        verdict.name: threshold_percent(verdict) for verdict in verdicts if verdict.baseline
    }
    noisy = [
        f"{metric.name} ({float(width):.0f}%)"
        for metric in run.metrics
        if (width := spread(metric)) and (limit := limits.get(metric.name)) and width > limit
    ]
    if not noisy:
        return ()
    advice = "That is too noisy to trust against a stored baseline; --paired runs the old and new code in turn."
    return (
        f"The middle half of the samples spans more than the threshold: {listed(noisy, 3)}. {advice}",
    )
