"""Every file of a site."""

from collections.abc import Iterator, Sequence

from agmo_bench.report.site.history_pages import benchmark_pages, project_verdicts, verdict_html
from agmo_bench.report.site.layout import File, PublishedBenchmark, page
from agmo_bench.report.site.public import without_private_folders
from agmo_bench.report.site.run_pages import run_pages
from agmo_bench.report.templates import template_folder


def _pages(project: str, benchmarks: Sequence[PublishedBenchmark]) -> Iterator[File]:
    """The first page gives every verdict, and goes on with the benchmark that has no name."""
    verdicts = project_verdicts(benchmarks)
    if all(benchmark.name for benchmark in benchmarks):
        yield page("index.html", project, None, project, *verdicts)
    for benchmark in benchmarks:
        opening = [verdict_html(benchmark)] if benchmark.name else verdicts
        yield from benchmark_pages(project, benchmark, opening)
        yield from run_pages(project, benchmark)


def site_files(project: str, benchmarks: Sequence[PublishedBenchmark]) -> Iterator[File]:
    for name in ("site.css", "site.js"):
        yield name, (template_folder() / "site" / name).read_text(encoding="utf-8")
    for path, text in _pages(project, benchmarks):
        yield path, without_private_folders(text)
