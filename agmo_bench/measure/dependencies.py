"""The installed packages that an old side shares with the working tree, and whether it may."""

import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agmo_bench.model import Doubt
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in
from agmo_bench.system import git

NODE_MODULES = "node_modules"
_NEW_ENVIRONMENT = "python3 -m venv .venv && .venv/bin/pip install"
# Each file that declares dependencies, with the --setup that installs them. Lock files come first.
_NODE_INSTALLS = {
    "package-lock.json": "npm ci",
    "yarn.lock": "yarn install --frozen-lockfile",
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "package.json": "npm install",
}
_PYTHON_INSTALLS = {
    "uv.lock": "uv sync",
    "pdm.lock": "pdm sync",
    "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install",
    "Pipfile.lock": "PIPENV_VENV_IN_PROJECT=1 pipenv sync",
    "requirements.txt": f"{_NEW_ENVIRONMENT} -r requirements.txt",
    "pyproject.toml": f"{_NEW_ENVIRONMENT} -e .",
}
_PYTHON = re.compile(r"(?:python[\d.]*|pypy3?|pytest|py\.test)")
_MAKE_THEIR_OWN = {"uv", "poetry", "pdm", "hatch", "tox", "nox"}  # in the folder that they run in
_INSTALLS_FOR_NODE = re.compile(r"\b(?:npm|pnpm|yarn|bun) +(?:ci|i|install)\b|\byarn *(?:$|[-;&])")
_INSTALLS_FOR_PYTHON = re.compile(r"\bpip3? +(?:install|sync)|\b(?:poetry|pdm) +(?:install|sync)")
_MAKES_AN_ENVIRONMENT = re.compile(r"\b(?:venv|virtualenv) |--target|--prefix")


def node_modules(benchmark: Benchmark, top: Path) -> list[Path]:
    """List the folders that an old side gets a copy of, unless --setup installs its own."""
    if _INSTALLS_FOR_NODE.search(benchmark.setup or ""):
        return []
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
    ignored = map(Path, (git.ask("ls-files", *options, cwd=top) or "").split("\0"))
    return [path for path in ignored if path.name == NODE_MODULES and (top / path).is_dir()]


def _declared(path: Path) -> object:
    """What a file says of dependencies. A manifest says much else, such as the version."""
    if not path.is_file():
        return None
    with suppress(ValueError, AttributeError):
        if path.name == "package.json":
            return json.loads(path.read_bytes()).get("dependencies")
        if path.name == "pyproject.toml":
            return tomllib.loads(path.read_text("utf-8")).get("project", {}).get("dependencies")
    return path.read_bytes()


def _differing(
    installs: dict[str, str], here: Path, top: Path, tree: Path
) -> tuple[Path, str] | None:
    """Find a file that declares other dependencies on the two sides, and the --setup for it."""
    for folder in (here, *here.parents):
        for name, setup in installs.items():
            if _declared(top / folder / name) != _declared(tree / folder / name):
                return folder / name, setup
    return None


def _doubt(file: Path, setup: str) -> Doubt:
    return Doubt(
        f"{file} differs between the sides, but both have today's dependencies",
        f"Give each side its own with --setup '{setup}'.",
        is_cleared_by_update=True,
    )


def shared_dependencies(benchmark: Benchmark, here: Path, top: Path, tree: Path) -> Iterator[Doubt]:
    """Doubt an old side that declares other dependencies than those that it shares with today's."""
    has_a_copy = any((top / folder / NODE_MODULES).is_dir() for folder in (here, *here.parents))
    shares_node = has_a_copy and not _INSTALLS_FOR_NODE.search(benchmark.setup or "")
    if shares_node and (found := _differing(_NODE_INSTALLS, here, top, tree)):
        yield _doubt(*found)

    words = names_in(benchmark.command)
    programs = {name.rpartition("/")[2] for name in words}
    is_python = any(map(_PYTHON.fullmatch, programs)) or any(w.endswith(".py") for w in words)
    has_its_own = not programs.isdisjoint(_MAKE_THEIR_OWN) or any(
        any((tree / folder).glob("*/pyvenv.cfg")) for folder in (here, *here.parents)
    )
    if is_python and not has_its_own and (found := _differing(_PYTHON_INSTALLS, here, top, tree)):
        yield _doubt(*found)


def harm_to_the_environment(benchmark: Benchmark, here: Path, top: Path, tree: Path) -> str | None:
    """Say why an old side must not run, if it would put its own packages in today's environment."""
    text = f"{benchmark.setup or ''}\n{benchmark.prepare or ''}\n{benchmark.command}"
    is_active = any(map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    installs = bool(_INSTALLS_FOR_PYTHON.search(text)) and (is_active or "pip" in text)
    if "--active" not in text and (not installs or _MAKES_AN_ENVIRONMENT.search(text)):
        return None
    found = _differing(_PYTHON_INSTALLS, here, top, tree)
    if found is None:
        return None
    file, setup = found
    return (
        f"{file} differs between the sides, and the old side would install its packages in your "
        f"Python environment. Give each side its own with --setup '{setup}'."
    )
