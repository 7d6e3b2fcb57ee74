"""Write a suite's report as its run note."""

import hashlib

from agmo_bench.commands.save import Draft
from agmo_bench.context import Context
from agmo_bench.masking import Secrets
from agmo_bench.model import Judgement
from agmo_bench.report.comparison import Report
from agmo_bench.report.escape import fenced, inline, link
from agmo_bench.report.formatting import pluralised
from agmo_bench.report.obsidian import callout_markdown, folded_callout, section_markdown
from agmo_bench.report.run_verdict import MAX_UNFOLDED_ROWS
from agmo_bench.report.sections import Callout
from agmo_bench.report.slots import join_slots
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill_template
from agmo_bench.report.verdict import verdict_properties, verdict_slots
from agmo_bench.settings.place import Place
from agmo_bench.suites.reports.answers import side_by_side
from agmo_bench.suites.reports.chart import score_chart
from agmo_bench.suites.reports.report import suite_report
from agmo_bench.suites.reports.sections import MAX_ROWS, OUTCOME_MARKS, left_out_lines
from agmo_bench.suites.results.scores import CaseResult
from agmo_bench.suites.results.suite_run import SuiteRun
from agmo_bench.vault.format.cases import cases_slot
from agmo_bench.vault.format.evidence import evidence_slot
from agmo_bench.vault.format.frontmatter import frontmatter_block
from agmo_bench.vault.format.record import with_new_record
from agmo_bench.vault.format.results import results_table
from agmo_bench.vault.format.run_note import run_properties

_MAX_CASES_WITH_ANSWERS = 50
_FOLDABLE_SECTIONS = ("checks", "behaviour")
_PARTIAL_RUN = Callout(
    "note",
    "A part of the suite",
    ["It is kept outside the history, and compared only on what it ran."],
)


def _folded_if_long(text: str, row_count: int) -> str:
    if row_count > MAX_UNFOLDED_ROWS:
        return folded_callout(pluralised(row_count, "row"), text)
    return text


def _left_out_paragraphs(case_count: int) -> list[str]:
    return [inline(line) for line in left_out_lines(case_count, "case")]


def _trial_links(case: CaseResult | None, place: Place, link_prefix: str) -> str:
    """Return a table's cell with a link to the note of each trial."""
    if case is None:
        return ""
    links = []
    for trial in case.trials:
        if trial.path:
            target = trial.path.relative_to(place.folder).with_suffix("").as_posix()
            label = f"{trial.number}\u00a0{OUTCOME_MARKS[trial.outcome]}"
            links.append(link(link_prefix + target, label))
    return ", ".join(links).replace("|", "\\|")


def _trials_table(result: SuiteRun, place: Place, link_prefix: str) -> str:
    tags = result.cases_worst_first
    rows = []
    for tag in tags[:MAX_ROWS]:
        row = [inline(tag.name)]
        for variant in result.variants:
            row.append(_trial_links(variant.cases.get(tag.name), place, link_prefix))
        rows.append(row)
    header = ["Case", *(inline(name) for name in result.variant_names)]
    paragraphs = [markdown_table(header, rows), *_left_out_paragraphs(len(tags) - len(rows))]
    return _folded_if_long("\n\n".join(paragraphs), len(rows))


def _answer_tables(result: SuiteRun, secrets: Secrets) -> str:
    tags = [tag for tag in result.cases_worst_first if result.is_worth_showing(tag)]
    tables = [side_by_side(result, tag, secrets) for tag in tags[:_MAX_CASES_WITH_ANSWERS]]
    return "\n\n".join(tables + _left_out_paragraphs(len(tags) - len(tables)))


def _section_texts(report: Report) -> dict[str, str]:
    texts = {key: section_markdown(section) for key, section in report.sections.items()}
    for key in _FOLDABLE_SECTIONS:
        texts[key] = _folded_if_long(texts[key], len(report.sections[key].rows))
    return texts


def _warnings_callout(report: Report) -> str:
    if not report.warnings:
        return ""
    callout = Callout("warning", "Read the scores with care", warnings=report.warnings)
    return callout_markdown(callout)


def suite_note(result: SuiteRun, judgement: Judgement, context: Context) -> Draft:
    """Return a run's note, with its chart as an attachment."""
    place = context.place
    comparison = result.comparison
    run = comparison.run
    report = suite_report(result, place, context.listener.warnings)
    link_prefix = "./" if result.is_whole else "../"  # a partial run's note is in a subfolder
    chart = score_chart(result.variants, result.suite.control).encode()
    chart_name = f"scores-{hashlib.sha256(chart).hexdigest()[:12]}.svg"
    commands = [f"{variant.name} $ {variant.trials[-1].command}" for variant in result.variants]
    verdict = verdict_slots(comparison, judgement, link_prefix)
    cases = cases_slot(run.metrics)
    evidence = evidence_slot(run)

    properties = run_properties(run, place.project) | verdict_properties(comparison)
    properties["bench_ignore"] = False
    if not result.is_whole:
        properties["type"] = "benchmark-comparison"
        if comparison.status == "no-baseline":  # do not invite the user to make it the baseline
            verdict = verdict._replace(callout=verdict.callout._replace(text=""))

    body = fill_template(
        "suite-run.md",
        suite=inline(report.title),
        date=run.date or "",
        project=place.project,
        dashboard=link(f"{link_prefix}dashboard", "Dashboard"),
        partial="" if result.is_whole else callout_markdown(_PARTIAL_RUN),
        baseline_verdict=verdict.callout.text,
        remark=inline(run.remark or ""),
        verdicts="\n\n".join(callout_markdown(callout) for callout in report.variant_verdicts),
        warnings=_warnings_callout(report),
        chart=f"![[{link_prefix}_attachments/{chart_name}]]",
        answers=_answer_tables(result, context.secrets),
        cases_record=cases.text,
        results=results_table(run),
        report=join_slots(verdict.table, verdict.grounds),
        trials=_trials_table(result, place, link_prefix),
        commands=fenced("\n".join(commands)),
        **_section_texts(report),
    )
    if evidence.text:
        body += f"\n{evidence.text}\n"
    text = with_new_record(frontmatter_block(properties) + body, [*verdict, cases, evidence])
    return Draft(text, {chart_name: chart})
