"""What the notes of versions 0.1 and 0.2 do not record, worked out from what they hold.

`sources` finds where a baseline's values came from, and `wording` tells our text from a person's in
a note without a record. `tests/vaults/` holds such notes.
"""
