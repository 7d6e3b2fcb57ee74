"""webpack, esbuild, size-limit, ffmpeg and Forge."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.layout.documents import JsonDocument
from agmo_bench.extract.naming import tidy
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import by_rules, json_figure, records

_SIZE_LIMIT_KEYS = {"name", "passed", "size", "sizeLimit", "running", "loading"}


def _without_hashes(readings: Iterator[Figure]) -> Iterator[Figure]:
    return (reading._replace(parameters=(tidy(reading.parameters[0]),)) for reading in readings)


def webpack(page: Page) -> Iterator[Figure]:
    rules = [
        r"asset (?P<name>\S+) <size> ",
        r"(?P<name>webpack|Rspack) [\d.]+ compiled .{0,60}?in <time>",
    ]
    block = r"assets? (?:by |\S+ [\d.]+ )"
    noise = r".* (?:bytes|[KM]iB)\b"
    return _without_hashes(by_rules(page, rules, block=block, noise=noise))


def esbuild(page: Page) -> Iterator[Figure]:
    rules = [r"(?P<name>\S++) ++<size>(?<=b) *+(?:⚠️?)?$", r"⚡ (?P<name>Done) in <time>"]
    for reading in _without_hashes(by_rules(page, rules, powers_of_two=True)):
        unit = "B" if reading.amount.unit == "b" else reading.amount.unit
        yield reading._replace(amount=reading.amount._replace(unit=unit))


def size_limit_document(document: JsonDocument) -> Iterator[Figure]:
    checks = records(document.data, "name", "size")
    # Anyone may print a name and a size, but then beside keys of their own.
    if (
        not checks
        or len(checks) < len(document.data)
        or any(check.keys() - _SIZE_LIMIT_KEYS for check in checks)
    ):
        return
    for check in checks:
        name = str(check["name"])
        yield from json_figure(name, "size", check["size"], document, "B")
        for key in ("loading", "running"):
            yield from json_figure(name, f"{key} time", check.get(key), document, "s")


def ffmpeg(page: Page) -> Iterator[Figure]:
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
    found = list(by_rules(page, rules, block=block, noise=noise, powers_of_two=True))
    # Only the last progress line is of the whole run.
    yield from {reading.label: reading for reading in found}.values()
    page.discard(rf"\s*+{noise}")


def forge(page: Page) -> Iterator[Figure]:
    """Forge's gas snapshot, and its test log. A fuzz test has a mean (μ) and a median (~)."""
    test = r"(?:\[PASS\] )?(?P<name>[\w:]++\(.{0,300}?\)) "
    return by_rules(page, [rf"{test}\(gas: <gas>\)", rf"{test}\(runs: \d+, μ: \d+, ~: <gas>\)"])
