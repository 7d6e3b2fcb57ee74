"""Checks on the text of an answer."""

import json
import re
from typing import Any

from agmo_bench.errors import NoteError
from agmo_bench.suites.checks.common import CaseFiles, failure_listing, read_texts
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.model import CheckFunction, CheckInput
from agmo_bench.vault.files import read_text

_CODE_BLOCK = re.compile(r"(?s)\s*(?P<fence>`{3,}|~{3,})[\w ]*\n(?P<code>.*?)\s*(?P=fence)\s*")


def output_contains(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the answer holds each of the texts."""
    templates = read_texts(field)

    def check(work: CheckInput) -> str | None:
        texts = map(work.trial.insert_token, templates)
        missing = [repr(text) for text in texts if text not in work.trial.answer]
        return failure_listing("the answer lacks", missing)

    return check


def output_lacks(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the answer holds none of the texts."""
    templates = read_texts(field)

    def check(work: CheckInput) -> str | None:
        texts = map(work.trial.insert_token, templates)
        present = [repr(text) for text in texts if text in work.trial.answer]
        return failure_listing("the answer holds", present)

    return check


def output_matches(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that a regular expression matches somewhere in the answer."""
    pattern = field.pattern()

    def check(work: CheckInput) -> str | None:
        return None if pattern.search(work.trial.answer) else "nothing in the answer matches"

    return check


def output_json(field: Field, case_files: CaseFiles) -> CheckFunction:
    """Check that the answer is JSON that fits a schema. It may be in a code block."""
    # jsonschema is slow to import, and few suites have this check.
    from jsonschema import Draft202012Validator, SchemaError, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    schema = field.typed()
    try:
        if isinstance(schema, str):
            schema = json.loads(read_text(case_files.suite_folder / schema))
        validator_class = validators.validator_for(
            schema if isinstance(schema, dict) else {}, Draft202012Validator
        )
        validator_class.check_schema(schema)
    except (SchemaError, ValueError, NoteError, AttributeError) as error:
        reason = error.message if isinstance(error, SchemaError) else str(error)
        raise field.error(
            f"output_json needs a JSON schema, its file in the suite, or true. {reason}"
        ) from None
    validator = validator_class(schema, registry=Registry())  # an empty registry fetches nothing

    def check(work: CheckInput) -> str | None:
        try:
            violation = best_match(validator.iter_errors(_parse_answer(work.trial.answer)))
        except (ValueError, RecursionError) as error:
            return f"the answer is not JSON and nothing else ({error})"
        except Unresolvable as error:
            raise field.error(
                f"the schema refers to {error.ref}, which is not in it. Put that under $defs."
            ) from None
        return f"at {violation.json_path}, {violation.message[:200]}" if violation else None

    return check


def _parse_answer(answer: str) -> Any:
    """Parse an answer as strict JSON, which has no NaN and no Infinity."""

    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON value")

    block = _CODE_BLOCK.fullmatch(answer)
    return json.loads(block["code"] if block else answer, parse_constant=refuse)
