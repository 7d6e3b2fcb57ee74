"""Trials cost money, so each is stored as soon as it ends: a record with all of it, and a note to
read.

_trials/{batch}/{variant}/{case}-{number}.json and .md. A trial that is run again gets a new name;
only its grade is ever rewritten.
"""

import base64
import itertools
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agmo_bench.errors import BenchError, NewerFormat, NoteError, did_you_mean
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.settings.place import Place
from agmo_bench.suites.evidence import evidence, grade_properties, trial_note, trial_slots, trouble
from agmo_bench.suites.model import CaseTag, CheckResult, FileChange, Grade, Trial
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format import BENCH_FORMAT
from agmo_bench.vault.format.frontmatter import set_properties
from agmo_bench.vault.rewrite.note import rewrite

_MOST_RECORD_BYTES = 10**9


def _masked_bytes(change: FileChange, secrets: Secrets) -> FileChange:
    text = base64.b64decode(change.content).decode(errors="surrogateescape")
    data = secrets.mask(text).encode(errors="surrogateescape")
    return change._replace(content=base64.b64encode(data).decode())


def _masked(trial: Trial, secrets: Secrets) -> Trial:
    """Mask a trial, also inside the binary files that it left."""
    masked = secrets.masked(replace(trial, changes=()))
    changes = [
        _masked_bytes(change, secrets) if change.kind == "binary" else secrets.masked(change)
        for change in trial.changes
    ]
    has_changed = masked.stdout != trial.stdout or changes != list(trial.changes)
    return replace(masked, changes=changes, was_masked=trial.was_masked or has_changed)


def _from_record(record: dict[str, Any], path: Path) -> Trial:
    if (version := record.pop("bench_format")) > BENCH_FORMAT:
        raise NewerFormat(path, version, BENCH_FORMAT)
    if grade := record["grade"]:
        grade["checks"] = [CheckResult(*row) for row in grade["checks"]]
        record["grade"] = Grade(**grade)
    record.update(
        case=CaseTag(*record["case"]), changes=[FileChange(*row) for row in record["changes"]]
    )
    return replace(Trial(**record), path=path.with_suffix(".md"))


class Batch:
    """The trials of one `suite run`, with those that resumed it."""

    def __init__(self, place: Place, name: str) -> None:
        self.place = place
        self.name = name
        self.path = place.folder / "_trials" / name

    def _stored(self, path: Path) -> Trial | None:
        """Read a stored trial. None for a damaged record."""
        try:
            return _from_record(json.loads(files.read_bytes(path, _MOST_RECORD_BYTES)), path)
        except NewerFormat:
            raise
        except (NoteError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return None

    def all_trials(self, listener: Listener) -> list[Trial]:
        """Read every trial, oldest first, also those that were run again later."""
        found = []
        for path in sorted(self.path.glob("*/[!.]*.json")):
            if trial := self._stored(path):
                found.append(trial)
            else:
                listener.warn(
                    f"Left out {path}, which is damaged. "
                    "`suite run --resume` runs that trial again."
                )
        return sorted(found, key=lambda trial: trial.started)

    def trials(self, listener: Listener) -> list[Trial]:
        """List the last trial of each case, variant and number."""
        return list({trial.slot: trial for trial in self.all_trials(listener)}.values())

    def keep(self, trial: Trial, secrets: Secrets) -> Trial:
        """Returns it as it was stored: masked, and with its path."""
        trial = _masked(trial, secrets)
        vault = self.place.vault
        record = asdict(replace(trial, path=None)) | {"bench_format": BENCH_FORMAT}
        text = json.dumps(record, ensure_ascii=False, indent=1)
        with files.locked(self.path):
            if trial.path:
                former = self._stored(trial.path.with_suffix(".json"))
                files.write(trial.path.with_suffix(".json"), vault, text)
            else:
                former = None
                stem = f"{trial.case.name}-{trial.number}"
                names = (
                    f"{stem}-try{count}.json" if count > 1 else f"{stem}.json"
                    for count in itertools.count(1)
                )
                trial = replace(
                    trial,
                    path=files.create(self.path / trial.variant, vault, names, text).with_suffix(
                        ".md"
                    ),
                )

            def graded(note: str) -> str:
                known = (
                    [text for row in evidence(former) for text in row] + [trouble(former)]
                    if former
                    else []
                )
                return set_properties(
                    rewrite(note or trial_note(trial), trial_slots(trial), lambda: known),
                    grade_properties(trial),
                )

            assert trial.path is not None
            files.update(trial.path, vault, graded)
        return trial


def new_batch(folder: Folder) -> Batch:
    stem = folder.new_stem()
    with files.locked(folder.path):
        batches = (
            Batch(folder.place, stem if count == 1 else f"{stem}-{count}")
            for count in itertools.count(1)
        )
        batch = next(batch for batch in batches if not batch.path.exists())
        files.make_folder(batch.path, folder.place.vault)
    return batch


def stored_batch(place: Place, name: str | None, even_if_empty: bool = False) -> Batch | None:
    """The one named, or else the latest."""
    folders = {
        path.name: path
        for path in sorted((place.folder / "_trials").glob("[0-9]*"))
        if path.is_dir()
    }
    if name and Path(name).name not in folders:
        raise BenchError(
            f"There is no folder {name} in {place.folder / '_trials'}.{did_you_mean(name, folders)}"
        )
    usable = (
        found
        for found, path in reversed(folders.items())
        if even_if_empty or any(path.glob("*/*.json"))
    )
    chosen = Path(name).name if name else next(usable, None)
    return Batch(place, chosen) if chosen else None
