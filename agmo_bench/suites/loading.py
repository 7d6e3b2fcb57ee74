"""Read a suite's folder, and find all that is wrong with it before anything is paid for."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from agmo_bench.errors import BenchError, NoteError, WrongUsage, did_you_mean
from agmo_bench.settings.names import fit_name
from agmo_bench.shell import words_in
from agmo_bench.suites.case_loading import child, fitting, read_cases, warn_of_strays
from agmo_bench.suites.endpoints import command_or_endpoint, read_endpoint
from agmo_bench.suites.fields import Field, Findings, SettingsNote
from agmo_bench.suites.model import (
    DEFAULT_CRITERIA,
    OVERALL,
    Case,
    Endpoint,
    Suite,
    Target,
    Variant,
    fingerprint,
)
from agmo_bench.suites.workspace import contents_of, files_in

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


def suite_file(path: Path) -> Path:
    return path if path.name.casefold() == "suite.md" else child(path, "suite.md")


def read_suite(path: Path, findings: Findings) -> Suite | None:
    """Read a suite. None where `findings` has an error."""
    file = suite_file(path.expanduser().absolute())
    if not file.is_file():
        raise BenchError(
            f"There is no suite.md in {file.parent}. "
            "Give a suite's folder, or make one with `agmo-bench suite new`."
        )
    folder = file.parent.resolve()
    head = None
    with findings.collecting():
        head = SettingsNote(file, _SUITE_KEYS, findings)
    cases = read_cases(folder, head, findings)
    if head is None:
        return None
    variants: dict[str, str | Endpoint] = head.get(
        "variants",
        lambda field: {
            _name(key): _command(value, folder, findings) for key, value in field.entries()
        },
        {},
    )
    suite = Suite(
        path=folder,
        name=head.get("name", _name, _folder_name(file)),
        cases=cases,
        variants=variants,
        control=head.get("control", lambda field: _control(field, variants), None),
        judge=head.get("judge", lambda field: _command(field, folder, findings), None),
        criteria=head.get("criteria", _criteria, DEFAULT_CRITERIA),
        ratings=head.get("ratings", _ratings, {}),
        repeats=head.get("repeats", Field.count, None),
        timeout=head.get("timeout", Field.seconds, None),
        skills_as=head.get("skills_as", _skills_as, None),
        targets=[]
        if findings.errors
        else head.get(
            "targets", lambda field: [_target(*entry, cases) for entry in field.entries()], []
        ),
    )
    if not variants and not findings.errors:
        findings.warnings.append(
            NoteError(file, "it has no variants, so `suite run` needs --variant NAME=CMD.")
        )
    warn_of_strays(child(folder, "variants"), list(variants), "variant", findings)
    return None if findings.errors else suite


def load_suite(path: Path, warn: Callable[[str], None]) -> Suite:
    findings = Findings()
    suite = read_suite(path, findings)
    if suite is None:
        raise BenchError(
            "\n".join(["The suite has faults, and nothing was run.", *map(str, findings.errors)])
        )
    for warning in findings.warnings if suite.variants else ():
        warn(str(warning))
    return suite


def name_of(path: Path) -> str:
    """The name that a suite's results are kept under, even if its cases have faults or its folder
    has gone.
    """
    file = suite_file(path.expanduser().absolute())
    fields = SettingsNote(file, _SUITE_KEYS, Findings()).fields if file.is_file() else {}
    return _name(fields["name"]) if "name" in fields else _folder_name(file)


def _folder_name(file: Path) -> str:
    return fit_name(file.parent.resolve().name) or "suite"


def variant_of(suite: Suite, name: str, command: str | Endpoint) -> Variant:
    files = files_in(child(child(suite.path, "variants"), name), suite.path)
    return Variant(name, command, files, fingerprint(command, contents_of(files)))


def _name(field: Field) -> str:
    return fitting(field.text(), field.fault)


def _command(field: Field, folder: Path, findings: Findings) -> str | Endpoint:
    if not field.is_text:
        return read_endpoint(field, folder)
    for program in words_in(field.text())[:1]:
        if re.fullmatch(r"\{suite\}/[\w./-]+", program):
            path = folder / program.removeprefix("{suite}/")
            if not os.access(path, os.X_OK):
                problem = (
                    "is not executable. Run chmod +x on it." if path.exists() else "does not exist."
                )
                findings.warnings.append(field.fault(f"{path.name} {problem}"))
        elif program.startswith(("./", "../")) and (folder / program).is_file():
            findings.warnings.append(
                field.fault(
                    "commands run in a workspace of their own. "
                    f"Write {{suite}}/{program.removeprefix('./')}."
                )
            )
    try:
        return command_or_endpoint(field.text(), folder)
    except WrongUsage as error:
        raise field.fault(str(error)) from None


def _control(field: Field, variants: Collection[str]) -> str:
    name = next((name for name in variants if name.casefold() == field.text().casefold()), None)
    if variants and name is None:
        raise field.fault(
            f"the control {field.text()} is no variant.{did_you_mean(field.text(), variants)} "
            f"Name one of: {', '.join(variants)}."
        )
    return name or field.text()


def _skills_as(field: Field) -> str:
    if field.text().casefold() not in ("files", "prompt"):
        raise field.fault(
            f"skills_as is {field.text()!r}. Use files for an agent, or prompt for a plain model."
        )
    return field.text().casefold()


def _criteria(field: Field) -> dict[str, float]:
    criteria = {key.text().casefold(): value.number() for key, value in field.entries()}
    if not sum(criteria.values()):
        raise field.fault("criteria need weights, such as {correctness: 60, quality: 40}.")
    return criteria


def _ratings(field: Field) -> dict[str, str]:
    if field.is_list or field.is_text:
        return {item.text(): "" for item in field.items()}
    return {key.text(): "" if value.is_empty else value.text() for key, value in field.entries()}


def _target(key: Field, value: Field, cases: Sequence[Case]) -> Target:
    scopes = {
        scope.casefold(): scope
        for case in cases
        for scope in (case.name, case.tag.category, OVERALL)
        if scope
    }
    if key.text().casefold() not in scopes:
        raise key.fault(
            f"the target {key.text()} is no category, no case and not "
            f"overall.{did_you_mean(key.text(), scopes)}"
        )
    text = value.text().strip()
    return Target(
        scopes[key.text().casefold()],
        value.share(text.lstrip(">=≥ ")),
        not re.match(r">(?! ?=)", text),
    )
