"""Try each case on answers that take no work, without running a command or a judge."""

from collections.abc import Iterator, Mapping

from agmo_bench.errors import listed
from agmo_bench.report.figures import counted
from agmo_bench.suites.grading import grade, run_checks
from agmo_bench.suites.model import Attempt, Case, Suite, Trial
from agmo_bench.suites.workspace import workspace
from agmo_bench.system.process import FinishedProcess


def _never_run(command: str, variables: Mapping[str, str]) -> FinishedProcess:
    return FinishedProcess(b"", b"", "was not run")


def _passes(suite: Suite, case: Case, answer: str) -> bool:
    trial = Trial(
        case=case.tag,
        variant="",
        number=1,
        question=case.question,
        variant_version="",
        command="",
        prompt=case.prompt,
        token="",
        started="",
        seconds=0,
        stdout=answer,
        stderr="",
        changes=(),
    )
    with workspace(case.files) as folder:
        checks = run_checks(case, Attempt(trial, folder, _never_run, str))
    return grade(suite, case, answer, checks, None).passed


def weak_cases(suite: Suite) -> Iterator[str]:
    """Warn of the cases that an echo or an empty answer passes, by their checks and their key."""
    cases = [case for case in suite.cases if case.key or any(one.weight for one in case.checks)]
    passing = {
        "An echo of the prompt": [one.name for one in cases if _passes(suite, one, one.prompt)],
        "An empty answer": [one.name for one in cases if _passes(suite, one, "")],
    }
    unless = ", unless the judge objects" if suite.judge else ""
    for what, names in passing.items():
        if names:
            yield (
                f"{what} passes {counted(len(names), 'case')}{unless}: {listed(names, 10)}. "
                "Add a check for something that only a real answer has."
            )
