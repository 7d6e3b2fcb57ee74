"""A command's help: its options by purpose, and its examples."""

from collections.abc import Sequence
from typing import Any

import click

from agmo_bench.settings.options import GROUPS, OPTIONS, REPORTS

_FEW = 10  # options, which stay in one list
_COMMON = "Common options"
_OWN = "Options"  # those that are particular to a command, which come first
_ON_REPORTS = ("verbose", "as_json", "output", "help")


def _heading(parameter: click.Parameter) -> str:
    if parameter.name in OPTIONS:
        return OPTIONS[parameter.name].group
    return REPORTS if parameter.name in _ON_REPORTS else _OWN


class GroupedCommand(click.Command):
    def __init__(
        self, *arguments: Any, examples: Sequence[str], common: Sequence[str] = (), **options: Any
    ) -> None:
        """`examples` are what follows `agmo-bench`. The `common` options are listed first."""
        super().__init__(*arguments, **options)
        self.examples = examples
        self.common = common

    def option_groups(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Give each option's spelling and help, by heading."""
        parameters = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        groups: dict[str, list[tuple[str, str]]] = {
            heading: [] for heading in (_COMMON, _OWN, *GROUPS)
        }
        for parameter in parameters:
            heading = _heading(parameter) if len(parameters) > _FEW else _OWN
            if parameter.name in self.common:
                heading = _COMMON
            if record := parameter.get_help_record(ctx):
                groups[heading].append(record)
        return {heading: records for heading, records in groups.items() if records}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, records in self.option_groups(ctx).items():
            with formatter.section(heading):
                formatter.write_dl(records)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write(f"  agmo-bench {example}\n")
