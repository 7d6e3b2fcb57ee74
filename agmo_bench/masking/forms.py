"""The ways in which a secret is written. In each pattern, the group that matched last is the secret.

Each comes with words of which a text must hold one, so that most texts are never searched.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Form(NamedTuple):
    signs: tuple[str, ...]  # in lower case
    pattern: str


_NO_AMOUNT = (
    r"(?![-+]?\d[\d.,]*+(?:e[-+]?\d+)?[a-zA-Zµ%/]{0,12}+(?![\w=+-]))"  # as in `token: 12.5ms`
)
_SURELY = r"pass(?:word|wd|phrase)|secret|(?:api|access|secret|private|subscription)[-_]?key"
_PERHAPS = r"token|bearer|credentials?|(?<![a-z])(?:pass|pwd|auth)"
_KEY_SIGNS = ("pass", "pwd", "secret", "key", "token", "bearer", "credential", "auth")
_IS = r"""\\?["']?[ \t]{0,4}[:=][ \t]{0,4}"""
_BARE = r"""[^\s'"$`;&|<>()\\]"""
_VALUE = rf"""(?:'([^'\n]++)'|\\?"([^"\\\n$`]++)\\?"|(?![-:=])({_BARE}++))"""
_FLAG = r"(?<![\w-])--?+(?!no-|ask-|skip-|with)[\w.-]{0,60}?"
_LATER_IN_THE_COMMAND = r"\b[^|;&\n]{0,500}?\s"

# These cannot be a metric's name or value, so they are masked even before an output is read.
UNMISTAKABLE = (
    Form(("://",), r"""://[^\s/:?#'"]{0,256}+:(?!\$)([^\s/'"]{1,1024})(?=@)"""),
    Form(("://",), r"""://[\w.%+-]{0,256}+:(?![${]|\d{1,5}/)([^\s/@'"]{0,256}+/[^\s@'"]{1,256}+)(?<!/)(?=@[\w\[])"""),
    Form(("://",), r"https?://(?:((?=[a-zA-Z_-]{0,255}\d)[\w-]{10,256}+)@|([\w-]{20,256}+)(?::\*{0,3})?@)"),
    Form(
        ("authorization",),
        rf"""(?i)authorization{_IS}\[?\\?["']?"""
        r"""(?:(?:bearer|basic|token|negotiate|ntlm|apikey|bot) +(?!\$)([^\s"'\\,;\]]++)"""
        r"""|(?:digest|oauth|aws4-hmac-sha256) +((?:,? ?[\w-]++=(?:\\?"[^"\\\n]*+\\?"|[^\s,"'\\]++))++)"""
        rf"""|{_NO_AMOUNT}([\w=+/.~-]{{8,}}+))""",
    ),
    Form(
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "npm_", "pypi-", "xox", "sk-", "k_live_", "k_test_"),
        r"(?<![\w-])((?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|xox[abprs]-|sk-|[sr]k_(?:live|test)_)"
        r"(?=[\w-]{0,200}[A-Z])(?=[\w-]{0,200}\d)[\w-]{20,}+)",
    ),
    Form(("akia", "asia", "aiza"), r"\b(A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35})"),
    Form(("eyj",), r"(?<![\w-])(eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]*+)"),
    Form(("private key",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[\sA-Za-z\d+/=\\]){40,}+)"),
)  # fmt: skip

# In any other text, a value that stands after a telling word and looks made up. `Parse/token=utf8` is a benchmark.
TELLING = (
    Form(
        _KEY_SIGNS,
        rf"""(?i)(?<![/\[(])(?:{_SURELY}|{_PERHAPS}){_IS}\\?["']?{_NO_AMOUNT}"""
        r"(?=[a-z_+/=.~!@#%-]{0,100}\d)(?!/)([\w+/=.~!@#%-]{10,}+)",
    ),
    Form(
        ("cookie",),
        rf"""(?i)cookie\\?["']?:[ \t]{{0,4}}\\?["']?(?=[\w.-]++={_NO_AMOUNT}[^\s$])([^\n'"\\]++)""",
    ),
)

# In a command, whatever the value looks like.
IN_A_COMMAND = (
    Form(_KEY_SIGNS, rf"(?i){_FLAG}(?:{_SURELY})(?:=| ++){_VALUE}"),
    Form(_KEY_SIGNS, rf"""(?i){_FLAG}(?:{_PERHAPS})(?:=| ++)(?=["']?{_NO_AMOUNT}[^\s'"]{{8}}){_VALUE}"""),
    Form(_KEY_SIGNS, rf"""(?i)(?:{_SURELY}|(?<![a-z])pwd){_IS}(?=\\?["']?(?:{_NO_AMOUNT}|\d{{4,}}+(?! ?[\w.]))){_VALUE}"""),
    Form(_KEY_SIGNS, rf"""(?i)(?:{_PERHAPS}|[?&](?:key|sig)){_IS}(?=\\?["']?{_NO_AMOUNT}[^\s'"]{{8}}){_VALUE}"""),
    Form(
        ("-u", "-a"),  # user:password, but neither an address nor 1000:1000
        rf"""(?<!\S)(?:-[uUaA] *+|--(?:proxy-)?user[= ]++)(?:["'][^\s:'"]*+:(?!//|\d++[/'"])([^'"$`\n]++)"""
        rf"""|[^\s:'"]*+:(?!//|\d++(?:[/\s]|$))({_BARE}++))""",
    ),
    Form(("cookie", "curl"), rf"""(?:--cookie|curl{_LATER_IN_THE_COMMAND}-b)[= ]++(?=["']?[\w.-]++=){_VALUE}"""),
    Form(("mysql", "maria"), rf"\b(?:mysql|maria)\w*+{_LATER_IN_THE_COMMAND}-p{_VALUE}"),
    Form(("redis", "valkey"), rf"\b(?:redis|valkey)-\w++{_LATER_IN_THE_COMMAND}-a ++{_VALUE}"),
    Form(("sshpass", "login", "mongo"), rf"\b(?:sshpass|login|mongo\w*+){_LATER_IN_THE_COMMAND}-p ++{_VALUE}"),
)  # fmt: skip


def secrets_in(text: str, forms: Iterable[Form]) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    lowered = text.lower()
    for signs, pattern in forms:
        if any(sign in lowered for sign in signs):
            yield from (found.span(found.lastindex or 0) for found in re.finditer(pattern, text))
