"""The order of the work: readers and layouts, headings, the rules, names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from agmo_bench.errors import WrongUsage
from agmo_bench.extract import parts, patterns, tools
from agmo_bench.extract.classify import ClassifierRule, classify
from agmo_bench.extract.collect import named, to_metric
from agmo_bench.extract.figure import Figure
from agmo_bench.extract.guidance import Extraction, Guidance, KeptNumber, LeftOut
from agmo_bench.extract.layout import lines, logs, prometheus
from agmo_bench.extract.layout.headings import with_headings
from agmo_bench.extract.page import MAX_LINE, MAX_METRICS, Page, too_many_metrics
from agmo_bench.extract.separators import with_separators_settled
from agmo_bench.extract.series import with_progress, with_sweeps
from agmo_bench.masking import Secrets
from agmo_bench.model import Metric
from agmo_bench.rows.matching import loose
from agmo_bench.units import with_label_unit

SHAPES = ("json", "prometheus", "table", "lines")
_ONE_PAIR = re.compile(r"\w[\w.-]*: [\d.]+ ?[^\W\d]*")


def _given(reader: str, readings: Iterable[Figure]) -> list[Figure]:
    """Complete what a tool's reader or a pattern found with the unit that its name implies."""
    figures = []
    for found in readings:
        amount = with_label_unit(found.label, found.amount)
        amount = amount if found.amount.unit else with_label_unit(found.name, amount)
        figures.append(found._replace(amount=amount, reader=reader))
    return figures


def _found(reader: str, figures: Iterable[Figure]) -> list[Figure]:
    return [
        figure._replace(
            reader=figure.reader or reader, amount=with_label_unit(figure.label, figure.amount)
        )
        for figure in figures
    ]


def _by_tools(paths: Iterable[tuple[str, str]], source: object) -> Iterator[list[Figure]]:
    """Give a page or a document to each reader in turn. `paths` has the tools' names with them."""
    for name, path in paths:
        if path and (figures := _given(name, tools.reader(path)(source))):
            yield figures


def _in_documents(page: Page, present: Sequence[tools.Tool], by_shape: bool) -> Iterator[Figure]:
    """Read the JSON. A tool's reader has the first try at each document."""
    from agmo_bench.extract.layout import documents, objects

    unknown = objects.JsonWalker(page)
    paths = [(tool.name, tool.document) for tool in present]
    for document in documents.find_documents(page):
        if known := next(_by_tools(paths, document), None):
            yield from known
        elif by_shape:
            page.unknown_documents.append(range(document.line, document.stop))
            yield from _found("json", unknown.read(document))


def _in_tables(page: Page) -> Iterator[Figure]:
    """Many outputs are only lines such as `parse: 5 ms`, which no table has."""
    if not all(_ONE_PAIR.fullmatch(line) for _, line in page.free()):
        from agmo_bench.extract.layout import tables

        yield from tables.read(page)


def _read(page: Page, only: str | None) -> list[Figure]:
    """Find every figure on a page.

    `only` names the one reader to use, or is `shapes` for all that know no tool.
    """
    present = [
        tool
        for tool in tools.TOOLS
        if (tool.name == only if only else page.markers.intersection(tool.markers))
    ]
    shapes = SHAPES if only in (None, "shapes") else (only,)
    first = [(tool.name, tool.text) for tool in present if tool.before_json]
    later = [(tool.name, tool.text) for tool in present if not tool.before_json]
    figures = list(chain.from_iterable(_by_tools(first, page)))
    if (present or "json" in shapes) and any("{" in line or "[" in line for line in page.lines):
        figures += _in_documents(page, present, "json" in shapes)
    figures += chain.from_iterable(_by_tools(later, page))
    page.note_tools_lines()
    layouts = (
        ("prometheus", prometheus.read),
        ("lines", lines.bare_numbers),
        ("table", _in_tables),
        ("lines", logs.read),
    )
    if "lines" in shapes:
        logs.refuse_too_many_names(page)
    for shape, read in layouts:
        figures += _found(shape, read(page)) if shape in shapes else []
    return sorted(figures, key=lambda figure: figure.line)


def _with_patterns(figures: list[Figure], chosen: list[Figure]) -> list[Figure]:
    """Add the figures of --pattern.

    A pattern replaces what was guessed for its name or its number.
    """
    names = {figure.name for figure in chosen}
    numbers = {(figure.line, figure.amount.value) for figure in chosen}
    kept = [
        figure
        for figure in figures
        if figure.name not in names and (figure.line, figure.amount.value) not in numbers
    ]
    return sorted(kept + chosen, key=lambda figure: figure.line)


def check_guidance(guidance: Guidance) -> None:
    """Refuse a bad --pattern or --format, before the slow work."""
    for pattern in guidance.pattern:
        patterns.compile_pattern(pattern)
    formats = ["shapes", *SHAPES, *sorted(tool.name for tool in tools.TOOLS)]
    if guidance.format not in (None, *formats):
        raise WrongUsage(
            f"There is no format {guidance.format!r}. Choose one of: {', '.join(formats)}."
        )


