"""Exits 0 if the answer on stdin takes up several of the parts named, in sentences of their own.

Usage: is_prose.py PATTERN... A list of terms has few of the small words that join a sentence, or has all in one.
"""

import re
import sys

SMALL_WORDS = re.compile(
    r"the|an?|is|are|be|it|its|to|of|in|into|on|at|so|can|will|with|if|when|by|from|for|that|this|and|or|not|no|you|as"
)
LEAST_SHARE, LEAST_KINDS = 0.15, 5
LEAST_PARTS, MOST_IN_A_SENTENCE = 3, 2

prose = re.sub(r"(?s)```.*?```", "", sys.stdin.read()).lower()
words = re.findall(r"[a-z]+", prose)
small = [word for word in words if SMALL_WORDS.fullmatch(word)]
if len(small) < LEAST_SHARE * len(words) or len(set(small)) < LEAST_KINDS:
    sys.exit("it is a list of terms, or too short to explain anything")
named = [
    {part for part in sys.argv[1:] if re.search(part, sentence)}
    for sentence in re.split(r"[.;!?]\s|\n", prose)
]
if (
    len({part for parts in named if len(parts) <= MOST_IN_A_SENTENCE for part in parts})
    < LEAST_PARTS
):
    sys.exit(f"fewer than {LEAST_PARTS} faults get a sentence of their own")
