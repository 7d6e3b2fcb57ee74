"""A suite's report as its run note."""

import hashlib

from agmo_bench.commands.save import Draft
from agmo_bench.context import Context
from agmo_bench.masking import Secrets
from agmo_bench.model import Judgement
from agmo_bench.report.escape import fenced, inline, link
from agmo_bench.report.figures import counted
from agmo_bench.report.obsidian import callout_markdown, folded, section_markdown
from agmo_bench.report.page import MOST_PLAIN_ROWS
from agmo_bench.report.sections import Callout
from agmo_bench.report.slots import joined
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.templates import fill
from agmo_bench.report.verdict import verdict_properties, verdict_slots
from agmo_bench.settings.place import Place
from agmo_bench.suites.outcome import SuiteRun
from agmo_bench.suites.reports.answers import side_by_side
from agmo_bench.suites.reports.chart import score_chart
from agmo_bench.suites.reports.report import suite_report
from agmo_bench.suites.reports.sections import MOST_ROWS, left_out
from agmo_bench.suites.scores import CaseResult
from agmo_bench.vault.format.cases import cases_slot
from agmo_bench.vault.format.evidence import evidence_slot
from agmo_bench.vault.format.frontmatter import frontmatter_block
from agmo_bench.vault.format.record import recorded
from agmo_bench.vault.format.results import results_table
from agmo_bench.vault.format.run_note import run_properties

_MOST_ANSWERED = 50  # cases
_MARKS = {"passed": "✓", "failed": "✕", "error": "error", "ungraded": "ungraded"}
_DETAILS = ("checks", "behaviour")
_PARTIAL = Callout(
    "note",
    "A part of the suite",
    ["It is kept outside the history, and compared only on what it ran."],
)


def _folded_if_long(text: str, rows: int) -> str:
    return folded(counted(rows, "row"), text) if rows > MOST_PLAIN_ROWS else text


def _trial_links(case: CaseResult | None, place: Place, home: str) -> str:
    links = []
    for trial in case.trials if case else ():
        if trial.path:
            target = trial.path.relative_to(place.folder).with_suffix("").as_posix()
            links.append(link(home + target, f"{trial.number}\u00a0{_MARKS[trial.outcome]}"))
    return ", ".join(links).replace("|", "\\|")


def _trials(result: SuiteRun, place: Place, home: str) -> str:
    rows = []
    for tag in result.worst_first[:MOST_ROWS]:
        cases = (variant.cases.get(tag.name) for variant in result.variants)
        rows.append([inline(tag.name), *(_trial_links(case, place, home) for case in cases)])
    table = markdown_table(("Case", *(inline(one.name) for one in result.variants)), rows)
    rest = left_out(len(result.worst_first) - len(rows), "case")
    return _folded_if_long("\n\n".join([table, *map(inline, rest)]), len(rows))


def _answers(result: SuiteRun, secrets: Secrets) -> str:
    telling = list(filter(result.failed_or_differed, result.worst_first))
    shown = [side_by_side(result, tag, secrets) for tag in telling[:_MOST_ANSWERED]]
    rest = left_out(len(telling) - len(shown), "case")
    return "\n\n".join([*shown, *map(inline, rest)])


def suite_note(result: SuiteRun, judgement: Judgement, context: Context) -> Draft:
    """Write the note and its chart."""
    place = context.place
    comparison = result.comparison
    run = comparison.run
    report = suite_report(result, place, context.listener.warnings)
    home = "./" if result.is_whole else "../"
    chart = score_chart(result.variants, result.suite.control).encode()
    chart_name = f"scores-{hashlib.sha256(chart).hexdigest()[:12]}.svg"
    verdict = verdict_slots(comparison, judgement, home)
    cases = cases_slot(run.metrics)
    commands = [f"{one.name} $ {one.trials[-1].command}" for one in result.variants]
    properties = (
        run_properties(run, place.project)
        | verdict_properties(comparison)
        | {"bench_ignore": False}
    )
    if not result.is_whole:
        properties["type"] = "benchmark-comparison"
        if comparison.status == "no-baseline":  # and it cannot become one
            verdict = verdict._replace(callout=verdict.callout._replace(text=""))
    caveats = Callout("warning", "Read the scores with care", warnings=report.warnings)
    sections = {key: section_markdown(section) for key, section in report.sections.items()}
    for key in _DETAILS:
        sections[key] = _folded_if_long(sections[key], len(report.sections[key].rows))
    body = fill(
        "suite-run.md",
        suite=inline(report.title),
        date=run.date or "",
        project=place.project,
        dashboard=link(f"{home}dashboard", "Dashboard"),
        partial="" if result.is_whole else callout_markdown(_PARTIAL),
        baseline_verdict=verdict.callout.text,
        remark=inline(run.remark or ""),
        verdicts="\n\n".join(map(callout_markdown, report.verdicts)),
        warnings=callout_markdown(caveats) if report.warnings else "",
        chart=f"![[{home}_attachments/{chart_name}]]",
        answers=_answers(result, context.secrets),
        cases_record=cases.text,
        results=results_table(run),
        report=joined(verdict.table, verdict.grounds),
        trials=_trials(result, place, home),
        commands=fenced("\n".join(commands)),
        **sections,
    )
    evidence = evidence_slot(run)
    body += f"\n{evidence.text}\n" if evidence.text else ""
    text = recorded(frontmatter_block(properties) + body, [*verdict, cases, evidence])
    return Draft(text, {chart_name: chart})
