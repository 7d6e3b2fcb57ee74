"""What `suite run` and `suite analyze` print with --json.

Fields may be added; none is renamed or removed.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from agmo_bench.judge.cases import newly_failed_cases
from agmo_bench.masking import Secrets
from agmo_bench.model import Run
from agmo_bench.report.formatting import format_timestamp, pluralised
from agmo_bench.report.json_report import SCHEMA, Document, comparison_document
from agmo_bench.settings.place import Place
from agmo_bench.suites.model import Suite, Trial
from agmo_bench.suites.planning import TrialJob, TrialPlan
from agmo_bench.suites.reports.recommendations import recommendations_section
from agmo_bench.suites.results.analysis import Analysis, Contrast
from agmo_bench.suites.results.scores import CaseResult, TranscriptFigure, VariantResult
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.suites.results.targets import TargetResult
from agmo_bench.suites.results.verdicts import VariantVerdict
from agmo_bench.suites.skills import count_uses
from agmo_bench.suites.store.trial_note import grade_lines


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _start_time(run: Run) -> str | None:
    return format_timestamp(run.started) if run.started else None


def _answer_key_figures(result: CaseResult | VariantResult) -> Document:
    return {
        "detection_rate": result.grade_mean("detection_rate"),
        "weighted_rate": result.grade_mean("weighted_rate"),
        "false_positives": result.grade_mean("false_positives"),
    }


def _case_details(case: CaseResult) -> str:
    parts = [f"{case.pass_count} of {pluralised(len(case.grades), 'graded trial')} passed"]
    for outcome in ("error", "ungraded"):
        count = sum(trial.outcome == outcome for trial in case.trials)
        if count:
            parts.append(f"{count} {outcome}")
    return ", ".join(parts)


def _case_behaviour(case: CaseResult) -> Document | None:
    if not any(trial.transcript for trial in case.graded_trials):
        return None
    figures = {figure: case.transcript_mean(figure) for figure in get_args(TranscriptFigure)}
    return {"tool_calls": case.tool_calls, **figures}


def _trial(trial: Trial) -> Document:
    score = trial.grade.score if trial.grade else None
    return {"note": str(trial.path), "outcome": trial.outcome, "score": score}


def _case(case: CaseResult) -> Document:
    evidence = []
    for trial in case.trials:
        evidence += grade_lines(trial)
    matched: list[str] = []
    for grade in case.grades:
        matched += grade.matched
    remarks = _distinct(grade.remarks for grade in case.grades if grade.remarks)
    return {
        "passed": case.outcome == "passed",
        "outcome": case.outcome,
        "score": case.score,
        "category": case.tag.category,
        "negative_control": case.tag.negative_control,
        "details": _case_details(case),
        "evidence": _distinct(evidence),
        "duration_ms": None if case.seconds is None else round(case.seconds * 1000),
        **_answer_key_figures(case),
        "matched": _distinct(matched),
        "criteria": case.criteria,
        "ratings": case.ratings,
        "remarks": "\n".join(remarks) or None,
        "behaviour": _case_behaviour(case),
        "trials": [_trial(trial) for trial in case.trials],
    }


def _variant(variant: VariantResult) -> Document:
    return {
        "tests": {name: _case(case) for name, case in variant.cases.items()},
        "summary": {
            "passed": variant.count_cases("passed"),
            "failed": variant.count_cases("failed"),
            "errors": variant.count_cases("error"),
            "ungraded": variant.count_cases("ungraded"),
            "total": len(variant.cases),
            "score": variant.score(),
        },
    }


def _verdict(verdict: VariantVerdict) -> Document:
    return {
        "verdict": verdict.decision,
        "delta_points": verdict.difference.mean,
        "interval": verdict.difference.interval,
        "uncertain": verdict.is_uncertain,
        "moved_controls": verdict.moved_controls,
    }


def _skill_uses(result: SuiteRun) -> Document:
    uses: Document = {}
    for variant in result.variants:
        if skills := result.skills[variant.name]:
            uses[variant.name] = {skill.name: count_uses(skill, variant.trials) for skill in skills}
    return uses


def _target(result: TargetResult) -> Document:
    return {
        "target": result.target.scope,
        "bar": result.target.bar,
        "variant": result.variant,
        "score": result.score,
        "score_at_worst": result.score_at_worst,
        "met": result.is_met,
    }


def suite_document(result: SuiteRun, place: Place, warnings: list[str]) -> Document:
    """Return the JSON of `suite run`: that of any run, and the suite's own results."""
    run = result.comparison.run
    verdicts = result.variant_verdicts
    return comparison_document(result.comparison, place, run.path, warnings) | {
        "suite": result.suite.name,
        "timestamp": _start_time(run),
        "partial": not result.is_whole,
        "variants": {variant.name: _variant(variant) for variant in result.variants},
        "newly_failed": newly_failed_cases(result.comparison),
        "verdicts": {verdict.variant.name: _verdict(verdict) for verdict in verdicts},
        "skills": _skill_uses(result),
        "recommendations": recommendations_section(result).lines,
        "targets": [_target(target) for target in result.targets],
    }


