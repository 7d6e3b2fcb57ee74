"""A trial's folder: fill it from the suite, list what changed, and restore it to grade again."""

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
from agmo_bench.suites.model import FileChange, is_in_tool_folder

_MAX_STORED_BYTES = 20_000_000  # of files, for each trial
_IGNORED_NAMES = {
    "__pycache__",
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
}


def files_in(folder: Path, suite_folder: Path) -> dict[str, Path]:
    """Return all files under a folder, by their relative paths.

    Links are followed, so that a trial gets copies. A link to the suite's own folder is skipped,
    since that folder holds the answers.
    """
    files: dict[str, Path] = {}

    def walk(current: Path, skipped: tuple[Path, ...]) -> None:
        for path in sorted(current.iterdir()):
            if path.name in _IGNORED_NAMES or path.name.startswith("._"):
                continue
            if path.is_file():
                files[path.relative_to(folder).as_posix()] = path
            elif not path.exists():
                raise NoteError(path, "it is a broken link. Fix or delete it.")
            elif path.is_dir() and path.resolve() not in skipped:
                walk(path, (*skipped, path.resolve()))

    if folder.is_dir():
        walk(folder, (suite_folder.resolve(), folder.resolve()))
    return files


def file_digest(path: Path) -> str:
    """Return a digest of a file's content that stays the same when git converts line ends."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def file_digests(files: Mapping[str, Path]) -> dict[str, str]:
    """Return the digest of each file, by name."""
    return {name: file_digest(path) for name, path in files.items()}


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Make a temporary folder whose name reveals neither the suite nor the variant."""
    with tempfile.TemporaryDirectory(prefix="agmo-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


@contextmanager
def new_workspace(files: Mapping[str, Path]) -> Iterator[Path]:
    """Make a temporary workspace with copies of the files.

    Its parent is temporary too, for things that the agent should not find among its files.
    """
    with temporary_folder() as parent:
        folder = parent / "workspace"
        folder.mkdir()
        for name, source in files.items():
            copy = folder / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
            copy.chmod(0o755 if os.access(source, os.X_OK) else 0o644)
        yield folder


def _leaf_names(folder: Path) -> Iterator[str]:
    """Yield the relative path of each file, link and empty folder."""
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = sorted(set(subfolders) - _IGNORED_NAMES)
        for name in sorted(set(files) - _IGNORED_NAMES):
            yield Path(parent, name).relative_to(folder).as_posix()
        for name in subfolders:
            path = Path(parent, name)
            if path.is_symlink() or not _has_readable_entries(path):
                yield path.relative_to(folder).as_posix()


def _has_readable_entries(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and any(folder.iterdir())


def changes_in(folder: Path, originals: Mapping[str, Path]) -> list[FileChange]:
    """List how a workspace differs from the files that it was made from."""
    # Tool folders go last, so that the size limit keeps the agent's own work.
    names = sorted(_leaf_names(folder), key=is_in_tool_folder)
    present = set(names)
    changes = [FileChange(name, "deleted") for name in originals if name not in present]
    bytes_left = _MAX_STORED_BYTES
    for name in names:
        path = folder / name
        status = path.lstat()
        if path.is_symlink():
            changes.append(FileChange(name, "link", str(path.readlink())))
            continue
        if path.is_dir():
            changes.append(FileChange(name, "folder"))
            continue
        if not stat.S_ISREG(status.st_mode) or not os.access(path, os.R_OK):
            continue

        old = originals[name].read_bytes() if name in originals else None
        executable = bool(status.st_mode & stat.S_IXUSR)
        same_content = old is not None and len(old) == status.st_size and path.read_bytes() == old
        if same_content and executable == os.access(originals[name], os.X_OK):
            continue
        if status.st_size > bytes_left:
            changes.append(FileChange(name, "too large"))
        else:
            bytes_left -= status.st_size
            changes.append(_written_file(name, path.read_bytes(), old or b"", executable))
    return changes


def _written_file(name: str, data: bytes, old: bytes, executable: bool) -> FileChange:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return FileChange(name, "binary", base64.b64encode(data).decode(), executable)
    lines = Counter(line for line in data.splitlines() if line.strip())
    new_lines = lines - Counter(old.splitlines())
    return FileChange(name, "text", text, executable, new_lines.total())


def apply_changes(folder: Path, changes: Sequence[FileChange]) -> None:
    """Repeat a stored trial's changes in a fresh workspace.

    Each path is checked, since the changes come from the vault, where anyone may have written them.
    """
    for change in changes:
        path = folder / change.path
        climbs_up = ".." in PurePosixPath(change.path).parts
        if climbs_up or not path.parent.resolve().is_relative_to(folder):
            raise BenchError(f"its stored file {change.path} lies outside the workspace")
        if change.kind == "too large":
            megabytes = _MAX_STORED_BYTES // 10**6
            raise BenchError(f"its files were more than the {megabytes} MB that are stored")

        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        if change.kind != "deleted":
            _create(path, change)


def _create(path: Path, change: FileChange) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if change.kind == "folder":
        path.mkdir()
    elif change.kind == "link":
        path.symlink_to(change.content)
    else:
        is_text = change.kind == "text"
        path.write_bytes(change.content.encode() if is_text else base64.b64decode(change.content))
        path.chmod(0o755 if change.executable else 0o644)
