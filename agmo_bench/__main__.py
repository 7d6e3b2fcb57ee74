"""The program's entry point. It sets up the process, and then runs the command line."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress


def _set_output_encoding() -> None:
    """Write UTF-8 to pipes and files. On Windows they default to a code page with few letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def _treat_termination_as_interrupt() -> None:
    """Raise KeyboardInterrupt on SIGTERM and SIGHUP, unless they are ignored.

    The benchmark runs in its own session and does not get these signals, so we must stop it.
    """
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def _exit_without_freeing(exit_codes: list[int]) -> None:
    """End the process at once, since freeing every object would take 7% of a short run."""
    if exit_codes:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError, AttributeError):  # it may be closed, or absent
                stream.flush()
        os._exit(exit_codes[0])


def main() -> None:
    """Run `agmo-bench` with the arguments of this process."""
    # Garbage collection during the imports would take a tenth of a short run, so it is made rare
    # before they begin.
    gc.set_threshold(500_000)
    exit_codes: list[int] = []  # the command's, once it has ended
    # It is registered first, and so runs after all other clean-up.
    atexit.register(_exit_without_freeing, exit_codes)
    _set_output_encoding()
    _treat_termination_as_interrupt()
    from agmo_bench.cli import agmo_bench

    try:
        agmo_bench(prog_name="agmo-bench")
    except SystemExit as end:
        if isinstance(end.code, int):
            exit_codes.append(end.code)
        raise


if __name__ == "__main__":
    main()
