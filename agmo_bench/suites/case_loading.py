"""Read a suite's cases, from its notes and from the rows of its data sets."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from agmo_bench.errors import NoteError, WrongUsage, did_you_mean
from agmo_bench.settings.names import checked_name
from agmo_bench.suites.checks import CheckContext, read_check
from agmo_bench.suites.data_sets import DataSet
from agmo_bench.suites.fields import Field, Findings, Settings, SettingsNote
from agmo_bench.suites.model import (
    SEVERITIES,
    Case,
    CaseTag,
    KeyItem,
    fingerprint,
)
from agmo_bench.suites.workspace import contents_of, files_in

_SCORING_KEYS = ("checks", "answer_key", "decoys", "rubric", "concurrent")
_OTHER_KEYS = ("category", "negative_control", "pass_at", "timeout", "difficulty", "turns")
_CASE_KEYS = (*_SCORING_KEYS, *_OTHER_KEYS)
_MOST_ROW_FAULTS = 5


def child(folder: Path, name: str) -> Path:
    """Find a folder's entry in any letter case, as on the file systems that suites are often
    written on.
    """
    found = (
        sorted(path for path in folder.iterdir() if path.name.casefold() == name.casefold())
        if folder.is_dir()
        else []
    )
    return folder / name if folder / name in found or not found else found[0]


def fitting(text: str, fault: Callable[[str], NoteError]) -> str:
    try:
        return checked_name(text, "the name")
    except WrongUsage as error:
        raise fault(str(error)) from None


def read_cases(folder: Path, head: SettingsNote | None, findings: Findings) -> list[Case]:
    has_judge = head is None or "judge" in head.fields
    data_sets = head.fields["cases"].items() if head and "cases" in head.fields else []
    home = child(folder, "cases")
    cases = []
    paths = sorted(
        path
        for path in home.glob("*")
        if path.suffix.casefold() == ".md" and path.name[0] not in "._"
    )
    if head and not paths and not data_sets:
        findings.errors.append(
            NoteError(
                home, "it holds no case. Add a note whose body is the prompt, such as first.md."
            )
        )
    for path in paths:
        with findings.collecting():
            cases.append(_note_case(path, folder, has_judge, findings))
    for field in data_sets:
        with findings.collecting():
            cases += _row_cases(field, folder, has_judge, findings)
    if twice := [
        name
        for name, count in Counter(case.name.casefold() for case in cases).items()
        if count > 1 and data_sets
    ]:
        findings.errors.append(
            data_sets[-1].fault(
                f'two cases are called {twice[0]}. Tell them apart, as with id: "b-{{id}}".'
            )
        )
    spellings = Counter(case.tag.category for case in cases if case.tag.category)
    for spelling in (
        one
        for one in spellings
        for other in spellings
        if one < other and one.casefold() == other.casefold()
    ):
        findings.errors.append(
            NoteError(home, f"the category {spelling} is written in two ways. Use one.")
        )
    if not (data_sets and findings.errors):
        warn_of_strays(
            home, [*(path.stem for path in paths), *(case.name for case in cases)], "case", findings
        )
    return cases


def warn_of_strays(folder: Path, names: Sequence[str], what: str, findings: Findings) -> None:
    known = {name.casefold() for name in names}
    for path in sorted(folder.glob("*")):
        if path.is_dir() and path.name[0] not in "._" and path.name.casefold() not in known:
            findings.warnings.append(
                NoteError(
                    path,
                    f"no {what} has this name, so no trial gets these "
                    f"files.{did_you_mean(path.name, names)}",
                )
            )


def _row_cases(field: Field, folder: Path, has_judge: bool, findings: Findings) -> list[Case]:
    """Make a case of each row of a data set.

    Only the first faulty rows are named: a fault of the template would be told for each of
    thousands.
    """
    data_set = DataSet(field, folder, set(_CASE_KEYS) - {"concurrent"})
    cases = []
    faults = Findings()
    folders = {path.name.casefold(): path for path in child(folder, "cases").glob("*")}
    for name, row in data_set.chosen(findings).items():
        with faults.collecting():
            prompt, fields, files = data_set.case(row, has_judge)
            files |= (
                files_in(folders[name.casefold()], folder) if name.casefold() in folders else {}
            )
            cases.append(
                _case(
                    name,
                    prompt,
                    Settings(fields, faults),
                    CheckContext(folder, files),
                    has_judge,
                    field.fault,
                )
            )
        if len(faults.errors) >= _MOST_ROW_FAULTS:
            break
    findings.errors += {str(error): error for error in faults.errors}.values()
    return cases


def _note_case(path: Path, folder: Path, has_judge: bool, findings: Findings) -> Case:
    name = fitting(
        unicodedata.normalize("NFC", path.stem), lambda problem: NoteError(path, problem)
    )
    note = SettingsNote(path, _CASE_KEYS, findings)
    around = CheckContext(folder, files_in(child(path.parent, path.stem), folder))
    return _case(
        name, note.body, note, around, has_judge, lambda problem: NoteError(path, problem, 1)
    )


def _case(
    name: str,
    prompt: str,
    note: Settings,
    around: CheckContext,
    has_judge: bool,
    fault: Callable[[str], NoteError],
) -> Case:
    files = around.files
    checks = note.each("checks", lambda field: read_check(field, around))
    ids: set[str] = set()
    key = note.each("answer_key", lambda field: _key_item(field, has_judge, ids))
    if not prompt.strip():
        raise fault("it has no prompt. Write it below the settings.")
    if not (has_judge or key or any(check.weight for check in checks)) and note.is_sound:
        raise fault(
            "nothing can score this case. "
            "Give it checks or an answer_key, or give the suite a judge."
        )
    turns = note.each("turns", Field.text)
    question = fingerprint(prompt, contents_of(files), *turns)
    version = fingerprint(
        question, {part: note.fields[part].texts() for part in _SCORING_KEYS if part in note.fields}
    )
    category = note.get(
        "category", lambda field: " ".join(field.text(may_be_empty=True).split()) or None, None
    )
    return Case(
        tag=CaseTag(name, category, note.get("negative_control", Field.flag, False), version),
        prompt=f"{prompt}\n",
        files=files,
        question=question,
        checks=checks,
        key=key,
        decoys=note.each("decoys", Field.pattern),
        rubric="\n".join(note.each("rubric", lambda field: field.text(may_be_empty=True))),
        pass_at=note.get("pass_at", Field.share, 0.7),
        concurrent=note.get("concurrent", Field.count, 1),
        timeout=note.get("timeout", Field.seconds, None),
        turns=turns,
    )


def _key_item(field: Field, has_judge: bool, ids: set[str]) -> KeyItem:
    parts = {
        name: part
        for name, part in field.settings(("id", "severity", "pattern", "description")).items()
        if not part.is_empty
    }
    if "id" not in parts:
        raise field.fault("an item of answer_key needs an id.")
    id = parts["id"].text()
    severity = parts["severity"].text().casefold() if "severity" in parts else "medium"
    if id.casefold() in ids:
        raise field.fault(f"the id {id} is used twice. Rename one.")
    ids.add(id.casefold())
    if severity not in SEVERITIES:
        raise parts["severity"].fault(f"severity is {severity!r}. Use {', '.join(SEVERITIES)}.")
    if "pattern" not in parts and not has_judge:
        raise field.fault(f"nothing can match {id}. Give it a pattern, or give the suite a judge.")
    pattern = parts["pattern"].pattern() if "pattern" in parts else None
    return KeyItem(
        id, severity, pattern, parts["description"].text() if "description" in parts else ""
    )
