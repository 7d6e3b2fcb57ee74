"""Find which functions' lines differ between the sides, with their diffs and commits."""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from agmo_bench.commands.explain.sources import SourceFiles
from agmo_bench.judge.explanation import UNCOMMITTED, BlamedCommit
from agmo_bench.judge.profiles import Function
from agmo_bench.system import git

_CONTEXT_LINES = 2
# Of a hunk with more added lines, as in a new file, only the function's own are shown.
_MAX_ADDED_LINES = 25


class _Hunk(NamedTuple):
    """Lines of the old text, and the lines of the new text that replace them. Both count from 0."""

    old: range
    new: range


def _find_hunks(old: Sequence[str], new: Sequence[str]) -> list[_Hunk]:
    if old == new:
        return []
    edits = SequenceMatcher(None, old, new).get_opcodes()
    hunks = []
    for kind, old_start, old_stop, new_start, new_stop in edits:
        if kind != "equal":
            hunks.append(_Hunk(range(old_start, old_stop), range(new_start, new_stop)))
    return hunks


def _overlaps(lines: range, spans: Collection[range]) -> bool:
    """Return whether lines overlap any span. An empty range is a place between two lines."""
    return any(lines.start < span.stop and lines.stop > span.start for span in spans)


def _old_index(index: int, hunks: Sequence[_Hunk]) -> int:
    """Return where a line of the new text stood in the old one."""
    earlier = [hunk for hunk in hunks if hunk.new.start <= index]
    if not earlier:
        return index
    nearest = earlier[-1]
    shift = nearest.old.stop - nearest.new.stop
    return max(nearest.old.start, index + shift)


class SourceChanges:
    """The differences between two sides' source files, by function."""

    def __init__(self, old: SourceFiles, new: SourceFiles) -> None:
        self.old = old
        self.new = new
        self._hunks_by_file: dict[str, list[_Hunk]] = {}  # each of a file's functions asks for them

    def _file_hunks(self, file: str) -> list[_Hunk]:
        if file not in self._hunks_by_file:
            hunks = _find_hunks(self.old.read(file).lines, self.new.read(file).lines)
            self._hunks_by_file[file] = hunks
        return self._hunks_by_file[file]

    def _function_hunks(self, function: Function) -> list[_Hunk]:
        old_spans = self.old.spans.get(function, ())
        new_spans = self.new.spans.get(function, ())
        return [
            hunk
            for hunk in self._file_hunks(function.file)
            if _overlaps(hunk.old, old_spans) or _overlaps(hunk.new, new_spans)
        ]

    def changed_functions(self) -> set[Function]:
        """Return those of the profiled functions whose lines differ."""
        profiled = {*self.old.spans, *self.new.spans}
        return {function for function in profiled if self._function_hunks(function)}

    def is_checkable(self, function: Function) -> bool:
        """Return whether the source shows if a function has changed.

        It does if the function's lines are known, or if its whole file is the same on both sides.
        """
        if self.new.spans.get(function):
            return True
        has_source = function.is_in_project and any(self.new.read(function.file).lines)
        return has_source and not self._file_hunks(function.file)

    def diff(self, function: Function) -> list[str]:
        """Return the lines of a function's diff, much as `diff -u` prints them."""
        old = self.old.read(function.file).lines
        new = self.new.read(function.file).lines
        spans = self.new.spans.get(function, ())
        hunks = self._function_hunks(function)
        next_starts = [hunk.new.start for hunk in hunks[1:]] + [len(new)]
        lines: list[str] = []
        shown_until = -1  # the index of the first new line that is not shown yet
        for hunk, next_start in zip(hunks, next_starts, strict=False):
            start = max(hunk.new.start - _CONTEXT_LINES, shown_until, 0)
            if start != shown_until:
                lines.append(f"@@ line {start + 1} @@")
            shown_until = min(hunk.new.stop + _CONTEXT_LINES, next_start)
            added = list(hunk.new)
            if spans and len(added) > _MAX_ADDED_LINES:
                added = [index for index in added if any(index in span for span in spans)]
            lines += [f" {line}" for line in new[start : hunk.new.start]]
            lines += [f"-{old[index]}" for index in hunk.old]
            lines += [f"+{new[index]}" for index in added]
            lines += [f" {line}" for line in new[hunk.new.stop : shown_until]]
        return lines

    def commits(self, function: Function, good: str) -> list[BlamedCommit]:
        """List the commits since the good one that changed a function, newest first."""
        top = self.new.top
        file = function.file
        spans = self.new.spans.get(function)
        if not spans:
            return []
        committed_text = git.try_run("show", f"HEAD:{file}", cwd=top) or ""
        committed = committed_text.replace("\r\n", "\n").split("\n")
        # `git.try_run` drops the line ends at the end of the file, so they are dropped here too.
        current = "\n".join(self.new.read(file).lines).rstrip("\n").split("\n")
        uncommitted = _find_hunks(committed, current)

        def committed_line(index: int) -> int:
            return min(_old_index(index, uncommitted) + 1, len(committed))

        ranges = [
            f"-L{committed_line(span[0])},{committed_line(span[-1])}:{file}" for span in spans
        ]
        options = ("--no-patch", "--no-show-signature", "--format=%x00%H %s")
        log = git.try_run("log", *options, *ranges, f"{good}..HEAD", cwd=top) or ""
        commits = []
        if any(_overlaps(hunk.new, spans) for hunk in uncommitted):
            commits.append(UNCOMMITTED)
        for line in log.split("\n"):
            if line.startswith("\0"):
                commit_id, _, subject = line.removeprefix("\0").partition(" ")
                commits.append(BlamedCommit(commit_id, subject))
        return commits
