"""Read a suite's cases, from its notes and from the rows of its data sets."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

from agmo_bench.errors import NoteError, WrongUsage
from agmo_bench.settings.names import checked_name
from agmo_bench.suites.checks import read_check
from agmo_bench.suites.checks.common import CaseFiles
from agmo_bench.suites.fields.field import Field, without_empty
from agmo_bench.suites.fields.settings import Findings, Settings, SettingsNote
from agmo_bench.suites.loading.data_sets import DataSet
from agmo_bench.suites.loading.folders import find_entry, is_ignored, warn_of_unused_folders
from agmo_bench.suites.model import SEVERITY_WEIGHTS, Case, CaseTag, KeyItem, fingerprint
from agmo_bench.suites.workspace import file_digests, files_in

_SCORING_KEYS = ("checks", "answer_key", "decoys", "rubric", "concurrent")
_OTHER_KEYS = ("category", "negative_control", "pass_at", "timeout", "difficulty", "turns")
_CASE_KEYS = (*_SCORING_KEYS, *_OTHER_KEYS)
_MAX_ROW_ERRORS = 5


def read_cases(folder: Path, suite_note: SettingsNote | None, findings: Findings) -> list[Case]:
    """Read every case, and record the errors. `suite_note` is None if it could not be read."""
    has_judge = suite_note is None or "judge" in suite_note.fields
    data_sets = []
    if suite_note and "cases" in suite_note.fields:
        data_sets = suite_note.fields["cases"].items()
    cases_folder = find_entry(folder, "cases")
    notes = sorted(path for path in cases_folder.glob("*") if _is_case_note(path))
    if suite_note and not notes and not data_sets:
        problem = "it holds no case. Add a note whose body is the prompt, such as first.md."
        findings.errors.append(NoteError(cases_folder, problem))

    cases = []
    for path in notes:
        with findings.collect_error():
            cases.append(_read_note_case(path, folder, has_judge, findings))
    for field in data_sets:
        with findings.collect_error():
            cases += _read_row_cases(field, folder, has_judge, findings)

    if data_sets:
        _check_names_differ(cases, data_sets[-1], findings)
    _check_category_spellings(cases, cases_folder, findings)
    may_lack_rows = data_sets and findings.errors
    if not may_lack_rows:
        names = [path.stem for path in notes] + [case.name for case in cases]
        warn_of_unused_folders(cases_folder, names, "case", findings)
    return cases


def _is_case_note(path: Path) -> bool:
    return path.suffix.casefold() == ".md" and not is_ignored(path)


def _check_names_differ(cases: Sequence[Case], data_set: Field, findings: Findings) -> None:
    for name, count in Counter(case.name.casefold() for case in cases).items():
        if count > 1:
            problem = f'two cases are called {name}. Tell them apart, as with id: "b-{{id}}".'
            findings.errors.append(data_set.error(problem))
            return


def _check_category_spellings(cases: Sequence[Case], folder: Path, findings: Findings) -> None:
    categories = dict.fromkeys(case.tag.category for case in cases if case.tag.category)
    for first, second in product(categories, repeat=2):
        if first < second and first.casefold() == second.casefold():
            problem = f"the category {first} is written in two ways. Use one."
            findings.errors.append(NoteError(folder, problem))


def _read_row_cases(field: Field, folder: Path, has_judge: bool, findings: Findings) -> list[Case]:
    """Make a case of each row of a data set.

    It stops after a few errors, since an error in the template would recur in thousands of rows.
    """
    data_set = DataSet(field, folder, set(_CASE_KEYS) - {"concurrent"})
    row_folders = {path.name.casefold(): path for path in find_entry(folder, "cases").glob("*")}
    row_findings = Findings()
    cases = []
    for name, row in data_set.sampled_rows(findings).items():
        with row_findings.collect_error():
            prompt, fields, files = data_set.fill_template(row, has_judge)
            if name.casefold() in row_folders:
                files |= files_in(row_folders[name.casefold()], folder)
            settings = Settings(fields, row_findings)
            case_files = CaseFiles(folder, files)
            cases.append(_build_case(name, prompt, settings, case_files, has_judge, field.error))
        if len(row_findings.errors) >= _MAX_ROW_ERRORS:
            break
    distinct_errors = {str(error): error for error in row_findings.errors}
    findings.errors += distinct_errors.values()
    return cases


def _read_note_case(path: Path, folder: Path, has_judge: bool, findings: Findings) -> Case:
    def make_error(problem: str) -> NoteError:
        return NoteError(path, problem, 1)

    try:
        name = checked_name(unicodedata.normalize("NFC", path.stem), "the name")
    except WrongUsage as error:
        raise NoteError(path, str(error)) from None
    note = SettingsNote(path, _CASE_KEYS, findings)
    files = files_in(find_entry(path.parent, path.stem), folder)
    return _build_case(name, note.body, note, CaseFiles(folder, files), has_judge, make_error)


def _build_case(
    name: str,
    prompt: str,
    settings: Settings,
    case_files: CaseFiles,
    has_judge: bool,
    make_error: Callable[[str], NoteError],
) -> Case:
    checks = settings.get_list("checks", lambda field: read_check(field, case_files))
    used_ids: set[str] = set()
    key = settings.get_list("answer_key", lambda field: _read_key_item(field, has_judge, used_ids))
    if not prompt.strip():
        raise make_error("it has no prompt. Write it below the settings.")
    can_be_scored = has_judge or key or any(check.weight for check in checks)
    if not can_be_scored and not settings.has_errors:
        raise make_error(
            "nothing can score this case. "
            "Give it checks or an answer_key, or give the suite a judge."
        )

    turns = settings.get_list("turns", Field.text)
    question = fingerprint(prompt, file_digests(case_files.files), *turns)
    fields = settings.fields
    scoring = {setting: fields[setting].untyped() for setting in _SCORING_KEYS if setting in fields}
    tag = CaseTag(
        name=name,
        category=settings.get("category", _read_category, None),
        negative_control=settings.get("negative_control", Field.flag, False),
        version=fingerprint(question, scoring),
    )
    decoys = settings.get_list("decoys", Field.pattern)
    rubric_lines = settings.get_list("rubric", lambda field: field.text(allow_empty_cells=True))
    return Case(
        tag=tag,
        prompt=f"{prompt}\n",
        files=case_files.files,
        question=question,
        checks=checks,
        key=key,
        decoys=decoys,
        rubric="\n".join(rubric_lines),
        pass_at=settings.get("pass_at", Field.share, 0.7),
        concurrent=settings.get("concurrent", Field.count, 1),
        timeout=settings.get("timeout", Field.seconds, None),
        turns=turns,
    )


def _read_category(field: Field) -> str | None:
    words = field.text(allow_empty_cells=True).split()
    return " ".join(words) or None


def _read_key_item(field: Field, has_judge: bool, used_ids: set[str]) -> KeyItem:
    """Read one item of an answer key, and add its id to `used_ids`."""
    parts = without_empty(field.settings(("id", "severity", "pattern", "description")))
    if "id" not in parts:
        raise field.error("an item of answer_key needs an id.")
    item_id = parts["id"].text()
    severity = parts["severity"].text().casefold() if "severity" in parts else "medium"
    if item_id.casefold() in used_ids:
        raise field.error(f"the id {item_id} is used twice. Rename one.")
    used_ids.add(item_id.casefold())
    if severity not in SEVERITY_WEIGHTS:
        known = ", ".join(SEVERITY_WEIGHTS)
        raise parts["severity"].error(f"severity is {severity!r}. Use {known}.")
    if "pattern" not in parts and not has_judge:
        raise field.error(
            f"nothing can match {item_id}. Give it a pattern, or give the suite a judge."
        )

    pattern = parts["pattern"].pattern() if "pattern" in parts else None
    description = parts["description"].text() if "description" in parts else ""
    return KeyItem(item_id, severity, pattern, description)
