"""Find the files of a checkout that are the benchmark, as opposed to the code that it measures."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from agmo_bench.measure.parameters import combinations
from agmo_bench.settings.options import Benchmark
from agmo_bench.shell import possible_file_names
from agmo_bench.system import git

_MAX_SCRIPT_BYTES = 100_000  # a longer file is data
_MAX_NAME_LENGTH = 254  # looking up a longer word as a file could raise
_NOT_CODE = re.compile(
    r"(?i)\.(?:md|rst|adoc|png|jpe?g|gif|svg)$|^docs?/|^\.git(?:hub|lab|ignore|attributes)"
    r"|(?:^|/)(?:readme|license|changelog|notice|authors|agmo-bench\.toml)[^/]*$"
)
_BENCHMARK_PATH = re.compile(
    r"(?i)(?:^|/)(?:bench(?:es|marks?)?|jmh)/|(?:^|[/._-])bench(?:marks?)?(?:[._-][^/]*)?\.\w+$"
)
_TEST_PATH = re.compile(r"_test\.(?:go|py)$|(?:^|/)test_[^/]*\.py$")
_BENCHMARK_FUNCTION = re.compile(rb"func Benchmark|def test\w*\([^)]*\bbenchmark\b")


def working_folder(benchmark: Benchmark) -> Path:
    """Return the resolved folder that the benchmark runs in."""
    return (benchmark.cwd or Path.cwd()).resolve()


def is_code(name: str) -> bool:
    """Return whether a change to this file could change a measurement."""
    return not _NOT_CODE.search(name)


def _command_words(benchmark: Benchmark) -> list[str]:
    """List the words that could name a file, in every combination's command and --prepare."""
    lines = []
    for _, expanded in combinations(benchmark):
        lines += [expanded.command, expanded.prepare or ""]
    return possible_file_names("\n".join(lines))


def _named_paths(benchmark: Benchmark, top: Path) -> Iterator[Path]:
    """Yield the existing paths in the checkout that the command names, except for --file."""
    for word in _command_words(benchmark):
        if len(word) > _MAX_NAME_LENGTH or word == benchmark.file:
            continue
        path = working_folder(benchmark) / word
        if path.exists() and path.resolve().is_relative_to(top):
            yield path.resolve()


def named_files(benchmark: Benchmark, top: Path) -> list[Path]:
    """List the project's text files that the command names, relative to the repository's top."""
    files = []
    for path in dict.fromkeys(_named_paths(benchmark, top)):
        is_text = path.is_file() and not git.is_binary(path)
        if is_text and not git.is_outside_project(path, top):
            files.append(path.relative_to(top))
    return files


def words_with_scripts(benchmark: Benchmark, top: Path) -> Iterator[str]:
    """Yield the words of the command, and of the scripts that it names."""
    yield from _command_words(benchmark)
    for name in named_files(benchmark, top):
        if (top / name).stat().st_size <= _MAX_SCRIPT_BYTES:
            yield from possible_file_names((top / name).read_text(errors="replace"))


def _is_harness_file(name: str, top: Path) -> bool:
    """Return whether a harness would find benchmarks in a file, by its path or its content."""
    if not is_code(name):
        return False
    if _BENCHMARK_PATH.search(name):
        return True
    path = top / name
    if not _TEST_PATH.search(name) or not path.is_file():
        return False
    return bool(_BENCHMARK_FUNCTION.search(path.read_bytes()))


def benchmark_scripts(
    names: Sequence[str], benchmark: Benchmark, top: Path, has_a_harness: bool
) -> list[str]:
    """Pick the benchmark's own files: the first that the command names, and a harness's."""
    named = named_files(benchmark, top)
    main_script = str(named[0]) if named else None
    scripts = []
    for name in names:
        if name == main_script or (has_a_harness and _is_harness_file(name, top)):
            scripts.append(name)
    return scripts


def script_version(benchmark: Benchmark, top: Path, tree: Path) -> str:
    """Return the name of the command's script and a checksum of it in another checkout, or ""."""
    named = named_files(benchmark, top)
    if not named or not (tree / named[0]).is_file():
        return ""
    checksum = zlib.crc32((tree / named[0]).read_bytes())
    return f"{named[0]} {checksum:08x}"
