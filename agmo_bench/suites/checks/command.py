"""The `run` check: a shell command that grades the trial."""

import re

from agmo_bench.extract.screen import screen_tail
from agmo_bench.shell import commands_in
from agmo_bench.suites.checks.common import CaseFiles
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.model import CheckFunction, CheckInput, PartialCredit

_SCORE = re.compile(r"(?i)(?:score[ :=]+)?(0|0?\.\d+(?:e-\d+)?|1(?:\.0*)?)")


def run(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that a command succeeds. A score below 1 on its last line gives partial credit."""
    command, variables = field.command()

    def check(work: CheckInput) -> str | PartialCredit | None:
        finished = work.run(work.trial.insert_token(command), variables)
        if finished.failure:
            reason = f"it {finished.failure}"
            line = _last_line(finished.stderr or finished.stdout, work)
            return f"{reason}: {line}" if line else reason
        score = _SCORE.fullmatch(_last_line(finished.stdout, work).strip())
        if score and float(score[1]) < 1 and not _ends_in_grep(command):
            return PartialCredit(float(score[1]))
        return None

    return check


def _last_line(output: bytes, work: CheckInput) -> str:
    lines = screen_tail(output, work.mask, 200).strip().splitlines()
    return lines[-1] if lines else ""


def _ends_in_grep(command: str) -> bool:
    """Return whether the last program is grep. A `0` from grep is a matching line, not a score."""
    commands = commands_in(command)
    if not commands or not commands[-1]:
        return False
    program = commands[-1][0]
    return program.text.endswith(("grep", "rg"))
