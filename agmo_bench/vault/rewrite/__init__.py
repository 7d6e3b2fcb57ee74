"""Replace what we generated in a note, and keep all that a person typed.

The note's record (`report/record.py`) says which words are ours. `lines` and `tables` find them
again, wherever they were moved and whatever was typed among them, and work out an `Edit`. `note`
applies the edits. A note from before the record existed gets one from `older.wording`, the only
code that knows our wording. `conflicts` joins the two sides of a git conflict, and `reformatted`
undoes what a formatter did to our lines.
"""
