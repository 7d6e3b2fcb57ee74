"""What was read from a folder's notes before, kept outside the vault.

It may be deleted or damaged at any time.
"""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from agmo_bench.settings.place import Place

# A younger note could change again without showing it: some file systems keep times only to two
# seconds.
_SETTLED_NS = 100_000_000
_COARSELY_SETTLED_NS = 2_500_000_000
# sqlite3 raises each of them on a damaged file.
_FAULTS = (sqlite3.Error, UnicodeDecodeError, MemoryError)
_MOST_WAITED = 2  # seconds, for another process


def version_of(status: os.stat_result) -> str:
    """Changes whenever the file does, also where its time is set back."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_settled(status: os.stat_result) -> bool:
    is_coarse = not (status.st_mtime_ns % 1_000_000 and status.st_ctime_ns % 1_000_000)
    age = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)
    return age > (_COARSELY_SETTLED_NS if is_coarse else _SETTLED_NS)


@cache
def _edition() -> str:
    """Another build or time zone may read the same note differently."""
    package = Path(__file__).parent
    sources = [*package.glob("*.py"), *package.glob("format/*.py")]
    built = max(source.stat().st_mtime_ns for source in sources)
    return f"{built} {os.environ.get('TZ')} {time.tzname} {time.timezone}"


@cache
def _is_inside(path: Path, vault: Path) -> bool:
    return path.resolve().is_relative_to(vault)


class Cache:
    """JSON values by key. A failure is only a miss."""

    def __init__(self, place: Place) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.path = home / "agmo-bench" / f"{zlib.crc32(bytes(place.folder)):08x}.sqlite"
        self.is_usable = home.is_absolute() and not _is_inside(self.path, place.vault)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            with closing(sqlite3.connect(self.path, timeout=_MOST_WAITED)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value BLOB)"
                )
                yield database
        except _FAULTS as error:
            if getattr(error, "sqlite_errorname", "") != "SQLITE_BUSY":
                self.path.unlink()
            raise

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if not self.is_usable or not os.path.exists(self.path):  # noqa: PTH110 (never raises)
            return found
        with suppress(*_FAULTS, OSError), self._opened() as database:
            for key in keys:
                row = database.execute(
                    "SELECT value FROM kept WHERE key = ?", [os.fsencode(key)]
                ).fetchone()
                # zlib's checksum finds damage within a value.
                with suppress(zlib.error, TypeError, ValueError):
                    edition, own_key, value = json.loads(zlib.decompress(row[0]))
                    if (edition, own_key) == (_edition(), key):
                        found[key] = value
        return found

    def put(self, values: Mapping[str, object], gone: Iterable[str] = ()) -> None:
        if not self.is_usable or not values:
            return
        rows = (
            (os.fsencode(key), zlib.compress(json.dumps([_edition(), key, value]).encode(), 1))
            for key, value in values.items()
        )
        with suppress(*_FAULTS, OSError), self._opened() as database:
            database.executemany(
                "DELETE FROM kept WHERE key = ?", [[os.fsencode(key)] for key in gone]
            )
            database.executemany("REPLACE INTO kept VALUES (?, ?)", rows)
