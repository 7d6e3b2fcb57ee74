"""What a benchmark may take its code from outside its own checkout, where another commit's --setup can overwrite it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.errors import BenchError
from agmo_bench.measure.once import Side, set_up
from agmo_bench.measure.revisions import named_files, repository
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in

Versions = dict[Path, tuple[int, ...]]
_BUILD_FOLDERS = ("$CARGO_TARGET_DIR/release", "$CARGO_TARGET_DIR/debug", "$GOBIN")
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "CLASSPATH")
_LONGEST_SCRIPT = 100_000  # bytes; a longer file is data


def _words(benchmark: Benchmark, top: Path) -> Iterator[str]:
    yield from names_in(f"{benchmark.command} {benchmark.prepare or ''}")
    for script in (top / name for name in named_files(benchmark, top)):
        if script.stat().st_size <= _LONGEST_SCRIPT:
            yield from names_in(script.read_text(errors="replace"))


def shared_places(benchmark: Benchmark, top: Path) -> set[Path]:
    """The programs and absolute paths that the command and its scripts name, and the Python packages beside them."""
    places = set()
    searched = (
        entry for name in _SEARCH_PATHS for entry in os.environ.get(name, "").split(os.pathsep)
    )
    for word in {*_words(benchmark, top), *_BUILD_FOLDERS, *searched}:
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
    """For each file, and each entry of a folder, something that changes whenever it does."""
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


@contextmanager
def todays_build_restored(benchmark: Benchmark, context: Context) -> Iterator[None]:
    """Run --setup in the checkout afterwards, if another commit's has installed something outside."""
    top = repository(context)
    places = shared_places(benchmark, top) if benchmark.setup else set()
    before = versions(places)
    try:
        yield
    finally:
        if changed(before, versions(places)):
            context.say("Running --setup in the checkout, so that no old build stays installed.")
            try:
                set_up(Side(benchmark, env={"AGMO_CHECKOUT": str(top)}), context)
            except BenchError as error:
                context.warn(f"An old build may still be installed. {error}")
