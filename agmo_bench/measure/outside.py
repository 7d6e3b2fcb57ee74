"""What a benchmark may take its code from outside its own checkout, where another commit's --setup
can overwrite it.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.measure.differences import forget_access
from agmo_bench.measure.once import Side, set_up
from agmo_bench.measure.revisions import repository
from agmo_bench.measure.scripts import words_of
from agmo_bench.settings.options import Benchmark

Versions = dict[Path, tuple[int, ...]]
_BUILD_FOLDERS = ("$CARGO_TARGET_DIR/release", "$CARGO_TARGET_DIR/debug", "$GOBIN")
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "CLASSPATH")
_LARGEST_COMPARED = 200_000_000  # bytes


def shared_places(benchmark: Benchmark, top: Path) -> set[Path]:
    """The programs and absolute paths that the command and its scripts name, and the Python
    packages beside them.
    """
    places = set()
    searched = (
        entry for name in _SEARCH_PATHS for entry in os.environ.get(name, "").split(os.pathsep)
    )
    for word in {*words_of(benchmark, top), *_BUILD_FOLDERS, *searched}:
        spelled = word.replace("${AGMO_CHECKOUT}", str(top)).replace("$AGMO_CHECKOUT", str(top))
        spelled = os.path.expanduser(os.path.expandvars(spelled))  # noqa: PTH111 (never raises)
        if spelled.startswith(os.sep):
            places.add(Path(spelled))
        elif spelled.isprintable() and os.sep not in spelled and (program := shutil.which(spelled)):
            places.add(Path(program))
    on_path = (Path(folder) for folder in os.get_exec_path() if folder.startswith(os.sep))
    programs = {*on_path, *(place.parent for place in places if place.parent.name == "bin")}
    places |= {
        folder
        for folder in programs
        if os.access(folder, os.W_OK) and not folder.is_relative_to("/usr")
    }
    for prefix in {Path.home() / ".local", *(folder.parent for folder in programs)}:
        with suppress(OSError):
            places.update(prefix.glob("lib/python*/*-packages"))
    busy = {Path(os.sep), Path(tempfile.gettempdir())}
    return {
        place for place in places - busy if place.parts[1:2] not in (("dev",), ("proc",), ("sys",))
    }


def versions(places: Iterable[Path]) -> Versions:
    """Give each file, and each entry of a folder, a value that changes whenever it does."""
    found: Versions = {}
    for place in places:
        with suppress(OSError):
            for path in list(place.iterdir()) if place.is_dir() else [place]:
                with suppress(OSError):
                    status = path.stat()
                    found[path] = status.st_ino, status.st_size, status.st_ctime_ns
    return found


def changed(before: Versions, after: Versions) -> set[Path]:
    return {path for path, _ in before.items() ^ after.items()}


def _digest(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.stat().st_size <= _LARGEST_COMPARED:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha1").digest()
    return None


class Installs:
    """What --setup has written in the places that all sides share."""

    def __init__(self, places: set[Path]) -> None:
        self._places = places
        self._todays = versions(places)

    def by_old_sides(self) -> set[Path]:
        return changed(self._todays, versions(self._places))

    def overwritten_by(self, set_up_today: Callable[[], None]) -> list[Path]:
        """Run today's --setup, and list the old sides' files that it gives another content.

        Python's packages are left out, since its imports are redirected.
        """
        written = [
            path for path in self.by_old_sides() if not path.parent.name.endswith("-packages")
        ]
        old = {path: _digest(path) for path in written}
        set_up_today()
        self._todays = versions(self._places)
        overwritten = [path for path in sorted(old) if old[path] and _digest(path) != old[path]]
        for path in overwritten:
            with suppress(OSError):
                forget_access(path)
        return overwritten


@contextmanager
def todays_build_restored(benchmark: Benchmark, context: Context) -> Iterator[Installs]:
    """Run --setup in the checkout afterwards, if another commit's has installed something outside."""
    top = repository(context)
    installs = Installs(shared_places(benchmark, top) if benchmark.setup else set())
    try:
        yield installs
    finally:
        if installs.by_old_sides():
            context.say("Running --setup in the checkout, so that no old build stays installed.")
            try:
                set_up(Side(benchmark, env={"AGMO_CHECKOUT": str(top)}), context)
            except BenchError as error:
                context.warn(f"An old build may still be installed. {error}")
