"""Turn what points into the real checkout towards another side's folder, so that no side runs
another's code.

What cannot be turned is refused: before the command runs where that can be seen, and else by a line
in a file of refusals, which stand-in programs and the Python hook write to.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.shell import names_in
from agmo_bench.system import git

_PYTHON_HOOK = Path(__file__).with_name("python_hook")
# Variables that would make both sides build or install in one place.
_BUILD_FOLDERS = {"CARGO_TARGET_DIR": "target", "UV_PROJECT_ENVIRONMENT": ".venv"}
_SEARCH_PATH = re.compile(r"\w*(?:PATH|LIB)")
_RELATIVE_TOOL = re.compile(r"(?<![\w./}$~-])(?:[\w.-]+/)+bin/[\w.-]+")


class WrongCode(BenchError):
    """One side would run the other's code."""


class Redirection:
    def __init__(self, top: Path, tree: Path, scratch: Path) -> None:
        """`tree` is this side's folder. It is `top` for the working tree itself."""
        self.top = top
        self.tree = tree
        self._stand_ins = scratch / "stand-ins"
        self._refusals = scratch / "refusals"

    def _inside(self, path: str) -> Path | None:
        """Give an absolute path from the checkout's top, or None where it lies outside."""
        if not path.startswith(os.sep) or "\0" in path:
            return None
        folder, name = os.path.split(path)
        # The last link is followed only second, as a virtual environment's python is one.
        places = Path(os.path.realpath(folder), name), Path(os.path.realpath(path))
        return next(
            (place.relative_to(self.top) for place in places if place.is_relative_to(self.top)),
            None,
        )

    def _is_shared(self, relative: Path) -> bool:
        """Whether a path is in a virtual environment that serves both sides, as it does unless this
        one has its own.
        """
        roots = (relative, *relative.parents)
        return any(
            (self.top / root / "pyvenv.cfg").exists() and not (self.tree / root).exists()
            for root in roots
        )

    def environment(self, command: str) -> dict[str, str | None]:
        """The changes to our own. None takes a variable out."""
        changes: dict[str, str | None] = {}
        if self.tree != self.top:
            self._link_programs(command)
            changes = {
                name: self._moved(name, value)
                for name, value in os.environ.items()
                if name != "HOME"
            }
            changes |= dict.fromkeys(git.HOOK_VARIABLES)
            for name in _BUILD_FOLDERS.keys() & os.environ.keys():
                changes[name] = str(self.tree / _BUILD_FOLDERS[name])
            changes["PATH"] = (
                f"{self._stand_ins / 'links'}{os.pathsep}{changes.get('PATH') or os.defpath}"
            )
        python_path = changes.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
        return changes | {
            "PYTHONPATH": os.pathsep.join(filter(None, (str(_PYTHON_HOOK), python_path))),
            "AGMO_CHECKOUT": str(self.top),
            "AGMO_SIDE": str(self.tree),
            "AGMO_PACKAGES": " ".join(self._packages()),
            "AGMO_REFUSALS": str(self._refusals),
        }

    def _moved(self, name: str, value: str) -> str:
        """Outside a search path, what this side lacks is taken for data, and stays."""
        entries = []
        for entry in value.split(os.pathsep):
            relative = self._inside(entry)
            if relative is None or self._is_shared(relative):
                entries.append(entry)
            elif name == "PATH":
                entries += [str(self.tree / relative), str(self._stand_ins_for(relative))]
            else:
                is_moved = _SEARCH_PATH.fullmatch(name) and (self.top / relative).is_dir()
                entries.append(
                    str(self.tree / relative)
                    if is_moved or (self.tree / relative).exists()
                    else entry
                )
        return os.pathsep.join(entries)

    def _stand_ins_for(self, relative: Path) -> Path:
        """Make stand-ins for a folder's programs.

        A program that this side lacks must fail, and not be found further along PATH.
        """
        folder = self._stand_ins / "path" / relative
        for program in (self.top / relative).glob("*"):
            if program.is_file() and os.access(program, os.X_OK):
                self._stand_in(folder / program.name, relative / program.name)
        return folder

    def _stand_in(self, path: Path, relative: Path) -> None:
        """Runs this side's program once it is there."""
        ours = shlex.quote(str(self.tree / relative))
        refusal = shlex.quote(self._lacking(relative))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f'#!/bin/sh\n[ -x {ours} ] && exec {ours} "$@"\necho {refusal} >> {shlex.quote(str(self._refusals))}\nexit 127\n',
            errors="surrogateescape",
        )
        path.chmod(0o755)

    def _link_programs(self, command: str) -> None:
        """Make stand-ins for the command's linked programs.

        A link on PATH may lead into the checkout, as `npm link` makes one.
        """
        for word in names_in(command):
            found = None if os.sep in word else shutil.which(word)
            relative = (
                self._inside(found) if found and not self._inside(str(Path(found).parent)) else None
            )
            if relative and not self._is_shared(relative):
                self._stand_in(self._stand_ins / "links" / word, relative)

    def _lacking(self, relative: Path) -> str:
        return (
            f"The command uses {relative} of the checkout, and the old side has none. "
            "Build it there with --setup, or, if it is no part of what is measured, "
            "bring it along with --carry."
        )

    def _packages(self) -> Iterator[str]:
        for home in (self.tree, self.tree / "src"):
            yield from (marker.parent.name for marker in home.glob("*/__init__.py"))
        yield from (module.stem for module in self.tree.glob("src/*.py"))

    def command(self, text: str) -> str:
        """Replace the checkout's own path by this side's, where the command spells it out."""

        def moved(found: re.Match[str]) -> str:
            relative = Path(found[1].lstrip("/"))
            if self._is_shared(relative):
                return found[0]
            if (self.top / relative).exists() and not (self.tree / relative).exists():
                raise WrongCode(self._lacking(relative))
            return f"{self.tree}{found[1]}"

        # Else it could break the command's quoting.
        if shlex.quote(str(self.tree.parent)) == str(self.tree.parent):
            text = re.sub(
                rf"""(?<![\w./}}-]){re.escape(str(self.top))}((?:/[^\s'"`;|&<>():]*)?)(?![\w.-])""",
                moved,
                text,
            )
        for word in names_in(text):
            relative = self._inside(os.path.expanduser(_expanded(word)))  # noqa: PTH111 (never raises)
            if relative and not self._is_shared(relative):
                raise WrongCode(
                    f"The command names {word}, which is in the checkout, "
                    "so the old side would run the new code. "
                    "Write the path relative to the current folder. "
                    "For data that both sides share, use $AGMO_CHECKOUT."
                )
        return text

    def with_shared_tools(self, text: str, here: Path) -> str:
        """Point a command at the shared virtual environment.

        `.venv/bin/python` is the real checkout's where this side has none. `here` is the command's
        folder.
        """

        def absolute(word: re.Match[str]) -> str:
            relative = Path(os.path.normpath(here / word[0]))
            path = self.top / relative
            is_tool = self._is_shared(relative) and path.is_file() and not _may_be_built_here(path)
            return str(path) if is_tool and shlex.quote(str(path)) == str(path) else word[0]

        return _RELATIVE_TOOL.sub(absolute, text)

    def check(self) -> None:
        """Raise if a command of this side has tried to run the other's code, whether it failed or
        not.
        """
        if self._refusals.exists():
            raise WrongCode(self._refusals.read_text(errors="replace").partition("\n")[0])


def _may_be_built_here(program: Path) -> bool:
    """Whether a program is compiled and is not Python, and so may be the new code itself."""
    with program.open("rb") as file:
        return b"\0" in file.read(8000) and not program.name.startswith(("python", "pypy"))


def _expanded(word: str) -> str:
    """Expand $HOME.

    Any other variable that points into the checkout has been redirected, or is data.
    """
    return re.sub(r"^\$\{?HOME\b\}?", "~", word)
