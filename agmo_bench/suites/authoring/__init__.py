"""Help with writing a suite.

`scaffold` makes a new suite's files from a template, and `drafting` has a model write its cases.
`weak_cases` finds the cases that an answer can pass without any work.
"""
