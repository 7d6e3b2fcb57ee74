"""Find a model's reasoning, which some servers leave in the reply."""

import re

_OPENING_TAG = (
    r"(?:<(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis)"
)
_CLOSING_TAG = (
    r"(?:</(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]"
    r"|<\|channel\|>final<\|message\|>)"
)
# A block opens at the start of a line. Inside a line or in quotes, the answer only mentions a tag.
_BLOCK = re.compile(rf"(?ms)^[ \t]*{_OPENING_TAG}.*?(?:{_CLOSING_TAG}\s*|\Z)")
# Some chat templates open the block themselves, so that the reply has only the closing tag.
_UNOPENED_BLOCK = re.compile(rf"(?s)\A(?:(?!{_OPENING_TAG}|```).)*?(?<![`'\" ]){_CLOSING_TAG}\s*")


def without_reasoning(reply: str) -> str:
    """Remove each block of reasoning from a reply."""
    if re.search(_CLOSING_TAG, reply):
        reply = _UNOPENED_BLOCK.sub("", reply)
    return _BLOCK.sub("", reply)


def is_still_reasoning(reply: str) -> bool:
    """Return whether a reply ends inside a block of reasoning."""
    return any(not re.search(_CLOSING_TAG, block) for block in _BLOCK.findall(reply))
