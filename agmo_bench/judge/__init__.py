"""The one judge: pure functions from a run's stored evidence and a baseline to every status.

`verdict` is the entry. It decides each metric by `paired` where there are pairs, by `unpaired`
where there are only samples, and else by `threshold`. `doubts` withhold OK from the whole run,
and `remarks` do not.
"""
