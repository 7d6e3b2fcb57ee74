"""A benchmark's history, as the dashboard, `history` and the site show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agmo_bench.history.events import Event, events_in
from agmo_bench.history.series import Series, build_series
from agmo_bench.history.verdicts import PastVerdicts
from agmo_bench.model import DEFAULT_THRESHOLD, WORST_FIRST, Baseline, Comparison, Run, Verdict


@dataclass(frozen=True)
class Overview:
    """A benchmark's runs in the order of the code, with the main line's last one judged."""

    runs: Sequence[Run]
    main: Sequence[Run]  # those on the main line
    comparison: Comparison | None  # None where that run is unreadable, or there is none
    problem: str | None = None  # why it is unreadable
    baseline: Baseline | None = None
    experiments: Sequence[Run] = ()  # the runs of uncommitted work that was given up

    @cached_property
    def series(self) -> list[Series]:
        """The series of the main line."""
        return build_series(self.main, self.baseline.former_names if self.baseline else {})

    @cached_property
    def past(self) -> PastVerdicts:
        threshold = self.comparison.threshold if self.comparison else DEFAULT_THRESHOLD
        return PastVerdicts(self.main, self.baseline, threshold)

    @cached_property
    def events(self) -> list[Event]:
        verdicts = self.comparison.verdicts if self.comparison else ()
        return events_in(self.series, {verdict.name: verdict.better for verdict in verdicts})

    @cached_property
    def branches(self) -> dict[str, list[Run]]:
        """The runs beside the main line. The branch that was measured last comes first."""
        elsewhere = set(map(id, (*self.main, *self.experiments)))
        found = defaultdict(list)
        beside = (run for run in self.runs if id(run) not in elsewhere)
        for run in sorted(
            beside, key=lambda run: run.started.timestamp() if run.started else 0, reverse=True
        ):
            found[run.branch or ""].append(run)
        return {branch: runs[::-1] for branch, runs in found.items()}

    @cached_property
    def rows(self) -> list[tuple[Verdict, Series | None]]:
        """Each verdict with its series, worst first.

        Of those with no news, the ones that had a step come first.
        """
        by_name = {series.latest.name: series for series in reversed(self.series)}
        verdicts = self.comparison.worst_first() if self.comparison else ()
        rows = [(verdict, by_name.get(verdict.metric.name)) for verdict in verdicts]

        def rank(row: tuple[Verdict, Series | None]) -> tuple[int, bool]:
            verdict, series = row
            return WORST_FIRST.index(verdict.status), verdict.status in ("ok", "new") and not (
                series and series.steps
            )

        return sorted(rows, key=rank)
