"""A suite's report, which is its run note."""

import hashlib
from collections.abc import Sequence

from agmo_bench.model import Judgement
from agmo_bench.render.escape import fenced, inline, link
from agmo_bench.render.note import cases_slot, results_table, run_properties
from agmo_bench.render.properties import Value, frontmatter_block
from agmo_bench.render.tables import markdown_table
from agmo_bench.render.templates import fill
from agmo_bench.render.verdict import verdict_properties, verdict_slots
from agmo_bench.settings import Place
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.reports import sections
from agmo_bench.suites.reports.chart import score_chart
from agmo_bench.suites.scores import Advice, CaseResult, tags_of

_CALLOUTS = {"USE": "success", "DON'T USE": "danger", "NEUTRAL": "info"}
_MARKS = {"passed": "✓", "failed": "✕", "error": "error", "ungraded": "ungraded"}
_PARTIAL = "> [!note] A part of the suite\n> It is kept outside the history, and compared only on what it ran."


def _callout(advice: Advice) -> str:
    line, warnings = sections.verdict_words(advice)
    title, _, rest = line.partition(f"{advice.word}, ")
    lines = [
        f"[!{_CALLOUTS[advice.word]}] {inline(title)}{advice.word}",
        inline(rest),
        *(f"⚠ {inline(text)}" for text in warnings),
    ]
    return "\n".join(f"> {text}" for text in lines)


def _trials(result: SuiteRun, place: Place, home: str) -> str:
    def links(case: CaseResult | None) -> str:
        found = [(trial, trial.path.relative_to(place.folder)) for trial in (case.trials if case else ()) if trial.path]
        texts = [
            link(home + path.with_suffix("").as_posix(), f"{trial.number}\u00a0{_MARKS[trial.outcome]}")
            for trial, path in found
        ]
        return ", ".join(texts).replace("|", "\\|")

    rows = [
        [inline(tag.name), *(links(one.cases.get(tag.name)) for one in result.variants)]
        for tag in tags_of(result.variants)
    ]
    return markdown_table(("Case", *(inline(variant.name) for variant in result.variants)), rows)


def suite_note(
    result: SuiteRun, judgement: Judgement, place: Place, warnings: Sequence[str]
) -> tuple[str, dict[str, bytes]]:
    """The note, and its chart by name."""
    comparison, run, home = result.comparison, result.comparison.run, "./" if result.is_whole else "../"
    chart = score_chart(result.variants, result.suite.control).encode()
    chart_name = f"scores-{hashlib.sha256(chart).hexdigest()[:12]}.svg"
    verdict, report = verdict_slots(comparison, judgement)
    properties: dict[str, Value] = (
        run_properties(run, place.project) | verdict_properties(comparison) | {"bench_ignore": False}
    )
    if not result.is_whole:
        properties["type"] = "benchmark-comparison"
    has_verdict = result.is_whole or comparison.baseline or comparison.error
    # Notes are synced between machines, so they hold no path of this one.
    caveats = [
        f"> ⚠ {inline(warning.replace(f'{result.suite.path}/', ''))}"
        for warning in warnings
        if str(place.vault) not in warning
    ]
    text = frontmatter_block(properties) + fill(
        "suite-run.md",
        suite=inline(result.suite.name),
        date=run.date or "",
        project=place.project,
        dashboard=link(f"{home}dashboard", "Dashboard"),
        partial="" if result.is_whole else _PARTIAL,
        baseline_verdict=verdict.text.replace("[[./", f"[[{home}") if has_verdict else "",
        remark=inline(run.remark or ""),
        verdicts="\n\n".join(map(_callout, result.advice)),
        overview=sections.overview(result).markdown(),
        warnings="\n".join(["> [!warning] Read the scores with care", *caveats]) if caveats else "",
        chart=f"![[{home}_attachments/{chart_name}]]",
        effects=sections.effects(result).markdown(),
        criteria=sections.criteria(result).markdown(),
        cases=sections.cases(result).markdown(),
        cases_record=cases_slot(run.metrics).text,
        negative_controls=sections.negative_controls(result).markdown(),
        targets=sections.targets(result).markdown(),
        checks=sections.checks(result).markdown(),
        behaviour=sections.behaviour(result).markdown(),
        results=results_table(run),
        report=report.text,
        trials=_trials(result, place, home),
        commands=fenced("\n".join(f"{variant.name} $ {variant.trials[-1].command}" for variant in result.variants)),
    )
    return text, {chart_name: chart}
