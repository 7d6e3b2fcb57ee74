"""A project's or a benchmark's name, which is a folder in the vault."""

import re
import unicodedata

from agmo_bench.errors import WrongUsage

_UNFIT = re.compile(r"""[*"\\/<>:|?#^\[\]\x00-\x1f\x7f\ud800-\udfff]|%%""")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)")
_MAX_NAME_BYTES = 120


def fit_name(text: str) -> str:
    """The nearest folder name that every OS and a wikilink can carry."""
    name = _UNFIT.sub("-", unicodedata.normalize("NFC", text)).lstrip("._ ")
    name = name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore").rstrip(". ")
    return _WINDOWS_DEVICE.sub(r"\1-", name, count=1) if _WINDOWS_DEVICE.match(name) else name


def fits(name: str) -> bool:
    return bool(name) and unicodedata.normalize("NFC", name) == fit_name(name)


def checked_name(text: str, what: str) -> str:
    name = unicodedata.normalize("NFC", text)
    if not fits(name) or name.casefold() in ("baseline.md", "dashboard.md"):
        raise WrongUsage(
            f"{what} {text!r} cannot be a folder in a vault. "
            "Use one short name that starts with neither . nor _ "
            f'and holds none of * " \\ / < > : | ? # ^ [ ], such as {fit_name(name).removesuffix(".md") or "api"!r}.'
        )
    return name
