"""Where a benchmark's notes go."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.settings.file import SettingsFile


@dataclass(frozen=True)
class Place:
    """One benchmark's home in a vault."""

    vault: Path
    project: str
    name: str | None = None
    vault_is_default: bool = False
    shared: bool = False  # other machines write here too, so we only ever add files of our own

    @property
    def title(self) -> str:
        return f"{self.project}/{self.name}" if self.name else self.project

    @property
    def folder(self) -> Path:
        return self.vault / self.project / "benchmarks" / (self.name or "")

    @property
    def hub(self) -> Path:
        return self.vault / self.project / f"{self.project}.md"

    @property
    def baseline(self) -> Path:
        return self.folder / "baseline.md"

    @property
    def dashboard(self) -> Path:
        return self.folder / "dashboard.md"


def default_vault() -> Path:
    return (Path.home() / "agmo-vault").resolve()


def chosen_vault(flag: str | Path | None, file: SettingsFile, top: Path | None) -> Path | None:
    """Find the vault that is named, if one is. It must exist, so that a typo is no fresh start."""
    root: Path | None
    if flag is not None:
        root = Path(flag)
        source = "--vault"
    elif file.vault:
        root = file.path.parent / _at_home(file.vault)
        source = str(file.path)
    else:
        root, source = _configured_vault(top)
    if root is None:
        return None
    root = _at_home(root).resolve()
    if flag == "" or not root.is_dir():
        shown = repr(flag) if flag == "" else root
        advice = "Correct the path, mount its drive, or create the folder."
        raise BenchError(f"The vault {shown} (from {source}) is not a folder. {advice}")
    return root


def _at_home(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (never raises)


def _configured_vault(top: Path | None) -> tuple[Path | None, str]:
    if root := os.environ.get("AGMO_VAULT_ROOT"):
        return Path(root), "$AGMO_VAULT_ROOT"
    base = top or Path.cwd()
    home = Path.home()
    for file in (
        base / ".agmo" / "config.json",
        home / ".agmo" / "config",
        home / ".agmo" / "config.json",
    ):
        if not file.is_file():
            continue
        try:
            config = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise NoteError(
                file,
                f'not valid JSON ({error}). It should read {{"vault_root": "/path/to/vault"}}.',
            ) from None
        if not isinstance(config, dict) or not isinstance(config.get("vault_root", ""), str):
            raise NoteError(file, 'it should read {"vault_root": "/path/to/vault"}.')
        if config.get("vault_root"):
            return file.parent.parent / Path(config["vault_root"]).expanduser(), str(file)
    return None, ""
