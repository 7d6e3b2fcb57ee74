"""Rewrites as JSON a dictionary that Python, Ruby or JavaScript printed.

This also mends JSON that has a trailing comma.
"""

import json
import re
from collections.abc import Sequence

OPENING = re.compile(r"(?:\[\s*+)?\{\s*+(?:['\"]|:\w++ ?=>|\w++: |$)|^\[$")
_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\]|\\.)*+")|'(?P<quoted>(?:[^'\\]|\\.)*+)'"""
    # A number in a wrapper: np.float64(0.5), tensor(0.5).
    r"|(?<![\w.])[A-Za-z_][\w.]*+\((?P<wrapped>-?\d[\d.e+-]*+)(?:,[^()]{0,80}+)?\)"
    r"|:(?P<symbol>\w++)(?= ?=>)"
    r"|(?<![\w.])(?:-(?=nan|inf))?(?P<word>[^\W\d]\w*+)"
    r"|=>|(?P<bracket>[{}\[\]()])"
)
# Strings are matched too, so that a comma inside one is left alone.
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*+[}\]])')
_CONSTANTS = {"True": "true", "False": "false"}
_CONSTANTS |= dict.fromkeys(("None", "nil", "undefined", "nan", "NaN", "inf"), "null")
_PUNCTUATION = {"=>": ":", "(": "[", ")": "]"}


def as_json(lines: Sequence[str], first: int, column: int) -> tuple[str, int]:
    """Return JSON for the value that opens at this line and column, and the line after it.

    The JSON is empty unless the value closes at the end of a line.
    """
    pieces: list[str] = []
    depth = 0
    for index in range(first, len(lines)):
        line = lines[index]
        position = column if index == first else 0
        for token in _TOKEN.finditer(line, position):
            pieces.append(line[position : token.start()])
            pieces.append(_translate(token))
            position = token.end()
            if not token["bracket"]:
                continue
            depth += 1 if token["bracket"] in "{[(" else -1
            if depth:
                continue
            if line[position:].strip(" ,;"):
                return "", index + 1
            return _TRAILING_COMMA.sub(r"\1", "".join(pieces)), index + 1
        pieces.append(line[position:])
    return "", len(lines)


def _translate(token: re.Match[str]) -> str:
    """Spell one token as JSON does."""
    if token["quoted"] is not None or token["symbol"]:
        return json.dumps(token["symbol"] or token["quoted"])
    if word := token["word"]:
        is_bare_key = token.string.startswith(":", token.end())
        return json.dumps(word) if is_bare_key else _CONSTANTS.get(word, word)
    return token["wrapped"] or _PUNCTUATION.get(token[0], token[0])
