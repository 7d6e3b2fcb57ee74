"""Benchmarks that differ only in a number: `sort/1000 time`, `test_parse[64] time`, `n=100`,
`BM_x/8/2`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agmo_bench.model import Verdict

# Not the digits of a word, a version or a percentage, as in p99, 3.9.1 and 95%.
_PARAMETER = re.compile(
    r"(?<=[/\[(=:,_ -])(\d{1,18}(?:\.\d{1,9})?(?:e\d)?)(?:([kKMG])i?B?|B)?(?![^\W_]|[.%])"
)
_MULTIPLES = {None: 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}


class GroupMember(NamedTuple):
    parameter: float
    label: str  # the parameter as it is written
    verdict: Verdict


class Family(NamedTuple):
    before: str
    after: str  # what the names have on either side of the parameter
    members: Sequence[GroupMember]  # by their parameter

    @property
    def title(self) -> str:
        if re.fullmatch(r"\w+=", self.before) and self.after.startswith(" "):  # of --each
            return f"{self.after.strip()} by {self.before[:-1]}"
        return f"{self.before}N{self.after}"


def families(verdicts: Iterable[Verdict]) -> list[Family]:
    """Group verdicts into families, in their order.

    A name with several numbers joins the largest that it fits.
    """
    fitting: dict[tuple[str, str], list[GroupMember]] = defaultdict(list)
    rank: dict[str, int] = {}
    for verdict in verdicts:
        name = verdict.name
        rank[name] = len(rank)
        for found in _PARAMETER.finditer(name):
            member = GroupMember(float(found[1]) * _MULTIPLES[found[2]], found[0], verdict)
            fitting[name[: found.start()], name[found.end() :]].append(member)
    formed = []
    taken = set[str]()
    for (before, after), members in sorted(fitting.items(), key=lambda item: -len(item[1])):
        free = [member for member in members if member.verdict.name not in taken]
        if len(free) > 1:
            taken.update(member.verdict.name for member in free)
            formed.append(Family(before, after, sorted(free, key=lambda member: member.parameter)))
    return sorted(
        formed, key=lambda family: min(rank[member.verdict.name] for member in family.members)
    )


def grouped(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Reorder verdicts by their families.

    Within each status, a family stands together where its first member stood, in the order of its
    parameter.
    """
    family_of = {
        member.verdict.name: family for family in families(verdicts) for member in family.members
    }
    ordered: dict[str, Verdict] = {}
    for verdict in verdicts:
        if verdict.name not in ordered:
            family = family_of.get(verdict.name)
            kin = [member.verdict for member in family.members] if family else [verdict]
            ordered |= {one.name: one for one in kin if one.status == verdict.status}
    return list(ordered.values())
