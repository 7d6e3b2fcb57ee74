"""From an address in a native program to its function, file and line, by binutils."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agmo_bench.judge.profiles import Frame

_SYSTEM = ("/usr/", "/lib", "/bin/", "/sbin/")
_SEGMENT = re.compile(r"^\s*LOAD +(\w+) +(\w+) +\w+ +(\w+)", re.MULTILINE)


class Address(NamedTuple):
    program: str
    offset: int  # in its file
    symbol: str


def plain_name(symbol: str) -> str:
    """Take Go's import path, Rust's hash, C++'s parameters and a compiler's suffix off a symbol."""
    name = re.sub(r"^[\w./-]+/(?=[\w%-]+\.)", "", symbol)
    name = re.sub(r"(?: \[clone .*|\.(?:isra|part|constprop|cold|llvm)\b.*|@.*)$", "", name)
    return re.sub(r"::h[0-9a-f]{16}$|(?<=[\w>)])\((?:[^()]|\([^()]*\))*\)(?: const)?$", "", name)


def _output(*arguments: str, given: str = "") -> str:
    return subprocess.run(
        arguments, input=given, capture_output=True, text=True, errors="replace", check=False
    ).stdout


def _looked_up(program: str, addresses: Sequence[Address]) -> Iterator[tuple[Address, list[Frame]]]:
    """Give each address its frames, with the functions that were inlined there, the outermost
    first.
    """
    headers = _output("readelf", "--program-headers", "--wide", program)
    segments = [[int(number, 16) for number in found] for found in _SEGMENT.findall(headers)]
    loaded = [
        next(
            (
                one.offset - start + place
                for start, place, size in segments
                if 0 <= one.offset - start < size
            ),
            0,
        )
        for one in addresses
    ]
    options = ("--addresses", "--functions", "--inlines", "--demangle", f"--exe={program}")
    answers = re.split(
        r"(?m)^0x[0-9a-f]+\n",
        _output("addr2line", *options, given="".join(f"{at:x}\n" for at in loaded)),
    )
    for address, answer in zip(addresses, answers[1:], strict=False):
        found = re.findall(r"(.+)\n(.+):(\d+|\?).*\n", answer)
        frames = [
            Frame(plain_name(name), file, int(line.replace("?", "0")))
            for name, file, line in found
            if "/" in file
        ]
        # addr2line misnames what Go has inlined.
        if len(frames) > 1 and frames[0].name == frames[-1].name:
            frames[0] = frames[0]._replace(name="<inlined>")
        if frames:
            yield address, frames[::-1]


def frames_at(addresses: Collection[Address]) -> dict[Address, list[Frame]]:
    """Look up the frames at some addresses.

    Without debug information, a function is placed in its program.
    """
    frames = {
        address: [Frame(plain_name(address.symbol), address.program)] for address in addresses
    }
    by_program = defaultdict(list)
    for address in addresses:
        by_program[address.program].append(address)
    for program, own in by_program.items():
        if not program.startswith(_SYSTEM) and Path(program).is_file():
            frames.update(_looked_up(program, own))
    return frames
