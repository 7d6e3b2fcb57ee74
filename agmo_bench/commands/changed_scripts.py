"""Where the benchmark's script has changed along with the code, a lighter script could hide slower
code.

OK must then hold with one script on both sides: today's or, where that needs today's code, the old
one.
"""

from collections.abc import Callable
from pathlib import Path

from agmo_bench.commands.old_side import NoOldSide, OldCode, Pairing, Plan
from agmo_bench.errors import BenchError, listed
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.once import Measurement
from agmo_bench.measure.revisions import repository
from agmo_bench.measure.scripts import is_code, scripts_among
from agmo_bench.model import FAILING, OUTCOMES, PASSING, Comparison, Doubt, Run
from agmo_bench.system import git, snapshot

Measured = tuple[Run, Measurement]
_TAKE_IT = "If it measures what it should, make this run the baseline, or merge its change first."


class ScriptCheck:
    """The changes between the old sides and today, parted into scripts and other code."""

    def __init__(self, plan: Plan, pairing: Pairing, first: Measured) -> None:
        self.plan = plan
        self.pairing = pairing
        self.run, self.last = first
        self.top: Path = repository(pairing.context)
        has_a_harness = bool(harness_of(self.last.metrics))
        notes = pairing.context.notes_in_checkout
        self.scripts: dict[str, list[str]] = {}  # by the old side's revision
        self.code: set[str] = set()
        for old in plan.sides:
            changed = git.changed_files(self.top, old.revision)
            changed = [name for name in changed if not (self.top / name).is_relative_to(notes)]
            scripts = scripts_among(changed, pairing.benchmark, self.top, has_a_harness)
            code = {name for name in changed if name not in scripts and is_code(name)}
            # An old side that lacks the script is given today's anyway.
            if code and git.has_any(self.top, old.revision, scripts):
                self.scripts[old.revision] = scripts
                self.code |= code
        self.names = listed(sorted({name for one in self.scripts.values() for name in one}), 3)

    def checked(self, judge: Callable[[Run], Comparison]) -> Measured:
        """Give the run as it was, unless pairs with one script on both sides say otherwise."""
        if not self.scripts or self.run.evidence.obstacle == "interrupt":
            return self.run, self.last
        comparison = judge(self.run)
        if comparison.having(*FAILING) or not comparison.having(*PASSING):
            return self.run, self.last
        self.pairing.context.say(f"{self.names} has changed, so both sides now run the same one.")
        try:
            today = snapshot.take(self.top, vault=self.pairing.context.notes_in_checkout)
            if today is None:
                return self._doubted("the working tree could not be recorded", _TAKE_IT)
            try:
                return self._with_todays_script(today, comparison, judge)
            except NoOldSide:
                return self.run, self.last
            except BenchError:
                return self._with_the_old_script(today, judge)
        except KeyboardInterrupt:
            run, last = self._doubted("checking that was interrupted", "Run it again.")
            return run.with_evidence(obstacle="interrupt"), last
        except (BenchError, OSError):
            if not self.pairing.has_time():
                return self._doubted("no time was left to check that", "Run it with --confirm.")
            return self._doubted("neither version runs on both sides", _TAKE_IT)

    def _doubted(self, reason: str, action: str) -> Measured:
        doubt = Doubt(f"{self.names} changed along with the code, and {reason}", action, True)
        return self.run.with_evidence(doubts=(*self.run.evidence.doubts, doubt)), self.last

    def _remarked(self, run: Run, remark: str) -> Run:
        return run.with_evidence(warnings=(*run.evidence.warnings, remark))

    def _with_todays_script(
        self, today: str, first: Comparison, judge: Callable[[Run], Comparison]
    ) -> Measured:
        def mixed(old: OldCode) -> OldCode:
            scripts = self.scripts.get(old.revision)
            if not scripts:
                return old
            revision = snapshot.with_files_of(self.top, old.revision, today, scripts)
            return old._replace(revision=revision)

        judged = [verdict for verdict in first.verdicts if verdict.current and verdict.threshold]
        with self.pairing.ready(self.plan.with_each(mixed), judged) as ready:
            is_built = self.pairing.benchmark.setup
            if ready.read is not None and not is_built and self.code.isdisjoint(ready.read):
                return self.run, self.last  # the script is all that has changed of what it runs
            second = ready.pairs.measure(judge)
        if OUTCOMES.index(judge(second).status) > OUTCOMES.index(first.status):
            return self.run, self.last
        remark = f"{self.names} has changed, so the old code was measured with today's."
        return self._remarked(second, remark), ready.pairs.last

    def _with_the_old_script(self, today: str, judge: Callable[[Run], Comparison]) -> Measured:
        """Run the old benchmark on today's code.

        These figures are not today's benchmark's, so they can only confirm or doubt.
        """
        old = self.plan.default
        scripts = self.scripts.get(old.revision, [])
        mixed = snapshot.with_files_of(self.top, today, old.revision, scripts)
        second = self.pairing.of_two_commits(old, mixed, judge)
        if second.run.evidence.obstacle == "interrupt":
            raise KeyboardInterrupt
        if second.status == "ok":
            remark = f"{self.names} has changed. The old one finds no regression either."
            return self._remarked(self.run, remark), self.last
        unsure = [verdict.name for verdict in second.verdicts if verdict.status not in PASSING]
        return self._doubted(f"the old one does not clear {listed(unsure, 3) or 'it'}", _TAKE_IT)
