"""How to make a harness run only some of its benchmarks, and run them briefly.

Each function gets the words of a command, and the benchmarks as `Origin.benchmark` names them.
It returns what to add to the command, or None where that would not be safe. To select more
benchmarks than were asked for is no fault.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_BRIEF_SECONDS = 0.1  # for each benchmark; less than any of these tools takes by default
_REGEX_SYNTAX = re.compile(r"[\\^$.|?*+()\[\]{}]")
_PYTEST_KEYWORD = re.compile(r"[\w:+.\[\]/-]+")
_VITEST_BENCHMARK = re.compile(r"(?:(?P<file>[^>]+?\.\w+) > )?(?P<name>.*)")


class Arguments(NamedTuple):
    selecting: Sequence[str]
    shortening: Sequence[str] = ()


def _literal(text: str) -> str:
    """Escape text for the regular expressions of Go, Rust, C++, Java and JavaScript alike."""
    return _REGEX_SYNTAX.sub(r"\\\g<0>", text)


def _any_of(benchmarks: Sequence[str]) -> str:
    return f"({'|'.join(map(_literal, benchmarks))})"


def _has(words: Sequence[str], option: str) -> bool:
    """Whether an option that matches this pattern is given, with or without a value."""
    return any(re.fullmatch(option, word.partition("=")[0]) for word in words)


def _runs(words: Sequence[str], *programs: str) -> bool:
    return any(word.rpartition("/")[2] in programs for word in words)


def _unless(is_set: bool, *arguments: str) -> Sequence[str]:
    """Give the arguments, unless the command sets that option itself."""
    return () if is_set else arguments


def go(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """The last -bench counts. Each part of a name is matched by itself."""
    writes = _has(words, r"--?(?:\w*profile|trace|o|args)")
    if not _runs(words, "go") or "test" not in words or writes:
        return None
    patterns = ["/".join(f"^{_literal(part)}$" for part in name.split("/")) for name in benchmarks]
    shortening = [
        *_unless(_has(words, "--?benchtime"), f"-benchtime={_BRIEF_SECONDS}s"),
        "-count=1",
        "-run=^$",
    ]
    return Arguments([f"-bench={'|'.join(patterns)}"], shortening)


def pytest_benchmark(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """The last -k counts. It matches parts of names, and allows few characters in them."""
    writes = _has(words, r"--benchmark-(?:json|(?:auto)?save|compare.*|histogram)|--junit-?xml|--")
    if not _runs(words, "pytest", "py.test") or writes:
        return None
    choices = []
    for name in benchmarks:
        parts = _PYTEST_KEYWORD.findall(name.rpartition("::")[2])
        choices.append(" and ".join(part for part in parts if part not in ("and", "or", "not")))
    expression = " or ".join(choices)
    if "-k" in words[:-1]:
        expression = f"({words[words.index('-k') + 1]}) and ({expression})"
    is_timed = _has(words, "--benchmark-max-time")
    return Arguments(
        ["-k", expression], _unless(is_timed, f"--benchmark-max-time={_BRIEF_SECONDS}")
    )


def _cargo_separator(words: Sequence[str]) -> Sequence[str] | None:
    """What must stand before arguments for the harness itself."""
    if not _runs(words, "cargo") or "bench" not in words:
        return None
    return () if "--" in words else ("--",)


def criterion(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow criterion.

    It takes one filter, and refuses a second. Without --bench, libtest sees its options too.
    """
    separator = _cargo_separator(words)
    if separator is None or _has(words, "--save-baseline|--exact"):
        return None
    is_timed = _has(words, "--(?:measurement|warm-up)-time|--quick") or not _has(words, "--bench")
    times = (f"--measurement-time={_BRIEF_SECONDS * 3:g}", f"--warm-up-time={_BRIEF_SECONDS}")
    shortening = _unless(is_timed, *times, *_unless(_has(words, "--noplot"), "--noplot"))
    return Arguments([*separator, f"^{_any_of(benchmarks)}$"], shortening)


def libtest(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow libtest. It takes any number of filters, and has no time to set."""
    separator = _cargo_separator(words)
    if separator is None:
        return None
    return Arguments([*separator, *_unless("--exact" in words, "--exact"), *benchmarks])


def google_benchmark(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """The last filter counts. A script or a build tool might take our options for its own."""
    is_wrapped = _runs(words, "sh", "bash", "make", "ninja", "cmake", "ctest", "bazel")
    is_a_script = any(word.endswith((".sh", ".py")) for word in words)
    if is_wrapped or is_a_script or _has(words, "--benchmark_out"):
        return None
    is_timed = _has(words, "--benchmark_min_time")
    shortening = _unless(is_timed, f"--benchmark_min_time={_BRIEF_SECONDS}")
    return Arguments([f"--benchmark_filter=^{_any_of(benchmarks)}$"], shortening)


def vitest(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Narrow vitest by name, and by file, since it imports each file before it looks at names.

    The pattern meets a benchmark's name with its suites' names in front.
    """
    is_refused = _has(words, "-t|--testNamePattern|--output(?:Json|File).*|--compare")
    if not _runs(words, "vitest", "vitest.mjs") or is_refused:
        return None
    found = [_VITEST_BENCHMARK.fullmatch(benchmark) for benchmark in benchmarks]
    names = [match["name"] for match in found if match]
    files = {match["file"] for match in found if match}
    filters = [] if None in files else sorted(files)
    return Arguments([f"--testNamePattern=(^| ){_any_of(names)}$", *filters])


def jmh(words: Sequence[str], benchmarks: Sequence[str]) -> Arguments | None:
    """Patterns to include add up, so the others are excluded. Each pair is a fork of its own."""
    if not _runs(words, "java") or _has(words, "-rff?|-o"):
        return None
    methods = list(dict.fromkeys(name.partition(" ")[0] for name in benchmarks))
    others = f"^(?!(.*\\.)?{_any_of(methods)}$)"
    return Arguments(["-e", others], _unless(_has(words, r"-f\d*"), "-f", "1"))


BY_READER: dict[str, Callable[[Sequence[str], Sequence[str]], Arguments | None]] = {
    "go": go,
    "pytest-benchmark": pytest_benchmark,
    "criterion": criterion,
    "libtest": libtest,
    "google-benchmark": google_benchmark,
    "vitest": vitest,
    "jmh": jmh,
}
