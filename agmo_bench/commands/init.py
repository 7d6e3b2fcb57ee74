"""A starter agmo-bench.toml."""

import json
import os
from contextlib import suppress
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.report.templates import fill
from agmo_bench.system.desktop import app_data, local_path

_OBSIDIAN_SETTINGS = (
    ".config/obsidian",
    ".var/app/md.obsidian.Obsidian/config/obsidian",
    "snap/obsidian/current/.config/obsidian",
    "Library/Application Support/obsidian",
)


def obsidian_vaults() -> list[Path]:
    """The vaults that Obsidian knows on this machine.

    They are only offered, so a list that cannot be read is none.
    """
    folders = [
        Path(folder) / "obsidian"
        for folder in (os.environ.get("XDG_CONFIG_HOME"), app_data())
        if folder
    ]
    vaults: list[Path] = []
    for folder in [*folders, *(Path.home() / settings for settings in _OBSIDIAN_SETTINGS)]:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            known = json.loads((folder / "obsidian.json").read_bytes())["vaults"]
            vaults += [local_path(vault["path"]) for vault in known.values()]
    return [vault for vault in dict.fromkeys(vaults) if vault.is_dir()]


def _portable(vault: Path, folder: Path) -> str:
    """The file is committed, so it avoids this machine's own paths where it can."""
    if vault.is_relative_to(folder):
        return vault.relative_to(folder).as_posix()
    home = Path.home().resolve()
    return (
        f"~/{vault.relative_to(home).as_posix()}"
        if vault.is_relative_to(home)
        else vault.as_posix()
    )


def write_settings(path: Path, project: str, vault: Path | None) -> None:
    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    if vault and not vault.is_dir():
        raise BenchError(
            f"The vault {vault} is not a folder. Correct the path, or create the folder."
        )
    line = (
        f"vault = {quoted(_portable(vault.resolve(), path.parent.resolve()))}"
        if vault
        else '# vault = "../vault"'
    )
    with path.open("x", encoding="utf-8") as file:
        file.write(fill("agmo-bench.toml", project=quoted(project), vault=line))
