"""Recognise the conflict copy that a sync tool leaves when two machines change one note."""

import re
from collections.abc import Collection
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.vault import files
from agmo_bench.vault.format.frontmatter import Frontmatter

_SHARED_STEM = r"\d{4}-\d\d-\d\d-\d{6}-\S+-[0-9a-f]{6}"  # day, time, host and random digits
_RUN_ENDING = r"(?:-(?:backfill|import)-\w+)?(?:-\d+)?\.md"
SHARED_RUN_NAME = re.compile(_SHARED_STEM + _RUN_ENDING)
_GENERATED_RUN_NAME = re.compile(rf"(?:\d{{4}}-\d\d-\d\d(?:-\d{{6}})?|{_SHARED_STEM}){_RUN_ENDING}")
_NOTE_NAME = re.compile(r"(?:\d{4}-\d\d-\d\d|baseline|dashboard).*\.md")
_CONFLICT_LABEL = re.compile(r"(?i)sync-conflict|conflicted copy")
_NUMBERED_NAME = re.compile(r"(.*)(?: \d{1,2}| \(\d{1,2}\))\.md")
_NAME_WITH_SUFFIX = re.compile(r"(?:baseline|dashboard)-(?!v?\d+\b).+\.md")  # but for a version
_DEFAULT_HOST_NAME = re.compile(r"(?i:desktop|laptop)-[A-Z0-9]{5,}|.*(?:MacBook|iMac|Mac[- ]mini)")


def conflict_copies(folder: Path, names: Collection[str]) -> set[str]:
    """Find the conflict copies of runs, the baseline and the dashboard among these file names.

    Only a note with an unusual name is opened.
    """
    all_names = set(names)
    copies = set()
    for name in names:
        is_unusual = not _GENERATED_RUN_NAME.fullmatch(name) and _NOTE_NAME.fullmatch(name)
        if is_unusual and _is_conflict_copy(folder / name, all_names):
            copies.add(name)
    return copies


def _is_conflict_copy(path: Path, names: Collection[str]) -> bool:
    if _CONFLICT_LABEL.search(path.name):
        return True
    return _is_numbered_copy(path, names) or _is_onedrive_copy(path, names)


def _is_numbered_copy(path: Path, names: Collection[str]) -> bool:
    """Tell whether iCloud added the number to a name, rather than a person, as in "try 2"."""
    numbered = _NUMBERED_NAME.fullmatch(path.name)
    if numbered is None:
        return False
    original = f"{numbered[1]}.md"
    if original in ("baseline.md", "dashboard.md") or _GENERATED_RUN_NAME.fullmatch(original):
        return True
    return original in names and _has_same_start(path, path.with_name(original))


def _is_onedrive_copy(path: Path, names: Collection[str]) -> bool:
    """Tell whether a name's suffix is a computer's name that OneDrive added, not a person's."""
    is_run = path.name[0].isdigit()
    if not is_run:
        return bool(_NAME_WITH_SUFFIX.fullmatch(path.name)) and _may_hold_results(path)
    for dash in re.finditer("-", path.stem):
        original = f"{path.stem[: dash.start()]}.md"
        suffix = path.stem[dash.end() :]
        if original not in names:
            continue
        # Either two machines each made a run of that name, or both edited one run.
        if _is_host_name(suffix, path) or _has_same_start(path, path.with_name(original)):
            return True
    return False


def _is_host_name(suffix: str, path: Path) -> bool:
    """Tell whether a suffix is a computer's default name, or the host of the note at `path`."""
    if _DEFAULT_HOST_NAME.match(suffix):
        return True
    host = _read_property(path, "bench_host")
    if not host:
        return False
    return bool(re.fullmatch(rf"(?i){re.escape(host)}(?:-\d+)?", suffix))


def _has_same_start(path: Path, original: Path) -> bool:
    started = _read_property(path, "bench_started")
    return bool(started) and started == _read_property(original, "bench_started")


def _may_hold_results(path: Path) -> bool:
    text = _text_or_empty(path)
    if not text or "bench_" in text:
        return True
    return bool(re.search(r"(?i)\bmetric\b.*\|.*\bvalue\b", text))


def _read_property(path: Path, name: str) -> str | None:
    return Frontmatter(_text_or_empty(path)).properties.get(name)


def _text_or_empty(path: Path) -> str:
    try:
        return files.read_text(path)
    except NoteError:
        return ""
