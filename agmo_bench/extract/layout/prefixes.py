"""Strips what stands before a line's figures: a logger's prefix, and the number of a repeat."""

import re
from functools import lru_cache

from agmo_bench.extract.figure import Series
from agmo_bench.extract.lexicon import Role, has_role, is_key
from agmo_bench.extract.tokens import TIMESTAMP

_LEVEL = (
    r"(?:TRACE|DEBUG|INFO|NOTICE|LOG|INF|DBG|STDOUT|RESULT|SUCCESS"
    r"|PASS(?:ED)?|FAIL(?:ED)?(?! [A-Z])|OK|SLOW|METRIC)"
)
_LOGGER = r"(?:(?:[\w$-]++(?:\.|::))++[\w$]++(?::\d+)?|__main__|root|main)"
# One field of a prefix. Before this is matched, each timestamp is overwritten with \0.
_PREFIX = re.compile(
    r"[ \t]*+(?:"
    # A time.
    r"\[\0[^\]]{0,60}\]|(?:\0++|\d{10}\.\d++)(?! *$)"
    # In brackets: uptime, progress, a level, a thread or a logger.
    rf"|\[ *(?:\d+\.\d{{6}}|[\d.]+%|(?i:{_LEVEL}|main|(?:pool-\d+-)?thread-\d+)"
    r"|[ID]|\w++(?=\] ?\[(?:INFO|info|\0)))\s*\]"
    # The source: `host app[12]:`, `main.go:12:` or `{main.py:12}`.
    r"|(?:[\w.-]++ )?[\w-]++\[\d+\]:(?= +[^\W\d])"
    r"|(?:\d++ +|I )?[\w/-]++\.\w{1,4}:\d+[:\]\t]|\{[\w.]++:\d++\}"
    # A level, perhaps with a logger after it.
    rf"|(?:{_LEVEL}|info|debug)\b(?:\[\d+\])?(?=[ \t:|-]++[^\d\s])"
    rf"(?: -- \w*+:|[ :|]++(?:\[[\w.-]+\] +)?{_LOGGER}(?::| +[-:|]|(?= +[A-Z]))(?= *[^\d\s]))?"
    # A logger or a letter, in front of a level or a time.
    rf"|(?:{_LOGGER}|\w++(?= +[-|] ))[ |-]++(?={_LEVEL}\b)"
    rf"|[DI],(?= \[\0)|[\w.-]++(?= \0++ {_LEVEL}\b)"
    # `INFO 12 --- [main] app.Job :` and `[App] 12 -`.
    r"|[A-Z]++ ++\d++ --- (?:\[[^\]]{0,40}\] ){1,2}\S++ *+:|\[\w++\] \d++ ++-(?= )"
    # A process id.
    r"|==\d++==|--\d++--|(?:[\w.-]++: ++){1,2}\[\d{3,7}\]"
    r"|\[(?:pid[ =:]*)\d++\]|\[\d{4,7}\](?= )"
    # A rank, which changes with the results.
    r"|(?:[^\w\s]{1,2} )?\d{1,3}[.)](?= +[^\W\d])"
    r")(?:[ :|]|- )?"
)
_QUALIFIED_NAME = re.compile(
    r"(?<![\w.:$-])((?:[A-Za-z_][\w$-]*+(?:\.|::))++[A-Za-z_][\w$]*+)(?!:\d)"
)
_NOISE = re.compile(
    # A warning or an error.
    r"^\W{0,4}(?:WARN(?:ING)?|ERROR(?! RATE| COUNT)|FATAL|[Ww]arning(?=:)|[Nn]ote(?=:)"
    r"|[Uu]sage(?=:)|npm warn|[WE](?=\]| \S+:\d+\]))\W{1,4}[^\W\d]"
    # A progress bar.
    r"|\d%\||\[[=#>. -]{10,80}\] *+\d++%|\[ *+\d++%\]$|\bETA\b|\beta:? \d+[sm:]"
    # A command that a shell echoes.
    r"|^\++ \S++$|^\$ \w"
    # In Korean: a time of day, and what is about to be done.
    r"|\d시 ?\d\d?분|(?:측정|시작|실행)합니다"
    # The summary of a test runner or a build tool, whose time is not the benchmark's.
    r"|^[= ]*+\d++ (?:passed|failed|skipped|deselected)\b.{0,100} in \d"
    r"|^test result: |^Ran \d++ tests? |^(?:ok|FAIL|\?) *+\t"
    r"|^ *+Finished .{0,80}target\(s\)|^BUILD SUCCESS|^ *+--- (?:PASS|SKIP|FAIL):"
    r"|^(?:✨ *+)?Done in [\d.]++m?s(?:\.| using.*)$"
    # A stack trace.
    r"|^ *+(?:File \"|at \S+\()"
    # The summary of a package manager.
    r"|^(?:added|up to date|Resolved|Installed|Audited|Prepared)\b.{0,60}\bpackages? in "
)
_COUNTER = re.compile(
    # A word and a number that has no unit: `Run 3`, `epoch=2/5`.
    r"(?<![\w/-])(?P<word>[^\W\d_]++)['\"]?[ _]{0,8}[#=:]? {0,8}"
    r"\[?\d++(?:\.0)?(?P<of> ?/ ?\d+| of \d+)?\]?"
    r"(?![\w.,]?\d|\w| ?(?:[nµμum]?s|sec|seconds?|%|[kMG]i?B)(?!\w)| \w*+/\w)"
    # A step of training, or the time since the start: `[3][ 20/500]`, `[ 10s ]`, `t=5`.
    r"|(?P<progress>^\[\d+\](?=\t)|^\d+:(?=\tlearn)|(?<=[:\d] )(?:\[\d+\])?\[ *\d+/\d+\]"
    r"|^\[ *\d+(?:\.\d+)? ?s(?:ec)? *\]|^t ?= ?\d+(?:\.\d+)?s?(?=[ :,]+[^\W\d])"
    r"|^\d+ sec:|^(?i:progress)\b:?)"
    # A number that starts the line: `#3`, `[3/5]`.
    r"|^(?:#\d+|\[ *\d+(?: ?/ ?\d+)?\]|\d+/\d+|\d{1,3}(?=\t[^\W\d][\w ]{0,30}:)"
    r"|\d+ ?(?:회차|차|번째))(?=[ \t:])"
)


