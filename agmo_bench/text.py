"""Decode bytes as UTF-8, or as the UTF-16 that a byte order mark announces."""

from collections.abc import Iterable, Iterator

import webencodings


def decode(data: bytes, errors: str = "strict") -> str:
    """Decode bytes, and drop any byte order mark. `errors` is as for `bytes.decode`."""
    text: str = webencodings.decode(data, webencodings.UTF8, errors)[0]
    return text


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decode piece by piece, replacing what is not valid."""
    yield from webencodings.iter_decode(chunks, webencodings.UTF8)[0]
