"""Print reports, warnings, errors and progress.

What only --json, --explain or --open needs is imported where it is used, so that a plain run starts
quickly.
"""

import json
import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from agmo_bench.errors import BenchError
from agmo_bench.listener import Listener
from agmo_bench.model import Comparison
from agmo_bench.report.comparison import comparison_report
from agmo_bench.report.formatting import format_duration
from agmo_bench.report.terminal import printable, report_text, section_text
from agmo_bench.settings.place import Place

if TYPE_CHECKING:
    from agmo_bench.judge.explanation import Explanation

_PROGRESS_LOG_INTERVAL = 15  # seconds
_ERASE_LINE = "\r\x1b[K"
# Any control character, except in the escape sequences of our own colours. Reports clean each text
# that they quote, and this catches one that they miss.
_FOREIGN_CONTROL = re.compile(r"(?!\x1b\[(?:[012]|22|3[1-6])m)[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_ShowProgress = Callable[[int, str], None]  # takes the number of steps done, and a status


def is_interactive() -> bool:
    """Whether there is a terminal to ask the user on."""
    return bool(sys.stdin and sys.stdin.isatty())


def echo(text: str | bytes, err: bool = False, nl: bool = True, color: bool | None = None) -> None:
    """Print as `click.echo` does, but discard the output once its reader has gone.

    So `| head` neither changes the exit code nor loses the run.
    """
    try:
        click.echo(text, err=err, nl=nl, color=color)
    except BrokenPipeError:
        stream = sys.stderr if err else sys.stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write_stderr(data: bytes) -> None:
    with suppress(OSError):  # a closed stderr is no reason to lose the run
        echo(data, err=True, nl=False)


@contextmanager
def _progress_bar(label: str, total: int) -> Iterator[_ShowProgress]:
    """Show progress as a bar, on a terminal."""
    with click.progressbar(
        map(str, range(total)),  # never iterated; it gives the statuses their type
        length=total,
        label=label,
        show_pos=True,
        show_eta=False,
        item_show_func=lambda status: status,
        file=sys.stderr,
    ) as bar:
        yield lambda _, status: bar.update(1, status)


@contextmanager
def _progress_log(label: str, total: int) -> Iterator[_ShowProgress]:
    """Show progress as an occasional line, since a CI log cannot show a bar."""
    last_shown = time.monotonic()

    def show(done: int, status: str) -> None:
        nonlocal last_shown
        if time.monotonic() - last_shown > _PROGRESS_LOG_INTERVAL:
            last_shown = time.monotonic()
            _write_stderr(f"{label} {done}/{total}: {status}\n".encode())

    yield show


class Console(Listener):
    """Prints reports to stdout, and the benchmark's output, progress and warnings to stderr.

    With --json, stdout gets only the JSON document, and all text goes to stderr.
    """

    def __init__(self, as_json: bool = False) -> None:
        super().__init__()
        self.as_json = as_json
        self.quiet = False
        self._line_ending = ""  # what must be written to end the line that the cursor is on
        self._collected_json: list[object] | None = None
        self._is_showing_progress = False
        self._shown_messages: set[str] = set()

    def print(self, text: str, err: bool = False) -> None:
        """Print text on a line of its own."""
        self._finish_line()
        # NO_COLOR is a convention that click does not follow by itself.
        color = False if os.environ.get("NO_COLOR") else None
        echo(_FOREIGN_CONTROL.sub("", text), err=err or self.as_json, color=color)

    def print_heading(self, name: str) -> None:
        """Start the part of the output that is about one of several benchmarks."""
        self.warnings = []
        self.print(click.style(f"── {name} ──", bold=True))

    def print_json(self, document: object) -> None:
        """Print a JSON document to stdout, unless documents are being collected."""
        if self._collected_json is not None:
            self._collected_json.append(document)
            return
        self._finish_line()
        echo(json.dumps(document, indent=2))

    def print_fields(self, **fields: object) -> None:
        """With --json, print a document that has these fields and the schema's version."""
        if self.as_json:
            from agmo_bench.report.json_report import SCHEMA

            self.print_json({"schema": SCHEMA, **fields})

    @contextmanager
    def collecting_json(self) -> Iterator[list[object]]:
        """Collect JSON documents instead of printing them, so that they can become parts of one."""
        self._collected_json = []
        try:
            yield self._collected_json
        finally:
            self._collected_json = None

    def _finish_line(self) -> None:
        if self._is_showing_progress and sys.stderr.isatty():
            self._line_ending = _ERASE_LINE
        if self._line_ending:
            _write_stderr(self._line_ending.encode())
            self._line_ending = ""

    def _print_labelled(self, label: str, colour: str, message: str) -> None:
        self.print(f"{click.style(label, fg=colour, bold=True)} {printable(message)}", err=True)

    def warn(self, *messages: str) -> None:
        """Print and record each warning that is not recorded yet."""
        for message in messages:
            if message not in self.warnings:
                self.warnings.append(message)
                self._print_labelled("Warning:", "yellow", message)

    def error(self, message: str) -> None:
        """Print an error to stderr."""
        self._print_labelled("Error:", "red", message)

    def result(self, line: str) -> None:
        """Print and record one line of a result."""
        super().result(line)
        self.print(printable(line))

    def say(self, message: str) -> None:
        """Print a message to stderr, unless it was printed before."""
        if message not in self._shown_messages:
            self._shown_messages.add(message)
            self.print(printable(message), err=True)

    def output(self, chunk: bytes) -> None:
        """Pass the benchmark's live output on to stderr."""
        if not self.quiet and not self._is_showing_progress:
            _write_stderr(chunk)
            self._line_ending = "\n" if chunk.endswith(b"\n") else "\n\n"

    def tick(self, elapsed: float) -> None:
        """Show a clock on the terminal while a benchmark's output is hidden."""
        if self.quiet and not self._is_showing_progress and sys.stderr.isatty():
            _write_stderr(f"\rRunning for {elapsed:.1f} s".encode())
            self._line_ending = _ERASE_LINE

    @contextmanager
    def progress(
        self, label: str, total: int, seconds_left: Callable[[], float] = lambda: math.inf
    ) -> Iterator[Callable[[str], None]]:
        """Show progress through `total` steps, instead of the commands' live output."""
        self._finish_line()
        self._is_showing_progress = True
        display = _progress_bar if sys.stderr.isatty() else _progress_log
        started = time.monotonic()
        steps = count(1)
        try:
            with display(label, total) as show:

                def advance(state: str) -> None:
                    done = next(steps)
                    seconds_per_step = (time.monotonic() - started) / done
                    remaining = min(seconds_per_step * (total - done), seconds_left())
                    estimate = f"at most {format_duration(remaining)} left"
                    show(done, f"{state}, {estimate}" if state else estimate)

                yield advance
        finally:
            self._is_showing_progress = False

    def saved(self, note: Path | None, open_it: bool = False) -> None:
        """Print the path of a note, if one was saved, and a link that opens it in Obsidian."""
        if not note:
            return
        path = str(note)
        if open_it or "WSL_DISTRO_NAME" in os.environ:
            from agmo_bench.system import desktop

            path = desktop.desktop_path(note)
        link = f"obsidian://open?path={quote(path, safe='', errors='surrogateescape')}"
        self.print(f"\nSaved {note}\n{link}")
        if open_it:
            try:
                desktop.open_link(link)
            except BenchError as error:
                self.warn(f"Obsidian could not be opened: {error}. Use the link above.")

    def print_explanation(self, explanation: "Explanation", open_it: bool = False) -> None:
        """Print the functions that got slower, and where their note was saved."""
        from agmo_bench.report.explanation import causes_section

        self.print(f"\n{section_text(causes_section(explanation))}")
        self.saved(explanation.note, open_it)

    def report(
        self, comparison: Comparison, place: Place, vault_flag: str | None, **extra_json: object
    ) -> None:
        """Print a comparison with its warnings. Suggested commands repeat `vault_flag`."""
        self.warn(*comparison.warnings)
        if self.as_json:
            from agmo_bench.report.json_report import comparison_document

            document = comparison_document(comparison, place, comparison.run.path, self.warnings)
            self.print_json(document | extra_json)
        else:
            report = comparison_report(place.title, comparison, name=place.name, vault=vault_flag)
            self.print(report_text(report))
        if comparison.error:
            self.error(str(comparison.error))
