"""Find the parts of a suite's folder."""

from collections.abc import Sequence
from pathlib import Path

from agmo_bench.errors import NoteError, did_you_mean
from agmo_bench.suites.fields.settings import Findings
from agmo_bench.suites.workspace import files_in


def find_entry(folder: Path, name: str) -> Path:
    """Return a folder's entry of this name in any letter case, or else `folder / name`.

    Suites are often written on file systems that ignore case.
    """
    exact = folder / name
    if not folder.is_dir():
        return exact
    matches = [path for path in folder.iterdir() if path.name.casefold() == name.casefold()]
    if exact in matches:
        return exact
    return min(matches, default=exact)


def suite_file(path: Path) -> Path:
    """Return the suite.md that a path means: the file itself, or the one in that folder."""
    if path.name.casefold() == "suite.md":
        return path
    return find_entry(path, "suite.md")


def variant_files(suite_folder: Path, variant: str) -> dict[str, Path]:
    """Return the files that a variant gets in each of its workspaces."""
    folder = find_entry(find_entry(suite_folder, "variants"), variant)
    return files_in(folder, suite_folder)


def is_ignored(path: Path) -> bool:
    """Return whether a name starts with a dot or an underscore, which keeps it out of the suite."""
    return path.name.startswith((".", "_"))


def warn_of_unused_folders(
    parent: Path, names: Sequence[str], noun: str, findings: Findings
) -> None:
    """Warn of each subfolder that is named after no case or variant. `noun` says which."""
    known = {name.casefold() for name in names}
    for path in sorted(parent.glob("*")):
        if path.is_dir() and not is_ignored(path) and path.name.casefold() not in known:
            problem = f"no {noun} has this name, so no trial gets these files."
            findings.warnings.append(NoteError(path, problem + did_you_mean(path.name, names)))
