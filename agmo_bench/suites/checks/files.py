"""Checks on the files in a trial's workspace."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from agmo_bench.extract.screen import screen_text
from agmo_bench.suites.checks.common import CaseFiles, failure_listing
from agmo_bench.suites.fields.field import Field
from agmo_bench.suites.model import CheckFunction, CheckInput, own_work


def _read_glob(field: Field) -> str:
    """Read a path or a glob that stays inside the workspace."""
    path = PurePosixPath(field.text().replace("\\", "/"))
    leaves_workspace = path.is_absolute() or ".." in path.parts
    has_misplaced_stars = any("**" in part and part != "**" for part in path.parts)
    if leaves_workspace or has_misplaced_stars or not path.parts:
        raise field.error(
            f"{field.name} is {field.text()!r}: give a path inside the workspace, such as src/*.py."
        )
    return str(path)


def _read_globs(field: Field) -> list[str]:
    """Read one glob, or a list of at least one."""
    return [_read_glob(item) for item in field.items() or [field]]


def _find_paths(workspace: Path, glob: str) -> list[Path]:
    """Return the path of exactly this name if there is one, or else the glob's matches."""
    literal = workspace / glob
    return [literal] if literal.exists() else sorted(workspace.glob(glob))


def _is_covered(path: str, globs: Sequence[str]) -> bool:
    """Return whether one of the globs is the path, is a folder above it, or matches it."""
    return any(
        path == glob or path.startswith(f"{glob}/") or fnmatchcase(path, glob) for glob in globs
    )


def file_exists(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that each glob matches something in the workspace."""
    globs = _read_globs(field)

    def check(work: CheckInput) -> str | None:
        missing = [glob for glob in globs if not _find_paths(work.workspace, glob)]
        return failure_listing("there is no", missing)

    return check


def file_contains(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that one of a glob's files holds a text or matches a pattern."""
    parts = field.settings(("path", "text", "pattern"))
    if "path" not in parts or len(parts) != 2:
        raise field.error(
            "file_contains needs a path, and a text or a pattern: {path: notes.md, text: Summary}."
        )
    glob = _read_glob(parts["path"])
    pattern = parts["pattern"].pattern() if "pattern" in parts else None
    text = "" if pattern else parts["text"].text()

    def check(work: CheckInput) -> str | None:
        files = [path for path in _find_paths(work.workspace, glob) if path.is_file()]
        if not files:
            return f"there is no {glob}"
        for file in files:
            content = screen_text(file.read_bytes())
            if pattern and pattern.search(content):
                return None
            if not pattern and work.trial.insert_token(text) in content:
                return None
        return f"{glob} does not hold it"

    return check


def file_unchanged(field: Field, case_files: CaseFiles) -> CheckFunction:
    """Check that the trial left these files of the case as they were."""
    globs = _read_globs(field)
    for glob in globs:
        if not any(_is_covered(path, [glob]) for path in case_files.files):
            raise field.error(
                f"{glob} is not among the case's files, so it cannot stay unchanged. "
                "Add it to the case's folder."
            )
    protected = {path for path in case_files.files if _is_covered(path, globs)}

    def check(work: CheckInput) -> str | None:
        changed = [change.path for change in work.trial.changes if change.path in protected]
        return failure_listing("it changed", changed)

    return check


def only_changes(field: Field, _: CaseFiles) -> CheckFunction:
    """Check that the trial changed nothing outside these globs. An empty list allows no change."""
    globs = [_read_glob(item) for item in field.items()]

    def check(work: CheckInput) -> str | None:
        changed = [change.path for change in own_work(work.trial.changes)]
        outside = [path for path in changed if not _is_covered(path, globs)]
        return failure_listing("it also changed", outside)

    return check
