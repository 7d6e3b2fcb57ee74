"""Check an OK verdict where the benchmark's script has changed along with the code.

A lighter script could hide slower code. So the verdict must hold with one script on both sides:
today's or, if that does not run on the old code, the old one.
"""

from collections.abc import Callable

from agmo_bench.commands.old_code import NoOldSide, OldCode, Plan
from agmo_bench.commands.pairing import Pairing
from agmo_bench.errors import BenchError, join_names
from agmo_bench.measure.fixed_time import harness_of
from agmo_bench.measure.revisions import require_repository
from agmo_bench.measure.scripts import benchmark_scripts, is_code
from agmo_bench.measure.side import Measurement
from agmo_bench.model import FAILING, OUTCOMES, PASSING, Comparison, Doubt, Run
from agmo_bench.system import git, snapshot

_Result = tuple[Run, Measurement]
_ACCEPT_ADVICE = (
    "If it measures what it should, make this run the baseline, or merge its change first."
)


class ScriptCheck:
    """Measures a passing run again, with the same script on both sides."""

    def __init__(
        self,
        run: Run,
        last: Measurement,
        plan: Plan,
        pairing: Pairing,
        judge: Callable[[Run], Comparison],
    ) -> None:
        """`run` is the result so far, and `last` is its last measurement."""
        self.run = run
        self.last = last
        self.plan = plan
        self.pairing = pairing
        self.judge = judge
        self.context = pairing.context
        self.top = require_repository(self.context)

        self.scripts_by_revision: dict[str, list[str]] = {}
        self.changed_code: set[str] = set()
        for old in plan.sides:
            scripts, code = self._changes_since(old.revision)
            # An old side that lacks the script is given today's anyway.
            if code and git.has_any_file(self.top, old.revision, scripts):
                self.scripts_by_revision[old.revision] = scripts
                self.changed_code |= code
        all_scripts = set[str]().union(*self.scripts_by_revision.values())
        self.script_names = join_names(sorted(all_scripts), 3)

    def _changes_since(self, revision: str) -> tuple[list[str], set[str]]:
        """Return the benchmark scripts that changed since a revision, and the other code."""
        notes = self.context.notes_in_checkout
        changed = git.changed_files(self.top, revision)
        changed = [name for name in changed if not (self.top / name).is_relative_to(notes)]
        has_a_harness = bool(harness_of(self.last.metrics))
        scripts = benchmark_scripts(changed, self.pairing.benchmark, self.top, has_a_harness)
        code = {name for name in changed if name not in scripts and is_code(name)}
        return scripts, code

    def check(self) -> _Result:
        """Return the result as it was, unless pairs with one script change it or cast doubt."""
        if not self.scripts_by_revision or self.run.evidence.obstacle == "interrupt":
            return self.run, self.last
        comparison = self.judge(self.run)
        if comparison.having(*FAILING) or not comparison.having(*PASSING):
            return self.run, self.last

        self.context.say(f"{self.script_names} has changed, so both sides now run the same one.")
        try:
            return self._measure_with_one_script(comparison)
        except KeyboardInterrupt:
            run, last = self._with_doubt("checking that was interrupted", "Run it again.")
            return run.with_evidence(obstacle="interrupt"), last
        except (BenchError, OSError):
            if not self.pairing.has_time():
                return self._with_doubt("no time was left to check that", "Run it with --confirm.")
            return self._with_doubt("neither version runs on both sides")

    def _measure_with_one_script(self, first: Comparison) -> _Result:
        """Try today's script on both sides, and the old one if that fails."""
        todays_commit = snapshot.take(self.top, vault=self.context.notes_in_checkout)
        if todays_commit is None:
            return self._with_doubt("the working tree could not be recorded")
        try:
            return self._measure_with_todays_script(todays_commit, first)
        except NoOldSide:
            return self.run, self.last
        except BenchError:
            return self._measure_with_old_script(todays_commit)

    def _measure_with_todays_script(self, todays_commit: str, first: Comparison) -> _Result:
        """Run today's script on the old code. Keep that result unless it is the better one."""

        def with_todays_scripts(old: OldCode) -> OldCode:
            scripts = self.scripts_by_revision.get(old.revision)
            if not scripts:
                return old
            revision = snapshot.with_files_of(self.top, old.revision, todays_commit, scripts)
            return old._replace(revision=revision)

        plan = self.plan.map_sides(with_todays_scripts)
        judged = [verdict for verdict in first.verdicts if verdict.current and verdict.threshold]
        with self.pairing.prepare(plan, judged) as (pairs, files_read):
            if not self._may_run_changed_code(files_read):
                return self.run, self.last
            second_run = pairs.measure(self.judge)

        second = self.judge(second_run)
        is_better = OUTCOMES.index(second.status) > OUTCOMES.index(first.status)
        if is_better:
            return self.run, self.last
        warning = f"{self.script_names} has changed, so the old code was measured with today's."
        return _with_warning(second_run, warning), pairs.last

    def _may_run_changed_code(self, files_read: set[str] | None) -> bool:
        """Return whether anything but the script may have changed in what the benchmark runs."""
        if files_read is None or self.pairing.benchmark.setup:  # a build may read any file
            return True
        return not self.changed_code.isdisjoint(files_read)

    def _measure_with_old_script(self, todays_commit: str) -> _Result:
        """Run the old script on today's code.

        These figures are not those of today's benchmark, so they only confirm or cast doubt.
        """
        old = self.plan.default
        scripts = self.scripts_by_revision.get(old.revision, [])
        new_commit = snapshot.with_files_of(self.top, todays_commit, old.revision, scripts)
        second = self.pairing.compare_commits(old, new_commit, self.judge)
        if second.run.evidence.obstacle == "interrupt":
            raise KeyboardInterrupt
        if second.status == "ok":
            warning = f"{self.script_names} has changed. The old one finds no regression either."
            return _with_warning(self.run, warning), self.last
        not_passing = [verdict.name for verdict in second.verdicts if verdict.status not in PASSING]
        return self._with_doubt(f"the old one does not clear {join_names(not_passing, 3) or 'it'}")

    def _with_doubt(self, problem: str, action: str = _ACCEPT_ADVICE) -> _Result:
        """Return the first result, with a doubt that withholds its OK."""
        reason = f"{self.script_names} changed along with the code, and {problem}"
        doubt = Doubt(reason, action, is_cleared_by_update=True)
        return self.run.with_evidence(doubts=(*self.run.evidence.doubts, doubt)), self.last


def _with_warning(run: Run, warning: str) -> Run:
    return run.with_evidence(warnings=(*run.evidence.warnings, warning))
