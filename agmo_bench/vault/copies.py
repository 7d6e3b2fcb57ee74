"""The second file that a sync tool leaves when two machines changed one note."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from agmo_bench.errors import NoteError
from agmo_bench.vault import files
from agmo_bench.vault.format.frontmatter import Frontmatter

_SHARED = r"\d{4}-\d\d-\d\d-\d{6}-\S+-[0-9a-f]{6}"
_ENDING = r"(?:-(?:backfill|import)-\w+)?(?:-\d+)?\.md"
SHARED_RUN = re.compile(_SHARED + _ENDING)
_OUR_RUN = re.compile(rf"(?:\d{{4}}-\d\d-\d\d(?:-\d{{6}})?|{_SHARED}){_ENDING}")
_NOTE = re.compile(r"(?:\d{4}-\d\d-\d\d|baseline|dashboard).*\.md")
_MARKED = re.compile(r"(?i)sync-conflict|conflicted copy")
_NUMBERED = re.compile(r"(.*)(?: \d{1,2}| \(\d{1,2}\))\.md")
# OneDrive adds only the computer's name, which a person's own ending can look like.
_WITH_COMPUTER = re.compile(r"(?:baseline|dashboard)-(?!v?\d+\b).+\.md")
_FACTORY_NAME = re.compile(r"(?i:desktop|laptop)-[A-Z0-9]{5,}|.*(?:MacBook|iMac|Mac[- ]mini)")


def conflict_copies(folder: Path, names: Collection[str]) -> set[str]:
    """Find the conflict copies of runs, the baseline and the dashboard.

    Only a note with an unusual name is opened.
    """
    unusual = [name for name in names if not _OUR_RUN.fullmatch(name) and _NOTE.fullmatch(name)]
    present = set(names)
    return {name for name in unusual if _is_a_copy(folder / name, present)}


def _is_a_copy(path: Path, names: Collection[str]) -> bool:
    return (
        bool(_MARKED.search(path.name)) or _is_numbered(path, names) or _is_onedrives(path, names)
    )


def _is_numbered(path: Path, names: Collection[str]) -> bool:
    """iCloud adds a number, and so does a person who titles a run "attempt 2"."""
    numbered = _NUMBERED.fullmatch(path.name)
    if numbered is None:
        return False
    original = f"{numbered[1]}.md"
    if original in ("baseline.md", "dashboard.md") or _OUR_RUN.fullmatch(original):
        return True
    return original in names and _has_the_same_start(path.with_name(original), path)


def _has_the_same_start(original: Path, path: Path) -> bool:
    started = Frontmatter(_text(path)).properties.get("bench_started")
    return bool(started) and started == Frontmatter(_text(original)).properties.get("bench_started")


def _is_onedrives(path: Path, names: Collection[str]) -> bool:
    if not path.name[0].isdigit():
        return bool(_WITH_COMPUTER.fullmatch(path.name)) and _holds_figures(path)
    cuts = [
        (path.stem[: dash.start()], path.stem[dash.end() :]) for dash in re.finditer("-", path.stem)
    ]
    return any(
        _is_copy_of(path.with_name(f"{stem}.md"), path, end)
        for stem, end in cuts
        if f"{stem}.md" in names
    )


def _is_copy_of(original: Path, path: Path, ending: str) -> bool:
    """Either one run was edited on two machines, or each made a run under that name."""
    if _FACTORY_NAME.match(ending):
        return True
    host = Frontmatter(_text(path)).properties.get("bench_host")
    if host and re.fullmatch(rf"(?i){re.escape(host)}(?:-\d+)?", ending):
        return True
    return _has_the_same_start(original, path)


def _holds_figures(path: Path) -> bool:
    text = _text(path)
    return not text or "bench_" in text or bool(re.search(r"(?i)\bmetric\b.*\|.*\bvalue\b", text))


def _text(path: Path) -> str:
    with suppress(NoteError):
        return files.read_text(path)
    return ""
