"""Write the notes that link to the others: a project's hub, and a new dashboard."""

from agmo_bench.report.dashboard import blank_dashboard_text
from agmo_bench.report.escape import inline
from agmo_bench.report.templates import fill_template
from agmo_bench.settings.place import Place
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import frontmatter_block
from agmo_bench.vault.format.record import with_new_record


def hub_note(project: str) -> str:
    """Write the note that a project's other notes link to."""
    frontmatter = frontmatter_block({"project": project, "type": "project-index"})
    return frontmatter + fill_template("project.md", project=inline(project))


def blank_dashboard(place: Place) -> str:
    """Write a new dashboard, whose slots are still to be filled."""
    frontmatter = frontmatter_block(
        {"project": place.project, "type": "benchmark-dashboard", "bench_format": BENCH_FORMAT}
    )
    return with_new_record(frontmatter + blank_dashboard_text(place), [])
