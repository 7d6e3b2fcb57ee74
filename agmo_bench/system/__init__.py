"""Everything that starts another program: the benchmark itself, git, and what describes the
machine.
"""
