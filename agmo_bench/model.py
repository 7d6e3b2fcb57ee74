"""The values that pass between the parts. They touch no file and no terminal."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from agmo_bench.units import Amount, Kind, kind_of, to_si

Direction = Literal["lower", "higher", "unknown"]
Status = Literal[
    "over-limit", "regression", "changed", "inconclusive", "incomparable", "missing", "accepted", "improved", "new", "ok", "off",
]  # fmt: skip
Outcome = Literal["error", "regression", "warning", "no-baseline", "ok"]

DEFAULT_THRESHOLD = Decimal(10)
WORST_FIRST: tuple[Status, ...] = get_args(Status)
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)  # worst first
FAILING: tuple[Status, ...] = ("over-limit", "regression")
PASSING: tuple[Status, ...] = ("ok", "improved")
DOUBTFUL: tuple[Status, ...] = ("changed", "inconclusive", "incomparable", "missing")
WALL_TIME, CPU_TIME, PEAK_MEMORY = TIMED = ("wall time", "cpu time", "peak memory")
INSTRUCTIONS = "instructions"
# Raise it when a name may come to mean another figure: older baselines are then checked against
# their output.
READER = 2

# How a run asks to be judged: by the threshold alone, by its samples against the stored baseline
# (with pairs for the rows that have them), or by pairs alone.
Method = Literal["threshold", "samples", "pairs"]
# What one verdict rests on. "outside": the old code is slower too. "cpu": the baseline is from
# another CPU. "doubt": it would be a gain, but the two sides may not be alike.
Grounds = Literal["threshold", "samples", "pairs", "outside", "cpu", "doubt"]
# Why measuring ended before every verdict was settled.
Obstacle = Literal[
    "",
    "budget",
    "max-pairs",
    "runs",
    "interrupt",
    "no-repeat",
    "no-old-code",
    "old-side-fails",
    "same-thing",
]
# The chance of a false alarm at one test of a paired run, shared among its metrics.
INTERIM_ALPHA = Decimal("0.001")
FINAL_ALPHA = Decimal("0.01")  # at the last test, after which no pair can follow


class Origin(NamedTuple):
    """Where in a command's output a metric was found, and why it has its direction."""

    reader: str
    text: str
    reason: str
    benchmark: str = ""  # as its harness selects it


class CaseScore(NamedTuple):
    """One case's part in a suite's score."""

    name: str
    version: str  # changes whenever the case does
    score: Decimal | None  # percent; None where no trial was graded
    trials: tuple[Decimal, ...] = ()  # the same figure for each; version 0.1 recorded none
    bar: Decimal | None = None  # in a pass rate: the score that passes


Measure = Literal["score", "category", "pass rate", "completed", "detection", "precision"]


class Basis(NamedTuple):
    """What a suite's metric is a figure of."""

    variant: str
    measure: Measure
    version: str  # the variant's
    grading: Mapping[str, str]  # a fingerprint of each part that it depends on, such as the judge
    is_part: bool = False  # only some of the cases or variants were run
    # The baseline's answers as today's grading scores them, and when that baseline began.
    regraded: tuple[CaseScore, ...] = ()
    regraded_baseline: str = ""


@dataclass(frozen=True, slots=True)
class Metric:
    """What was measured, with the value and the unit as they were printed."""

    name: str
    value: Decimal
    unit: str = ""
    better: Direction = "unknown"
    samples: tuple[Decimal, ...] = ()
    line: int | None = None
    origin: Origin | None = None
    cases: tuple[CaseScore, ...] = ()
    floor: Decimal | None = None  # our own timings only: a value under it is too slight to judge
    basis: Basis | None = field(default=None, hash=False)  # suites only; older notes lack it

    @property
    def is_below_noise_floor(self) -> bool:
        return self.floor is not None and self.value < self.floor

    @property
    def is_timing(self) -> bool:
        """Whether it depends on the machine's speed, unlike a size or a count."""
        return self.kind in ("time", "rate", "bandwidth")

    @property
    def kind(self) -> Kind:
        return kind_of(self.unit)

    @property
    def si_value(self) -> float:
        return float(to_si(self.value, self.unit))


