"""Find the function that a line of source code belongs to.

An anonymous function counts as part of the function around it.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

_TOP_LEVEL = "(top level)"
_ANONYMOUS = re.compile(r"<\w+>|")  # Python's <lambda> and <genexpr>, and JavaScript's empty name
_RUST_CLOSURE = re.compile(r"(?:::\{\{closure\}\}|::\{closure#\d+\})+$")
# A line that belongs to a block although it is indented no deeper than the block's header.
_CONTINUATION = re.compile(r"\s*(?:$|[{)#]|where\b|//|\w+:$)")
_CLASS = re.compile(r"\bclass\s+([\w$]+)")
_JAVASCRIPT_HEADER = re.compile(
    r"function\W+([\w$]+)\s*\("  # a declaration
    r"|([\w$]+)\s*[=:]\s*(?:async\s*)?(?:function\b|\([^()]*\)\s*=>|[\w$]+\s*=>)"  # an assignment
    r"|^\s*(?:(?:async|static|get|set)\s+)*"  # a method
    r"(?!(?:if|for|while|switch|catch)\b)([\w$]+)\s*\([^()]*\)\s*\{"
)
_GO_HEADER = re.compile(r"func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)")
_MAX_HEADER_LENGTH = 300  # the rest of a minified line says nothing


class FunctionDefinition(NamedTuple):
    """A function's name, and the lines that define it."""

    name: str
    lines: range  # from 0; empty where they are not known


class SourceFile:
    """One source file. Python is parsed, and any other language is read by its indentation."""

    def __init__(self, text: str, suffix: str) -> None:
        self.lines = text.split("\n")
        self._suffix = suffix

    def function_at(self, line: int, name: str) -> FunctionDefinition:
        """Find the function around a line.

        `line` counts from 1, and `name` is what a profiler called the function.
        """
        name = _RUST_CLOSURE.sub("", name)
        if not 0 < line <= len(self.lines):
            return FunctionDefinition(name or _TOP_LEVEL, range(0))
        if self._suffix == ".go":
            function = self._go_function(line - 1)
        elif self._suffix == ".py":
            function = self._python_function(line - 1, name)
        else:
            function = self._function_by_indentation(line - 1, name)
        return function or FunctionDefinition(_TOP_LEVEL if _is_anonymous(name) else name, range(0))

    def _python_function(self, index: int, name: str) -> FunctionDefinition | None:
        """Find the innermost Python function of this name around a line."""
        if name == "<module>":
            return None
        for function in reversed(self._python_functions):
            if index not in function.lines:
                continue
            if _is_anonymous(name) or _unqualified(function.name) == _unqualified(name):
                return function
        return None

    @cached_property
    def _python_functions(self) -> list[FunctionDefinition]:
        """The functions of a Python file, each before those inside it."""
        try:
            with warnings.catch_warnings(action="ignore"):
                return list(_functions_in(ast.parse("\n".join(self.lines)), ""))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []  # written for a newer Python, or nested too deeply

    def _go_function(self, index: int) -> FunctionDefinition | None:
        """Find a Go function by its source, since debug information may omit an inlined one."""
        outermost = self._headers(index)[-1]
        header = _GO_HEADER.match(self.lines[outermost])
        if not header:
            return None
        receiver, name = header.groups()
        full_name = f"{receiver}.{name}" if receiver else name
        return FunctionDefinition(full_name, self._block(outermost))

    def _function_by_indentation(self, index: int, name: str) -> FunctionDefinition | None:
        """Find a function among the headers of the blocks around a line."""
        headers = {at: self.lines[at][:_MAX_HEADER_LENGTH] for at in self._headers(index)}
        class_name = _first_class_name(list(headers.values())[1:])
        # A line inside a function may call it too, so a name is sought from the outside in.
        for at in reversed(headers) if name else headers:
            function = _function_named_in(headers[at], name)
            if not function:
                continue
            if class_name and function != class_name and re.fullmatch(r"[\w$]+", function):
                function = f"{class_name}.{function}"
            return FunctionDefinition(function, self._block(at))
        return None

    def _headers(self, index: int) -> list[int]:
        """List this line and those that open the blocks around it, the innermost first."""
        headers = [index]
        own_line = self.lines[index]
        indent = _indent(own_line)
        if _CONTINUATION.match(own_line) or own_line.lstrip().startswith("}"):
            indent += 1  # it belongs to a header with its own indentation
        for above in reversed(range(index)):
            line = self.lines[above]
            if _indent(line) < indent and not _CONTINUATION.match(line):
                headers.append(above)
                indent = _indent(line)
        return headers

    def _block(self, header: int) -> range:
        """Return the lines of the block that a header opens, with any line that closes it."""
        indent = _indent(self.lines[header])
        stop = header + 1
        for index in range(header + 1, len(self.lines)):
            line = self.lines[index]
            if _indent(line) > indent and line.strip():
                stop = index + 1
            elif not _CONTINUATION.match(line):
                closes_block = line.lstrip().startswith(("}", "end"))
                return range(header, index + 1 if closes_block else stop)
        return range(header, stop)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _unqualified(name: str) -> str:
    return name.rpartition(".")[2]


def _is_anonymous(name: str) -> bool:
    return _ANONYMOUS.fullmatch(_unqualified(name)) is not None


def _first_class_name(headers: list[str]) -> str:
    for header in headers:
        if match := _CLASS.search(header):
            return match[1]
    return ""


def _function_named_in(header: str, name: str) -> str:
    """Return `name` if a header defines or calls it. Without a name, return what it defines."""
    if not name:
        match = _JAVASCRIPT_HEADER.search(header)
        return match[match.lastindex or 0] if match else ""
    without_generics = re.sub(r"\[.*\]$|<[^<>]*>$", "", name)
    words = re.findall(r"[\w$]+", without_generics)
    if words and re.search(rf"(?<![\w$]){re.escape(words[-1])}\s*[(<\[=:]", header):
        return name
    return ""


def _functions_in(node: ast.AST, prefix: str) -> Iterator[FunctionDefinition]:
    """Yield the functions under a node of Python's syntax tree, with their qualified names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(part.lineno for part in (child, *child.decorator_list))
            lines = range(first - 1, child.end_lineno or first)
            yield FunctionDefinition(prefix + child.name, lines)
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from _functions_in(child, f"{prefix}{child.name}.")
        else:
            yield from _functions_in(child, prefix)
