"""What every job is given: where its notes go, the repository, the secrets and a listener."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.follow.follower import Follower
from agmo_bench.follow.watcher import OutputWatcher
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.masking.names import dotenv_variables
from agmo_bench.model import Baseline
from agmo_bench.settings.file import find_settings_file
from agmo_bench.settings.names import checked_name, to_folder_name
from agmo_bench.settings.options import Where
from agmo_bench.settings.place import Place, default_vault, find_vault
from agmo_bench.system import git
from agmo_bench.vault.folder import Folder


@dataclass(frozen=True)
class Context:
    """Everything that a job needs besides its options, so that it looks nothing up itself."""

    place: Place
    top: Path | None  # the repository's top folder; None outside a repository
    secrets: Secrets
    listener: Listener
    follower: Follower | None = None
    watcher: OutputWatcher | None = None

    @property
    def folder(self) -> Folder:
        """The benchmark's folder of notes."""
        return Folder(self.place)

    @property
    def notes_in_checkout(self) -> Path:
        """The folder whose changes do not count as changes to the code.

        That is the vault or, if the checkout lies inside the vault, the project's folder in it.
        """
        vault = self.place.vault
        if self.top is not None and self.top.is_relative_to(vault):
            return vault / self.place.project
        return vault

    def at(self, place: Place) -> "Context":
        """Return the same context for another benchmark."""
        return replace(self, place=place)

    def following(self, baseline: Baseline | NoteError | None, is_lazy: bool = False) -> "Context":
        """Return a context in which figures are named after the baseline rows that follow them."""
        if not isinstance(baseline, Baseline):
            return self
        follower = Follower(baseline, self.folder, self.secrets, self.listener, is_lazy)
        return replace(self, follower=follower)

    def watching(self, baseline: Baseline | None = None) -> "Context":
        """Return a context in which outputs are searched for untracked numbers that moved.

        They are compared with the baseline's output or, without a baseline, with each other.
        """
        return replace(self, watcher=OutputWatcher(baseline, self.folder, self.secrets))

    def warn(self, *messages: str) -> None:
        """Pass warnings to the listener, with secrets masked."""
        self.listener.warn(*map(self.secrets.mask, messages))

    def say(self, message: str) -> None:
        """Pass a progress message to the listener, with secrets masked."""
        self.listener.say(self.secrets.mask(message))


class Surroundings:
    """The current folder's repository, settings file and secrets, each looked up once."""

    def __init__(self) -> None:
        self.repository = git.find_repository(Path.cwd())
        top = self.repository.top
        self.file = find_settings_file(top)
        self.secrets = Secrets(os.environ)
        dotenv_folders = [Path.cwd(), top or self.file.path.parent]
        self.secrets.learn_variables(dotenv_variables(dotenv_folders))
        if top and self.repository.has_worktrees and sys.platform != "win32":
            # Imported late, since most repositories have no worktrees.
            from agmo_bench.system.worktree import remove_abandoned

            remove_abandoned(top)

    def context(self, where: Where, listener: Listener, any_project: bool = False) -> Context:
        """Resolve the vault, the project and the benchmark's name into a context.

        With `any_project`, the caller works on the whole vault, and no project is derived.
        """
        name = None if where.name is None else checked_name(where.name, "The name")
        project = self.file.project
        if where.project is not None:
            project = checked_name(where.project, "The project")
        if not project:
            project = "" if any_project else derive_project_name(self.repository)

        refusal = self.repository.refusal
        if refusal and not any_project:
            listener.warn(f"git cannot read this checkout, so no commit is known. {refusal}")

        vault = find_vault(where.vault, self.file, self.repository.top)
        place = Place(
            vault or default_vault(),
            project,
            name,
            vault_is_default=vault is None,
            shared=where.shared,
        )
        return Context(place, self.repository.top, self.secrets, listener)


def derive_project_name(repository: git.Repository) -> str:
    """Name the project after its origin, or else after the repository or the current folder."""
    if repository.refusal:
        # Guessing from the folder could pick another project, with no baseline to fail against.
        raise BenchError(
            "git cannot read this checkout, so the project's name is unknown. "
            f"{repository.refusal}\n"
            "Fix that, or name the project with --project or in agmo-bench.toml."
        )
    origin_name = git.origin_name(repository.top) if repository.top else ""
    return (
        to_folder_name(origin_name)
        or to_folder_name(repository.name or Path.cwd().name)
        or "project"
    )
