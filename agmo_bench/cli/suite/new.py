import os
from pathlib import Path
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["suite new review"])
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--from",
    "template",
    type=click.Choice(["agent-basics", "personas"]),
    help="Copy a suite that ships.",
)
@click.option(
    "--command",
    metavar="CMD",
    help="The agent or model: prompt on stdin, or an endpoint.  [default: Claude Code]",
)
@click.option("--judge", metavar="CMD", help="A model that grades the answers.")
@click.option(
    "--agent", type=click.Path(path_type=Path), metavar="FILE", help="An agent definition to test."
)
@click.option(
    "--skill",
    type=click.Path(path_type=Path),
    metavar="SKILL.md",
    help="A skill to test against a control.",
)
@click.option("--generator", metavar="CMD", help="A model that drafts the skill's cases.")
@options.as_json
@with_call
def new(call: Call, path: Path, **chosen: Any) -> None:
    """Start a suite in the folder PATH."""
    import shlex

    from agmo_bench.masking import Secrets
    from agmo_bench.suites.fields import Findings
    from agmo_bench.suites.loading import read_suite
    from agmo_bench.suites.probes import weak_cases
    from agmo_bench.suites.scaffold import Recipe, make_suite

    recipe = Recipe(**chosen)
    if recipe.generator and not recipe.skill:
        raise click.UsageError(
            "--generator drafts cases for a skill. Name it with --skill SKILL.md."
        )
    make_suite(path, recipe, Secrets(os.environ), call.console)
    if suite := read_suite(path, Findings()):
        call.console.warn(*weak_cases(suite))
    lines = [f"Made a suite in {path}."]
    if recipe.generator:
        lines.append("Read the drafted cases: a model wrote them.")
    elif recipe.skill and not recipe.template:
        call.console.warn(
            f"The cases in {path / 'cases'} are only placeholders, and say nothing of this skill. "
            "Replace them, or have a model draft some with --generator CMD."
        )
    if not recipe.command:
        lines.append(
            f"Put your agent's command in {path / 'agent.sh'}; it starts Claude Code as it stands."
        )
    has_no_variant = recipe.template == "agent-basics" and not (
        recipe.command or recipe.agent or recipe.skill
    )
    variant = " --variant 'agent=sh {suite}/agent.sh'" if has_no_variant else ""
    lines.append(
        f"See what would run: agmo-bench suite run {shlex.quote(str(path))} --dry-run{variant}"
    )
    call.console.print("\n".join(lines))
    call.console.print_fields(path=str(path.resolve()), warnings=call.console.warnings)
