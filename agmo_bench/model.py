"""The data that passes between the packages. Nothing here touches a file or a terminal.

A `Run` holds `Metric`s, and the `Evidence` of how they were measured. A `Baseline` is the run that
others are compared with; each of its rows is a metric with a `Rule`. The judge gives each metric a
`Verdict`, and a run's verdicts and `Doubt`s together are a `Comparison`.

Notes store the field names of `About`, `Evidence`, `FigureLocation`, `Judgement`, `Readout` and
`Untracked` as JSON keys, so those fields cannot be renamed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from agmo_bench.units import Amount, Kind, kind_of, to_si

# Which way a metric gets better.
Direction = Literal["lower", "higher", "unknown"]

# The result for one metric, from worst to best.
Status = Literal[
    "over-limit",  # it breaks its row's Limit
    "regression",  # it is worse by the threshold or more
    "changed",  # it moved by the threshold, and its direction is unknown
    "inconclusive",  # the evidence neither shows a regression nor rules one out
    "incomparable",  # the two values are of different kinds, such as a time and a size
    "missing",  # only the baseline has it
    "accepted",  # a regression that a commit's Bench-Accept trailer allows
    "improved",  # it is better by the threshold or more
    "new",  # only the run has it
    "ok",  # it is within the threshold
    "off",  # it is recorded, but not judged
]
WORST_FIRST: tuple[Status, ...] = get_args(Status)
FAILING: tuple[Status, ...] = ("over-limit", "regression")
DOUBTFUL: tuple[Status, ...] = ("changed", "inconclusive", "incomparable", "missing")
PASSING: tuple[Status, ...] = ("ok", "improved")

# The result for a whole run, from worst to best.
Outcome = Literal["error", "regression", "warning", "no-baseline", "ok"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

# How a run is to be judged.
Method = Literal[
    "threshold",  # by the threshold alone
    "samples",  # by its samples against the baseline, or by pairs for the rows that have them
    "pairs",  # by pairs alone
]

# What one verdict is based on.
Grounds = Literal[
    "threshold",  # two single values
    "samples",  # repeated runs against the baseline's value
    "pairs",  # the old and the new code, run in turn
    "outside",  # the old code is slower too, so the cause is outside the commits
    "cpu",  # the baseline's value is from another CPU
    "doubt",  # it would be an improvement, but the two sides may not be alike
]

# Why measuring ended before every verdict was settled.
Obstacle = Literal[
    "",  # it did not
    "budget",  # the time ran out
    "max-pairs",  # the maximum number of pairs was reached
    "runs",  # the number of runs was fixed in advance
    "interrupt",  # the user pressed Ctrl-C
    "no-repeat",  # the command could not be repeated
    "no-old-code",  # the baseline has no code to run in pairs
    "old-side-fails",  # the baseline's code does not run
    "same-thing",  # the command uses nothing in the checkout, so both sides would be the same
]

# What a suite's metric measures.
Measure = Literal["score", "category", "pass rate", "completed", "detection", "precision"]

DEFAULT_THRESHOLD = Decimal(10)  # percent

# The significance level of one test of a paired run. It is divided among the run's metrics.
INTERIM_ALPHA = Decimal("0.001")  # while more pairs may follow
FINAL_ALPHA = Decimal("0.01")  # at the last test

# The names of the metrics that agmo-bench measures itself, by timing or counting the command.
WALL_TIME = "wall time"
CPU_TIME = "cpu time"
PEAK_MEMORY = "peak memory"
TIMED_METRICS = (WALL_TIME, CPU_TIME, PEAK_MEMORY)
INSTRUCTIONS = "instructions"

# The version of the rules for reading output. Raise it when a metric's name may come to mean
# another figure: older baselines are then checked against their output.
READER_VERSION = 2


class Origin(NamedTuple):
    """Where in a command's output a metric was found, and why it has its direction."""

    reader: str  # the tool or the layout that it was read as
    text: str  # the output that it was read from
    reason: str  # for its direction
    benchmark: str = ""  # the name by which the harness can run this benchmark alone


