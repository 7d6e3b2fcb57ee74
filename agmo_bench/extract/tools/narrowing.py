"""How to make a harness run only some of its benchmarks, and run them briefly.

Each function gets the words of a command, and the benchmarks as `Origin.benchmark` names them.
It returns what to add to the command, or None where that would not be safe: the program is not
the harness itself, or it writes results that a partial run would overwrite. Selecting more
benchmarks than were asked for does no harm.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_BRIEF_SECONDS = 0.1  # for each benchmark; less than any of these tools takes by default
_REGEX_SYNTAX = re.compile(r"[\\^$.|?*+()\[\]{}]")
_PYTEST_KEYWORD = re.compile(r"[\w:+.\[\]/-]+")
_VITEST_BENCHMARK = re.compile(r"(?:(?P<file>[^>]+?\.\w+) > )?(?P<name>.*)")


class Arguments(NamedTuple):
    """What to add to a command: arguments that select benchmarks, and some that shorten them."""

    selecting: Sequence[str]
    shortening: Sequence[str] = ()


def _escape(text: str) -> str:
    """Escape text for the regular expressions of Go, Rust, C++, Java and JavaScript alike."""
    return _REGEX_SYNTAX.sub(r"\\\g<0>", text)


def _any_of(texts: Sequence[str]) -> str:
    """Make a regular expression that matches any of these texts."""
    return f"({'|'.join(map(_escape, texts))})"


def _has_option(words: Sequence[str], pattern: str) -> bool:
    """Whether an option that matches this pattern is given, with or without a value."""
    return any(re.fullmatch(pattern, word.partition("=")[0]) for word in words)


def _runs_any(words: Sequence[str], *programs: str) -> bool:
    """Whether a command names one of these programs, with or without its folder."""
    return any(word.rpartition("/")[2] in programs for word in words)


def go(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow `go test`. It obeys the last -bench, and matches each part of a name by itself."""
    if not _runs_any(words, "go") or "test" not in words:
        return None
    if _has_option(words, r"--?(?:\w*profile|trace|o|args)"):
        return None
    patterns = []
    for name in benchmarks:
        patterns.append("/".join(f"^{_escape(part)}$" for part in name.split("/")))
    shortening = ["-count=1", "-run=^$"]
    if not _has_option(words, "--?benchtime"):
        shortening.insert(0, f"-benchtime={_BRIEF_SECONDS}s")
    return Arguments([f"-bench={'|'.join(patterns)}"], shortening)


def pytest_benchmark(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow pytest. It obeys the last -k, which matches parts of names and allows few symbols."""
    unsafe = r"--benchmark-(?:json|(?:auto)?save|compare.*|histogram)|--junit-?xml|--"
    if not _runs_any(words, "pytest", "py.test") or _has_option(words, unsafe):
        return None
    choices = []
    for name in benchmarks:
        parts = _PYTEST_KEYWORD.findall(name.rpartition("::")[2])
        choices.append(" and ".join(part for part in parts if part not in ("and", "or", "not")))
    expression = " or ".join(choices)
    if "-k" in words[:-1]:
        users_expression = words[words.index("-k") + 1]
        expression = f"({users_expression}) and ({expression})"
    selecting = ["-k", expression]
    if _has_option(words, "--benchmark-max-time"):
        return Arguments(selecting)
    return Arguments(selecting, [f"--benchmark-max-time={_BRIEF_SECONDS}"])


def _is_cargo_bench(words: Sequence[str]) -> bool:
    return _runs_any(words, "cargo") and "bench" in words


def _if_absent(words: Sequence[str], argument: str) -> list[str]:
    """Return a list of the argument, or an empty one if the command has it already."""
    return [] if argument in words else [argument]


def criterion(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow Criterion. It takes one filter, and refuses a second."""
    if not _is_cargo_bench(words) or _has_option(words, "--save-baseline|--exact"):
        return None
    selecting = [*_if_absent(words, "--"), f"^{_any_of(benchmarks)}$"]
    has_own_times = _has_option(words, "--(?:measurement|warm-up)-time|--quick")
    # Without --bench, libtest is given the options too, and does not know them.
    if has_own_times or not _has_option(words, "--bench"):
        return Arguments(selecting)
    shortening = [f"--measurement-time={_BRIEF_SECONDS * 3:g}", f"--warm-up-time={_BRIEF_SECONDS}"]
    if not _has_option(words, "--noplot"):
        shortening.append("--noplot")
    return Arguments(selecting, shortening)


def libtest(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow libtest. It takes any number of filters, and has no time to set."""
    if not _is_cargo_bench(words):
        return None
    return Arguments([*_if_absent(words, "--"), *_if_absent(words, "--exact"), *benchmarks])


def google_benchmark(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow Google Benchmark. It obeys the last filter."""
    # A script or a build tool might take our options for its own.
    is_wrapped = _runs_any(words, "sh", "bash", "make", "ninja", "cmake", "ctest", "bazel")
    is_a_script = any(word.endswith((".sh", ".py")) for word in words)
    if is_wrapped or is_a_script or _has_option(words, "--benchmark_out"):
        return None
    selecting = [f"--benchmark_filter=^{_any_of(benchmarks)}$"]
    if _has_option(words, "--benchmark_min_time"):
        return Arguments(selecting)
    return Arguments(selecting, [f"--benchmark_min_time={_BRIEF_SECONDS}"])


def vitest(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow Vitest by name, and by file, since it imports each file before it looks at names.

    It matches the pattern against a benchmark's name with its suites' names in front.
    """
    unsafe = "-t|--testNamePattern|--output(?:Json|File).*|--compare"
    if not _runs_any(words, "vitest", "vitest.mjs") or _has_option(words, unsafe):
        return None
    matches = [_VITEST_BENCHMARK.fullmatch(benchmark) for benchmark in benchmarks]
    names = [match["name"] for match in matches if match]
    files = {match["file"] for match in matches if match}
    file_filters = [] if None in files else sorted(files)
    return Arguments([f"--testNamePattern=(^| ){_any_of(names)}$", *file_filters])


def jmh(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow JMH by excluding the other benchmarks, since patterns to include add up."""
    if not _runs_any(words, "java") or _has_option(words, "-rff?|-o"):
        return None
    methods = list(dict.fromkeys(name.partition(" ")[0] for name in benchmarks))
    selecting = ["-e", f"^(?!(.*\\.)?{_any_of(methods)}$)"]
    if _has_option(words, r"-f\d*"):
        return Arguments(selecting)
    return Arguments(selecting, ["-f", "1"])  # each pair of runs starts new forks anyway


NARROWING_BY_READER: dict[str, Callable[[Sequence[str], Sequence[str]], Arguments | None]] = {
    "go": go,
    "pytest-benchmark": pytest_benchmark,
    "criterion": criterion,
    "libtest": libtest,
    "google-benchmark": google_benchmark,
    "vitest": vitest,
    "jmh": jmh,
}
