"""What a benchmark's runs show over time.

`timeline` sorts the runs by their commits and picks the main line. `series` follows each metric
through them, `steps` finds its lasting changes, and `events` groups those by commit. `overview`
holds all of that for one benchmark. Nothing here decides a status: `verdicts` asks the judge.
"""
