"""`suite rate`: ask a person to rate stored answers."""

from collections.abc import Mapping
from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand
from agmo_bench.errors import BenchError

_QUIT = "q"


def _checked_rating(text: str) -> str:
    if text.strip() not in ("", _QUIT, "1", "2", "3", "4", "5"):
        raise click.BadParameter("Type a number from 1 to 5, nothing to skip, or q to stop.")
    return text.strip()


class _Questionnaire:
    """What a person has typed about one answer. It can be saved even after Ctrl-C."""

    def __init__(self) -> None:
        self.ratings: dict[str, int] = {}
        self.remark = ""
        self.wants_to_quit = False

    def ask(self, meanings: Mapping[str, str]) -> None:
        """Ask for each rating and then for a remark, unless the person quits first."""
        for name, meaning in meanings.items():
            label = f"{name} ({meaning})" if meaning else name
            question = f"{label}, 1-5, Enter to skip, q to stop"
            typed = click.prompt(
                question, "", value_proc=_checked_rating, show_default=False, err=True
            )
            if typed == _QUIT:
                self.wants_to_quit = True
                return
            if typed:
                self.ratings[name] = int(typed)
        self.remark = click.prompt("Remark", "", show_default=False, err=True).strip()


@click.command(cls=GroupedCommand, examples=["suite rate review"])
@click.argument("path", type=click.Path(path_type=Path))
@options.trials
@click.option("--again", is_flag=True, help="Also show the answers that were rated before.")
@options.place
@options.as_json
@with_call
def rate(call: Call, path: Path, trials: str | None, again: bool) -> None:
    """Rate the last run's answers yourself, shuffled and blind.

    Asks for each of the suite's ratings, from 1 to 5, and a remark. Each answer is saved as you go,
    and `suite analyze` shows the result.
    """
    from agmo_bench.report.formatting import pluralised
    from agmo_bench.report.terminal import printable
    from agmo_bench.suites.grading.judge import format_files
    from agmo_bench.suites.loading import load_suite
    from agmo_bench.suites.store.ratings import save_review, trials_to_rate

    console = call.console
    suite = load_suite(path, console.warn)
    if not suite.ratings:
        raise BenchError(
            "The suite names nothing to rate. "
            "Add a line to suite.md, such as `ratings: [clarity, actionability]`."
        )
    context = call.context(call.flags.where.name or suite.name)
    queue = trials_to_rate(context.place, trials, again, console)

    rated = 0
    for number, trial in enumerate(queue, 1):
        heading = f"\n── {number} of {len(queue)}: {trial.case.name} ──"
        console.print(click.style(heading, bold=True))
        files = format_files(trial.changes)
        texts = {"Prompt": trial.prompt, "Answer": trial.answer, "Files written": files}
        for title, text in texts.items():
            if text.strip():
                console.print(f"{click.style(title, bold=True)}\n{printable(text.strip())}\n")

        questionnaire = _Questionnaire()
        try:
            questionnaire.ask(suite.ratings)
        finally:
            if questionnaire.ratings or questionnaire.remark:
                save_review(trial, questionnaire.ratings, questionnaire.remark, context)
                rated += 1
        if questionnaire.wants_to_quit:
            break

    left = len(queue) - rated
    console.print(
        f"Rated {pluralised(rated, 'answer')}, {left} left. "
        "`agmo-bench suite analyze` shows the ratings."
    )
    console.print_fields(rated=rated, left=left, warnings=console.warnings)
