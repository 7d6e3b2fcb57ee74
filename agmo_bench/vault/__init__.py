"""The notes are the only store.

A note is read however a person or an editor left it, or refused with its file and line. It is
written whole or not at all, and a rewrite touches only the lines that are ours.
"""
