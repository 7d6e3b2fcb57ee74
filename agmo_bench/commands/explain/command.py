"""The `explain` command, which takes its defaults from the baseline and the latest run."""

from contextlib import suppress

from agmo_bench.commands.explain.job import explain_revisions
from agmo_bench.commands.explain.saving import save_explanation
from agmo_bench.commands.judge import judge_run, load_baseline
from agmo_bench.commands.old_code import old_code_of
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.explanation import Explanation
from agmo_bench.measure.revisions import baseline_commit, require_repository
from agmo_bench.model import Baseline, Run
from agmo_bench.settings.options import Options
from agmo_bench.system import git
from agmo_bench.vault.format.run_note import read_run


def _latest_regressed_run(command: str, commit: str, context: Context) -> Run | None:
    """Read the latest run, if it is a regression of this command at this commit."""
    entries = context.folder.runs_without_metrics(last=1)
    if not entries:
        return None
    latest = entries[-1]
    is_same_command = latest.command == context.secrets.mask_command(command)
    is_regression_here = latest.commit == commit and latest.status == "regression"
    if is_same_command and is_regression_here and latest.path:
        with suppress(NoteError):
            return read_run(latest.path)
    return None


def _baseline_revision(baseline: Baseline | NoteError | None, context: Context) -> str:
    """Return the baseline's snapshot if this repository has it, and else its commit."""
    if isinstance(baseline, Baseline) and baseline.about.snapshot:
        code = old_code_of(baseline.code, require_repository(context))
        if code:
            return code.revision
    return baseline_commit(baseline, context, "--good")


def explain_regression(
    options: Options, good: str | None, bad: str | None, context: Context
) -> Explanation:
    """Profile `good` (or the baseline) against `bad` (or the working tree), and save the note."""
    top = require_repository(context)
    baseline = load_baseline(context.folder)
    good = git.resolve(good, top) if good else _baseline_revision(baseline, context)
    if bad:
        bad = git.resolve(bad, top)
    new_commit = bad or git.resolve("HEAD", top)
    run = _latest_regressed_run(options.benchmark.command, new_commit, context)
    regressions = judge_run(run, baseline).having("regression") if run else []
    explanation = explain_revisions(options, good, bad, regressions, context)
    run_to_link = None if context.place.shared else run
    return save_explanation(explanation, run_to_link, context)
