"""A project as static pages that are safe to publish.

`files` yields every file as a path and a text. `history_pages` and `run_pages` write the pages,
`layout` frames and names them, and `public` removes what is private.
"""
