"""Replace the generated parts of a note, and keep all that a person typed.

The note's record (`format/record.py`) says which words were generated. For each slot, `lines`,
`tables` or `folded` finds those words again, wherever they were moved and whatever was typed among
them, and plans an `Edit`. `note` applies the edits. Only recorded words are ever removed.

Three modules serve notes whose record is not enough. `reformatted` undoes what a formatter did to
generated lines. `conflicts` joins the two sides of a git conflict. `older/wording.py` makes a
record for a note that has none, and is the only code that knows the wording of generated text.
"""
