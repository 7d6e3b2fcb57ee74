from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.console import Console, is_interactive, with_console


@click.command()
@click.option("--vault", metavar="DIR", help="The vault to write into the file.")
@options.project
@options.as_json
@with_console
def init(console: Console, vault: str | None, project: str | None) -> None:
    """Write a starter agmo-bench.toml at the repository's top.

    On a terminal it offers the vaults that Obsidian already knows. The file is optional.
    """
    from agmo_bench.errors import BenchError
    from agmo_bench.execute.git import top_folder
    from agmo_bench.settings import CONFIG_NAME, checked_name, derived_project
    from agmo_bench.workflows.init import obsidian_vaults, write_config

    top = top_folder()
    path = (top or Path.cwd()) / CONFIG_NAME
    if path.exists():
        raise BenchError(f"{path} exists already, and was left as it is. Edit it, or delete it to start again.")
    name = derived_project(top) if project is None else checked_name(project, "The project")
    chosen, known = Path(vault).expanduser() if vault else None, obsidian_vaults()
    if known and not chosen:
        console.print("Obsidian knows these vaults:\n" + "\n".join(f"  {n}. {one}" for n, one in enumerate(known, 1)))
        if is_interactive():
            number = click.prompt("Which one (0 for none)", type=click.IntRange(0, len(known)), default=1, err=True)
            chosen = known[number - 1] if number else None
        else:
            console.print("To use one, set `vault` in the file.")
    write_config(path, name, chosen)
    console.print(f"Wrote {path}. Declare your benchmarks there, then: agmo-bench run --all")
    console.print_fields(file=str(path), project=name, known_vaults=list(map(str, known)))