class CaseScore(NamedTuple):
    """One case's contribution to a suite's metric."""

    name: str
    version: str  # changes whenever the case does
    score: Decimal | None  # percent; None where no trial was graded
    trials: tuple[Decimal, ...] = ()  # the score of each trial; version 0.1 recorded none
    bar: Decimal | None = None  # in a pass rate: the lowest score that passes


class SuiteBasis(NamedTuple):
    """What a suite's metric measures, of which variant, and how it was graded."""

    variant: str
    measure: Measure
    version: str  # changes whenever the variant does
    grading: Mapping[str, str]  # a fingerprint of each part of the grading, such as the judge
    is_part: bool = False  # only some of the cases or variants were run
    regraded: tuple[CaseScore, ...] = ()  # the baseline's answers, scored by the current grading
    regraded_baseline: str = ""  # the start time of that baseline, which identifies it


@dataclass(frozen=True, slots=True)
class Metric:
    """One measured quantity, with its value and unit as they were printed."""

    name: str
    value: Decimal  # the median of the samples, unless a person has edited it
    unit: str = ""
    better: Direction = "unknown"
    samples: tuple[Decimal, ...] = ()  # one for each run or, after one run, the harness's own
    line: int | None = None  # in the output or the note that it was read from, counted from 1
    origin: Origin | None = None
    cases: tuple[CaseScore, ...] = ()  # suites only
    floor: Decimal | None = None  # `TIMED_METRICS` only: a smaller value is mostly noise
    basis: SuiteBasis | None = field(default=None, hash=False)  # suites only; older notes lack it

    @property
    def is_below_noise_floor(self) -> bool:
        """Whether the value is too small to be judged."""
        return self.floor is not None and self.value < self.floor

    @property
    def is_timing(self) -> bool:
        """Whether it depends on the machine's speed, unlike a size or a count."""
        return self.kind in ("time", "rate", "bandwidth")

    @property
    def kind(self) -> Kind:
        """What the unit measures, such as time or bytes."""
        return kind_of(self.unit)

    @property
    def si_value(self) -> float:
        """The value in the base unit of its kind, such as seconds."""
        return float(to_si(self.value, self.unit))


class Threshold(NamedTuple):
    """The smallest change that counts. Where both fields are set, each must be reached."""

    percent: Decimal | None = None
    amount: Amount | None = None


class Limit(NamedTuple):
    """A bound that a metric must keep whatever its baseline is, such as `≤ 200 ms`."""

    sign: Literal["≤", "<", "≥", ">"]
    amount: Amount


class Rule(NamedTuple):
    """What a row demands of its metric: its Better, Threshold and Limit cells."""

    better: Direction | None = None  # None: the metric's own direction
    threshold: Threshold | Literal["off"] | None = None  # None: the run's threshold
    limit: Limit | None = None


NO_RULE = Rule()


class Source(NamedTuple):
    """The code that a baseline's row was measured on, and how precise that measurement was."""

    commit: str | None
    dirty: bool = False  # tracked files differed from the commit
    value: str = ""  # as measured, with its unit; a row with another Value was edited by a person
    noise: Decimal = Decimal(0)  # the uncertainty of the value, in percent
    harness_noise: Decimal | None = None  # the same by the harness's own samples, if recorded
    snapshot: str | None = None  # a commit of the working tree, where `commit` lacks some of it

    @property
    def code(self) -> "Source":
        """The fields that identify the code, without the value and its noise."""
        return Source(self.commit, self.dirty, snapshot=self.snapshot)


class FigureLocation(NamedTuple):
    """How to find one figure again in a later output.

    A figure that a reader finds is known by `name`. Any other is known by the `wording` of its
    line, and the fields after that tell it from similar lines.
    """

    name: str = ""
    unit: str = ""  # the figure's unit when it was first found
    read_as: str | None = None  # the row's unit, where that differs
    is_alone: bool = False  # no other line is worded like it, so a count in the line may change
    wording: str = ""  # the line, with its numbers blanked
    column: int = 0  # which of the line's numbers it is, from 0
    headings: tuple[str, ...] = ()  # the wording of the headings above it, nearest first
    depth: int = 0  # how many headings were looked for
    parents: tuple[str, ...] = ()  # the wording of the lines that it is indented under
    counted_headings: bool = False  # a line such as "Testing size 1000" is a heading too
    # The parameters that identify it, each as its index among the other numbers of the line and
    # its headings, and its value.
    keys: tuple[tuple[int, str], ...] = ()
    nth: int = 0  # its index among the lines that match all of the above
    of: int = 1  # how many such lines there are; 0 takes every line with this wording


