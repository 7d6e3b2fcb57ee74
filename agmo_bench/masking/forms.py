"""The ways in which a secret is written. In each pattern, the group that matched last is the
secret.

Each comes with words of which a text must hold one, so that most texts are never searched.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from agmo_bench.shell import Character, Word, commands_in


class Span(NamedTuple):
    """Where a secret was typed, and its value without any quoting."""

    start: int
    end: int
    value: str


class SecretPattern(NamedTuple):
    signs: tuple[str, ...]  # in lower case
    pattern: str


# As in `token: 12.5ms`.
_NO_AMOUNT = r"(?![-+]?\d[\d.,]*+(?:e[-+]?\d+)?[a-zA-Zµ%/]{0,12}+(?![\w=+-]))"
_SURELY = r"pass(?:word|wd|phrase)|secret|(?:api|access|secret|private|subscription|auth)[-_]?key"
_PERHAPS = r"token|bearer|credentials?|(?<![a-z])(?:pass|pwd|auth)"
_KEY_SIGNS = (
    "pass",
    "pwd",
    "secret",
    "key",
    "token",
    "bearer",
    "credential",
    "auth",
    "_pw",
    "sig=",
)
_IS = r"""\\?["']?[ \t]{0,4}[:=][ \t]{0,4}"""
_BARE = r"""[^\s'"$`;&|<>()\\]"""
_VALUE = rf"""(?:'([^'\n]++)'|\\?"([^"\\\n$`]++)\\?"|(?![-:=])({_BARE}++))"""
_FLAG = r"(?<![\w-])--?+(?!no-|ask-|skip-|with)[\w.-]{0,60}?"
_LATER_IN_THE_COMMAND = r"\b[^|;&\n]{0,500}?\s"

# These are secrets wherever they stand, also in any variable's value.
UNMISTAKABLE = (
    SecretPattern(("://",), r"""://[^\s/:?#'"]{0,256}+:(?!\$)([^\s/'"]{1,1024})(?=@)"""),
    SecretPattern(("://",), r"""://[\w.%+-]{0,256}+:(?![${]|\d{1,5}/)([^\s/@'"]{0,256}+/[^\s@'"]{1,256}+)(?<!/)(?=@[\w\[])"""),
    SecretPattern(("://",), r"https?://(?:((?=[a-zA-Z_-]{0,255}\d)[\w-]{10,256}+)@|([\w-]{20,256}+)(?::\*{0,3})?@)"),
    SecretPattern(
        ("authorization",),
        rf"""(?i)authorization{_IS}\[?\\?["']?"""
        rf"""(?:(?:bearer|basic|token|negotiate|ntlm|apikey|bot) +(?!\$){_NO_AMOUNT}([^\s"'\\,;\]]++)"""
        r"""|(?:digest|oauth|aws4-hmac-sha256) +((?:,? ?[\w-]++=(?:\\?"[^"\\\n]*+\\?"|[^\s,"'\\]++))++)"""
        rf"""|{_NO_AMOUNT}([\w=+/.~-]{{8,}}+))""",
    ),
    SecretPattern(
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "npm_", "pypi-", "xox", "sk-", "k_live_", "k_test_"),
        r"(?<![\w-])((?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|xox[abprs]-|sk-|[sr]k_(?:live|test)_)"
        r"(?=[\w-]{0,200}[A-Z])(?=[\w-]{0,200}\d)[\w-]{20,}+)",
    ),
    SecretPattern(("akia", "asia", "aiza"), r"\b(A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35})"),
    SecretPattern(("eyj",), r"(?<![\w-])(eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]*+)"),
    SecretPattern(("@tcp(", "@unix("), r"(?<![\w.-])[\w.-]{1,64}+:(?!\$)([^\s'\"]{1,256})(?=@(?:tcp|unix)\()"),
    SecretPattern(
        ("hook", "/bot"),  # a webhook's address is its key
        r"https://(?:hooks\.[\w.-]++/\w++|[\w.-]++(?:/api)?/(?:web)?hook\w*+|api\.telegram\.org(?=/bot\d))"
        r"/(?=[\w/:@-]*?[\w-]{20})([\w/:@-]++)",
    ),
    SecretPattern(  # a variable, as `env` and `set -x` print it
        ("password=", "passwd=", "secret=", "sshpass="),
        r"""\b[A-Z_]*(?:PASSWORD|PASSWD|SECRET|SSHPASS)=(\d++)(?![\w.,]| ?[a-zµ]?s\b)""",
    ),
    SecretPattern(("private key",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[\sA-Za-z\d+/=\\]){40,}+)"),
)  # fmt: skip

