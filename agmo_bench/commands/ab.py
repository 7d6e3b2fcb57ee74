"""Rank several sides: those that `ab` runs in turn, or saved runs that are given to `compare`."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.commands.ab_sides import PlannedSide, plan_sides, prepare_sides
from agmo_bench.commands.compare import compare_saved, find_run
from agmo_bench.commands.judge import drop_unjudged_numbers, judge_run, judgement_of, load_baseline
from agmo_bench.commands.provenance import begin_run
from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.judge.ranking import MeasuredSide, Ranking, RankingResult, rank
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.loop import Budget
from agmo_bench.measure.pairs import Pairs
from agmo_bench.measure.ranking import measure_until_ranked
from agmo_bench.measure.side import Side
from agmo_bench.model import DEFAULT_THRESHOLD, About, Baseline, Comparison, Run
from agmo_bench.rows.renames import under_present_names
from agmo_bench.settings.options import Options
from agmo_bench.vault.format.comparisons import ranking_note


def run_sides(
    commands: Sequence[str], revisions: Sequence[str], options: Options, context: Context
) -> RankingResult:
    """Run the sides in turn, and save their ranking outside the history.

    Of two sides, the second is also judged against the first.
    """
    if not options.output.no_save:
        context.folder.check_writable()
    plan = plan_sides(commands, revisions, options.benchmark, context)
    baseline = _load_rules(context)
    context = context.following(baseline)
    for side in plan:
        context.secrets.learn(side.benchmark.command)
    labels = [context.secrets.mask_command(side.label) for side in plan]
    run = _describe_run(plan[-1], options, context)

    def rank_runs(runs: Sequence[Run]) -> Ranking:
        return _rank(labels, runs, baseline, options.gate.threshold, is_paired=True)

    comparison = None
    with prepare_sides(plan, context) as (sides, doubts):
        if len(sides) == 2:
            run = run.with_evidence(method="pairs", doubts=tuple(doubts))
            comparison = _compare_two_sides(run, sides, baseline, options, context)
            ranking = rank_runs([_first_side_of(comparison.run), comparison.run])
        else:
            ranking = measure_until_ranked(sides, rank_runs, Budget(options.gate.budget), context)
            ranking = context.secrets.mask_record(ranking._replace(doubts=doubts))
            _require_a_shared_metric(ranking)

    result = RankingResult(ranking, comparison)
    if options.output.no_save:
        return result
    run = context.secrets.mask_record(run)
    masked_commands = [context.secrets.mask_command(side.benchmark.command) for side in plan]
    judgement = judgement_of(comparison, baseline) if comparison else None
    text, attachments = ranking_note(result, run, masked_commands, judgement, context.place)
    return result._replace(note=save_comparison(Draft(text, attachments), "ab", context))


def rank_saved(
    references: Sequence[str], threshold: Decimal | None, context: Context
) -> RankingResult:
    """Rank saved runs. Of two, the second is also judged against the first."""
    baseline = _load_rules(context)
    runs = [find_run(reference, context).without_pairs() for reference in references]
    if baseline and baseline.former_names:
        runs = [under_present_names(run, baseline) for run in runs]
    ranking = _rank(references, runs, baseline, threshold, is_paired=False)
    if len(runs) == 2:
        first, second = references
        return RankingResult(ranking, compare_saved(second, first, threshold, context))
    _require_a_shared_metric(ranking)
    return RankingResult(ranking)


def _load_rules(context: Context) -> Baseline | None:
    """Load the baseline for the rules of its rows. A ranking does not use its values."""
    baseline = load_baseline(context.folder)
    if isinstance(baseline, NoteError):
        context.warn(f"The baseline's Better and Threshold settings were not used. {baseline}")
        return None
    return baseline


def _describe_run(side: PlannedSide, options: Options, context: Context) -> Run:
    """Return a run without metrics, which records one side's command and code."""
    run = begin_run(side.benchmark.command, context)
    run = replace(run, counted=bool(options.benchmark.count))
    if side.code is None:
        return run
    source = side.code.source
    return replace(
        run,
        commit=source.commit,
        dirty=bool(source.snapshot),
        about=About(snapshot=source.snapshot or ""),
        branch=None,
        tag=None,
        committed=None,
    )


def _compare_two_sides(
    run: Run, sides: Sequence[Side], baseline: Baseline | None, options: Options, context: Context
) -> Comparison:
    """Measure two sides in pairs, and judge the second against the first."""

    def judge(run_so_far: Run) -> Comparison:
        return judge_run(run_so_far, baseline, options.gate.threshold)

    first, second = sides
    budget = Budget(options.gate.budget)
    pairs = Pairs(run, [first], second, context.watching(), budget=budget, may_narrow=False)
    run = pairs.measure(judge)
    run = run.with_evidence(is_fixed_time=bool(harness_of(run.metrics)))
    return drop_unjudged_numbers(judge(context.secrets.mask_record(run)))


def _first_side_of(paired: Run) -> Run:
    """Return the other side of a paired run, as a run of its own."""
    assert paired.reference is not None
    return Run(paired.reference.metrics).with_evidence(runs=paired.evidence.runs)


def _rank(
    labels: Sequence[str],
    runs: Sequence[Run],
    baseline: Baseline | None,
    threshold: Decimal | None,
    is_paired: bool,
) -> Ranking:
    if threshold is None:
        threshold = DEFAULT_THRESHOLD
    sides = [MeasuredSide(label, run) for label, run in zip(labels, runs, strict=True)]
    return rank(sides, baseline, threshold, is_paired=is_paired)


def _require_a_shared_metric(ranking: Ranking) -> None:
    if not any(all(metric.by_side) for metric in ranking.metrics):
        raise BenchError(
            "The sides have no metric in common. Give them the same names, or add --time."
        )