class Threshold(NamedTuple):
    """The change that counts. Where both are set, each must be reached."""

    percent: Decimal | None = None
    amount: Amount | None = None


class Limit(NamedTuple):
    """A budget."""

    sign: Literal["≤", "<", "≥", ">"]
    amount: Amount


class Rule(NamedTuple):
    """What a row demands of its metric.

    Where it says None, the metric's own direction and the run's threshold hold.
    """

    better: Direction | None = None
    threshold: Threshold | Literal["off"] | None = None
    limit: Limit | None = None


NO_RULE = Rule()


class Source(NamedTuple):
    """Where one row's value was measured."""

    commit: str | None
    dirty: bool = False
    value: str = ""  # with its unit, so that a value typed over it can be told
    noise: Decimal = Decimal(0)  # how unsure the value was, in percent
    harness_noise: Decimal | None = None  # the same by its harness's own samples, where recorded
    snapshot: str | None = None  # a commit of the working tree, where `commit` lacks some of it

    @property
    def code(self) -> "Source":
        """The same without what is particular to one value."""
        return Source(self.commit, self.dirty, snapshot=self.snapshot)


class FigureLocation(NamedTuple):
    """Where one figure stands in an output: under a reader's name, or else in a line of a certain
    wording.
    """

    name: str = ""
    unit: str = ""  # that it had when it was found
    read_as: str | None = None  # the row's unit, where that is another
    is_alone: bool = False  # in its wording, so a count in it may change
    wording: str = ""  # with its numbers blanked, like the headings
    column: int = 0  # among the line's numbers
    headings: tuple[str, ...] = ()  # nearest first
    depth: int = 0  # how many of them were looked for
    parents: tuple[str, ...] = ()  # the lines that it is indented under
    counted_headings: bool = False  # a line that holds only counts is a heading too
    keys: tuple[
        tuple[int, str], ...
    ] = ()  # the parameters that it goes by, among the numbers of its headings and line
    nth: int = 0  # among the lines that are still alike
    of: int = 1  # how many those are; 0 takes every line of the wording


class Position(NamedTuple):
    """The figure that a row follows, or the figures that it is the median of."""

    spots: tuple[FigureLocation, ...]
    overrides: bool = False  # the reader gives the row's name to another figure


class Readout(NamedTuple):
    """How a run's output was read."""

    reader: int = 0  # `READER` at the time; 0 where that is not known
    positions: Mapping[str, Position] = {}  # by row
    settings: Mapping[str, str] = {}  # as printed
    work: Mapping[str, str] = {}  # the counts of work that it printed, such as of rows
    source: str | None = None  # baselines only: the run that this and the Raw Output came from
    apart: tuple[str, ...] = ()  # baselines only: rows that came from another run
    # Version 0.1 has since promoted another run, and left all this as it was.
    is_stale: bool = False


class Doubt(NamedTuple):
    """A fact that makes "no regression" unsafe to say, and the one action that clears it."""

    reason: str  # follows "Not cleared: "
    action: str
    is_cleared_by_update: bool = False  # making this run the baseline clears it
    is_absolute: bool = False  # it holds against any baseline, and casts no doubt on a gain

    @property
    def sentence(self) -> str:
        return f"Not cleared: {self.reason}. {self.action}"


class Untracked(NamedTuple):
    """A printed number that is no metric, and differs from one output to another."""

    name: str  # its label and its line
    label: str
    unit: str
    first: Decimal  # in the baseline's output or, in pairs alone, in the first one
    samples: tuple[Decimal, ...]
    old_samples: tuple[Decimal, ...]  # the other side's in pairs
    lines: tuple[str, str]  # as printed then, and now
    pooled_in: str = ""  # the metric of which it is one sample


