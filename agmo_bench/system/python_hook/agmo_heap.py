"""Runs a benchmark's Python program under memray, and writes the stacks of its heap.

memray loses the stack if it is started during start-up. So each Python process starts anew with
this file as its script. It runs in the user's interpreter, and imports nothing of ours.
"""

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memray import Tracker

_PROCESS = str(os.getpid())
_STEM = os.path.join(os.environ["AGMO_HEAP_PROFILES"], _PROCESS)


def start_anew() -> None:
    """Replace this process by the same command under this file, unless it is that already."""
    how, *arguments = sys.argv
    typed = getattr(sys, "orig_argv", None)  # from Python 3.10 on
    if not typed or how in ("", "-") or os.path.exists(_STEM + ".begun"):
        return
    *options, program = typed[1 : len(typed) - len(arguments)]
    if how in ("-m", "-c") and program.startswith(how):  # as in -mpytest
        program = program[len(how) :]
    elif how in ("-m", "-c"):
        flags = options.pop()[:-1]  # as in -um pytest
        options += [flags] if flags != "-" else []
    open(_STEM + ".begun", "w").close()
    os.execv(sys.executable, [sys.executable, *options, __file__, how, program, *arguments])


def _tracker(capture: str) -> "Tracker | None":
    """Make a tracker with this Python's own memray or, failing that, the one beside agmo-bench."""
    path = list(sys.path)
    sys.path.extend(filter(None, [os.environ.get("AGMO_MEMRAY")]))
    try:
        import memray

        file_format = memray.FileFormat.AGGREGATED_ALLOCATIONS
        return memray.Tracker(capture, trace_python_allocators=True, file_format=file_format)
    except ImportError:
        return None
    finally:
        sys.path[:] = path


def _run_the_program() -> object:
    """Give its globals, so that what they hold is not freed yet."""
    import runpy

    _, how, program, *arguments = sys.argv
    sys.argv = [how, *arguments]
    if how == "-m":
        sys.path[0] = os.getcwd()
        return runpy.run_module(program, run_name="__main__", alter_sys=True)
    if how == "-c":
        sys.path[0] = ""
        main = sys.modules["__main__"] = type(sys)("__main__")
        exec(program, vars(main))
        return main
    sys.path[0] = os.path.dirname(os.path.realpath(program))
    return runpy.run_path(os.path.abspath(program), run_name="__main__")


def _write_stacks(capture: str) -> None:
    import json

    import memray

    reader = memray.FileReader(capture)
    records = reader.get_leaked_allocation_records()
    if os.environ["AGMO_PROFILE"] == "peak":
        records = reader.get_high_watermark_allocation_records()
    with open(_STEM + ".part", "w") as file:
        json.dump([[record.stack_trace(), record.size] for record in records], file)
    os.rename(_STEM + ".part", _STEM + ".json")


def main() -> None:
    tracker = _tracker(_STEM + ".bin")
    if tracker is None:
        with open(_STEM + ".lacking", "w") as file:
            file.write(sys.executable)
        _run_the_program()
        return
    try:
        with tracker:
            _held = _run_the_program()
    finally:
        if str(os.getpid()) == _PROCESS:  # and no fork of it
            _write_stacks(_STEM + ".bin")


if __name__ == "__main__":
    main()
