"""What `suite run` and `suite analyze` print with --json.

Fields may be added; none is renamed or removed.
"""

from agmo_bench.judge.cases import newly_failed
from agmo_bench.masking import Secrets
from agmo_bench.report.figures import counted, timestamp
from agmo_bench.report.json_report import SCHEMA, Document, comparison_document
from agmo_bench.settings.place import Place
from agmo_bench.suites.analysis import Analysis
from agmo_bench.suites.evidence import evidence_lines
from agmo_bench.suites.model import Suite
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.planning import TrialPlan
from agmo_bench.suites.reports.recommendations import recommendations
from agmo_bench.suites.scores import BEHAVIOURS, CaseResult, VariantResult, means
from agmo_bench.suites.skills import uses_of


def _test(case: CaseResult) -> Document:
    others = [
        f"{count} {outcome}"
        for outcome in ("error", "ungraded")
        if (count := sum(t.outcome == outcome for t in case.trials))
    ]
    has_transcript = any(trial.transcript for trial in case.graded)
    return {
        "passed": case.outcome == "passed",
        "outcome": case.outcome,
        "score": case.score,
        "category": case.tag.category,
        "negative_control": case.tag.negative_control,
        "details": ", ".join(
            [f"{case.passes} of {counted(len(case.grades), 'graded trial')} passed", *others]
        ),
        "evidence": list(
            dict.fromkeys(line for trial in case.trials for line in evidence_lines(trial))
        ),
        "duration_ms": None if case.seconds is None else round(case.seconds * 1000),
        **{
            figure: case.of_grades(figure)
            for figure in ("detection_rate", "weighted_rate", "false_positives")
        },
        "matched": list(dict.fromkeys(id for grade in case.grades for id in grade.matched)),
        "criteria": means([grade.criteria for grade in case.grades]),
        "ratings": means([grade.ratings for grade in case.grades]),
        "remarks": "\n".join(dict.fromkeys(grade.remarks for grade in case.grades if grade.remarks))
        or None,
        "behaviour": {"tool_calls": case.tool_calls}
        | {figure: case.of_transcripts(figure) for figure in BEHAVIOURS}
        if has_transcript
        else None,
        "trials": [
            {
                "note": str(trial.path),
                "outcome": trial.outcome,
                "score": trial.grade and trial.grade.score,
            }
            for trial in case.trials
        ],
    }


def _variant(variant: VariantResult) -> Document:
    summary = {
        "passed": variant.count("passed"),
        "failed": variant.count("failed"),
        "errors": variant.count("error"),
        "ungraded": variant.count("ungraded"),
        "total": len(variant.cases),
        "score": variant.score(),
    }
    return {
        "tests": {name: _test(case) for name, case in variant.cases.items()},
        "summary": summary,
    }


def suite_document(result: SuiteRun, place: Place, warnings: list[str]) -> Document:
    run = result.comparison.run
    return comparison_document(result.comparison, place, run.path, warnings) | {
        "suite": result.suite.name,
        "timestamp": run.started and timestamp(run.started),
        "partial": not result.is_whole,
        "variants": {variant.name: _variant(variant) for variant in result.variants},
        "newly_failed": newly_failed(result.comparison),
        "verdicts": {
            advice.variant.name: {
                "verdict": advice.word,
                "delta_points": advice.difference.mean,
                "interval": advice.difference.interval,
                "uncertain": advice.is_uncertain,
                "moved_controls": advice.moved_controls,
            }
            for advice in result.advice
        },
        "skills": {
            variant.name: {skill.name: uses_of(skill, variant.trials) for skill in skills}
            for variant in result.variants
            if (skills := result.skills[variant.name])
        },
        "recommendations": recommendations(result).lines,
        "targets": [
            {
                "target": one.target.scope,
                "bar": one.target.bar,
                "variant": one.variant,
                "score": one.score,
                "score_at_worst": one.at_worst,
                "met": one.met,
            }
            for one in result.targets
        ],
    }


def plan_document(suite: Suite, plan: TrialPlan, secrets: Secrets, warnings: list[str]) -> Document:
    return {
        "schema": SCHEMA,
        "suite": suite.name,
        "warnings": warnings,
        "commands": {
            variant.name: secrets.mask_command(suite.expanded(variant.command))
            for variant in plan.variants
        },
        "trials": [
            {
                "case": job.case.name,
                "variant": job.variant.name,
                "number": job.number,
                "stored": bool(job.stored),
            }
            for job in plan.jobs
        ],
        "reused": len(plan.reused),
        "most_trials": plan.most_trials,
    }


def analysis_document(
    analysis: Analysis, place: Place, note: str | None, warnings: list[str]
) -> Document:
    def figures(variant: VariantResult) -> Document:
        return {
            "score": variant.score(),
            "sd_of_trials": analysis.trial_deviation(variant),
            "sd_of_runs": analysis.run_deviation(variant),
            "trials": len(variant.trials),
            "graded": variant.graded,
            **{
                figure: variant.graded_figure(figure)
                for figure in ("detection_rate", "weighted_rate", "false_positives")
            },
            "ratings": variant.table("ratings"),
            "people_ratings": analysis.people[variant.name],
            "trend": [
                {
                    "note": str(run.path),
                    "started": run.started and timestamp(run.started),
                    "score": score,
                }
                for run, score in analysis.trend(variant.name)
            ],
        }

    return {
        "schema": SCHEMA,
        "suite": place.name,
        "note": note,
        "warnings": warnings,
        "runs": len(analysis.runs),
        "variants": {variant.name: figures(variant) for variant in analysis.variants},
        "best": {category: {"variants": names, "score": score} for category, (names, score) in analysis.best.items()},
        "differences": [
            {"variant": one.better, "against": one.worse, "delta_points": one.difference.mean, "interval": one.difference.interval,
             "cases": one.cases, "p_value": one.p_value, "significant": one.is_significant}
            for one in analysis.contrasts
        ],
        "flaky": [{"case": case.tag.name, "variant": name, "passed": case.passes, "graded": len(case.grades)} for name, case in analysis.flaky],
        "agreement": {name: one._asdict() for name, one in analysis.agreements.items()},
        "remarks": [remark._asdict() for remark in analysis.remarks],
    }  # fmt: skip
