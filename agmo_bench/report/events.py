"""What moved at one commit, and how to find out more."""

import re
import shlex
from collections.abc import Sequence

from agmo_bench.history.events import Event, Move
from agmo_bench.model import Run
from agmo_bench.report.figures import percent
from agmo_bench.report.trends import changed_machine, commit_range

_MANY_TIMES = 10
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_FORGE = re.compile(r"https?://[\w.:-]+/[\w./~-]+")


def movement(move: Move) -> str:
    step = move.step
    if step.before > 0 and step.after >= _MANY_TIMES * step.before:
        return f"{move.name} rose {step.after / step.before:.0f}-fold"
    verb = "rose" if step.after > step.before else "fell"
    return f"{move.name} {verb} " + (
        "from 0" if step.delta is None else percent(step.delta, signed=False)
    )


def movements(event: Event, most: int) -> str:
    rest = len(event.moves) - most
    return ", ".join(map(movement, event.moves[:most])) + (f" and {rest} more" if rest > 0 else "")


def other_causes(event: Event) -> list[str]:
    """Why the code may not be to blame."""
    before = event.before
    after = event.after
    then = before.about.interpreter
    now = after.about.interpreter
    causes = ["on another machine"] if changed_machine(before, after) else []
    if then and now and then != now:
        causes.append(f"with {now} in place of {then}")
    if before.about.script and after.about.script not in ("", before.about.script):
        causes.append(f"where the script {after.about.script.rpartition(' ')[0]} changed")
    if before.backfilled != after.backfilled:
        causes.append("where backfilled runs meet the others")
    if after.commit and after.commit == before.commit and not (before.dirty or after.dirty):
        causes.append("with no change to the code")
    return causes


def circumstances(event: Event) -> str:
    return "".join(
        f", {fact}"
        for fact in (commit_range(event.before, event.after), *other_causes(event))
        if fact
    )


def _ends(event: Event) -> tuple[str, str] | None:
    good = event.before.commit or ""
    bad = event.after.commit or ""
    return (
        (good[:12], bad[:12])
        if good != bad and _COMMIT.fullmatch(good) and _COMMIT.fullmatch(bad)
        else None
    )


def forge_of(runs: Sequence[Run]) -> str:
    return next(
        (run.about.forge for run in reversed(runs) if _FORGE.fullmatch(run.about.forge)), ""
    )


def commit_address(run: Run, forge: str) -> str | None:
    if not forge or not _COMMIT.fullmatch(run.commit or ""):
        return None
    return f"{forge}/{'commits' if 'bitbucket.org' in forge else 'commit'}/{run.commit}"


def comparison_address(event: Event, forge: str) -> str | None:
    """The forge's page of the commits between the two runs."""
    if not forge or not (ends := _ends(event)):
        return None
    good, bad = ends
    if "bitbucket.org" in forge:
        return f"{forge}/branches/compare/{bad}%0D{good}"
    return f"{forge}/{'-/' if 'gitlab' in forge.split('/')[2] else ''}compare/{good}...{bad}"


def bisect_command(event: Event, name: str | None) -> str | None:
    """Spell the bisect command for an event that made something worse between two commits."""
    worst = event.moves[0]
    if not worst.is_worse or not (ends := _ends(event)):
        return None
    words = [
        "agmo-bench",
        "bisect",
        *filter(None, [event.after.command]),
        "--good",
        ends[0],
        "--bad",
        ends[1],
    ]
    words += ["--only", worst.name, *(["--name", name] if name else [])]
    size = abs(worst.step.delta or 100)
    if size < 20:  # the default threshold could pass a step that is barely larger
        words += ["--threshold", f"{size / 2:.0f}"]
    return shlex.join(words)
