"""A benchmark regression tracker that lives in an Obsidian vault."""

__version__ = "0.1.0"
