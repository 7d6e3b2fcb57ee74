"""A suite's results as text, with no I/O. `sections` holds the content once, for notes and the terminal alike."""
