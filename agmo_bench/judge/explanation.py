"""The result of `explain`, which the reports and the vault share."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.judge.increases import Increases
from agmo_bench.judge.profiles import Function, ProfileUnit


class BlamedCommit(NamedTuple):
    """A commit that changed a function's lines."""

    id: str
    subject: str


UNCOMMITTED = BlamedCommit("", "uncommitted changes")


class FunctionChange(NamedTuple):
    """How one function's lines differ between the two sides, and which commits changed them."""

    diff: Sequence[str]
    commits: Sequence[BlamedCommit]  # newest first


class Explanation(NamedTuple):
    """The functions that got slower or take more memory, and how they were found."""

    started: datetime
    command: str  # empty where the profiles were given as files
    profiler: str
    method: str  # how the profiles were made, in words
    increases: Increases
    unit: ProfileUnit = "seconds"
    benchmark: str = ""  # the one that was profiled, where the command runs several
    changed: Mapping[Function, bool] = {}  # whether a function's lines changed, where known
    changes: Mapping[Function, FunctionChange] = {}  # for the top functions and their callers
    waits: tuple[float, float] | None = None  # the old and new wall time, where only that grew
    bad: str | None = None  # the new side's revision
    warnings: Sequence[str] = ()
    note: Path | None = None  # set once it is saved
