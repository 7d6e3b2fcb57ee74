"""Resolve an address in a native program to its function, file and line, with binutils."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agmo_bench.judge.profiles import Frame
from agmo_bench.measure.profilers.common import run_tool

_SYSTEM_PREFIXES = ("/usr/", "/lib", "/bin/", "/sbin/")
_GO_IMPORT_PATH = re.compile(r"^[\w./-]+/(?=[\w%-]+\.)")
_COMPILER_SUFFIX = re.compile(r"(?: \[clone .*|\.(?:isra|part|constprop|cold|llvm)\b.*|@.*)$")
_RUST_HASH = r"::h[0-9a-f]{16}$"
_CPP_PARAMETERS = r"(?<=[\w>)])\((?:[^()]|\([^()]*\))*\)(?: const)?$"
_HASH_OR_PARAMETERS = re.compile(f"{_RUST_HASH}|{_CPP_PARAMETERS}")
_READELF_SEGMENT = re.compile(r"^\s*LOAD +(\w+) +(\w+) +\w+ +(\w+)", re.MULTILINE)
# For each address, addr2line prints that, and then two lines for each function there.
_ADDR2LINE_ADDRESS = re.compile(r"(?m)^0x[0-9a-f]+\n")
_ADDR2LINE_FRAME = re.compile(r"(.+)\n(.+):(\d+|\?).*\n")


class Address(NamedTuple):
    """A place in a program or a library, as perf gives it."""

    program: str
    offset: int  # in its file
    symbol: str


class _Segment(NamedTuple):
    """A part of a program's file that is loaded into memory."""

    offset: int
    virtual_address: int
    size: int


def plain_name(symbol: str) -> str:
    """Take Go's import path, Rust's hash, C++'s parameters and a compiler's suffix off a symbol."""
    name = _GO_IMPORT_PATH.sub("", symbol)
    name = _COMPILER_SUFFIX.sub("", name)
    return _HASH_OR_PARAMETERS.sub("", name)


def _read_segments(program: str) -> list[_Segment]:
    headers = run_tool("readelf", "--program-headers", "--wide", program).stdout
    return [
        _Segment(int(offset, 16), int(address, 16), int(size, 16))
        for offset, address, size in _READELF_SEGMENT.findall(headers)
    ]


def _virtual_address(offset: int, segments: Sequence[_Segment]) -> int:
    """Convert an offset in the file to the address that addr2line takes, or to 0 if it has none."""
    for segment in segments:
        if segment.offset <= offset < segment.offset + segment.size:
            return segment.virtual_address + offset - segment.offset
    return 0


def _parse_frames(text: str) -> list[Frame]:
    """Parse what addr2line prints for one address, and return the frames outermost first."""
    frames = []
    for symbol, file, line in _ADDR2LINE_FRAME.findall(text):
        if "/" in file:
            frames.append(Frame(plain_name(symbol), file, 0 if line == "?" else int(line)))
    # addr2line gives a function that Go has inlined the name of the outer one.
    if len(frames) > 1 and frames[0].name == frames[-1].name:
        frames[0] = frames[0]._replace(name="<inlined>")
    return frames[::-1]


def _resolve_in_program(
    program: str, addresses: Sequence[Address]
) -> Iterator[tuple[Address, list[Frame]]]:
    """Yield the frames of those addresses that the program has debug information for."""
    segments = _read_segments(program)
    query = "".join(f"{_virtual_address(address.offset, segments):x}\n" for address in addresses)
    options = ("--addresses", "--functions", "--inlines", "--demangle", f"--exe={program}")
    output = run_tool("addr2line", *options, stdin=query).stdout
    answers = _ADDR2LINE_ADDRESS.split(output)[1:]
    for address, answer in zip(addresses, answers, strict=False):
        if frames := _parse_frames(answer):
            yield address, frames


def resolve_addresses(addresses: Collection[Address]) -> dict[Address, list[Frame]]:
    """Return each address's frames: its function, and then those that were inlined there.

    Without debug information, the frame's file is the program itself.
    """
    frames_at = {}
    by_program = defaultdict(list)
    for address in addresses:
        frames_at[address] = [Frame(plain_name(address.symbol), address.program)]
        by_program[address.program].append(address)
    for program, program_addresses in by_program.items():
        if not program.startswith(_SYSTEM_PREFIXES) and Path(program).is_file():
            frames_at.update(_resolve_in_program(program, program_addresses))
    return frames_at
