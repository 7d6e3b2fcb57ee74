"""Text in, metrics out, with no I/O.

Readers take turns on a `Page`, and each claims the lines that it understood: JSON documents, known
`tools`, then the `layout`s that any output may have. A layout judges nothing: it gives a `Figure`
for each number, with its label and its case. `classify` says which figures are metrics, and
`collect` names them and pools the repeats. `tokens` is the one lexer, and `lexicon` says what words
mean.
"""
