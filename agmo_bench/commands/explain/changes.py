"""Which functions' lines differ between the sides, how, and in which commits."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from agmo_bench.commands.explain.checkout import SourceFiles
from agmo_bench.judge.explanation import UNCOMMITTED, BlamedCommit
from agmo_bench.judge.profiles import Function
from agmo_bench.system import git

_CONTEXT = 2  # lines around a change
# Of more new lines than this, as in a new file, only the function's own are shown.
_LONGEST_WHOLE = 25


class _Hunk(NamedTuple):
    old: range
    new: range


def _hunks(old: Sequence[str], new: Sequence[str]) -> list[_Hunk]:
    edits = SequenceMatcher(None, old, new).get_opcodes() if old != new else []
    return [_Hunk(range(*edit[1:3]), range(*edit[3:5])) for edit in edits if edit[0] != "equal"]


def _touches(part: range, spans: set[range]) -> bool:
    """Whether a range of lines overlaps any span. An empty part is a place between two lines."""
    return any(part.start < span.stop and part.stop > span.start for span in spans)


def _as_before(line: int, hunks: Sequence[_Hunk]) -> int:
    """Find where a line of the new text stood in the old one."""
    above = [hunk for hunk in hunks if hunk.new.start <= line]
    return (
        max(above[-1].old.start, above[-1].old.stop + line - above[-1].new.stop) if above else line
    )


class SourceChanges:
    def __init__(self, old: SourceFiles, new: SourceFiles) -> None:
        self.old = old
        self.new = new
        self._in_file = cache(lambda file: _hunks(old.code(file).lines, new.code(file).lines))

    def _in_function(self, function: Function) -> list[_Hunk]:
        then, now = (side.lines_of.get(function, set()) for side in (self.old, self.new))
        return [
            hunk
            for hunk in self._in_file(function.file)
            if _touches(hunk.old, then) or _touches(hunk.new, now)
        ]

    def functions(self) -> set[Function]:
        return set(filter(self._in_function, {*self.old.lines_of, *self.new.lines_of}))

    def is_known(self, function: Function) -> bool:
        """Whether it can be told if a function has changed.

        Without its lines, only a file that is alike on both sides says that it is unchanged.
        """
        has_source = function.is_ours and any(self.new.code(function.file).lines)
        return bool(self.new.lines_of.get(function)) or (
            has_source and not self._in_file(function.file)
        )

    def diff(self, function: Function) -> list[str]:
        old, new = (side.code(function.file).lines for side in (self.old, self.new))
        spans = self.new.lines_of.get(function, set())
        lines: list[str] = []
        shown = -1  # the first new line that is not shown yet
        hunks = self._in_function(function)
        for hunk, following in zip(
            hunks, [*(hunk.new.start for hunk in hunks[1:]), len(new)], strict=False
        ):
            start = max(hunk.new.start - _CONTEXT, shown, 0)
            lines += [f"@@ line {start + 1} @@"] if start != shown else []
            shown = min(hunk.new.stop + _CONTEXT, following)
            lines += [f" {line}" for line in new[start : hunk.new.start]]
            lines += [f"-{old[at]}" for at in hunk.old]
            is_whole = not spans or len(hunk.new) <= _LONGEST_WHOLE
            lines += [
                f"+{new[at]}" for at in hunk.new if is_whole or any(at in span for span in spans)
            ]
            lines += [f" {line}" for line in new[hunk.new.stop : shown]]
        return lines

    def commits(self, function: Function, good: str) -> list[BlamedCommit]:
        """List the commits since the good one that changed a function, newest first."""
        top = self.new.top
        file = function.file
        spans = self.new.lines_of.get(function, set())
        committed = (
            (git.ask("show", f"HEAD:{file}", cwd=top) or "").replace("\r\n", "\n").split("\n")
        )
        typed = _hunks(committed, "\n".join(self.new.code(file).lines).rstrip("\n").split("\n"))
        found = [UNCOMMITTED] if any(_touches(hunk.new, spans) for hunk in typed) else []
        ends = [
            [min(_as_before(at, typed) + 1, len(committed)) for at in (span[0], span[-1])]
            for span in spans
        ]
        ranges = [f"-L{first},{last}:{file}" for first, last in ends]
        options = ("--no-patch", "--no-show-signature", "--format=%x00%H %s")
        log = git.ask("log", *options, *ranges, f"{good}..HEAD", cwd=top) if ranges else ""
        return found + [
            BlamedCommit(*line[1:].partition(" ")[::2])
            for line in (log or "").split("\n")
            if line[:1] == "\0"
        ]
