"""The `compare` command: judge a saved run again."""

from decimal import Decimal

from agmo_bench.commands.follow_saved import with_followed_rows, with_untracked_numbers
from agmo_bench.commands.judge import (
    correct_for_future_dates,
    earlier_runs,
    judge_run,
    load_baseline,
)
from agmo_bench.context import Context
from agmo_bench.model import Baseline, Comparison, Run
from agmo_bench.rows.renames import under_present_names
from agmo_bench.vault.folder import Folder, is_future
from agmo_bench.vault.format.run_note import read_run
from agmo_bench.vault.format.sources import as_baseline


def find_run(reference: str, context: Context) -> Run:
    """Read the run that a note's name, a path, a branch, a tag, a commit or a remark refers to."""
    path = context.folder.find(reference)
    run = read_run(path)
    refers_to_code = path.stem not in reference and reference != run.remark
    if run.dirty and refers_to_code:
        context.warn(f"The run of {reference}, {path.stem}, was made with uncommitted changes.")
    return run


def compare_saved(
    reference: str | None, against: str | None, threshold: Decimal | None, context: Context
) -> Comparison:
    """Judge a saved run, by default the latest, against another run or else the baseline."""
    folder = context.folder
    context.warn(*folder.warnings())
    run = find_run(reference, context) if reference else _latest_run(folder)
    baseline = load_baseline(folder)
    if not against:
        if isinstance(baseline, Baseline):
            run = with_followed_rows(run, baseline, context)
        return judge_run(run, baseline, threshold, earlier_runs(run, folder))

    run = run.without_pairs()
    other_run = find_run(against, context)
    if isinstance(baseline, Baseline) and baseline.former_names:
        run = under_present_names(run, baseline)
        other_run = under_present_names(other_run, baseline)
    other_as_baseline = as_baseline(other_run)
    run = with_untracked_numbers(run, other_as_baseline, context)
    return judge_run(run, other_as_baseline, threshold)


def _latest_run(folder: Folder) -> Run:
    run = read_run(folder.latest())
    if not is_future(run):
        return run
    candidates = [
        read_run(entry.path) for entry in folder.runs_without_metrics(last=1) if entry.path
    ]
    return correct_for_future_dates(candidates, load_baseline(folder))[-1]
