"""Find the files that a command depends on: those that it names, and those that they name in turn.

Their digests are stored with each trial, so that an edit to a script is noticed. A file that
changes while the command runs is an output, such as a log, and does not count.
"""

import os
import re
import shutil
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from agmo_bench.shell import words_in
from agmo_bench.suites.model import Case, Endpoint, FileDigests, Suite, Variant, is_in_tool_folder
from agmo_bench.suites.workspace import file_digest

_WRITTEN = ""  # stored in place of the digest of a file that changed during the trial
_OUTSIDE = "…/"  # stored in place of the folder of a file outside the suite
_MAX_FILES = 300
_MAX_SEARCHED_BYTES = 200_000
_MAX_DIGESTED_BYTES = 20_000_000  # a larger file, such as a model, is known by its size and date
_POSSIBLE_PATH = re.compile(r"[\w~@+./*-]*\w[\w@+./*-]*")
_VARIABLE = re.compile(r"\$\w+")
_SYSTEM_PATHS = ("/dev/", "/proc/", "/sys/", "/bin/", "/sbin/", "/usr/", "/lib", "/etc/")
_MODULE_SUFFIXES = ("", ".py", ".js", ".mjs", ".ts", ".rb")  # an import leaves them out


def _searchable_text(path: Path) -> str:
    """Return a file's text, or nothing if it is large, binary or unreadable."""
    with suppress(OSError, UnicodeDecodeError):
        if path.stat().st_size <= _MAX_SEARCHED_BYTES:
            return path.read_text("utf-8")
    return ""


def _possible_paths(text: str) -> list[str]:
    """List the words that could name a file. In `$HERE/brief.txt`, that is `/brief.txt`."""
    return _POSSIBLE_PATH.findall(_VARIABLE.sub(" ", text))


@lru_cache(maxsize=256)  # called for each word of each script
def _stems_in(folder: Path, modified: int) -> frozenset[str]:
    """Return a folder's names, each up to its first dot. `modified` keeps the cache fresh."""
    return frozenset(path.name.partition(".")[0] for path in folder.iterdir())


def _candidates(word: str, folder: Path) -> list[Path]:
    """List the paths in a folder that a word could stand for, as a path, a glob or a module."""
    relative = word.lstrip("/")  # a leading slash may have followed a variable
    if "*" in word:
        if "." not in word:
            return []
        return sorted(folder.glob(relative.replace("**", "*")))
    stem = re.split(r"[./]", relative)[0]
    if stem and stem not in _stems_in(folder, folder.stat().st_mtime_ns):
        return []  # most words name nothing, and this spares a look at the disk for each

    as_module = relative.replace(".", "/").lstrip("/")
    paths = []
    for path in (folder / relative, folder / as_module):
        paths += [Path(f"{path}{suffix}") for suffix in _MODULE_SUFFIXES]
    return paths


def _files_named(words: Iterable[str], folders: list[Path], suite_folder: Path) -> Iterator[Path]:
    """Yield the files that some words name, looking in each of the folders."""
    for word in dict.fromkeys(words):
        with suppress(OSError, ValueError, RuntimeError, NotImplementedError):
            yield from _files_for_word(word, folders, suite_folder)


def _files_for_word(word: str, folders: list[Path], suite_folder: Path) -> Iterator[Path]:
    """Yield the files that a word names. A folder outside the suite is added to `folders`."""
    literal = Path(word).expanduser()
    candidates = [literal] if literal.is_absolute() else []
    for folder in folders:
        candidates += _candidates(word, folder)

    for candidate in candidates:
        if not candidate.exists():
            continue
        path = Path(os.path.normpath(candidate))
        is_in_suite = path.is_relative_to(suite_folder)
        if str(path).startswith(_SYSTEM_PATHS) and not is_in_suite:
            continue
        if path.is_file():
            yield path
        elif is_in_suite and path != suite_folder:
            if path not in (suite_folder / "cases", suite_folder / "variants"):
                yield from _files_under(path)
        elif path == literal and path not in folders:
            folders.append(path)


def _files_under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not is_in_tool_folder(name) and "__pycache__" not in name:
            yield path


def _scripts_on_path(words: Iterable[str]) -> list[str]:
    """Return the path of each word that is a program written as text."""
    scripts = []
    for word in words:
        program = shutil.which(word)
        if program and _searchable_text(Path(program)):
            scripts.append(str(Path(program).absolute()))
    return scripts


