"""Graded evaluations: cases × variants × repeats, where a variant is any shell command.

`loading` reads a suite's files. `trials` runs each variant on each case in a fresh workspace,
`grading` scores the answer, and `store` keeps it at once. `scores` sums trials up, and `run` hands
the result to the vault and the comparator as ordinary metrics. Only `agmo-bench suite` imports this
package.
"""