def extract(
    *streams: bytes,
    guidance: Guidance | None = None,
    expected: frozenset[str] = frozenset(),
    secrets: Secrets | None = None,
    earlier_lines: Sequence[str] = (),
) -> Extraction:
    """Find the metrics in a command's output.

    `expected` holds the baseline's names: a figure that it lists is never left out on a guess.
    `earlier_lines` are the baseline's output, which may settle what a comma in a number means.
    """
    secrets = secrets or Secrets({})
    markers = (*prometheus.MARKERS, *(marker for tool in tools.TOOLS for marker in tool.markers))

    def read(label: str, streams: Sequence[bytes]) -> Extraction:
        page = Page(streams, markers, secrets.mask_all_but_words)
        page.earlier_lines = earlier_lines
        for_this_part = (guidance or Guidance())._replace(label=label)
        return _extracted(page, for_this_part, parts.names_under(label, expected))

    by_label = {label: read(label, part) for label, part in parts.split(streams).items()}
    return _masked(parts.merged(by_label) if by_label else read("", streams), secrets)


def metrics_of(readings: Iterable[Figure], reader: str) -> tuple[Metric, ...]:
    """Results that were stored elsewhere, with the names, units and directions that they get in an
    output.
    """
    page = Page([b""], (), str)
    figures = _given(
        reader, (found._replace(line=0) for found in readings if found.place == "given")
    )
    groups = named([figure for figure in figures if figure.name], (), page)
    return tuple(
        replace(to_metric(name, group, page), line=None, origin=None)
        for name, group in groups.items()
    )


def _masked(found: Extraction, secrets: Secrets) -> Extraction:
    names = secrets.mask_names([metric.name for metric in found.metrics])
    metrics = [
        replace(
            metric,
            name=name,
            origin=metric.origin and metric.origin._replace(text=secrets.mask(metric.origin.text)),
        )
        for metric, name in zip(found.metrics, names, strict=True)
    ]
    left_out = [number._replace(name=secrets.mask(number.name)) for number in found.left_out]
    warnings = tuple(map(secrets.mask, found.warnings))
    return found._replace(metrics=tuple(metrics), warnings=warnings, left_out=tuple(left_out))


def _extracted(page: Page, guidance: Guidance, expected: frozenset[str]) -> Extraction:
    check_guidance(guidance)
    page.is_filtered = bool(guidance.only or guidance.skip)
    chosen = _given("--pattern", patterns.read(page, guidance.pattern))
    figures, texts = with_headings(_read(page, guidance.format), page)
    figures = with_separators_settled(_with_patterns(figures, chosen) if chosen else figures, page)
    figures = with_progress(figures)
    judged = _with_expected(list(zip(figures, classify(figures, page), strict=True)), expected)
    found = [(figure, rule) for figure, rule in judged if rule.kind == "metric" and figure.name]
    results = with_sweeps([figure for figure, _ in found], figures)
    groups = named(results, texts, page)
    left_out = [
        LeftOut(
            figure.name,
            figure.line + 1,
            rule.name,
            rule.kind,
            figure.amount,
            rule.is_a_guess and figure.series == "result",
        )
        for figure, rule in judged
        if rule.kind != "metric"
    ]
    for name in [name for name in groups if not guidance.wants(name)]:
        left_out += [
            LeftOut(name, figure.line + 1, "by --only or --skip", "incidental", figure.amount)
            for figure in groups.pop(name)
        ]
    if len(groups) > MAX_METRICS:
        raise too_many_metrics(len(groups))
    metrics = tuple(to_metric(name, group, page) for name, group in groups.items())
    rules = {id(figure): rule.name for figure, (_, rule) in zip(results, found, strict=True)}
    kept = tuple(
        KeptNumber(name, figure.line + 1, rules[id(figure)], figure.amount, figure.reader in SHAPES)
        for name, group in groups.items()
        for figure in group
    )
    return Extraction(
        metrics,
        tuple(dict.fromkeys((*page.warnings, *_unread(page)))),
        tuple(left_out),
        page.lines,
        kept,
        page.tools_lines,
    )


def _unread(page: Page) -> Iterable[str]:
    if any(
        len(line) > MAX_LINE and not page.claimed[index] for index, line in enumerate(page.lines)
    ):
        yield f"Lines of more than {MAX_LINE:,} characters were not read, unless they were JSON."
    if garbled := next(
        (index + 1 for index, line in enumerate(page.lines) if "\ufffd" in line), None
    ):
        yield f"Line {garbled} is not UTF-8, so a name or a unit may be misread. Have the command print UTF-8, or pipe it through iconv."


def _with_expected(
    judged: list[tuple[Figure, ClassifierRule]], expected: frozenset[str]
) -> list[tuple[Figure, ClassifierRule]]:
    """What the baseline tracks stays a metric, so that a close call cannot make it come and go."""
    wanted = set(map(loose, expected)) - set(
        map(loose, {figure.name for figure, rule in judged if rule.kind == "metric"})
    )
    tracked = ClassifierRule("the baseline has a row for it", "metric", lambda _, __: True)
    return [
        (figure, tracked if wanted and loose(figure.name) in wanted else rule)
        for figure, rule in judged
    ]
