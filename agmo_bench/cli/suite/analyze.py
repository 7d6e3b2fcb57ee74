"""`suite analyze`: pool a suite's stored runs."""

from datetime import datetime
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["suite analyze review"])
@click.argument("path", required=False, type=click.Path(path_type=Path))
@options.period
@click.option("--save", is_flag=True, help="Also keep it as a note in _comparisons/.")
@options.place
@options.as_json
@with_call
def analyze(
    call: Call, path: Path | None, last: int | None, since: datetime | None, save: bool
) -> None:
    """Pool a suite's stored runs.

    Shows each variant's figures, the best by category, which differences are significant, flaky
    cases and the trend. PATH is the suite's folder; --name does as well.
    """
    from agmo_bench.commands.save import Draft, save_comparison
    from agmo_bench.report.terminal import section_text
    from agmo_bench.suites.loading.suite import suite_name
    from agmo_bench.suites.reports.analysis import analysis_note, analysis_sections, describe_scope
    from agmo_bench.suites.reports.documents import analysis_document
    from agmo_bench.suites.results.analysis import analyze_suite
    from agmo_bench.vault.folder import now

    name = call.flags.where.name
    if not name and path:
        name = suite_name(path)
    if not name:
        raise click.UsageError("Give the suite's folder, or its --name.")
    context = call.context(name)
    analysis = analyze_suite(last, since.date() if since else None, context)
    scope = describe_scope(analysis)
    sections = analysis_sections(analysis)

    note = None
    if save:
        draft = Draft(analysis_note(scope, sections, context.place, now()))
        note = save_comparison(draft, "analysis", context)
    console = call.console
    if console.as_json:
        console.print_json(analysis_document(analysis, context.place, note, console.warnings))
    else:
        texts = [scope, *(section_text(section) for section in sections.values())]
        console.print("\n\n".join(text for text in texts if text))
    console.saved(note)
