"""A trial's folder: filled from the suite, compared afterwards, and built again to grade a stored
answer.
"""

import base64
import hashlib
import os
import shutil
import stat
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.suites.model import FileChange, is_a_tools

MOST_KEPT = 20_000_000  # bytes of files, for each trial
_LITTER = frozenset(
    (
        "__pycache__",
        ".DS_Store",
        "Thumbs.db",
        "desktop.ini",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
    )
)


def files_in(folder: Path, suite: Path) -> dict[str, Path]:
    """Links are followed, so that a trial gets copies.

    The suite's own folder never is: it holds the answers.
    """
    found: dict[str, Path] = {}

    def walk(here: Path, above: tuple[Path, ...]) -> None:
        for path in sorted(here.iterdir()):
            if path.name in _LITTER or path.name.startswith("._"):
                continue
            if path.is_file():
                found[path.relative_to(folder).as_posix()] = path
            elif not path.exists():
                raise NoteError(path, "a link to something that has gone. Mend or delete it.")
            elif path.is_dir() and path.resolve() not in above:
                walk(path, (*above, path.resolve()))

    if folder.is_dir():
        walk(folder, (suite.resolve(), folder.resolve()))
    return found


def contents_of(files: Mapping[str, Path]) -> dict[str, str]:
    """Give a digest of each file's content, which git's change of line ends does not alter."""
    return {
        name: hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for name, path in files.items()
    }


@contextmanager
def scratch() -> Iterator[Path]:
    """Make a temporary folder. Its name says nothing of the suite or the variant."""
    with tempfile.TemporaryDirectory(prefix="agmo-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


@contextmanager
def workspace(files: Mapping[str, Path]) -> Iterator[Path]:
    """Make a trial's workspace.

    Its parent is free for what the agent should not find among its files.
    """
    with scratch() as parent:
        (folder := parent / "workspace").mkdir()
        for name, source in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
            (folder / name).chmod(0o755 if os.access(source, os.X_OK) else 0o644)
        yield folder


def _paths(folder: Path) -> Iterator[Path]:
    """Files, links and empty folders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _LITTER)
        for name in (*sorted(set(names) - _LITTER), *folders):
            path = Path(parent, name)
            if (
                name in names
                or path.is_symlink()
                or not (os.access(path, os.R_OK) and any(path.iterdir()))
            ):
                yield path


def changes_in(folder: Path, before: Mapping[str, Path]) -> list[FileChange]:
    changes = []
    room = MOST_KEPT
    seen = set()
    # The agent's own work is kept before what its tools installed.
    for path in sorted(
        _paths(folder), key=lambda path: is_a_tools(path.relative_to(folder).as_posix())
    ):
        name = path.relative_to(folder).as_posix()
        status = path.lstat()
        seen.add(name)
        if path.is_symlink():
            changes.append(FileChange(name, "link", str(path.readlink())))
        elif path.is_dir():
            changes.append(FileChange(name, "folder"))
        elif stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK):
            old = before[name].read_bytes() if name in before else None
            executable = bool(status.st_mode & 0o100)
            same = old is not None and len(old) == status.st_size and path.read_bytes() == old
            if same and executable == os.access(before[name], os.X_OK):
                continue
            if status.st_size > room:
                changes.append(FileChange(name, "too large"))
            else:
                room -= status.st_size
                changes.append(_written(name, path.read_bytes(), old or b"", executable))
    return [FileChange(name, "deleted") for name in before if name not in seen] + changes


def _written(name: str, data: bytes, old: bytes, executable: bool) -> FileChange:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return FileChange(name, "binary", base64.b64encode(data).decode(), executable)
    new = Counter(filter(bytes.strip, data.splitlines())) - Counter(old.splitlines())
    return FileChange(name, "text", text, executable, new.total())


def own_work(changes: Sequence[FileChange]) -> list[FileChange]:
    return [change for change in changes if change.is_own_work]


def restore(folder: Path, changes: Sequence[FileChange]) -> None:
    """The changes come from the vault, where anyone may have written them."""
    for change in changes:
        path = folder / change.path
        if ".." in PurePosixPath(change.path).parts or not path.parent.resolve().is_relative_to(
            folder
        ):
            raise BenchError(f"its stored file {change.path} lies outside the workspace")
        if change.kind == "too large":
            raise BenchError(
                f"its files were more than the {MOST_KEPT // 10**6} MB that are stored"
            )
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        if change.kind == "deleted":
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if change.kind == "folder":
            path.mkdir()
        elif change.kind == "link":
            path.symlink_to(change.content)
        else:
            path.write_bytes(
                change.content.encode()
                if change.kind == "text"
                else base64.b64decode(change.content)
            )
            path.chmod(0o755 if change.executable else 0o644)
