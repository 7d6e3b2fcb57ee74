"""Start a launcher in a session of its own, with pipes to it."""

import marshal
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from agmo_bench.errors import BenchError


class Launcher:
    def __init__(self) -> None:
        # sh's own capture can lose output and is slow, so it is handed plain pipes.
        (self.out, out), (self.err, err), (self.report, report), (orders, self._orders) = (
            os.pipe() for _ in range(4)
        )
        self._theirs = [out, err, orders, report]
        self._ours = [self.out, self.err, self.report, self._orders]
        self.pid = 0  # also that of its session
        self.mark = f"AGMO_JOB_{os.urandom(6).hex()}"  # a variable that every process of its command inherits

    def start(self) -> None:
        import sh

        out, err, *passed = self._theirs
        try:
            for descriptor in passed:
                os.set_inheritable(descriptor, True)
            sh.Command(sys.executable)(
                "-I", "-S", str(Path(__file__).with_name("launcher.py")), *map(str, passed),
                _out=out, _err=err, _tty_out=False, _pass_fds=set(passed),
                _new_session=True, _bg=True, _bg_exc=False, _return_cmd=True,
            )  # fmt: skip
        except sh.ForkException as error:
            reason = str(error).strip().splitlines()[-1].strip()
            raise BenchError(f"The command could not be started: {reason}") from None
        finally:
            _close(self._theirs)

    def order(
        self, arguments: Sequence[str], folder: Path, stdin: Path, environment: Mapping[str, str]
    ) -> None:
        self.pid = int(os.read(self.report, 20) or 0)
        if not self.pid:
            raise BenchError(
                f"The command could not be started, as {sys.executable} did not run. Reinstall agmo-bench."
            )
        variables = {
            os.fsencode(name): os.fsencode(value)
            for name, value in {**environment, self.mark: "1"}.items()
        }
        encoded = [
            argument.encode(errors="surrogateescape") for argument in arguments
        ]  # whatever the locale
        order = encoded, bytes(folder.absolute()), bytes(stdin.absolute()), variables
        stopper = [sys.executable, "-P", str(Path(__file__).with_name("stop.py")), self.mark]
        with os.fdopen(
            self._orders, "wb", closefd=False
        ) as pipe:  # it stays open for as long as we live
            pipe.write(marshal.dumps((order, list(map(os.fsencode, stopper)))))

    def close(self) -> None:
        """One that has no order yet ends by itself."""
        _close(self._ours)
        _close(self._theirs)


def _close(descriptors: list[int]) -> None:
    while descriptors:
        os.close(descriptors.pop())


@contextmanager
def started_launcher() -> Iterator[Launcher]:
    if sys.platform == "win32":
        raise BenchError(
            "Running a command needs Linux, macOS or WSL. The other commands work on Windows."
        )
    with closing(Launcher()) as launcher:
        launcher.start()
        yield launcher
