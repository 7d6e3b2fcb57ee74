"""The files that CI reads. However a call ends, they never hold the report of an earlier one."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from agmo_bench.errors import BenchError, describe

if TYPE_CHECKING:
    from agmo_bench.model import Comparison
    from agmo_bench.report.report import Report
    from agmo_bench.report.sections import Section
    from agmo_bench.settings.options import Options
    from agmo_bench.settings.place import Place

_UNFINISHED = "agmo-bench was stopped before it had a verdict."


class _Destination(NamedTuple):
    kind: Literal["junit", "markdown", "summary"]
    path: Path


class _Expected(NamedTuple):
    options: Options
    title: str
    outcome: Comparison | Report | str | None = None  # or why there is no comparison
    causes: Section | None = None


def check_destination(option: str, path: Path, place: Place) -> None:
    if path.resolve().is_relative_to(place.vault / place.project / "benchmarks"):
        raise BenchError(
            f"{option} {path} is among the project's notes, and could replace one. "
            "Choose another path."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("a").close()


def _files(options: Options) -> list[_Destination]:
    junit = options.output.junit
    markdown = options.output.markdown
    files = [_Destination("junit", Path(junit))] if junit else []
    return [*files, _Destination("markdown", Path(markdown))] if markdown else files


def _is_a_note(path: Path) -> bool:
    """Whether a file has frontmatter.

    Where a call fails before its vault is known, a file with frontmatter is not ours to replace.
    """
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"---" in file.read(6)


def _report(expected: _Expected) -> Report:
    from agmo_bench.report.report import Report, comparison_report, failure_report

    options, title, outcome, causes = expected
    if isinstance(outcome, str | None):
        return failure_report(title, outcome or _UNFINISHED)
    if isinstance(outcome, Report):
        return outcome
    return comparison_report(title, outcome, options.gate.strict, options.where.name)._replace(
        causes=causes
    )


class Reports:
    """Several benchmarks may share a file, so each file is written whole, from all that is known so
    far.
    """

    def __init__(self, early: Callable[[], Sequence[Options]]) -> None:
        """`early` is asked where a call fails before it knows its benchmarks."""
        self._early = early
        self._expected: dict[str | None, _Expected] = {}
        self._current: list[str | None] = []
        self._checked: set[Path] = set()
        self._refused: set[Path] = set()

    def expect(self, options: Options) -> None:
        self._expected[options.where.name] = _Expected(options, options.where.name or "agmo-bench")

    def begin(self, options: Options, place: Place) -> None:
        """Checks the destinations before the slow work, which `kill -9` may end."""
        self._expected[options.where.name] = _Expected(options, place.title)
        self._current = [options.where.name]
        for kind, path in _files(options):
            self._refused.add(path)
            check_destination(f"--{kind}", path, place)
            self._refused.remove(path)
            self._checked.add(path)
            self._write(_Destination(kind, path))

    def add_causes(self, options: Options, causes: Section) -> None:
        self._expected[options.where.name] = self._expected[options.where.name]._replace(
            causes=causes
        )

    def conclude(self, options: Options, outcome: Comparison | Report) -> None:
        name = options.where.name
        self._expected[name] = self._expected[name]._replace(outcome=outcome)
        self._current = []

    def fail(self, message: str) -> None:
        """Record the failure of the benchmark under way, or else of all that have not run."""
        for options in () if self._expected else self._early():
            self.expect(options)
        for name in self._current or [
            name for name, one in self._expected.items() if one.outcome is None
        ]:
            self._expected[name] = self._expected[name]._replace(outcome=message)
        self._current = []

    def finish(self) -> list[str]:
        """Returns why a file could not be written."""
        destinations = [file for one in self._expected.values() for file in _files(one.options)]
        if self._expected and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
            destinations.append(_Destination("summary", Path(summary)))
        problems = []
        for destination in dict.fromkeys(destinations):
            try:
                if self._may_write(destination):
                    self._write(destination)
            except OSError as error:
                problems.append(describe(error))
        return problems

    def _may_write(self, destination: _Destination) -> bool:
        kind, path = destination
        if path in self._refused:
            return False
        return kind == "summary" or path in self._checked or not _is_a_note(path)

    def _write(self, destination: _Destination) -> None:
        from agmo_bench.report.ci import junit_report, markdown_report

        kind, path = destination
        reports = [
            _report(one)
            for one in self._expected.values()
            if kind == "summary" or destination in _files(one.options)
        ]
        text = junit_report(reports) if kind == "junit" else markdown_report(reports)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(
            "a" if kind == "summary" else "w", encoding="utf-8", errors="replace"
        ) as file:
            file.write(f"\n{text}" if kind == "summary" else text)
