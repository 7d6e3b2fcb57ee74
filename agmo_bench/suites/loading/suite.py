"""Read suite.md and, with it, the whole suite."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError, WrongUsage, did_you_mean
from agmo_bench.settings.names import checked_name, to_folder_name
from agmo_bench.shell import words_in
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.fields.settings import Findings, SettingsNote
from agmo_bench.suites.loading.cases import read_cases
from agmo_bench.suites.loading.endpoints import parse_command_or_endpoint, read_endpoint
from agmo_bench.suites.loading.folders import find_entry, suite_file, warn_of_unused_folders
from agmo_bench.suites.model import DEFAULT_CRITERIA, OVERALL, Case, Endpoint, Suite, Target

_SUITE_KEYS = (
    "name",
    "variants",
    "control",
    "judge",
    "criteria",
    "ratings",
    "repeats",
    "timeout",
    "targets",
    "skills_as",
    "cases",
)


def load_suite(path: Path, warn: Callable[[str], None]) -> Suite:
    """Read a suite, or raise an error that lists everything that is wrong with it."""
    findings = Findings()
    suite = read_suite(path, findings)
    if suite is None:
        lines = ["The suite has faults, and nothing was run.", *map(str, findings.errors)]
        raise BenchError("\n".join(lines))
    if suite.variants:
        for warning in findings.warnings:
            warn(str(warning))
    return suite


def read_suite(path: Path, findings: Findings) -> Suite | None:
    """Read a suite and record its errors and warnings. Return None if it has any error."""
    file = suite_file(path.expanduser().absolute())
    if not file.is_file():
        raise BenchError(
            f"There is no suite.md in {file.parent}. "
            "Give a suite's folder, or make one with `agmo-bench suite new`."
        )
    folder = file.parent.resolve()
    note = None
    with findings.collect_error():
        note = SettingsNote(file, _SUITE_KEYS, findings)
    cases = read_cases(folder, note, findings)
    if note is None:
        return None

    def read_command(field: Field) -> str | Endpoint:
        return _read_command(field, folder, findings)

    def read_variants(field: Field) -> dict[str, str | Endpoint]:
        return {_read_name(key): read_command(value) for key, value in field.entries()}

    def read_targets(field: Field) -> list[Target]:
        if findings.errors:  # a target may name a case that could not be read
            return []
        return [_read_target(key, value, cases) for key, value in field.entries()]

    variants: dict[str, str | Endpoint] = note.get("variants", read_variants, {})
    suite = Suite(
        path=folder,
        name=note.get("name", _read_name, _default_name(file)),
        cases=cases,
        variants=variants,
        control=note.get("control", lambda field: _read_control(field, variants), None),
        judge=note.get("judge", read_command, None),
        criteria=note.get("criteria", _read_criteria, DEFAULT_CRITERIA),
        ratings=note.get("ratings", _read_ratings, {}),
        repeats=note.get("repeats", Field.count, None),
        timeout=note.get("timeout", Field.seconds, None),
        skills_as=note.get("skills_as", _read_skills_as, None),
        targets=note.get("targets", read_targets, []),
    )
    if not variants and not findings.errors:
        problem = "it has no variants, so `suite run` needs --variant NAME=CMD."
        findings.warnings.append(NoteError(file, problem))
    warn_of_unused_folders(find_entry(folder, "variants"), list(variants), "variant", findings)
    return None if findings.errors else suite


def suite_name(path: Path) -> str:
    """Return the name that a suite's results are kept under.

    This also works if the suite's cases have errors, or if its folder is gone.
    """
    file = suite_file(path.expanduser().absolute())
    if file.is_file():
        fields = SettingsNote(file, _SUITE_KEYS, Findings()).fields
        if "name" in fields:
            return _read_name(fields["name"])
    return _default_name(file)


def _default_name(file: Path) -> str:
    return to_folder_name(file.parent.resolve().name) or "suite"


def _read_name(field: Field) -> str:
    try:
        return checked_name(field.text(), "the name")
    except WrongUsage as error:
        raise field.error(str(error)) from None


def _read_command(field: Field, folder: Path, findings: Findings) -> str | Endpoint:
    if not field.is_text:
        return read_endpoint(field, folder)
    words = words_in(field.text())
    problem = _why_program_cannot_start(words[0], folder) if words else None
    if problem:
        findings.warnings.append(field.error(problem))
    try:
        return parse_command_or_endpoint(field.text(), folder)
    except WrongUsage as error:
        raise field.error(str(error)) from None


def _why_program_cannot_start(program: str, folder: Path) -> str | None:
    """Check a program that lies in the suite's folder. Any other program passes."""
    if re.fullmatch(r"\{suite\}/[\w./-]+", program):
        path = folder / program.removeprefix("{suite}/")
        if os.access(path, os.X_OK):
            return None
        if path.exists():
            return f"{path.name} is not executable. Run chmod +x on it."
        return f"{path.name} does not exist."
    if program.startswith(("./", "../")) and (folder / program).is_file():
        name = program.removeprefix("./")
        return f"commands run in a workspace of their own. Write {{suite}}/{name}."
    return None


def _read_control(field: Field, variants: Collection[str]) -> str:
    control = field.text()
    for name in variants:
        if name.casefold() == control.casefold():
            return name
    if variants:
        raise field.error(
            f"the control {control} is not one of the variants.{did_you_mean(control, variants)} "
            f"Name one of: {', '.join(variants)}."
        )
    return control


def _read_skills_as(field: Field) -> str:
    mode = field.text().casefold()
    if mode not in ("files", "prompt"):
        raise field.error(
            f"skills_as is {field.text()!r}. Use files for an agent, or prompt for a plain model."
        )
    return mode


def _read_criteria(field: Field) -> dict[str, float]:
    weights = {key.text().casefold(): value.number() for key, value in field.entries()}
    if not sum(weights.values()):
        raise field.error("criteria need weights, such as {correctness: 60, quality: 40}.")
    return weights


def _read_ratings(field: Field) -> dict[str, str]:
    """Read a list of names, or a mapping from each name to its meaning."""
    if field.is_list or field.is_text:
        return {item.text(): "" for item in field.items()}
    return {key.text(): "" if value.is_empty else value.text() for key, value in field.entries()}


def _read_target(key: Field, value: Field, cases: Sequence[Case]) -> Target:
    scopes = {}
    for case in cases:
        for scope in (case.name, case.tag.category, OVERALL):
            if scope:
                scopes[scope.casefold()] = scope
    name = key.text()
    if name.casefold() not in scopes:
        raise key.error(
            f"the target {name} must be a category, a case or overall.{did_you_mean(name, scopes)}"
        )

    text = value.text().strip()
    bar = value.share(text.lstrip(">=≥ "))
    is_strict = re.match(r">(?! ?=)", text)
    return Target(scopes[name.casefold()], bar, inclusive=not is_strict)
