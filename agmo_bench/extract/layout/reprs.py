"""A dictionary as Python, Ruby or JavaScript prints it, or with a comma too many, rewritten as
JSON.
"""

import json
import re
from collections.abc import Sequence

OPENING = re.compile(r"(?:\[\s*+)?\{\s*+(?:['\"]|:\w++ ?=>|\w++: |$)|^\[$")
_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*+")|'(?P<quoted>(?:[^'\\]|\\.)*+)'"""
    r"|(?<![\w.])[A-Za-z_][\w.]*+\((?P<wrapped>-?\d[\d.e+-]*+)(?:,[^()]{0,80}+)?\)"  # np.float64(0.5), tensor(0.5)
    r"|:(?P<symbol>\w++)(?= ?=>)|(?<![\w.])(?:-(?=nan|inf))?(?P<word>[^\W\d]\w*+)|=>|(?P<bracket>[{}\[\]()])"
)
_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*+[}\]])')
_WORDS = {"True": "true", "False": "false", "true": "true", "false": "false"}
_WORDS |= dict.fromkeys(("None", "nil", "null", "undefined", "nan", "NaN", "inf"), "null")


def as_json(lines: Sequence[str], first: int, column: int) -> tuple[str, int]:
    """The text of what opens there, and the line after it.

    The text is empty unless it closes at the end of a line.
    """
    parts: list[str] = []
    depth = 0
    for index in range(first, len(lines)):
        line = lines[index]
        position = column if index == first else 0
        for token in _TOKEN.finditer(line, position):
            parts += line[position : token.start()], _translated(token)
            position = token.end()
            if bracket := token["bracket"]:
                depth += 1 if bracket in "{[(" else -1
                if not depth:
                    return "" if line[position:].strip(" ,;") else _LAST_COMMA.sub(
                        r"\1", "".join(parts)
                    ), index + 1
        parts.append(line[position:])
    return "", len(lines)


def _translated(token: re.Match[str]) -> str:
    if token["quoted"] is not None or token["symbol"]:
        return json.dumps(token["symbol"] or token["quoted"])
    if word := token["word"]:
        return (
            json.dumps(word)
            if token.string.startswith(":", token.end())
            else _WORDS.get(word, word)
        )
    return token["wrapped"] or {"=>": ":", "(": "[", ")": "]"}.get(token[0], token[0])
