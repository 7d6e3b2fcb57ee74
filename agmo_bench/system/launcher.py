"""A small process that starts commands, and reports each one's exit status, time and memory.

A child's peak memory starts at its parent's, and forking a large process is slow. So this file
runs under `python -I -S`, and imports only built-in modules.

Each order arrives on a socket, with the pipes for the command's stdout, stderr and report. The
report is two lines: the command's process id, then its outcome.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import sys
import time

_IGNORED_BY_PYTHON_OR_SH = (
    _signal.SIGHUP,
    _signal.SIGINT,
    _signal.SIGQUIT,
    _signal.SIGPIPE,
    _signal.SIGXFSZ,
)
_PARENT_CHECK_SECONDS = 0.5
_PIPES = 3
_SIZE_BYTES = 8
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024

# The program and its arguments, its folder, the file for its stdin, and its environment.
Order = tuple[list[bytes], bytes, bytes, dict[bytes, bytes]]


def become_command(order: Order, out: int, err: int, report: int, clock: int) -> None:
    """Replace this forked child with the command, in a session of its own."""
    arguments, folder, stdin, environment = order
    try:
        posix.setsid()
        posix.write(report, b"%d\n" % posix.getpid())
        posix.chdir(folder)
        posix.dup2(posix.open(stdin, posix.O_RDONLY), 0)
        posix.dup2(out, 1)
        posix.dup2(err, 2)
        posix.write(clock, b"%d" % time.monotonic_ns())
        posix.execve(arguments[0], arguments, environment)
    except (OSError, ValueError) as error:
        posix.write(clock, f"!{error}".encode(errors="replace"))
    finally:
        posix._exit(127)


def run(order: Order, stopper: list[bytes], out: int, err: int, report: int) -> bytes:
    """Run one command to its end, and describe its outcome."""
    parent = posix.getppid()
    clock_reader, clock_writer = posix.pipe()
    # A fork, unlike posix_spawn, gives the child only the pages that this process has written.
    child = posix.fork()
    if not child:
        become_command(order, out, err, report, clock_writer)

    def stop_if_orphaned(*_: object) -> None:
        if posix.getppid() != parent:
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            posix.execv(stopper[0], [*stopper, b"%d" % child])

    _signal.signal(_signal.SIGALRM, stop_if_orphaned)
    _signal.setitimer(_signal.ITIMER_REAL, _PARENT_CHECK_SECONDS, _PARENT_CHECK_SECONDS)
    _, status, usage = posix.wait4(child, 0)
    ended = time.monotonic_ns()
    _signal.setitimer(_signal.ITIMER_REAL, 0)

    posix.close(clock_writer)
    started, _, problem = posix.read(clock_reader, 4096).partition(b"!")
    posix.close(clock_reader)
    if problem:
        return b"!" + problem
    wall_ns = ended - int(started or ended)
    cpu_ns = round((usage.ru_utime + usage.ru_stime) * 1e9)
    code = posix.waitstatus_to_exitcode(status)
    return b"%d %d %d %d" % (code, wall_ns, cpu_ns, usage.ru_maxrss * _PEAK_UNIT)


def serve(channel: _socket.socket) -> None:
    """Carry out orders until agmo-bench closes the socket."""
    while True:
        size, attached, _, _ = channel.recvmsg(_SIZE_BYTES, _socket.CMSG_SPACE(4 * _PIPES))
        if not size:
            return
        pipes = list(memoryview(attached[0][2]).cast("i"))
        for pipe in pipes:
            posix.set_inheritable(pipe, False)
        order, stopper = marshal.loads(channel.recv(int(size), _socket.MSG_WAITALL))
        out, err, report = pipes
        outcome = run(order, stopper, out, err, report)
        posix.close(out)
        posix.close(err)
        posix.write(report, outcome)
        posix.close(report)


if __name__ == "__main__":
    # Unlike an ignored signal, a handled one is reset to its default when a command starts.
    for number in _IGNORED_BY_PYTHON_OR_SH:
        _signal.signal(number, lambda *_: None)
    descriptor = int(sys.argv[1])
    posix.set_inheritable(descriptor, False)
    serve(_socket.socket(fileno=descriptor))
