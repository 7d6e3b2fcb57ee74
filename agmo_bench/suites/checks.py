"""The checks of a case.

Each kind is read from its field once, and gives a function that objects or is content.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agmo_bench.errors import NoteError
from agmo_bench.extract.screen import screen_tail, screen_text
from agmo_bench.shell import commands_in
from agmo_bench.suites import answers
from agmo_bench.suites.fields import Field
from agmo_bench.suites.model import Attempt, Check, PartialCredit
from agmo_bench.suites.transcripts import ToolCall
from agmo_bench.suites.transcripts.kinds import is_a
from agmo_bench.suites.workspace import own_work
from agmo_bench.vault.files import read_text

Objection = Callable[[Attempt], str | PartialCredit | None]
_FENCED = re.compile(r"(?s)\s*(`{3,}|~{3,})[\w ]*\n(.*?)\s*\1\s*")
_SCORE = re.compile(r"(?i)(?:score[ :=]+)?(0|0?\.\d+(?:e-\d+)?|1(?:\.0*)?)")
_NO_TRANSCRIPT = "needs a transcript with {}, and the variant printed none that can be read"


class CheckContext(NamedTuple):
    suite: Path
    files: Mapping[str, Path]  # the case's


def _texts(field: Field) -> list[str]:
    return [item.text() for item in field.items()] or [field.text()]


def _path(field: Field) -> str:
    path = PurePosixPath(field.text().replace("\\", "/"))
    if (
        path.is_absolute()
        or ".." in path.parts
        or not path.parts
        or any("**" in part != "**" for part in path.parts)
    ):
        raise field.fault(
            f"{field.name} is {field.text()!r}: give a path inside the workspace, such as src/*.py."
        )
    return str(path)


def _unless(found: Sequence[str], words: str) -> str | None:
    return (
        f"{words} {', '.join(found[:5])}{' and more' if len(found) > 5 else ''}" if found else None
    )


def _output_contains(field: Field, _: CheckContext) -> Objection:
    texts = _texts(field)
    return lambda a: _unless(
        [repr(t) for t in map(a.trial.filled, texts) if t not in a.trial.answer], "the answer lacks"
    )


def _output_lacks(field: Field, _: CheckContext) -> Objection:
    texts = _texts(field)
    return lambda a: _unless(
        [repr(t) for t in map(a.trial.filled, texts) if t in a.trial.answer], "the answer holds"
    )


def _output_matches(field: Field, _: CheckContext) -> Objection:
    pattern = field.pattern()
    return lambda a: None if pattern.search(a.trial.answer) else "nothing in the answer matches"


def _on_answer(
    read: Callable[[Field], answers.Objection],
) -> Callable[[Field, CheckContext], Objection]:
    def kind(field: Field, _: CheckContext) -> Objection:
        objection = read(field)
        return lambda a: objection(a.trial.answer)

    return kind


def _output_json(field: Field, around: CheckContext) -> Objection:
    from jsonschema import Draft202012Validator, SchemaError, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    schema = field.data()
    try:
        if isinstance(schema, str):
            schema = json.loads(read_text(around.suite / schema))
        kind = (
            validators.validator_for(schema, Draft202012Validator)
            if isinstance(schema, dict)
            else Draft202012Validator
        )
        kind.check_schema(schema)
    except (SchemaError, ValueError, NoteError, AttributeError) as error:
        reason = error.message if isinstance(error, SchemaError) else str(error)
        raise field.fault(
            f"output_json needs a JSON schema, its file in the suite, or true. {reason}"
        ) from None
    validator = kind(schema, registry=Registry())  # an empty registry fetches nothing

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is no JSON value")

    def objection(attempt: Attempt) -> str | None:
        fenced = _FENCED.fullmatch(attempt.trial.answer)
        try:
            value = json.loads(fenced[2] if fenced else attempt.trial.answer, parse_constant=refuse)
            fault = best_match(validator.iter_errors(value))
        except (ValueError, RecursionError) as error:
            return f"the answer is not JSON and nothing else ({error})"
        except Unresolvable as error:
            raise field.fault(
                f"the schema refers to {error.ref}, which is not in it. Put that under $defs."
            ) from None
        return f"at {fault.json_path}, {fault.message[:200]}" if fault else None

    return objection


def _found(attempt: Attempt, glob: str) -> list[Path]:
    literal = attempt.workspace / glob
    return [literal] if literal.exists() else sorted(attempt.workspace.glob(glob))


def _file_exists(field: Field, _: CheckContext) -> Objection:
    globs = [_path(item) for item in field.items() or [field]]
    return lambda a: _unless([glob for glob in globs if not _found(a, glob)], "there is no")


def _file_contains(field: Field, _: CheckContext) -> Objection:
    parts = field.settings(("path", "text", "pattern"))
    if "path" not in parts or len(parts) != 2:
        raise field.fault(
            "file_contains needs a path, and a text or a pattern: {path: notes.md, text: Summary}."
        )
    glob = _path(parts["path"])
    pattern = parts["pattern"].pattern() if "pattern" in parts else None
    text = "" if pattern else parts["text"].text()

    def objection(attempt: Attempt) -> str | None:
        contents = [
            screen_text(path.read_bytes()) for path in _found(attempt, glob) if path.is_file()
        ]
        if any(
            pattern.search(content) if pattern else attempt.trial.filled(text) in content
            for content in contents
        ):
            return None
        return f"{glob} does not hold it" if contents else f"there is no {glob}"

    return objection


def _covered(path: str, globs: Sequence[str]) -> bool:
    return any(
        path == glob or path.startswith(f"{glob}/") or fnmatchcase(path, glob) for glob in globs
    )


def _file_unchanged(field: Field, around: CheckContext) -> Objection:
    globs = [_path(item) for item in field.items() or [field]]
    for glob in (
        glob for glob in globs if not any(_covered(path, [glob]) for path in around.files)
    ):
        raise field.fault(
            f"{glob} is not among the case's files, so it cannot stay unchanged. "
            "Add it to the case's folder."
        )
    kept = {path for path in around.files if _covered(path, globs)}
    return lambda a: _unless(
        [change.path for change in a.trial.changes if change.path in kept], "it changed"
    )


def _only_changes(field: Field, _: CheckContext) -> Objection:
    globs = [_path(item) for item in field.items()]
    return lambda a: _unless(
        [c.path for c in own_work(a.trial.changes) if not _covered(c.path, globs)],
        "it also changed",
    )


def _prints_a_match(command: str) -> bool:
    """Whether a command ends in grep, whose `0` is a line that it found and no score."""
    return any(
        words[0].text.endswith(("grep", "rg")) for words in commands_in(command)[-1:] if words
    )


def _run(field: Field, _: CheckContext) -> Objection:
    command, variables = field.command()

    def objection(attempt: Attempt) -> str | PartialCredit | None:
        finished = attempt.run(attempt.trial.filled(command), variables)

        def last_line(output: bytes) -> list[str]:
            return screen_tail(output, attempt.mask, 200).strip().splitlines()[-1:]

        if finished.failure:
            last = last_line(finished.stderr or finished.stdout)
            return ": ".join([f"it {finished.failure}", *last])
        score = _SCORE.fullmatch("".join(last_line(finished.stdout)).strip())
        if score and float(score[1]) < 1 and not _prints_a_match(command):
            return PartialCredit(float(score[1]))
        return None

    return objection


def _on_calls(objection: Callable[[Sequence[ToolCall]], str | None]) -> Objection:
    def with_calls(attempt: Attempt) -> str | None:
        calls = attempt.trial.transcript.calls if attempt.trial.transcript else None
        return _NO_TRANSCRIPT.format("tool calls") if calls is None else objection(calls)

    return with_calls


def _tool_used(field: Field, _: CheckContext) -> Objection:
    tools = _texts(field)
    return _on_calls(
        lambda calls: _unless(
            [t for t in tools if not any(is_a(c, t) for c in calls)], "it never used"
        )
    )


def _tool_not_used(field: Field, _: CheckContext) -> Objection:
    tools = _texts(field)
    return _on_calls(
        lambda calls: _unless([t for t in tools if any(is_a(c, t) for c in calls)], "it used")
    )


def _tool_before(field: Field, _: CheckContext) -> Objection:
    if len(tools := _texts(field)) != 2:
        raise field.fault("tool_before needs two tools, the earlier one first: [read, edit].")
    earlier, later = tools

    def objection(calls: Sequence[ToolCall]) -> str | None:
        for call in calls:
            if is_a(call, earlier):
                return None
            if is_a(call, later):
                return f"{later} came first"
        return f"it never used {earlier}"

    return _on_calls(objection)


def _max_seconds(field: Field, _: CheckContext) -> Objection:
    most = field.seconds()
    return lambda a: f"it took {a.trial.seconds:.1f} s" if a.trial.seconds > most else None


def _max_cost(field: Field, _: CheckContext) -> Objection:
    most = field.number()

    def objection(attempt: Attempt) -> str | None:
        cost = attempt.trial.cost
        return (
            _NO_TRANSCRIPT.format("a cost")
            if cost is None
            else f"it cost ${cost:.4f}"
            if cost > most
            else None
        )

    return objection


def _max_tokens_per_line(field: Field, _: CheckContext) -> Objection:
    most = field.number()

    def objection(attempt: Attempt) -> str | None:
        trial = attempt.trial
        if trial.transcript is None or (tokens := trial.transcript.output_tokens) is None:
            return _NO_TRANSCRIPT.format("token counts")
        lines = sum(bool(line.strip()) for line in trial.answer.splitlines())
        lines += sum(change.new_lines for change in own_work(trial.changes))
        return (
            f"it spent {tokens:,.0f} output tokens on {lines} lines"
            if tokens > most * lines
            else None
        )

    return objection


KINDS: dict[str, Callable[[Field, CheckContext], Objection]] = {
    "output_contains": _output_contains,
    "output_lacks": _output_lacks,
    "output_matches": _output_matches,
    "output_equals": _on_answer(answers.equals),
    "output_contains_any": _on_answer(answers.contains_any),
    "output_number": _on_answer(answers.number),
    "output_choice": _on_answer(answers.choice),
    "output_json": _output_json,
    "file_exists": _file_exists,
    "file_contains": _file_contains,
    "file_unchanged": _file_unchanged,
    "only_changes": _only_changes,
    "run": _run,
    "tool_used": _tool_used,
    "tool_not_used": _tool_not_used,
    "tool_before": _tool_before,
    "max_seconds": _max_seconds,
    "max_cost": _max_cost,
    "max_tokens_per_line": _max_tokens_per_line,
}


def read_check(field: Field, around: CheckContext) -> Check:
    parts = field.settings((*KINDS, "weight", "required", "name"))
    kinds = [kind for kind in parts if kind in KINDS]
    if len(kinds) != 1:
        raise field.fault(
            "each item of checks is one check. "
            "Start each with its own `- `, as in `- output_contains: yes`."
        )
    kind = kinds[0]
    value = parts[kinds[0]]
    weight = parts["weight"].number() if "weight" in parts else 1
    objection = KINDS[kind](value, around)
    given = (
        value.shown()
        if value.is_text and not value.is_empty
        else json.dumps(value.texts(), ensure_ascii=False)
    )
    label = parts["name"].text() if "name" in parts else f"{kind}: {given}"
    required = "required" in parts and parts["required"].flag()
    command = value.command()[0] if kind == "run" else ""
    return Check(" ".join(label.split()), objection, weight, required, command)
