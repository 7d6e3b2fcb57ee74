"""What versions 0.1 and 0.2 wrote differently, upgraded as it is read. `tests/vaults/` holds such
notes.

`records` has the hidden comments and a baseline's own columns, `sources` finds where a baseline's
values came from, and `wording` tells our text from a person's in a note without a record.
"""
