"""Remarks: warnings about a comparison that, unlike doubts, do not affect its status."""

from collections.abc import Iterator, Mapping, Sequence

from agmo_bench.errors import join_names
from agmo_bench.judge import workload
from agmo_bench.judge.doubts import short_list
from agmo_bench.judge.recent_runs import is_on_another_cpu
from agmo_bench.masking import matches_masked
from agmo_bench.model import Baseline, Doubt, Run, Verdict
from agmo_bench.rows.assign import Row


def changed_conditions(run: Run, baseline: Baseline) -> Iterator[str]:
    """Warn of a CPU, an interpreter or a command that differs from the baseline's."""
    if is_on_another_cpu(run, baseline) and not run.counted:
        yield (
            f"The baseline was measured on another CPU ({baseline.cpu}; this run: {run.cpu}). "
            "Keep a baseline for each kind of machine with --project or --name."
        )
    new = run.about.interpreter
    old = baseline.about.interpreter
    if new and old and new != old:
        yield (
            f"The baseline was measured with another interpreter ({old}; this run: {new}), so "
            "the figures may differ for that reason alone. --paired runs the old and new code "
            "with the same one."
        )
    if run.command and baseline.command and not _is_same_command(run.command, baseline.command):
        yield (
            f"The baseline came from another command ({baseline.command}). "
            "If this is a different benchmark, give it its own baseline with --name."
        )


def _is_same_command(first: str, second: str) -> bool:
    """Whether two commands are the same, apart from spacing and masked secrets."""
    first = " ".join(first.split())
    second = " ".join(second.split())
    return matches_masked(first, second) or matches_masked(second, first)


def changed_workload(
    run: Run, baseline: Run, verdicts: Sequence[Verdict], doubts: Sequence[Doubt]
) -> Iterator[str]:
    """Warn of the changed counts and settings that no doubt names already."""
    doubted = " ".join(doubt.reason for doubt in doubts)

    def not_doubted(changes: Sequence[workload.WorkloadChange]) -> list[str]:
        return [change.text for change in changes if change.text not in doubted]

    if names := not_doubted(workload.changed_names(verdicts)):
        yield f"Compared although a count in the name changed: {short_list(names)}."
    if settings := not_doubted(workload.changed_settings(run, baseline)):
        yield (
            "A setting differs from the baseline's, and may move the figures by itself: "
            f"{join_names(settings, 8)}."
        )


def within_usual_swing(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Warn of regressions that were not confirmed by pairs and are within the usual swing."""
    names = []
    for verdict in verdicts:
        if verdict.status != "regression" or verdict.grounds == "pairs":
            continue
        if verdict.delta and verdict.usual and abs(verdict.delta) <= verdict.usual:
            names.append(f"{verdict.name} ({float(verdict.usual):.0f}%)")
    if names:
        yield f"The regression is within the usual swing between recent runs: {short_list(names)}."


def former_names(rows: Mapping[str, Row]) -> Iterator[str]:
    """Warn of the metrics that match their row by a former name. `rows` is by metric name."""
    renamed = [f"{row.name} (was {name})" for name, row in rows.items() if row.is_by_former_name]
    if renamed:
        names = short_list(renamed)
        yield f"Compared under a former name, as the baseline's Was column says: {names}."


def possible_renames(run: Run, baseline: Baseline, verdicts: Sequence[Verdict]) -> Iterator[str]:
    """Suggest --rename where metrics came and went, in a run that might become the baseline."""
    if baseline.path is None or baseline.path.name != "baseline.md":
        return
    is_older = run.started and baseline.started and run.started < baseline.started
    is_suite = bool(run.trials)  # its rows are its variants, which come and go
    if is_older or run.backfilled or is_suite:
        return
    statuses = {verdict.status for verdict in verdicts}
    if "missing" not in statuses or "new" not in statuses:
        return
    from agmo_bench.rows.renames import rename_advice  # a plain run does not need it

    folder = baseline.path.parent.name
    name_flag = () if folder == "benchmarks" else ("--name", folder)
    yield from rename_advice(verdicts, name_flag)
