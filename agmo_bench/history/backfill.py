"""The result of a backfill."""

from datetime import date
from typing import Literal, NamedTuple

from agmo_bench.model import Run


class CommitOutcome(NamedTuple):
    """What a backfill did with one commit."""

    commit: str
    tag: str | None
    day: date
    status: Literal["measured", "kept", "failed"]
    run: Run | None
    reason: str | None = None  # why it failed
