"""Tracks what agmo-bench itself costs, with agmo-bench, as the benchmark `speed` in your vault.

Run it with the project's Python. `asv compare` is measured too where asv is on PATH. Options go to
`agmo-bench run`.

    .venv/bin/python scripts/measure_speed.py [--no-save]
"""

import datetime
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

Command = list[str]
BIN = Path(sys.executable).parent
PYTHON = [sys.executable, "-c", "pass"]
METRICS = [f"query_{number} time" for number in range(20)]
LOG = "2026-03-01 08:15:00,250 INFO worker 3 stored page 5120 of index users\nlinking object 31 of 250\n"
PAIRS = 15


def tracker(*arguments: str) -> Command:
    return [str(BIN / "agmo-bench"), *arguments]


def seconds(command: Command) -> float:
    started = time.perf_counter()
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return time.perf_counter() - started


def ratio(command: Command, reference: Command = PYTHON, pairs: int = PAIRS) -> float:
    seconds(command)
    return statistics.median(seconds(command) / seconds(reference) for _ in range(pairs))


def with_notes(count: int) -> tuple[str, str]:
    """A benchmark with a run a day, as the options that name it."""
    folder = Path(os.environ["AGMO_VAULT_ROOT"], "shop", "benchmarks", str(count))
    folder.mkdir(parents=True)
    for day in range(count):
        rows = "".join(
            f"| {name} | {50 + (day + index) % 3} ms |\n" for index, name in enumerate(METRICS)
        )
        date = datetime.date.today() - datetime.timedelta(day + 1)
        (folder / f"{date}.md").write_text(
            f"---\ndate: {date}\n---\n## Results\n| Metric | Value |\n|-|-|\n{rows}"
        )
    seconds(tracker("update-baseline", "--yes", "--name", str(count)))
    return "--name", str(count)


def parse(megabytes: int, text: str = LOG) -> Command:
    path = Path(tempfile.mkstemp(dir=".")[1])
    with path.open("w") as file:
        file.writelines([text * ((10**6 - 20) // len(text))] * megabytes + ["latency: 5 ms\n"])
    return tracker("parse", str(path))


def peak_megabytes(command: Command) -> float:
    report = subprocess.check_output(
        tracker(
            "run", "--json", "-q", "--no-save", "--no-confirm", f"{shlex.join(command)} >/dev/null"
        )
    )
    return next(
        metric["value"]
        for metric in json.loads(report)["metrics"]
        if metric["name"] == "peak memory"
    )


def pytest_benchmark_compare() -> Command:
    test = "import pytest\n@pytest.mark.parametrize('n', range(20))\ndef test_sum(benchmark, n): benchmark(sum, [n])\n"
    Path("test_sum.py").write_text(test)
    for _ in range(2):
        seconds(
            [
                str(BIN / "pytest"),
                "--benchmark-autosave",
                "--benchmark-max-time=0.001",
                "test_sum.py",
            ]
        )
    return [str(BIN / "pytest-benchmark"), "compare"]


def asv_compare(asv: str) -> Command:
    Path("benchmarks").mkdir()
    Path("benchmarks/__init__.py").write_text(
        "".join(f"def time_{n}(): sum([{n}])\n" for n in range(20))
    )
    settings = {
        "version": 1,
        "project": "shop",
        "repo": ".",
        "branches": ["HEAD"],
        "environment_type": "existing",
    }
    Path("asv.conf.json").write_text(json.dumps(settings))
    seconds([asv, "machine", "--yes"])
    commits = []
    for _ in range(2):
        seconds(
            shlex.split(
                "git -c user.name=speed -c user.email=speed@example.invalid commit "
                "--allow-empty -m step"
            )
        )
        commits.append(subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip())
        seconds([asv, "run", "--quick", "--python=same", "--set-commit-hash", commits[-1]])
    return [asv, "compare", *commits]


def figures() -> Iterator[tuple[str, float, str]]:
    seconds(["git", "init"])
    Path("output.txt").write_text("".join(f"{name}: 51 ms\n" for name in METRICS))
    few, many, most = map(with_notes, (30, 1000, 10_000))
    run = tracker("run", "cat output.txt")
    yield "run over python", ratio([*run, *few]), "x"
    yield "help over python", ratio(tracker("--help")), "x"
    yield "pytest-benchmark compare over python", ratio(pytest_benchmark_compare()), "x"
    if asv := shutil.which("asv"):
        yield "asv compare over python", ratio(asv_compare(asv)), "x"
    yield "run at 10,000 notes over 1,000", ratio([*run, *most], [*run, *many]), "x"
    yield (
        "history at 10,000 notes over 1,000",
        ratio(tracker("history", *most), tracker("history", *many), 3),
        "x",
    )
    yield "history at 10,000 notes over python", ratio(tracker("history", *most), pairs=3), "x"
    yield "list at 11,000 notes over python", ratio(tracker("list"), pairs=3), "x"
    yield "parse of 10 MB over python", ratio(parse(10), pairs=5), "x"
    yield "parse of 100 MB over 10 MB", ratio(parse(100), parse(10), 1), "x"
    yield "parse of 100 MB memory", peak_megabytes(parse(100)), "MB"
    timed = "".join(
        f"2026-03-01 08:15:00,250 INFO query took {number % 997} ms\n" for number in range(1000)
    )
    yield "parse of 10 MB of timings over python", ratio(parse(10, timed), pairs=1), "x"


def main() -> None:
    if sys.argv[1:] != ["--figures"]:
        command = shlex.join([sys.executable, __file__, "--figures"])
        os.execv(
            BIN / "agmo-bench",
            tracker(
                "run",
                command,
                "--name",
                "speed",
                "--threshold",
                "20",
                "--no-confirm",
                *sys.argv[1:],
            ),
        )
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.pop("XDG_CACHE_HOME", None)
        os.environ.update(HOME=home, AGMO_VAULT_ROOT=f"{home}/vault")
        (project := Path(home, "code", "shop")).mkdir(parents=True)
        os.chdir(project)
        found = [
            {"name": name, "value": round(value, 2), "unit": unit, "better": "lower"}
            for name, value, unit in figures()
        ]
    print(json.dumps(found))


if __name__ == "__main__":
    main()
