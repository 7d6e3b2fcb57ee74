"""The layouts in `vault-templates/`."""

import re
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")


def template_folder() -> Path:
    """Find the templates.

    A wheel carries the folder inside the package, and a checkout beside it.
    """
    beside = _PACKAGE.parent / "vault-templates"
    return (
        beside
        if (_PACKAGE.parent / "pyproject.toml").exists() and beside.exists()
        else _PACKAGE / "vault-templates"
    )


def fill(template: str, **values: str) -> str:
    """Fill a template's placeholders.

    A paragraph that is one empty placeholder is left out, and so is a heading that it leaves alone.
    """
    paragraphs = (
        (template_folder() / template).read_text(encoding="utf-8").strip("\n").split("\n\n")
    )
    paragraphs = [
        p for p in paragraphs if not ((alone := _PLACEHOLDER.fullmatch(p)) and not values[alone[1]])
    ]
    followers = [*paragraphs[1:], "## "]
    kept = [
        p
        for p, after in zip(paragraphs, followers, strict=True)
        if not (p[:3] == after[:3] == "## ")
    ]
    return _PLACEHOLDER.sub(lambda match: values[match[1]], "\n\n".join(kept)) + "\n"
