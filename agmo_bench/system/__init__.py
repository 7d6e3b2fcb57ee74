"""Everything that starts another program: the benchmark, git, and tools that describe the machine.

`process.execute` runs shell text. It hands the command to a small launcher process (`start`,
`launcher`), so that our own size does not count in the command's time and memory, and `stop` ends
whatever is left of it. Git is called only through `git.run`. `worktree` checks out another commit
in a temporary folder, and `redirect` keeps the command there from running the checkout's code.
"""
