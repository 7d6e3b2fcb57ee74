"""Decide which metric belongs to which of the baseline's rows.

`matching` pairs two lists of names, exactly where it can and more loosely where only one name
fits. `renames` applies the former names in a baseline's Was column, and suggests new ones. `assign`
uses both to give each of a run's metrics its `Row`. Nothing here does I/O.
"""
