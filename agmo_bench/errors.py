"""Failures that a user can act on. Each message says what happened and what to try next."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path


class BenchError(Exception):
    """The job could not be done."""

    def __init__(self, message: str = "", brief: str = "") -> None:
        """`brief` is the problem in one line, to be quoted in another message."""
        super().__init__(message)
        self.brief = brief or message.partition("\n")[0]


class WrongUsage(BenchError):
    """The request itself makes no sense."""


class CommandFailed(BenchError):
    """A shell command exited non-zero, was killed, or exceeded a limit."""

    def __init__(self, message: str, brief: str, failure: str, timed_out: bool = False) -> None:
        super().__init__(message, brief)
        self.failure = failure  # completes the sentence "The command ..."
        self.timed_out = timed_out


class NoResult(BenchError):
    """A command succeeded, but produced no result to read."""

    def __init__(self, problem: str, advice: str) -> None:
        super().__init__(f"{problem} Nothing was saved. {advice}", problem)


class NoteError(BenchError):
    """A note or another input file cannot be read or parsed."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        at_line = f", line {line}" if line else ""
        # Notes are synced between machines, so the brief that they quote has no absolute path.
        super().__init__(f"{path}{at_line}: {problem}", f"{path.name}{at_line}: {problem}")
        self.path = path
        self.problem = problem
        self.line = line


class NewerFormat(NoteError):
    """A note was written by a later release, and must not be rewritten by this one."""

    def __init__(self, path: Path, version: int, known: int) -> None:
        super().__init__(
            path,
            f"it has bench_format {version}, and this release reads {known}. Upgrade agmo-bench.",
        )


def describe_error(error: Exception) -> str:
    """Return an error's message for the user, with advice for file and encoding errors."""
    if isinstance(error, OSError) and error.strerror:
        filename = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{filename}. Check the path, its permissions and the free space."
    if isinstance(error, UnicodeEncodeError):
        letters = error.object[error.start : error.end]
        return f"The locale's encoding, {error.encoding}, lacks {letters!r}. Set PYTHONUTF8=1."
    return str(error)


def join_names(names: Sequence[str], most: int) -> str:
    """Join the first `most` names with commas, and count the rest: "a, b and 3 more"."""
    text = ", ".join(names[:most])
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def did_you_mean(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """Return " Did you mean X?" for the closest known word, or "" if none is close enough."""
    matches = get_close_matches(word.lower(), list(known), n=1, cutoff=likeness)
    return f" Did you mean {matches[0]}?" if matches else ""
