"""Read and write the trials of one `suite run`."""

import base64
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from agmo_bench.errors import BenchError, NewerFormat, NoteError, did_you_mean
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.settings.place import Place
from agmo_bench.suites.model import CaseTag, CheckResult, FileChange, Grade, Trial
from agmo_bench.suites.store.trial_note import updated_trial_note
from agmo_bench.vault import files
from agmo_bench.vault.folder import Folder
from agmo_bench.vault.format import BENCH_FORMAT

_MAX_RECORD_BYTES = 10**9


def _masked_change(change: FileChange, secrets: Secrets) -> FileChange:
    if change.kind != "binary":
        return secrets.mask_record(change)
    text = base64.b64decode(change.content).decode(errors="surrogateescape")
    data = secrets.mask(text).encode(errors="surrogateescape")
    return change._replace(content=base64.b64encode(data).decode())


def _masked_trial(trial: Trial, secrets: Secrets) -> Trial:
    """Mask the secrets in a trial, including those in the binary files that it left."""
    masked = secrets.mask_record(replace(trial, changes=()))
    changes = [_masked_change(change, secrets) for change in trial.changes]
    has_changed = masked.stdout != trial.stdout or changes != list(trial.changes)
    return replace(masked, changes=changes, was_masked=trial.was_masked or has_changed)


def _format_record(trial: Trial) -> str:
    record = asdict(replace(trial, path=None)) | {"bench_format": BENCH_FORMAT}
    return json.dumps(record, ensure_ascii=False, indent=1)


def _parse_record(record: dict[str, Any], path: Path) -> Trial:
    version = record.pop("bench_format")
    if version > BENCH_FORMAT:
        raise NewerFormat(path, version, BENCH_FORMAT)
    if grade := record["grade"]:
        grade["checks"] = [CheckResult(*row) for row in grade["checks"]]
        record["grade"] = Grade(**grade)
    record["case"] = CaseTag(*record["case"])
    record["changes"] = [FileChange(*row) for row in record["changes"]]
    record["path"] = path.with_suffix(".md")
    return Trial(**record)


def _read_record(path: Path) -> Trial | None:
    """Read a stored trial. Return None if its record is damaged."""
    try:
        return _parse_record(json.loads(files.read_bytes(path, _MAX_RECORD_BYTES)), path)
    except NewerFormat:
        raise
    except (NoteError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _record_names(trial: Trial) -> Iterator[str]:
    """Yield the file names to try for a new record, without end."""
    stem = f"{trial.case.name}-{trial.number}"
    yield f"{stem}.json"
    for count in itertools.count(2):
        yield f"{stem}-try{count}.json"


class Batch:
    """The trials of one `suite run`, and of the runs that resumed it."""

    def __init__(self, place: Place, name: str) -> None:
        self.place = place
        self.name = name
        self.path = place.folder / "_trials" / name

    def all_trials(self, listener: Listener) -> list[Trial]:
        """Read every trial, oldest first, including those that were run again later."""
        trials = []
        for path in sorted(self.path.glob("*/[!.]*.json")):
            if trial := _read_record(path):
                trials.append(trial)
            else:
                listener.warn(
                    f"Left out {path}, which is damaged. "
                    "`suite run --resume` runs that trial again."
                )
        return sorted(trials, key=lambda trial: trial.started)

    def latest_trials(self, listener: Listener) -> list[Trial]:
        """Read the last trial of each case, variant and number."""
        latest = {trial.identity: trial for trial in self.all_trials(listener)}
        return list(latest.values())

    def save(self, trial: Trial, secrets: Secrets) -> Trial:
        """Write a trial's record and note. Return it as stored: masked, and with its path."""
        trial = _masked_trial(trial, secrets)
        vault = self.place.vault
        text = _format_record(trial)
        with files.locked(self.path):
            if trial.path:
                note = trial.path
                previous = _read_record(note.with_suffix(".json"))
                files.write(note.with_suffix(".json"), vault, text)
            else:
                record = files.create(self.path / trial.variant, vault, _record_names(trial), text)
                note = record.with_suffix(".md")
                previous = None
                trial = replace(trial, path=note)
            files.update(note, vault, lambda old: updated_trial_note(old, trial, previous))
        return trial


def new_batch(folder: Folder) -> Batch:
    """Make an empty batch, under a name that no other has."""
    stem = folder.new_stem()
    with files.locked(folder.path):
        batch = Batch(folder.place, stem)
        count = 1
        while batch.path.exists():
            count += 1
            batch = Batch(folder.place, f"{stem}-{count}")
        files.make_folder(batch.path, folder.place.vault)
    return batch


def find_batch(place: Place, name: str | None, allow_empty: bool = False) -> Batch | None:
    """Return the batch of this name, or the latest if no name is given."""
    parent = place.folder / "_trials"
    names = [path.name for path in sorted(parent.glob("[0-9]*")) if path.is_dir()]
    if name:
        if Path(name).name not in names:
            raise BenchError(f"There is no folder {name} in {parent}.{did_you_mean(name, names)}")
        return Batch(place, Path(name).name)
    for candidate in reversed(names):
        batch = Batch(place, candidate)
        if allow_empty or any(batch.path.glob("*/*.json")):
            return batch
    return None