def files_named_by(command: str, suite_folder: Path) -> dict[str, Path]:
    """Find a command's files, under names that are the same on any machine."""
    words = words_in(command.replace("{suite}/", ""))
    words = [*words, *_possible_paths(command), *_scripts_on_path(words)]
    folders = [suite_folder]
    files = list(dict.fromkeys(_files_named(words, folders, suite_folder)))
    seen = {*files, suite_folder / "suite.md"}
    unsearched = deque(files)
    while unsearched and len(files) < _MAX_FILES:
        file = unsearched.popleft()
        words = _possible_paths(_searchable_text(file))
        for path in _files_named(words, [file.parent, *folders], suite_folder):
            if path not in seen:
                seen.add(path)
                files.append(path)
                unsearched.append(path)
    return _by_portable_name(files[:_MAX_FILES], suite_folder)


def _by_portable_name(files: Iterable[Path], suite_folder: Path) -> dict[str, Path]:
    by_name: dict[str, Path] = {}
    for path in files:
        is_in_suite = path.is_relative_to(suite_folder)
        name = path.relative_to(suite_folder).as_posix() if is_in_suite else _OUTSIDE + path.name
        while name in by_name:
            name += "'"
        by_name[name] = path
    return by_name


@lru_cache(maxsize=4096)  # called for each file, before and after each trial
def _digest(path: Path, size: int, modified: int) -> str:
    if size > _MAX_DIGESTED_BYTES:
        return f"{size} {modified}"
    return file_digest(path)


class CommandFiles:
    """The files of some commands, whose digests are taken before and after each trial."""

    def __init__(self, commands: Sequence[str], suite_folder: Path) -> None:
        self._commands = commands
        self._suite_folder = suite_folder
        self._files = self._find()
        self._has_run = False

    def _find(self) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for command in self._commands:
            files |= files_named_by(command, self._suite_folder)
        return files

    def digests(self) -> dict[str, str]:
        """Return the present digest of each file that can be read."""
        digests = {}
        for name, path in self._files.items():
            with suppress(OSError):
                status = path.stat()
                digests[name] = _digest(path, status.st_size, status.st_mtime_ns)
        return digests

    def digests_after_trial(self, before: FileDigests) -> FileDigests:
        """Return the digests to store, with a mark for each file that changed during the trial."""
        if not self._has_run:  # the first run may have created a log
            self._files = self._find()
            self._has_run = True
        return {
            name: digest if before.get(name) == digest else _WRITTEN
            for name, digest in self.digests().items()
        }


class SuiteFiles:
    """The files of each variant and of each case's graders, searched for only once."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._by_commands: dict[tuple[str, ...], CommandFiles] = {}

    def of_variant(self, variant: Variant) -> CommandFiles:
        """Return the files of a variant's command."""
        return self._of([variant.command])

    def of_judge(self) -> CommandFiles:
        """Return the files of the judge's command."""
        return self._of([self._suite.judge])

    def of_graders(self, case: Case) -> CommandFiles:
        """Return the files of the judge and of the case's `run` checks."""
        return self._of([self._suite.judge, *(check.command for check in case.checks)])

    def _of(self, commands: Sequence[str | Endpoint | None]) -> CommandFiles:
        texts = tuple(command for command in commands if command and isinstance(command, str))
        if texts not in self._by_commands:
            self._by_commands[texts] = CommandFiles(texts, self._suite.path)
        return self._by_commands[texts]


def output_files(records: Sequence[FileDigests | None]) -> set[str]:
    """Name the files that most trials wrote. A file that changed during only a few was edited."""
    seen: Counter[str] = Counter()
    written: Counter[str] = Counter()
    for record in records:
        for name, digest in (record or {}).items():
            seen[name] += 1
            if digest == _WRITTEN:
                written[name] += 1
    return {name for name, count in written.items() if count * 2 > seen[name]}


def changed_files(
    stored: FileDigests | None, current: FileDigests, outputs: Collection[str]
) -> list[str]:
    """Name the inputs that have changed since a trial. Without a record, all of them have."""
    if stored is None:
        return [name for name in current if name not in outputs]
    # A new file outside the suite is more likely a command's own state than an edit.
    inside = [name for name in current if not name.startswith(_OUTSIDE)]
    names = dict.fromkeys(name for name in (*stored, *inside) if name not in outputs)
    return [name for name in names if stored.get(name) != current.get(name)]


def latest_inputs(records: Sequence[FileDigests | None]) -> dict[str, str]:
    """Return the last recorded digest of each file that some trials depended on."""
    latest: dict[str, str] = {}
    for record in records:
        latest.update(record or {})
    outputs = output_files(records)
    return {name: digest for name, digest in latest.items() if name not in outputs}
