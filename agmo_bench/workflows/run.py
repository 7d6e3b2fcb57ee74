"""The main job: run, extract, compare, save."""

from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.model import Comparison, Run
from agmo_bench.render.note import run_note
from agmo_bench.settings import Place
from agmo_bench.vault.folder import Folder
from agmo_bench.workflows.judge import judge_run, judgement_of, load_baseline
from agmo_bench.workflows.listener import Listener
from agmo_bench.workflows.measure import Benchmark, Measurement
from agmo_bench.workflows.repeat import Metrics, measure_in_pairs, measure_repeatedly, set_up
from agmo_bench.workflows.save import Draft, begin_run, raw_output, save_run


class Request(NamedTuple):
    """What to do with a benchmark's results."""

    threshold: Decimal | None = None
    message: str | None = None
    no_save: bool = False
    no_raw: bool = False
    paired: bool = False
    paired_with: str | None = None


def run_benchmark(benchmark: Benchmark, request: Request, place: Place, listener: Listener) -> Comparison:
    folder = Folder(place)
    if not request.no_save:
        folder.check_writable()
    listener.warn(*folder.conflict_warnings())
    baseline = load_baseline(folder)
    expected = frozenset(metric.name for metric in baseline.metrics) if isinstance(baseline, Run) else frozenset()
    run = begin_run(benchmark.command, place, request.message)
    if request.paired or request.paired_with:
        run, measured = _run_in_pairs(run, benchmark, request, place, baseline, expected, listener)
    else:
        measured = measure_repeatedly(benchmark, listener, expected)
        run = replace(run, metrics=measured.metrics)
    baseline = load_baseline(folder)  # a long benchmark may outlast an edit to it
    comparison = judge_run(run, baseline, request.threshold)
    if request.no_save:
        return comparison
    streams = {
        "stdout": measured.finished.stdout,
        "stderr": measured.finished.stderr,
        "file": measured.result_file or b"",
    }
    raw = Draft("") if request.no_raw else raw_output(streams)
    text = run_note(run, place, raw.text, (comparison, judgement_of(comparison, baseline)))
    return save_run(Draft(text, raw.attachments), comparison, folder, listener)


def _run_in_pairs(
    run: Run,
    benchmark: Benchmark,
    request: Request,
    place: Place,
    baseline: Run | NoteError | None,
    expected: frozenset[str],
    listener: Listener,
) -> tuple[Run, Measurement]:
    from agmo_bench.execute.worktree import resolve
    from agmo_bench.workflows.revisions import at_commit, baseline_commit, repository

    if benchmark.runs > 1:
        listener.warn(
            "--runs has no effect on a paired run, which repeats until it is sure; --max-pairs sets its limit."
        )
    top = repository(place)
    named = request.paired_with
    commit = (
        resolve(named, top, "The revision") if named else baseline_commit(baseline, place, listener, "--paired-with")
    )
    settings = baseline if isinstance(baseline, Run) else None

    def judge(old: Metrics, new: Metrics) -> Comparison:
        return judge_run(replace(run, metrics=new, rival=Run(old, commit=commit)), settings, request.threshold)

    with at_commit(benchmark, top, commit, listener) as before:
        set_up(benchmark, listener)
        comparison, measured = measure_in_pairs(before, benchmark, judge, listener, expected)
    return comparison.run, measured
