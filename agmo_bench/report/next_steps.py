"""What to do about a verdict: advice in a sentence, and commands that are ready to paste."""

import re
import shlex
from collections.abc import Collection
from typing import NamedTuple

from agmo_bench.model import DEFAULT_THRESHOLD, Comparison, Obstacle, Source, Verdict
from agmo_bench.report.forge import is_commit_id
from agmo_bench.settings.options import NOTES, RUNNING, flag_of, options_in_groups
from agmo_bench.units import format_number

# A masked secret, or text that would not be safe in a code span.
_UNFIT_TO_QUOTE = re.compile(r"[\x00-\x1f\x7f-\x9f`]|\*\*\*|<%|%%|<!--")
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$\\!]')
_UPDATE_BASELINE_FLAGS = frozenset(map(flag_of, options_in_groups(NOTES)))
_EXPLAIN_FLAGS = _UPDATE_BASELINE_FLAGS.union(map(flag_of, options_in_groups(RUNNING)))
_ADVICE: dict[Obstacle, str] = {
    "": "Run it again, so that it is measured against today's baseline.",
    "budget": "The time ran out before the verdict was clear. Allow more with --budget.",
    "max-pairs": (
        "The pairs neither show a regression nor rule one out. "
        "For an answer, raise --max-pairs or use a quieter machine."
    ),
    "runs": (
        "These runs are too noisy for a verdict. "
        "Leave out --runs, so that the baseline's code can be run in turn with them."
    ),
    "interrupt": "It was interrupted before the verdict was clear. Run it again.",
    "no-repeat": (
        "The command could not be repeated. Undo its work before each run with --prepare CMD."
    ),
    "no-old-code": (
        "These runs are too noisy for a verdict, and the baseline has no old code to run in turn "
        "with them. "
        "Take the baseline from a run in this git repository, or use a quieter machine."
    ),
    "same-thing": (
        "These runs are too noisy for a verdict, and the command runs none of the checkout's code, "
        "so no old code can be run in turn with it. "
        "Give the benchmark more work, or use a quieter machine."
    ),
    "old-side-fails": (
        "These runs are too noisy for a verdict, and the baseline's code could not be run in turn "
        "with them. "
        "Build it with --setup CMD, and bring what git ignores with --carry PATH."
    ),
}


class NextStep(NamedTuple):
    """A command that we suggest, and what it is for."""

    purpose: str
    command: str


def advice(comparison: Comparison) -> str:
    """Name the one action that clears a doubt or an inconclusive verdict, if there is either."""
    if comparison.doubts and comparison.status == "warning":
        return comparison.doubts[0].action
    grounds = {verdict.grounds for verdict in comparison.having("inconclusive")}
    if not grounds:
        return ""
    if comparison.run.trials:
        return _suite_advice(comparison)
    evidence = comparison.run.evidence
    if grounds == {"cpu"} and evidence.obstacle != "old-side-fails":
        return "The baseline is from another CPU. Take one on this machine, or use --paired."
    if "pairs" in grounds and not evidence.obstacle:
        return _ADVICE["max-pairs"]
    can_count = not evidence.is_fixed_time and not comparison.run.counted
    if evidence.obstacle == "max-pairs" and can_count:
        return f"{_ADVICE['max-pairs']} Or count instructions with --count."
    return _ADVICE[evidence.obstacle]


def _suite_advice(comparison: Comparison) -> str:
    """Say how to settle the metric of a suite that needs the fewest repeats."""
    unsettled = [verdict for verdict in comparison.having("inconclusive") if verdict.repeats]
    if not unsettled or comparison.status == "regression":
        return ""
    easiest = min(unsettled, key=lambda verdict: verdict.repeats or 0)
    return (
        "A flaky variant's trials neither show a regression nor rule one out. "
        f"To settle {easiest.name}, add cases, "
        f"or run both the baseline and this with --repeats {easiest.repeats}."
    )


def _shell_word(word: str) -> str:
    """Quote a word for the shell, or put CMD in its place if it cannot be shown."""
    if _UNFIT_TO_QUOTE.search(word):
        return "CMD"
    if "'" in word and not _SPECIAL_IN_DOUBLE_QUOTES.search(word):
        return f'"{word}"'
    return shlex.quote(word)


class _CommandWriter:
    """Writes commands about one run, with the flags that the run was made with."""

    def __init__(self, comparison: Comparison, name: str | None, vault: str | None) -> None:
        self.run = comparison.run
        self.flags = list(self.run.evidence.flags)
        if comparison.threshold != DEFAULT_THRESHOLD:
            self.flags.append(("--threshold", format_number(comparison.threshold)))
        if name:
            self.flags.append(("--name", name))
        if vault:
            self.flags.append(("--vault", vault))

    def measure(self, verb: str, *arguments: str, only: Collection[str] | None = None) -> str:
        """Write a command that runs the benchmark. `only` holds its flags, unless it takes all.

        A benchmark of agmo-bench.toml is named by --name alone, so that it runs in its own folder.
        """
        benchmark = [] if self.run.evidence.is_declared else [self.run.command or ""]
        return self._with_flags([verb, *benchmark, *arguments], only)

    def update_baseline(self) -> str:
        """Write the command that makes the run the baseline."""
        run = self.run
        words = ["update-baseline"]
        if run.backfilled and run.commit:
            words.append(run.tag or run.commit[:10])
        elif run.path:
            words.append(run.path.stem)
        return self._with_flags(words, _UPDATE_BASELINE_FLAGS)

    def _with_flags(self, arguments: list[str], only: Collection[str] | None) -> str:
        words = ["agmo-bench", *arguments]
        for flag, *values in self.flags:
            if only is None or flag in only:
                words += [flag, *values]
        return " ".join(map(_shell_word, words))


