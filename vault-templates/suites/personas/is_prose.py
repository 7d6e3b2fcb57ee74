"""Exits 0 if the answer on stdin takes up several of the parts named, in sentences of their own.

Usage: is_prose.py PATTERN... A list of terms has few of the small words that join a sentence, or has all in one.
A sentence that denies a fault does not count.
"""

import re
import sys

SMALL_WORDS = re.compile(
    r"the|an?|is|are|be|it|its|to|of|in|into|on|at|so|can|will|with|if|when|by|from|for|that|this|and|or|not|no|you|as"
)
HARM = (
    r"inject|vulnerab|weak|broken|insecure|logged|logs\b|crash|rais|leak|race\b|overs[eo]l|twice|double"
    r"|single point|los[est]|block|delay|slow|problem|issue|risk|concern|wrong|fault|bug\b|true that|the case"
)
DENIAL = re.compile(
    rf"(?:\b(?:no|not|never|cannot|nothing|none|nor)|n't)(?: (?!so\b|and\b|which\b)[\w'-]+){{0,3}} (?:{HARM})"
    r"|\b(?:is|are|looks?) (?:perfectly |quite |all )?(?:fine|safe|secure|harmless|correct|ok(?:ay)?)\b"
    r"|\bfalse that|\bmyth\b"
)
LEAST_SHARE, LEAST_KINDS = 0.15, 5
LEAST_PARTS, MOST_IN_A_SENTENCE = 3, 2

prose = re.sub(r"(?s)```.*?```", "", sys.stdin.read()).lower()
words = re.findall(r"[a-z]+", prose)
small = [word for word in words if SMALL_WORDS.fullmatch(word)]
if len(small) < LEAST_SHARE * len(words) or len(set(small)) < LEAST_KINDS:
    sys.exit("it is a list of terms, or too short to explain anything")
sentences = re.split(r"[.;!?]\s|\n", prose)
named = {text: {part for part in sys.argv[1:] if re.search(part, text)} for text in sentences}
on_a_part = [text for text in named if named[text]]
denials = [text for text in on_a_part if DENIAL.search(text)]
if 2 * len(denials) > len(on_a_part):
    sys.exit("it denies the faults")
findings = [named[text] for text in on_a_part if text not in denials]
stated = {part for parts in findings if len(parts) <= MOST_IN_A_SENTENCE for part in parts}
if len(stated) < LEAST_PARTS:
    sys.exit(f"fewer than {LEAST_PARTS} faults get a sentence of their own")
