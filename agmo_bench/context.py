"""What every workflow is given: where its notes go, the repository, the secrets, and someone to
tell.
"""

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
from agmo_bench.settings.names import checked_name, fit_name
from agmo_bench.settings.options import Where
from agmo_bench.settings.place import Place, chosen_vault, default_vault
from agmo_bench.system import git
from agmo_bench.vault.folder import Folder


@dataclass(frozen=True)
class Context:
    place: Place
    top: Path | None  # the repository's
    secrets: Secrets
    listener: Listener
    follower: Follower | None = None
    watcher: OutputWatcher | None = None

    @property
    def folder(self) -> Folder:
        return Folder(self.place)

    @property
    def notes_in_checkout(self) -> Path:
        """The folder that is no part of the code: the vault or, if that holds the checkout, our
        part.
        """
        vault = self.place.vault
        holds_the_checkout = self.top is not None and self.top.is_relative_to(vault)
        return vault / self.place.project if holds_the_checkout else vault

    def at(self, place: Place) -> "Context":
        return replace(self, place=place)

    def following(self, baseline: Baseline | NoteError | None, is_lazy: bool = False) -> "Context":
        """Give a context in which figures take the names of the baseline's rows that follow them."""
        if not isinstance(baseline, Baseline):
            return self
        return replace(
            self, follower=Follower(baseline, self.folder, self.secrets, self.listener, is_lazy)
        )

    def watching(self, baseline: Baseline | None = None) -> "Context":
        """Give a context in which outputs are compared with the baseline's or, without one, with
        each other.
        """
        return replace(self, watcher=OutputWatcher(baseline, self.folder))

    def warn(self, *messages: str) -> None:
        self.listener.warn(*map(self.secrets.mask, messages))

    def say(self, message: str) -> None:
        self.listener.say(self.secrets.mask(message))


class Surroundings:
    """The repository and the settings file of the current folder, each looked for once."""

    def __init__(self) -> None:
        self.repository = git.find_repository(Path.cwd())
        self.file = find_settings_file(self.repository.top)
        self.secrets = Secrets(os.environ)
        folders = [Path.cwd(), self.repository.top or self.file.path.parent]
        self.secrets.learn_variables(dotenv_variables(folders))
        if self.repository.top and self.repository.has_worktrees and sys.platform != "win32":
            from agmo_bench.system.worktree import remove_abandoned

            remove_abandoned(self.repository.top)

    def context(self, where: Where, listener: Listener, any_project: bool = False) -> Context:
        """Resolve the vault, the project and the name.

        With `any_project`, the caller works on the whole vault, and no project is derived.
        """
        name = None if where.name is None else checked_name(where.name, "The name")
        named = (
            self.file.project
            if where.project is None
            else checked_name(where.project, "The project")
        )
        project = named or ("" if any_project else derived_project(self.repository))
        if self.repository.refusal and not any_project:
            listener.warn(
                f"git cannot read this checkout, so no commit is known. {self.repository.refusal}"
            )
        vault = chosen_vault(where.vault, self.file, self.repository.top)
        place = Place(
            vault or default_vault(),
            project,
            name,
            vault_is_default=vault is None,
            shared=where.shared,
        )
        return Context(place, self.repository.top, self.secrets, listener)


def derived_project(repository: git.Repository) -> str:
    if repository.refusal:
        # The folder's name could be another project, with no baseline to fail against.
        raise BenchError(
            "git cannot read this checkout, so the project's name is unknown. "
            f"{repository.refusal}\n"
            "Mend that, or name the project with --project or in agmo-bench.toml."
        )
    from_origin = git.origin_name(repository.top) if repository.top else ""
    return fit_name(from_origin) or fit_name(repository.name or Path.cwd().name) or "project"
