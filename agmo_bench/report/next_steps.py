"""What to do about a verdict: advice in a sentence, and commands that are ready to paste."""

import re
import shlex
from collections.abc import Collection
from typing import NamedTuple

from agmo_bench.model import DEFAULT_THRESHOLD, Comparison, Obstacle, Source, Verdict
from agmo_bench.settings.options import NOTES, RUNNING, flag_of, in_group
from agmo_bench.units import format_number

# Masked, or not inert in a code span.
_UNFIT_TO_QUOTE = re.compile(r"[\x00-\x1f\x7f-\x9f`]|\*\*\*|<%|%%|<!--")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$\\!]')
_PLACE_FLAGS = frozenset(map(flag_of, in_group(NOTES)))
_EXPLAIN_FLAGS = _PLACE_FLAGS.union(map(flag_of, in_group(RUNNING)))
_ADVICE: dict[Obstacle, str] = {
    "": "Run it again, so that it is measured against today's baseline.",
    "budget": "The time ran out before the runs could tell. Allow more with --budget.",
    "max-pairs": "The pairs neither show a regression nor rule one out. "
    "For an answer, raise --max-pairs or use a quieter machine.",
    "runs": "These runs cannot tell. Without --runs, it goes on to pairs with the baseline's code.",
    "interrupt": "It was interrupted before the runs could tell. Run it again.",
    "no-repeat": "The command could not be repeated. Undo its work before each run with --prepare CMD.",
    "no-old-code": "These runs cannot tell, and the baseline has no old code to run in turn with them. "
    "Take the baseline from a run in this git repository, or use a quieter machine.",
    "same-thing": "These runs cannot tell, and the command runs none of the checkout's code, so no old code can be run in turn with it. "
    "Give the benchmark more work, or use a quieter machine.",
    "old-side-fails": "These runs cannot tell, and the baseline's code could not be run in turn with them. "
    "Build it with --setup CMD, and bring what git ignores with --carry PATH.",
}


class NextStep(NamedTuple):
    purpose: str
    command: str


def advice(comparison: Comparison) -> str:
    """Name the one action that clears a doubt or an inconclusive verdict."""
    unsure = comparison.having("inconclusive")
    if comparison.doubts and comparison.status == "warning":
        return comparison.doubts[0].action
    if not unsure:
        return ""
    if comparison.run.trials:
        return _suite_advice(comparison)
    evidence = comparison.run.evidence
    if (
        all(verdict.grounds == "cpu" for verdict in unsure)
        and evidence.obstacle != "old-side-fails"
    ):
        return "The baseline is from another CPU. Take one on this machine, or use --paired."
    if not evidence.obstacle and any(verdict.grounds == "pairs" for verdict in unsure):
        return _ADVICE["max-pairs"]
    can_count = not evidence.is_fixed_time and not comparison.run.counted
    if evidence.obstacle == "max-pairs" and can_count:
        return f"{_ADVICE['max-pairs']} Or count instructions with --count."
    return _ADVICE[evidence.obstacle]


def _suite_advice(comparison: Comparison) -> str:
    unsettled = [verdict for verdict in comparison.having("inconclusive") if verdict.repeats]
    if not unsettled or comparison.status == "regression":
        return ""
    first = min(unsettled, key=lambda verdict: verdict.repeats or 0)
    return (
        "A flaky variant's trials neither show a regression nor rule one out. To settle "
        f"{first.name}, add cases, or run both the baseline and this with --repeats "
        f"{first.repeats}."
    )


def _quoted(word: str) -> str:
    if _UNFIT_TO_QUOTE.search(word):
        return "CMD"
    if "'" in word and not _SPECIAL_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return shlex.quote(word)


class _Commands:
    """Spells commands about one run, with the options that it was made with."""

    def __init__(self, comparison: Comparison, name: str | None, vault: str | None) -> None:
        self.run = comparison.run
        self.flags = list(self.run.evidence.flags)
        if comparison.threshold != DEFAULT_THRESHOLD:
            self.flags.append(("--threshold", format_number(comparison.threshold)))
        if name:
            self.flags.append(("--name", name))
        if vault:
            self.flags.append(("--vault", vault))

    def spell(self, *words: str, only: Collection[str] | None = None) -> str:
        """Spell a command with the run's flags.

        `only` holds the flags that the command takes, where that is not all.
        """
        flags = [flag for flag in self.flags if only is None or flag[0] in only]
        every_word = ["agmo-bench", *words, *(word for flag in flags for word in flag)]
        return " ".join(map(_quoted, every_word))

    def measuring(self, verb: str, *words: str, only: Collection[str] | None = None) -> str:
        """Spell a command that runs the benchmark.

        A declared benchmark is named by --name alone, so that it runs in its own folder.
        """
        command = [] if self.run.evidence.is_declared else [self.run.command or ""]
        return self.spell(verb, *command, *words, only=only)

    def accepting(self) -> str:
        run = self.run
        if run.backfilled and run.commit:
            return self.spell("update-baseline", run.tag or run.commit[:10], only=_PLACE_FLAGS)
        stem = [run.path.stem] if run.path else []
        return self.spell("update-baseline", *stem, only=_PLACE_FLAGS)


