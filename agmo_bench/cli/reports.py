"""Write the files that CI reads: --junit, --markdown and GitHub's step summary.

However a call ends, they must not be left with the report of an earlier call.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from agmo_bench.errors import BenchError, describe_error
from agmo_bench.model import Comparison
from agmo_bench.report.comparison import Report, comparison_report, failure_report
from agmo_bench.report.sections import Section
from agmo_bench.settings.options import Options
from agmo_bench.settings.place import Place

_UNFINISHED = "agmo-bench was stopped before it had a verdict."


class _Destination(NamedTuple):
    """One file to write."""

    kind: Literal["junit", "markdown", "summary"]
    path: Path


@dataclass
class _Entry:
    """What is known so far about one benchmark of the call."""

    options: Options
    title: str
    result: Comparison | Report | str | None = None  # a string says why it failed
    causes: Section | None = None  # from --explain

    @property
    def destinations(self) -> list[_Destination]:
        """The files that its options ask for."""
        output = self.options.output
        destinations = []
        if output.junit:
            destinations.append(_Destination("junit", Path(output.junit)))
        if output.markdown:
            destinations.append(_Destination("markdown", Path(output.markdown)))
        return destinations

    def report(self) -> Report:
        """Build its report. Without a result, that says that it did not finish."""
        if isinstance(self.result, Report):
            return self.result
        if isinstance(self.result, Comparison):
            is_strict = self.options.gate.strict
            report = comparison_report(self.title, self.result, is_strict, self.options.where.name)
            return report._replace(causes=self.causes)
        return failure_report(self.title, self.result or _UNFINISHED)


def check_destination(option: str, path: Path, place: Place) -> None:
    """Raise an error if a file cannot be written, or lies among the project's notes."""
    if path.resolve().is_relative_to(place.vault / place.project / "benchmarks"):
        raise BenchError(
            f"{option} {path} is among the project's notes, and could replace one. "
            "Choose another path."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("a").close()


def _has_frontmatter(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"---" in file.read(6)  # it may follow a byte order mark


class Reports:
    """The report files of one call.

    Several benchmarks may share a file, so each file is written whole, from all that is known.
    """

    def __init__(self, fallback_options: Callable[[], Sequence[Options]]) -> None:
        """`fallback_options` is called if the call fails before any benchmark is expected."""
        self._fallback_options = fallback_options
        self._entries: dict[str | None, _Entry] = {}  # by the benchmark's name
        self._running: _Entry | None = None
        self._passed_check: dict[Path, bool] = {}  # of the paths given to `check_destination`

    def expect(self, options: Options) -> None:
        """Add a benchmark to the reports, as one that has not finished."""
        self._entries[options.where.name] = _Entry(options, options.where.name or "agmo-bench")

    def begin(self, options: Options, place: Place) -> None:
        """Check and write a benchmark's files before the slow work, which `kill -9` may end."""
        entry = _Entry(options, place.title)
        self._entries[options.where.name] = entry
        self._running = entry
        for destination in entry.destinations:
            self._passed_check[destination.path] = False  # it stays so if the check raises
            check_destination(f"--{destination.kind}", destination.path, place)
            self._passed_check[destination.path] = True
            self._write(destination)

    def add_causes(self, options: Options, causes: Section) -> None:
        """Add what --explain found to a benchmark's report."""
        self._entries[options.where.name].causes = causes

    def conclude(self, options: Options, result: Comparison | Report) -> None:
        """Record a benchmark's result."""
        self._entries[options.where.name].result = result
        self._running = None

    def fail(self, message: str) -> None:
        """Record the failure of the running benchmark, or else of all that have no result."""
        if self._running:
            self._running.result = message
            self._running = None
            return
        if not self._entries:
            for options in self._fallback_options():
                self.expect(options)
        for entry in self._entries.values():
            if entry.result is None:
                entry.result = message

    def finish(self) -> list[str]:
        """Write every file, and return an error message for each one that could not be written."""
        destinations = []
        for entry in self._entries.values():
            destinations += entry.destinations
        summary_path = os.environ.get("GITHUB_STEP_SUMMARY")
        if self._entries and summary_path:
            destinations.append(_Destination("summary", Path(summary_path)))

        errors = []
        for destination in dict.fromkeys(destinations):
            try:
                if self._may_write(destination):
                    self._write(destination)
            except OSError as error:
                errors.append(describe_error(error))
        return errors

    def _may_write(self, destination: _Destination) -> bool:
        if destination.path in self._passed_check:
            return self._passed_check[destination.path]
        # The call failed before its vault was known, so any file with frontmatter may be a note.
        return destination.kind == "summary" or not _has_frontmatter(destination.path)

    def _write(self, destination: _Destination) -> None:
        from agmo_bench.report.ci import junit_report, markdown_report  # not for a plain run

        kind, path = destination
        reports = [
            entry.report()
            for entry in self._entries.values()
            if kind == "summary" or destination in entry.destinations
        ]
        text = junit_report(reports) if kind == "junit" else markdown_report(reports)
        mode = "w"
        if kind == "summary":  # other commands write to it too
            mode = "a"
            text = "\n" + text
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8", errors="replace") as file:
            file.write(text)
