"""Put new notes in the vault."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from agmo_bench.execute import git, machine
from agmo_bench.extract.screen import screen_text
from agmo_bench.model import Comparison, Run
from agmo_bench.render.escape import fenced
from agmo_bench.settings import Place
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder, free_names, now, numbered, shared_stem
from agmo_bench.workflows.dashboard import refresh_dashboards
from agmo_bench.workflows.listener import Listener


def begin_run(command: str, place: Place, remark: str | None = None) -> Run:
    """What is known before the command starts, and can change the checkout."""
    commit, branch, dirty = git.checkout(place.top, place.vault / place.project)
    return Run((), now(), True, command, commit, branch, dirty, machine.host(), machine.cpu(), remark)


def make_folder(folder: Folder, listener: Listener) -> None:
    place = folder.place
    if place.vault_is_default and not place.vault.exists():
        place.vault.mkdir(parents=True, exist_ok=True)
        listener.say(f"Made a new vault at {place.vault}. Open it in Obsidian, or set $AGMO_VAULT_ROOT to your own.")
    folder.make()


def save_run(text: str, comparison: Comparison, folder: Folder, listener: Listener) -> Comparison:
    make_folder(folder, listener)
    started = comparison.run.started or now()
    names = numbered(shared_stem(started, machine.host())) if folder.place.shared else free_names(started)
    with files.locked(folder.path):
        path = files.create(folder.path, folder.place.vault, names, text)
    refresh_dashboards(folder.place, listener)
    return replace(comparison, run=replace(comparison.run, path=path))


def save_comparison(text: str, kind: str, folder: Folder, listener: Listener) -> Path:
    make_folder(folder, listener)
    stem = shared_stem(now(), machine.host()) if folder.place.shared else f"{now():%Y-%m-%d-%H%M%S}"
    with files.locked(folder.path):
        return files.create(folder.path / "_comparisons", folder.place.vault, numbered(f"{stem}-{kind}"), text)


def raw_output(streams: Mapping[str, bytes]) -> str:
    blocks = [fenced(f"[{name}]", screen_text(data)) for name, data in streams.items() if data.strip()]
    return "\n\n".join(blocks) or fenced("[no output]")
