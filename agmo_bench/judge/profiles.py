"""Where a command spent its time or its memory, and which function each part is charged to."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)
# What a function is weighed in: the seconds of a whole run or of one iteration, its share of a
# fixed time, or bytes.
Unit = Literal["seconds", "iteration", "share", "bytes"]


class Frame(NamedTuple):
    """As a profiler saw it on one side."""

    name: str
    file: str = ""  # a source file, or else the program or library that it is in
    line: int = 0  # any line of the function, from 1


class Profile(NamedTuple):
    stacks: Mapping[tuple[Frame, ...], float]  # CPU seconds or bytes; the outermost frame is first
    sample: float  # what one sample weighs
    wall: float | None = None  # where the profiler leaves it meaningful
    cpu: float | None = None


class Function(NamedTuple):
    """The same on both sides, wherever its lines and its checkout are."""

    name: str
    file: str = ""  # from the repository's top, or a library's short name
    is_ours: bool = False


Stack = tuple[Function, ...]
Stacks = Mapping[Stack, float]
UNSEEN = Frame("(not seen by the profiler)")


def summed(weights: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    sums: dict[Key, float] = defaultdict(float)
    for key, weight in weights:
        sums[key] += weight
    return dict(sums)


def regrouped(stacks: Stacks, key: Callable[[Stack], Key]) -> dict[Key, float]:
    return summed((key(stack), seconds) for stack, seconds in stacks.items())


def averaged(rounds: Sequence[Stacks], factors: Sequence[float]) -> dict[Stack, float]:
    return summed(
        (stack, seconds * factor / len(rounds))
        for stacks, factor in zip(rounds, factors, strict=True)
        for stack, seconds in stacks.items()
    )


def charged_at(stack: Stack) -> int:
    """Time in a library goes to the project's function that led to it, and where none did, to where
    it was spent.
    """
    return next(
        (depth for depth in reversed(range(len(stack))) if stack[depth].is_ours), len(stack) - 1
    )


def charged(stack: Stack) -> Function:
    return stack[charged_at(stack)]