@lru_cache(maxsize=1024)  # each layout asks again for the same lines
def without_prefix(line: str) -> str:
    """Strip what a logger put in front of a line: a time, a level, a source, a process id."""
    start = TIMESTAMP.sub(lambda timestamp: "\0" * len(timestamp[0]), line[:200])
    position = 0
    while True:
        field = _PREFIX.match(start, position)
        if not field or field.end() == position:
            return line[position:]
        position = field.end()


@lru_cache(maxsize=256)  # asked for each figure of a line
def is_log_noise(line: str) -> bool:
    """Whether a line is a warning, a progress bar or the summary of a build or a test run."""
    start = line[:500]
    return any(_NOISE.search(text) for text in {start, without_prefix(start)})


def is_logged(line: str) -> bool:
    """Whether a line has a logger's prefix, a timestamp or an HTTP request."""
    return (
        without_prefix(line) != line
        or TIMESTAMP.search(line) is not None
        or re.search(r"[A-Z]{3} +/", line) is not None
    )


def logger_in(prefix: str) -> str:
    """Find the logger's name in a prefix. `app::parse` may be all that tells two lines apart."""
    name = _QUALIFIED_NAME.search(prefix)
    return name[1] if name else ""


@lru_cache(maxsize=1024)  # asked for each row of a table, and for each heading of each figure
def without_counter(text: str) -> tuple[str, Series]:
    """Take the counters out of a line, and say what they count.

    `Run 3: 12 ms` is one sample of a result, and `Epoch 3/5` is progress towards it.
    """
    counted: set[Series] = set()

    def remove(counter: re.Match[str]) -> str:
        word = counter["word"] or ""
        is_batch = word.lower() == "batch" and counter["of"]
        if counter["progress"] or is_key(word, Role.PROGRESS) or is_batch:
            counted.add("progress")
        elif not word or (is_key(word, Role.SAMPLE) and has_role(word, Role.ITERATIONS)):
            counted.add("sample")
        else:
            return counter[0]
        return ""

    text = _COUNTER.sub(remove, text)
    if "progress" in counted:
        return text, "progress"
    return text, "sample" if counted else "result"
