"""Every file of a site."""

from collections.abc import Iterator, Sequence

from agmo_bench.report.site.history_pages import benchmark_files, project_verdicts, verdict_html
from agmo_bench.report.site.layout import File, PublishedBenchmark, framed_page
from agmo_bench.report.site.public import without_private_folders
from agmo_bench.report.site.run_pages import run_files
from agmo_bench.report.templates import template_folder


def site_files(project: str, benchmarks: Sequence[PublishedBenchmark]) -> Iterator[File]:
    """Yield the style sheet, the script, and all that is written about the benchmarks."""
    for name in ("site.css", "site.js"):
        yield name, (template_folder() / "site" / name).read_text(encoding="utf-8")
    for path, text in _generated_files(project, benchmarks):
        yield path, without_private_folders(text)


def _generated_files(project: str, benchmarks: Sequence[PublishedBenchmark]) -> Iterator[File]:
    # The front page has every verdict. A benchmark with no name continues on that page.
    all_verdicts = project_verdicts(benchmarks)
    if all(benchmark.name for benchmark in benchmarks):
        yield framed_page("index.html", project, project, all_verdicts)
    for benchmark in benchmarks:
        verdicts = [verdict_html(benchmark)] if benchmark.name else all_verdicts
        yield from benchmark_files(project, benchmark, verdicts)
        yield from run_files(project, benchmark)
