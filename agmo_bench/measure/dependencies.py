"""Check whether an old side may share the working tree's installed Node and Python packages.

`top` is the real checkout, `tree` is the old side's, and `subfolder` is where the command runs,
relative to either.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agmo_bench.model import Doubt
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import possible_file_names
from agmo_bench.system import git

_NODE_MODULES = "node_modules"
_INSTALL_IN_NEW_VENV = "python3 -m venv .venv && .venv/bin/pip install"
# Each file that declares dependencies, with the --setup that installs them. Lock files come first.
_NODE_MANIFESTS = {
    "package-lock.json": "npm ci",
    "yarn.lock": "yarn install --frozen-lockfile",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "package.json": "npm install",
}
_PYTHON_MANIFESTS = {
    "uv.lock": "uv sync",
    "pdm.lock": "pdm sync",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install",
    "Pipfile.lock": "PIPENV_VENV_IN_PROJECT=1 pipenv sync",
    "requirements.txt": f"{_INSTALL_IN_NEW_VENV} -r requirements.txt",
    "pyproject.toml": f"{_INSTALL_IN_NEW_VENV} -e .",
}
_PYTHON_PROGRAM = re.compile(r"(?:python[\d.]*|pypy3?|pytest|py\.test)")
# These make an environment of their own for the folder that they run in.
_ENVIRONMENT_MANAGERS = {"uv", "poetry", "pdm", "hatch", "tox", "nox"}
_NODE_INSTALL = re.compile(r"\b(?:npm|pnpm|yarn|bun) +(?:ci|i|install)\b|\byarn *(?:$|[-;&])")
_PYTHON_INSTALL = re.compile(r"\bpip3? +(?:install|sync)|\b(?:poetry|pdm) +(?:install|sync)")
_SEPARATE_ENVIRONMENT = re.compile(r"\b(?:venv|virtualenv) |--target|--prefix")


class _ChangedManifest(NamedTuple):
    """A file that declares other dependencies on the two sides."""

    file: Path
    setup: str  # the --setup that gives each side its own

    @property
    def advice(self) -> str:
        """The sentence that tells the user what to do."""
        return f"Give each side its own with --setup '{self.setup}'."


def node_modules_to_copy(benchmark: Benchmark, top: Path) -> list[Path]:
    """List the node_modules folders to copy to an old side: none, if --setup installs its own."""
    if _NODE_INSTALL.search(benchmark.setup or ""):
        return []
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
    ignored = map(Path, git.try_list("ls-files", *options, cwd=top))
    return [path for path in ignored if path.name == _NODE_MODULES and (top / path).is_dir()]


def _declared_dependencies(path: Path) -> object:
    """Return the part of a file that declares dependencies, without the version and the like."""
    if not path.is_file():
        return None
    with suppress(ValueError, AttributeError):
        if path.name == "package.json":
            return json.loads(path.read_bytes()).get("dependencies")
        if path.name == "pyproject.toml":
            return tomllib.loads(path.read_text("utf-8")).get("project", {}).get("dependencies")
    return path.read_bytes()


def _find_changed_manifest(
    manifests: Mapping[str, str], subfolder: Path, top: Path, tree: Path
) -> _ChangedManifest | None:
    """Return the changed manifest that is nearest above the command's folder."""
    for folder in (subfolder, *subfolder.parents):
        for name, setup in manifests.items():
            file = folder / name
            if _declared_dependencies(top / file) != _declared_dependencies(tree / file):
                return _ChangedManifest(file, setup)
    return None


def _shares_node_packages(benchmark: Benchmark, subfolder: Path, top: Path) -> bool:
    folders = (subfolder, *subfolder.parents)
    has_packages = any((top / folder / _NODE_MODULES).is_dir() for folder in folders)
    return has_packages and not _NODE_INSTALL.search(benchmark.setup or "")


def _shares_python_packages(benchmark: Benchmark, subfolder: Path, tree: Path) -> bool:
    words = possible_file_names(benchmark.command)
    programs = {word.rpartition("/")[2] for word in words}
    names_python = any(_PYTHON_PROGRAM.fullmatch(program) for program in programs)
    names_script = any(word.endswith(".py") for word in words)
    if not (names_python or names_script) or programs & _ENVIRONMENT_MANAGERS:
        return False
    folders = (subfolder, *subfolder.parents)
    has_own_venv = any(list((tree / folder).glob("*/pyvenv.cfg")) for folder in folders)
    return not has_own_venv


def shared_dependency_doubts(
    benchmark: Benchmark, subfolder: Path, top: Path, tree: Path
) -> Iterator[Doubt]:
    """Yield a doubt for each language in which the old side shares packages but declares others."""
    shared = []
    if _shares_node_packages(benchmark, subfolder, top):
        shared.append(_NODE_MANIFESTS)
    if _shares_python_packages(benchmark, subfolder, tree):
        shared.append(_PYTHON_MANIFESTS)
    for manifests in shared:
        if changed := _find_changed_manifest(manifests, subfolder, top, tree):
            reason = f"{changed.file} differs between the sides, but both have today's dependencies"
            yield Doubt(reason, changed.advice, is_cleared_by_update=True)


def _installs_in_user_environment(benchmark: Benchmark) -> bool:
    text = f"{benchmark.setup or ''}\n{benchmark.prepare or ''}\n{benchmark.command}"
    if "--active" in text:  # uv's flag for the active environment
        return True
    if not _PYTHON_INSTALL.search(text) or _SEPARATE_ENVIRONMENT.search(text):
        return False
    # Poetry and PDM make an environment of their own unless one is active.
    has_active_environment = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    return bool(has_active_environment) or "pip" in text


def unsafe_install_reason(
    benchmark: Benchmark, subfolder: Path, top: Path, tree: Path
) -> str | None:
    """Say why an old side must not run, if it would change the user's own Python environment."""
    if not _installs_in_user_environment(benchmark):
        return None
    changed = _find_changed_manifest(_PYTHON_MANIFESTS, subfolder, top, tree)
    if changed is None:
        return None
    return (
        f"{changed.file} differs between the sides, and the old side would install its packages "
        f"in your Python environment. {changed.advice}"
    )
