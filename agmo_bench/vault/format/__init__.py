"""The note format. Each module has one part of a note: its constants, its writer, then its reader.

A note is frontmatter, a Results table that people may edit, and optionally a Samples table, the raw
output, and hidden comments that hold JSON (`comments.py`). `outline.py` finds these parts in a
note's text, and `run_note.py` puts them together. `upgrades.py` converts what earlier releases
wrote, so that the judge knows of one format only.
"""

# Raise it only together with a migration. docs/vault.md describes the format.
BENCH_FORMAT = 1
