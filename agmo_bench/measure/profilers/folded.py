"""Folded stacks, which most profilers can write: `main;price;tax 12` is twelve samples in tax."""

import re
from pathlib import Path

from agmo_bench.errors import BenchError
from agmo_bench.judge.profiles import Frame, Profile, summed

_LINE = re.compile(r"(.*\S)\s+(\d{1,18}(?:\.\d+)?)")
# `tax (shop/prices.py:12)` as py-spy writes it, and `tax - shop/prices.rb:12` as rbspy does.
_PLACED = re.compile(r"(.+?) (?:\(|- )([^\s():]*[./][^():]*?)(?::\d+)?\)?")
# async-profiler's mark for compiled or inlined code, which varies between runs.
_KIND = re.compile(r"_\[\w\]$")


def _frame(text: str) -> Frame:
    text = _KIND.sub("", text.strip())
    placed = _PLACED.fullmatch(text)
    # The line is dropped: today's source cannot say which function an old line was in.
    return Frame(placed[1], placed[2]) if placed else Frame(text)


def folded_profile(text: str, path: Path, rate: float) -> Profile:
    stacks = []
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if found := _LINE.fullmatch(line):
            stacks.append((tuple(map(_frame, found[1].split(";"))), float(found[2]) / rate))
        elif (
            line and not line.startswith("#") and not line.isdecimal()
        ):  # a bare count is of samples with no stack
            raise BenchError(
                f"{path}, line {number}: this is no folded stack. "
                "A line must be like `main;tax 12`."
            )
    if not any(seconds for _, seconds in stacks):
        raise BenchError(f"{path} holds no samples. Profile a command that runs for longer.")
    return Profile(summed(stacks), 1 / rate)
