"""Profiles as weighted call stacks, and the rule for which function each stack is charged to."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)

# What the weights of a profile measure.
ProfileUnit = Literal[
    "seconds",  # of the whole command
    "iteration",  # seconds for each iteration of a benchmark
    "share",  # of a run that takes a fixed time
    "bytes",
]


class Frame(NamedTuple):
    """One entry of a call stack, as a profiler reported it on one side."""

    name: str
    file: str = ""  # a source file, or else the program or library that it is in
    line: int = 0  # any line of the function, from 1


class Profile(NamedTuple):
    """What a profiler recorded in one run."""

    stacks: Mapping[tuple[Frame, ...], float]  # CPU seconds or bytes; the outermost frame is first
    sample: float  # the weight of one sample
    wall: float | None = None  # the run's wall time, unless the profiler distorts it
    cpu: float | None = None  # the run's CPU time


class Function(NamedTuple):
    """A function, identified in the same way on both sides, whatever its line or checkout."""

    name: str
    file: str = ""  # relative to the repository's top, or a library's short name
    is_in_project: bool = False  # it is in the project, and not in a library


Stack = tuple[Function, ...]  # the outermost function is first
Stacks = Mapping[Stack, float]  # each stack's weight
UNSEEN = Frame("(not seen by the profiler)")


def sum_by_key(weights: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    """Add up the weights that have the same key."""
    sums: dict[Key, float] = defaultdict(float)
    for key, weight in weights:
        sums[key] += weight
    return dict(sums)


def sum_stacks_by(stacks: Stacks, key: Callable[[Stack], Key]) -> dict[Key, float]:
    """Add up the weights of the stacks for which `key` gives the same result."""
    return sum_by_key((key(stack), weight) for stack, weight in stacks.items())


def mean_profile(rounds: Sequence[Stacks], factors: Sequence[float]) -> dict[Stack, float]:
    """Average the profiles of several rounds, each scaled by its factor."""
    means: dict[Stack, float] = defaultdict(float)
    for stacks, factor in zip(rounds, factors, strict=True):
        for stack, weight in stacks.items():
            means[stack] += weight * factor / len(rounds)
    return dict(means)


def charged_index(stack: Stack) -> int:
    """Return the index of the function that a stack's weight is charged to.

    That is the project's innermost function or, where the stack has none, the innermost of all.
    """
    for depth in reversed(range(len(stack))):
        if stack[depth].is_in_project:
            return depth
    return len(stack) - 1


def charged_function(stack: Stack) -> Function:
    """Return the function that a stack's weight is charged to."""
    return stack[charged_index(stack)]
