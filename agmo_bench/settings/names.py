"""Check the name of a project or a benchmark, which becomes a folder in the vault."""

import re
import unicodedata

from agmo_bench.errors import WrongUsage

# What some operating system forbids in a file name, or what would break a wikilink.
_FORBIDDEN = re.compile(r"""[*"\\/<>:|?#^\[\]\x00-\x1f\x7f\ud800-\udfff]|%%""")
_WINDOWS_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_RESERVED_NAMES = ("baseline.md", "dashboard.md")
_MAX_NAME_BYTES = 120


def to_folder_name(text: str) -> str:
    """Return the nearest folder name that is valid on every operating system and in a wikilink."""
    name = unicodedata.normalize("NFC", text)
    name = _FORBIDDEN.sub("-", name).lstrip("._ ")
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").rstrip(". ")
    return _WINDOWS_DEVICE.sub(r"\1-", name)


def is_folder_name(name: str) -> bool:
    """Whether a name is a valid folder name as it is."""
    return bool(name) and unicodedata.normalize("NFC", name) == to_folder_name(name)


def checked_name(text: str, subject: str) -> str:
    """Return a name that a user gave, normalized, or raise WrongUsage.

    `subject` starts the error message, as in "The project".
    """
    name = unicodedata.normalize("NFC", text)
    if is_folder_name(name) and name.casefold() not in _RESERVED_NAMES:
        return name
    suggestion = to_folder_name(name).removesuffix(".md") or "api"
    raise WrongUsage(
        f"{subject} {text!r} cannot be a folder in a vault. "
        "Use a short name that does not start with . or _ "
        f'and holds none of * " \\ / < > : | ? # ^ [ ], such as {suggestion!r}.'
    )
