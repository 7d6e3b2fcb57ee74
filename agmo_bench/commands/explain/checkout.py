"""One side's source files, which turn a profiler's frames into functions that the other side has
too.
"""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from agmo_bench.extract.functions import SourceFile
from agmo_bench.judge.profiles import Frame, Function, Profile, Stacks, summed
from agmo_bench.masking import Secrets
from agmo_bench.system import git
from agmo_bench.text import decode

_INSTALLED = re.compile(r"(?:^|.*/)(?:site-packages|dist-packages|node_modules)/(.+)")
# Linked into the program.
_OF_A_RUNTIME = re.compile(r"<?(?:std|core|alloc|runtime)(?:::|\.)|_start$|\[unknown\]")
# Of Rust and C++; the file says as much.
_OUTER_MODULES = re.compile(r"^(?:[a-z\d_]+::)+(?=[^:]+::)")
_LONGEST_NAME = 200


class SourceFiles:
    def __init__(
        self, top: Path, folder: Path, secrets: Secrets, renamed: Mapping[str, str] = {}
    ) -> None:
        """`folder` is where the command runs.

        `renamed` gives files the names that they have on the new side.
        """
        self.top = top
        self._folder = folder
        self._secrets = secrets
        self._renamed = renamed
        self._own_names = {new: old for old, new in renamed.items()}
        self._tracked = set((git.ask("ls-files", "-z", cwd=top) or "").split("\0"))
        # Of the functions that were seen.
        self.lines_of: dict[Function, set[range]] = defaultdict(set)
        self.code = cache(self._read)
        self._function = cache(self._identify)
        self._is_foreign = cache(self._look_up_foreign)

    def _read(self, file: str) -> SourceFile:
        """Read a source file by its name on the new side.

        It is empty if it is missing or is a program.
        """
        path = self.top / self._own_names.get(file, file)
        text = decode(path.read_bytes(), "replace") if path.is_file() else ""
        return SourceFile("" if "\0" in text else text, path.suffix)

    def _own_file(self, file: str) -> str | None:
        """Give a file's path from the repository's top, or None.

        An installed copy of the project counts.
        """
        if installed := _INSTALLED.fullmatch(file):
            homes = (installed[1], f"src/{installed[1]}", f"lib/{installed[1]}")
            return next(
                (name for name in homes if name in self._tracked and "node_modules/" not in file),
                None,
            )
        if not file or "\0" in file or not os.path.isfile(self._folder / file):  # noqa: PTH113 (never raises)
            return file if file and file in self._tracked else None
        path = (self._folder / file).resolve()
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else None

    def _look_up_foreign(self, file: str) -> bool:
        return file not in self._tracked and git.is_foreign(self.top / file, self.top)

    def _identify(self, frame: Frame) -> Function:
        file = self._own_file(frame.file)
        # Without a line, the file is the program itself, which is built from the project's code.
        is_foreign = file is not None and frame.line and self._is_foreign(file)
        if file is None or is_foreign or (not frame.line and _OF_A_RUNTIME.match(frame.name)):
            installed = _INSTALLED.fullmatch(frame.file)
            library = installed[1] if installed else frame.file.rpartition("/")[2]
            return Function(self._shown(frame.name or "(anonymous)"), self._shown(library))
        file = self._renamed.get(file, file)
        name, lines = self.code(file).function_at(frame.line, frame.name)
        function = Function(self._shown(name), file, is_ours=True)
        self.lines_of[function].update([lines] if lines else [])
        return function

    def _shown(self, text: str) -> str:
        return self._secrets.mask(_OUTER_MODULES.sub("", text))[:_LONGEST_NAME]

    def stacks(self, profile: Profile) -> Stacks:
        return summed(
            (tuple(map(self._function, stack)), seconds)
            for stack, seconds in profile.stacks.items()
        )
