"""Removes what must not be published: commands, output, host names, paths and typed text."""

import re
from dataclasses import replace
from xml.etree import ElementTree

from agmo_bench.errors import BenchError
from agmo_bench.model import Comparison, Doubt, Verdict

_KNOWN_FORGE = re.compile(
    r"https://(?:git(?:hub|lab)\.[\w.-]+|bitbucket\.org|codeberg\.org)/[\w./~-]+"
)
_PRIVATE_FOLDERS = re.compile(
    r"/(?:home|Users|root|tmp|private|var/folders|mnt|builds|work)/(?:[^\s/<>\"]*/)*"
)
_FLAME_GRAPH_TAGS = {"svg", "title", "style", "g", "rect", "text"}
_GENERIC_DOUBT = Doubt("the run has a doubt, which its note explains", "")


def public_forge(address: str) -> str:
    """Return a repository's web address if it is on a well-known forge, or else nothing."""
    return address if _KNOWN_FORGE.fullmatch(address) else ""


def without_private_folders(text: str) -> str:
    """Cut each absolute path in a private folder down to its last part."""

    def replacement(folders: re.Match[str]) -> str:
        before = text[max(folders.start() - 1, 0) : folders.start()]
        continues_a_path_or_tag = before.isalnum() or before in ("<", ".", "-", "_")
        return folders[0] if continues_a_path_or_tag else "…/"

    return _PRIVATE_FOLDERS.sub(replacement, text)


def public_comparison(comparison: Comparison) -> Comparison:
    """Return a comparison without any sentence that may quote an output, a command or a note."""
    baseline = comparison.baseline
    if baseline and baseline is not comparison.run.reference:
        baseline = replace(baseline, path=None)
    return replace(
        comparison,
        baseline=baseline,
        verdicts=tuple(map(_public_verdict, comparison.verdicts)),
        remarks=(),
        error=BenchError("It could not be compared.") if comparison.error else None,
        doubts=(_GENERIC_DOUBT,) if comparison.doubts else (),
    )


def _public_verdict(verdict: Verdict) -> Verdict:
    """Hide the name of an untracked number, since that is taken from the output."""
    if verdict.untracked is None:
        return verdict
    current = replace(verdict.metric, name="An untracked number")
    return replace(verdict, current=current, untracked=None)


def is_only_a_drawing(svg: str) -> bool:
    """Return whether a flame graph from the vault has nothing in it that runs or loads."""
    if any(marker in svg for marker in ("url(", "@import", "<!", "<?")):
        return False
    try:
        root = ElementTree.fromstring(svg)
    except ElementTree.ParseError:
        return False
    for element in root.iter():
        tag = element.tag.rpartition("}")[2]  # without its namespace
        has_event_handler = any(name.lower().startswith("on") for name in element.attrib)
        if tag not in _FLAME_GRAPH_TAGS or has_event_handler:
            return False
    return True
