"""The patterns of secrets in text and in commands.

In each, the last group that matched is the secret. Each has keywords, so that most texts are never
searched and most patterns never compiled.
"""

from typing import NamedTuple


class SecretPattern(NamedTuple):
    """A regular expression, which is tried only on a text that holds one of its keywords."""

    keywords: tuple[str, ...]  # in lower case
    regex: str


# A value that is a measurement is no secret, as in `token: 12.5ms`.
_NOT_AN_AMOUNT = r"(?![-+]?\d[\d.,]*+(?:e[-+]?\d+)?[a-zA-Zµ%/]{0,12}+(?![\w=+-]))"
# Names that always label a secret, and names that also have other uses.
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|secret|(?:api|access|secret|private|subscription|auth)[-_]?key"
)
_AMBIGUOUS_NAME = r"token|bearer|credentials?|(?<![a-z])(?:pass|pwd|auth)"
_NAME_KEYWORDS = (
    "pass", "pwd", "secret", "key", "token", "bearer", "credential", "auth", "_pw", "sig=",
)  # fmt: skip
_SEPARATOR = r"""\\?["']?[ \t]{0,4}[:=][ \t]{0,4}"""  # between a name and its value
_BARE_CHARACTER = r"""[^\s'"$`;&|<>()\\]"""
_VALUE = rf"""(?:'([^'\n]++)'|\\?"([^"\\\n$`]++)\\?"|(?![-:=])({_BARE_CHARACTER}++))"""
_FLAG_START = r"(?<![\w-])--?+(?!no-|ask-|skip-|with)[\w.-]{0,60}?"
_OTHER_ARGUMENTS = r"\b[^|;&\n]{0,500}?\s"
_TOKEN_PREFIXES = (
    "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "npm_", "pypi-", "xox",
    "sk-", "k_live_", "k_test_",
)  # fmt: skip

# These are secrets wherever they stand, even in the value of a variable with an ordinary name.
UNMISTAKABLE = (
    # The password in scheme://user:password@host
    SecretPattern(("://",), r"""://[^\s/:?#'"]{0,256}+:(?!\$)([^\s/'"]{1,1024})(?=@)"""),
    # The same with a slash in it
    SecretPattern(
        ("://",),
        r"://[\w.%+-]{0,256}+:(?![${]|\d{1,5}/)"
        r"""([^\s/@'"]{0,256}+/[^\s@'"]{1,256}+)(?<!/)(?=@[\w\[])""",
    ),
    # The token in https://token@host
    SecretPattern(
        ("://",),
        r"https?://(?:((?=[a-zA-Z_-]{0,255}\d)[\w-]{10,256}+)@|([\w-]{20,256}+)(?::\*{0,3})?@)",
    ),
    # An Authorization header: a scheme and a token, a scheme and parameters, or a token alone
    SecretPattern(
        ("authorization",),
        rf"""(?i)authorization{_SEPARATOR}\[?\\?["']?"""
        r"(?:(?:bearer|basic|token|negotiate|ntlm|apikey|bot) +"
        rf"""(?!\$){_NOT_AN_AMOUNT}([^\s"'\\,;\]]++)"""
        r"|(?:digest|oauth|aws4-hmac-sha256) +"
        r"""((?:,? ?[\w-]++=(?:\\?"[^"\\\n]*+\\?"|[^\s,"'\\]++))++)"""
        rf"|{_NOT_AN_AMOUNT}([\w=+/.~-]{{8,}}+))",
    ),
    # A token with its issuer's prefix, a capital and a digit
    SecretPattern(
        _TOKEN_PREFIXES,
        r"(?<![\w-])("
        r"(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|xox[abprs]-|sk-|[sr]k_(?:live|test)_)"
        r"(?=[\w-]{0,200}[A-Z])(?=[\w-]{0,200}\d)[\w-]{20,}+)",
    ),
    # An AWS or a Google key
    SecretPattern(("akia", "asia", "aiza"), r"\b(A[KS]IA[A-Z\d]{16}\b|AIza[\w-]{35})"),
    # A JSON Web Token
    SecretPattern(("eyj",), r"(?<![\w-])(eyJ[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]*+)"),
    # The password in Go's user:password@tcp(host)
    SecretPattern(
        ("@tcp(", "@unix("),
        r"(?<![\w.-])[\w.-]{1,64}+:(?!\$)([^\s'\"]{1,256})(?=@(?:tcp|unix)\()",
    ),
    # The path of a webhook, which is its key
    SecretPattern(
        ("hook", "/bot"),
        r"https://(?:hooks\.[\w.-]++/\w++"
        r"|[\w.-]++(?:/api)?/(?:web)?hook\w*+"
        r"|api\.telegram\.org(?=/bot\d))"
        r"/(?=[\w/:@-]*?[\w-]{20})([\w/:@-]++)",
    ),
    # A numeric password in a variable, as `env` and `set -x` print it
    SecretPattern(
        ("password=", "passwd=", "secret=", "sshpass="),
        r"\b[A-Z_]*(?:PASSWORD|PASSWD|SECRET|SSHPASS)=(\d++)(?![\w.,]| ?[a-zµ]?s\b)",
    ),
    # A PEM key
    SecretPattern(
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----((?:[\sA-Za-z\d+/=\\]){40,}+)",
    ),
)

