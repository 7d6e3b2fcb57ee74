"""Notice when --setup installs outside its own checkout, where one side overwrites another."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.measure.own_code import reset_access_time
from agmo_bench.measure.revisions import require_repository
from agmo_bench.measure.scripts import words_with_scripts
from agmo_bench.measure.side import Side, set_up
from agmo_bench.settings.options import Benchmark

Versions = dict[Path, tuple[int, ...]]  # for each file, a value that changes when it is written
_BUILD_FOLDERS = ("$CARGO_TARGET_DIR/release", "$CARGO_TARGET_DIR/debug", "$GOBIN")
_SEARCH_PATH_VARIABLES = ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "CLASSPATH")
_VIRTUAL_FOLDERS = ("dev", "proc", "sys")
_MAX_HASHED_BYTES = 200_000_000


def shared_places(benchmark: Benchmark, top: Path) -> set[Path]:
    """Return the files and folders that all sides share, and that --setup might install in.

    They are the paths and programs that the benchmark names, the user's folders of programs, and
    the Python packages beside those.
    """
    places = _named_places(benchmark, top)
    program_folders = {Path(entry) for entry in os.get_exec_path() if entry.startswith(os.sep)}
    program_folders |= {place.parent for place in places if place.parent.name == "bin"}
    prefixes = {Path.home() / ".local"}
    for folder in program_folders:
        prefixes.add(folder.parent)
        if os.access(folder, os.W_OK) and not folder.is_relative_to("/usr"):
            places.add(folder)
    for prefix in prefixes:
        with suppress(OSError):
            places.update(prefix.glob("lib/python*/*-packages"))
    return {place for place in places if not _changes_by_itself(place)}


def _named_places(benchmark: Benchmark, top: Path) -> set[Path]:
    """Return the absolute paths and programs in the command, its scripts and the search paths."""
    words = {*words_with_scripts(benchmark, top), *_BUILD_FOLDERS}
    for variable in _SEARCH_PATH_VARIABLES:
        words.update(os.environ.get(variable, "").split(os.pathsep))
    places = set()
    for word in words:
        expanded = word.replace("${AGMO_CHECKOUT}", str(top)).replace("$AGMO_CHECKOUT", str(top))
        expanded = os.path.expanduser(os.path.expandvars(expanded))  # noqa: PTH111 (never raises)
        if expanded.startswith(os.sep):
            places.add(Path(expanded))
        elif expanded.isprintable() and os.sep not in expanded:
            program = shutil.which(expanded)
            if program:
                places.add(Path(program))
    return places


def _changes_by_itself(place: Path) -> bool:
    """Return whether a place changes all the time, whatever --setup does."""
    is_virtual = len(place.parts) > 1 and place.parts[1] in _VIRTUAL_FOLDERS
    return is_virtual or place in (Path(os.sep), Path(tempfile.gettempdir()))


def versions(places: Iterable[Path]) -> Versions:
    """Return the present version of each file, and of each entry of each folder."""
    by_path: Versions = {}
    for place in places:
        with suppress(OSError):
            paths = list(place.iterdir()) if place.is_dir() else [place]
            for path in paths:
                with suppress(OSError):
                    status = path.stat()
                    by_path[path] = status.st_ino, status.st_size, status.st_ctime_ns
    return by_path


def changed(before: Versions, after: Versions) -> set[Path]:
    """Return the paths that were added, removed or written in between."""
    return {path for path, _ in before.items() ^ after.items()}


def _digest(path: Path) -> bytes | None:
    """Return a digest of a file's content, or None if it is unreadable or very large."""
    with suppress(OSError):
        if path.stat().st_size <= _MAX_HASHED_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha1").digest()
    return None


class Installs:
    """Tracks what --setup writes in the places that all sides share."""

    def __init__(self, places: set[Path]) -> None:
        self._places = places
        self._todays_versions = versions(places)

    def by_old_sides(self) -> set[Path]:
        """Return the paths that have changed since the working tree's build was in place."""
        return changed(self._todays_versions, versions(self._places))

    def overwritten_by(self, set_up_today: Callable[[], None]) -> list[Path]:
        """Run the working tree's --setup, and list the old sides' files whose content it changes.

        Their access times are reset, so that the caller can see whether an old side uses them.
        """
        old_digests = {}
        for path in self.by_old_sides():
            # Python's packages do not matter, since its imports are redirected.
            if not path.parent.name.endswith("-packages"):
                old_digests[path] = _digest(path)
        set_up_today()
        self._todays_versions = versions(self._places)
        overwritten = []
        for path, old_digest in sorted(old_digests.items()):
            if old_digest and _digest(path) != old_digest:
                overwritten.append(path)
        for path in overwritten:
            with suppress(OSError):
                reset_access_time(path)
        return overwritten


@contextmanager
def restore_build_afterwards(benchmark: Benchmark, context: Context) -> Iterator[Installs]:
    """After the block, run --setup in the checkout if an old side's installed something shared."""
    top = require_repository(context)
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
