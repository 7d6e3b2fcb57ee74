"""A model's reasoning, which a server without a parser for it leaves in the reply."""

import re

_OPENING = r"(?:<(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis)"
_CLOSING = (
    r"(?:</(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]"
    r"|<\|channel\|>final<\|message\|>)"
)
# A tag inside a line or in quotes is one that the answer speaks of.
_BLOCK = re.compile(rf"(?ms)^[ \t]*{_OPENING}.*?(?:{_CLOSING}\s*|\Z)")
# Some chat templates open the block themselves.
_OPENED_BY_A_TEMPLATE = re.compile(rf"(?s)\A(?:(?!{_OPENING}|```).)*?(?<![`'\" ]){_CLOSING}\s*")


def without_reasoning(reply: str) -> str:
    return _BLOCK.sub(
        "", _OPENED_BY_A_TEMPLATE.sub("", reply) if re.search(_CLOSING, reply) else reply
    )


def is_still_reasoning(reply: str) -> bool:
    """Whether a reply ends inside a block of reasoning."""
    return any(not re.search(_CLOSING, block) for block in _BLOCK.findall(reply))
