"""The command line. Each command's module reads options, calls a job and prints a report.

That module is imported only when its command is used, and `--help` imports none.
`call` gives a command its options and its console, and turns its failures into exit codes.
`options` and `grouped` build the flags and the help, and `reports` writes the files for CI.
"""

import click

from agmo_bench import __version__
from agmo_bench.cli.lazy import LazyGroup


@click.group(
    cls=LazyGroup,
    homes={
        "run": "run:run",
        "update-baseline": "update_baseline:update_baseline",
        "compare": "compare:compare",
        "parse": "parse:parse",
        "history": "history:history",
        "list": "list:list_benchmarks",
        "watch": "watch:watch",
        "ab": "ab:ab",
        "bisect": "bisect:bisect",
        "backfill": "backfill:backfill",
        "explain": "explain:explain",
        "init": "init:init",
        "import": "importing:import_runs",
        "export": "export:export",
        "suite": "suite:suite",
    },
    summaries={
        "run": "Run a benchmark, save it, and check for regressions.",
        "update-baseline": "Make a run the baseline, after showing what will change.",
        "compare": "Compare a saved run with the baseline, or rank several.",
        "parse": "Show the metrics in a benchmark's output.",
        "history": "Show each metric over time, and its lasting changes.",
        "list": "Show the project's benchmarks and their runs.",
        "watch": "Update reports and dashboards as the vault changes.",
        "ab": "Rank commands, revisions or parameter values.",
        "bisect": "Find the commit that made a metric worse.",
        "backfill": "Measure past commits, and add them to the history.",
        "explain": "Name the functions that got slower, or take more memory.",
        "init": "Write a starter agmo-bench.toml.",
        "import": "Turn saved output, or another tracker's history, into runs.",
        "export": "Write a static site, or print results for another program.",
        "suite": "Grade prompts, personas, skills and agents.",
    },
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="agmo-bench")
def agmo_bench() -> None:
    """Run benchmarks, keep their results in an Obsidian vault, and catch regressions.

    \b
      agmo-bench run "./bench.sh"    save a run
      agmo-bench update-baseline     make it the baseline
      agmo-bench run "./bench.sh"    exit 3 if anything got 10% worse

    \b
    Exit codes: 0 no regression, 1 could not do the job, 2 wrong usage,
    3 regression, 130 interrupted.
    """
