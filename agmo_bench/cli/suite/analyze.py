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

    Shows each variant's figures, the best by category, which differences are significant, flaky cases and the trend.
    PATH is the suite's folder; --name does as well.
    """
    from agmo_bench.commands.save import Draft, save_comparison
    from agmo_bench.report.terminal import section_text
    from agmo_bench.suites import analysis
    from agmo_bench.suites.loading import name_of
    from agmo_bench.suites.reports.analysis import analysis_note, analysis_sections, scope_of
    from agmo_bench.suites.reports.documents import analysis_document
    from agmo_bench.vault.folder import now

    if not (name := call.flags.where.name or (path and name_of(path))):
        raise click.UsageError("Give the suite's folder, or its --name.")
    context = call.context(name)
    place = context.place
    pooled = analysis.analyze(last, since.date() if since else None, context)
    scope = scope_of(pooled)
    sections = analysis_sections(pooled)
    note = (
        save_comparison(Draft(analysis_note(scope, sections, place, now())), "analysis", context)
        if save
        else None
    )
    if call.console.as_json:
        call.console.print_json(
            analysis_document(pooled, place, str(note) if note else None, call.console.warnings)
        )
    else:
        call.console.print(
            "\n\n".join(filter(None, [scope, *map(section_text, sections.values())]))
        )
    call.console.saved(note)
