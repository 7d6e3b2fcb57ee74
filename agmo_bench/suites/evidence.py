"""What is said of one trial: what it was graded on, for its note and its line of progress."""

import textwrap

from agmo_bench.report.abridge import abridged
from agmo_bench.report.figures import brief, dollars, plain_figure, seconds, share
from agmo_bench.report.sections import Callout, Tone, fitted
from agmo_bench.report.slots import PropertyValue, Slot
from agmo_bench.suites.judge import files_written
from agmo_bench.suites.model import Outcome, Trial
from agmo_bench.suites.trial_note import MOST_SHOWN, TrialNote, blank_trial_note, grade_slots
from agmo_bench.system.process import NOT_FOUND

_GRADE_COLUMNS = ("Graded on", "Result", "Reason")
_TONES: dict[Outcome, Tone] = {
    "passed": "success",
    "failed": "danger",
    "error": "failure",
    "ungraded": "warning",
}


def trouble(trial: Trial) -> str:
    if not trial.error:
        return brief(trial.why_ungraded, 300)
    last = trial.stderr.strip().splitlines()[-1:]
    return brief(": ".join([f"the command {trial.error}", *last]), 300)


def why_not_graded(trial: Trial) -> str:
    was_not_found = (trial.failure or "").endswith(NOT_FOUND)
    advice = (
        " It runs in a workspace of its own, so write {suite}/ or an absolute path."
        if was_not_found
        else ""
    )
    return f"on {trial.case.name}, {trouble(trial).rstrip('.')}.{advice}"


def evidence(trial: Trial) -> list[tuple[str, str, str]]:
    """What it was graded on, the result, and the reason."""
    if (grade := trial.grade) is None:
        return []
    return [
        *(
            (
                f"{brief(c.label)} (required)" if c.required else brief(c.label),
                "failed" if c.objection else "passed",
                brief(c.objection or ""),
            )
            for c in grade.checks
        ),
        *(
            (f"key: {id}", "found" if id in grade.matched else "missed", "")
            for id in (*grade.matched, *grade.missed)
        ),
        *(
            (f"judge: {name}", f"{plain_figure(score)} of 100", "")
            for name, score in grade.criteria.items()
        ),
        *(
            (f"rating: {name}", f"{plain_figure(score)} of 5", "")
            for name, score in grade.ratings.items()
        ),
        *(
            [("false positives", str(grade.false_positives), "")]
            if grade.false_positives is not None
            else []
        ),
        *([("judge's remarks", "", brief(grade.remarks, 2000))] if grade.remarks else []),
    ]


def evidence_lines(trial: Trial) -> list[str]:
    return [f"{what}: {', '.join(filter(None, rest))}" for what, *rest in evidence(trial)] or [
        trouble(trial)
    ]


def progress_line(trial: Trial, done: int, total: int, spent: float, verbose: bool) -> str:
    result = (
        f"{trial.outcome}, {share(trial.grade.score)}"
        if trial.grade
        else f"{trial.outcome} ({trouble(trial)})"
    )
    cost = f", {dollars(spent)} so far" if spent else ""
    line = f"[{done}/{total}] {trial.variant} on {trial.case.name} #{trial.number}: {result}, {seconds(trial.seconds)}{cost}"
    if not verbose:
        return line
    answer = textwrap.indent(abridged(trial.answer, 4000).strip(), "  | ", lambda _: True)
    return "\n".join(
        filter(None, [line, answer, *(f"  {found}" for found in evidence_lines(trial))])
    )


def trial_note(trial: Trial) -> str:
    """Write a trial's note, without its grade."""
    is_shown_as_answer = not trial.transcript and len(trial.stdout) * 4 <= MOST_SHOWN
    note = TrialNote(
        title=f"{trial.variant} on {trial.case.name}, trial {trial.number}",
        started=trial.started,
        command=trial.command,
        prompt=trial.prompt,
        answer=trial.answer,
        files=files_written(trial.changes, MOST_SHOWN),
        streams={"stdout": "" if is_shown_as_answer else trial.stdout, "stderr": trial.stderr},
    )
    return blank_trial_note(note)


def trial_slots(trial: Trial) -> list[Slot]:
    tone = _TONES[trial.outcome]
    word = trial.outcome.capitalize()
    title = f"{word} with {share(trial.grade.score)}" if trial.grade else word
    outcome = Callout(tone, title, warnings=[] if trial.grade else [trouble(trial)])
    return grade_slots(outcome, fitted(_GRADE_COLUMNS, evidence(trial)))


def grade_properties(trial: Trial) -> dict[str, PropertyValue]:
    return {"bench_outcome": trial.outcome}
