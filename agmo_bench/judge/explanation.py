"""What `explain` found."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agmo_bench.judge.gains import Gains
from agmo_bench.judge.profiles import Function, Unit


class BlamedCommit(NamedTuple):
    id: str
    subject: str


UNCOMMITTED = BlamedCommit("", "uncommitted changes")


class FunctionChange(NamedTuple):
    """What happened to one function's lines."""

    diff: Sequence[str]
    commits: Sequence[BlamedCommit]  # newest first


class Explanation(NamedTuple):
    started: datetime
    command: str  # empty where the profiles were given as files
    profiler: str
    method: str  # how the profiles were made
    gains: Gains
    unit: Unit = "seconds"
    benchmark: str = ""  # the one that was profiled, of several that the command runs
    changed: Mapping[Function, bool] = {}  # as far as that is known
    changes: Mapping[Function, FunctionChange] = {}  # of the top functions and their callers
    waits: tuple[float, float] | None = None  # both sides' wall time, where only that grew
    bad: str | None = None
    warnings: Sequence[str] = ()
    note: Path | None = None  # once it is saved
