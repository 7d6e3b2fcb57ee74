"""Fills the layouts in `vault-templates/`."""

import re
from itertools import pairwise
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
_HEADING = "## "


def template_folder() -> Path:
    """Find the templates, which lie beside the package in a checkout, and inside it in a wheel."""
    root = _PACKAGE.parent
    is_checkout = (root / "pyproject.toml").exists() and (root / "vault-templates").exists()
    return (root if is_checkout else _PACKAGE) / "vault-templates"


def fill_template(template: str, **values: str) -> str:
    """Fill a template's placeholders.

    A paragraph that is just an empty placeholder is left out, and so is a heading with nothing
    left under it.
    """
    text = (template_folder() / template).read_text(encoding="utf-8")
    paragraphs = []
    for paragraph in text.strip("\n").split("\n\n"):
        placeholder = _PLACEHOLDER.fullmatch(paragraph)
        if not placeholder or values[placeholder[1]]:
            paragraphs.append(paragraph)
    kept = []
    for paragraph, following in pairwise([*paragraphs, _HEADING]):
        is_bare_heading = paragraph.startswith(_HEADING) and following.startswith(_HEADING)
        if not is_bare_heading:
            kept.append(paragraph)
    return _PLACEHOLDER.sub(lambda match: values[match[1]], "\n\n".join(kept)) + "\n"
