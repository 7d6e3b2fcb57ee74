"""Whole jobs, put together from the parts.

Nothing here knows click; what must be shown goes to a `Listener`.
"""
