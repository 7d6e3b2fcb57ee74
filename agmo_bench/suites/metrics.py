"""A suite's results as ordinary metrics, each with all that is needed to judge its note again."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from agmo_bench.judge.cases import ALL, NONE, mean_score
from agmo_bench.judge.luck import noise_in_history
from agmo_bench.model import Basis, CaseScore, Metric, Rule, Run
from agmo_bench.shell import words_in
from agmo_bench.suites.model import Endpoint, Suite, fingerprint
from agmo_bench.suites.scores import CaseResult, VariantResult, categories_of
from agmo_bench.suites.workspace import contents_of

_IN_THE_SUITE = re.compile(r"\{suite\}/([^;|&<>()]+)")
# Any other file that a command names may be one that it writes, such as a log.
_SCRIPTS_AND_PROMPTS = (".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".md", ".prompt")


def _decimal(figure: float, places: int) -> Decimal:
    return Decimal(f"{figure:.{places}f}").normalize()


def _percent(share: float) -> Decimal:
    return _decimal(share * 100, 6)


def _version(suite: Suite, command: str | Endpoint, *more: str) -> str:
    """Of a command, with the scripts and prompts of the suite that it names."""
    if isinstance(command, Endpoint):
        return fingerprint(command._replace(key_env=None), *more)
    words = words_in(command)
    named = {name: suite.path / name for word in words for name in _IN_THE_SUITE.findall(word)}
    files = {
        name: path
        for name, path in named.items()
        if os.access(path, os.R_OK) and path.is_file()
        if path.suffix in _SCRIPTS_AND_PROMPTS or os.access(path, os.X_OK)
    }
    return fingerprint(command, contents_of(files), *more)


def _score(case: CaseResult) -> CaseScore:
    score = None if case.score is None else _percent(case.score)
    return CaseScore(
        case.tag.name,
        case.tag.version,
        score,
        tuple(_percent(grade.score) for grade in case.grades),
    )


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
    def metric(words: str, cases: Sequence[CaseScore], basis: Basis) -> Metric:
        return Metric(
            f"{variant.name} {words}",
            mean_score(cases, basis),
            "%",
            "higher",
            cases=tuple(cases),
            basis=basis,
        )

    written = {case.name: case for case in suite.cases}

    def each(figure: Callable[[CaseResult], CaseScore]) -> list[CaseScore]:
        return list(map(figure, variant.cases.values()))

    if variant.score() is not None:
        rubrics = {
            name: fingerprint(case.rubric) if case.rubric else "" for name, case in written.items()
        }
        yield metric(
            "score",
            [_score(case)._replace(rubric=rubrics[case.tag.name]) for case in variant.scored()],
            basis,
        )
    for category in categories_of([variant]):
        # A case with no grade is named once, under the variant's score.
        if cases := [_score(case) for case in variant.scored(category) if case.grades]:
            yield metric(f"{category} score", cases, basis._replace(measure="category"))
    passing = [case._replace(bar=_percent(written[case.name].pass_at)) for case in each(_passing)]
    yield metric("pass rate", passing, basis._replace(measure="pass rate"))
    yield metric("completed", each(_completion), basis._replace(measure="completed", grading={}))


def _costs(variant: VariantResult) -> Iterator[Metric]:
    for word, figure, unit, places in (
        ("time", variant.seconds, "s", 3),
        ("input tokens", variant.behaviour("input_tokens"), "", 0),
        ("output tokens", variant.behaviour("output_tokens"), "", 0),
        ("cost", variant.behaviour("cost_usd"), "USD", 6),
    ):
        if figure is not None:
            yield Metric(f"{variant.name} {word}", _decimal(figure, places), unit, "lower")


def with_scores(run: Run, suite: Suite, variants: Sequence[VariantResult], is_whole: bool) -> Run:
    """Time, tokens and cost are tracked, and not judged."""
    grading = (
        {"judge": _version(suite, suite.judge), "criteria": fingerprint(suite.criteria)}
        if suite.judge
        else {}
    )
    scores: list[Metric] = []
    for variant in variants:
        version = _version(
            suite, suite.variants.get(variant.name, ""), variant.trials[-1].variant_version
        )
        scores += _judged(
            suite, variant, Basis(variant.name, "score", version, grading, is_part=not is_whole)
        )
    costs = [cost for variant in variants for cost in _costs(variant)]
    return replace(
        run, metrics=(*scores, *costs), rules={cost.name: Rule(threshold="off") for cost in costs}
    )


def with_earlier_noise(run: Run, earlier: Sequence[Run]) -> Run:
    """It is saved with the run, so that the verdict stays the same whatever becomes of those notes."""

    def informed(metric: Metric) -> Metric:
        if not metric.basis:
            return metric
        before = [other for one in earlier for other in one.metrics if other.name == metric.name]
        return replace(
            metric, basis=metric.basis._replace(earlier=noise_in_history(metric, before))
        )

    return replace(run, metrics=tuple(map(informed, run.metrics)))
