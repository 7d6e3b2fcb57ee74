"""The note of `ab`, with its chart."""

import zlib
from collections.abc import Iterator, Sequence

from agmo_bench.judge.ranking import Ranking, RankingResult, Standing
from agmo_bench.report import svg
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.next_steps import advice
from agmo_bench.report.obsidian import callout_markdown, wrapping_table_markdown, write_callout
from agmo_bench.report.ranking import (
    format_relative,
    metrics_table,
    ranking_callout,
    ranking_footnotes,
    second_side_callout,
    standings_table,
)
from agmo_bench.report.templates import fill_template

_LEFT = 14
_TOP = 36
_ROW_HEIGHT = 36
_MAX_BAR_LENGTH = 400
_MAX_LABEL_WIDTH = 70  # columns


def ranking_note_text(
    result: RankingResult, commands: Sequence[str], **placeholders: str
) -> tuple[str, dict[str, bytes]]:
    """Write the text of a ranking's note, and its attachments.

    `placeholders` fills those parts of the template that are not about the ranking.
    """
    attachments = {}
    if result.ranking.ranked_metrics:
        chart = _ranking_chart(result.ranking).encode()
        attachments[f"ranking-{zlib.crc32(chart):08x}.svg"] = chart
    text = fill_template(
        "comparison.md",
        verdict=_callouts_markdown(result),
        chart="".join(f"![[../_attachments/{name}]]" for name in attachments),
        places=wrapping_table_markdown(standings_table(result.ranking)),
        metrics=wrapping_table_markdown(metrics_table(result)),
        footnotes=inline(" ".join(ranking_footnotes(result))),
        commands=_commands_markdown(result.ranking, commands),
        **placeholders,
    )
    return text, attachments


def _callouts_markdown(result: RankingResult) -> str:
    """Write the ranking's callout and, with two sides, the verdict on the second."""
    comparison = result.comparison
    if comparison and comparison.error:
        return write_callout("failure", "Not compared", [inline(str(comparison.error))])
    callouts = [ranking_callout(result)]
    verdict = second_side_callout(result)
    if comparison and verdict:
        lines = list(verdict.lines)
        if action := advice(comparison):
            lines.append(action)
        callouts.append(verdict._replace(lines=lines, warnings=comparison.remarks))
    return "\n\n".join(map(callout_markdown, callouts))


def _commands_markdown(ranking: Ranking, commands: Sequence[str]) -> str:
    """Write a code block of each side's command, under its label if that differs."""
    lines = []
    for standing, command in zip(ranking.standings, commands, strict=True):
        if standing.side.label != command:
            lines.append(f"# {standing.side.label}")
        lines.append(f"$ {command}")
    return fenced("\n".join(lines))


def _ranking_chart(ranking: Ranking) -> str:
    """Draw a bar for each side, with a line over its interval."""
    standings = ranking.best_first
    scale = _MAX_BAR_LENGTH / max(map(_right_end, standings))
    labels = [standing.side.label for standing in standings]
    labels = svg.distinct_titles(labels, _MAX_LABEL_WIDTH)
    title = "Relative to the best side; shorter is better"
    parts = [svg.text(_LEFT, 22, title, "title")]
    for row, (standing, label) in enumerate(zip(standings, labels, strict=True)):
        parts += _draw_bar(standing, label, _TOP + row * _ROW_HEIGHT, scale)
    return svg.document(parts, _TOP + len(standings) * _ROW_HEIGHT + 6, title)


def _right_end(standing: Standing) -> float:
    """Return the ratio at which a side's bar or its interval ends, whichever is larger."""
    relative = standing.relative or 1
    return max(relative, *standing.interval) if standing.interval else relative


def _draw_bar(standing: Standing, label: str, top: float, scale: float) -> Iterator[str]:
    length = (standing.relative or 1) * scale
    yield svg.text(_LEFT, top + 10, label, "ink")
    yield svg.box(_LEFT, top + 15, length, 12, "dot" if standing.rank == 1 else "plain")
    if standing.interval:
        low, high = standing.interval
        yield svg.line(_LEFT + low * scale, top + 21, _LEFT + high * scale, top + 21, "whisker")
    yield svg.text(_LEFT + _right_end(standing) * scale + 6, top + 25, format_relative(standing))
