"""A group that loads a command only when it is wanted, so that no command pays for the others."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *arguments: Any, homes: Mapping[str, str], **options: Any) -> None:
        """`homes` gives each command's `module:function`, below this package."""
        super().__init__(*arguments, **options)
        self.homes = homes

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # All of them for an unknown name, so that click can suggest the nearest.
        for name in [cmd_name] if cmd_name in self.homes else self.homes:
            module, function = self.homes[name].split(":")
            self.add_command(getattr(import_module(f"{__package__}.{module}"), function), name)
        return super().get_command(ctx, cmd_name)
