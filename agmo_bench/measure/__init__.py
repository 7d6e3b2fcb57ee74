"""Run a benchmark and collect its samples.

A `Side` is a benchmark that is ready to run in one folder: the working tree, or another commit's
worktree (`revisions`). A `MetricReader` runs it once and reads its metrics, and a `Sampler` keeps
those as samples. One `Loop` runs all the sides once a round. `Repeats` drives it for one side,
`Pairs` for old code against new, and `measure_until_ranked` for three sides or more. The caller
supplies the judge that says when to stop, so nothing here gives a verdict.
"""
