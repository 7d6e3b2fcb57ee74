"""Settings that people type as YAML, read so that every error has a file and a line.

A `Field` (in `field`) wraps one YAML node, and its reader says what type it wants. YAML's own types
are ignored, so `yes` and `4.50` stay as they were typed. `settings` reads a note's frontmatter and
collects all of its errors. A field can also be a template that a row of a data set fills (`rows`).
"""
