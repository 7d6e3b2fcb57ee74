"""Record where a run is made, and on what code."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from agmo_bench.context import Context
from agmo_bench.model import About, Baseline, Run
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import commits, git, machine
from agmo_bench.system.commits import Commit
from agmo_bench.system.process import Command
from agmo_bench.vault.folder import now


def begin_run(command: str, context: Context, remark: str | None = None) -> Run:
    """Return a run without metrics, which records the time, the checkout and the machine.

    Call it before the command starts, since the command may change the checkout.
    """
    commit, branch, dirty = git.read_checkout(
        context.top, context.place.vault / context.place.project
    )
    if not branch:
        branch = commits.ci_branch(os.environ) if commit else None
    context.secrets.learn(command)
    run = Run(
        metrics=(),
        started=now(),
        command=command,
        commit=commit,
        branch=branch,
        dirty=dirty,
        host=machine.host(),
        cpu=machine.cpu(),
        remark=remark,
        about=About(load=machine.load()),
    )
    return with_commit_facts(run, context)


def with_snapshot(run: Run, benchmark: Benchmark, context: Context) -> Run:
    """Snapshot the working tree, if it is dirty or the command names an untracked file."""
    top = context.top
    if top is None or run.commit is None:
        return run
    # Imported late, to keep the start-up short outside a repository.
    from agmo_bench.measure.scripts import named_files
    from agmo_bench.system import snapshot

    named = [str(path) for path in named_files(benchmark, top)]
    if not run.dirty and all(git.has_any_file(top, run.commit, [name]) for name in named):
        return run
    commit = snapshot.take(top, named, context.notes_in_checkout)
    changes = snapshot.digest_of_changes(top, context.notes_in_checkout) if run.dirty else ""
    return replace(run, about=run.about._replace(snapshot=commit or "", changes=changes))


def with_foreign_baseline(run: Run, baseline: Baseline, context: Context) -> Run:
    """Record the baseline's repository, if it is another one than this."""
    baseline_address = baseline.about.forge
    if not (context.top and baseline_address and run.about.forge):
        return run
    if baseline_address == run.about.forge:
        return run
    # A fork, or a repository that has moved, has another address but has the baseline's commit.
    if baseline.commit and git.find_commit(baseline.commit, context.top):
        return run
    return run.with_evidence(foreign_baseline=baseline_address)


def with_interpreter(run: Run, command: Command) -> Run:
    """Record the version of the interpreter that the command starts, if any.

    Call it after measuring: --setup may install the interpreter, and asking must not be timed.
    """
    if not machine.may_start_an_interpreter(command.text):
        return run
    # Imported late, since many commands start no interpreter.
    from agmo_bench.system.interpreter import interpreters_of

    return replace(run, about=run.about._replace(interpreter=interpreters_of(command)))


def with_commit_facts(run: Run, context: Context) -> Run:
    """Add the date, subject and tag of a run's commit, if the repository has that commit."""
    if not run.commit or context.top is None:
        return run
    described = commits.describe([run.commit], context.top)
    if not described:
        return run
    (commit,) = described.values()
    about = run.about._replace(
        subject=commit.subject,
        forge=commits.web_address(git.origin(context.top)),
        default_branch=commits.default_branch(context.top),
    )
    tag = run.tag or longest_tag(commit)
    return replace(run, committed=commit.date, tag=None if run.dirty else tag, about=about)


def longest_tag(commit: Commit) -> str | None:
    """Return a commit's most specific tag: v1.2.0 rather than v1."""
    return max(commit.tags, key=len, default=None)


def look_up_commits(ids: Collection[str], top: Path) -> dict[str, Commit]:
    """Describe commits by the given ids, which may be abbreviated. Unknown ones are left out."""
    by_short_id = {commit.id[:7]: commit for commit in commits.describe(ids, top).values()}
    by_given_id = {}
    for given_id in ids:
        commit = by_short_id.get(given_id[:7])
        if commit and commit.id.startswith(given_id):
            by_given_id[given_id] = commit
    return by_given_id
