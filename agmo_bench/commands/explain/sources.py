"""Use one side's source files to turn its frames into functions that match the other side's."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from agmo_bench.extract.source_functions import SourceFile
from agmo_bench.judge.profiles import Frame, Function, Profile, Stacks, sum_by_key
from agmo_bench.masking import Secrets
from agmo_bench.system import git
from agmo_bench.text import decode

_INSTALLED_FILE = re.compile(r"(?:^|.*/)(?:site-packages|dist-packages|node_modules)/(.+)")
# The symbols of a language's runtime, which is linked into the program.
_RUNTIME_SYMBOL = re.compile(r"<?(?:std|core|alloc|runtime)(?:::|\.)|_start$|\[unknown\]")
# The leading modules of a Rust or C++ name, which its file shows anyway.
_OUTER_MODULES = re.compile(r"^(?:[a-z\d_]+::)+(?=[^:]+::)")
_MAX_NAME_LENGTH = 200


class SourceFiles:
    """The files of one side's checkout. Each goes by the name that it has on the new side."""

    def __init__(
        self, top: Path, folder: Path, secrets: Secrets, renamed: Mapping[str, str] = {}
    ) -> None:
        """`folder` is where the command runs. `renamed` maps old file names to new ones."""
        self.top = top
        self._folder = folder
        self._secrets = secrets
        self._new_names = renamed
        self._own_names = {new: old for old, new in renamed.items()}
        self._tracked = set(git.try_list("ls-files", "-z", cwd=top))
        # The lines of each of the project's functions that a profile has shown so far.
        self.spans: dict[Function, set[range]] = defaultdict(set)
        # These are cached, since they are called for every frame of every stack.
        self.read = cache(self._read)
        self._function_of = cache(self._identify)
        self._is_third_party = cache(self._check_third_party)

    def _read(self, file: str) -> SourceFile:
        """Read a source file. One that is missing or binary counts as empty."""
        path = self.top / self._own_names.get(file, file)
        text = decode(path.read_bytes(), "replace") if path.is_file() else ""
        return SourceFile("" if "\0" in text else text, path.suffix)

    def _repository_path(self, file: str) -> str | None:
        """Return a frame's file relative to the repository's top, or None if it is not in there.

        A file of an installed Python copy of the project counts as its original.
        """
        if installed := _INSTALLED_FILE.fullmatch(file):
            if "node_modules/" in file:
                return None
            originals = (installed[1], f"src/{installed[1]}", f"lib/{installed[1]}")
            return next((name for name in originals if name in self._tracked), None)
        if "\0" in file or not os.path.isfile(self._folder / file):  # noqa: PTH113 (never raises)
            return file if file in self._tracked else None
        path = (self._folder / file).resolve()
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else None

    def _check_third_party(self, file: str) -> bool:
        return file not in self._tracked and git.is_outside_project(self.top / file, self.top)

    def _project_file(self, frame: Frame) -> str | None:
        """Return the project's file that a frame is in, or None if it is in a library."""
        file = self._repository_path(frame.file)
        if file is None:
            return None
        if frame.line:
            return None if self._is_third_party(file) else file
        # Without a line, the file is the program, which is the project's code plus a runtime.
        return None if _RUNTIME_SYMBOL.match(frame.name) else file

    def _identify(self, frame: Frame) -> Function:
        """Return the function that a frame is in, and record its lines if it is the project's."""
        file = self._project_file(frame)
        if file is None:
            installed = _INSTALLED_FILE.fullmatch(frame.file)
            library = installed[1] if installed else frame.file.rpartition("/")[2]
            name = frame.name or "(anonymous)"
            return Function(self._display_name(name), self._display_name(library))
        file = self._new_names.get(file, file)
        name, span = self.read(file).function_at(frame.line, frame.name)
        function = Function(self._display_name(name), file, is_in_project=True)
        if span:
            self.spans[function].add(span)
        return function

    def _display_name(self, name: str) -> str:
        return self._secrets.mask(_OUTER_MODULES.sub("", name))[:_MAX_NAME_LENGTH]

    def function_stacks(self, profile: Profile) -> Stacks:
        """Convert a profile's stacks of frames to stacks of functions."""
        stacks = []
        for frames, weight in profile.stacks.items():
            functions = tuple(self._function_of(frame) for frame in frames)
            stacks.append((functions, weight))
        return sum_by_key(stacks)
