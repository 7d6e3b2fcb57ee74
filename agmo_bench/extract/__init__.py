"""Turn a command's output into metrics, with no I/O.

Readers take turns on a `Page`, and each claims the lines that it understood: first JSON documents
and known `tools`, then the `layout`s that any output may have. A layout judges nothing. It gives a
`Figure` for each number, with its label and its case. `classify` decides which figures are metrics,
and `collect` names them and pools the repeats. `pipeline` runs these steps in order.

`tokens` splits a line into words and amounts, and `lexicon` says what the words mean. `places` and
`net` work without any reader, so they also reach the numbers that no reader took.
"""
