"""Group the metrics whose names differ only in a number.

Examples are `sort/1000 time`, `test_parse[64] time`, `n=100` and `BM_x/8/2`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agmo_bench.model import Verdict

_PARAMETER = re.compile(
    r"""
    (?<=[/\[(=:,_ -])                           # after a separator, so not the 99 of p99
    (?P<number>\d{1,18}(?:\.\d{1,9})?(?:e\d)?)
    (?:(?P<prefix>[kKMG])i?B?|B)?
    (?![^\W_]|[.%])                             # not part of a word, of 3.9.1 or of 95%
    """,
    re.VERBOSE,
)
PREFIX_FACTORS = {None: 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}


class FamilyMember(NamedTuple):
    """One verdict of a family, with the number in its name."""

    parameter: float
    label: str  # the parameter as it is written
    verdict: Verdict


class Family(NamedTuple):
    """Verdicts whose names are the same but for one number, the parameter."""

    before: str  # the text before the parameter
    after: str  # the text after it
    members: Sequence[FamilyMember]  # sorted by parameter

    @property
    def title(self) -> str:
        """The family's name, such as `sort/N time`, or `time by n` for a parameter of --each."""
        is_from_each = re.fullmatch(r"\w+=", self.before) and self.after.startswith(" ")
        if is_from_each:
            return f"{self.after.strip()} by {self.before.removesuffix('=')}"
        return f"{self.before}N{self.after}"


def find_families(verdicts: Iterable[Verdict]) -> list[Family]:
    """Find the families among verdicts, in the order of their first members.

    A name with several numbers joins the largest family that it fits.
    """
    candidates: dict[tuple[str, str], list[FamilyMember]] = defaultdict(list)
    positions: dict[str, int] = {}
    for verdict in verdicts:
        name = verdict.name
        positions[name] = len(positions)
        for match in _PARAMETER.finditer(name):
            parameter = float(match["number"]) * PREFIX_FACTORS[match["prefix"]]
            surrounding_text = (name[: match.start()], name[match.end() :])
            candidates[surrounding_text].append(FamilyMember(parameter, match[0], verdict))

    formed = []
    taken: set[str] = set()
    largest_first = sorted(candidates.items(), key=lambda item: -len(item[1]))
    for (before, after), members in largest_first:
        free = [member for member in members if member.verdict.name not in taken]
        if len(free) > 1:
            taken.update(member.verdict.name for member in free)
            free.sort(key=lambda member: member.parameter)
            formed.append(Family(before, after, free))

    def first_position(family: Family) -> int:
        return min(positions[member.verdict.name] for member in family.members)

    return sorted(formed, key=first_position)


def order_by_family(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Reorder verdicts so that the members of a family with the same status stand together.

    They stand where the first of them stood, in the order of their parameter.
    """
    family_of: dict[str, list[Verdict]] = {}
    for family in find_families(verdicts):
        members = [member.verdict for member in family.members]
        family_of |= {member.name: members for member in members}

    ordered: dict[str, Verdict] = {}
    for verdict in verdicts:
        if verdict.name in ordered:
            continue
        for member in family_of.get(verdict.name, [verdict]):
            if member.status == verdict.status:
                ordered[member.name] = member
    return list(ordered.values())
