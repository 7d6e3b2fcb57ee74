from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.console import is_interactive
from agmo_bench.cli.grouped import GroupedCommand


@click.command(cls=GroupedCommand, examples=["init"])
@click.option("--vault", metavar="DIR", help="The vault to write into the file.")
@options.flags("project")
@options.as_json
@with_call
def init(call: Call, vault: str | None) -> None:
    """Write a starter agmo-bench.toml at the repository's top.

    On a terminal it offers the vaults that Obsidian already knows. The file is optional.
    """
    from agmo_bench.commands.init import obsidian_vaults, write_settings
    from agmo_bench.context import derived_project
    from agmo_bench.errors import BenchError
    from agmo_bench.settings.file import FILE_NAME
    from agmo_bench.settings.names import checked_name
    from agmo_bench.system.git import find_repository

    repository = find_repository(Path.cwd())
    project = call.flags.where.project
    path = (repository.top or Path.cwd()) / FILE_NAME
    if path.exists():
        raise BenchError(
            f"{path} exists already, and was left as it is. Edit it, or delete it to start again."
        )
    name = derived_project(repository) if project is None else checked_name(project, "The project")
    chosen = Path(vault).expanduser() if vault else None
    known = obsidian_vaults()
    if known and not chosen:
        call.console.print(
            "Obsidian knows these vaults:\n"
            + "\n".join(f"  {n}. {one}" for n, one in enumerate(known, 1))
        )
        if is_interactive():
            number = click.prompt(
                "Which one (0 for none)", type=click.IntRange(0, len(known)), default=1, err=True
            )
            chosen = known[number - 1] if number else None
        else:
            call.console.print("To use one, set `vault` in the file.")
    write_settings(path, name, chosen)
    call.console.print(f"Wrote {path}. Declare your benchmarks there, then: agmo-bench run --all")
    call.console.print_fields(file=str(path), project=name, known_vaults=list(map(str, known)))
