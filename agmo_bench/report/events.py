"""An event in words: what moved, what besides the code changed, and how to find the commit."""

import shlex

from agmo_bench.errors import join_names
from agmo_bench.history.events import Event, MetricStep
from agmo_bench.model import Run
from agmo_bench.report.forge import event_commits
from agmo_bench.report.formatting import format_percent
from agmo_bench.report.run_labels import short_subject

_MIN_FOLD = 10  # from this ratio up, a rise is given as a multiple
_HEADLINE_STEPS = 3


def _describe_step(metric_step: MetricStep) -> str:
    name = metric_step.name
    step = metric_step.step
    if step.before > 0 and step.after >= _MIN_FOLD * step.before:
        return f"{name} rose {step.after / step.before:.0f}-fold"
    verb = "rose" if step.after > step.before else "fell"
    size = "from 0" if step.delta is None else format_percent(step.delta, signed=False)
    return f"{name} {verb} {size}"


def describe_steps(event: Event, max_steps: int = _HEADLINE_STEPS) -> str:
    """List an event's steps, such as "load rose 20.0%, size fell 5.0% and 2 more"."""
    return join_names([_describe_step(step) for step in event.steps], max_steps)


def warning_mark(event: Event) -> str:
    """Return the mark in front of an event that made something worse."""
    return "⚠ " if event.steps[0].is_worse else ""


def other_causes(event: Event) -> list[str]:
    """List the reasons why the code may not be to blame."""
    before = event.before
    after = event.after
    causes = []
    if changed_machine(before, after):
        causes.append("on another machine")
    old_interpreter = before.about.interpreter
    new_interpreter = after.about.interpreter
    if old_interpreter and new_interpreter and old_interpreter != new_interpreter:
        causes.append(f"with {new_interpreter} in place of {old_interpreter}")
    old_script = before.about.script
    new_script = after.about.script
    if old_script and new_script and old_script != new_script:
        script_name, _, _digest = new_script.rpartition(" ")
        causes.append(f"where the script {script_name} changed")
    if before.backfilled != after.backfilled:
        causes.append("between a backfilled run and an ordinary one")
    is_same_commit = after.commit and after.commit == before.commit
    if is_same_commit and not before.dirty and not after.dirty:
        causes.append("with no change to the code")
    return causes


def event_details(event: Event) -> list[str]:
    """Return the phrases that follow an event's commits: its other causes, and the last subject."""
    details = other_causes(event)
    subject = short_subject(event.after)
    if subject and event.after.commit != event.before.commit:
        details.append(f"ending in “{subject}”")
    return details


def changed_machine(before: Run, after: Run) -> bool:
    """Return whether two runs were made on different machines.

    The CPU decides where it is known, since CI gives each job a new host name.
    """
    if before.cpu and after.cpu:
        return before.cpu != after.cpu
    return bool(before.host and after.host and before.host != after.host)


def bisect_command(event: Event, name: str | None) -> str | None:
    """Write the bisect command for an event that made something worse between two commits."""
    worst = event.steps[0]
    commits = event_commits(event)
    if not worst.is_worse or not commits:
        return None
    good, bad = commits
    words = ["agmo-bench", "bisect"]
    if event.after.command:
        words.append(event.after.command)
    words += ["--good", good, "--bad", bad, "--only", worst.name]
    if name:
        words += ["--name", name]
    size = abs(worst.step.delta or 100)
    if size < 20:  # the default threshold could pass a step that is barely larger
        words += ["--threshold", f"{size / 2:.0f}"]
    return shlex.join(words)