class Position(NamedTuple):
    """The figure that a baseline's row follows, or the figures that it is the median of."""

    spots: tuple[FigureLocation, ...]
    overrides: bool = False  # the reader gives the row's name to another figure


class Readout(NamedTuple):
    """How a run's output was read, and what it held besides metrics."""

    reader: int = 0  # `READER_VERSION` at the time; 0 where that is not known
    positions: Mapping[str, Position] = {}  # by row
    settings: Mapping[str, str] = {}  # the settings that it printed, such as a batch size
    work: Mapping[str, str] = {}  # the counts of work that it printed, such as rows scanned
    source: str | None = None  # baselines only: the run that this and the Raw Output came from
    apart: tuple[str, ...] = ()  # baselines only: the rows that came from another run
    # It describes an earlier baseline, because version 0.1 promoted a run without updating it.
    is_stale: bool = False


class Doubt(NamedTuple):
    """A fact that makes "no regression" unsafe to say, and the one action that clears it."""

    reason: str  # a clause that follows "Not cleared: "
    action: str  # a whole sentence
    is_cleared_by_update: bool = False  # making this run the baseline clears it
    is_absolute: bool = False  # it holds against any baseline, and an improvement still counts

    @property
    def sentence(self) -> str:
        """The doubt as users see it."""
        return f"Not cleared: {self.reason}. {self.action}"


class Untracked(NamedTuple):
    """A printed number that is not a metric, and that differs from one output to another."""

    name: str  # its label and its line
    label: str
    unit: str
    first: Decimal  # its value in the baseline's output or, in pairs alone, in the first output
    samples: tuple[Decimal, ...]
    old_samples: tuple[Decimal, ...]  # the old side's, in pairs
    lines: tuple[str, str]  # the old line and the new line, as printed
    pooled_in: str = ""  # the name of the metric, if any, that it is one sample of


class Evidence(NamedTuple):
    """How a run was measured.

    With the run's samples and the baseline, this is all that the judge needs.
    """

    method: Method = "threshold"
    runs: int = 1  # of the new code; in pairs, the number of pairs; of a suite, its rounds
    # The old side of pairs. Its samples pair up with the run's, in order.
    reference: "Baseline | None" = None
    alpha: Decimal = INTERIM_ALPHA  # the significance level that the pairs are judged at
    # The number of runs of each metric that was settled early and left out of later runs.
    runs_by_metric: Mapping[str, int] = {}
    # For a metric whose pairs all ran only a part of the harness: its values in the earlier runs
    # of the whole command.
    whole_values: Mapping[str, tuple[Decimal, ...]] = {}
    # For several runs of a harness that prints samples: their median's uncertainty, in percent.
    harness_noise: Mapping[str, Decimal] = {}
    untracked: tuple[Untracked, ...] = ()
    # The `promoted` stamp of the baseline that `untracked` was compared with. None in pairs alone.
    untracked_against: str | None = None
    is_fixed_time: bool = False  # the harness does fewer iterations of slower code
    obstacle: Obstacle = ""
    accepted: Mapping[str, str] = {}  # the globs of Bench-Accept trailers, each with its reason
    is_new: bool = False  # the benchmark does not exist on the old side
    foreign_baseline: str = ""  # the baseline's repository, where that is not this one
    doubts: tuple[Doubt, ...] = ()  # those found while measuring, which the judge cannot see
    warnings: tuple[str, ...] = ()
    # The flags that a suggested command must repeat, each with its value.
    flags: tuple[tuple[str, ...], ...] = ()
    is_declared: bool = False  # the command comes from agmo-bench.toml

    def runs_of(self, metric: Metric) -> int:
        """Return how many runs should have printed a metric."""
        return self.runs_by_metric.get(metric.name, self.runs)


