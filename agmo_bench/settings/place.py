"""Find the vault, and the folder in it that holds a benchmark's notes."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.settings.file import SettingsFile

_CONFIG_EXAMPLE = '{"vault_root": "/path/to/vault"}'


@dataclass(frozen=True)
class Place:
    """The location of one benchmark's notes in a vault."""

    vault: Path
    project: str
    name: str | None = None  # None for the project's unnamed benchmark
    vault_is_default: bool = False  # nothing names a vault, so this is ~/agmo-vault
    shared: bool = False  # other machines write here too, so we only ever add files of our own

    @property
    def title(self) -> str:
        """How reports refer to the benchmark."""
        return f"{self.project}/{self.name}" if self.name else self.project

    @property
    def folder(self) -> Path:
        """The folder that holds the runs, the baseline and the dashboard."""
        return self.vault / self.project / "benchmarks" / (self.name or "")

    @property
    def hub(self) -> Path:
        """The project's own note, which every run links to."""
        return self.vault / self.project / f"{self.project}.md"

    @property
    def baseline(self) -> Path:
        return self.folder / "baseline.md"

    @property
    def dashboard(self) -> Path:
        return self.folder / "dashboard.md"


def default_vault() -> Path:
    """Return the vault to use where none is named."""
    return (Path.home() / "agmo-vault").resolve()


def find_vault(flag: str | Path | None, file: SettingsFile, top: Path | None) -> Path | None:
    """Return the vault that --vault, the settings file or the environment names, if any.

    It must exist already, so that a typo does not silently start an empty vault. `top` is the
    repository's top folder.
    """
    named = _named_vault(flag, file, top)
    if named is None:
        return None
    path, source = named
    vault = _expand_home(path).resolve()
    if flag == "" or not vault.is_dir():
        shown = "''" if flag == "" else vault
        advice = "Correct the path, mount its drive, or create the folder."
        raise BenchError(f"The vault {shown} (from {source}) is not a folder. {advice}")
    return vault


def _named_vault(
    flag: str | Path | None, file: SettingsFile, top: Path | None
) -> tuple[Path, str] | None:
    """Return the first vault that is named, and what names it."""
    if flag is not None:
        return Path(flag), "--vault"
    if file.vault:
        return file.path.parent / _expand_home(file.vault), str(file.path)
    if variable := os.environ.get("AGMO_VAULT_ROOT"):
        return Path(variable), "$AGMO_VAULT_ROOT"
    config_files = (
        (top or Path.cwd()) / ".agmo" / "config.json",
        Path.home() / ".agmo" / "config",
        Path.home() / ".agmo" / "config.json",
    )
    for config_file in config_files:
        if vault_root := _read_vault_root(config_file):
            return config_file.parent.parent / Path(vault_root).expanduser(), str(config_file)
    return None


def _read_vault_root(config_file: Path) -> str:
    """Return the `vault_root` of a JSON file, or "" if the file or the key is missing."""
    if not config_file.is_file():
        return ""
    try:
        config = json.loads(config_file.read_bytes())
    except (ValueError, RecursionError) as error:
        problem = f"not valid JSON ({error}). It should read {_CONFIG_EXAMPLE}."
        raise NoteError(config_file, problem) from None
    vault_root = config.get("vault_root", "") if isinstance(config, dict) else None
    if not isinstance(vault_root, str):
        raise NoteError(config_file, f"it should read {_CONFIG_EXAMPLE}.")
    return vault_root


def _expand_home(path: str | Path) -> Path:
    """Expand a leading ~. Unlike `Path.expanduser`, this does not raise for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
