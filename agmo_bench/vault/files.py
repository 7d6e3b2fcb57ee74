"""Read notes, and write them whole or not at all."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.text import decode as decode_text

MAX_NOTE_BYTES = 20_000_000
STAGED_PREFIX = ".agmo-staged-"


# Reading


def read_text(path: Path) -> str:
    r"""Read a note as text, with \n for its line ends."""
    return decode(path, read_bytes(path))


def read_bytes(path: Path, max_bytes: int = MAX_NOTE_BYTES) -> bytes:
    """Read a file. Raises a NoteError if it is too large, unreadable or no regular file."""
    if path.exists() and not path.is_file():
        raise NoteError(path, "not a file. Move it out of the way.")
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > max_bytes:
                problem = f"larger than the limit of {max_bytes // 10**6} MB. Shorten it."
                raise NoteError(path, problem)
            return file.read()
    except OSError as error:
        raise NoteError(path, f"cannot be read ({error.strerror}).") from None


def decode(path: Path, data: bytes) -> str:
    r"""Decode a file's bytes, with \n for its line ends. `path` names it in an error."""
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NoteError(path, "not UTF-8 text. Save it as UTF-8.", line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_if_present(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None


def is_free(path: Path) -> bool:
    """Tell whether no file has this name, not even one that iCloud has yet to download."""
    return not os.path.lexists(path) and not os.path.lexists(icloud_stub(path))


def icloud_stub(path: Path) -> Path:
    """Return the placeholder that iCloud keeps for a file that is not downloaded."""
    return path.with_name(f".{path.name}.icloud")


# Writing


def write(path: Path, vault: Path, content: str | bytes | Iterable[bytes]) -> None:
    """Write a file in the vault, in place of any that is there."""
    with _staged(path.parent, vault, content) as temporary:
        temporary.replace(path)


def create(folder: Path, vault: Path, names: Iterable[str], content: str | bytes) -> Path:
    """Write a new file under the first of `names` that is free. Call it under `locked`."""
    with _staged(folder, vault, content) as temporary:
        for name in names:
            path = folder / name
            if not is_free(path):
                continue
            try:
                path.hardlink_to(temporary)  # refuses a taken name even where locks do not work
            except FileExistsError:
                continue
            except OSError:
                temporary.rename(path)  # FAT and some network drives have no hard links
            return path
    raise BenchError(f"No free name for a new file in {folder}.")


def update(path: Path, vault: Path, change: Callable[[str], str], dry_run: bool = False) -> bool:
    """Apply `change` to a note's text, and return whether that made a difference.

    If a person saves the note meanwhile, the change is applied again, to their version.
    """
    while True:
        old_bytes = _read_if_present(path)
        old_text = decode(path, old_bytes or b"")
        new_text = change(old_text)
        if new_text == old_text:
            return False
        if dry_run or replace(path, vault, new_text, old_bytes):
            return True


def replace(path: Path, vault: Path, text: str, expected: bytes | None) -> bool:
    """Rewrite a note if it still holds `expected`, and return whether it did.

    None expects no file. The note keeps its kind of line ends and its permissions.
    """
    path = _resolve_link(path, vault)
    if expected and b"\r\n" in expected:
        text = text.replace("\n", "\r\n")
    with _staged(path.parent, vault, text) as temporary:
        if _read_if_present(path) != expected:
            return False
        if expected is not None:
            with suppress(OSError):  # not every file system has modes
                temporary.chmod(path.stat().st_mode & 0o777)
        temporary.replace(path)
    return True


def _resolve_link(path: Path, vault: Path) -> Path:
    """Follow a symbolic link, so that a rewrite does not put a plain file in its place."""
    if not path.is_symlink():
        return path
    target = Path(os.path.realpath(path))
    if not target.is_relative_to(vault):
        raise NoteError(
            path,
            "it is a symbolic link out of the vault, and nothing is written through one. "
            "Move the file into the vault, and link to it from outside.",
        )
    return target


@contextmanager
def _staged(folder: Path, vault: Path, content: str | bytes | Iterable[bytes]) -> Iterator[Path]:
    """Write a finished hidden file beside its destination, so that a rename publishes it."""
    make_folder(folder, vault)
    if isinstance(content, str):
        content = content.encode(errors="replace")
    chunks = [content] if isinstance(content, bytes) else content
    temporary = folder / f"{STAGED_PREFIX}{os.urandom(6).hex()}.tmp"
    try:
        with temporary.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        _give_to_folder_owner(temporary)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def make_folder(folder: Path, vault: Path) -> None:
    """Make a folder in the vault, with its parents.

    The vault itself is never made: if it has gone, its drive is probably not mounted.
    """
    require_inside_vault(folder, vault)
    path = vault
    for name in folder.relative_to(vault).parts:
        path /= name
        if not path.is_dir():
            path.mkdir(exist_ok=True)
            _give_to_folder_owner(path)


def require_inside_vault(folder: Path, vault: Path) -> None:
    """Raise if a symbolic link leads this folder out of the vault."""
    if not folder.resolve().is_relative_to(vault):
        raise BenchError(
            f"{folder} leads out of the vault through a symbolic link. "
            "Replace the link with a folder."
        )


def _give_to_folder_owner(path: Path) -> None:
    """Keep a call under sudo from leaving files in the vault that its user cannot change."""
    if "SUDO_UID" in os.environ:
        folder = path.parent.stat()
        with suppress(OSError):
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Admit one writer at a time, except on Windows.

    The lock is on the folder itself, so it adds no file to sync, and it ends with its process.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl  # Windows lacks it

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network drives cannot lock
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
