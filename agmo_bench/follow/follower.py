"""Give an output's figures the names of the baseline's rows that follow them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from agmo_bench.extract.guidance import Extraction, Guidance
from agmo_bench.follow.rows import known_positions, names_in
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.model import (
    DEFAULT_THRESHOLD,
    INSTRUCTIONS,
    READER_VERSION,
    TIMED_METRICS,
    Baseline,
    FigureLocation,
    Metric,
    Position,
)
from agmo_bench.rows.matching import match_names, match_rows
from agmo_bench.units import comparable, convert, split_bracketed_unit, words_of
from agmo_bench.vault.folder import Folder

# These two are imported where they are used, since a run whose names all match needs neither.
if TYPE_CHECKING:
    from agmo_bench.follow.figures import Figures, FoundFigure
    from agmo_bench.follow.search import PositionSearch

PRINTED_SUFFIX = (
    " (printed)"  # is added to the name of a printed figure, if something else has that name
)
_MAX_WARNINGS = 10
_MORE_WARNINGS = (
    "More rows were looked up by their values. Any that found no figure is listed as missing."
)
Reread = Callable[[Sequence[str]], Extraction]  # reads the same output again, for these names only


class Follower:
    """Finds the figures of a baseline's rows in each output.

    One follower serves a whole command, so that every side and repeat is read in the same way.
    """

    def __init__(
        self,
        baseline: Baseline,
        folder: Folder,
        secrets: Secrets,
        listener: Listener,
        is_lazy: bool,
    ) -> None:
        """With `is_lazy`, the baseline's output is read only once an output lacks a row's name."""
        self.baseline = baseline
        self.rows = {row.name: row for row in baseline.metrics}
        self.in_use: dict[str, Position] = {}  # the positions that have found a figure
        self._folder = folder
        self._secrets = secrets
        self._listener = listener
        self._is_lazy = is_lazy
        self._positions, self._unrecorded_rows = known_positions(baseline)
        self._search: PositionSearch | None = None
        self._warned_rows: set[str] = set()
        names = {*baseline.sources, *self.expected}
        self._own_measurements = _own_measurements(names, baseline.counted)

    @property
    def expected(self) -> frozenset[str]:
        """The names that the reader must keep as metrics."""
        return frozenset(self.rows.keys() | names_in(self._positions.values()))

    @property
    def renamed_timings(self) -> dict[str, str]:
        """The rows that follow what we measure ourselves, by our name for it."""
        rows = {position.spots[0].name: row for row, position in self._positions.items()}
        return {name: row for name, row in rows.items() if name in self._own_measurements}

    def timings(self, metrics: Sequence[Metric]) -> tuple[Metric, ...]:
        """Give what we measured ourselves the names of the rows that follow it."""
        rows = self.renamed_timings
        for name in rows.keys() & {metric.name for metric in metrics}:
            row = rows[name]
            self.in_use[row] = self._positions[row]
            self._warn_if_unrecorded(row, name)
        return _rename(metrics, rows)

    def follow(
        self, extraction: Extraction, guidance: Guidance, reread: Reread | None = None
    ) -> tuple[Metric, ...]:
        """Return an output's metrics, with each followed figure under its row's name."""
        metrics = extraction.metrics
        if self._positions or self._needs_search(metrics, (), guidance):
            metrics = self._with_row_names(metrics, self._find(extraction, guidance, reread))
        if self.baseline.readout.reader != READER_VERSION:
            metrics = self._with_units_in_names(metrics)
        return metrics

    def _find(
        self, extraction: Extraction, guidance: Guidance, reread: Reread | None
    ) -> dict[str, Metric]:
        """Find the figure of each row that does not go by its name, and warn of new positions."""
        figures = self._figures(extraction, guidance, reread)
        followed = self._find_by_position(figures, guidance)
        if self._search is None and self._needs_search(extraction.metrics, followed, guidance):
            self._search_baseline(extraction.metrics, guidance)
            figures = self._figures(extraction, guidance, reread)
            followed = self._find_by_position(figures, guidance)
        self.in_use |= {row: self._positions[row] for row in followed}
        followed |= self._find_by_line(figures, followed, guidance)

        for row, found in followed.items():
            figure = figures.describe(found.metric)
            if found.count_changed:
                self._warn(row, f"The row {row} follows {figure}, though a count there changed.")
            self._warn_if_unrecorded(row, figure)
        return {row: found.metric for row, found in followed.items()}

    def _figures(
        self, extraction: Extraction, guidance: Guidance, reread: Reread | None
    ) -> "Figures":
        """Index an output's figures, including followed ones that --only or --skip left out.

        --only may name a row, and so leave out the figure that the row follows.
        """
        from agmo_bench.follow.figures import Figures

        followed_names = names_in(self._positions.values())
        left_out = [name for name in followed_names if not guidance.wants(name)]
        if left_out and reread:
            metrics = (*extraction.metrics, *reread(left_out).metrics)
            extraction = extraction._replace(metrics=metrics)
        return Figures(extraction, self._secrets)

    def _find_by_position(self, figures: "Figures", guidance: Guidance) -> dict[str, "FoundFigure"]:
        """Find the figures of the wanted rows that have a position in the output."""
        followed = {}
        for row, position in self._positions.items():
            name = position.spots[0].name
            is_wanted = guidance.wants(row) or (name and guidance.wants(name))
            if not is_wanted or name in self._own_measurements:
                continue
            if found := figures.at(position):
                followed[row] = found
        return followed

    def _find_by_line(
        self, figures: "Figures", followed: Mapping[str, "FoundFigure"], guidance: Guidance
    ) -> dict[str, "FoundFigure"]:
        """Find the figures of rows that are still unmatched by their lines, and note the positions.

        A reader may put a count in a name in one run and leave it out in the next.
        """
        if self._search is None:
            return {}
        pairs = match_rows(self.rows, figures.metrics)
        taken = {*pairs.values(), *(found.metric.name for found in followed.values())}
        by_line = {}
        for row in self.rows:
            if row in pairs or row in followed or not guidance.wants(row):
                continue
            position = self._search.position_by_line(row)
            if position is None:
                continue
            found = figures.at(position)
            if found and found.metric.name not in taken and _same_words(found.metric.name, row):
                by_line[row] = found
                self.in_use[row] = position
                self._unrecorded_rows.add(row)
        return by_line

    def _needs_search(
        self, metrics: Sequence[Metric], followed_rows: Collection[str], guidance: Guidance
    ) -> bool:
        """Whether the baseline's output must be searched to find the figures of all the rows."""
        if not self._is_lazy:
            return True
        settled = {*followed_rows, *self._own_measurements, *self.renamed_timings.values()}
        rows = [row for row in self.rows if row not in settled and guidance.wants(row)]
        printed = {metric.name: metric for metric in metrics}
        all_are_printed = all(row in printed for row in rows)
        pairs = {row: row for row in rows} if all_are_printed else match_names(rows, printed)
        if len(pairs) < len(rows):
            return True
        if self.baseline.readout.reader == READER_VERSION or not self.baseline.source:
            return False

        # An earlier reader may have given a name to another figure. That shows as a new name
        # beside it, or as a jump in its value.
        has_new_name = len(printed) != len(pairs)
        is_steady = all(_is_near(printed[name], self.rows[row]) for row, name in pairs.items())
        return has_new_name or not is_steady or bool(self._unrecorded_rows)

    def _search_baseline(self, metrics: Sequence[Metric], guidance: Guidance) -> None:
        """Search the baseline's output for the rows' positions, and warn of those not found."""
        from agmo_bench.follow.search import search_baseline

        search = search_baseline(
            self.baseline, self._positions, guidance, self._folder, self._secrets
        )
        self._search = search
        self._positions |= search.positions
        self._unrecorded_rows |= search.positions.keys()
        matched_rows = match_names(self.rows, (metric.name for metric in metrics))
        for row, warning in search.warnings.items():
            if row not in matched_rows and guidance.wants(row):
                self._warn(row, warning)

    def _with_row_names(
        self, metrics: Sequence[Metric], followed: Mapping[str, Metric]
    ) -> tuple[Metric, ...]:
        """Add each followed figure to the metrics, under its row's name.

        It loses the reader's name, unless another row goes by that. A metric that has the name of a
        row which follows another figure gets `PRINTED_SUFFIX`.
        """
        pairs = match_names(self.rows, (metric.name for metric in metrics))
        overriding = {row for row, position in self._positions.items() if position.overrides}
        clashing = {name for row, name in pairs.items() if row in followed or row in overriding}
        still_needed = set(pairs.values()) - clashing
        replaced = {figure.name for figure in followed.values()} - still_needed

        result = []
        for metric in metrics:
            if metric.name in replaced:
                continue
            if metric.name in clashing:
                self.in_use[metric.name + PRINTED_SUFFIX] = Position((FigureLocation(metric.name),))
                result.append(replace(metric, name=metric.name + PRINTED_SUFFIX))
            else:
                result.append(metric)
        for row, figure in followed.items():
            better = self.rows[row].better if figure.better == "unknown" else figure.better
            result.append(replace(figure, name=row, better=better))
        if followed:
            result.sort(key=lambda metric: metric.line or 0)
        return tuple(result)

    def _with_units_in_names(self, metrics: Sequence[Metric]) -> tuple[Metric, ...]:
        """Give metrics the names of rows that hold a unit.

        An earlier reader left a unit inside some names, as in `Reply time [ms] avg`. Such a row
        keeps its name.
        """
        pairs = match_names(self.rows, (metric.name for metric in metrics))
        rows = {name: row for row, name in pairs.items() if name == split_bracketed_unit(row)[0]}
        return _rename(metrics, rows)

    def _warn_if_unrecorded(self, row: str, figure: str) -> None:
        """Say which figure a row follows, if the baseline does not record that yet."""
        if row not in self._unrecorded_rows:
            return
        position = self._positions.get(row)
        unit = ""
        if position and position.spots[0].read_as is not None:
            unit = f", as {self.rows[row].unit or 'a bare number'}"
        advice = "If that is right, update-baseline records it."
        self._warn(row, f"The row {row} follows {figure}{unit}. {advice}")

    def _warn(self, row: str, warning: str) -> None:
        """Warn once about each row, and only in general terms after the first few."""
        if row in self._warned_rows:
            return
        self._warned_rows.add(row)
        self._listener.warn(warning if len(self._warned_rows) <= _MAX_WARNINGS else _MORE_WARNINGS)


