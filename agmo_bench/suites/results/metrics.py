"""Turn a suite's scores into ordinary metrics, which hold enough to judge a saved run again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from statistics import fmean

from agmo_bench.judge.cases import FULL_SCORE, ZERO_SCORE, mean_score
from agmo_bench.model import CaseScore, Measure, Metric, Rule, Run, SuiteBasis
from agmo_bench.suites.inputs import latest_inputs
from agmo_bench.suites.model import Endpoint, FileDigests, Suite, fingerprint
from agmo_bench.suites.results.scores import CaseResult, GradeFigure, VariantResult, all_categories


def _to_decimal(value: float, places: int) -> Decimal:
    return Decimal(f"{value:.{places}f}").normalize()


def _to_percent(share: float) -> Decimal:
    return _to_decimal(share * 100, 6)


def _command_version(command: str | Endpoint, inputs: FileDigests, *extra: str) -> str:
    """Return a fingerprint of a command and the files that it depends on."""
    if isinstance(command, Endpoint):
        return fingerprint(command._replace(key_env=None), *extra)
    return fingerprint(command, inputs, *extra)


def grading_versions(
    suite: Suite, variants: Sequence[VariantResult], judge_files: FileDigests
) -> dict[str, str]:
    """Return a fingerprint of each part of the grading: judge, criteria and other files."""
    records = []
    for variant in variants:
        records += [trial.grader_inputs for trial in variant.trials]
    inputs = latest_inputs(records)

    versions = {}
    if suite.judge:
        judge_inputs = {name: digest for name, digest in inputs.items() if name in judge_files}
        versions["judge"] = _command_version(suite.judge, judge_inputs)
        versions["criteria"] = fingerprint(suite.criteria)
    for name, digest in inputs.items():
        if name not in judge_files:
            versions[f"file {name}"] = digest[:10]
    return versions


def _figure_score(case: CaseResult, figure: GradeFigure) -> CaseScore:
    """Score a case by one figure of its grades."""
    values = [value for value in case.grade_figures(figure) if value is not None]
    score = _to_percent(fmean(values)) if values else None
    trials = tuple(_to_percent(value) for value in values)
    return CaseScore(case.tag.name, case.tag.version, score, trials)


def _pass_score(case: CaseResult, pass_at: float) -> CaseScore:
    """Score a case, and each of its trials, by whether it passed."""
    score = FULL_SCORE if case.outcome == "passed" else ZERO_SCORE
    trials = tuple(FULL_SCORE if trial.outcome == "passed" else ZERO_SCORE for trial in case.trials)
    return CaseScore(case.tag.name, case.tag.version, score, trials, bar=_to_percent(pass_at))


def _completion_score(case: CaseResult) -> CaseScore:
    """Score a case by the share of its trials that got a grade."""
    trials = tuple(FULL_SCORE if trial.grade else ZERO_SCORE for trial in case.trials)
    score = _to_percent(len(case.grades) / len(trials))
    return CaseScore(case.tag.name, case.tag.version, score, trials)


def _score_metrics(suite: Suite, variant: VariantResult, basis: SuiteBasis) -> Iterator[Metric]:
    """Yield a variant's metrics that are judged against the baseline."""

    def metric(suffix: str, cases: Sequence[CaseScore], measure: Measure) -> Metric:
        grading = {} if measure == "completed" else basis.grading
        own_basis = basis._replace(measure=measure, grading=grading)
        value = mean_score(cases, own_basis)
        name = f"{variant.name} {suffix}"
        return Metric(name, value, "%", "higher", cases=tuple(cases), basis=own_basis)

    def cases_with(figure: GradeFigure, category: str | None = None) -> list[CaseScore]:
        cases = [_figure_score(case, figure) for case in variant.scored_cases(category)]
        return [case for case in cases if case.score is not None]

    # A case with no grade is listed only here, so that it is reported once.
    if variant.score() is not None:
        scores = [_figure_score(case, "score") for case in variant.scored_cases()]
        yield metric("score", scores, "score")
    for category in all_categories([variant]):
        if cases := cases_with("score", category):
            yield metric(f"{category} score", cases, "category")

    pass_at = {case.name: case.pass_at for case in suite.cases}
    passes = [_pass_score(case, pass_at[name]) for name, case in variant.cases.items()]
    yield metric("pass rate", passes, "pass rate")
    completions = [_completion_score(case) for case in variant.cases.values()]
    yield metric("completed", completions, "completed")

    detections = cases_with("weighted_rate")
    if detections and suite.judge:  # without a judge, detection is a part of the score
        yield metric("detection", detections, "detection")
    if precisions := cases_with("precision"):
        yield metric("precision", precisions, "precision")


def _cost_metrics(variant: VariantResult) -> Iterator[Metric]:
    for suffix, value, unit, places in (
        ("time", variant.seconds, "s", 3),
        ("input tokens", variant.transcript_mean("input_tokens"), "", 0),
        ("output tokens", variant.transcript_mean("output_tokens"), "", 0),
        ("cost", variant.transcript_mean("cost_usd"), "USD", 6),
    ):
        if value is not None:
            yield Metric(f"{variant.name} {suffix}", _to_decimal(value, places), unit, "lower")


def with_scores(
    run: Run,
    suite: Suite,
    variants: Sequence[VariantResult],
    grading: Mapping[str, str],
    is_whole: bool,
) -> Run:
    """Add the variants' metrics to a run. Time, tokens and cost are tracked but not judged."""
    scores: list[Metric] = []
    costs: list[Metric] = []
    for variant in variants:
        inputs = latest_inputs([trial.inputs for trial in variant.trials])
        command = suite.variants.get(variant.name, "")
        version = _command_version(command, inputs, variant.trials[-1].variant_version)
        basis = SuiteBasis(variant.name, "score", version, grading, is_part=not is_whole)
        scores += _score_metrics(suite, variant, basis)
        costs += _cost_metrics(variant)
    rules = {cost.name: Rule(threshold="off") for cost in costs}
    return replace(run, metrics=(*scores, *costs), rules=rules)
