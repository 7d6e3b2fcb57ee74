"""A project's benchmarks together: is anything wrong, since when, and where?"""

from collections.abc import Sequence
from typing import NamedTuple

from agmo_bench.model import OUTCOMES
from agmo_bench.report.escape import inline, link
from agmo_bench.report.figures import counted
from agmo_bench.report.obsidian import quoted, with_breaks
from agmo_bench.report.sections import Tone
from agmo_bench.report.tables import markdown_table
from agmo_bench.report.trends import OUTCOME_WORDS

_COLUMNS = ("Benchmark", "Verdict", "Latest run", "Worst", "Since")
_MOST_NAMED = 5


class Summary(NamedTuple):
    """A benchmark, as its project's dashboard shows it.

    Its own dashboard keeps this in its properties.
    """

    name: str | None
    status: str
    latest: str
    worst: str
    since: str


def _rank(summary: Summary) -> int:
    """Give a benchmark's place, the worst first.

    A status that is none of ours is not known to be OK.
    """
    return OUTCOMES.index(summary.status if summary.status in OUTCOMES else "warning")


def worst_status(summaries: Sequence[Summary]) -> str | None:
    return OUTCOMES[min(map(_rank, summaries))] if summaries else None


def _link(summary: Summary) -> str:
    return link(f"{summary.name}/dashboard", summary.name) if summary.name else "(unnamed)"


def project_verdict(summaries: Sequence[Summary]) -> str:
    wrong = sorted(
        (one for one in summaries if one.status != "ok"),
        key=lambda one: (one.status != "regression", _rank(one)),
    )
    if not wrong:
        return quoted("success", f"No regression in {counted(len(summaries), 'benchmark')}")
    if all(one.status == "no-baseline" for one in wrong):
        title = f"No baseline yet for {len(wrong)} of {counted(len(summaries), 'benchmark')}"
        return quoted("info", title, ["`agmo-bench update-baseline --name NAME` sets one."])
    lines = [
        f"{_link(one)}: {inline(one.worst or OUTCOME_WORDS.get(one.status, one.status))}"
        + (f" since {inline(one.since)}" if one.since else "")
        for one in wrong[:_MOST_NAMED]
    ]
    lines += [f"… and {len(wrong) - _MOST_NAMED} more"] if len(wrong) > _MOST_NAMED else []
    regressed = sum(one.status == "regression" for one in wrong)
    tone: Tone = "danger" if regressed else "warning"
    title = f"Regression in {regressed}" if regressed else f"Not cleared in {len(wrong)}"
    bullet = "- " if len(lines) > 1 else ""
    return quoted(
        tone,
        f"{title} of {counted(len(summaries), 'benchmark')}",
        (bullet + line for line in lines),
    )


def benchmarks_table(named: Sequence[Summary]) -> str:
    rows = [
        [
            _link(one).replace("|", "\\|"),
            OUTCOME_WORDS.get(one.status, "—").replace(" ", "\u00a0"),
            inline(one.latest),
            inline(with_breaks(one.worst)),
            inline(one.since),
        ]
        for one in sorted(named, key=_rank)
    ]
    return markdown_table(_COLUMNS, rows) if rows else ""
