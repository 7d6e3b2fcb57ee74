"""time, perf stat, dd, du, ls, size, stress-ng and curl.

System time is left out: it is mostly too small to judge.
"""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.naming import tidy
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import at, by_rules, figure, json_figure

_NOISY_EVENTS = ("context-switches", "cpu-migrations", "cs", "migrations")
_CURL_HEADLINES = {"time_total": "s", "time_starttransfer": "s", "speed_download": "B/s"}


def time(page: Page) -> Iterator[Figure]:
    shell = [r"real[ \t]++<real time:s>$", r"user[ \t]++<user time:s>$"]
    yield from by_rules(
        page, shell, block=r"real[ \t]++[\d.,ms]++$", noise=r"sys[ \t]+\d", localised=True
    )
    one_line = [
        r"<user time:s>user <>system <real time:s>elapsed .*avgdata <peak RSS:KiB>maxresident",
        r"Run Time: real <real time:s> user <user time:s> sys",  # sqlite3
        r"<real time:s> real ++<user time:s> user",
        r"(?:.{0,300}? )?<user time> user <> system \d+% cpu <real time:s> total$",
        r"<peak RSS:B> ++maximum resident set size$",
    ]
    yield from by_rules(page, one_line, noise=r"\d+inputs\+\d+outputs", localised=True)
    # R.
    yield from by_rules(
        page, [r"<user time:s> ++<> ++<elapsed time:s> *$"], block=r"user +system +elapsed *$"
    )
    multitime = [rf"{clock} ++<{clock} time:s>(?: ++<>){{4}}" for clock in ("real", "user")]
    yield from by_rules(page, multitime, block="===> multitime results", noise=r"sys +\d")
    verbose = [
        r"User time \(seconds\): <user time:s>",
        r"Elapsed \(wall clock\) .*\): <real time:s>",
        r"Maximum resident set size \(kbytes\): <peak RSS:KiB>",
    ]
    yield from by_rules(page, verbose, block="Command being timed: ", noise="Exit status: ")


def perf(page: Page) -> Iterator[Figure]:
    event = re.compile(
        r" *+([\d.,]++(?: msec)?) ++(?:\w+/)?([A-Za-z][\w.-]*+)[\w:/]*+ *+(?:#|\(|$)"
    )
    for start, _ in page.matching(r" *Performance counter stats for "):
        stop = start + 1
        for index, line in page.free(start + 1, start + 200):
            if elapsed := re.match(
                r" *+([\d.,]++)(?: \+- [\d.,]+)? seconds (time elapsed|user|sys)", line
            ):
                label = {"time elapsed": "elapsed time", "user": "user time"}.get(elapsed[2])
                yield from (
                    figure("", label, elapsed[1], index, "s", localised=True) if label else ()
                )
                stop = index + 1
            elif stop > start + 1:
                break
            elif (counted := event.match(line)) and counted[2] not in _NOISY_EVENTS:
                yield from figure("", counted[2], counted[1], index, better="lower", localised=True)
        page.claim(start, stop)
    for index, row in page.matching(
        r"([\d.]+|<not \w+>)([,;])(\w*)\2([A-Za-z][\w./-]*)[\w:]*\2(?:[\d.]+%\2)?\d+\2[\d.]+\2"
    ):
        page.claim(index)
        yield from (
            figure("", row[4], row[1], index, row[3], "lower")
            if row[4] not in _NOISY_EVENTS
            else ()
        )


def dd(page: Page) -> Iterator[Figure]:
    gnu = r"\d+ bytes (?:\(.*\) )?copied, <copy time>, <copy bandwidth>"
    bsd = r"\d+ bytes transferred in <copy time> \(<copy bandwidth>\)"
    for index, _ in page.matching(r"\d+ bytes .*copied"):
        if "records out" not in page.lines[index - 1] and "records in" in page.text(index + 1):
            page.claim(index)  # the last state of status=progress
    return by_rules(page, [gnu, bsd], localised=True)


def file_sizes(page: Page) -> Iterator[Figure]:
    """Read the output of `du -h` and `ls -l`."""
    size = r"(\d++(?:[.,]\d++)?+)"
    du = rf" *+{size}([KMGT])\t(?![\d.\t ]++$)(.+)"
    ls = rf"-[rwxsStT-]{{9}}\S? ++\d++(?: ++\S++){{2}} ++{size}([KMGT]?)B? (?:\S++ ++\S++ ++[\d:]++|[\d-]++ [\d:]++) (.+)"
    for index, row in (*page.matching(du), *page.matching(ls)):
        page.claim(index)
        yield from figure(
            tidy(row[3]), "size", row[1], index, f"{row[2]}iB" if row[2] else "B", localised=True
        )


def binutils_size(page: Page) -> Iterator[Figure]:
    rules = [r"<text:B>\s++<data:B>\s++<bss:B>\s++\d++\s++\w++\s++(?P<name>.+)"]
    return by_rules(page, rules, block=r"text\s+data\s+bss\s+dec")


def stress_ng(page: Page) -> Iterator[Figure]:
    prefix = r"stress-ng: \w+: +\[\d+\] "
    yield from by_rules(
        page,
        [rf"{prefix}(?P<name>[\w-]++) ++\d++(?: ++[\d.]++){{3}} ++<bogo throughput:ops/s> "],
        noise=prefix,
    )


def curl(page: Page) -> Iterator[Figure]:
    variable = r"\b((?:time|speed|size|num|http|remote|local|response)_[a-z_]+)\"?[ \t]*[:=][ \t]*(\d[\d.,]*\d|\d)"
    found = [
        (index, pair[1], pair[2])
        for index, line in page.free()
        if "_" in line
        for pair in re.finditer(variable, line)
    ]
    names = {name for _, name, _ in found}
    own = {
        "time_namelookup",
        "time_connect",
        "time_appconnect",
        "time_pretransfer",
        *_CURL_HEADLINES,
    }
    for index, name, digits in found if names & own else ():
        if name in _CURL_HEADLINES or (name in own and not names & set(_CURL_HEADLINES)):
            yield from figure("", name, digits, index, _CURL_HEADLINES.get(name, "s"))
        if name in own or not name.startswith("time_"):
            page.claim(index)


def curl_document(document: JsonDocument) -> Iterator[Figure]:
    for name, unit in (
        _CURL_HEADLINES.items() if at(document.data, "time_starttransfer") is not None else ()
    ):
        yield from json_figure("", name, at(document.data, name), document, unit)
