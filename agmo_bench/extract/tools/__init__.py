"""What a shape cannot know about one tool: an unprinted unit, a 1024-based MB, which column is the headline.

A tool is recognised by its output, never by the command. Its module has `read(page)`, `read_document(document)` or
both, and is loaded only when one of its markers occurs in the output.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agmo_bench.extract.page import Page, Reading
    from agmo_bench.extract.shapes.documents import Document


class Tool(NamedTuple):
    name: str
    markers: tuple[str, ...]

    def _call(self, function: str, argument: object) -> "Iterable[Reading]":
        reader = getattr(import_module(f"{__name__}.{self.name.replace('-', '_')}"), function, None)
        return reader(argument) if reader else ()

    def read(self, page: "Page") -> "Iterable[Reading]":
        return self._call("read", page)

    def read_document(self, document: "Document") -> "Iterable[Reading]":
        return self._call("read_document", document)


TOOLS = (
    Tool("go", ("Benchmark",)),
    Tool("hyperfine", ("Time (mean", "Time (abs", '"exit_codes"', '"times"')),
    Tool("pytest-benchmark", ("Name (time in ", '"fullname"')),
)
