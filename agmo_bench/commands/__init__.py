"""The jobs behind the commands, put together from the lower layers.

A job takes its `Options` and a `Context`, and returns data for a report. Nothing here knows click:
what must be shown along the way goes to the context's `Listener`.

Start with `run.py`. It measures once, and `settle.py` goes on until the verdict is sure: first with
repeats, then with pairs against the baseline's code, which `pairing.py` checks out. `judge.py`
loads what the verdict needs from the vault, and `save.py` writes the note.
"""
