"""Save an explanation as a note, and link to it from the run that regressed."""

from agmo_bench.commands.save import Draft, save_comparison
from agmo_bench.context import Context
from agmo_bench.errors import BenchError, describe_error
from agmo_bench.judge.explanation import Explanation
from agmo_bench.model import Run
from agmo_bench.report.explanation import explained_slot, folded_stacks
from agmo_bench.report.flame import flame_graph
from agmo_bench.system import machine
from agmo_bench.vault import files
from agmo_bench.vault.folder import shared_stem
from agmo_bench.vault.format.comparisons import explanation_note
from agmo_bench.vault.rewrite.note import rewrite


def save_explanation(explanation: Explanation, run: Run | None, context: Context) -> Explanation:
    """Save the note with its flame graph and stacks, and return the explanation with its path."""
    stem = shared_stem(explanation.started, machine.host())
    increases = explanation.increases
    unit = explanation.unit
    attachments = {
        f"{stem}-flame.svg": flame_graph(increases, unit == "bytes").encode(),
        f"{stem}-before.folded.txt": folded_stacks(increases.before, unit).encode(errors="replace"),
        f"{stem}-after.folded.txt": folded_stacks(increases.after, unit).encode(errors="replace"),
    }
    text = explanation_note(explanation, context.place, list(attachments))
    note = save_comparison(Draft(text, attachments), "explain", context)
    if run and run.path and run.path.exists():
        slot = explained_slot(explanation, note.stem)
        try:
            files.update(run.path, context.place.vault, lambda run_text: rewrite(run_text, [slot]))
        except (BenchError, OSError) as error:
            context.warn(
                f"The run's note was not linked to the explanation. {describe_error(error)}"
            )
    return explanation._replace(note=note)
