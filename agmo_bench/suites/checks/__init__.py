"""The checks that a case can make on a trial.

Each kind of check has a reader, which validates its settings once, when the suite is loaded, and
returns a `CheckFunction`. `KINDS` lists the readers. They are grouped by what they look at: the
answer (`output`, `answers`), the workspace (`files`), a command's result (`command`), and the
agent's tool calls and costs (`behaviour`).
"""

import json
from collections.abc import Callable

from agmo_bench.suites.checks import answers, behaviour, command, files, output
from agmo_bench.suites.checks.common import CaseFiles
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.model import Check, CheckFunction

_CheckReader = Callable[[Field, CaseFiles], CheckFunction]


def _on_answer(read: Callable[[Field], answers.AnswerCheck]) -> _CheckReader:
    """Adapt the reader of a check that needs only the answer's text."""

    def read_on_answer(field: Field, _: CaseFiles) -> CheckFunction:
        check_answer = read(field)
        return lambda work: check_answer(work.trial.answer)

    return read_on_answer


KINDS: dict[str, _CheckReader] = {
    "output_contains": output.output_contains,
    "output_lacks": output.output_lacks,
    "output_matches": output.output_matches,
    "output_equals": _on_answer(answers.equals),
    "output_contains_any": _on_answer(answers.contains_any),
    "output_number": _on_answer(answers.number),
    "output_choice": _on_answer(answers.choice),
    "output_json": output.output_json,
    "file_exists": files.file_exists,
    "file_contains": files.file_contains,
    "file_unchanged": files.file_unchanged,
    "only_changes": files.only_changes,
    "run": command.run,
    "tool_used": behaviour.tool_used,
    "tool_not_used": behaviour.tool_not_used,
    "tool_before": behaviour.tool_before,
    "max_seconds": behaviour.max_seconds,
    "max_cost": behaviour.max_cost,
    "max_tokens_per_line": behaviour.max_tokens_per_line,
}


def read_check(field: Field, case_files: CaseFiles) -> Check:
    """Read one item of a case's `checks`."""
    parts = field.settings((*KINDS, "weight", "required", "name"))
    kinds = [key for key in parts if key in KINDS]
    if len(kinds) != 1:
        raise field.error(
            "each item of checks is one check. "
            "Start each with its own `- `, as in `- output_contains: yes`."
        )
    kind = kinds[0]
    value = parts[kind]
    weight = parts["weight"].number() if "weight" in parts else 1
    evaluate = KINDS[kind](value, case_files)
    default_label = f"{kind}: {_describe(value)}"
    label = parts["name"].text() if "name" in parts else default_label
    return Check(
        label=" ".join(label.split()),
        evaluate=evaluate,
        weight=weight,
        required="required" in parts and parts["required"].flag(),
        command=value.command()[0] if kind == "run" else "",
    )


def _describe(value: Field) -> str:
    if value.is_text and not value.is_empty:
        return value.label()
    return json.dumps(value.untyped(), ensure_ascii=False)
