"""A person's own ratings of trials.

They are properties of the trial's note, so they can also be edited in Obsidian.
"""

import random
import re
from collections.abc import Mapping
from typing import NamedTuple

from agmo_bench.context import Context
from agmo_bench.errors import BenchError, NoteError
from agmo_bench.listener import Listener
from agmo_bench.report.slots import PropertyValue
from agmo_bench.settings.place import Place
from agmo_bench.suites.model import Trial
from agmo_bench.suites.store.batch import find_batch
from agmo_bench.suites.store.trial_note import new_trial_note
from agmo_bench.vault import files
from agmo_bench.vault.format.frontmatter import Frontmatter, set_properties

_RATING_PREFIX = "bench_rating_"
_REMARK_KEY = "bench_remark"
_ONE_TO_FIVE = re.compile(r"[1-4](?:[.,]\d+)?|5(?:[.,]0+)?")


class HumanReview(NamedTuple):
    """What a person has said of one trial. Both parts may be empty."""

    ratings: dict[str, float]
    remark: str


def read_review(trial: Trial, listener: Listener) -> HumanReview:
    """Read the ratings and the remark from a trial's note, and warn of an invalid rating."""
    try:
        properties = Frontmatter(files.read_text(trial.path)).properties if trial.path else {}
    except NoteError:
        properties = {}
    ratings = {}
    for key, value in properties.items():
        if not key.startswith(_RATING_PREFIX) or not value:
            continue
        if _ONE_TO_FIVE.fullmatch(value):
            name = key.removeprefix(_RATING_PREFIX).replace("_", " ")
            ratings[name] = float(value.replace(",", "."))
        else:
            listener.warn(
                f"Left out {key} in {trial.path}: it is {value[:20]!r}, and must be from 1 to 5."
            )
    return HumanReview(ratings, properties.get(_REMARK_KEY, ""))


def _is_reviewed(trial: Trial, listener: Listener) -> bool:
    review = read_review(trial, listener)
    return bool(review.ratings or review.remark)


def trials_to_rate(
    place: Place, batch_name: str | None, include_rated: bool, listener: Listener
) -> list[Trial]:
    """Return a batch's answered trials, shuffled so that their order hides the variant."""
    batch = find_batch(place, batch_name)
    if batch is None:
        raise BenchError(
            f"No trials are stored in {place.folder}. Make some with `agmo-bench suite run`."
        )
    trials = [trial for trial in batch.latest_trials(listener) if not trial.error]
    if not include_rated:
        trials = [trial for trial in trials if not _is_reviewed(trial, listener)]
    random.shuffle(trials)
    return trials


def save_review(trial: Trial, ratings: Mapping[str, int], remark: str, context: Context) -> None:
    """Write ratings and a remark into a trial's note. A deleted note is made again."""
    assert trial.path is not None
    properties: dict[str, PropertyValue] = {}
    for name, value in ratings.items():
        properties[_RATING_PREFIX + re.sub(r"\W+", "_", name.casefold())] = value
    if remark:
        properties[_REMARK_KEY] = context.secrets.mask(remark)

    def with_review(note: str) -> str:
        return set_properties(note or new_trial_note(trial), properties)

    files.update(trial.path, context.place.vault, with_review)
