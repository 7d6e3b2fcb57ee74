"""Say which function got slower: profile both sides in turn, find the gains, and look up what
changed there.
"""
