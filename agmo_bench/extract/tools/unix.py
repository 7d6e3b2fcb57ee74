"""time, perf stat, dd, du, ls, size, stress-ng and curl.

System time is left out: it is mostly too small to judge.
"""

import re
from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.naming import clean_name
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import apply_rules, json_figure, text_figure, value_at

_PERF_EVENT = re.compile(
    r" *+(?P<count>[\d.,]++(?: msec)?) ++(?:\w+/)?(?P<event>[A-Za-z][\w.-]*+)[\w:/]*+ *+(?:#|\(|$)"
)
_PERF_TIME = re.compile(
    r" *+(?P<seconds>[\d.,]++)(?: \+- [\d.,]+)? seconds (?P<clock>time elapsed|user|sys)"
)
_PERF_CSV_ROW = (
    r"(?P<count>[\d.]+|<not \w+>)([,;])(?P<unit>\w*)\2(?P<event>[A-Za-z][\w./-]*)[\w:]*\2"
    r"(?:[\d.]+%\2)?\d+\2[\d.]+\2"
)
_PERF_TIME_LABELS = {"time elapsed": "elapsed time", "user": "user time"}
_PERF_NOISY_EVENTS = ("context-switches", "cpu-migrations", "cs", "migrations")

_SIZE = r"(?P<size>\d++(?:[.,]\d++)?+)"
_DU_ROW = rf" *+{_SIZE}(?P<prefix>[KMGT])\t(?![\d.\t ]++$)(?P<file>.+)"
_LS_ROW = (
    rf"-[rwxsStT-]{{9}}\S? ++\d++(?: ++\S++){{2}} ++{_SIZE}(?P<prefix>[KMGT]?)B? "
    r"(?:\S++ ++\S++ ++[\d:]++|[\d-]++ [\d:]++) (?P<file>.+)"
)

_CURL_VARIABLE = (
    r"\b((?:time|speed|size|num|http|remote|local|response)_[a-z_]+)\"?"
    r"[ \t]*[:=][ \t]*(\d[\d.,]*\d|\d)"
)
_CURL_HEADLINES = {"time_total": "s", "time_starttransfer": "s", "speed_download": "B/s"}
_CURL_PHASES = {
    "time_namelookup": "s",
    "time_connect": "s",
    "time_appconnect": "s",
    "time_pretransfer": "s",
}


def time(page: Page) -> Iterator[Figure]:
    """Read the times and peak memory from the shells, GNU and BSD time, sqlite3, R or multitime."""
    shell = [r"real[ \t]++<real time:s>$", r"user[ \t]++<user time:s>$"]
    block = r"real[ \t]++[\d.,ms]++$"
    yield from apply_rules(page, shell, block=block, noise=r"sys[ \t]+\d", localised=True)

    one_line = [
        r"<user time:s>user <>system <real time:s>elapsed .*avgdata <peak RSS:KiB>maxresident",
        r"Run Time: real <real time:s> user <user time:s> sys",  # sqlite3
        r"<real time:s> real ++<user time:s> user",  # BSD
        r"(?:.{0,300}? )?<user time> user <> system \d+% cpu <real time:s> total$",  # zsh
        r"<peak RSS:B> ++maximum resident set size$",  # BSD
    ]
    yield from apply_rules(page, one_line, noise=r"\d+inputs\+\d+outputs", localised=True)

    r_system_time = [r"<user time:s> ++<> ++<elapsed time:s> *$"]
    yield from apply_rules(page, r_system_time, block=r"user +system +elapsed *$")

    multitime = [rf"{clock} ++<{clock} time:s>(?: ++<>){{4}}" for clock in ("real", "user")]
    yield from apply_rules(page, multitime, block="===> multitime results", noise=r"sys +\d")

    gnu_verbose = [
        r"User time \(seconds\): <user time:s>",
        r"Elapsed \(wall clock\) .*\): <real time:s>",
        r"Maximum resident set size \(kbytes\): <peak RSS:KiB>",
    ]
    yield from apply_rules(page, gnu_verbose, block="Command being timed: ", noise="Exit status: ")