class Evidence(NamedTuple):
    """How a run was measured.

    With its samples and the baseline, this is all that the judge needs.
    """

    method: Method = "threshold"
    runs: int = 1  # of today's code; in pairs, the number of pairs; of a suite, its rounds
    # The other side of pairs. Its samples pair up with the run's, in order.
    reference: "Baseline | None" = None
    alpha: Decimal = INTERIM_ALPHA
    runs_by_metric: Mapping[str, int] = {}  # for those that were settled early, and left out then
    # For a metric whose pairs were all narrowed: what the whole command gave before them.
    whole_values: Mapping[str, tuple[Decimal, ...]] = {}
    # For several runs of a harness that prints samples: how unsure their median is, in percent.
    harness_noise: Mapping[str, Decimal] = {}
    untracked: tuple[Untracked, ...] = ()
    # When the baseline was promoted whose output those were laid beside. None in pairs alone.
    untracked_against: str | None = None
    is_fixed_time: bool = False  # the harness does fewer iterations of slower code
    obstacle: Obstacle = ""
    # The globs of Bench-Accept trailers, each with its reason.
    accepted: Mapping[str, str] = {}
    is_new: bool = False  # the benchmark does not exist on the other side
    foreign_baseline: str = ""  # the baseline's repository, where that is not this one
    doubts: tuple[Doubt, ...] = ()  # those that only measuring could see
    warnings: tuple[str, ...] = ()
    # The flags that a suggested command must repeat, each with its value.
    flags: tuple[tuple[str, ...], ...] = ()
    is_declared: bool = False  # the command is that of agmo-bench.toml

    def runs_of(self, metric: Metric) -> int:
        """How many runs were meant to print a metric."""
        return self.runs_by_metric.get(metric.name, self.runs)


class About(NamedTuple):
    """What a note keeps out of sight, so that its history reads the same without the repository."""

    subject: str = ""  # its commit's
    forge: str = ""  # the repository's web address
    default_branch: str = ""
    interpreter: str = ""  # with its version
    load: str = ""  # the machine's load average for each core, when the run began
    pace: str = ""  # the microseconds that a fixed loop took between runs that compute
    statistic: str = ""  # "mean" where another tracker kept that in place of the median
    snapshot: str = ""  # a commit of the working tree, where the run's commit lacks some of it
    changes: str = ""  # a digest of a dirty tree's changes to tracked files
    script: str = ""  # backfilled runs: the benchmark's script, with a digest of its content


class Judgement(NamedTuple):
    """What a saved verdict rests on, so that a hand edit can be told from a promotion."""

    baseline: str  # the baseline's `promoted` stamp; empty for a typed baseline or none
    threshold: Decimal
    run_digest: str
    baseline_digest: str


@dataclass(frozen=True)
class Run:
    """One run of a benchmark: its metrics, where they came from, and the evidence for them."""

    metrics: tuple[Metric, ...]
    started: datetime | None = None
    has_time: bool = True  # False where a note gives only the day
    command: str | None = None
    commit: str | None = None
    branch: str | None = None
    dirty: bool = False
    host: str | None = None
    cpu: str | None = None
    remark: str | None = None
    path: Path | None = None
    status: str | None = None
    judgement: Judgement | None = None
    evidence: Evidence = field(default=Evidence(), hash=False)
    trials: str | None = None  # suites only: their folder in _trials/
    rules: Mapping[str, Rule] = field(default_factory=dict, hash=False)  # by the row's name
    readout: Readout = field(default=Readout(), hash=False)
    counted: bool = False  # its one metric is our count of instructions
    committed: datetime | None = None  # its commit's date
    tag: str | None = None
    backfilled: bool = False  # measured after the fact, and so never the latest
    about: About = field(default=About())

    @property
    def reference(self) -> "Baseline | None":
        """The other side, where it was run in pairs."""
        return self.evidence.reference

    @property
    def code(self) -> Source:
        """The code that it measured: its commit, and any snapshot of uncommitted work."""
        return Source(self.commit, self.dirty, snapshot=self.about.snapshot or None)

    def with_evidence(self, **changes: Any) -> "Run":
        return replace(self, evidence=self.evidence._replace(**changes))

    def without_pairs(self) -> "Run":
        """The same run, to be judged by its own samples alone."""
        if self.reference is None:
            return self
        return self.with_evidence(method="samples", reference=None, accepted={}, untracked=())

    @property
    def threshold(self) -> Decimal:
        """The threshold that it was saved with."""
        return self.judgement.threshold if self.judgement else DEFAULT_THRESHOLD

    def rule_for(self, metric: Metric) -> Rule:
        return self.rules.get(metric.name, NO_RULE)

    @property
    def date(self) -> str | None:
        return self.started.date().isoformat() if self.started else None


