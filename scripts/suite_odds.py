#!/usr/bin/env python3
"""How often a suite's gate raises an alarm, for a simulated agent that is right by chance.

Prints the table in docs/measurements.md. The trials are made up; the scores and verdicts are the product's own.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Run
from agmo_bench.suites.loading import load_suite
from agmo_bench.suites.metrics import with_earlier_noise, with_scores
from agmo_bench.suites.model import Grade, Suite, Trial
from agmo_bench.suites.scores import by_variant

CHANGES = ((0.7, 0.7), (0.7, 0.55), (0.7, 0.4), (0.9, 0.4))
DESIGNS = ((1, 0), (1, 3), (3, 0), (5, 0))  # repeats, and runs before the baseline


def suite_of(size: int, folder: Path) -> Suite:
    (folder / "cases").mkdir(parents=True)
    (folder / "suite.md").write_text("---\nvariants: {agent: agent}\n---\n")
    for number in range(size):
        case = {"category": f"kind{number % 3}", "checks": [{"output_contains": "right"}]}
        (folder / "cases" / f"case{number}.md").write_text(
            f"---\n{json.dumps(case)}\n---\nAnswer.\n"
        )
    return load_suite(folder, print)


def simulated_run(suite: Suite, chance: float, repeats: int, luck: random.Random) -> Run:
    grades = Grade("", 0, False), Grade("", 1, True)
    trials = [
        Trial(
            case.tag,
            "agent",
            number,
            "",
            "",
            "",
            "",
            "",
            "",
            1,
            "",
            "",
            (),
            grade=grades[luck.random() < chance],
        )
        for case in suite.cases
        for number in range(repeats)
    ]
    return with_scores(Run(()), suite, by_variant(trials), is_whole=True)


def outcomes(
    suite: Suite, change: tuple[float, float], design: tuple[int, int], times: int
) -> Counter[str]:
    """Each run is the baseline of the next."""
    (before, after), (repeats, history), luck = change, design, random.Random(f"{change}{design}")
    earlier = [simulated_run(suite, before, repeats, luck) for _ in range(history + 1)]
    found: Counter[str] = Counter()
    for _ in range(times):
        run = simulated_run(suite, after, repeats, luck)
        found[compare_runs(with_earlier_noise(run, earlier), earlier[-1]).status] += 1
        earlier = [
            *earlier[1:],
            run if before == after else simulated_run(suite, before, repeats, luck),
        ]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=400, help="comparisons for each cell")
    parser.add_argument("--cases", type=int, nargs="+", default=[5, 10, 50, 200])
    options = parser.parse_args()
    print(
        "| Cases | Repeats |",
        " | ".join(f"{before:.0%} → {after:.0%}" for before, after in CHANGES),
        "|",
    )
    print("|---:|---|" + "---:|" * len(CHANGES))
    for size in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            suite = suite_of(size, Path(folder) / "simulated")
        for repeats, history in DESIGNS:
            cells = [
                outcomes(suite, change, (repeats, history), options.times) for change in CHANGES
            ]
            shares = (
                f"{one['regression'] / one.total():.0%} ({one['ok'] / one.total():.0%})"
                for one in cells
            )
            label = f"{repeats}, after {history + 1} runs" if history else repeats
            print(f"| {size} | {label} |", " | ".join(shares), "|", flush=True)


if __name__ == "__main__":
    main()
