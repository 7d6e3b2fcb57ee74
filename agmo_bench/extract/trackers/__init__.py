"""Readers for the histories that other trackers store: github-action-benchmark's and asv's.

Each turns stored results into runs. The metrics get the names, units and directions that the
tool's live output would get, so that an imported history and new runs can be compared.
"""
