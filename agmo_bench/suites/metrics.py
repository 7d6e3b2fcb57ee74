"""A suite's results as ordinary metrics, each with all that is needed to judge its note again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from operator import attrgetter
from statistics import fmean

from agmo_bench.judge.cases import ALL, NONE, mean_score
from agmo_bench.model import Basis, CaseScore, Measure, Metric, Rule, Run
from agmo_bench.suites.inputs import read_in
from agmo_bench.suites.model import Endpoint, Grade, Inputs, Suite, fingerprint
from agmo_bench.suites.scores import CaseResult, VariantResult, categories_of


def _decimal(figure: float, places: int) -> Decimal:
    return Decimal(f"{figure:.{places}f}").normalize()


def _percent(share: float) -> Decimal:
    return _decimal(share * 100, 6)


def _version(command: str | Endpoint, inputs: Inputs, *more: str) -> str:
    """Make a fingerprint of a command with the files that it depends on."""
    if isinstance(command, Endpoint):
        return fingerprint(command._replace(key_env=None), *more)
    return fingerprint(command, inputs, *more)


def grading_of(suite: Suite, variants: Sequence[VariantResult], judges: Inputs) -> dict[str, str]:
    """Make a fingerprint of each part of the grading. `judges` are the judge's own files."""
    used = read_in([trial.grader_inputs for variant in variants for trial in variant.trials])
    grading = {}
    if suite.judge:
        grading["judge"] = _version(suite.judge, {n: one for n, one in used.items() if n in judges})
        grading["criteria"] = fingerprint(suite.criteria)
    return grading | {f"file {name}": one[:10] for name, one in used.items() if name not in judges}


def _by_grades(case: CaseResult, figure: Callable[[Grade], float | None]) -> CaseScore:
    figures = [one for one in map(figure, case.grades) if one is not None]
    score = _percent(fmean(figures)) if figures else None
    return CaseScore(case.tag.name, case.tag.version, score, tuple(map(_percent, figures)))


def _passing(case: CaseResult) -> CaseScore:
    trials = tuple(ALL if trial.outcome == "passed" else NONE for trial in case.trials)
    return CaseScore(
        case.tag.name, case.tag.version, ALL if case.outcome == "passed" else NONE, trials
    )


def _completion(case: CaseResult) -> CaseScore:
    trials = tuple(ALL if trial.grade else NONE for trial in case.trials)
    return CaseScore(
        case.tag.name, case.tag.version, _percent(len(case.grades) / len(trials)), trials
    )


def _judged(suite: Suite, variant: VariantResult, basis: Basis) -> Iterator[Metric]:
    def metric(words: str, cases: Sequence[CaseScore], measure: Measure) -> Metric:
        grading = {} if measure == "completed" else basis.grading
        own = basis._replace(measure=measure, grading=grading)
        name = f"{variant.name} {words}"
        return Metric(name, mean_score(cases, own), "%", "higher", cases=tuple(cases), basis=own)

    def graded_on(figure: str, category: str | None = None) -> list[CaseScore]:
        cases = [_by_grades(case, attrgetter(figure)) for case in variant.scored(category)]
        return [case for case in cases if case.score is not None]

    # A case with no grade is named once, under the variant's score.
    if variant.score() is not None:
        scores = [_by_grades(case, attrgetter("score")) for case in variant.scored()]
        yield metric("score", scores, "score")
    for category in categories_of([variant]):
        if cases := graded_on("score", category):
            yield metric(f"{category} score", cases, "category")
    bars = {case.name: _percent(case.pass_at) for case in suite.cases}
    passing = [_passing(case)._replace(bar=bars[name]) for name, case in variant.cases.items()]
    yield metric("pass rate", passing, "pass rate")
    yield metric("completed", list(map(_completion, variant.cases.values())), "completed")
    # Without a judge, detection is part of the score.
    if suite.judge and (cases := graded_on("weighted_rate")):
        yield metric("detection", cases, "detection")
    if cases := graded_on("precision"):
        yield metric("precision", cases, "precision")


def _costs(variant: VariantResult) -> Iterator[Metric]:
    for word, figure, unit, places in (
        ("time", variant.seconds, "s", 3),
        ("input tokens", variant.behaviour("input_tokens"), "", 0),
        ("output tokens", variant.behaviour("output_tokens"), "", 0),
        ("cost", variant.behaviour("cost_usd"), "USD", 6),
    ):
        if figure is not None:
            yield Metric(f"{variant.name} {word}", _decimal(figure, places), unit, "lower")


def with_scores(
    run: Run,
    suite: Suite,
    variants: Sequence[VariantResult],
    grading: Mapping[str, str],
    is_whole: bool,
) -> Run:
    """Give a run its metrics. Time, tokens and cost are tracked, and not judged."""
    scores: list[Metric] = []
    for variant in variants:
        inputs = read_in([trial.inputs for trial in variant.trials])
        command = suite.variants.get(variant.name, "")
        version = _version(command, inputs, variant.trials[-1].variant_version)
        basis = Basis(variant.name, "score", version, grading, is_part=not is_whole)
        scores += _judged(suite, variant, basis)
    costs = [cost for variant in variants for cost in _costs(variant)]
    rules = {cost.name: Rule(threshold="off") for cost in costs}
    return replace(run, metrics=(*scores, *costs), rules=rules)
