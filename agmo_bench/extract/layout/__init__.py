"""Readers for the layouts that any program's output may have. None of them knows a tool.

A layout yields a `Figure` for each number, with its label and its case, and leaves it to
`classify` to say which figures are metrics.

- JSON: `documents` finds it, with help from `reprs`, and `objects` reads it.
- Tables: `grids` and `aligned` cut them into cells, and `tables` reads the cells.
- Single lines: `logs` chooses the lines to read. `lines` reads each, with help from `prefixes`,
  `shorthand` and `pairs`.
- The Prometheus text format: `prometheus`.

The first three share `records`, which decides whether a key names the case or holds a figure.
Last, `headings` adds to each figure the headings above it.
"""
