"""Where the numbers of an output stand.

A layout judges none of them: it yields a `Figure` for each.
"""
