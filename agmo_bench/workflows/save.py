"""Put new notes in the vault."""

from dataclasses import replace
from pathlib import Path

from agmo_bench.execute import git, machine
from agmo_bench.model import Comparison, Run
from agmo_bench.settings import Place
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder, free_names, now, numbered
from agmo_bench.workflows.dashboard import refresh_dashboards
from agmo_bench.workflows.listener import Listener


def begin_run(command: str, place: Place, remark: str | None = None) -> Run:
    """What is known before the command starts, and can change the checkout."""
    commit, branch, dirty = git.checkout(place.top, place.vault / place.project)
    return Run((), now(), True, command, commit, branch, dirty, machine.host(), machine.cpu(), remark)


def _make(folder: Folder, listener: Listener) -> None:
    place = folder.place
    if place.vault_is_default and not place.vault.exists():
        place.vault.mkdir(parents=True, exist_ok=True)
        listener.say(f"Made a new vault at {place.vault}. Open it in Obsidian, or set $AGMO_VAULT_ROOT to your own.")
    folder.make()


def save_run(text: str, comparison: Comparison, folder: Folder, listener: Listener) -> Comparison:
    _make(folder, listener)
    with files.locked(folder.path):
        path = files.create(folder.path, folder.place.vault, free_names(comparison.run.started or now()), text)
    refresh_dashboards(folder.place, listener)
    return replace(comparison, run=replace(comparison.run, path=path))


def save_comparison(text: str, kind: str, folder: Folder, listener: Listener) -> Path:
    _make(folder, listener)
    with files.locked(folder.path):
        return files.create(
            folder.path / "_comparisons", folder.place.vault, numbered(f"{now():%Y-%m-%d-%H%M%S}-{kind}"), text
        )
