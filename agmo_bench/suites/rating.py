"""A person's own ratings of trials.

They are properties of the trial's note, so Obsidian can edit them too.
"""

import random
import re
from collections.abc import Mapping
from contextlib import suppress

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.listener import Listener
from agmo_bench.report.slots import PropertyValue
from agmo_bench.settings.place import Place
from agmo_bench.suites.evidence import trial_note
from agmo_bench.suites.model import Trial
from agmo_bench.suites.store import stored_batch
from agmo_bench.vault import files
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties

_RATING = "bench_rating_"
_REMARK = "bench_remark"


def ratings_of(trial: Trial, listener: Listener) -> tuple[dict[str, float], str]:
    """The ratings, and the remark."""
    properties = {}
    ratings = {}
    with suppress(NoteError):
        properties = Frontmatter(files.read_text(trial.path)).properties if trial.path else {}
    for key, value in properties.items():
        if key.startswith(_RATING) and re.fullmatch(r"[1-4](?:[.,]\d+)?|5(?:[.,]0+)?", value):
            ratings[key.removeprefix(_RATING).replace("_", " ")] = float(value.replace(",", "."))
        elif key.startswith(_RATING) and value:
            listener.warn(
                f"Left out {key} in {trial.path}: it is {value[:20]!r}, and must be from 1 to 5."
            )
    return ratings, properties.get(_REMARK, "")


def trials_to_rate(
    place: Place, batch_name: str | None, again: bool, listener: Listener
) -> list[Trial]:
    """Shuffled, so that the order says nothing of the variant."""
    batch = stored_batch(place, batch_name)
    if batch is None:
        raise BenchError(
            f"No trials are stored in {place.folder}. Make some with `agmo-bench suite run`."
        )
    trials = [
        trial
        for trial in batch.trials(listener)
        if not trial.error and (again or not any(ratings_of(trial, listener)))
    ]
    random.shuffle(trials)
    return trials


def save_ratings(trial: Trial, ratings: Mapping[str, int], remark: str, context: Context) -> None:
    assert trial.path is not None
    changes: dict[str, PropertyValue] = {
        _RATING + re.sub(r"\W+", "_", name.casefold()): value for name, value in ratings.items()
    }
    changes |= {_REMARK: context.secrets.mask(remark)} if remark else {}
    files.update(
        trial.path,
        context.place.vault,
        lambda old: set_properties(old or trial_note(trial), changes),
    )
