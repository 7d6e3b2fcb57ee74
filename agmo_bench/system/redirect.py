"""Point paths in the real checkout at another side's folder, so that each side runs its own code.

A path that cannot be redirected is refused. Where the command's text shows it, that happens before
the command runs. Otherwise a shim program or the Python hook writes a line to a file of refusals,
which is checked after the command.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.shell import possible_file_names
from agmo_bench.system import git

_PYTHON_HOOK = Path(__file__).with_name("python_hook")
# Variables that would make both sides build or install in one place, and each side's own folder.
_BUILD_FOLDERS = {"CARGO_TARGET_DIR": "target", "UV_PROJECT_ENVIRONMENT": ".venv"}
_SEARCH_PATH_VARIABLE = re.compile(r"\w*(?:PATH|LIB)")
_RELATIVE_TOOL = re.compile(r"(?<![\w./}$~-])(?:[\w.-]+/)+bin/[\w.-]+")  # .venv/bin/python
# What stands around a folder's absolute path in shell text. The group is the path below it.
_PATH_START = r"(?<![\w./}-])"
_PATH_REST = r"""((?:/[^\s'"`;|&<>():]*)?)(?![\w.-])"""
_SHIM = """#!/bin/sh
[ -x {program} ] && exec {program} "$@"
echo {message} >> {refusals}
exit 127
"""


class WrongCode(BenchError):
    """One side would run the other's code."""


class Redirection:
    """Rewrites one side's commands and environment, so that they lead to that side's folder."""

    def __init__(self, top: Path, tree: Path, scratch: Path) -> None:
        """`tree` is this side's folder. For the working tree it is `top`, the real checkout."""
        self.top = top
        self.tree = tree
        self._shims = scratch / "shims"
        self._refusals = scratch / "refusals"

    def _relative_to_checkout(self, path: str) -> Path | None:
        """Return an absolute path relative to the checkout, or None if it lies outside."""
        if not path.startswith(os.sep) or "\0" in path:
            return None
        folder, name = os.path.split(path)
        # First try without following the last link, since a virtual environment's python is one.
        for resolved in (Path(os.path.realpath(folder), name), Path(os.path.realpath(path))):
            if resolved.is_relative_to(self.top):
                return resolved.relative_to(self.top)
        return None

    def _is_in_shared_venv(self, relative: Path) -> bool:
        """Return whether a path is in a virtual environment that only the checkout has.

        Such an environment serves both sides.
        """
        return any(
            (self.top / root / "pyvenv.cfg").exists() and not (self.tree / root).exists()
            for root in (relative, *relative.parents)
        )

    def _path_to_redirect(self, path: str) -> Path | None:
        """Return a path relative to the checkout, or None if both sides may use it as it is."""
        relative = self._relative_to_checkout(path)
        if relative is None or self._is_in_shared_venv(relative):
            return None
        return relative

    def environment(self, command: str) -> dict[str, str | None]:
        """Return the changes to the environment for this side. None removes a variable."""
        changes: dict[str, str | None] = {}
        if self.tree != self.top:
            self._shim_linked_programs(command)
            changes = self._redirected_variables()
        python_path = changes.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
        hook = str(_PYTHON_HOOK)
        return changes | {
            "PYTHONPATH": f"{hook}{os.pathsep}{python_path}" if python_path else hook,
            "AGMO_CHECKOUT": str(self.top),
            "AGMO_SIDE": str(self.tree),
            "AGMO_PACKAGES": " ".join(self._python_packages()),
            "AGMO_REFUSALS": str(self._refusals),
        }

    def _redirected_variables(self) -> dict[str, str | None]:
        changes: dict[str, str | None] = {}
        for name, value in os.environ.items():
            if name != "HOME":
                entries = [self._redirect_entry(name, entry) for entry in value.split(os.pathsep)]
                changes[name] = os.pathsep.join(entries)
        changes |= dict.fromkeys(git.HOOK_VARIABLES)
        for name, folder in _BUILD_FOLDERS.items():
            if name in os.environ:
                changes[name] = str(self.tree / folder)
        search_path = changes.get("PATH") or os.defpath
        changes["PATH"] = f"{self._shims / 'links'}{os.pathsep}{search_path}"
        return changes

    def _redirect_entry(self, variable: str, entry: str) -> str:
        """Redirect one path in a variable's value.

        A path that this side lacks is taken for data and stays, unless it is in a search path.
        """
        relative = self._path_to_redirect(entry)
        if relative is None:
            return entry
        redirected = self.tree / relative
        if variable == "PATH":
            return f"{redirected}{os.pathsep}{self._shim_folder(relative)}"
        is_searched = _SEARCH_PATH_VARIABLE.fullmatch(variable) and (self.top / relative).is_dir()
        return str(redirected) if is_searched or redirected.exists() else entry

    def _shim_folder(self, relative: Path) -> Path:
        """Make a folder with a shim for each program in one of the checkout's folders.

        A program that this side lacks must fail, and not be found further along PATH.
        """
        folder = self._shims / "path" / relative
        for program in (self.top / relative).glob("*"):
            if program.is_file() and os.access(program, os.X_OK):
                self._write_shim(folder / program.name, relative / program.name)
        return folder

    def _write_shim(self, path: Path, program: Path) -> None:
        """Write a script that runs this side's program if it exists by then, and else refuses."""
        script = _SHIM.format(
            program=shlex.quote(str(self.tree / program)),
            message=shlex.quote(_missing_file_message(program)),
            refusals=shlex.quote(str(self._refusals)),
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(script, errors="surrogateescape")
        path.chmod(0o755)

    def _shim_linked_programs(self, command: str) -> None:
        """Write shims for the programs on PATH that link into the checkout, as after `npm link`."""
        for word in possible_file_names(command):
            program = None if os.sep in word else shutil.which(word)
            if not program or self._relative_to_checkout(str(Path(program).parent)):
                continue
            if relative := self._path_to_redirect(program):
                self._write_shim(self._shims / "links" / word, relative)

    def _python_packages(self) -> Iterator[str]:
        """Yield the names that the project's own Python code is imported by."""
        for folder in (self.tree, self.tree / "src"):
            for init_file in folder.glob("*/__init__.py"):
                yield init_file.parent.name
        for module in self.tree.glob("src/*.py"):
            yield module.stem

    def redirect_paths(self, text: str) -> str:
        """Replace the checkout's absolute path in shell text with this side's."""

        def redirect(match: re.Match[str]) -> str:
            relative = Path(match[1].lstrip("/"))
            if self._is_in_shared_venv(relative):
                return match[0]
            if (self.top / relative).exists() and not (self.tree / relative).exists():
                raise WrongCode(_missing_file_message(relative))
            return f"{self.tree}{match[1]}"

        if not _needs_quoting(self.tree.parent):  # which could break the command's own quoting
            text = re.sub(_PATH_START + re.escape(str(self.top)) + _PATH_REST, redirect, text)
        for word in possible_file_names(text):
            if self._path_to_redirect(_expand_home(word)):
                raise WrongCode(
                    f"The command names {word}, which is in the checkout, "
                    "so the old side would run the new code. "
                    "Write the path relative to the current folder. "
                    "For data that both sides share, use $AGMO_CHECKOUT."
                )
        return text

    def use_shared_tools(self, text: str, subfolder: Path) -> str:
        """Point a path such as `.venv/bin/python` at the checkout's, if this side has none.

        `subfolder` is the command's folder, relative to the checkout.
        """

        def make_absolute(match: re.Match[str]) -> str:
            relative = Path(os.path.normpath(subfolder / match[0]))
            path = self.top / relative
            is_shared = self._is_in_shared_venv(relative) and path.is_file()
            if not is_shared or _may_be_project_binary(path) or _needs_quoting(path):
                return match[0]
            return str(path)

        return _RELATIVE_TOOL.sub(make_absolute, text)

    def check(self) -> None:
        """Raise if a command of this side tried to run the other's code, even if it succeeded."""
        if self._refusals.exists():
            raise WrongCode(self._refusals.read_text(errors="replace").partition("\n")[0])


def _missing_file_message(relative: Path) -> str:
    return (
        f"The command uses {relative} of the checkout, and the old side has none. "
        "Build it there with --setup. If it is not part of the code under test, "
        "bring it along with --carry."
    )


def _needs_quoting(path: Path) -> bool:
    return shlex.quote(str(path)) != str(path)


def _may_be_project_binary(program: Path) -> bool:
    """Return whether a program is compiled and is not Python, and so may be the new code itself."""
    return git.is_binary(program) and not program.name.startswith(("python", "pypy"))


def _expand_home(word: str) -> str:
    """Expand a leading `~` or `$HOME`.

    Any other variable that points into the checkout has been redirected, or is data.
    """
    word = re.sub(r"^\$\{?HOME\b\}?", "~", word)
    return os.path.expanduser(word)  # noqa: PTH111 (never raises)