def _job(job: TrialJob) -> Document:
    return {
        "case": job.case.name,
        "variant": job.variant.name,
        "number": job.number,
        "stored": bool(job.stored),
    }


def plan_document(suite: Suite, plan: TrialPlan, secrets: Secrets, warnings: list[str]) -> Document:
    """Return the JSON of `suite run --dry-run`."""
    commands = {}
    for variant in plan.variants:
        commands[variant.name] = secrets.mask_command(suite.expand_command(variant.command))
    return {
        "schema": SCHEMA,
        "suite": suite.name,
        "warnings": warnings,
        "commands": commands,
        "trials": [_job(job) for job in plan.jobs],
        "reused": len(plan.reused),
        "most_trials": plan.max_trials,
    }


def _pooled_variant(variant: VariantResult, analysis: Analysis) -> Document:
    trend = [
        {"note": str(run.path), "started": _start_time(run), "score": score}
        for run, score in analysis.trends[variant.name]
    ]
    return {
        "score": variant.score(),
        "sd_of_trials": analysis.trial_deviation(variant),
        "sd_of_runs": analysis.run_deviation(variant),
        "trials": len(variant.trials),
        "graded": variant.graded_count,
        **_answer_key_figures(variant),
        "ratings": variant.ratings,
        "people_ratings": analysis.people_ratings[variant.name],
        "trend": trend,
    }


def _contrast(contrast: Contrast) -> Document:
    return {
        "variant": contrast.better,
        "against": contrast.worse,
        "delta_points": contrast.difference.mean,
        "interval": contrast.difference.interval,
        "cases": contrast.case_count,
        "p_value": contrast.p_value,
        "significant": contrast.is_significant,
    }


def _flaky_case(variant: str, case: CaseResult) -> Document:
    return {
        "case": case.tag.name,
        "variant": variant,
        "passed": case.pass_count,
        "graded": len(case.grades),
    }


def analysis_document(
    analysis: Analysis, place: Place, note: Path | None, warnings: list[str]
) -> Document:
    """Return the JSON of `suite analyze`."""
    variants = {variant.name: _pooled_variant(variant, analysis) for variant in analysis.variants}
    best = {
        category: {"variants": names, "score": score}
        for category, (names, score) in analysis.best_by_category.items()
    }
    return {
        "schema": SCHEMA,
        "suite": place.name,
        "note": str(note) if note else None,
        "warnings": warnings,
        "runs": len(analysis.runs),
        "variants": variants,
        "best": best,
        "differences": [_contrast(contrast) for contrast in analysis.contrasts],
        "flaky": [_flaky_case(variant, case) for variant, case in analysis.flaky_cases],
        "agreement": {name: figures._asdict() for name, figures in analysis.agreements.items()},
        "remarks": [remark._asdict() for remark in analysis.remarks],
    }