def next_steps(
    comparison: Comparison, name: str | None = None, vault: str | None = None
) -> list[NextStep]:
    """List the commands to suggest after a run. `name` and `vault` are those flags' values."""
    steps = _steps_for_verdict(comparison, _CommandWriter(comparison, name, vault))
    snapshot = _short_id(comparison.run.about.snapshot)
    if snapshot and comparison.run.dirty and not comparison.error:
        purpose = "To restore this code to the working tree later"
        steps.append(NextStep(purpose, f"git restore --source {snapshot} :/"))
    return steps


def _steps_for_verdict(comparison: Comparison, commands: _CommandWriter) -> list[NextStep]:
    run = comparison.run
    compares_two_commands = run.reference is not None and run.reference.commit is None
    if comparison.error or compares_two_commands or run.evidence.is_new:
        return []
    if comparison.status == "no-baseline":
        return [NextStep("To compare later runs with a saved one", commands.update_baseline())]
    if run.backfilled:
        return []
    steps = []
    if run.command and not run.trials:
        steps += _investigation_steps(comparison, commands)
    if purpose := _reason_to_accept(comparison):
        steps.append(NextStep(purpose, commands.update_baseline()))
    return steps


def _is_against_another_run(comparison: Comparison) -> bool:
    path = comparison.baseline.path if comparison.baseline else None
    return path is not None and path.name != "baseline.md"


def _investigation_steps(comparison: Comparison, commands: _CommandWriter) -> list[NextStep]:
    """List the commands that confirm a regression, and that find its commit and its function."""
    run = comparison.run
    good = _last_good_source(comparison)
    steps = []
    ran_out_of_time = run.evidence.obstacle == "budget" and run.evidence.method == "samples"
    if ran_out_of_time and comparison.having("inconclusive"):
        steps.append(
            NextStep("Measure until the verdict is settled", commands.measure("run", "--confirm"))
        )
    if not good.commit or not run.commit:
        return steps
    if not steps and _may_be_noise(comparison):
        steps.append(NextStep("Rule out noise", commands.measure("run", "--confirm")))
    has_new_commits = not run.commit.startswith(good.commit)
    if has_new_commits:
        steps.append(NextStep("Find the commit", commands.measure("bisect", "--good", good.commit)))
    if has_new_commits or run.dirty or good.snapshot:
        revision = good.snapshot or good.commit
        command = commands.measure("explain", "--good", revision, only=_EXPLAIN_FLAGS)
        steps.append(NextStep("Find the function", command))
    return steps


def _last_good_source(comparison: Comparison) -> Source:
    """Find the good code for the worst regression that the commits can have caused."""
    for verdict in comparison.having("regression"):
        if verdict.grounds != "outside":
            return good_code(comparison, verdict)
    return Source(None)


def _may_be_noise(comparison: Comparison) -> bool:
    """Return whether a regression rests on so few runs that `run --confirm` could clear it."""
    run = comparison.run
    if run.reference is not None or run.counted or _is_against_another_run(comparison):
        return False
    return run.evidence.runs == 1 or run.evidence.obstacle in ("budget", "runs")


def _reason_to_accept(comparison: Comparison) -> str:
    """Say why one might make this run the baseline, if that would change the verdicts."""
    run = comparison.run
    is_pairs_only = run.evidence.method == "pairs"
    is_branch_in_pairs = is_pairs_only and run.branch != run.about.default_branch
    if run.path is None or _is_against_another_run(comparison) or is_branch_in_pairs:
        return ""
    is_cleared_by_update = any(doubt.is_cleared_by_update for doubt in comparison.doubts)
    if comparison.having("regression") or is_cleared_by_update:
        return "If it is intended, accept this run"
    if comparison.status == "ok" and comparison.having("improved") and not is_pairs_only:
        return "To make this improvement the baseline"
    return ""


def good_code(comparison: Comparison, worst: Verdict) -> Source:
    """Return the code that gave the value which a regression is compared with, in short ids."""
    old_side = comparison.run.reference if worst.grounds == "pairs" else comparison.baseline
    if old_side is None:
        return Source(None)
    source = old_side.source_of(worst.baseline.name if worst.baseline else worst.name)
    return Source(_short_id(source.commit), snapshot=_short_id(source.snapshot))


def _short_id(commit: str | None) -> str | None:
    return commit[:10] if commit and is_commit_id(commit) else None
