"""The words, marks and colours by which statuses are shown.

A `Status` is the verdict on one metric, and an `Outcome` the verdict on a whole run.
"""

from agmo_bench.model import DOUBTFUL, FAILING, OUTCOMES, Status
from agmo_bench.report.sections import Tone

# The statuses that a summary names, and those together with the good news.
NOTABLE: tuple[Status, ...] = (*FAILING, *DOUBTFUL, "accepted")
MOVED: tuple[Status, ...] = (*NOTABLE, "improved")

STATUS_WORDS: dict[Status, str] = {
    "over-limit": "⚠ OVER LIMIT",
    "regression": "⚠ REGRESSION",
    "changed": "POTENTIAL REGRESSION",
    "inconclusive": "inconclusive",
    "incomparable": "incomparable",
    "missing": "missing",
    "accepted": "accepted",
    "improved": "✓ improved",
    "new": "new",
    "ok": "OK",
    "off": "not judged",
}
STATUS_MARKS: dict[Status, str] = {
    "over-limit": "⚠",
    "regression": "⚠",
    "changed": "?",
    "inconclusive": "?",
    "improved": "✓",
}
STATUS_TONES: dict[Status, Tone] = {
    **dict.fromkeys(FAILING, "danger"),
    **dict.fromkeys(DOUBTFUL, "warning"),
    "accepted": "info",
    "improved": "success",
}

# An outcome that was read from a note may be any text.
OUTCOME_WORDS = {
    "regression": "⚠ regression",
    "warning": "? not cleared",
    "ok": "OK",
    "no-baseline": "no baseline",
    "error": "✕ not compared",
}
_OUTCOME_TONES: dict[str, Tone] = {
    "regression": "danger",
    "error": "failure",
    "ok": "success",
    "no-baseline": "info",
}


def outcome_tone(outcome: str) -> Tone:
    """Return the tone of a callout about a run."""
    return _OUTCOME_TONES.get(outcome, "warning")


def outcome_rank(outcome: str) -> int:
    """Return a key that sorts the worst outcome first. An unknown one counts as a warning."""
    return OUTCOMES.index(outcome if outcome in OUTCOMES else "warning")


def regressions_first(outcome: str) -> tuple[bool, int]:
    """Return a key that sorts the worst outcome first, but regressions even before errors."""
    return outcome != "regression", outcome_rank(outcome)
