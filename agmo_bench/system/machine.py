"""The machine that a run was measured on."""

import os
import platform
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# By program: its title, the argument that asks for its version, and a pattern for what stands
# before that in the answer.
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


def may_start_an_interpreter(command: str) -> bool:
    """Whether a command names an interpreter at all, which spares most commands a careful look."""
    return not INTERPRETERS.keys().isdisjoint(re.findall("[A-Za-z]+", command))


def host() -> str:
    # The domain part changes with the network that a laptop is on.
    return platform.node().partition(".")[0] or "unknown"


def load() -> str:
    """The last minute's load average for each core, or nothing where the system has none."""
    with suppress(OSError, AttributeError):
        return f"{os.getloadavg()[0] / (os.cpu_count() or 1):.2f}"
    return ""


def pace() -> int:
    """Time a fixed loop, in microseconds.

    It shows what the load average cannot: a throttled CPU, or a virtual machine's busy neighbours.
    """
    started = time.perf_counter_ns()
    total = 0
    for number in range(20_000):
        total += number * number & 7
    return (time.perf_counter_ns() - started) // 1000


def cpu() -> str:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(
                ["sysctl", "-n", "machdep.cpu.brand_string"], text=True
            ).strip()
        with Path("/proc/cpuinfo").open(errors="replace") as info:
            if model := re.search(
                r"^(?:model name|CPU part)\s*:(.+)", info.read(4096), re.MULTILINE
            ):
                name = " ".join(model[1].split())
                return f"{platform.machine()} {name}" if name.startswith("0x") else name
    return platform.machine()
