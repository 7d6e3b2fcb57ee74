"""Results in, text out. Nothing here writes a file or prints."""
