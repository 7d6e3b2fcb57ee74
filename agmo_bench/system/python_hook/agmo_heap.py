"""Run a benchmark's Python program under memray, and write the stacks of its heap.

memray loses the stack if it is started during start-up. So each Python process restarts with this
file as its script. The file runs in the user's interpreter, and imports nothing of ours.

Each process writes files that are named after its id: `.restarted` once it has restarted, and then
either `.json` with the stacks, or `.no-memray` with the interpreter's path.
"""

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memray import Tracker

_PROCESS_ID = str(os.getpid())
_STEM = os.path.join(os.environ["AGMO_HEAP_PROFILES"], _PROCESS_ID)


def restart() -> None:
    """Replace this process with the same command under this file, unless that has been done."""
    mode, *arguments = sys.argv  # the mode is -m, -c or the script's path
    command_line = getattr(sys, "orig_argv", None)  # from Python 3.10 on
    reads_stdin = mode in ("", "-")
    if not command_line or reads_stdin or os.path.exists(_STEM + ".restarted"):
        return
    *options, program = command_line[1 : len(command_line) - len(arguments)]
    if mode in ("-m", "-c") and program.startswith(mode):  # as in -mpytest
        program = program[len(mode) :]
    elif mode in ("-m", "-c"):
        other_flags = options.pop()[:-1]  # the -u of `-um pytest`
        if other_flags != "-":
            options.append(other_flags)
    open(_STEM + ".restarted", "w").close()
    os.execv(sys.executable, [sys.executable, *options, __file__, mode, program, *arguments])


def _make_tracker(capture_file: str) -> "Tracker | None":
    """Make a tracker with this Python's own memray, or else with the one beside agmo-bench."""
    original_path = list(sys.path)
    fallback_folder = os.environ.get("AGMO_MEMRAY")
    if fallback_folder:
        sys.path.append(fallback_folder)
    try:
        import memray

        file_format = memray.FileFormat.AGGREGATED_ALLOCATIONS
        return memray.Tracker(capture_file, trace_python_allocators=True, file_format=file_format)
    except ImportError:
        return None
    finally:
        sys.path[:] = original_path


def _run_program() -> object:
    """Run the user's program, and return its globals so that what they hold is not freed yet."""
    import runpy  # late, like json and memray below, since `restart` runs in every Python process

    _, mode, program, *arguments = sys.argv
    sys.argv = [mode, *arguments]
    if mode == "-m":
        sys.path[0] = os.getcwd()
        return runpy.run_module(program, run_name="__main__", alter_sys=True)
    if mode == "-c":
        sys.path[0] = ""
        module_type = type(sys)
        module = module_type("__main__")
        sys.modules["__main__"] = module
        exec(program, vars(module))
        return module
    sys.path[0] = os.path.dirname(os.path.realpath(program))
    return runpy.run_path(os.path.abspath(program), run_name="__main__")


def _write_stacks(capture_file: str) -> None:
    """Convert memray's capture to JSON, which agmo-bench can read without memray."""
    import json

    import memray

    reader = memray.FileReader(capture_file)
    records = reader.get_leaked_allocation_records()
    if os.environ["AGMO_PROFILE"] == "peak":
        records = reader.get_high_watermark_allocation_records()
    with open(_STEM + ".part", "w") as file:
        json.dump([[record.stack_trace(), record.size] for record in records], file)
    os.rename(_STEM + ".part", _STEM + ".json")


def main() -> None:
    """Run the program, under memray if that can be imported."""
    tracker = _make_tracker(_STEM + ".bin")
    if tracker is None:
        with open(_STEM + ".no-memray", "w") as file:
            file.write(sys.executable)
        _run_program()
        return
    try:
        with tracker:
            _kept_alive = _run_program()
    finally:
        is_fork = str(os.getpid()) != _PROCESS_ID
        if not is_fork:
            _write_stacks(_STEM + ".bin")


if __name__ == "__main__":
    main()
