"""A row's text in a `run` check.

It travels in a variable, so the shell never reads it as a part of the command.
"""

import re

from agmo_bench.shell import open_at_end
from agmo_bench.suites.rows import PLACEHOLDER, DataRow, unescaped

_BEFORE_A_PROGRAM = re.compile(
    r"(?:\b(?:(?:ba|z|da)?sh|python[\d.]*|node|perl|ruby)(?: +-\w+)* +-\w*[ce]|\beval|\bawk) +$"
)

_UNQUOTABLE = (
    r"(?ms)(?<!<)<<-? *['\"]?(\w+).*?\n.*?(?:^\s*\1$|\Z)",  # a here-document
    r"\(\(.*?\)\)",  # arithmetic, in which bash runs what a variable holds
    r"\[\[ [^]]* -(?:eq|ne|lt|le|gt|ge) [^]]*\]\]",
)


def with_variables(template: str, row: DataRow) -> tuple[str, dict[str, str]]:
    """The command, and the variables that it needs. Raises ValueError."""
    variables: dict[str, str] = {}
    unquotable = [
        found.span() for pattern in _UNQUOTABLE for found in re.finditer(pattern, template)
    ]

    def refer(found: re.Match[str]) -> str:
        before = template[: found.start()]
        if found[0] == "{suite}" or before.endswith("$"):
            return found[0]
        if (name := row.column_in(found)) is None:
            return unescaped(found)
        opened = open_at_end(before)
        is_in_a_program = any(_BEFORE_A_PROGRAM.search(before[: one.start()]) for one in opened)
        if is_in_a_program or any(start < found.start() < end for start, end in unquotable):
            raise ValueError(
                f"{found[0]} stands inside a program, a here-document or arithmetic, "
                "which could run the row's text. "
                f'Pass it as an argument, as in test "$(cat)" -eq {found[0]}.'
            )
        variable = f"AGMO_CELL_{len(variables) + 1}"
        variables[variable] = row.text(name)
        forms = {'"': "${%s}", "'": "'\"${%s}\"'"}
        return forms.get(opened[-1][0] if opened else "", '"${%s}"') % variable

    return PLACEHOLDER.sub(refer, template), variables
