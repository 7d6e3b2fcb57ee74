"""Run the steps of an extraction in order: find figures, add headings, classify, name and pool."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agmo_bench.errors import WrongUsage
from agmo_bench.extract import tools
from agmo_bench.extract.classify import Classification, classify
from agmo_bench.extract.collect import group_by_name, to_metric
from agmo_bench.extract.figure import Figure
from agmo_bench.extract.guidance import Extraction, Guidance, KeptNumber, LeftOut
from agmo_bench.extract.layout import lines, logs, prometheus
from agmo_bench.extract.layout.headings import with_headings
from agmo_bench.extract.page import MAX_LINE_LENGTH, MAX_METRICS, Page, too_many_metrics
from agmo_bench.extract.parts import merge_extractions, names_under, split_streams
from agmo_bench.extract.patterns import compile_pattern, read_patterns
from agmo_bench.extract.separators import with_separators_settled
from agmo_bench.extract.series import with_progress, with_sweeps
from agmo_bench.masking import Secrets
from agmo_bench.model import Metric
from agmo_bench.rows.matching import loose_key
from agmo_bench.units import with_label_unit

_LAYOUTS = ("json", "prometheus", "table", "lines")
_ALL_LAYOUTS = "shapes"  # the --format that uses every layout and no tool's reader
_SIMPLE_PAIR = re.compile(r"\w[\w.-]*: [\d.]+ ?[^\W\d]*")  # `parse: 5 ms`
_IN_THE_BASELINE = Classification("metric", "the baseline has a row for it")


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
    guidance = guidance or Guidance()
    secrets = secrets or Secrets({})
    check_guidance(guidance)
    markers = list(prometheus.MARKERS)
    for tool in tools.TOOLS:
        markers += tool.markers

    def extract_part(label: str, part: Sequence[bytes]) -> Extraction:
        page = Page(part, markers, secrets.mask_all_but_words)
        own_guidance = guidance._replace(label=label)
        return _extract_page(page, own_guidance, names_under(label, expected), earlier_lines)

    parts = {label: extract_part(label, part) for label, part in split_streams(streams).items()}
    extraction = merge_extractions(parts) if parts else extract_part("", streams)
    return _mask_secrets(extraction, secrets)


def check_guidance(guidance: Guidance) -> None:
    """Raise `WrongUsage` for a bad --pattern or --format, so that no slow work is done in vain."""
    for pattern in guidance.pattern:
        compile_pattern(pattern)
    formats = [_ALL_LAYOUTS, *_LAYOUTS, *sorted(tool.name for tool in tools.TOOLS)]
    if guidance.format not in (None, *formats):
        raise WrongUsage(
            f"There is no format {guidance.format!r}. Choose one of: {', '.join(formats)}."
        )


def stored_results_as_metrics(readings: Iterable[Figure], reader: str) -> tuple[Metric, ...]:
    """Turn another tracker's stored results into metrics, named as they would be in an output."""
    page = Page([b""], markers=(), mask=str)
    results = [figure._replace(line=0) for figure in readings if figure.place == "given"]
    figures = [figure for figure in _from_tool(reader, results) if figure.name]
    metrics = []
    for name, group in group_by_name(figures, (), page).items():
        metrics.append(replace(to_metric(name, group, page), line=None, origin=None))
    return tuple(metrics)


