"""A small process that starts commands, and reports each one's exit status, time and memory.

A child's peak memory starts at its parent's, and forking a large process is slow. So this file
runs under `python -I -S`, and imports only built-in modules.

Each request arrives on a socket, with three pipes: the command's stdout, its stderr, and the
report. The report's first line is the command's process id. Its second is the outcome, which is
either `CODE WALL_NS CPU_NS PEAK_BYTES` or `!` and the reason why the command did not start.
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
_PIPE_COUNT = 3
_DESCRIPTOR_BYTES = 4
_HEADER_BYTES = 8  # the request's length, in decimal digits
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024

# The program and its arguments, its folder, the file for its stdin, and its environment.
Request = tuple[list[bytes], bytes, bytes, dict[bytes, bytes]]


def exec_command(request: Request, out: int, err: int, report: int, start_pipe: int) -> None:
    """Replace this forked child with the command, in a session of its own.

    `start_pipe` gets the time just before the exec, then `!` and the error if there is one.
    """
    arguments, folder, stdin, environment = request
    try:
        posix.setsid()
        posix.write(report, b"%d\n" % posix.getpid())
        posix.chdir(folder)
        posix.dup2(posix.open(stdin, posix.O_RDONLY), 0)
        posix.dup2(out, 1)
        posix.dup2(err, 2)
        posix.write(start_pipe, b"%d" % time.monotonic_ns())
        posix.execve(arguments[0], arguments, environment)
    except (OSError, ValueError) as error:
        posix.write(start_pipe, f"!{error}".encode(errors="replace"))
    finally:
        posix._exit(127)


def run(request: Request, stop_command: list[bytes], out: int, err: int, report: int) -> bytes:
    """Run one command to its end, and return its outcome.

    If agmo-bench dies meanwhile, this process becomes `stop_command`, which ends the command.
    """
    parent = posix.getppid()
    start_reader, start_writer = posix.pipe()
    # A fork, unlike posix_spawn, gives the child only the pages that this process has written.
    child = posix.fork()
    if not child:
        exec_command(request, out, err, report, start_writer)

    def stop_if_orphaned(*_: object) -> None:
        if posix.getppid() != parent:
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            posix.execv(stop_command[0], [*stop_command, b"%d" % child])

    _signal.signal(_signal.SIGALRM, stop_if_orphaned)
    _signal.setitimer(_signal.ITIMER_REAL, _PARENT_CHECK_SECONDS, _PARENT_CHECK_SECONDS)
    _, status, usage = posix.wait4(child, 0)
    ended = time.monotonic_ns()
    _signal.setitimer(_signal.ITIMER_REAL, 0)

    posix.close(start_writer)
    started, _, error = posix.read(start_reader, 4096).partition(b"!")
    posix.close(start_reader)
    if error:
        return b"!" + error
    wall_ns = ended - int(started or ended)
    cpu_ns = round((usage.ru_utime + usage.ru_stime) * 1e9)
    code = posix.waitstatus_to_exitcode(status)
    return b"%d %d %d %d" % (code, wall_ns, cpu_ns, usage.ru_maxrss * _MAXRSS_UNIT_BYTES)


def serve(channel: _socket.socket) -> None:
    """Run one command for each request, until agmo-bench closes the socket."""
    ancillary_size = _socket.CMSG_SPACE(_DESCRIPTOR_BYTES * _PIPE_COUNT)
    while True:
        header, ancillary, _, _ = channel.recvmsg(_HEADER_BYTES, ancillary_size)
        if not header:
            return
        _, _, descriptors = ancillary[0]
        out, err, report = memoryview(descriptors).cast("i")
        for pipe in (out, err, report):
            posix.set_inheritable(pipe, False)
        request, stop_command = marshal.loads(channel.recv(int(header), _socket.MSG_WAITALL))
        outcome = run(request, stop_command, out, err, report)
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
