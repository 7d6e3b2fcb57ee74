"""A group of commands that imports a command only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class LazyGroup(click.Group):
    """A group in which no command pays for the imports of the others."""

    def __init__(
        self,
        *arguments: Any,
        homes: Mapping[str, str],
        summaries: Mapping[str, str] | None = None,
        **options: Any,
    ) -> None:
        """`homes` gives each command's `module:function`, relative to this package.

        With `summaries`, the group can list its commands without importing any of them.
        """
        super().__init__(*arguments, **options)
        self.homes = homes
        self.summaries = summaries or {}
        for name in homes:
            # A placeholder, from which click can suggest the nearest name for a mistyped one.
            self.add_command(click.Command(name))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.homes:
            return None
        module_name, function_name = self.homes[cmd_name].split(":")
        try:
            module = import_module(f"{__package__}.{module_name}")
        except KeyboardInterrupt:
            ctx.exit(130)  # as for Ctrl-C within a command; click would exit 1
        command: click.Command = getattr(module, function_name)
        command.short_help = self.summaries.get(cmd_name, command.short_help)
        return command

    def _summary(self, ctx: click.Context, name: str) -> str:
        if name in self.summaries:
            return self.summaries[name]
        command = self.get_command(ctx, name)
        assert command is not None
        return command.get_short_help_str(limit=80)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, self._summary(ctx, name)) for name in self.homes])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem  # only completion needs it

        names = [name for name in self.homes if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=self._summary(ctx, name)) for name in names]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return commands + options
