"""The files that a command depends on: those that it names, and those that they name in turn.

A file that changes while the command runs is one that it writes, such as a log, and is no input.
"""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from agmo_bench.shell import words_in
from agmo_bench.suites.model import Case, Endpoint, Inputs, Suite, Variant, is_a_tools

WRITTEN = ""  # in place of a digest
_OUTSIDE = "…/"  # in place of the folder of a file outside the suite
_MOST_FILES = 300
_LARGEST_SEARCHED = 200_000  # bytes
_LARGEST_DIGESTED = 20_000_000  # a larger file, such as a model, is known by its size and date
_NAME = re.compile(r"[\w~@+./*-]*\w[\w@+./*-]*")
_VARIABLE = re.compile(r"\$\w+")
_SYSTEM = ("/dev/", "/proc/", "/sys/", "/bin/", "/sbin/", "/usr/", "/lib", "/etc/")
_MODULE_ENDINGS = ("", ".py", ".js", ".mjs", ".ts", ".rb")  # an import leaves them out


def _text_of(path: Path) -> str:
    with suppress(OSError, UnicodeDecodeError):
        if path.stat().st_size <= _LARGEST_SEARCHED:
            return path.read_text("utf-8")
    return ""


def _names_in(text: str) -> list[str]:
    """List the words that could name a file. In `$HERE/brief.txt`, that is `/brief.txt`."""
    return _NAME.findall(_VARIABLE.sub(" ", text))


@lru_cache(maxsize=256)
def _stems_in(folder: Path, modified: int) -> frozenset[str]:
    return frozenset(path.name.partition(".")[0] for path in folder.iterdir())


def _paths_for(name: str, folder: Path) -> list[Path]:
    """List what a word could stand for. A leading slash may follow a variable."""
    inside = name.lstrip("/")
    if "*" in name:
        return sorted(folder.glob(inside.replace("**", "*"))) if "." in name else []
    stem = re.split(r"[./]", inside)[0]
    if stem and stem not in _stems_in(folder, folder.stat().st_mtime_ns):
        return []  # most words name nothing, and this spares a look at the disk for each
    spellings = (folder / inside, folder / inside.replace(".", "/").lstrip("/"))
    return [Path(f"{path}{ending}") for path in spellings for ending in _MODULE_ENDINGS]


def _named(names: Iterable[str], folders: list[Path], suite: Path) -> Iterator[Path]:
    """Yield the files that some words name. A folder outside the suite is added to `folders`."""
    for name in dict.fromkeys(names):
        with suppress(OSError, ValueError, RuntimeError, NotImplementedError):
            given = Path(name).expanduser()
            paths = [given] if given.is_absolute() else []
            paths += [path for folder in folders for path in _paths_for(name, folder)]
            for path in (Path(os.path.normpath(path)) for path in paths if path.exists()):
                if str(path).startswith(_SYSTEM) and not path.is_relative_to(suite):
                    continue
                if path.is_file():
                    yield path
                elif path.is_relative_to(suite) and path != suite:
                    is_a_part = path.parent == suite and path.name in ("cases", "variants")
                    yield from () if is_a_part else _files_under(path)
                elif path == given and path not in folders:
                    folders.append(path)


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not is_a_tools(name) and "__pycache__" not in name:
            yield path


def files_named_by(command: str, suite: Path) -> dict[str, Path]:
    """Find a command's files, under names that are the same on any machine."""
    words = words_in(command.replace("{suite}/", ""))
    folders = [suite]
    programs = [Path(found) for word in words if (found := shutil.which(word))]
    scripts = [str(path.absolute()) for path in programs if _text_of(path)]
    files = dict.fromkeys(_named([*words, *_names_in(command), *scripts], folders, suite))
    waiting = list(files)
    while waiting and len(files) < _MOST_FILES:
        file = waiting.pop(0)
        for path in _named(_names_in(_text_of(file)), [file.parent, *folders], suite):
            if path not in files and path != suite / "suite.md":
                files[path] = None
                waiting.append(path)

    by_name: dict[str, Path] = {}
    for path in list(files)[:_MOST_FILES]:
        is_inside = path.is_relative_to(suite)
        name = path.relative_to(suite).as_posix() if is_inside else _OUTSIDE + path.name
        while name in by_name:
            name += "'"
        by_name[name] = path
    return by_name


@lru_cache(maxsize=4096)
def _digest(path: Path, size: int, modified: int) -> str:
    """Git's change of line ends does not alter it."""
    if size > _LARGEST_DIGESTED:
        return f"{size} {modified}"
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


class NamedFiles:
    """Some commands' files, as they are when each trial begins and ends."""

    def __init__(self, commands: Sequence[str], suite: Path) -> None:
        self._commands = commands
        self._suite = suite
        self._files = self._find()
        self._has_run = False

    def _find(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for command in self._commands:
            found |= files_named_by(command, self._suite)
        return found

    def digests(self) -> dict[str, str]:
        found = {}
        for name, path in self._files.items():
            with suppress(OSError):
                status = path.stat()
                found[name] = _digest(path, status.st_size, status.st_mtime_ns)
        return found

    def as_used(self, before: Inputs) -> Inputs:
        """Take the digests from before a trial, and mark the files that have changed since."""
        if not self._has_run:  # it may have made a log
            self._files = self._find()
            self._has_run = True
        after = self.digests()
        return {name: one if before.get(name) == one else WRITTEN for name, one in after.items()}


class SuiteFiles:
    """The files of each variant, and of each case's graders."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._named = cache(lambda *commands: NamedFiles(commands, suite.path))

    def of_variant(self, variant: Variant) -> NamedFiles:
        return self._of([variant.command])

    def of_judge(self) -> NamedFiles:
        return self._of([self._suite.judge])

    def of_graders(self, case: Case) -> NamedFiles:
        return self._of([self._suite.judge, *(check.command for check in case.checks)])

    def _of(self, commands: Sequence[str | Endpoint | None]) -> NamedFiles:
        return self._named(*(one for one in commands if one and isinstance(one, str)))


def logs_in(records: Sequence[Inputs | None]) -> set[str]:
    """Name the files that most trials wrote. One that changed under only a few was edited."""
    seen = Counter(name for record in records for name in record or {})
    written = Counter(name for one in records if one for name in one if one[name] == WRITTEN)
    return {name for name, count in written.items() if count * 2 > seen[name]}


def changed_files(then: Inputs | None, now: Inputs, logs: Collection[str]) -> list[str]:
    """Name the files that are not as a trial found them. Where it has no record, that is all."""
    is_recorded = then is not None
    then = then or {}
    # A file that has appeared outside the suite is more likely a command's own state than an edit.
    added = [name for name in now if not (is_recorded and name.startswith(_OUTSIDE))]
    names = dict.fromkeys(name for name in (*then, *added) if name not in logs)
    return [name for name in names if then.get(name) != now.get(name)]


def read_in(records: Sequence[Inputs | None]) -> dict[str, str]:
    """Give the files that some trials depended on, as they were last."""
    logs = logs_in(records)
    return {name: one[name] for one in records if one for name in one if name not in logs}
