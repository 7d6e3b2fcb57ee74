"""What `suite analyze` says."""

from collections.abc import Mapping
from datetime import datetime

from agmo_bench.report.escape import inline
from agmo_bench.report.figures import NOTHING, counted, plain_figure, points, share
from agmo_bench.report.obsidian import section_markdown
from agmo_bench.report.sections import Section, fitted
from agmo_bench.report.slots import PropertyValue
from agmo_bench.report.templates import fill
from agmo_bench.report.trends import sparkline
from agmo_bench.settings.place import Place
from agmo_bench.suites.analysis import Analysis, Contrast, deviation
from agmo_bench.suites.reports.sections import key_columns
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import frontmatter_block


def _spread(figure: float | None) -> str:
    return plain_figure(None if figure is None else figure * 100)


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


def analysis_sections(analysis: Analysis) -> dict[str, Section]:
    variants = analysis.variants
    names = [variant.name for variant in variants]
    keys = key_columns(variants)
    raters = {
        "judge": [variant.table("ratings") for variant in variants],
        "people": list(analysis.people.values()),
    }
    trends = {name: [score for _, score in analysis.trend(name)] for name in names}
    return {
        "variants": fitted(
            ("Variant", "Score", "SD of trials", "SD of runs", "Graded", *keys),
            [
                [one.name, share(one.score()), _spread(analysis.trial_deviation(one)), _spread(analysis.run_deviation(one)),
                 f"{one.graded} of {len(one.trials)}", *(column[index] for column in keys.values())]
                for index, one in enumerate(variants)
            ],
            title="Variants",
        ),
        "ratings": fitted(
            ("Rating (1-5)", "By", *names),
            [
                [rating, rater, *(plain_figure(table.get(rating)) for table in tables)]
                for rater, tables in raters.items()
                for rating in dict.fromkeys(name for table in tables for name in table)
            ],
            [f"{remark.variant} on {remark.case}: {remark.text}" for remark in analysis.remarks],
            title="Ratings",
        ),
        "agreement": fitted(
            ("Rating", "Answers", "The same", "Within 1", "Judge minus people"),
            [
                [name, str(one.answers), share(one.same), share(one.within_one), points(one.judge_higher_by)]
                for name, one in analysis.agreements.items()
            ],
            title="The judge beside people",
        ),
        "categories": fitted(
            ("Category", *names, "Best"),
            [[name, *(share(one.score(name)) for one in variants), ", ".join(best)] for name, (best, _) in analysis.best.items()],
            title="Categories",
        ),
        "differences": fitted(
            ("Variants", "Points", "95% interval", "Cases", "Adjusted p", "Significant"), list(map(_contrast_row, analysis.contrasts)),
            title="Differences",
        ),
        "flaky": fitted(
            ("Case", "Variant", "Passed", "SD"),
            [
                [case.tag.name, name, f"{case.passes} of {len(case.grades)}", _spread(deviation([grade.score for grade in case.grades]))]
                for name, case in analysis.flaky
            ],
            [] if analysis.flaky else ["None: no case both passed and failed under one variant."],
            title="Flaky cases",
        ),
        "trend": fitted(
            ("Variant", "Runs", "First", "Latest", "Points", "Trend"),
            [
                [name, str(len(scores)), share(scores[0]), share(scores[-1]), points((scores[-1] - scores[0]) * 100), sparkline(scores, 20)]
                for name, scores in trends.items()
                if len(scores) > 1
            ],
            title="Trend",
        ),
    }  # fmt: skip


def scope_of(analysis: Analysis) -> str:
    trials = sum(len(variant.trials) for variant in analysis.variants)
    days = dict.fromkeys(stored.run.date or "" for stored in (analysis.runs[0], analysis.runs[-1]))
    return f"{counted(trials, 'trial')} from {counted(len(analysis.runs), 'run')}, {' to '.join(days)}."


def analysis_note(scope: str, sections: Mapping[str, Section], place: Place, made: datetime) -> str:
    properties: dict[str, PropertyValue] = {
        "date": made.date(),
        "project": place.project,
        "type": "benchmark-analysis",
        "bench_format": BENCH_FORMAT,
    }
    return frontmatter_block(properties) + fill(
        "suite-analysis.md",
        suite=inline(place.name or ""),
        date=str(made.date()),
        project=place.project,
        scope=scope,
        **{key: section_markdown(section) for key, section in sections.items()},
    )
