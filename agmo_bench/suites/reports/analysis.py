"""The tables and the note of `suite analyze`."""

from collections.abc import Mapping
from datetime import datetime

from agmo_bench.report.escape import inline
from agmo_bench.report.formatting import (
    NOTHING,
    format_figure,
    format_points,
    format_share,
    pluralised,
)
from agmo_bench.report.obsidian import section_markdown
from agmo_bench.report.sections import Section, fitted_table
from agmo_bench.report.slots import PropertyValue
from agmo_bench.report.templates import fill_template
from agmo_bench.report.trends import sparkline
from agmo_bench.settings.place import Place
from agmo_bench.suites.reports.sections import answer_key_columns
from agmo_bench.suites.results.analysis import Analysis, Contrast, standard_deviation
from agmo_bench.suites.results.scores import all_keys
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import frontmatter_block


def analysis_sections(analysis: Analysis) -> dict[str, Section]:
    """Return the tables, by their placeholders in the note's template."""
    return {
        "variants": _variants_section(analysis),
        "ratings": _ratings_section(analysis),
        "agreement": _agreement_section(analysis),
        "categories": _categories_section(analysis),
        "differences": _differences_section(analysis),
        "flaky": _flaky_section(analysis),
        "trend": _trend_section(analysis),
    }


def _deviation_in_points(deviation: float | None) -> str:
    return format_figure(None if deviation is None else deviation * 100)


def _variants_section(analysis: Analysis) -> Section:
    key_columns = answer_key_columns(analysis.variants)
    rows = []
    for index, variant in enumerate(analysis.variants):
        row = [
            variant.name,
            format_share(variant.score()),
            _deviation_in_points(analysis.trial_deviation(variant)),
            _deviation_in_points(analysis.run_deviation(variant)),
            f"{variant.graded_count} of {len(variant.trials)}",
        ]
        rows.append(row + [cells[index] for cells in key_columns.values()])
    header = ("Variant", "Score", "SD of trials", "SD of runs", "Graded", *key_columns)
    return fitted_table(header, rows, title="Variants")


def _ratings_section(analysis: Analysis) -> Section:
    names = [variant.name for variant in analysis.variants]
    tables_by_rater = {
        "judge": [variant.ratings for variant in analysis.variants],
        "people": [analysis.people_ratings[name] for name in names],
    }
    rows = []
    for rater, tables in tables_by_rater.items():
        for rating in all_keys(tables):
            cells = [format_figure(table.get(rating)) for table in tables]
            rows.append([rating, rater, *cells])
    remarks = [f"{remark.variant} on {remark.case}: {remark.text}" for remark in analysis.remarks]
    return fitted_table(("Rating (1-5)", "By", *names), rows, remarks, title="Ratings")


def _agreement_section(analysis: Analysis) -> Section:
    rows = []
    for rating, agreement in analysis.agreements.items():
        row = [
            rating,
            str(agreement.answers),
            format_share(agreement.same),
            format_share(agreement.within_one),
            format_points(agreement.judge_higher_by),
        ]
        rows.append(row)
    header = ("Rating", "Answers", "The same", "Within 1", "Judge minus people")
    return fitted_table(header, rows, title="The judge beside people")


def _categories_section(analysis: Analysis) -> Section:
    rows = []
    for category, (best, _) in analysis.best_by_category.items():
        scores = [format_share(variant.score(category)) for variant in analysis.variants]
        rows.append([category, *scores, ", ".join(best)])
    names = [variant.name for variant in analysis.variants]
    return fitted_table(("Category", *names, "Best"), rows, title="Categories")


def _contrast_row(contrast: Contrast) -> list[str]:
    interval_text = NOTHING
    significant = "too few cases"
    if interval := contrast.difference.interval:
        interval_text = f"{format_points(interval[0])} to {format_points(interval[1])}"
        significant = "yes" if contrast.is_significant else "no"
    return [
        f"{contrast.better} against {contrast.worse}",
        format_points(contrast.difference.mean),
        interval_text,
        str(contrast.case_count),
        format_figure(contrast.p_value, 3),
        significant,
    ]


def _differences_section(analysis: Analysis) -> Section:
    header = ("Variants", "Points", "95% interval", "Cases", "Adjusted p", "Significant")
    rows = [_contrast_row(contrast) for contrast in analysis.contrasts]
    return fitted_table(header, rows, title="Differences")


def _flaky_section(analysis: Analysis) -> Section:
    rows = []
    for variant, case in analysis.flaky_cases:
        passed = f"{case.pass_count} of {len(case.grades)}"
        deviation = standard_deviation([grade.score for grade in case.grades])
        rows.append([case.tag.name, variant, passed, _deviation_in_points(deviation)])
    lines = [] if rows else ["None: no case both passed and failed under one variant."]
    return fitted_table(("Case", "Variant", "Passed", "SD"), rows, lines, title="Flaky cases")


def _trend_section(analysis: Analysis) -> Section:
    rows = []
    for variant in analysis.variants:
        scores = analysis.run_scores(variant)
        if len(scores) < 2:
            continue
        row = [
            variant.name,
            str(len(scores)),
            format_share(scores[0]),
            format_share(scores[-1]),
            format_points((scores[-1] - scores[0]) * 100),
            sparkline(scores, 20),
        ]
        rows.append(row)
    return fitted_table(
        ("Variant", "Runs", "First", "Latest", "Points", "Trend"), rows, title="Trend"
    )


def describe_scope(analysis: Analysis) -> str:
    """Say how many trials and runs were pooled, and from which days."""
    trial_count = sum(len(variant.trials) for variant in analysis.variants)
    first_day = analysis.runs[0].run.date or ""
    last_day = analysis.runs[-1].run.date or ""
    period = first_day if first_day == last_day else f"{first_day} to {last_day}"
    return f"{pluralised(trial_count, 'trial')} from {pluralised(len(analysis.runs), 'run')}, {period}."


def analysis_note(scope: str, sections: Mapping[str, Section], place: Place, made: datetime) -> str:
    """Return the note that --save keeps."""
    properties: dict[str, PropertyValue] = {
        "date": made.date(),
        "project": place.project,
        "type": "benchmark-analysis",
        "bench_format": BENCH_FORMAT,
    }
    body = fill_template(
        "suite-analysis.md",
        suite=inline(place.name or ""),
        date=str(made.date()),
        project=place.project,
        scope=scope,
        **{key: section_markdown(section) for key, section in sections.items()},
    )
    return frontmatter_block(properties) + body
