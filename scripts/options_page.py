#!/usr/bin/env python3
"""Print docs/options.md, the reference of options, from the program's own help."""

from collections.abc import Iterator

import click

from agmo_bench.cli import agmo_bench
from agmo_bench.settings.options import GROUPS, OPTIONS

INTRODUCTION = """# Options

`scripts/options_page.py` writes this page from the program's help. Options follow the command."""


def commands(group: click.Group, above: str = "") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{name} ")
        elif command:
            yield above + name, command


def table(options: list[click.Parameter], context: click.Context) -> str:
    lines = ["| Option | Effect |", "|---|---|"]
    for spelling, effect in filter(None, (option.get_help_record(context) for option in options)):
        cells = (f"`{spelling}`", " ".join(effect.split()))
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines)


def paragraphs() -> Iterator[str]:
    every = dict(commands(agmo_bench))
    run = every["run"]
    yield INTRODUCTION
    yield "## Shared options"
    yield (
        "`run` takes all of these. "
        "Each is also a key of [`agmo-bench.toml`](ci.md#declare-the-benchmarks), "
        "but for `--name`; `vault` and `project` stand at its top."
    )
    for group in GROUPS:
        names = [name for name, option in OPTIONS.items() if option.group == group]
        yield f"### {group}"
        yield table([one for one in run.params if one.name in names], click.Context(run))

    for name, command in every.items():
        context = click.Context(command)
        options = [one for one in command.params if isinstance(one, click.Option)]
        shared = [
            one for one in options if one.name in OPTIONS and one.help == OPTIONS[one.name].help
        ]
        own = [one for one in options if one not in shared]
        yield f"## {name}"
        yield f"`agmo-bench {name} {' '.join(command.collect_usage_pieces(context))}`"
        yield command.get_short_help_str(200)
        if own:
            yield table(own, context)
        if shared and command is not run:
            yield f"It also takes {', '.join(f'`{max(one.opts, key=len)}`' for one in shared)}."


if __name__ == "__main__":
    print("\n\n".join(paragraphs()))
