"""The note of `ab`, with its chart."""

import zlib
from collections.abc import Iterator, Sequence

from agmo_bench.judge.ranking import Ranking, RankingResult, Standing
from agmo_bench.report import svg
from agmo_bench.report.escape import fenced, inline
from agmo_bench.report.next_steps import advice
from agmo_bench.report.obsidian import callout_markdown, quoted, report_markdown
from agmo_bench.report.ranking import (
    footnotes,
    judgement_of_the_second,
    lead,
    metrics_table,
    places_table,
    times,
)
from agmo_bench.report.templates import fill

_LEFT = 14
_LONGEST_BAR = 400
_TOP = 36
_ROW = 36
_WIDEST_LABEL = 70  # columns


def _bar(place: Standing, label: str, top: float, scale: float) -> Iterator[str]:
    relative = place.relative or 1
    low, high = place.interval or (relative, relative)
    yield svg.text(_LEFT, top + 10, label, "ink")
    yield svg.box(_LEFT, top + 15, relative * scale, 12, "dot" if place.rank == 1 else "plain")
    if place.interval:
        yield svg.line(_LEFT + low * scale, top + 21, _LEFT + high * scale, top + 21, "whisker")
    yield svg.text(_LEFT + max(high, relative) * scale + 6, top + 25, f"{times(relative)}×")


def ranking_chart(ranking: Ranking) -> str:
    """Draw a bar for each side, with a line over its interval."""
    places = ranking.best_first
    longest = max(max((place.relative or 1, *(place.interval or ()))) for place in places)
    labels = svg.distinct_titles([place.measured.label for place in places], _WIDEST_LABEL)
    title = "Relative to the best side; shorter is better"
    parts = [svg.text(_LEFT, 22, title, "title")]
    for index, (place, label) in enumerate(zip(places, labels, strict=True)):
        parts += _bar(place, label, _TOP + index * _ROW, _LONGEST_BAR / longest)
    return svg.document(parts, _TOP + len(places) * _ROW + 6, title)


def _verdict(ranked: RankingResult) -> str:
    comparison = ranked.comparison
    if comparison and comparison.error:
        return quoted("failure", "Not compared", [inline(str(comparison.error))])
    callouts = [lead(ranked)]
    if comparison and (second := judgement_of_the_second(ranked)):
        lines = [*second.lines, *filter(None, [advice(comparison)])]
        callouts.append(second._replace(lines=lines, warnings=comparison.remarks))
    return "\n\n".join(map(callout_markdown, callouts))


def _commands(ranking: Ranking, commands: Sequence[str]) -> str:
    lines = []
    for place, command in zip(ranking.places, commands, strict=True):
        if place.measured.label != command:
            lines.append(f"# {place.measured.label}")
        lines.append(f"$ {command}")
    return fenced("\n".join(lines))


def ranking_text(
    ranked: RankingResult, commands: Sequence[str], **placeholders: str
) -> tuple[str, dict[str, bytes]]:
    """Write the text of a ranking's note, and its attachments.

    `placeholders` fills those parts of the template that are not about the ranking.
    """
    charts = {}
    if ranked.ranking.ranked_metrics:
        chart = ranking_chart(ranked.ranking).encode()
        charts[f"ranking-{zlib.crc32(chart):08x}.svg"] = chart
    text = fill(
        "comparison.md",
        verdict=_verdict(ranked),
        chart="".join(f"![[../_attachments/{name}]]" for name in charts),
        places=report_markdown(places_table(ranked.ranking)),
        metrics=report_markdown(metrics_table(ranked)),
        footnotes=inline(" ".join(footnotes(ranked))),
        commands=_commands(ranked.ranking, commands),
        **placeholders,
    )
    return text, charts