# In any other text, a value that stands after a telling word and looks made up. `Parse/token=utf8`
# is a benchmark.
TELLING = (
    SecretPattern(
        _KEY_SIGNS,
        rf"""(?i)(?<![/\[(])(?:{_SURELY}|{_PERHAPS}){_IS}\\?["']?{_NO_AMOUNT}"""
        r"(?=[a-z_+/=.~!@#%-]{0,100}\d)(?!/)([\w+/=.~!@#%-]{10,}+)",
    ),
    SecretPattern(
        ("cookie",),
        rf"""(?i)cookie\\?["']?:[ \t]{{0,4}}\\?["']?(?=[\w.-]++={_NO_AMOUNT}[^\s$])([^\n'"\\]++)""",
    ),
)

# After a telling word, whatever the value looks like. `test_hash[password=short]` is a benchmark.
PAIRS = (
    SecretPattern(
        _KEY_SIGNS,
        rf"""(?i)(?<![/\[(])(?:{_SURELY}|(?<![a-z])pwd(?!=/)|sshpass|dbpass|_pw){_IS}"""
        rf"""(?![{{\[]|null|none|true|false)(?=\\?["']?{_NO_AMOUNT}){_VALUE}""",
    ),
    SecretPattern(_KEY_SIGNS, rf"""(?i)[?&]\w*?(?:{_PERHAPS}|(?<!\w)key|(?<!\w)sig)=(?={_NO_AMOUNT}[^\s'"]{{8}}){_VALUE}"""),
)  # fmt: skip

# Only in a command. In other text these may be a figure, or `PASS: TestSort`.
IN_A_COMMAND = (
    SecretPattern(_KEY_SIGNS, rf"""(?i)(?:{_SURELY}|(?<![a-z])pwd){_IS}(?=\\?["']?\d{{4,}}+(?! ?[\w.])){_VALUE}"""),
    SecretPattern(_KEY_SIGNS, rf"""(?i)(?:{_PERHAPS}){_IS}(?=\\?["']?{_NO_AMOUNT}[^\s'"]{{8}}){_VALUE}"""),
)  # fmt: skip

# An argument of a command, which is a secret up to its end.
ARGUMENTS = (
    SecretPattern(_KEY_SIGNS, rf"(?i){_FLAG}(?:{_SURELY})(?:=| ++){_VALUE}"),
    SecretPattern(_KEY_SIGNS, rf"""(?i){_FLAG}(?:{_PERHAPS})(?:=| ++)(?=["']?{_NO_AMOUNT}[^\s'"]{{8}}){_VALUE}"""),
    SecretPattern(
        _KEY_SIGNS,
        r"(?<!\S)(?:[A-Z_]*(?:PASSWORD|PASSWD|SECRET|SSHPASS|DBPASS|_PASS|_PWD?|_TOKEN)"
        rf"|-D[\w.]*password)=(?={_NO_AMOUNT}){_VALUE}",
    ),
    SecretPattern(
        (" -u", " -a", "user"),  # user:password, but neither an address nor 1000:1000
        rf"""(?<= )(?:-[uUaA] *+|--(?:proxy-)?user[= ]++)(?:["'][^\s:'"]*+:(?!//|\d++[/'"])([^'"$`\n]++)"""
        rf"""|[^\s:'"]*+:(?!//|\d++(?:[/\s]|$))({_BARE}++))""",
    ),
    SecretPattern(("cookie", "curl"), rf"""(?:--cookie|curl{_LATER_IN_THE_COMMAND}-b)[= ]++(?=["']?[\w.-]++=){_VALUE}"""),
    SecretPattern(("mysql", "maria"), rf"\b(?:mysql|maria)\w*+{_LATER_IN_THE_COMMAND}-p{_VALUE}"),
    SecretPattern(("redis", "valkey"), rf"\b(?:redis|valkey)-\w++{_LATER_IN_THE_COMMAND}-a ++{_VALUE}"),
    SecretPattern(("sshpass", "login", "mongo"), rf"\b(?:sshpass|login|mongo\w*+){_LATER_IN_THE_COMMAND}-p ++{_VALUE}"),
)  # fmt: skip

