"""The `suite` commands, one in each file.

Each imports `agmo_bench.suites` only once it runs, so that --help and completion stay fast.
"""

import click

from agmo_bench.cli.lazy import LazyGroup


@click.group(
    cls=LazyGroup,
    homes={name: f"suite.{name}:{name}" for name in ("new", "lint", "run", "analyze", "rate")},
)
def suite() -> None:
    """Grade prompts, personas, skills and agents.

    A suite is a folder of cases. Each variant, which is any shell command, answers each case, and
    the scores are tracked like any other metric.
    """
