"""Work out what the notes of version 0.1 do not record, from what they hold.

`sources` finds where a baseline's values came from, and `wording` tells generated text from a
person's in a note without a record. `tests/vaults/` holds such notes.
"""
