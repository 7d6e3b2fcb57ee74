"""Measure past commits into the history, with today's benchmark.

The machine's speed drifts, and a history must not show that as a step. So neighbours in the history
are never neighbours in time, and each commit's repeats are spread over rounds that every commit
takes part in (`turns.py`).
"""