def _rename(metrics: Sequence[Metric], names: Mapping[str, str]) -> tuple[Metric, ...]:
    return tuple(replace(metric, name=names.get(metric.name, metric.name)) for metric in metrics)


def _own_measurements(names: set[str], is_counted: bool) -> set[str]:
    """Pick the names of our own instruction count or timings, also after a label of --each."""
    plain_names = (INSTRUCTIONS,) if is_counted else TIMED_METRICS
    first = plain_names[0]
    labels = {name.removesuffix(first) for name in names if name.endswith(first)}
    own = {INSTRUCTIONS} if is_counted else set()
    for label in labels:
        labelled_names = {label + name for name in plain_names}
        is_our_label = not label or "=" in label
        if is_our_label and labelled_names <= names:
            own |= labelled_names
    return own


def _same_words(name: str, other: str) -> bool:
    """Whether two names have the same words, apart from whole numbers."""
    words = [word for word in words_of(name) if not word.isdigit()]
    other_words = [word for word in words_of(other) if not word.isdigit()]
    return words == other_words


def _is_near(metric: Metric, row: Metric) -> bool:
    """Whether a metric is within the default threshold of its row's value."""
    if not comparable(metric.unit, row.unit):
        return False
    difference = abs(convert(metric.value, metric.unit, row.unit) - row.value)
    return difference * 100 <= abs(row.value) * DEFAULT_THRESHOLD
