"""Call the command line without starting a Python for it."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from unittest import mock

from agmo_bench.cli import agmo_bench
from agmo_bench.vault import cache, index


def _stream(data=b""):
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="replace", write_through=True)


def _forget_the_last_call():
    tempfile.tempdir = None
    time.tzset()
    index._already_read.clear()
    cache._edition.cache_clear()


def in_process(arguments, stdin, cwd, env):
    """Give what `subprocess.run` would."""
    streams = {"stdin": _stream(stdin.encode()), "stdout": _stream(), "stderr": _stream()}
    variables = {name: str(value) for name, value in env.items()}
    code = 0
    try:
        with (
            contextlib.chdir(cwd),
            mock.patch.dict(os.environ, variables, clear=True),
            mock.patch.multiple(sys, **streams),
        ):
            _forget_the_last_call()
            agmo_bench(arguments, prog_name="agmo-bench")
    except SystemExit as end:
        code = end.code or 0
    finally:
        _forget_the_last_call()
    stdout, stderr = (streams[name].buffer.getvalue() for name in ("stdout", "stderr"))
    texts = (data.decode(errors="replace") for data in (stdout, stderr))
    return subprocess.CompletedProcess(arguments, code, *texts)
