"""Running a benchmark: its sides, what observes them, the loop, and the rules that stop it."""
