"""The notes in the vault, which are the only store.

A note is read however a person or an editor left it, or refused with its file and line. It is
written whole or not at all (`files`), and a rewrite changes only generated text (`rewrite/`).
`format/` writes and reads each part of a note, `folder` finds a benchmark's notes, and `index`
keeps what was read from them in a cache.
"""
