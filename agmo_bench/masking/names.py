"""Tell by its name whether a variable holds a secret, and read the .env files that set them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import StringIO
from pathlib import Path

from agmo_bench.text import decode

_SECRET_NAME = re.compile(
    r"(?i)secret|passw(?:or)?d|passphrase|credential|authorization|webhook"
    r"|(?:api|access|private|auth|master|license|signing|encryption)key"
    r"|(?:token|(?<!by)(?<!com)(?<!ask)pass|(?:^|_)(?:key|auth|pat|dsn|cookie|pw)|_pwd)s?(?:_|$)"
)
# These say where a secret is or how it is used, and their values are ordinary words and paths.
_METADATA_NAME = re.compile(
    r"(?i)_(?:file|path|dir|sock|socket|name|type|mode|method|prefix|host|user|username)$"
)
_PASSWORD_NAME = re.compile(
    r"(?i)(?:secret|pass(?:word|wd|phrase)?|pwd?|(?:api|access|secret)_?(?:key|token))(?:_?\d+)?$"
)
_EXAMPLE_SUFFIXES = (".example", ".sample", ".template", ".dist")


def is_secret_name(name: str) -> bool:
    """Tell whether a variable of this name holds a secret."""
    return bool(_SECRET_NAME.search(name)) and not _METADATA_NAME.search(name)


def is_password_name(name: str) -> bool:
    """Tell whether even a short or numeric value of this secret variable is a secret."""
    return bool(_PASSWORD_NAME.search(name))


def dotenv_variables(folders: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Yield the variables in these folders' `.env` files, also `.env.local` or `prod.env`."""
    for folder in dict.fromkeys(folders):
        for path in (*folder.glob(".env"), *folder.glob(".env.*"), *folder.glob("?*.env")):
            with suppress(OSError):
                if path.is_file() and path.suffix not in _EXAMPLE_SUFFIXES:
                    yield from _variables_in(path)


def _variables_in(path: Path) -> Iterator[tuple[str, str]]:
    from dotenv.parser import parse_stream  # imported late, since most projects have no such file

    text = decode(path.read_bytes(), "replace")
    for binding in parse_stream(StringIO(text)):
        if binding.key and binding.value:
            yield binding.key, binding.value