_FORMS = (*UNMISTAKABLE, *TELLING, *PAIRS, *ARGUMENTS)
_SIGNS = {sign for form in _FORMS for sign in form.signs}
# A line, with those that continue it, in which quoting could hide a secret from the patterns.
_QUOTED_LINE = re.compile(r"""(?m)^[^\n'"\\$]*+(?=['"\\$])(?:\\\n|[^\n])*+""")
_ARGUMENT_START = re.compile(r"""(?:^|\s)['"]?(?:--?[A-Za-z]|[A-Z_]+=)""")
_LONGEST_LINE = 10_000
_MOST_LINES = 2000  # that are parsed in one text; in the rest, only the patterns look
_MOST_NESTING = 2  # as in ssh host "sh -c '...'"
_SPECIAL = re.compile(r"""[\s'"$`;&|<>()\\]""")


def secrets_in(text: str, forms: Iterable[SecretPattern]) -> Iterator[Span]:
    """Find the secrets that these patterns see."""
    lowered = text.lower()
    for signs, pattern in forms:
        if any(sign in lowered for sign in signs):
            for found in re.finditer(pattern, text):
                group = found.lastindex or 0
                yield Span(*found.span(group), found[group])


def _has_a_sign(text: str) -> bool:
    lowered = text.lower()
    return any(sign in lowered for sign in _SIGNS)


def secrets_anywhere(text: str, is_command: bool = False, nesting: int = 0) -> Iterator[Span]:
    """Find the secrets of every form, however the shell quotes them."""
    if not _has_a_sign(text):
        return
    yield from secrets_in(text, (*_FORMS, *IN_A_COMMAND) if is_command else _FORMS)
    lines = (
        line
        for line in _QUOTED_LINE.finditer(text)
        if len(line[0]) <= _LONGEST_LINE
        and _ARGUMENT_START.search(line[0])
        and _has_a_sign(line[0])
    )
    for line in islice(lines, _MOST_LINES if nesting <= _MOST_NESTING else 0):
        for words in commands_in(line[0]):
            for start, end, value in _secrets_in_command(words, nesting):
                yield Span(line.start() + start, line.start() + end, value)


def _secrets_in_command(words: Sequence[Word], nesting: int) -> Iterator[Span]:
    """Look at the arguments as the program gets them, and then inside each."""
    space = Character(" ", 0, 0)
    characters = [one for word in words for one in (space, *word.characters)]
    # With one harmless letter for each special character, no word needs quotes.
    unquoted = "".join(one.text if one is space else _harmless(one) for one in characters)
    for start, _, _ in secrets_in(unquoted, ARGUMENTS):
        end = f"{unquoted} ".index(" ", start)
        yield _span_of(characters[start:end])
    for word in words:
        if _SPECIAL.search(word.text) or _was_quoted(word):
            for start, end, value in _secrets_in_word(word, nesting):
                yield _span_of(word.characters[start:end])._replace(value=value)


def _secrets_in_word(word: Word, nesting: int) -> Iterator[Span]:
    """Find the secrets in one shell word.

    An argument may be a header, an address or another command. A quoted $ there is plain text.
    """
    yield from secrets_anywhere(word.text, True, nesting + 1)
    plain = "".join(_harmless(one) if one.text in "$`" else one.text for one in word.characters)
    for start, end, _ in secrets_in(plain, _FORMS) if plain != word.text else ():
        if word.text[start] != "$":  # or it may be a variable for an inner shell
            yield Span(start, end, word.text[start:end])


def _harmless(character: Character) -> str:
    is_special = _SPECIAL.match(character.text) and not character.is_expansion
    return "z" if is_special else character.text.replace(" ", "z")


def _was_quoted(word: Word) -> bool:
    characters = word.characters
    return bool(characters) and characters[-1].end - characters[0].start != len(characters)


def _span_of(characters: Sequence[Character]) -> Span:
    value = "".join(character.text for character in characters)
    return Span(characters[0].start, characters[-1].end, value)