def next_steps(
    comparison: Comparison, name: str | None = None, vault: str | None = None
) -> list[NextStep]:
    """List the commands that follow from a run. `name` and `vault` are the flags' values."""
    steps = _steps_for_the_verdict(comparison, _Commands(comparison, name, vault))
    snapshot = _short_id(comparison.run.about.snapshot)
    if snapshot and comparison.run.dirty and not comparison.error:
        purpose = "To have this code back later, in place of the working tree's"
        steps.append(NextStep(purpose, f"git restore --source {snapshot} :/"))
    return steps


def _steps_for_the_verdict(comparison: Comparison, commands: _Commands) -> list[NextStep]:
    run = comparison.run
    is_of_two_commands = run.reference is not None and run.reference.commit is None
    if comparison.error or is_of_two_commands or run.evidence.is_new:
        return []
    if comparison.status == "no-baseline":
        return [NextStep("To compare later runs with a saved one", commands.accepting())]
    if run.backfilled:
        return []
    steps = _ways_to_find_out(comparison, commands) if run.command and not run.trials else []
    purpose = _reason_to_accept(comparison)
    return [*steps, NextStep(purpose, commands.accepting())] if purpose else steps


def _is_against_a_run(comparison: Comparison) -> bool:
    path = comparison.baseline.path if comparison.baseline else None
    return path is not None and path.name != "baseline.md"


def _ways_to_find_out(comparison: Comparison, commands: _Commands) -> list[NextStep]:
    run = comparison.run
    steps = []
    is_cut_short = run.evidence.obstacle == "budget" and run.evidence.method == "samples"
    if is_cut_short and comparison.having("inconclusive"):
        steps.append(NextStep("Measure until it is sure", commands.measuring("run", "--confirm")))
    in_the_code = [one for one in comparison.having("regression") if one.grounds != "outside"]
    source = good_code(comparison, in_the_code[0]) if in_the_code else Source(None)
    good = source.commit
    if not good or not run.commit:
        return steps
    was_cut_short = run.evidence.runs == 1 or run.evidence.obstacle in ("budget", "runs")
    may_be_noise = was_cut_short and run.reference is None
    if may_be_noise and not (steps or run.counted or _is_against_a_run(comparison)):
        steps.append(NextStep("Rule out noise", commands.measuring("run", "--confirm")))
    has_new_commits = not run.commit.startswith(good)
    if has_new_commits:
        steps.append(NextStep("Find the commit", commands.measuring("bisect", "--good", good)))
    if has_new_commits or run.dirty or source.snapshot:
        revision = source.snapshot or good
        command = commands.measuring("explain", "--good", revision, only=_EXPLAIN_FLAGS)
        steps.append(NextStep("Find the function", command))
    return steps


def _reason_to_accept(comparison: Comparison) -> str:
    """Say why one might make this run the baseline, if that would change the verdicts."""
    run = comparison.run
    is_pairs_alone = run.evidence.method == "pairs"
    is_a_branch_in_pairs = is_pairs_alone and run.branch != run.about.default_branch
    if run.path is None or _is_against_a_run(comparison) or is_a_branch_in_pairs:
        return ""
    is_cleared_by_update = any(doubt.is_cleared_by_update for doubt in comparison.doubts)
    if comparison.having("regression") or is_cleared_by_update:
        return "If it is intended, accept this run"
    if comparison.status == "ok" and comparison.having("improved") and not is_pairs_alone:
        return "To hold later runs to the gain, accept this run"
    return ""


def good_code(comparison: Comparison, worst: Verdict) -> Source:
    """Find where the value that a regression is held to was measured, with its ids in short."""
    other = comparison.run.reference if worst.grounds == "pairs" else comparison.baseline
    if other is None:
        return Source(None)
    source = other.source_of(worst.baseline.name if worst.baseline else worst.name)
    return Source(_short_id(source.commit), snapshot=_short_id(source.snapshot))


def _short_id(commit: str | None) -> str | None:
    return commit[:10] if commit and re.fullmatch(r"[0-9a-f]{7,64}", commit) else None
