"""Runs in the order of the code, each metric as a series, and the steps in it.

It decides no status.
"""
