"""Failures that a user can act on. Each message says what happened and what to try next."""

from collections.abc import Iterable, Sequence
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
    """A shell command exited non-zero, was killed, or passed a limit."""

    def __init__(self, message: str, brief: str, failure: str, timed_out: bool = False) -> None:
        super().__init__(message, brief)
        self.failure = failure  # completes "The command ..."
        self.timed_out = timed_out


class NoResult(BenchError):
    """A command succeeded, and gave nothing to read."""

    def __init__(self, problem: str, advice: str) -> None:
        super().__init__(f"{problem} Nothing was saved. {advice}", problem)


class NoteError(BenchError):
    """A file cannot be read as what it should be."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        place = f", line {line}" if line else ""
        # Notes are synced between machines, so the brief that they quote has no absolute path.
        super().__init__(f"{path}{place}: {problem}", f"{path.name}{place}: {problem}")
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


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{where}. Check the path, its permissions and the free space."
    if isinstance(error, UnicodeEncodeError):
        letters = error.object[error.start : error.end]
        return f"The locale's encoding, {error.encoding}, lacks {letters!r}. Set PYTHONUTF8=1."
    return str(error)


def listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def did_you_mean(word: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """Suggest the nearest known word in a sentence, if one is near."""
    from difflib import get_close_matches

    return "".join(
        f" Did you mean {nearest}?"
        for nearest in get_close_matches(word.lower(), list(known), 1, likeness)
    )
