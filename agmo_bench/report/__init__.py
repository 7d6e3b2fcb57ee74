"""Turns results into text. Nothing here writes a file or prints.

What is said of a comparison is built once, as a `Report` of plain-text `Section`s and `Callout`s.
`obsidian`, `terminal`, `ci` and `html` each render those parts, and each does its own escaping.
Text for a note is handed over in `Slot`s, which the vault can rewrite later. Charts are drawn with
`svg`, and `site/` lays out the published pages. Most other modules word one command's result.
"""
