"""webpack, esbuild, size-limit, ffmpeg and Forge."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.naming import clean_name
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import apply_rules, json_figure, objects_with

_SIZE_LIMIT_KEYS = {"name", "passed", "size", "sizeLimit", "running", "loading"}


def _without_hash(figure: Figure) -> Figure:
    """Take the hash of its contents out of a file's name."""
    return figure._replace(parameters=(clean_name(figure.parameters[0]),))


def webpack(page: Page) -> Iterator[Figure]:
    """Read the size of each asset and the time of the build, from webpack or Rspack."""
    rules = [
        r"asset (?P<name>\S+) <size> ",
        r"(?P<name>webpack|Rspack) [\d.]+ compiled .{0,60}?in <time>",
    ]
    block = r"assets? (?:by |\S+ [\d.]+ )"
    noise = r".* (?:bytes|[KM]iB)\b"
    return map(_without_hash, apply_rules(page, rules, block=block, noise=noise))


def esbuild(page: Page) -> Iterator[Figure]:
    """Read the size of each file and the time of the build. esbuild's `b` is a byte."""
    rules = [r"(?P<name>\S++) ++<size>(?<=b) *+(?:⚠️?)?$", r"⚡ (?P<name>Done) in <time>"]
    for figure in apply_rules(page, rules, binary_units=True):
        if figure.amount.unit == "b":
            figure = figure._replace(amount=figure.amount._replace(unit="B"))
        yield _without_hash(figure)


def size_limit_document(document: JsonDocument) -> Iterator[Figure]:
    """Read `size-limit --json`."""
    checks = objects_with(document.data, "name", "size")
    if not checks or len(checks) < len(document.data):
        return
    # Other programs print a name and a size too, but beside keys of their own.
    if any(check.keys() - _SIZE_LIMIT_KEYS for check in checks):
        return
    for check in checks:
        name = str(check["name"])
        yield from json_figure(name, "size", check["size"], document, "B")
        for key in ("loading", "running"):
            yield from json_figure(name, f"{key} time", check.get(key), document, "s")


def ffmpeg(page: Page) -> Iterator[Figure]:
    """Read ffmpeg's speed, its quality scores and the figures of `-benchmark`."""
    rules = [
        r"(?:frame=|L?size=).* speed= *<speed>",
        r"bench: utime=<utime> stime=<> rtime=<rtime>",
        r"\[Parsed_psnr.* average:<PSNR> min",
        r"\[Parsed_ssim.* All:<SSIM> ",
        r"\[.* VMAF score: <VMAF>",
        r"bench: maxrss=<maxrss>",
    ]
    block = r"ffmpeg version |Input #0, |(?:frame=|L?size=).* speed=|bench: utime"
    noise = r"(?:\[\S+ @ 0x|video:\d|Stream |Duration: |Output #|cpb: )"
    figures = apply_rules(page, rules, block=block, noise=noise, binary_units=True)
    # Only the last progress line covers the whole run.
    last_by_label = {figure.label: figure for figure in figures}
    yield from last_by_label.values()
    page.discard(rf"\s*+{noise}")


def forge(page: Page) -> Iterator[Figure]:
    """Read Forge's gas snapshot or test log. Of a fuzz test, take the median (~)."""
    test = r"(?:\[PASS\] )?(?P<name>[\w:]++\(.{0,300}?\)) "
    rules = [rf"{test}\(gas: <gas>\)", rf"{test}\(runs: \d+, μ: \d+, ~: <gas>\)"]
    return apply_rules(page, rules)
