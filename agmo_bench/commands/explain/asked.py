"""`explain` by itself, which takes what it is not told from the baseline and the latest run."""

from contextlib import suppress

from agmo_bench.commands.explain.job import explain_revisions
from agmo_bench.commands.explain.saving import save_explanation
from agmo_bench.commands.judge import judge_run, load_baseline
from agmo_bench.commands.old_side import old_code_of
from agmo_bench.context import Context
from agmo_bench.errors import NoteError
from agmo_bench.judge.explanation import Explanation
from agmo_bench.measure.revisions import baseline_commit, repository
from agmo_bench.model import Baseline, Run
from agmo_bench.settings.options import Options
from agmo_bench.system import git
from agmo_bench.vault.format.run_note import read_run


def _regressed_run(command: str, commit: str, context: Context) -> Run | None:
    """Read the latest run, if it is a regression of this command at this commit."""
    for run in context.folder.entries(last=1)[-1:]:
        is_same = run.command == context.secrets.mask_command(command) and run.commit == commit
        if is_same and run.status == "regression" and run.path:
            with suppress(NoteError):
                return read_run(run.path)
    return None


def _baselines_code(baseline: Baseline | NoteError | None, context: Context) -> str:
    if isinstance(baseline, Baseline) and baseline.about.snapshot:
        code = old_code_of(baseline.code, repository(context))
        if code:
            return code.revision
    return baseline_commit(baseline, context, "--good")


def explain(options: Options, good: str | None, bad: str | None, context: Context) -> Explanation:
    """Profile the two sides, and save the note."""
    top = repository(context)
    baseline = load_baseline(context.folder)
    good = git.resolve(good, top) if good else _baselines_code(baseline, context)
    bad = bad and git.resolve(bad, top)
    run = _regressed_run(options.benchmark.command, bad or git.resolve("HEAD", top), context)
    suspects = judge_run(run, baseline).having("regression") if run else []
    explanation = explain_revisions(
        options.benchmark, options.profiling, (good, bad), context, suspects
    )
    return save_explanation(explanation, None if context.place.shared else run, context)
