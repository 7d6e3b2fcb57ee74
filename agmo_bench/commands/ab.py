"""Rank several sides: run in turn by `ab`, or saved earlier and named to `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.commands.ab_sides import planned_sides, ready
from agmo_bench.commands.judge import (
    compare_saved,
    judge_run,
    judgement_of,
    load_baseline,
    named_run,
    without_unmoved,
)
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.judge.ranking import MeasuredSide, Ranking, RankingResult, rank
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.once import Side
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.several import measure_until_ranked
from agmo_bench.model import DEFAULT_THRESHOLD, About, Baseline, Comparison, Run
from agmo_bench.rows.renames import under_present_names
from agmo_bench.settings.options import Options
from agmo_bench.vault.format.comparisons import ranking_note


def _rules(context: Context) -> Baseline | None:
    """Load the baseline, which here gives only what a person set in it."""
    baseline = load_baseline(context.folder)
    if isinstance(baseline, NoteError):
        context.warn(f"The baseline's Better and Threshold settings were not used. {baseline}")
        return None
    return baseline


def _threshold(given: Decimal | None) -> Decimal:
    return DEFAULT_THRESHOLD if given is None else given


def _measured_sides(labels: Sequence[str], runs: Sequence[Run]) -> list[MeasuredSide]:
    return [MeasuredSide(label, run) for label, run in zip(labels, runs, strict=True)]


def _require_a_shared_metric(ranking: Ranking) -> None:
    if not any(all(metric.by_side) for metric in ranking.metrics):
        raise BenchError(
            "The sides have no metric in common. Give them the same names, or add --time."
        )


def run_sides(
    commands: Sequence[str], revisions: Sequence[str], options: Options, context: Context
) -> RankingResult:
    """Run the sides in turn, and save their ranking outside the history."""
    if not options.output.no_save:
        context.folder.check_writable()
    plan = planned_sides(commands, revisions, options.benchmark, context)
    baseline = _rules(context)
    context = context.following(baseline)
    for side in plan:
        context.secrets.learn(side.benchmark.command)
    labels = [context.secrets.mask_command(side.label) for side in plan]
    run = begin_run(plan[-1].benchmark.command, context)
    run = replace(run, counted=bool(options.benchmark.count))
    if code := plan[-1].code:
        about = About(snapshot=code.source.snapshot or "")
        run = replace(run, commit=code.source.commit, dirty=bool(about.snapshot), about=about)
        run = replace(run, branch=None, tag=None, committed=None)

    def ranking_of(runs: Sequence[Run]) -> Ranking:
        measured_sides = _measured_sides(labels, runs)
        return rank(measured_sides, baseline, _threshold(options.gate.threshold), is_paired=True)

    comparison = None
    with ready(plan, context) as (sides, doubts):
        if len(sides) == 2:
            run = run.with_evidence(method="pairs", doubts=tuple(doubts))
            comparison = _in_pairs(run, sides, baseline, options, context)
            ranking = ranking_of([_side_a(comparison.run), comparison.run])
        else:
            ranking = measure_until_ranked(sides, ranking_of, Budget(options.gate.budget), context)
            ranking = context.secrets.masked(ranking._replace(doubts=doubts))
            _require_a_shared_metric(ranking)

    ranked = RankingResult(ranking, comparison)
    if options.output.no_save:
        return ranked
    typed = [context.secrets.mask_command(side.benchmark.command) for side in plan]
    judgement = judgement_of(comparison, baseline) if comparison else None
    note = ranking_note(ranked, context.secrets.masked(run), typed, judgement, context.place)
    return ranked._replace(note=save_comparison(Draft(*note), "ab", context))


def _in_pairs(
    run: Run, sides: Sequence[Side], baseline: Baseline | None, options: Options, context: Context
) -> Comparison:
    """Judge the second of two sides against the first."""

    def judge(so_far: Run) -> Comparison:
        return judge_run(so_far, baseline, options.gate.threshold)

    budget = Budget(options.gate.budget)
    pairs = Pairs(run, sides[:1], sides[1], context.watching(), budget=budget, may_narrow=False)
    run = pairs.measure(judge)
    run = run.with_evidence(is_fixed_time=bool(harness_of(run.metrics)))
    return without_unmoved(judge(context.secrets.masked(run)))


def _side_a(paired: Run) -> Run:
    assert paired.reference is not None
    return Run(paired.reference.metrics).with_evidence(runs=paired.evidence.runs)


def rank_saved(
    references: Sequence[str], threshold: Decimal | None, context: Context
) -> RankingResult:
    """Rank saved runs. Of two, the second is also judged against the first."""
    baseline = _rules(context)
    runs = [named_run(reference, context).without_pairs() for reference in references]
    if baseline and baseline.former_names:
        runs = [under_present_names(run, baseline) for run in runs]
    ranking = rank(
        _measured_sides(references, runs), baseline, _threshold(threshold), is_paired=False
    )
    if len(runs) == 2:
        return RankingResult(
            ranking, compare_saved(references[1], references[0], threshold, context)
        )
    _require_a_shared_metric(ranking)
    return RankingResult(ranking)
