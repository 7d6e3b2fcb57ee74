"""Try each case on answers that take no work, without running a command or a judge."""

from collections.abc import Iterator, Mapping

from agmo_bench.errors import join_names
from agmo_bench.report.formatting import pluralised
from agmo_bench.suites.grading.grade import grade_answer, run_checks
from agmo_bench.suites.model import Case, CheckInput, Suite, Trial
from agmo_bench.suites.workspace import new_workspace
from agmo_bench.system.process import FinishedProcess


def _fail_without_running(command: str, variables: Mapping[str, str]) -> FinishedProcess:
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
    with new_workspace(case.files) as folder:
        checks = run_checks(case, CheckInput(trial, folder, _fail_without_running, mask=str))
    return grade_answer(suite, case, answer, checks, judge=None).passed


def _is_scored_without_judge(case: Case) -> bool:
    return bool(case.key) or any(check.weight for check in case.checks)


def weak_case_warnings(suite: Suite) -> Iterator[str]:
    """Warn of the cases whose checks and answer key let an echo or an empty answer pass."""
    cases = [case for case in suite.cases if _is_scored_without_judge(case)]
    echo_passes = [case.name for case in cases if _passes(suite, case, case.prompt)]
    empty_passes = [case.name for case in cases if _passes(suite, case, "")]
    passed_by = {"An echo of the prompt": echo_passes, "An empty answer": empty_passes}
    caveat = ", unless the judge objects" if suite.judge else ""
    for answer, names in passed_by.items():
        if names:
            yield (
                f"{answer} passes {pluralised(len(names), 'case')}{caveat}: {join_names(names, 10)}. "
                "Add a check for something that only a real answer has."
            )
