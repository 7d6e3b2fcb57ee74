"""Describe the machine that a run is measured on: its name, its CPU and how busy it is."""

import os
import platform
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# For each program: its title, the argument that prints its version, and a pattern for the text
# before that version. The table is here so that most runs need not load `interpreter.py`.
INTERPRETERS = {
    "python": ("Python", "--version", "Python "),
    "pypy": ("PyPy", "--version", "PyPy "),
    "node": ("Node", "--version", "^v"),
    "nodejs": ("Node", "--version", "^v"),
    "deno": ("Deno", "--version", "^deno "),
    "bun": ("Bun", "--version", "^"),
    "ruby": ("Ruby", "--version", "^ruby "),
    "jruby": ("JRuby", "--version", "^jruby "),
    "java": ("Java", "-version", 'version "'),
    "go": ("Go", "version", "^go version .*?go"),
    "cargo": ("Cargo", "--version", "^cargo "),
    "dotnet": (".NET", "--version", "^"),
    "php": ("PHP", "--version", "^PHP "),
    "perl": ("Perl", "--version", r"\(v"),
    "julia": ("Julia", "--version", "^julia version "),
    "lua": ("Lua", "-v", "^Lua "),
    "luajit": ("LuaJIT", "-v", "^LuaJIT "),
    "Rscript": ("R", "--version", "version "),
}
_CPU_MODEL = r"(?m)^(?:model name|CPU part)\s*:(.+)"


def may_start_an_interpreter(command: str) -> bool:
    """Return whether a command names any interpreter. If not, it need not be parsed."""
    return any(word in INTERPRETERS for word in re.findall("[A-Za-z]+", command))


def host() -> str:
    """Return the host name without its domain, which changes with a laptop's network."""
    return platform.node().partition(".")[0] or "unknown"


def load() -> str:
    """Return the last minute's load average per core, or "" if the system has none."""
    with suppress(OSError, AttributeError):
        return f"{os.getloadavg()[0] / (os.cpu_count() or 1):.2f}"
    return ""


def time_reference_loop() -> int:
    """Time a fixed loop, in microseconds.

    It shows what the load average cannot: a throttled CPU, or a virtual machine's busy neighbours.
    """
    started = time.perf_counter_ns()
    total = 0
    for number in range(20_000):
        total += number * number & 7
    return (time.perf_counter_ns() - started) // 1000


def cpu() -> str:
    """Return the CPU's model name, or else its architecture."""
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            command = ["sysctl", "-n", "machdep.cpu.brand_string"]
            return subprocess.check_output(command, text=True).strip()
        with Path("/proc/cpuinfo").open(errors="replace") as info:
            model = re.search(_CPU_MODEL, info.read(4096))
        if model:
            name = " ".join(model[1].split())
            is_part_number = name.startswith("0x")  # all that ARM gives
            return f"{platform.machine()} {name}" if is_part_number else name
    return platform.machine()
