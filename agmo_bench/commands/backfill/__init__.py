"""The `backfill` command: measure past commits into the history, with today's benchmark.

The machine's speed drifts, and a history must not show that as a step. So commits that are
neighbours in the history are never measured one after the other, and each commit's repeats are
spread over rounds that every commit takes part in (`rounds.py`). `job.py` has the whole sequence.
"""
