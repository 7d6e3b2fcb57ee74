"""`suite new`: start a suite."""

import os
import shlex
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
    help="Copy one of the built-in suites.",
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
def new(call: Call, path: Path, **recipe_options: Any) -> None:
    """Start a suite in the folder PATH."""
    from agmo_bench.masking import Secrets
    from agmo_bench.suites.authoring.scaffold import Recipe, make_suite
    from agmo_bench.suites.authoring.weak_cases import weak_case_warnings
    from agmo_bench.suites.fields.settings import Findings
    from agmo_bench.suites.loading import read_suite

    console = call.console
    recipe = Recipe(**recipe_options)
    if recipe.generator and not recipe.skill:
        raise click.UsageError(
            "--generator drafts cases for a skill. Name it with --skill SKILL.md."
        )
    make_suite(path, recipe, Secrets(os.environ), console)
    if suite := read_suite(path, Findings()):
        console.warn(*weak_case_warnings(suite))

    lines = [f"Made a suite in {path}."]
    if recipe.generator:
        lines.append("Read the drafted cases: a model wrote them.")
    elif recipe.skill and not recipe.template:
        console.warn(
            f"The cases in {path / 'cases'} are only placeholders, and say nothing of this skill. "
            "Replace them, or have a model draft some with --generator CMD."
        )
    if not recipe.command:
        lines.append(
            f"Put your agent's command in {path / 'agent.sh'}; until you do, it starts Claude Code."
        )
    dry_run = f"agmo-bench suite run {shlex.quote(str(path))} --dry-run"
    adds_variant = recipe.command or recipe.agent or recipe.skill
    if recipe.template == "agent-basics" and not adds_variant:  # that template has none
        dry_run += " --variant 'agent=sh {suite}/agent.sh'"
    lines.append(f"See what would run: {dry_run}")
    console.print("\n".join(lines))
    console.print_fields(path=str(path.resolve()), warnings=console.warnings)
