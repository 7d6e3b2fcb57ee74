"""The function that a line of source code belongs to.

A function without a name is part of the one around it.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

TOP_LEVEL = "(top level)"
_NAMELESS = re.compile(r"<\w+>|")  # Python's <lambda> and <genexpr>, and JavaScript's empty name
_CLOSURE = re.compile(r"(?:::\{\{closure\}\}|::\{closure#\d+\})+$")
_CARRIES_ON = re.compile(
    r"\s*(?:$|[{)#]|where\b|//|\w+:$)"
)  # at a head's own depth, and still part of its block
_CLASS = re.compile(r"\bclass\s+([\w$]+)")
_NAMED_HEAD = re.compile(
    r"function\W+([\w$]+)\s*\(|([\w$]+)\s*[=:]\s*(?:async\s*)?(?:function\b|\([^()]*\)\s*=>|[\w$]+\s*=>)"
    r"|^\s*(?:(?:async|static|get|set)\s+)*(?!(?:if|for|while|switch|catch)\b)([\w$]+)\s*\([^()]*\)\s*\{"
)
_GO_HEAD = re.compile(r"func (?:\((?:\w+ )?\*?(\w+)[^)]*\) )?(\w+)")
_LONGEST_LINE = 300  # of a head; the rest of a minified line says nothing


class FunctionDefinition(NamedTuple):
    name: str
    lines: range  # from 0; empty where they are not known


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


class SourceFile:
    """One source file. Python is parsed, and any other language is read by its indentation."""

    def __init__(self, text: str, suffix: str) -> None:
        self.lines = text.split("\n")
        self._suffix = suffix

    def function_at(self, line: int, name: str) -> FunctionDefinition:
        """Find the function around a line.

        `line` is from 1, and `name` is what a profiler called the function.
        """
        name = _CLOSURE.sub("", name)
        last = name.rpartition(".")[2]  # Python's may have its class in front
        is_nameless = bool(_NAMELESS.fullmatch(last))
        if not 0 < line <= len(self.lines):
            return FunctionDefinition(name or TOP_LEVEL, range(0))
        if self._suffix == ".go":
            found = list(self._go_function(line - 1))
        elif self._suffix == ".py":
            around = [
                one
                for one in self._python_functions
                if line - 1 in one.lines and name != "<module>"
            ]
            found = [one for one in around if is_nameless or one.name.rpartition(".")[2] == last]
        else:
            found = list(self._by_indentation(line - 1, name))
        return (
            found[-1] if found else FunctionDefinition(TOP_LEVEL if is_nameless else name, range(0))
        )

    @cached_property
    def _python_functions(self) -> list[FunctionDefinition]:
        """List the functions of a Python file, each before those inside it."""
        # A newer Python's, or nested too deeply.
        try:
            with warnings.catch_warnings(action="ignore"):
                return list(_defined_in(ast.parse("\n".join(self.lines)), ""))
        except (
            SyntaxError,
            ValueError,
            RecursionError,
            MemoryError,
        ):
            return []

    def _heads(self, index: int) -> list[int]:
        """List this line and those that open the blocks around it, the innermost first."""
        heads = [index]
        depth = _depth(self.lines[index]) + bool(_CARRIES_ON.match(self.lines[index]))
        depth += self.lines[index].lstrip().startswith("}")
        for above in reversed(range(index)):
            line = self.lines[above]
            if _depth(line) < depth and not _CARRIES_ON.match(line):
                heads.append(above)
                depth = _depth(line)
        return heads

    def _block(self, head: int) -> range:
        depth = _depth(self.lines[head])
        stop = head + 1
        for index, line in enumerate(self.lines[stop:], start=stop):
            if _depth(line) > depth and line.strip():
                stop = index + 1
            elif not _CARRIES_ON.match(line):
                return range(head, index + 1 if line.lstrip().startswith(("}", "end")) else stop)
        return range(head, stop)

    def _go_function(self, index: int) -> Iterator[FunctionDefinition]:
        """Named from the source, as debug information may not name one that was inlined."""
        head = self._heads(index)[-1]
        if found := _GO_HEAD.match(self.lines[head]):
            yield FunctionDefinition(".".join(filter(None, found.groups())), self._block(head))

    def _by_indentation(self, index: int, name: str) -> Iterator[FunctionDefinition]:
        """Yield the functions that fit a line, the best last.

        A line inside a function may call it, too.
        """
        heads = [(head, self.lines[head][:_LONGEST_LINE]) for head in self._heads(index)]
        classes = [found[1] for _, line in heads[1:] if (found := _CLASS.search(line))]
        last_word = re.findall(r"[\w$]+", re.sub(r"\[.*\]$|<[^<>]*>$", "", name))[-1:]
        for head, line in heads if name else reversed(heads):
            if last_word and re.search(rf"(?<![\w$]){re.escape(last_word[0])}\s*[(<\[=:]", line):
                own = name
            elif not name and (named := _NAMED_HEAD.search(line)):
                own = named[named.lastindex or 0]
            else:
                continue
            is_method = classes and re.fullmatch(r"[\w$]+", own) and own != classes[0]
            yield FunctionDefinition(f"{classes[0]}.{own}" if is_method else own, self._block(head))


def _defined_in(node: ast.AST, prefix: str) -> Iterator[FunctionDefinition]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(part.lineno for part in (child, *child.decorator_list))
            yield FunctionDefinition(
                prefix + child.name, range(first - 1, child.end_lineno or first)
            )
        is_scope = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        yield from _defined_in(
            child, f"{prefix}{getattr(child, 'name', '')}." if is_scope else prefix
        )
