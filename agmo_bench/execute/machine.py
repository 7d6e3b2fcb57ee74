"""The machine that a run was measured on."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def host() -> str:
    # The domain part changes with the network that a laptop is on.
    return platform.node().partition(".")[0] or "unknown"


def cpu() -> str:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        with Path("/proc/cpuinfo").open(errors="replace") as info:
            if model := re.search(r"^(?:model name|CPU part)\s*:(.+)", info.read(4096), re.MULTILINE):
                name = " ".join(model[1].split())
                return f"{platform.machine()} {name}" if name.startswith("0x") else name
    return platform.machine()
