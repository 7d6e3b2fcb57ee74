"""What of a run may be published: no command, output, host name, path or typed text."""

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
_DRAWING = {"svg", "title", "style", "g", "rect", "text"}
_DOUBT = Doubt("the run has a doubt, which its note explains", "")


def public_forge(address: str) -> str:
    return address if _KNOWN_FORGE.fullmatch(address) else ""


def without_private_folders(text: str) -> str:
    """Cut an absolute path in a name down to its last part."""

    def cut(path: re.Match[str]) -> str:
        before = text[max(path.start() - 1, 0) : path.start()]
        is_part_of_another = before.isalnum() or before in ("<", ".", "-", "_")
        return path[0] if is_part_of_another else "…/"

    return _PRIVATE_FOLDERS.sub(cut, text)


def _public_verdict(verdict: Verdict) -> Verdict:
    """Hide the name of a number that is no metric.

    That name is taken from its line, which is part of the output.
    """
    if verdict.untracked is None:
        return verdict
    current = replace(verdict.metric, name="A number that is no metric")
    return replace(verdict, current=current, untracked=None)


def public_comparison(comparison: Comparison) -> Comparison:
    """Take out each sentence that may quote an output, a command or a note."""
    baseline = comparison.baseline
    if baseline and baseline is not comparison.run.reference:
        baseline = replace(baseline, path=None)
    return replace(
        comparison,
        baseline=baseline,
        verdicts=tuple(map(_public_verdict, comparison.verdicts)),
        remarks=(),
        error=comparison.error and BenchError("It could not be compared."),
        doubts=(_DOUBT,) if comparison.doubts else (),
    )


def is_only_a_drawing(svg: str) -> bool:
    """Whether a flame graph from the vault is as we write them, with nothing that runs or loads."""
    try:
        elements = list(ElementTree.fromstring(svg).iter())
    except ElementTree.ParseError:
        return False
    tags = {element.tag.rpartition("}")[2] for element in elements}
    has_handler = any(name.lower().startswith("on") for one in elements for name in one.attrib)
    loads = any(mark in svg for mark in ("url(", "@import", "<!", "<?"))
    return tags <= _DRAWING and not has_handler and not loads
