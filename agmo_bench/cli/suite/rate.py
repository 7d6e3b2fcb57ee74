from pathlib import Path

import click

from agmo_bench.cli import options
from agmo_bench.cli.call import Call, with_call
from agmo_bench.cli.grouped import GroupedCommand


def _rating(text: str) -> str:
    if text.strip() not in ("", "q", *"12345"):
        raise click.BadParameter("Type a number from 1 to 5, nothing to skip, or q to stop.")
    return text.strip()


@click.command(cls=GroupedCommand, examples=["suite rate review"])
@click.argument("path", type=click.Path(path_type=Path))
@options.trials
@click.option("--again", is_flag=True, help="Also show the answers that were rated before.")
@options.place
@options.as_json
@with_call
def rate(call: Call, path: Path, trials: str | None, again: bool) -> None:
    """Rate the last run's answers yourself, shuffled and blind.

    Asks for each of the suite's ratings, from 1 to 5, and a remark. Each answer is saved as you go, and `suite analyze`
    shows the result.
    """
    from agmo_bench.errors import BenchError
    from agmo_bench.report.figures import counted
    from agmo_bench.report.terminal import printable
    from agmo_bench.suites.judge import files_written
    from agmo_bench.suites.loading import load_suite
    from agmo_bench.suites.rating import save_ratings, trials_to_rate

    suite = load_suite(path, call.console.warn)
    if not suite.ratings:
        raise BenchError(
            "The suite names nothing to rate. Add a line to suite.md, such as `ratings: "
            "[clarity, actionability]`."
        )
    context = call.context(call.flags.where.name or suite.name)
    waiting = trials_to_rate(context.place, trials, again, call.console)
    rated = 0
    for number, trial in enumerate(waiting, 1):
        call.console.print(
            click.style(f"\n── {number} of {len(waiting)}: {trial.case.name} ──", bold=True)
        )
        for title, text in (
            ("Prompt", trial.prompt),
            ("Answer", trial.answer),
            ("Files written", files_written(trial.changes)),
        ):
            if text.strip():
                call.console.print(f"{click.style(title, bold=True)}\n{printable(text.strip())}\n")
        ratings: dict[str, int] = {}
        remark = ""
        stop = False
        try:
            for name, meaning in suite.ratings.items():
                question = (
                    f"{name} ({meaning})" if meaning else name
                ) + ", 1-5, Enter to skip, q to stop"
                typed = click.prompt(question, "", value_proc=_rating, show_default=False, err=True)
                if stop := typed == "q":
                    break
                ratings |= {name: int(typed)} if typed else {}
            remark = (
                "" if stop else click.prompt("Remark", "", show_default=False, err=True).strip()
            )
        finally:
            if ratings or remark:
                save_ratings(trial, ratings, remark, context)
                rated += 1
        if stop:
            break
    call.console.print(
        f"Rated {counted(rated, 'answer')}, {len(waiting) - rated} left. "
        "`agmo-bench suite analyze` shows the ratings."
    )
    call.console.print_fields(
        rated=rated, left=len(waiting) - rated, warnings=call.console.warnings
    )
