"""The main job: run, extract, compare, save."""

from dataclasses import replace
from decimal import Decimal

from agmo_bench.execute import git, machine
from agmo_bench.extract.screen import screen_text
from agmo_bench.model import Comparison, Run
from agmo_bench.render.escape import fenced
from agmo_bench.render.note import run_note
from agmo_bench.settings import Place
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder, free_names, now
from agmo_bench.workflows.dashboard import refresh_dashboards
from agmo_bench.workflows.judge import judge_run, judgement_of, load_baseline
from agmo_bench.workflows.listener import Listener
from agmo_bench.workflows.measure import Benchmark, Measurement, measure


def run_benchmark(
    benchmark: Benchmark,
    place: Place,
    listener: Listener,
    threshold: Decimal | None = None,
    remark: str | None = None,
    save: bool = True,
) -> Comparison:
    folder = Folder(place)
    if save:
        folder.check_writable()
    listener.warn(*folder.conflict_warnings())
    baseline = load_baseline(folder)
    expected = frozenset(metric.name for metric in baseline.metrics) if isinstance(baseline, Run) else frozenset()
    commit, branch, dirty = git.checkout(place.top, place.vault / place.project)
    started = now()
    measured = measure(benchmark, listener, expected)
    run = Run(
        measured.metrics, started, True, benchmark.command, commit, branch, dirty, machine.host(), machine.cpu(), remark
    )
    # A long benchmark may outlast an edit to the baseline.
    comparison = judge_run(run, load_baseline(folder), threshold)
    return _save(comparison, folder, measured, listener) if save else comparison


def _raw_output(measured: Measurement) -> str:
    streams = (
        ("stdout", measured.finished.stdout),
        ("stderr", measured.finished.stderr),
        ("file", measured.result_file or b""),
    )
    blocks = [fenced(f"[{name}]", screen_text(data)) for name, data in streams if data.strip()]
    return "\n\n".join(blocks) or fenced("[no output]")


def _save(comparison: Comparison, folder: Folder, measured: Measurement, listener: Listener) -> Comparison:
    place, run = folder.place, comparison.run
    text = run_note(comparison, judgement_of(comparison), place, _raw_output(measured))
    if place.vault_is_default and not place.vault.exists():
        place.vault.mkdir(parents=True, exist_ok=True)
        listener.say(f"Made a new vault at {place.vault}. Open it in Obsidian, or set $AGMO_VAULT_ROOT to your own.")
    folder.make()
    with files.locked(folder.path):
        path = files.create(folder.path, place.vault, free_names(run.started or now()), text)
    refresh_dashboards(place, listener)
    return replace(comparison, run=replace(run, path=path))