# A name and its value, in any text. A name after /, [ or ( is a benchmark's parameter, as in
# `Parse/token=utf8` and `test_hash[password=short]`.
NAMED_VALUES = (
    # A value that looks random, being long and holding a digit
    SecretPattern(
        _NAME_KEYWORDS,
        rf"(?i)(?<![/\[(])(?:{_SECRET_NAME}|{_AMBIGUOUS_NAME}){_SEPARATOR}"
        rf"""\\?["']?{_NOT_AN_AMOUNT}"""
        r"(?=[a-z_+/=.~!@#%-]{0,100}\d)(?!/)([\w+/=.~!@#%-]{10,}+)",
    ),
    # A Cookie header
    SecretPattern(
        ("cookie",),
        r"""(?i)cookie\\?["']?:[ \t]{0,4}\\?["']?"""
        rf"""(?=[\w.-]++={_NOT_AN_AMOUNT}[^\s$])([^\n'"\\]++)""",
    ),
    # Any value, after a name that always labels a secret
    SecretPattern(
        _NAME_KEYWORDS,
        rf"(?i)(?<![/\[(])(?:{_SECRET_NAME}|(?<![a-z])pwd(?!=/)|sshpass|dbpass|_pw){_SEPARATOR}"
        rf"""(?![{{\[]|null|none|true|false)(?=\\?["']?{_NOT_AN_AMOUNT}){_VALUE}""",
    ),
    # A parameter in the query of a URL
    SecretPattern(
        _NAME_KEYWORDS,
        rf"(?i)[?&]\w*?(?:{_AMBIGUOUS_NAME}|(?<!\w)key|(?<!\w)sig)="
        rf"""(?={_NOT_AN_AMOUNT}[^\s'"]{{8}}){_VALUE}""",
    ),
)

# A name and its value, only in a command. In other text these may be a figure, or `PASS: TestSort`.
ONLY_IN_COMMANDS = (
    # A numeric password
    SecretPattern(
        _NAME_KEYWORDS,
        rf"(?i)(?:{_SECRET_NAME}|(?<![a-z])pwd){_SEPARATOR}"
        rf"""(?=\\?["']?\d{{4,}}+(?! ?[\w.])){_VALUE}""",
    ),
    # Any long value, after an ambiguous name
    SecretPattern(
        _NAME_KEYWORDS,
        rf"(?i)(?:{_AMBIGUOUS_NAME}){_SEPARATOR}"
        rf"""(?=\\?["']?{_NOT_AN_AMOUNT}[^\s'"]{{8}}){_VALUE}""",
    ),
)

# An argument of a command, which is secret from the match to the end of the word.
ARGUMENTS = (
    # --password VALUE
    SecretPattern(_NAME_KEYWORDS, rf"(?i){_FLAG_START}(?:{_SECRET_NAME})(?:=| ++){_VALUE}"),
    # --token LONG-VALUE
    SecretPattern(
        _NAME_KEYWORDS,
        rf"(?i){_FLAG_START}(?:{_AMBIGUOUS_NAME})(?:=| ++)"
        rf"""(?=["']?{_NOT_AN_AMOUNT}[^\s'"]{{8}}){_VALUE}""",
    ),
    # DB_PASSWORD=VALUE, or Java's -Ddb.password=VALUE
    SecretPattern(
        _NAME_KEYWORDS,
        r"(?<!\S)(?:[A-Z_]*(?:PASSWORD|PASSWD|SECRET|SSHPASS|DBPASS|_PASS|_PWD?|_TOKEN)"
        rf"|-D[\w.]*password)=(?={_NOT_AN_AMOUNT}){_VALUE}",
    ),
    # -u user:password, quoted or not, but neither a URL nor 1000:1000
    SecretPattern(
        (" -u", " -a", "user"),
        r"(?<= )(?:-[uUaA] *+|--(?:proxy-)?user[= ]++)"
        r"""(?:["'][^\s:'"]*+:(?!//|\d++[/'"])([^'"$`\n]++)"""
        rf"""|[^\s:'"]*+:(?!//|\d++(?:[/\s]|$))({_BARE_CHARACTER}++))""",
    ),
    # The short flags of particular programs
    SecretPattern(
        ("cookie", "curl"),
        rf"""(?:--cookie|curl{_OTHER_ARGUMENTS}-b)[= ]++(?=["']?[\w.-]++=){_VALUE}""",
    ),
    SecretPattern(("mysql", "maria"), rf"\b(?:mysql|maria)\w*+{_OTHER_ARGUMENTS}-p{_VALUE}"),
    SecretPattern(("redis", "valkey"), rf"\b(?:redis|valkey)-\w++{_OTHER_ARGUMENTS}-a ++{_VALUE}"),
    SecretPattern(
        ("sshpass", "login", "mongo"),
        rf"\b(?:sshpass|login|mongo\w*+){_OTHER_ARGUMENTS}-p ++{_VALUE}",
    ),
)

IN_ANY_TEXT = (*UNMISTAKABLE, *NAMED_VALUES, *ARGUMENTS)
IN_COMMANDS = (*IN_ANY_TEXT, *ONLY_IN_COMMANDS)
