"""How the entry point sets up the process, with a stand-in for the command line."""

import io
import signal
import sys
from unittest import mock

import pytest

from agmo_bench import __main__ as entry_point

TERMINATIONS = (signal.SIGTERM, signal.SIGHUP)


@pytest.fixture
def process(monkeypatch):
    """Stand-ins for all that `main` changes in the process, which record their calls in order."""
    process = mock.Mock()
    process.command.side_effect = SystemExit(3)
    for name in ("atexit", "gc", "os"):
        monkeypatch.setattr(entry_point, name, getattr(process, name))
    monkeypatch.setattr("agmo_bench.cli.agmo_bench", process.command)
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in TERMINATIONS}
    yield process
    for number, handler in handlers.items():
        signal.signal(number, handler)


def run_to_the_end(process):
    """Call `main` and then its exit handler. Return its exit code and what each pipe received."""
    pipes = {name: io.TextIOWrapper(io.BytesIO(), "cp1252") for name in ("stdout", "stderr")}
    with mock.patch.multiple(sys, **pipes):
        with pytest.raises(SystemExit) as end:
            entry_point.main()
        for call in process.atexit.register.call_args_list:
            handler, *arguments = call.args
            handler(*arguments)
    return end.value.code, [pipe.buffer.getvalue() for pipe in pipes.values()]


def test_the_command_line_is_called_by_the_program_s_name(process):
    run_to_the_end(process)
    process.command.assert_called_once_with(prog_name="agmo-bench")


def test_garbage_collection_is_made_rare_before_the_command(process):
    run_to_the_end(process)
    calls = [name for name, _, _ in process.mock_calls]
    assert calls.index("gc.set_threshold") < calls.index("command")


def test_pipes_get_utf_8_and_are_flushed_before_the_process_ends(process):
    def command(prog_name):
        sys.stdout.write("지연")
        sys.stderr.write("µs")
        sys.exit(0)

    process.command.side_effect = command
    assert run_to_the_end(process) == (0, ["지연".encode(), "µs".encode()])


@pytest.mark.parametrize("number", TERMINATIONS, ids=lambda number: number.name)
@pytest.mark.parametrize("before, after", [
    pytest.param(signal.SIG_DFL, signal.default_int_handler, id="interrupts like Ctrl-C"),
    pytest.param(signal.SIG_IGN, signal.SIG_IGN, id="stays ignored, as under nohup"),
])  # fmt: skip
def test_a_termination_signal(process, number, before, after):
    signal.signal(number, before)
    run_to_the_end(process)
    assert signal.getsignal(number) == after


def test_the_process_ends_at_once_with_the_command_s_exit_code(process):
    assert run_to_the_end(process)[0] == 3
    process.os._exit.assert_called_once_with(3)


def test_an_exit_with_a_message_is_left_to_python(process):
    process.command.side_effect = SystemExit("It failed.")
    assert run_to_the_end(process)[0] == "It failed."
    process.os._exit.assert_not_called()
