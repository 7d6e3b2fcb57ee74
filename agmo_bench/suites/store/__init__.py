"""Keep trials in the vault. They cost money, so each is stored as soon as it ends.

A trial is two files, _trials/{batch}/{variant}/{case}-{number}.json and .md. The first is the whole
record (`batch`). The second is a note for people (`trial_note`), which also holds their own
`ratings`. A trial that is run again gets a new name; only its grade is ever rewritten.
"""