def _extract_page(
    page: Page, guidance: Guidance, expected: frozenset[str], earlier_lines: Sequence[str]
) -> Extraction:
    page.is_filtered = bool(guidance.only or guidance.skip)
    from_patterns = _from_tool("--pattern", read_patterns(page, guidance.pattern))
    figures, tools_lines = _find_figures(page, guidance.format)
    figures, texts = with_headings(figures, page)
    figures = _with_pattern_figures(figures, from_patterns)
    figures = with_separators_settled(figures, page, earlier_lines)
    figures = with_progress(figures)

    results: list[Figure] = []
    reasons: list[str] = []
    left_out: list[LeftOut] = []
    for figure, (role, reason, is_guess) in _classify_with_baseline(figures, page, expected):
        if role != "metric":
            is_in_doubt = is_guess and figure.series == "result"
            line = figure.line + 1
            left_out.append(LeftOut(figure.name, line, reason, role, figure.amount, is_in_doubt))
        elif figure.name:
            results.append(figure)
            reasons.append(reason)
    results = with_sweeps(results, figures)
    reason_by_id = dict(zip(map(id, results), reasons, strict=True))

    groups = {}
    for name, group in group_by_name(results, texts, page).items():
        if guidance.wants(name):
            groups[name] = group
        else:
            left_out += [_filtered_out(name, figure) for figure in group]
    if len(groups) > MAX_METRICS:
        raise too_many_metrics(len(groups))

    kept = []
    for name, group in groups.items():
        kept += [_kept_number(name, figure, reason_by_id[id(figure)]) for figure in group]
    return Extraction(
        metrics=tuple(to_metric(name, group, page) for name, group in groups.items()),
        warnings=tuple(dict.fromkeys([*page.warnings, *_unreadable_line_warnings(page)])),
        left_out=tuple(left_out),
        lines=page.lines,
        kept=tuple(kept),
        tools_lines=tools_lines,
    )


def _find_figures(page: Page, forced_format: str | None) -> tuple[list[Figure], bytes]:
    """Return every figure on a page, and a byte for each line that is 1 if a tool's reader took it.

    `forced_format` is the value of --format, which names the only reader to use.
    """
    if forced_format:
        present_tools = [tool for tool in tools.TOOLS if tool.name == forced_format]
    else:
        present_tools = [tool for tool in tools.TOOLS if page.markers.intersection(tool.markers)]
    layouts = _LAYOUTS if forced_format in (None, _ALL_LAYOUTS) else (forced_format,)

    figures = _read_tool_text(page, [tool for tool in present_tools if tool.before_json])
    json_figures, unknown_documents = _read_json(page, present_tools, "json" in layouts)
    figures += json_figures
    figures += _read_tool_text(page, [tool for tool in present_tools if not tool.before_json])

    tools_lines = page.claimed.copy()
    for document in unknown_documents:
        tools_lines[document.start : document.stop] = bytes(len(document))

    if "lines" in layouts:
        logs.refuse_too_many_names(page)
    text_layouts = (
        ("prometheus", prometheus.read),
        ("lines", lines.read_bare_numbers),
        ("table", _read_tables),
        ("lines", logs.read),
    )
    for layout, read in text_layouts:
        if layout in layouts:
            figures += _from_layout(layout, read(page))
    return sorted(figures, key=lambda figure: figure.line), bytes(tools_lines)


def _read_tool_text(page: Page, present_tools: Sequence[tools.Tool]) -> list[Figure]:
    figures = []
    for tool in present_tools:
        if tool.text_reader:
            figures += _from_tool(tool.name, tools.load_reader(tool.text_reader)(page))
    return figures


def _read_json(
    page: Page, present_tools: Sequence[tools.Tool], read_unknown: bool
) -> tuple[list[Figure], list[range]]:
    """Return the figures in JSON documents, and the lines of those that no tool's reader knows.

    With `read_unknown`, such a document is read by its layout.
    """
    has_a_reader = present_tools or read_unknown
    if not has_a_reader or not any("{" in line or "[" in line for line in page.lines):
        return [], []
    from agmo_bench.extract.layout import documents, objects  # a plain run does not load these

    walker = objects.JsonWalker(page)
    figures = []
    unknown_documents = []
    for document in documents.find_documents(page):
        if known := _read_tool_document(document, present_tools):
            figures += known
        elif read_unknown:
            figures += _from_layout("json", walker.read(document))
            unknown_documents.append(range(document.line, document.stop))
    return figures, unknown_documents


def _read_tool_document(document: object, present_tools: Sequence[tools.Tool]) -> list[Figure]:
    """Return the figures from the first tool's reader that finds any in a JSON document."""
    for tool in present_tools:
        if not tool.document_reader:
            continue
        if figures := _from_tool(tool.name, tools.load_reader(tool.document_reader)(document)):
            return figures
    return []