def perf(page: Page) -> Iterator[Figure]:
    """Read the events and times of `perf stat`, as text or as CSV."""
    for start, _ in page.matching(r" *Performance counter stats for "):
        yield from _read_perf_report(page, start)
    for index, row in page.matching(_PERF_CSV_ROW):
        page.claim(index)
        if row["event"] not in _PERF_NOISY_EVENTS:
            yield from text_figure("", row["event"], row["count"], index, row["unit"], "lower")


def _read_perf_report(page: Page, start: int) -> Iterator[Figure]:
    """Read one report, which lists its events and ends with its times."""
    last_time = None
    for index, line in page.unclaimed_lines(start + 1, start + 200):
        if timed := _PERF_TIME.match(line):
            last_time = index
            if label := _PERF_TIME_LABELS.get(timed["clock"]):
                yield from text_figure("", label, timed["seconds"], index, "s", localised=True)
        elif last_time is not None:
            break
        elif counted := _PERF_EVENT.match(line):
            count, event = counted.groups()
            if event not in _PERF_NOISY_EVENTS:
                yield from text_figure("", event, count, index, better="lower", localised=True)
    page.claim(start, start + 1 if last_time is None else last_time + 1)


def dd(page: Page) -> Iterator[Figure]:
    """Read the time and bandwidth of a copy, from GNU or BSD dd."""
    for index, _ in page.matching(r"\d+ bytes .*copied"):
        if "records out" not in page.lines[index - 1] and "records in" in page.text(index + 1):
            page.claim(index)  # the last state of status=progress
    gnu = r"\d+ bytes (?:\(.*\) )?copied, <copy time>, <copy bandwidth>"
    bsd = r"\d+ bytes transferred in <copy time> \(<copy bandwidth>\)"
    return apply_rules(page, [gnu, bsd], localised=True)


def file_sizes(page: Page) -> Iterator[Figure]:
    """Read the size of each file from `du -h` or `ls -l`."""
    for index, row in [*page.matching(_DU_ROW), *page.matching(_LS_ROW)]:
        page.claim(index)
        unit = f"{row['prefix']}iB" if row["prefix"] else "B"
        yield from text_figure(
            clean_name(row["file"]), "size", row["size"], index, unit, localised=True
        )


def binutils_size(page: Page) -> Iterator[Figure]:
    """Read the size of each section of a binary, from `size`."""
    rules = [r"<text:B>\s++<data:B>\s++<bss:B>\s++\d++\s++\w++\s++(?P<name>.+)"]
    return apply_rules(page, rules, block=r"text\s+data\s+bss\s+dec")


def stress_ng(page: Page) -> Iterator[Figure]:
    """Read each stressor's bogo operations per second of real time."""
    prefix = r"stress-ng: \w+: +\[\d+\] "
    rule = rf"{prefix}(?P<name>[\w-]++) ++\d++(?: ++[\d.]++){{3}} ++<bogo throughput:ops/s> "
    return apply_rules(page, [rule], noise=prefix)


def curl(page: Page) -> Iterator[Figure]:
    """Read the variables that `curl -w` prints under their own names.

    The times of the early phases count only where no headline figure is printed.
    """
    printed = []
    for index, line in page.unclaimed_lines():
        if "_" in line:  # saves a search of most lines
            printed += [(index, name, digits) for name, digits in re.findall(_CURL_VARIABLE, line)]
    names = {name for _, name, _ in printed}
    known = _CURL_HEADLINES | _CURL_PHASES
    if names.isdisjoint(known):
        return
    units = _CURL_PHASES if names.isdisjoint(_CURL_HEADLINES) else _CURL_HEADLINES
    for index, name, digits in printed:
        if name in units:
            yield from text_figure("", name, digits, index, units[name])
        if name in known or not name.startswith("time_"):  # other times are left to the layouts
            page.claim(index)


def curl_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `curl -w '%{json}'`."""
    if value_at(document.data, "time_starttransfer") is None:
        return
    for name, unit in _CURL_HEADLINES.items():
        yield from json_figure("", name, value_at(document.data, name), document, unit)
