"""Gives an output's figures the names of the baseline's rows that follow them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from agmo_bench.extract.guidance import Extraction, Guidance
from agmo_bench.follow.rows import known_positions
from agmo_bench.listener import Listener
from agmo_bench.masking import Secrets
from agmo_bench.model import (
    DEFAULT_THRESHOLD,
    INSTRUCTIONS,
    READER,
    TIMED,
    Baseline,
    FigureLocation,
    Metric,
    Position,
)
from agmo_bench.rows.matching import match_names, match_rows
from agmo_bench.units import comparable, convert, split_bracketed_unit, words_of
from agmo_bench.vault.folder import Folder

if TYPE_CHECKING:
    from agmo_bench.follow.figures import Figures, FoundFigure
    from agmo_bench.follow.search import PositionSearch

PRINTED = " (printed)"  # marks a figure whose name is taken
_MOST_WARNINGS = 10
Reread = Callable[[Sequence[str]], Extraction]  # the same output, for these names alone


class Follower:
    """For all the measurements of one call, so that every side and repeat is read alike."""

    def __init__(
        self,
        baseline: Baseline,
        folder: Folder,
        secrets: Secrets,
        listener: Listener,
        is_lazy: bool,
    ) -> None:
        """`is_lazy` reads the baseline's output only once an output does not match the rows."""
        self.baseline = baseline
        self.folder = folder
        self.secrets = secrets
        self.listener = listener
        self.rows = {row.name: row for row in baseline.metrics}
        self.positions, self._unrecorded = known_positions(baseline)
        self._is_lazy = is_lazy
        self._searched: PositionSearch | None = None
        self.in_use: dict[str, Position] = {}  # those that have found a figure
        self._told: set[str] = set()
        names = {*baseline.sources, *self.rows, *self._spot_names(self.positions)}
        self._ours = _measured_by_us(names, baseline.counted)

    @staticmethod
    def _spot_names(positions: Mapping[str, Position]) -> set[str]:
        return {
            spot.name for position in positions.values() for spot in position.spots if spot.name
        }

    @property
    def expected(self) -> frozenset[str]:
        """The names that the reader is to keep."""
        return frozenset(self.rows.keys() | self._spot_names(self.positions))

    @property
    def renamed_timings(self) -> dict[str, str]:
        """The rows that follow what we measure ourselves, by our name for it."""
        names = {position.spots[0].name: row for row, position in self.positions.items()}
        return {name: row for name, row in names.items() if name in self._ours}

    def timings(self, metrics: Sequence[Metric]) -> tuple[Metric, ...]:
        rows = self.renamed_timings
        for name in rows.keys() & {metric.name for metric in metrics}:
            self.in_use[rows[name]] = self.positions[rows[name]]
            self._tell_of_a_new_position(rows[name], name)
        return tuple(replace(metric, name=rows.get(metric.name, metric.name)) for metric in metrics)

    def follow(
        self, found: Extraction, guidance: Guidance, reread: Reread | None = None
    ) -> tuple[Metric, ...]:
        metrics = self._follow(found, guidance, reread)
        return (
            metrics
            if self.baseline.readout.reader == READER
            else self._with_units_in_names(metrics)
        )

    def _with_units_in_names(self, metrics: Sequence[Metric]) -> tuple[Metric, ...]:
        """Give metrics the names of rows that hold a unit.

        An earlier reader left a unit inside some names, as in `Reply time [ms] avg`. Such a row
        keeps its name.
        """
        pairs = match_names(self.rows, (metric.name for metric in metrics))
        rows = {
            name: row for row, name in pairs.items() if row != name == split_bracketed_unit(row)[0]
        }
        return tuple(replace(m, name=rows[m.name]) if m.name in rows else m for m in metrics)

    def _follow(
        self, found: Extraction, guidance: Guidance, reread: Reread | None
    ) -> tuple[Metric, ...]:
        if (
            not self.positions
            and self._is_lazy
            and self._is_as_expected(found.metrics, {}, guidance)
        ):
            return found.metrics
        figures = self._figures(found, guidance, reread)
        followed = self._followed(figures, guidance)
        if self._searched is None and not (
            self._is_lazy and self._is_as_expected(found.metrics, followed, guidance)
        ):
            self._search(guidance, found.metrics)
            figures = self._figures(found, guidance, reread)
            followed = self._followed(figures, guidance)
        self.in_use |= {row: self.positions[row] for row in followed}
        followed |= self._by_their_lines(figures, followed, guidance)
        for row, figure in followed.items():
            if figure.count_changed:
                self._tell(
                    row,
                    f"The row {row} follows {figures.shown(figure.metric)}, "
                    "though a count there changed.",
                )
            self._tell_of_a_new_position(row, figures.shown(figure.metric))
        return self._renamed(
            found.metrics, {row: figure.metric for row, figure in followed.items()}
        )

    def _figures(self, found: Extraction, guidance: Guidance, reread: Reread | None) -> "Figures":
        """--only may name a row, and so leave out the figure that it follows."""
        from agmo_bench.follow.figures import Figures

        unwanted = [name for name in self._spot_names(self.positions) if not guidance.wants(name)]
        if unwanted and reread:
            found = found._replace(metrics=(*found.metrics, *reread(unwanted).metrics))
        return Figures(found, self.secrets)

    def _followed(self, figures: "Figures", guidance: Guidance) -> dict[str, "FoundFigure"]:
        wanted = {
            row: position
            for row, position in self.positions.items()
            if position.spots[0].name not in self._ours
            and any(name and guidance.wants(name) for name in (row, position.spots[0].name))
        }
        return {row: found for row, position in wanted.items() if (found := figures.at(position))}

    def _by_their_lines(
        self, figures: "Figures", followed: Mapping[str, "FoundFigure"], guidance: Guidance
    ) -> dict[str, "FoundFigure"]:
        """Find the figures of unmatched rows by their lines.

        A reader may put a count in a name in one run and leave it out in the next.
        """
        if self._searched is None:
            return {}
        pairs = match_rows(self.rows, figures.metrics)
        taken = {*pairs.values(), *(figure.metric.name for figure in followed.values())}
        found = {}
        for row in (
            row
            for row in self.rows
            if row not in pairs and row not in followed and guidance.wants(row)
        ):
            position = self._searched.by_line(row)
            figure = figures.at(position) if position else None
            if (
                position
                and figure
                and figure.metric.name not in taken
                and _words(figure.metric.name) == _words(row)
            ):
                found[row] = figure
                self.in_use[row] = position
                self._unrecorded.add(row)
        return found

    def _is_as_expected(
        self, metrics: Sequence[Metric], followed: Mapping[str, object], guidance: Guidance
    ) -> bool:
        settled = {*followed, *self._ours, *self.renamed_timings.values()}
        rows = [row for row in self.rows if row not in settled and guidance.wants(row)]
        printed = {metric.name: metric for metric in metrics}
        pairs = (
            {row: row for row in rows}
            if printed.keys() >= set(rows)
            else match_names(rows, printed)
        )
        if len(pairs) < len(rows):
            return False
        if self.baseline.readout.reader == READER or not self.baseline.source:
            return True
        # A name that an earlier reader gave to another figure shows as a new name beside it, or as
        # a jump.
        is_steady = all(_is_near(printed[name], self.rows[row]) for row, name in pairs.items())
        return is_steady and len(printed) == len(pairs) and not self._unrecorded

    def _search(self, guidance: Guidance, metrics: Sequence[Metric]) -> None:
        from agmo_bench.follow.search import search

        self._searched = found = search(
            self.baseline, self.positions, guidance, self.folder, self.secrets
        )
        self.positions |= found.positions
        self._unrecorded |= found.positions.keys()
        printed = match_names(self.rows, (metric.name for metric in metrics))
        for row, doubt in found.doubts.items():
            if row not in printed and guidance.wants(row):
                self._tell(row, doubt)

    def _renamed(
        self, metrics: Sequence[Metric], followed: Mapping[str, Metric]
    ) -> tuple[Metric, ...]:
        """Give each followed figure its row's name.

        A followed figure loses the reader's name, unless another row goes by that.
        """
        names = [metric.name for metric in metrics]
        barred = {
            *followed,
            *(row for row, position in self.positions.items() if position.overrides),
        }
        pairs = match_names(self.rows, names)
        clashing = {name for row, name in pairs.items() if row in barred}
        gone = {figure.name for figure in followed.values()} - (set(pairs.values()) - clashing)
        kept = [
            replace(m, name=m.name + PRINTED) if m.name in clashing else m
            for m in metrics
            if m.name not in gone
        ]
        self.in_use |= {
            name + PRINTED: Position((FigureLocation(name),)) for name in clashing - gone
        }
        for row, figure in followed.items():
            better = self.rows[row].better if figure.better == "unknown" else figure.better
            kept.append(replace(figure, name=row, better=better))
        return tuple(sorted(kept, key=lambda metric: metric.line or 0)) if followed else tuple(kept)

    def _tell_of_a_new_position(self, row: str, figure: str) -> None:
        if row in self._unrecorded:
            has_own_unit = (
                row in self.positions and self.positions[row].spots[0].read_as is not None
            )
            unit = f", as {self.rows[row].unit or 'a bare number'}" if has_own_unit else ""
            self._tell(
                row,
                f"The row {row} follows {figure}{unit}. "
                "If that is right, update-baseline records it.",
            )

    def _tell(self, row: str, warning: str) -> None:
        if row not in self._told:
            self._told.add(row)
            more = "More rows follow their numbers, or cannot. Any that found no figure is listed as missing."
            self.listener.warn(warning if len(self._told) <= _MOST_WARNINGS else more)


def _measured_by_us(names: set[str], is_counted: bool) -> set[str]:
    """Pick the names of our own count or timings, also after a label of --each."""
    ours = (INSTRUCTIONS,) if is_counted else TIMED
    labels = {name.removesuffix(ours[0]) for name in names if name.endswith(ours[0])}
    found = {INSTRUCTIONS} if is_counted else set()
    for label in labels:
        together = {label + name for name in ours}
        if together <= names and (not label or "=" in label):
            found |= together
    return found


def _words(name: str) -> list[str]:
    return [word for word in words_of(name) if not word.isdigit()]


def _is_near(metric: Metric, row: Metric) -> bool:
    if not comparable(metric.unit, row.unit):
        return False
    return (
        abs(convert(metric.value, metric.unit, row.unit) - row.value) * 100
        <= abs(row.value) * DEFAULT_THRESHOLD
    )
