"""Judging: pure functions from metrics to verdicts."""
