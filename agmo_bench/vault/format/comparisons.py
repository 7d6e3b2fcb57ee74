"""Write the notes that stay out of the history of runs: rankings, bisections and explanations.

Their properties are set here, and `report/` writes their text.
"""

from collections.abc import Sequence
from datetime import datetime

from agmo_bench.history.bisection import BisectResult
from agmo_bench.judge.explanation import Explanation
from agmo_bench.judge.ranking import RankingResult
from agmo_bench.model import Judgement, Run
from agmo_bench.report.bisection import bisect_note_text
from agmo_bench.report.explanation import explanation_note_text
from agmo_bench.report.formatting import format_timestamp
from agmo_bench.report.ranking_note import ranking_note_text
from agmo_bench.report.verdict import judgement_comment, verdict_properties
from agmo_bench.settings.place import Place
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.evidence import evidence_slot
from agmo_bench.vault.format.frontmatter import frontmatter_block
from agmo_bench.vault.format.results import results_table
from agmo_bench.vault.format.run_note import run_properties
from agmo_bench.vault.format.samples import samples_text


def ranking_note(
    ranked: RankingResult,
    fallback_run: Run,
    commands: Sequence[str],
    judgement: Judgement | None,
    place: Place,
) -> tuple[str, dict[str, bytes]]:
    """Write the note of `ab`, and return it with its attachments.

    A comparison of two sides is saved with its evidence, so that it can be judged again. With more
    sides there is no comparison, and `fallback_run` gives the note's properties.
    """
    comparison = ranked.comparison
    run = comparison.run if comparison else fallback_run
    properties = run_properties(run, place.project) | {"type": "benchmark-comparison"}
    if comparison:
        properties |= verdict_properties(comparison)
    else:
        properties["command"] = None
    evidence = []
    if judgement:
        evidence = [samples_text(run), evidence_slot(run).text, judgement_comment(judgement)]
    text, charts = ranking_note_text(
        ranked,
        commands,
        date=run.date or "",
        project=place.project,
        results=results_table(run) if comparison else "",
        samples="\n\n".join(evidence),
    )
    return frontmatter_block(properties) + text, charts


def bisect_note(search: BisectResult, place: Place) -> str:
    """Write the note of `bisect`."""
    frontmatter = _frontmatter("bisection", search.started, search.command, search.commit, place)
    return frontmatter + bisect_note_text(search, place)


def explanation_note(explanation: Explanation, place: Place, files: Sequence[str]) -> str:
    """Write the note of `explain`. `files` names its attachments."""
    frontmatter = _frontmatter(
        "explanation", explanation.started, explanation.command, explanation.bad, place
    )
    return frontmatter + explanation_note_text(explanation, place, files)


def _frontmatter(
    kind: str, started: datetime, command: str, commit: str | None, place: Place
) -> str:
    return frontmatter_block(
        {
            "date": started.date(),
            "project": place.project,
            "command": command or None,
            "type": f"benchmark-{kind}",
            "bench_format": BENCH_FORMAT,
            "bench_started": format_timestamp(started),
            "bench_commit": commit,
        }
    )
