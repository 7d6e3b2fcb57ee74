"""`agmo-bench init`: write a starter agmo-bench.toml."""

from collections.abc import Sequence
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.console import Console, is_interactive
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.commands.init import obsidian_vaults, write_settings
from agmo_bench.context import derive_project_name
from agmo_bench.errors import BenchError
from agmo_bench.settings.file import SETTINGS_FILE_NAME
from agmo_bench.settings.names import checked_name
from agmo_bench.system.git import find_repository


@click.command(cls=GroupedCommand, examples=["init"])
@click.option("--vault", metavar="DIR", help="The vault to name in the file.")
@options.flags("project")
@options.as_json
@with_call
def init(call: Call, vault: str | None) -> None:
    """Write a starter agmo-bench.toml in the repository's top folder.

    On a terminal, you can choose from the vaults that Obsidian already knows. agmo-bench also works
    without the file.
    """
    repository = find_repository(Path.cwd())
    path = (repository.top or Path.cwd()) / SETTINGS_FILE_NAME
    if path.exists():
        raise BenchError(
            f"{path} exists already, and was left as it is. Edit it, or delete it to start again."
        )
    flag = call.flags.where.project
    project = derive_project_name(repository) if flag is None else checked_name(flag, "The project")
    known_vaults = obsidian_vaults()
    vault_path = Path(vault).expanduser() if vault else _ask_for_vault(call.console, known_vaults)
    write_settings(path, project, vault_path)
    call.console.print(f"Wrote {path}. Declare your benchmarks there, then: agmo-bench run --all")
    call.console.print_fields(
        file=str(path), project=project, known_vaults=list(map(str, known_vaults))
    )


def _ask_for_vault(console: Console, vaults: Sequence[Path]) -> Path | None:
    """List the vaults and, on a terminal, return the one that the user chooses."""
    if not vaults:
        return None
    console.print("Obsidian knows these vaults:")
    for number, vault in enumerate(vaults, start=1):
        console.print(f"  {number}. {vault}")
    if not is_interactive():
        console.print("To use one, set `vault` in the file.")
        return None
    choices = click.IntRange(0, len(vaults))
    choice: int = click.prompt("Which one (0 for none)", type=choices, default=1, err=True)
    return vaults[choice - 1] if choice else None
