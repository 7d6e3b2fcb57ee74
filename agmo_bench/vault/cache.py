"""A cache of what was read from a folder's notes, kept outside the vault.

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

# A note that is younger than this could change again and keep its times.
_SETTLED_NS = 100_000_000
_COARSELY_SETTLED_NS = 2_500_000_000  # some file systems keep times only to two seconds
# sqlite3 raises each of these on a damaged file.
_DAMAGE_ERRORS = (sqlite3.Error, UnicodeDecodeError, MemoryError)
_LOCK_TIMEOUT_SECONDS = 2


def version_of(status: os.stat_result) -> str:
    """Return a text that changes whenever the file does, even if its time is set back."""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_settled(status: os.stat_result) -> bool:
    """Tell whether a file is old enough that any further change would change its version."""
    times = (status.st_mtime_ns, status.st_ctime_ns)
    is_coarse = any(nanoseconds % 1_000_000 == 0 for nanoseconds in times)
    age = time.time_ns() - max(times)
    return age > (_COARSELY_SETTLED_NS if is_coarse else _SETTLED_NS)


@cache  # called for every value
def _edition() -> str:
    """Identify this build and time zone, since another may read the same note differently."""
    package = Path(__file__).parent
    sources = [*package.glob("*.py"), *package.glob("format/*.py")]
    built = max(source.stat().st_mtime_ns for source in sources)
    return f"{built} {os.environ.get('TZ')} {time.tzname} {time.timezone}"


class Cache:
    """JSON values by key, in an SQLite file for each folder. Any failure counts as a miss."""

    def __init__(self, place: Place) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        self.path = home / "agmo-bench" / f"{zlib.crc32(bytes(place.folder)):08x}.sqlite"
        self.is_usable = home.is_absolute() and not self.path.resolve().is_relative_to(place.vault)

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """Return the value of each of these keys that the cache holds."""
        values: dict[str, Any] = {}
        if not self.is_usable or not os.path.exists(self.path):  # noqa: PTH110 (never raises)
            return values
        with suppress(*_DAMAGE_ERRORS, OSError), self._open() as database:
            for key in keys:
                query = database.execute("SELECT value FROM kept WHERE key = ?", [os.fsencode(key)])
                row = query.fetchone()
                if row is None:
                    continue
                # zlib's checksum finds damage within a value.
                with suppress(zlib.error, TypeError, ValueError):
                    edition, saved_key, value = json.loads(zlib.decompress(row[0]))
                    if edition == _edition() and saved_key == key:
                        values[key] = value
        return values

    def put(self, values: Mapping[str, object], deleted_keys: Iterable[str] = ()) -> None:
        """Save these values, and delete other keys in the same transaction."""
        if not self.is_usable or not values:
            return
        deletions = [[os.fsencode(key)] for key in deleted_keys]
        rows = ((os.fsencode(key), _encode(key, value)) for key, value in values.items())
        with suppress(*_DAMAGE_ERRORS, OSError), self._open() as database:
            database.executemany("DELETE FROM kept WHERE key = ?", deletions)
            database.executemany("REPLACE INTO kept VALUES (?, ?)", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Open the file for one transaction, and delete it if it turns out to be damaged."""
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            database = sqlite3.connect(self.path, timeout=_LOCK_TIMEOUT_SECONDS)
            with closing(database), database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, value BLOB)"
                )
                yield database
        except _DAMAGE_ERRORS as error:
            if getattr(error, "sqlite_errorname", "") != "SQLITE_BUSY":
                self.path.unlink()
            raise


def _encode(key: str, value: object) -> bytes:
    return zlib.compress(json.dumps([_edition(), key, value]).encode(), 1)
