"""What `suite analyze` says, in a terminal, a note and JSON."""

from datetime import datetime

from agmo_bench.render.escape import inline
from agmo_bench.render.figures import NOTHING, counted
from agmo_bench.render.json_report import SCHEMA, Document
from agmo_bench.render.note import BENCH_FORMAT, stamp
from agmo_bench.render.properties import Value, frontmatter_block
from agmo_bench.render.templates import fill
from agmo_bench.render.trends import sparkline
from agmo_bench.settings import Place
from agmo_bench.suites.analysis import Analysis, Contrast, deviation
from agmo_bench.suites.reports.layout import Section, plain_figure, points, share
from agmo_bench.suites.reports.sections import KEY_COLUMNS, key_figures
from agmo_bench.suites.scores import VariantResult


def _spread(figure: float | None) -> str:
    return plain_figure(None if figure is None else figure * 100)


def _graded(variant: VariantResult) -> int:
    return sum(trial.grade is not None for trial in variant.trials)


def _contrast_row(contrast: Contrast) -> list[str]:
    gap, interval, _ = contrast.difference
    return [
        f"{contrast.better} against {contrast.worse}",
        points(gap),
        " to ".join(map(points, interval)) if interval else NOTHING,
        str(contrast.cases),
        plain_figure(contrast.p_value, 3),
        "yes" if contrast.is_significant else "no" if interval else "too few cases",
    ]


def _sections(analysis: Analysis) -> dict[str, Section]:
    variants = analysis.variants
    names = [variant.name for variant in variants]
    raters = {"judge": [variant.table("ratings") for variant in variants], "people": list(analysis.people.values())}
    trends = {name: [score for _, score in analysis.trend(name)] for name in names}
    return {
        "Variants": Section(
            ("Variant", "Score", "SD of trials", "SD of runs", "Graded", *KEY_COLUMNS),
            [
                [one.name, share(one.score()), _spread(analysis.trial_deviation(one)), _spread(analysis.run_deviation(one)),
                 f"{_graded(one)} of {len(one.trials)}", *key_figures(one)]
                for one in variants
            ],
        ),
        "Ratings": Section(
            ("Rating (1-5)", "By", *names),
            [
                [rating, rater, *(plain_figure(table.get(rating)) for table in tables)]
                for rater, tables in raters.items()
                for rating in dict.fromkeys(name for table in tables for name in table)
            ],
            [f"{remark.variant} on {remark.case}: {remark.text}" for remark in analysis.remarks],
        ),
        "Categories": Section(
            ("Category", *names, "Best"),
            [[name, *(share(one.score(name)) for one in variants), ", ".join(best)] for name, (best, _) in analysis.best.items()],
        ),
        "Differences": Section(
            ("Variants", "Points", "95% interval", "Cases", "Adjusted p", "Significant"), list(map(_contrast_row, analysis.contrasts))
        ),
        "Flaky cases": Section(
            ("Case", "Variant", "Passed", "SD"),
            [
                [case.tag.name, name, f"{case.passes} of {len(case.grades)}", _spread(deviation([grade.score for grade in case.grades]))]
                for name, case in analysis.flaky
            ],
            [] if analysis.flaky else ["None: no case both passed and failed under one variant."],
        ),
        "Trend": Section(
            ("Variant", "Runs", "First", "Latest", "Points", "Trend"),
            [
                [name, str(len(scores)), share(scores[0]), share(scores[-1]), points((scores[-1] - scores[0]) * 100), sparkline(scores, 20)]
                for name, scores in trends.items()
                if len(scores) > 1
            ],
        ),
    }  # fmt: skip


def _scope(analysis: Analysis) -> str:
    trials = sum(len(variant.trials) for variant in analysis.variants)
    days = dict.fromkeys(stored.run.date or "" for stored in (analysis.runs[0], analysis.runs[-1]))
    return f"{counted(trials, 'trial')} from {counted(len(analysis.runs), 'run')}, {' to '.join(days)}."


def analysis_report(analysis: Analysis) -> str:
    return "\n\n".join(
        filter(None, [_scope(analysis), *(part.terminal(title) for title, part in _sections(analysis).items())])
    )


def analysis_note(analysis: Analysis, place: Place, made: datetime) -> str:
    properties: dict[str, Value] = {
        "date": made.date(),
        "project": place.project,
        "type": "benchmark-analysis",
        "bench_format": BENCH_FORMAT,
    }
    parts = {title.split()[0].lower(): part.markdown() for title, part in _sections(analysis).items()}
    head = {
        "suite": inline(place.name or ""),
        "date": str(made.date()),
        "project": place.project,
        "scope": _scope(analysis),
    }
    return frontmatter_block(properties) + fill("suite-analysis.md", **head, **parts)


def analysis_document(analysis: Analysis, place: Place, note: str | None, warnings: list[str]) -> Document:
    def figures(variant: VariantResult) -> Document:
        return {
            "score": variant.score(),
            "sd_of_trials": analysis.trial_deviation(variant),
            "sd_of_runs": analysis.run_deviation(variant),
            "trials": len(variant.trials),
            "graded": _graded(variant),
            **{
                figure: variant.graded_figure(figure)
                for figure in ("detection_rate", "weighted_rate", "false_positives")
            },
            "ratings": variant.table("ratings"),
            "people_ratings": analysis.people[variant.name],
            "trend": [
                {"note": str(run.path), "started": run.started and stamp(run.started), "score": score}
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
        "remarks": [remark._asdict() for remark in analysis.remarks],
    }  # fmt: skip
