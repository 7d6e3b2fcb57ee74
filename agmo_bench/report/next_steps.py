"""What to do about a verdict, as commands that are ready to paste."""

import re
import shlex
from typing import NamedTuple

from agmo_bench.model import Comparison, Run, Verdict

# Too long to read, masked, or not inert in a code span.
_UNFIT_TO_QUOTE = re.compile(r".{100}|[\x00-\x1f\x7f-\x9f`]|\*\*\*|<%|%%|::|<!--|\[\[")


class Step(NamedTuple):
    purpose: str
    command: str


def next_steps(comparison: Comparison, name: str | None = None) -> list[Step]:
    """`name` is the benchmark's --name."""
    run, baseline = comparison.run, comparison.baseline

    def step(purpose: str, *words: str) -> Step:
        return Step(
            purpose, shlex.join(["agmo-bench", *words, *(("--name", name) if name else ())])
        )

    is_of_two_commands = run.rival is not None and run.rival.commit is None
    is_against_a_run = (
        baseline is not None and baseline.path is not None and baseline.path.name != "baseline.md"
    )
    if comparison.error or is_of_two_commands or (run.pairing and run.pairing.is_new):
        return []
    if comparison.status == "no-baseline":
        never_the_latest = (
            [run.tag or (run.commit or "")[:10]] if run.backfilled and run.commit else []
        )
        return [
            step("To compare later runs with a saved one", "update-baseline", *never_the_latest)
        ]
    if run.backfilled:
        return []
    steps, regressions = [], comparison.having("regression")
    good = good_commit(comparison, regressions[0]) if regressions else None
    if good and run.command and run.commit and not run.trials:
        command = "CMD" if _UNFIT_TO_QUOTE.search(run.command) else run.command
        if not (run.rival or run.counted or is_against_a_run):
            steps.append(step("Rule out noise", "run", command, "--confirm"))
        if not run.commit.startswith(good):
            steps.append(step("Find the commit", "bisect", command, "--good", good))
        if run.dirty or not run.commit.startswith(good):
            steps.append(step("Find the function", "explain", command, "--good", good))
    is_a_branch_in_pairs = run.rival is not None and run.branch != run.about.default_branch
    if is_against_a_run or is_a_branch_in_pairs:  # another baseline would not change these verdicts
        return steps
    if regressions:
        steps.append(step("If it is intended, accept the latest run", "update-baseline"))
    elif comparison.status == "ok" and comparison.having("improved") and not run.rival:
        steps.append(
            step("To hold later runs to the gain, accept the latest run", "update-baseline")
        )
    return steps


def good_commit(comparison: Comparison, worst: Verdict) -> str | None:
    """Where the value that the worst regression is held to was measured."""
    other: Run | None = comparison.run.rival or comparison.baseline
    if other is None:
        return None
    source = other.sources.get(worst.baseline.name if worst.baseline else worst.name)
    commit = (source.commit if source else other.commit) or ""
    return commit[:10] if re.fullmatch(r"[0-9a-f]{7,64}", commit) else None