@dataclass(frozen=True, repr=False)
class Baseline(Run):
    """What a run is judged against: baseline.md, another run, or the other side of pairs."""

    promoted: str | None = None  # when update-baseline wrote it
    source: str | None = None  # the note that it was taken from
    reason: str | None = None  # why it was updated
    sources: Mapping[str, Source] = field(default_factory=dict, hash=False)  # by row
    former_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)  # by row
    unread: tuple[tuple[int, str], ...] = ()  # lines that look like rows and gave none, by number
    warnings: tuple[str, ...] = ()  # from reading its note

    @classmethod
    def of(cls, run: Run) -> "Baseline":
        """Take any run for a baseline."""
        if isinstance(run, Baseline):
            return run
        return cls(**{one.name: getattr(run, one.name) for one in fields(Run)})

    def source_of(self, row: str) -> Source:
        return self.sources.get(row) or Source(self.commit, self.dirty)


@dataclass(frozen=True, slots=True)
class Verdict:
    """One metric, judged. At least one of `current` and `baseline` is there."""

    status: Status
    current: Metric | None
    baseline: Metric | None
    better: Direction = "unknown"
    delta: Fraction | None = None  # percent
    threshold: Threshold | None = None  # None where it was not judged
    interval: tuple[Fraction, Fraction] | None = None  # about 95% for `delta`
    rule: Rule = NO_RULE
    usual: Fraction | None = None  # percent: how far it moves between recent runs
    reason: str = ""  # why it is accepted
    repeats: int | None = None  # suites: about how many would settle an inconclusive one
    # Suites: the smallest that its noise lets show, in percent.
    visible_fall: Fraction | None = None
    grounds: Grounds = "threshold"
    is_settled: bool = True  # more measuring of the same kind would not change it
    untracked: Untracked | None = None  # where the number is no metric

    @property
    def metric(self) -> Metric:
        metric = self.current or self.baseline
        assert metric is not None
        return metric

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def delta_pct(self) -> float | None:
        return None if self.delta is None else float(self.delta)

    @property
    def loss_pct(self) -> float:
        """By how many percent it got worse."""
        delta = self.delta_pct or 0
        return {"lower": delta, "higher": -delta, "unknown": abs(delta)}[self.better]

    @property
    def urgency(self) -> float:
        """The order among verdicts of one status, highest first. Those that did not move tie."""
        if self.status not in ("regression", "changed", "improved", "inconclusive", "accepted"):
            return 0
        if self.delta is None:
            return float("inf")
        return self.loss_pct if self.status == "inconclusive" else float(abs(self.delta))


@dataclass(frozen=True)
class Comparison:
    """A run, judged. `baseline` is None where there was none, or where it could not be read."""

    run: Run
    baseline: Baseline | None
    verdicts: tuple[Verdict, ...]
    threshold: Decimal = DEFAULT_THRESHOLD
    remarks: tuple[str, ...] = ()  # worth knowing, and the verdict is sound all the same
    error: Exception | None = None
    doubts: tuple[Doubt, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.remarks, *(doubt.sentence for doubt in self.doubts))

    def having(self, *statuses: Status) -> list[Verdict]:
        """The verdicts with these statuses, worst first."""

        def rank(verdict: Verdict) -> tuple[int, float]:
            return WORST_FIRST.index(verdict.status), -verdict.urgency

        chosen = [verdict for verdict in self.verdicts if verdict.status in statuses]
        return sorted(chosen, key=rank)

    def worst_first(self) -> list[Verdict]:
        return self.having(*WORST_FIRST)

    @property
    def status(self) -> Outcome:
        statuses = {verdict.status for verdict in self.verdicts}
        if self.error:
            return "error"
        if statuses.intersection(FAILING):
            return "regression"
        if self.baseline is None:
            return "no-baseline"
        return "warning" if self.doubts or statuses.intersection(DOUBTFUL) else "ok"
