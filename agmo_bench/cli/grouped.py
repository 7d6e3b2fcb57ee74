"""A command's help: its options by purpose, and its examples."""

from collections.abc import Sequence
from typing import Any

import click

_FEW = 10  # options, which stay in one list
# An option that is in none of these is particular to its command, and comes first.
_GROUPS = {
    "The verdict": "--threshold --strict --no-fail",
    "Noise": "--runs --warmup --confirm --paired --paired-with --max-pairs --count",
    "Finding the cause": "--explain --profiler --rounds",
    "Running the command": "--setup --prepare --carry --shell --timeout --max-output",
    "Reading its output": "--time --pattern --only --skip --format --file",
    "Where notes go": "--vault --project --name --shared --message --no-save --no-raw",
    "Reports": "--quiet --verbose --open --json --output --junit --markdown --help",
}


class GroupedCommand(click.Command):
    def __init__(self, *arguments: Any, examples: Sequence[str], **options: Any) -> None:
        """`examples` are what follows `agmo-bench`."""
        super().__init__(*arguments, **options)
        self.examples = examples

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = {
            max(one.opts, key=len): record
            for one in self.get_params(ctx)
            if (record := one.get_help_record(ctx))
        }
        groups = {
            title: [records.pop(name) for name in names.split() if name in records]
            for title, names in (_GROUPS.items() if len(records) > _FEW else ())
        }
        for title, group in {"Options": list(records.values()), **groups}.items():
            if group:
                with formatter.section(title):
                    formatter.write_dl(group)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write(f"  agmo-bench {example}\n")
