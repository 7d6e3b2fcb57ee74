from pathlib import Path
from typing import Any

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, with_console


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--from", "template", type=click.Choice(["agent-basics", "personas"]), help="Copy a suite that ships.")
@click.option("--command", metavar="CMD", help="The agent or model: prompt on stdin.  [default: Claude Code]")
@click.option("--judge", metavar="CMD", help="A model that grades the answers.")
@click.option("--agent", type=click.Path(path_type=Path), metavar="FILE", help="An agent definition to test.")
@click.option("--skill", type=click.Path(path_type=Path), metavar="SKILL.md", help="A skill to test against a control.")
@click.option("--generator", metavar="CMD", help="A model that drafts the skill's cases.")
@options.as_json
@with_console
def new(console: Console, path: Path, **chosen: Any) -> None:
    """Start a suite in the folder PATH."""
    import shlex

    from agmo_bench.suites.scaffold import Recipe, make_suite

    if chosen["generator"] and not chosen["skill"]:
        raise click.UsageError("--generator drafts cases for a skill. Name it with --skill SKILL.md.")
    make_suite(path, options.fill(Recipe, chosen), console)
    steps = [
        "Read the drafted cases: a model wrote them." * bool(chosen["generator"]),
        f"Put your agent's command in {path / 'agent.sh'}; it starts Claude Code as it stands."
        * (not chosen["command"]),
        f"See what would run: agmo-bench suite run {shlex.quote(str(path))} --dry-run",
    ]
    if chosen["template"] == "agent-basics" and not any(chosen[key] for key in ("command", "agent", "skill")):
        steps[-1] += " --variant 'agent=sh {suite}/agent.sh'"
    console.print("\n".join([f"Made a suite in {path}.", *filter(None, steps)]))
    console.print_fields(path=str(path.resolve()), warnings=console.warnings)
