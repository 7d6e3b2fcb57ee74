"""A row follows its number.

`locate` finds where a row's value stood in the baseline's output, which gives its `Position`.
`figures` reads what stands at that position in another output. `follower` decides which rows need
this, and does nothing while all their names are printed. Wherever there is doubt a row takes no
figure, and so is `missing`.
"""
