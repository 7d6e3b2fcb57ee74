"""What stands before the figures of a line: a logger's prefix, and the number of a repeat."""

import re
from functools import lru_cache

from agmo_bench.extract.figure import Series
from agmo_bench.extract.lexicon import Role, is_key, says
from agmo_bench.extract.tokens import TIMESTAMP

_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|LOG|INF|DBG|STDOUT|RESULT|SUCCESS|PASS(?:ED)?|FAIL(?:ED)?(?! [A-Z])|OK|SLOW|METRIC)"
_LOGGER = r"(?:(?:[\w$-]++(?:\.|::))++[\w$]++(?::\d+)?|__main__|root|main)"
# A timestamp is a run of \0 here.
_PREFIX = re.compile(
    r"[ \t]*+(?:\[\0[^\]]{0,60}\]|(?:\0++|\d{10}\.\d++)(?! *$)"
    rf"|\[ *(?:\d+\.\d{{6}}|[\d.]+%|(?i:{_LEVEL}|main|(?:pool-\d+-)?thread-\d+)|[ID]|\w++(?=\] ?\[(?:INFO|info|\0)))\s*\]"
    r"|(?:[\w.-]++ )?[\w-]++\[\d+\]:(?= +[^\W\d])|(?:\d++ +|I )?[\w/-]++\.\w{1,4}:\d+[:\]\t]|\{[\w.]++:\d++\}"  # where from
    rf"|(?:{_LEVEL}|info|debug)\b(?:\[\d+\])?(?=[ \t:|-]++[^\d\s])"
    rf"(?: -- \w*+:|[ :|]++(?:\[[\w.-]+\] +)?{_LOGGER}(?::| +[-:|]|(?= +[A-Z]))(?= *[^\d\s]))?"
    rf"|(?:{_LOGGER}|\w++(?= +[-|] ))[ |-]++(?={_LEVEL}\b)|[DI],(?= \[\0)|[\w.-]++(?= \0++ {_LEVEL}\b)"
    r"|[A-Z]++ ++\d++ --- (?:\[[^\]]{0,40}\] ){1,2}\S++ *+:|\[\w++\] \d++ ++-(?= )"
    r"|==\d++==|--\d++--|(?:[\w.-]++: ++){1,2}\[\d{3,7}\]|\[(?:pid[ =:]*)\d++\]|\[\d{4,7}\](?= )"  # process ids
    r"|(?:[^\w\s]{1,2} )?\d{1,3}[.)](?= +[^\W\d])"  # a rank, which changes with the results
    r")(?:[ :|]|- )?"
)
_NAMED_LOGGER = re.compile(
    r"(?<![\w.:$-])((?:[A-Za-z_][\w$-]*+(?:\.|::))++[A-Za-z_][\w$]*+)(?!:\d)"
)
# Warnings, progress bars, and the closing words of build tools and test runners, whose times are
# not the benchmark's.
_CHATTER = re.compile(
    r"^\W{0,4}(?:WARN(?:ING)?|ERROR(?! RATE| COUNT)|FATAL|[Ww]arning(?=:)|[Nn]ote(?=:)|[Uu]sage(?=:)|npm warn|[WE](?=\]| \S+:\d+\]))"
    r"\W{1,4}[^\W\d]|\d%\||\[[=#>. -]{10,80}\] *+\d++%|\[ *+\d++%\]$|\bETA\b|\beta:? \d+[sm:]|^\++ \S++$|^\$ \w"
    r"|\d시 ?\d\d?분|(?:측정|시작|실행)합니다"  # a time of day, and what is about to be done
    r"|^[= ]*+\d++ (?:passed|failed|skipped|deselected)\b.{0,100} in \d|^test result: |^Ran \d++ tests? "
    r"|^(?:ok|FAIL|\?) *+\t|^ *+Finished .{0,80}target\(s\)|^BUILD SUCCESS|^ *+--- (?:PASS|SKIP|FAIL):"
    r"|^(?:✨ *+)?Done in [\d.]++m?s(?:\.| using.*)$|^ *+(?:File \"|at \S+\()"
    r"|^(?:added|up to date|Resolved|Installed|Audited|Prepared)\b.{0,60}\bpackages? in "
)
_COUNTER = re.compile(
    r"(?<![\w/-])(?P<word>[^\W\d_]++)['\"]?[ _]{0,8}[#=:]? {0,8}\[?\d++(?:\.0)?(?P<of> ?/ ?\d+| of \d+)?\]?"
    r"(?![\w.,]?\d|\w| ?(?:[nµμum]?s|sec|seconds?|%|[kMG]i?B)(?!\w)| \w*+/\w)"
    r"|(?P<progress>^\[\d+\](?=\t)|^\d+:(?=\tlearn)|(?<=[:\d] )(?:\[\d+\])?\[ *\d+/\d+\]"
    r"|^\[ *\d+(?:\.\d+)? ?s(?:ec)? *\]|^t ?= ?\d+(?:\.\d+)?s?(?=[ :,]+[^\W\d])|^\d+ sec:|^(?i:progress)\b:?)"
    r"|^(?:#\d+|\[ *\d+(?: ?/ ?\d+)?\]|\d+/\d+|\d{1,3}(?=\t[^\W\d][\w ]{0,30}:)|\d+ ?(?:회차|차|번째))(?=[ \t:])"
)


@lru_cache(maxsize=1024)
def without_prefix(line: str) -> str:
    start = TIMESTAMP.sub(lambda moment: "\0" * len(moment[0]), line[:200])
    position = 0
    while (prefix := _PREFIX.match(start, position)) and prefix.end() > position:
        position = prefix.end()
    return line[position:]


@lru_cache(maxsize=256)
def is_chatter(line: str) -> bool:
    return any(_CHATTER.search(text) for text in {line[:500], without_prefix(line[:500])})


def is_logged(line: str) -> bool:
    return (
        without_prefix(line) != line
        or TIMESTAMP.search(line) is not None
        or re.search(r"[A-Z]{3} +/", line) is not None
    )


def logger_in(prefix: str) -> str:
    """Find the logger's name in a prefix. `app::parse` may be all that tells two lines apart."""
    found = _NAMED_LOGGER.search(prefix)
    return found[1] if found else ""


@lru_cache(maxsize=1024)
def without_counter(text: str) -> tuple[str, Series]:
    """Take a counter out of a line, and say what it counts.

    `Run 3: 12 ms` is a sample of something, and `Epoch 3/5` is progress towards it.
    """
    found: set[Series] = set()

    def remove(counter: re.Match[str]) -> str:
        word = counter["word"] or ""
        if (
            counter["progress"]
            or is_key(word, Role.PROGRESS)
            or (word.lower() == "batch" and counter["of"])
        ):
            found.add("progress")
        elif not word or (is_key(word, Role.SAMPLE) and says(word, Role.ITERATIONS)):
            found.add("sample")
        else:
            return counter[0]
        return ""

    text = _COUNTER.sub(remove, text)
    return text, "progress" if "progress" in found else "sample" if found else "result"
