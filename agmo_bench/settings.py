"""Where results go, resolved once from flags, settings files and the environment."""

import json
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError, WrongUsage
from agmo_bench.execute import git

_UNFIT = re.compile(r"""[*"\\/<>:|?#^\[\]\x00-\x1f\x7f\ud800-\udfff]|%%""")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_MAX_NAME_BYTES = 120


@dataclass(frozen=True)
class Place:
    """One benchmark's home in a vault, and the repository that it is run from."""

    vault: Path
    project: str
    name: str | None = None
    top: Path | None = None
    vault_is_default: bool = False

    @property
    def folder(self) -> Path:
        return self.vault / self.project / "benchmarks" / (self.name or "")

    @property
    def baseline(self) -> Path:
        return self.folder / "baseline.md"

    @property
    def dashboard(self) -> Path:
        return self.folder / "dashboard.md"


def fit_name(text: str) -> str:
    """The nearest folder name that every OS and a wikilink can carry."""
    name = _UNFIT.sub("-", unicodedata.normalize("NFC", text)).lstrip("._ ")
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").rstrip(". ")
    return _WINDOWS_DEVICE.sub(r"\1-", name, count=1) if _WINDOWS_DEVICE.match(name) else name


def fits(name: str) -> bool:
    return bool(name) and unicodedata.normalize("NFC", name) == fit_name(name)


def checked_name(text: str, what: str) -> str:
    name = unicodedata.normalize("NFC", text)
    if not fits(name) or name.casefold() in ("baseline.md", "dashboard.md"):
        raise WrongUsage(
            f"{what} {text!r} cannot be a folder in a vault. Use one short name that starts with neither . nor _ "
            f'and holds none of * " \\ / < > : | ? # ^ [ ], such as {fit_name(name).removesuffix(".md") or "api"!r}.'
        )
    return name


def locate(vault: str | Path | None = None, project: str | None = None, name: str | None = None) -> Place:
    if name is not None:
        name = checked_name(name, "The name")
    top = git.top_folder()
    project = _derived_project(top) if project is None else checked_name(project, "The project")
    root, source = (Path(vault), "--vault") if vault is not None else _configured_vault(top)
    if root is None:
        return Place((Path.home() / "agmo-vault").resolve(), project, name, top, vault_is_default=True)
    root = root.expanduser().resolve()
    if not root.is_dir():
        raise BenchError(
            f"The vault {root} (from {source}) is not a folder. Correct the path, mount its drive, or create the folder."
        )
    return Place(root, project, name, top)


def _configured_vault(top: Path | None) -> tuple[Path | None, str]:
    if root := os.environ.get("AGMO_VAULT_ROOT"):
        return Path(root), "$AGMO_VAULT_ROOT"
    base, home = top or Path.cwd(), Path.home()
    for file in (base / ".agmo" / "config.json", home / ".agmo" / "config", home / ".agmo" / "config.json"):
        if not file.is_file():
            continue
        try:
            config = json.loads(file.read_bytes())
        except (ValueError, RecursionError) as error:
            raise NoteError(
                file, f'not valid JSON ({error}). It should read {{"vault_root": "/path/to/vault"}}.'
            ) from None
        if not isinstance(config, dict) or not isinstance(config.get("vault_root", ""), str):
            raise NoteError(file, 'it should read {"vault_root": "/path/to/vault"}.')
        if config.get("vault_root"):
            return file.parent.parent / Path(config["vault_root"]).expanduser(), str(file)
    return None, ""


def _derived_project(top: Path | None) -> str:
    remote = (git.origin(top) if top else None) or ""
    from_remote = re.split(r"[/:\\]", remote.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return fit_name(from_remote) or fit_name((top or Path.cwd()).name) or "project"
