"""The note format. Each module reads and writes one part of a note.

A note is frontmatter, a Results table that people may edit, and optionally a Samples table, the raw
output, and hidden comments that hold JSON. `run_note.py` puts the parts together. `upgrades.py`
converts what earlier releases wrote, so that the judge knows of one format only.
"""

# Raise it only together with a migration. docs/notes.md describes the format.
BENCH_FORMAT = 1