def _read_tables(page: Page) -> Iterator[Figure]:
    # Many outputs are only lines such as `parse: 5 ms`, and need not load the readers of tables.
    if not all(_SIMPLE_PAIR.fullmatch(line) for _, line in page.unclaimed_lines()):
        from agmo_bench.extract.layout import tables

        yield from tables.read(page)


def _from_tool(reader: str, figures: Iterable[Figure]) -> list[Figure]:
    """Give a tool's or a pattern's figures their reader, and any unit that their names imply."""
    completed = []
    for figure in figures:
        amount = with_label_unit(figure.label, figure.amount)
        if not figure.amount.unit:
            amount = with_label_unit(figure.name, amount)
        completed.append(figure._replace(amount=amount, reader=reader))
    return completed


def _from_layout(layout: str, figures: Iterable[Figure]) -> list[Figure]:
    """Give a layout's figures their reader, and any unit that their labels imply."""
    completed = []
    for figure in figures:
        amount = with_label_unit(figure.label, figure.amount)
        completed.append(figure._replace(amount=amount, reader=figure.reader or layout))
    return completed


def _with_pattern_figures(figures: list[Figure], from_patterns: list[Figure]) -> list[Figure]:
    """Add the figures of --pattern. Each replaces what was guessed for its name or its number."""
    if not from_patterns:
        return figures
    names = {figure.name for figure in from_patterns}
    numbers = {(figure.line, figure.amount.value) for figure in from_patterns}
    remaining = []
    for figure in figures:
        if figure.name not in names and (figure.line, figure.amount.value) not in numbers:
            remaining.append(figure)
    return sorted(remaining + from_patterns, key=lambda figure: figure.line)


def _classify_with_baseline(
    figures: list[Figure], page: Page, expected: frozenset[str]
) -> Iterator[tuple[Figure, Classification]]:
    """Classify figures, but keep as metrics those that the baseline has a row for.

    Otherwise a close call could make a metric come and go between runs.
    """
    classified = list(zip(figures, classify(figures, page), strict=True))
    metric_names = {figure.name for figure, result in classified if result.role == "metric"}
    missing = set(map(loose_key, expected)) - set(map(loose_key, metric_names))
    for figure, classification in classified:
        if missing and loose_key(figure.name) in missing:
            yield figure, _IN_THE_BASELINE
        else:
            yield figure, classification


def _filtered_out(name: str, figure: Figure) -> LeftOut:
    return LeftOut(name, figure.line + 1, "by --only or --skip", "incidental", figure.amount)


def _kept_number(name: str, figure: Figure, reason: str) -> KeptNumber:
    may_be_a_case = figure.reader in _LAYOUTS  # a tool's reader knows which figures are repeats
    return KeptNumber(name, figure.line + 1, reason, figure.amount, may_be_a_case)


def _unreadable_line_warnings(page: Page) -> Iterator[str]:
    too_long = (index for index, line in enumerate(page.lines) if len(line) > MAX_LINE_LENGTH)
    if not all(page.claimed[index] for index in too_long):
        yield f"Lines of over {MAX_LINE_LENGTH:,} characters were not read, unless they were JSON."
    for number, line in enumerate(page.lines, start=1):
        if "\ufffd" in line:
            yield (
                f"Line {number} is not UTF-8, so a name or a unit may be misread. "
                "Have the command print UTF-8, or pipe it through iconv."
            )
            break


def _mask_secrets(extraction: Extraction, secrets: Secrets) -> Extraction:
    names = secrets.mask_names([metric.name for metric in extraction.metrics])
    metrics = []
    for metric, name in zip(extraction.metrics, names, strict=True):
        origin = metric.origin
        if origin:
            origin = origin._replace(text=secrets.mask(origin.text))
        metrics.append(replace(metric, name=name, origin=origin))
    left_out = [number._replace(name=secrets.mask(number.name)) for number in extraction.left_out]
    warnings = tuple(map(secrets.mask, extraction.warnings))
    return extraction._replace(metrics=tuple(metrics), warnings=warnings, left_out=tuple(left_out))
