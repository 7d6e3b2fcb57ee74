"""The files of a checkout that are the benchmark, as opposed to the code that it measures."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from agmo_bench.measure.parameters import all_commands
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import names_in
from agmo_bench.system import git

_LONGEST_SCRIPT = 100_000  # bytes; a longer file is data
_NO_CODE = re.compile(
    r"(?i)\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|^docs?/|^\.git(?:hub|lab|ignore|attributes)"
    r"|(?:^|/)(?:readme|license|changelog|notice|authors|agmo-bench\.toml)[^/]*$"
)
_OF_A_HARNESS = re.compile(
    r"(?i)(?:^|/)(?:bench(?:es|marks?)?|jmh)/|(?:^|[/._-])bench(?:marks?)?(?:[._-][^/]*)?\.\w+$"
)
_TEST_FILE = re.compile(r"_test\.(?:go|py)$|(?:^|/)test_[^/]*\.py$")
_HOLDS_A_BENCHMARK = re.compile(rb"func Benchmark|def test\w*\([^)]*\bbenchmark\b")


def folder_of(benchmark: Benchmark) -> Path:
    return (benchmark.cwd or Path.cwd()).resolve()


def is_code(name: str) -> bool:
    """Whether a change to this file could change a measurement."""
    return not _NO_CODE.search(name)


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(8000)


def _named_paths(benchmark: Benchmark, top: Path) -> Iterator[Path]:
    for word in names_in(all_commands(benchmark)):
        path = folder_of(benchmark) / word
        if len(word) < 255 and word != benchmark.file and path.exists():
            path = path.resolve()
            if path.is_relative_to(top):
                yield path


def named_files(benchmark: Benchmark, top: Path) -> list[Path]:
    """List the text files that the command names and git does not ignore, from the top."""
    files = (path for path in dict.fromkeys(_named_paths(benchmark, top)) if path.is_file())
    kept = (path for path in files if _is_text(path) and not git.is_foreign(path, top))
    return [path.relative_to(top) for path in kept]


def words_of(benchmark: Benchmark, top: Path) -> Iterator[str]:
    """Yield the words of the command, and of the scripts that it names."""
    yield from names_in(all_commands(benchmark))
    for name in named_files(benchmark, top):
        if (top / name).stat().st_size <= _LONGEST_SCRIPT:
            yield from names_in((top / name).read_text(errors="replace"))


def _is_found_by_a_harness(name: str, top: Path) -> bool:
    if _OF_A_HARNESS.search(name):
        return True
    is_a_test = _TEST_FILE.search(name) and (top / name).is_file()
    return bool(is_a_test and _HOLDS_A_BENCHMARK.search((top / name).read_bytes()))


def scripts_among(
    names: Sequence[str], benchmark: Benchmark, top: Path, has_a_harness: bool
) -> list[str]:
    """Pick the benchmark's own files: the first that the command names, and those a harness finds."""
    first = [str(path) for path in named_files(benchmark, top)[:1]]
    return [
        name
        for name in names
        if name in first or (has_a_harness and is_code(name) and _is_found_by_a_harness(name, top))
    ]


def script_version(benchmark: Benchmark, top: Path, tree: Path) -> str:
    """Name the command's script, with a digest of it as it is in another checkout."""
    for name in named_files(benchmark, top)[:1]:
        if (tree / name).is_file():
            return f"{name} {zlib.crc32((tree / name).read_bytes()):08x}"
    return ""
