"""One trial: its note, and its line of progress."""

import textwrap

from agmo_bench.render.escape import fenced, inline
from agmo_bench.render.note import BENCH_FORMAT
from agmo_bench.render.output import abridged, output_blocks
from agmo_bench.render.properties import Value, frontmatter_block
from agmo_bench.render.slots import Slot
from agmo_bench.render.templates import fill
from agmo_bench.suites.judge import files_written
from agmo_bench.suites.model import Trial
from agmo_bench.suites.reports.layout import Section, brief, dollars, plain_figure, seconds, share

_MOST_SHOWN = 50_000
_GRADE_COLUMNS = ("Graded on", "Result", "Reason")
_CALLOUTS = {"passed": "success", "failed": "danger", "error": "failure", "ungraded": "warning"}


def _trouble(trial: Trial) -> str:
    if not trial.error:
        return brief(trial.why_ungraded, 300)
    last = trial.stderr.strip().splitlines()[-1:]
    return brief(": ".join([f"the command {trial.error}", *last]), 300)


def why_not_graded(trial: Trial) -> str:
    advice = " It runs in a workspace of its own, so write {suite}/ or an absolute path." * (
        "code 127" in (trial.error or "")
    )
    return f"on {trial.case.name}, {_trouble(trial).rstrip('.')}.{advice}"


def evidence(trial: Trial) -> list[tuple[str, str, str]]:
    """What it was graded on, the result, and the reason."""
    if (grade := trial.grade) is None:
        return []
    return [
        *(
            (
                brief(c.label) + " (required)" * c.required,
                "failed" if c.objection else "passed",
                brief(c.objection or ""),
            )
            for c in grade.checks
        ),
        *((f"key: {id}", "found" if id in grade.matched else "missed", "") for id in (*grade.matched, *grade.missed)),
        *((f"judge: {name}", f"{plain_figure(score)} of 100", "") for name, score in grade.criteria.items()),
        *((f"rating: {name}", f"{plain_figure(score)} of 5", "") for name, score in grade.ratings.items()),
        *([("false positives", str(grade.false_positives), "")] if grade.false_positives is not None else []),
        *([("judge's remarks", "", brief(grade.remarks, 2000))] if grade.remarks else []),
    ]


def evidence_lines(trial: Trial) -> list[str]:
    return [f"{what}: {', '.join(filter(None, rest))}" for what, *rest in evidence(trial)] or [_trouble(trial)]


def progress_line(trial: Trial, done: int, total: int, spent: float, verbose: bool) -> str:
    result = f"{trial.outcome}, {share(trial.grade.score)}" if trial.grade else f"{trial.outcome} ({_trouble(trial)})"
    cost = f", {dollars(spent)} so far" if spent else ""
    line = f"[{done}/{total}] {trial.variant} on {trial.case.name} #{trial.number}: {result}, {seconds(trial.seconds)}{cost}"
    if not verbose:
        return line
    answer = textwrap.indent(abridged(trial.answer, 4000).strip(), "  | ", lambda _: True)
    return "\n".join(filter(None, [line, answer, *(f"  {found}" for found in evidence_lines(trial))]))


def blank_trial_note(trial: Trial) -> str:
    def block(name: str, text: str) -> str:
        return fenced(f"[{name}]", abridged(text, _MOST_SHOWN)) if text.strip() else ""

    shown_as_answer = not trial.transcript and len(trial.stdout) * 4 <= _MOST_SHOWN
    streams = {"stdout": "" if shown_as_answer else trial.stdout, "stderr": trial.stderr}
    blocks, is_whole = output_blocks(streams)
    properties: dict[str, Value] = {
        "type": "benchmark-trial",
        "bench_format": BENCH_FORMAT,
        "bench_started": trial.started,
    }
    return frontmatter_block(properties) + fill(
        "trial.md",
        title=inline(f"{trial.variant} on {trial.case.name}, trial {trial.number}"),
        command=fenced(f"$ {trial.command}"),
        prompt=block("prompt", trial.prompt),
        answer=block("answer", trial.answer),
        files=block("files", files_written(trial.changes, _MOST_SHOWN)),
        raw_output=blocks + "\n\nThe .json file beside this note holds all of it." * (not is_whole)
        if any(streams.values())
        else "",
    )


def grade_slots(trial: Trial) -> list[Slot]:
    title = (
        f"{trial.outcome.capitalize()} with {share(trial.grade.score)}" if trial.grade else trial.outcome.capitalize()
    )
    callout = f"> [!{_CALLOUTS[trial.outcome]}] {title}" + ("" if trial.grade else f"\n> ⚠ {inline(_trouble(trial))}")
    return [
        Slot(None, callout, r"> ?(?:\[!\w+\] (?:Passed with|Failed with|Error$|Ungraded$)|⚠ )"),
        Slot("Grade", Section(_GRADE_COLUMNS, evidence(trial)).markdown(), columns=_GRADE_COLUMNS, before=("Command",)),
    ]


def grade_properties(trial: Trial) -> dict[str, Value]:
    return {"bench_outcome": trial.outcome}
