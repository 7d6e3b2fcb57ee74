"""Reading notes, and writing them whole or not at all."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError
from agmo_bench.text import decode as decode_text

MAX_NOTE_BYTES = 20_000_000
STAGED_PREFIX = ".agmo-staged-"


def read_bytes(path: Path, most: int = MAX_NOTE_BYTES) -> bytes:
    if path.exists() and not path.is_file():
        raise NoteError(path, "not a file. Move it out of the way.")
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > most:
                raise NoteError(path, f"larger than the limit of {most // 10**6} MB. Shorten it.")
            return file.read()
    except OSError as error:
        raise NoteError(path, f"cannot be read ({error.strerror}).") from None


def decode(path: Path, data: bytes) -> str:
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        raise NoteError(
            path, "not UTF-8 text. Save it as UTF-8.", data.count(b"\n", 0, error.start) + 1
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(path, read_bytes(path))


def make_folder(folder: Path, vault: Path) -> None:
    """Make a folder in the vault, but never the vault itself: if that has gone, so has its drive."""
    if not folder.resolve().is_relative_to(vault):
        raise BenchError(
            f"{folder} leads out of the vault through a symbolic link. "
            "Replace the link with a folder."
        )
    for part in reversed([folder, *folder.parents][: len(folder.relative_to(vault).parts)]):
        if not part.is_dir():
            part.mkdir(exist_ok=True)
            _give_to_the_folders_owner(part)


def _give_to_the_folders_owner(path: Path) -> None:
    """Keep a call under sudo from leaving files in the vault that its user cannot change."""
    if "SUDO_UID" in os.environ:
        folder = path.parent.stat()
        with suppress(OSError):
            os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


@contextmanager
def _staged(folder: Path, vault: Path, content: str | bytes | Iterable[bytes]) -> Iterator[Path]:
    """Write a finished hidden file beside its destination, so that a rename publishes it."""
    make_folder(folder, vault)
    chunks = [content.encode(errors="replace")] if isinstance(content, str) else content
    temporary = folder / f"{STAGED_PREFIX}{os.urandom(6).hex()}.tmp"
    try:
        with temporary.open("xb") as file:
            file.writelines([chunks] if isinstance(chunks, bytes) else chunks)
            file.flush()
            os.fsync(file.fileno())
        _give_to_the_folders_owner(temporary)
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


def write(path: Path, vault: Path, content: str | bytes | Iterable[bytes]) -> None:
    with _staged(path.parent, vault, content) as temporary:
        temporary.replace(path)


def _linked_file(path: Path, vault: Path) -> Path:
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


def replace(path: Path, vault: Path, text: str, was: bytes | None) -> bool:
    """Rewrites a note in its own line ends.

    False, and nothing written, if it no longer holds `was`.
    """
    path = _linked_file(path, vault)
    if was and b"\r\n" in was:
        text = text.replace("\n", "\r\n")
    with _staged(path.parent, vault, text) as temporary:
        if (read_bytes(path) if path.exists() else None) != was:
            return False
        if was is not None:
            with suppress(OSError):  # not every file system has modes
                temporary.chmod(path.stat().st_mode & 0o777)
        temporary.replace(path)
    return True


def update(path: Path, vault: Path, change: Callable[[str], str], dry_run: bool = False) -> bool:
    """Changes a note's text, again if a person saved it meanwhile.

    True if that made a difference.
    """
    while True:
        was = read_bytes(path) if path.exists() else None
        old = decode(path, was or b"")
        if (text := change(old)) == old or dry_run or replace(path, vault, text, was):
            return text != old


def create(folder: Path, vault: Path, names: Iterable[str], content: str | bytes) -> Path:
    """Writes a new file under the first of `names` that is free. Call it under `locked`."""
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


def is_free(path: Path) -> bool:
    """Whether no file has this name, also none that iCloud has yet to download."""
    return not os.path.lexists(path) and not os.path.lexists(icloud_stub(path))


def icloud_stub(path: Path) -> Path:
    return path.with_name(f".{path.name}.icloud")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Admit one writer at a time.

    The lock is on the folder itself: it adds no file to sync, and dies with its process.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):  # some network drives cannot lock
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
