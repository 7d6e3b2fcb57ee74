"""Fill `{column}` placeholders from one row of a data set.

A row's text is never read as syntax: not as a placeholder, a pattern or a part of a command.
A row that cannot fill a template raises ValueError, with a message for the user.
"""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from agmo_bench.errors import did_you_mean
from agmo_bench.shell import unclosed_delimiters

PLACEHOLDER = re.compile(r"\{\{(?P<escaped>[^{}\n]+)\}\}|\{(?P<name>[^{}\n]+)\}")
_POSSIBLE_COLUMN = re.compile(r"[^\W\d][\w .-]*")
# Shell text that is followed by a program's source, such as `python -c `.
_BEFORE_INLINE_PROGRAM = re.compile(
    r"(?:\b(?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby)(?: +-\w+)* +-\w*[ce]|\beval|\bawk) +$"
)
_UNQUOTABLE_SHELL_TEXT = (
    r"(?ms)(?<!<)<<-? *['\"]?(\w+).*?\n.*?(?:^\s*\1$|\Z)",  # a here-document
    r"\(\(.*?\)\)",  # arithmetic, in which bash runs what a variable holds
    r"\[\[ [^]]* -(?:eq|ne|lt|le|gt|ge) [^]]*\]\]",
)


def column_name(text: str) -> str:
    """Return a column's name without differences of case and spacing."""
    return " ".join(text.split()).casefold()


def cell_text(value: object) -> str:
    """Return a cell's value as text."""
    if value is None:
        return ""
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=float)
    return str(value).encode(errors="replace").decode()  # JSON can hold half an emoji


class DataRow(NamedTuple):
    """One row of a data set."""

    place: str  # such as "line 4 of questions.csv"
    cells: Mapping[str, object]  # by `column_name`
    columns: Collection[str]  # of the whole data set

    def value(self, name: str) -> object:
        """Return a column's value. `answers.text` and `choices.0` lead into a cell's JSON."""
        if column_name(name) in self.cells:
            return self.cells[column_name(name)]
        if not self._is_column(name):
            advice = did_you_mean(name, self.columns)
            if not advice:
                advice = f" The columns are: {', '.join(self.columns)}."
            raise ValueError(
                f"there is no column {name}.{advice} For the braces themselves, "
                f"write {{{{{name}}}}}."
            )

        column, *steps = name.split(".")
        value: object = self.cells
        for step in (column_name(column), *steps):
            if isinstance(value, list):
                value = {str(index): item for index, item in enumerate(value)}
            if not isinstance(value, Mapping) or step not in value:
                raise ValueError(f"the row has no {name}. Add it, or delete the row.")
            value = value[step]
        return value

    def text(self, name: str, allow_empty: bool = False) -> str:
        """Return a column's value as text."""
        text = cell_text(self.value(name))
        if "\0" in text:
            raise ValueError(f"{name} holds a NUL character. Delete it.")
        if not text.strip() and not allow_empty:
            raise ValueError(
                f"{name} is empty, so the check would test nothing. Fill it in, or delete the row."
            )
        return text

    def column_of(self, placeholder: re.Match[str]) -> str | None:
        """Return the column that a placeholder names.

        Return None for ordinary braces, as in JSON or the pattern `a{2}`.
        """
        escaped = placeholder["escaped"]
        if escaped and column_name(escaped) in self.columns:
            raise ValueError(
                f"{placeholder[0]} has two pairs of braces. Write {{{escaped.strip()}}}."
            )
        name = placeholder["name"]
        if not name:
            return None
        if column_name(name) in self.columns or _POSSIBLE_COLUMN.fullmatch(name):
            return name
        return None

    def fill(
        self, template: str, quote: Callable[[str], str] = str, allow_empty: bool = False
    ) -> str:
        """Fill a template in one pass, so that braces in the row's text stay as they are."""

        def replacement(placeholder: re.Match[str]) -> str:
            name = self.column_of(placeholder)
            if name is None:
                return _unescape(placeholder)
            return quote(self.text(name, allow_empty))

        return PLACEHOLDER.sub(replacement, template)

    def fill_for_display(self, template: str) -> str:
        """Fill a template for a label or a fingerprint. Nothing is quoted or unescaped."""

        def replacement(placeholder: re.Match[str]) -> str:
            if not self._is_column(placeholder["name"]):
                return placeholder[0]
            return cell_text(self.value(placeholder["name"]))

        return PLACEHOLDER.sub(replacement, template)

    def cells_used_by(self, template: str) -> list[str]:
        """Return the texts that a template takes from this row. Its other braces are ignored."""
        names = [placeholder["name"] for placeholder in PLACEHOLDER.finditer(template)]
        return [cell_text(self.value(name)) for name in names if self._is_column(name)]

    def expand_list(self, template: str) -> list[str]:
        """Turn a lone placeholder whose cell is a list into one placeholder for each item.

        Any other template is returned as a list of one.
        """
        placeholder = PLACEHOLDER.fullmatch(template)
        if not placeholder or not self._is_column(placeholder["name"]):
            return [template]
        name = placeholder["name"]
        items = self.value(name)
        if not isinstance(items, list):
            return [template]
        if not items:
            raise ValueError(f"{name} is an empty list. Fill it in, or delete the row.")
        return [f"{{{name}.{index}}}" for index in range(len(items))]

    def _is_column(self, name: str | None) -> bool:
        """Return whether a name is a column, or a path that starts at one."""
        if name is None:
            return False
        first_step = name.split(".")[0]
        return column_name(name) in self.columns or column_name(first_step) in self.columns


def _unescape(placeholder: re.Match[str]) -> str:
    """Turn `{{word}}` into `{word}`, and leave any other braces alone."""
    escaped = placeholder["escaped"]
    if escaped and _POSSIBLE_COLUMN.fullmatch(escaped):
        return placeholder[0][1:-1]
    return placeholder[0]


def fill_command(template: str, row: DataRow) -> tuple[str, dict[str, str]]:
    """Fill a shell command, and return it with the variables that it needs.

    Each cell is passed in a variable, so that the shell never reads it as a part of the command.
    """
    variables: dict[str, str] = {}
    unquotable_spans = []
    for pattern in _UNQUOTABLE_SHELL_TEXT:
        unquotable_spans += [match.span() for match in re.finditer(pattern, template)]

    def replacement(placeholder: re.Match[str]) -> str:
        before = template[: placeholder.start()]
        if placeholder[0] == "{suite}" or before.endswith("$"):
            return placeholder[0]
        name = row.column_of(placeholder)
        if name is None:
            return _unescape(placeholder)

        openers = unclosed_delimiters(before)
        is_in_program = any(
            _BEFORE_INLINE_PROGRAM.search(before[: opener.start()]) for opener in openers
        )
        is_unquotable = any(start < placeholder.start() < end for start, end in unquotable_spans)
        if is_in_program or is_unquotable:
            raise ValueError(
                f"{placeholder[0]} stands inside a program, a here-document or arithmetic, "
                "which could run the row's text. "
                f'Pass it as an argument, as in test "$(cat)" -eq {placeholder[0]}.'
            )
        variable = f"AGMO_CELL_{len(variables) + 1}"
        variables[variable] = row.text(name)
        return _quoted_reference(variable, openers[-1][0] if openers else "")

    return PLACEHOLDER.sub(replacement, template), variables


def _quoted_reference(variable: str, open_quote: str) -> str:
    """Return shell text that expands a variable in double quotes, whichever quote is open."""
    reference = f"${{{variable}}}"
    if open_quote == '"':
        return reference
    if open_quote == "'":
        return f"'\"{reference}\"'"
    return f'"{reference}"'