class About(NamedTuple):
    """Facts about a run's commit and machine that its note keeps in a hidden comment.

    With them, the history reads the same where the repository is not at hand.
    """

    subject: str = ""  # the first line of the commit's message
    forge: str = ""  # the repository's web address
    default_branch: str = ""
    interpreter: str = ""  # its name and version
    load: str = ""  # the machine's load average for each core, when the run began
    pace: str = ""  # the machine's speed: the microseconds that a fixed loop took between runs
    statistic: str = ""  # "mean" where the values were imported and are means, not medians
    snapshot: str = ""  # a commit of the working tree, where the run's commit lacks some of it
    changes: str = ""  # a digest of a dirty tree's changes to tracked files
    script: str = ""  # backfilled runs: the benchmark's script, with a digest of its content


class Judgement(NamedTuple):
    """What a saved verdict was made from, so that a hand edit can be told from a promotion."""

    baseline: str  # the baseline's `promoted` stamp; empty for a typed baseline or none
    threshold: Decimal
    run_digest: str
    baseline_digest: str


@dataclass(frozen=True)
class Run:
    """One measurement of a benchmark: its metrics, where they came from, and their evidence."""

    metrics: tuple[Metric, ...]
    started: datetime | None = None
    has_time: bool = True  # False where a note gives only the day of `started`
    command: str | None = None
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False  # tracked files differed from the commit
    host: str | None = None
    cpu: str | None = None
    remark: str | None = None  # the text of --message
    path: Path | None = None  # of its note
    status: str | None = None  # the `Outcome` that its note records
    judgement: Judgement | None = None
    evidence: Evidence = field(default=Evidence(), hash=False)
    trials: str | None = None  # suites only: the name of its folder in _trials/
    rules: Mapping[str, Rule] = field(default_factory=dict, hash=False)  # by row
    readout: Readout = field(default=Readout(), hash=False)
    counted: bool = False  # it was made with --count, so its one metric is `INSTRUCTIONS`
    committed: datetime | None = None  # the date of its commit
    tag: str | None = None  # a git tag of its commit
    backfilled: bool = False  # it measured a past commit, and so is never the latest run
    about: About = field(default=About())

    @property
    def reference(self) -> "Baseline | None":
        """The old side, where the run was made in pairs."""
        return self.evidence.reference

    @property
    def code(self) -> Source:
        """The code that it measured: its commit, and any snapshot of uncommitted work."""
        return Source(self.commit, self.dirty, snapshot=self.about.snapshot or None)

    @property
    def threshold(self) -> Decimal:
        """The threshold that it was saved with, in percent."""
        return self.judgement.threshold if self.judgement else DEFAULT_THRESHOLD

    @property
    def date(self) -> str | None:
        """The day on which it started, as YYYY-MM-DD."""
        return self.started.date().isoformat() if self.started else None

    def rule_for(self, metric: Metric) -> Rule:
        """Return the rule in a metric's row of this run's own note."""
        return self.rules.get(metric.name, NO_RULE)

    def with_evidence(self, **changes: Any) -> "Run":
        """Return a copy with some fields of its evidence changed."""
        return replace(self, evidence=self.evidence._replace(**changes))

    def without_pairs(self) -> "Run":
        """Return a copy without its old side, to be judged by its own samples alone."""
        if self.reference is None:
            return self
        return self.with_evidence(method="samples", reference=None, accepted={}, untracked=())


@dataclass(frozen=True, repr=False)
class Baseline(Run):
    """What a run is judged against: baseline.md, another run, or the old side of pairs."""

    promoted: str | None = None  # when update-baseline wrote it, which identifies this baseline
    source: str | None = None  # the name of the note that it was taken from
    reason: str | None = None  # why it was updated
    sources: Mapping[str, Source] = field(default_factory=dict, hash=False)  # by row
    # The names in each row's Was cell.
    former_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    # The number and the text of each line that looks like a row, but was not read as one.
    unread: tuple[tuple[int, str], ...] = ()
    warnings: tuple[str, ...] = ()  # from reading its note

    @classmethod
    def of(cls, run: Run) -> "Baseline":
        """Convert any run to a baseline."""
        if isinstance(run, Baseline):
            return run
        names = [run_field.name for run_field in fields(Run)]
        return cls(**{name: getattr(run, name) for name in names})

    def source_of(self, row: str) -> Source:
        """Return where a row was measured, which by default is the baseline's own commit."""
        return self.sources.get(row) or Source(self.commit, self.dirty)


