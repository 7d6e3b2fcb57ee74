#!/usr/bin/env python3
"""What a suite with default settings says of a simulated agent that is right by chance.

Prints the table in docs/measurements.md. The trials are made up; the scores and verdicts are the
product's own.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Comparison, Run
from agmo_bench.suites.loading import load_suite
from agmo_bench.suites.model import Case, Grade, Suite, Trial
from agmo_bench.suites.planning import MAX_ROUNDS
from agmo_bench.suites.results.metrics import with_scores
from agmo_bench.suites.results.scores import group_by_variant

CHANGES = ((0.8, 0.8), (0.8, 0.55), (0.5, 0.5), (0.9, 0.4))


def suite_of(size: int, folder: Path) -> Suite:
    (folder / "cases").mkdir(parents=True)
    (folder / "suite.md").write_text("---\nvariants: {agent: agent}\n---\n")
    for number in range(size):
        case = {"category": f"kind{number % 3}", "checks": [{"output_contains": "right"}]}
        text = f"---\n{json.dumps(case)}\n---\nAnswer.\n"
        (folder / "cases" / f"case{number}.md").write_text(text)
    return load_suite(folder, print)


def trial(case: Case, number: int, passed: bool) -> Trial:
    grade = Grade("", float(passed), passed)
    return Trial(case.tag, "agent", number, "", "", "", "", "", "", 1, "", "", (), grade=grade)


def settled(suite: Suite, chance: float, baseline: Run | None, luck: random.Random) -> Comparison:
    trials: list[Trial] = []
    for number in range(1, MAX_ROUNDS + 1):
        trials += [trial(case, number, luck.random() < chance) for case in suite.cases]
        run = with_scores(Run(()), suite, group_by_variant(trials), {}, is_whole=True)
        comparison = compare_runs(run.with_evidence(runs=number), baseline)
        if all(verdict.is_settled for verdict in comparison.verdicts):
            break
    return comparison


def outcomes(suite: Suite, before: float, after: float, times: int) -> Counter[str]:
    """Count the statuses, and under "rounds" the rounds that they took."""
    luck = random.Random(f"{before} {after}")
    found: Counter[str] = Counter()
    for _ in range(times):
        comparison = settled(suite, after, settled(suite, before, None, luck).run, luck)
        found.update({comparison.status: 1, "rounds": comparison.run.evidence.runs})
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=200, help="comparisons for each cell")
    parser.add_argument("--cases", type=int, nargs="+", default=[5, 12, 20, 50, 200])
    options = parser.parse_args()
    print("| Cases |", " | ".join(f"{old:.0%} → {new:.0%}" for old, new in CHANGES), "|")
    print("|---:|" + "---:|" * len(CHANGES))
    for size in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            suite = suite_of(size, Path(folder) / "simulated")
        cells = []
        for change in CHANGES:
            found = outcomes(suite, *change, options.times)
            alarms, ok, rounds = (
                found[key] / options.times for key in ("regression", "ok", "rounds")
            )
            cells.append(f"{alarms:.0%} / {ok:.0%}, {rounds:.1f}")
        print(f"| {size} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
