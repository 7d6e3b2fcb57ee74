"""Read folded stacks, which most profilers can write: `main;price;tax 12` is 12 samples in tax."""

import re
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, sum_by_key

_STACK_AND_COUNT = re.compile(r"(.*\S)\s+(\d{1,18}(?:\.\d+)?)")
# `tax (shop/prices.py:12)` as py-spy writes it, and `tax - shop/prices.rb:12` as rbspy does.
_NAME_AND_FILE = re.compile(r"(.+?) (?:\(|- )([^\s():]*[./][^():]*?)(?::\d+)?\)?")
# async-profiler's mark for compiled or inlined code, which varies between runs.
_JIT_SUFFIX = re.compile(r"_\[\w\]$")


def _parse_frame(text: str) -> Frame:
    text = _JIT_SUFFIX.sub("", text.strip())
    match = _NAME_AND_FILE.fullmatch(text)
    # The line is dropped: today's source cannot say which function an old line was in.
    return Frame(match[1], match[2]) if match else Frame(text)


def parse_folded(text: str, path: Path, rate: float) -> Profile:
    """Parse stacks that were sampled `rate` times a second. `path` is for error messages."""
    stacks = []
    for number, raw_line in enumerate(text.split("\n"), start=1):
        line = raw_line.strip()
        is_bare_count = line.isdecimal()  # of samples that had no stack
        if match := _STACK_AND_COUNT.fullmatch(line):
            stack = tuple(_parse_frame(frame) for frame in match[1].split(";"))
            stacks.append((stack, float(match[2]) / rate))
        elif line and not line.startswith("#") and not is_bare_count:
            raise BenchError(
                f"{path}, line {number}: this is not a folded stack. "
                "Each line must look like `main;tax 12`."
            )
    if not any(seconds for _, seconds in stacks):
        raise BenchError(f"{path} holds no samples. Profile a command that runs for longer.")
    return Profile(sum_by_key(stacks), 1 / rate)
