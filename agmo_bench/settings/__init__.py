"""Flags, agmo-bench.toml and the environment, resolved once into typed objects.

`values` reads one typed value, `options` holds what a call was asked to do, `file` is
agmo-bench.toml, and `place` says where the notes go. No other code looks a setting up by its name.
"""
