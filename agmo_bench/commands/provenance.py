"""Where and on what code a run is made."""

import os
from dataclasses import replace

from agmo_bench.context import Context
from agmo_bench.model import About, Baseline, Run
from agmo_bench.settings.options import Benchmark
from agmo_bench.system import commits, git, machine
from agmo_bench.system.process import Command
from agmo_bench.vault.folder import now


def begin_run(command: str, context: Context, remark: str | None = None) -> Run:
    """What is known before the command starts, and can change the checkout."""
    commit, branch, dirty = git.checkout(context.top, context.place.vault / context.place.project)
    branch = branch or (commits.ci_branch(os.environ) if commit else None)
    context.secrets.learn(command)
    run = Run(
        (), now(), True, command, commit, branch, dirty, machine.host(), machine.cpu(), remark
    )
    return with_commit_facts(replace(run, about=About(load=machine.load())), context)


def with_snapshot(run: Run, benchmark: Benchmark, context: Context) -> Run:
    """Record the working tree, where it is dirty or the command names an untracked file."""
    top = context.top
    if top is None or run.commit is None:
        return run
    from agmo_bench.measure.scripts import named_files
    from agmo_bench.system import snapshot

    named = [str(path) for path in named_files(benchmark, top)]
    if not run.dirty and all(git.has_any(top, run.commit, [name]) for name in named):
        return run
    commit = snapshot.take(top, named, context.notes_in_checkout)
    changes = snapshot.digest_of_changes(top, context.notes_in_checkout) if run.dirty else ""
    return replace(run, about=run.about._replace(snapshot=commit or "", changes=changes))


def with_foreign_baseline(run: Run, baseline: Baseline, context: Context) -> Run:
    """Record that the baseline is from another repository.

    A fork, or a repository that has moved, has another address too, but has the baseline's commit.
    """
    theirs = baseline.about.forge
    if not (context.top and theirs and run.about.forge) or theirs == run.about.forge:
        return run
    if baseline.commit and git.find_commit(baseline.commit, context.top):
        return run
    return run.with_evidence(foreign_baseline=theirs)


def with_interpreter(run: Run, command: Command) -> Run:
    """Asked once the command has succeeded: its setup may have installed it, and the question is
    then never timed.
    """
    if not machine.may_start_an_interpreter(command.text):
        return run
    from agmo_bench.system.interpreter import interpreters_of

    return replace(run, about=run.about._replace(interpreter=interpreters_of(command)))


def with_commit_facts(run: Run, context: Context) -> Run:
    """Give a run its commit's date, subject and tag, where the repository has that commit."""
    if not run.commit or context.top is None:
        return run
    for commit in commits.describe([run.commit], context.top).values():
        about = run.about._replace(
            subject=commit.subject,
            forge=commits.forge_address(git.origin(context.top)),
            default_branch=commits.default_branch(context.top),
        )
        tag = None if run.dirty else run.tag or max(commit.tags, key=len, default=None)
        run = replace(run, committed=commit.date, tag=tag, about=about)
    return run