@dataclass(frozen=True, slots=True)
class Verdict:
    """The judge's result for one metric. At least one of `current` and `baseline` is set."""

    status: Status
    current: Metric | None  # None where the metric is missing
    baseline: Metric | None  # the baseline's row, or the old side's metric; None where it is new
    better: Direction = "unknown"  # the direction that it was judged by
    delta: Fraction | None = None  # the change in percent; None if from zero, or not compared
    threshold: Threshold | None = None  # None where it was not judged
    interval: tuple[Fraction, Fraction] | None = None  # about a 95% confidence interval for `delta`
    rule: Rule = NO_RULE
    usual: Fraction | None = None  # its usual swing between recent runs, in percent
    reason: str = ""  # why a regression is accepted
    repeats: int | None = None  # suites: about how many repeats would settle an inconclusive one
    visible_fall: Fraction | None = None  # suites: the minimum detectable fall, in percent
    grounds: Grounds = "threshold"
    is_settled: bool = True  # more measuring of the same kind would not change it
    untracked: Untracked | None = None  # set where the number is not a metric

    @property
    def metric(self) -> Metric:
        """The run's metric or, where that is missing, the baseline's."""
        metric = self.current or self.baseline
        assert metric is not None
        return metric

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def delta_pct(self) -> float | None:
        """`delta` as a float."""
        return None if self.delta is None else float(self.delta)

    @property
    def loss_pct(self) -> float:
        """By how many percent it got worse. With an unknown direction, any change is a loss."""
        delta = self.delta_pct or 0
        return {"lower": delta, "higher": -delta, "unknown": abs(delta)}[self.better]

    @property
    def urgency(self) -> float:
        """The sort key among verdicts of one status, highest first. Those that did not move tie."""
        if self.status not in ("regression", "changed", "improved", "inconclusive", "accepted"):
            return 0
        if self.delta is None:
            return float("inf")
        return self.loss_pct if self.status == "inconclusive" else float(abs(self.delta))


@dataclass(frozen=True)
class Comparison:
    """The judge's result for a whole run."""

    run: Run
    baseline: Baseline | None  # None where there was none, or where it could not be read
    verdicts: tuple[Verdict, ...]
    threshold: Decimal = DEFAULT_THRESHOLD  # in percent, for the rows that set none
    remarks: tuple[str, ...] = ()  # warnings that do not affect the status
    error: Exception | None = None  # why the run could not be compared
    doubts: tuple[Doubt, ...] = ()  # any one of them withholds "ok"

    @property
    def status(self) -> Outcome:
        """The result for the whole run, which follows from its verdicts and doubts."""
        statuses = {verdict.status for verdict in self.verdicts}
        if self.error:
            return "error"
        if statuses.intersection(FAILING):
            return "regression"
        if self.baseline is None:
            return "no-baseline"
        if self.doubts or statuses.intersection(DOUBTFUL):
            return "warning"
        return "ok"

    @property
    def warnings(self) -> tuple[str, ...]:
        """The remarks and the doubts, as sentences."""
        return (*self.remarks, *(doubt.sentence for doubt in self.doubts))

    def having(self, *statuses: Status) -> list[Verdict]:
        """Return the verdicts with these statuses, worst first."""

        def severity(verdict: Verdict) -> tuple[int, float]:
            return WORST_FIRST.index(verdict.status), -verdict.urgency

        matching = [verdict for verdict in self.verdicts if verdict.status in statuses]
        return sorted(matching, key=severity)

    def worst_first(self) -> list[Verdict]:
        """Return all the verdicts, worst first."""
        return self.having(*WORST_FIRST)
