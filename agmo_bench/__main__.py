"""The program's entry point. It sets up the process, and then runs the command line."""

import gc
import io
import signal
import sys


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


def main() -> None:
    """Run `agmo-bench` with the arguments of this process."""
    # Garbage collection during the imports would take a tenth of a short run, so it is made rare
    # before they begin.
    gc.set_threshold(500_000)
    _set_output_encoding()
    _treat_termination_as_interrupt()
    from agmo_bench.cli import agmo_bench

    try:
        agmo_bench(prog_name="agmo-bench")
    finally:
        gc.freeze()  # skips the collection at exit


if __name__ == "__main__":
    main()
