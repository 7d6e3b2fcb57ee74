"""Grade one trial.

`grade` runs a case's checks, and combines them with its answer key and the judge's reply into a
score. `judge` writes the prompts for a judging model and parses its replies. The judge that gives
the score is blind to the variant, so `personas` rates keeping to a persona in a separate call.
"""
