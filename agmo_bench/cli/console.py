"""Where reports, warnings and errors go."""

from __future__ import annotations

import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import TYPE_CHECKING

import click

from agmo_bench.errors import BenchError
from agmo_bench.listener import Listener

if TYPE_CHECKING:
    from pathlib import Path

    from agmo_bench.judge.explanation import Explanation
    from agmo_bench.model import Comparison
    from agmo_bench.settings.place import Place


_LOG_EVERY = 15  # seconds
# Reports clean each text that they quote. Should one forget, only our own colours reach the
# terminal.
_UNSTYLED_CONTROL = re.compile(r"(?!\x1b\[(?:[012]|22|3[1-6])m)[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def echo(text: str | bytes, err: bool = False, nl: bool = True, color: bool | None = None) -> None:
    """Print text.

    A reader that has gone, as after `| head`, changes no exit code and loses no run.
    """
    try:
        click.echo(text, err=err, nl=nl, color=color)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


class Console(Listener):
    """Reports go to stdout; the benchmark's output, progress and warnings go to stderr."""

    def __init__(self, as_json: bool = False) -> None:
        super().__init__()
        self.as_json = as_json
        self.quiet = False
        self._unfinished = ""  # what ends the line that the cursor is on
        # The documents of several benchmarks, on their way into one.
        self.held: list[object] | None = None
        self._repeating = False
        self._said: set[str] = set()

    def print(self, text: str, err: bool = False) -> None:
        self._finish_line()
        # NO_COLOR is a convention that click does not follow by itself.
        echo(
            _UNSTYLED_CONTROL.sub("", text),
            err or self.as_json,
            color=False if os.environ.get("NO_COLOR") else None,
        )

    def print_json(self, document: object) -> None:
        import json

        if self.held is not None:
            self.held.append(document)
            return
        self._finish_line()
        echo(json.dumps(document, indent=2))

    def print_fields(self, **fields: object) -> None:
        """Print a command's own small document, where --json asks for one."""
        if self.as_json:
            from agmo_bench.report.json_report import SCHEMA

            self.print_json({"schema": SCHEMA, **fields})

    def _finish_line(self) -> None:
        if self._repeating and sys.stderr.isatty():
            self._unfinished = "\r\x1b[K"
        if self._unfinished:
            self._show(self._unfinished.encode())
            self._unfinished = ""

    def _show(self, data: bytes) -> None:
        with suppress(OSError):  # a closed stderr is no reason to lose the run
            echo(data, err=True, nl=False)

    def _tell(self, label: str, colour: str, message: str) -> None:
        from agmo_bench.report.terminal import printable

        self.print(f"{click.style(label, fg=colour, bold=True)} {printable(message)}", err=True)

    def warn(self, *messages: str) -> None:
        for message in messages:
            if message not in self.warnings:
                self.warnings.append(message)
                self._tell("Warning:", "yellow", message)

    def error(self, message: str) -> None:
        self._tell("Error:", "red", message)

    def result(self, line: str) -> None:
        from agmo_bench.report.terminal import printable

        super().result(line)
        self.print(printable(line))

    def say(self, message: str) -> None:
        from agmo_bench.report.terminal import printable

        if message not in self._said:
            self._said.add(message)
            self.print(printable(message), err=True)

    @contextmanager
    def progress(
        self, label: str, total: int, seconds_left: Callable[[], float] = lambda: math.inf
    ) -> Iterator[Callable[[str], None]]:
        """The bar takes the place of the commands' live output."""
        from agmo_bench.report.figures import duration

        self._finish_line()
        self._repeating = True
        started = time.monotonic()
        steps = count(1)
        try:
            with (
                self._bar(label, total) if sys.stderr.isatty() else self._log(label, total) as show
            ):

                def advance(state: str) -> None:
                    done = next(steps)
                    left = min((time.monotonic() - started) / done * (total - done), seconds_left())
                    show(done, ", ".join(filter(None, (state, f"at most {duration(left)} left"))))

                yield advance
        finally:
            self._repeating = False

    @contextmanager
    def _bar(self, label: str, total: int) -> Iterator[Callable[[int, str], None]]:
        with click.progressbar(
            map(str, range(total)),
            length=total,
            label=label,
            show_pos=True,
            show_eta=False,
            item_show_func=lambda words: words,
            file=sys.stderr,
        ) as bar:
            yield lambda _, words: bar.update(1, words)

    @contextmanager
    def _log(self, label: str, total: int) -> Iterator[Callable[[int, str], None]]:
        """Show progress as a line now and then, since a CI log cannot show a bar."""
        told = time.monotonic()

        def show(done: int, words: str) -> None:
            nonlocal told
            if time.monotonic() - told > _LOG_EVERY:
                told = time.monotonic()
                self._show(f"{label} {done}/{total}: {words}\n".encode())

        yield show

    def saved(self, note: Path | None, open_it: bool = False) -> None:
        from urllib.parse import quote

        if not note:
            return
        path = str(note)
        if open_it or "WSL_DISTRO_NAME" in os.environ:  # any other run is spared the import
            from agmo_bench.system import desktop

            path = desktop.desktop_path(note)
        link = f"obsidian://open?path={quote(path, safe='', errors='surrogateescape')}"
        self.print(f"\nSaved {note}\n{link}")
        if open_it:
            try:
                desktop.open_link(link)
            except BenchError as error:
                self.warn(f"Obsidian could not be opened: {error}. Use the link above.")

    def output(self, chunk: bytes) -> None:
        if not (self.quiet or self._repeating):
            self._show(chunk)
            self._unfinished = "\n" if chunk.endswith(b"\n") else "\n\n"

    def tick(self, elapsed: float) -> None:
        if self.quiet and not self._repeating and sys.stderr.isatty():
            self._show(f"\rRunning for {elapsed:.1f} s".encode())
            self._unfinished = "\r\x1b[K"

    def explained(self, explanation: Explanation, open_it: bool = False) -> None:
        from agmo_bench.report.explanation import causes
        from agmo_bench.report.terminal import section_text

        self.print(f"\n{section_text(causes(explanation))}")
        self.saved(explanation.note, open_it)

    def report(
        self, comparison: Comparison, place: Place, vault: str | None, **more_fields: object
    ) -> None:
        self.warn(*comparison.warnings)
        if self.as_json:
            from agmo_bench.report.json_report import comparison_document

            self.print_json(
                comparison_document(comparison, place, comparison.run.path, self.warnings)
                | more_fields
            )
        else:
            from agmo_bench.report.report import comparison_report
            from agmo_bench.report.terminal import report_text

            self.print(
                report_text(
                    comparison_report(place.title, comparison, name=place.name, vault=vault)
                )
            )
        if comparison.error:
            self.error(str(comparison.error))
