"""The `init` command: find the user's vaults, and write a starter agmo-bench.toml."""

import json
import os
from contextlib import suppress
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.report.templates import fill_template
from agmo_bench.system.desktop import app_data, local_path

_OBSIDIAN_FOLDERS_IN_HOME = (
    ".config/obsidian",
    ".var/app/md.obsidian.Obsidian/config/obsidian",
    "snap/obsidian/current/.config/obsidian",
    "Library/Application Support/obsidian",
)


def obsidian_vaults() -> list[Path]:
    """List the vaults that Obsidian knows on this machine.

    They are only suggestions, so settings that cannot be read are skipped.
    """
    config_homes = [os.environ.get("XDG_CONFIG_HOME"), app_data()]
    folders = [Path(config_home) / "obsidian" for config_home in config_homes if config_home]
    folders += [Path.home() / folder for folder in _OBSIDIAN_FOLDERS_IN_HOME]
    vaults: list[Path] = []
    for folder in folders:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            settings = json.loads((folder / "obsidian.json").read_bytes())
            vaults += [local_path(vault["path"]) for vault in settings["vaults"].values()]
    return [vault for vault in dict.fromkeys(vaults) if vault.is_dir()]


def write_settings(path: Path, project: str, vault: Path | None) -> None:
    """Write a new settings file. An existing one is never overwritten."""
    if vault and not vault.is_dir():
        raise BenchError(
            f"The vault {vault} is not a folder. Correct the path, or create the folder."
        )
    vault_line = '# vault = "../vault"'
    if vault:
        vault_path = _portable_path(vault.resolve(), path.parent.resolve())
        vault_line = f"vault = {_toml_string(vault_path)}"
    with path.open("x", encoding="utf-8") as file:
        file.write(
            fill_template("agmo-bench.toml", project=_toml_string(project), vault=vault_line)
        )


def _portable_path(vault: Path, settings_folder: Path) -> str:
    """Spell a path relative to the settings file or the home folder, as the file is committed."""
    if vault.is_relative_to(settings_folder):
        return vault.relative_to(settings_folder).as_posix()
    home = Path.home().resolve()
    if vault.is_relative_to(home):
        return f"~/{vault.relative_to(home).as_posix()}"
    return vault.as_posix()


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
