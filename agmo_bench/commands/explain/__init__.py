"""Name the functions that got slower or take more memory.

`job` sets up both sides, `focus` chooses which benchmark of a harness to profile, and `rounds`
profiles the sides in turn. `sources` turns the frames into functions that can be matched across
the sides, and `changes` looks up their diffs and commits. The entry points are `command`, for
`explain`, and `after_regression`, for --explain.
"""
