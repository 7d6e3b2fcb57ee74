"""Two commands in turn: is B worse than A?"""

from dataclasses import replace
from decimal import Decimal

from agmo_bench.errors import NoteError
from agmo_bench.masking import mask_command
from agmo_bench.model import Comparison, Run
from agmo_bench.render.comparisons import ab_note
from agmo_bench.settings import Place
from agmo_bench.vault.folder import Folder
from agmo_bench.workflows.judge import judge_run, judgement_of, load_baseline
from agmo_bench.workflows.listener import Listener
from agmo_bench.workflows.measure import Benchmark
from agmo_bench.workflows.repeat import Metrics, measure_in_pairs, set_up
from agmo_bench.workflows.save import Draft, begin_run, save_comparison


def compare_commands(
    command_a: str, b: Benchmark, place: Place, listener: Listener, threshold: Decimal | None, save: bool
) -> Comparison:
    folder = Folder(place)
    if save:
        folder.check_writable()
    settings = load_baseline(folder)
    if isinstance(settings, NoteError):
        listener.warn(f"The baseline's Better and Threshold settings were not used. {settings}")
        settings = None
    shown_a = mask_command(command_a)
    run = begin_run(b.command, place)

    def judge(old: Metrics, new: Metrics) -> Comparison:
        return judge_run(replace(run, metrics=new, rival=Run(old, command=shown_a)), settings, threshold)

    set_up(b, listener)
    comparison, _ = measure_in_pairs(replace(b, command=command_a, side="A"), replace(b, side="B"), judge, listener)
    if not save:
        return comparison
    path = save_comparison(
        Draft(ab_note(comparison, judgement_of(comparison, settings), place)), "ab", folder, listener
    )
    return replace(comparison, run=replace(comparison.run, path=path))
