"""Flags, agmo-bench.toml and the environment, resolved once into typed objects.

`options` declares each option, and `values` has the functions that check and convert one value.
`file` reads agmo-bench.toml, `place` finds the folder that the notes go to, and `names` checks the
names of those folders. Code outside this package and `cli` never looks a setting up by its name.
"""
