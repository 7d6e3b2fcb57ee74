"""Keep a baseline's row attached to its number when no metric has the row's name.

`search` decides which rows need this, and `locate` finds where each one's value stood in the
baseline's output, which gives its `Position`. `figures` reads what stands at a position in another
output. `follower` gives those figures the names of their rows, and does nothing while every row's
name is printed. Where there is doubt a row gets no figure, and so is `missing`.

`watcher` has a related job: it compares each output with the baseline's, to find numbers that moved
and have no row.
"""
