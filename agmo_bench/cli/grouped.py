"""A command whose help shows examples, and lists its options under headings."""

from collections.abc import Sequence
from typing import Any

import click

from agmo_bench.settings.options import GROUPS, OPTIONS, REPORTS

_MAX_UNGROUPED_OPTIONS = 10
_COMMON_HEADING = "Common options"
_OWN_HEADING = "Options"  # for those that only this command has
_REPORT_OPTIONS = ("verbose", "as_json", "output", "help")  # those of them that go under REPORTS


class GroupedCommand(click.Command):
    """A command with examples and groups of options in its help."""

    def __init__(
        self, *arguments: Any, examples: Sequence[str], common: Sequence[str] = (), **options: Any
    ) -> None:
        """`examples` are what follows `agmo-bench`. The `common` options are listed first."""
        super().__init__(*arguments, **options)
        self.examples = examples
        self.common = common

    def _heading(self, option: click.Option, option_count: int) -> str:
        name = "help" if "--help" in option.opts else option.name  # click's name for it varies
        if name in self.common:
            return _COMMON_HEADING
        if option_count <= _MAX_UNGROUPED_OPTIONS:
            return _OWN_HEADING
        if name in OPTIONS:
            return OPTIONS[name].group
        return REPORTS if name in _REPORT_OPTIONS else _OWN_HEADING

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        headings = (_COMMON_HEADING, _OWN_HEADING, *GROUPS)
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in headings}
        for option in options:
            if record := option.get_help_record(ctx):
                groups[self._heading(option, len(options))].append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write(f"  agmo-bench {example}\n")
