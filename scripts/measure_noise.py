"""Measures, live, how often each rule cries wolf and how often it finds a slowdown, and the timing
beside hyperfine.

Run it with the project's Python, on a machine with hyperfine and GNU time:

    .venv/bin/python scripts/measure_noise.py [--trials N] [--busy]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

AGMO_BENCH = Path(sys.executable).with_name("agmo-bench")
LOOP = "awk -v n=$(cat work) 'BEGIN { for (i = 0; i < n; i++) s += i }'"
WORK = 600_000
# Works and rests for random spells, like a neighbour on a shared machine.
NEIGHBOUR = """
import random, time
while True:
    until = time.time() + random.uniform(0.2, 3)
    while time.time() < until: pass
    time.sleep(random.uniform(0.2, 3))
"""


def output(*command: object) -> str:
    return subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, check=True
    ).stdout


def run(command: str, *flags: object) -> dict[str, Any]:
    report = json.loads(output(AGMO_BENCH, "run", command, "--no-fail", "--json", *flags))
    return {metric["name"]: metric for metric in report["metrics"]}


def rules(trials: int) -> None:
    Path("work").write_text(str(WORK))
    for step in (
        "init",
        "add work",
        "-c user.name=noise -c user.email=noise@example.invalid commit -m work",
    ):
        output("git", *step.split())
    flags = {
        "`--no-confirm`": ["--no-confirm"],
        "A plain `run`": [],
    }
    results: dict[tuple[str, float], list[dict[str, Any]]] = defaultdict(list)
    for _ in range(trials):
        for rule, extra in flags.items():
            Path("work").write_text(str(WORK))
            run(LOOP, "--only", "wall time", *extra)
            output(AGMO_BENCH, "update-baseline", "--yes")
            for factor in (1, 1.2):
                Path("work").write_text(str(int(WORK * factor)))
                results[rule, factor].append(
                    run(LOOP, "--no-save", "--only", "wall time", *extra)["wall time"]
                )
    print("| Rule | False alarms | +20% found |\n|---|---:|---:|")
    for rule in flags:
        counts = [
            sum(metric["status"] == "regression" for metric in results[rule, factor])
            for factor in (1, 1.2)
        ]
        print(f"| {rule} | {counts[0]} of {trials} | {counts[1]} of {trials} |")


def timing() -> None:
    Path("work").write_text(str(WORK * 5))
    print("\n| Command | agmo-bench | Reference |\n|---|---:|---:|")
    for name, command in (
        ("`sleep 0.005`", "sleep 0.005"),
        ("`sleep 0.1`", "sleep 0.1"),
        ("A CPU loop", LOOP),
    ):
        ours, theirs = [], []
        for _ in range(8):  # in turn, for the same reason as --paired
            ours += run(command, "--no-save", "--name", "timing", "--runs", 5)["wall time"][
                "samples"
            ]
            output(
                "hyperfine",
                "-N",
                "--runs",
                5,
                "--export-json",
                "times.json",
                f'bash -o pipefail -c "{command}"',
            )
            theirs += [
                seconds * 1000
                for seconds in json.loads(Path("times.json").read_text())["results"][0]["times"]
            ]
        print(
            f"| {name} | {statistics.median(ours):.2f} ms | hyperfine "
            f"{statistics.median(theirs):.2f} ms |"
        )
    hog = f"{sys.executable} -c 'b\"x\" * 90_000_000'"
    output("time", "--format", "%M", "--output", "peak", "bash", "-c", hog)
    peak = run(hog, "--no-save", "--name", "timing")["peak memory"]["value"]
    print(
        f"| A 100 MB process | {peak:.1f} MB | GNU time "
        f"{int(Path('peak').read_text()) * 1024 / 1e6:.1f} MB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument(
        "--busy", action="store_true", help="run noisy neighbours meanwhile, and skip the timing"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as vault, tempfile.TemporaryDirectory() as project:
        os.environ["AGMO_VAULT_ROOT"] = vault
        os.chdir(project)
        count = 2 * (os.cpu_count() or 1) if options.busy else 0
        neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
        try:
            rules(options.trials)
        finally:
            for neighbour in neighbours:
                neighbour.kill()
        if not options.busy:
            timing()


if __name__ == "__main__":
    main()
