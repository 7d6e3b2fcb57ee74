"""redis-benchmark, memtier, pgbench, sysbench, db_bench and YCSB."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, by_rules


def redis_benchmark(page: Page) -> Iterator[Figure]:
    rules = [
        r"====== (?P<name>.+?) ======",
        r"(?:throughput summary: )?<throughput:req/s> requests per second *$",
        r"<mean latency:ms> ++<> ++<p50 latency:ms> ++<p95 latency:ms> ++<p99 latency:ms> ++<>$",
    ]
    yield from by_rules(page, rules, block=r"====== .+ ======", requires=r" *\d+ parallel clients")
    quiet = rf"{NAME}: <throughput:req/s> requests per second(?:, p50=<p50 latency>| *$)"
    yield from by_rules(page, [quiet], requires=r".* requests per second, p50=")


def memtier(page: Page) -> Iterator[Figure]:
    columns = r"<throughput:ops/s>(?: ++[\d.-]++){2} ++<mean latency:ms> ++<p50 latency:ms> ++<p99 latency:ms> "
    noise = r"\[RUN #|Waits |(?:SET|GET|WAIT) +[\d.]+ +[\d.]+$"
    yield from by_rules(
        page,
        [rf"(?P<name>Sets|Gets|Totals) ++{columns}"],
        noise=noise,
        requires=r"Type .* p50 Latency +p99 ",
    )


def pgbench(page: Page) -> Iterator[Figure]:
    rules = [
        r"transaction type: (?P<hint>.+)",
        r"number of failed transactions: <failed transactions> \(",
        r"latency average[ =:]+<mean latency>",
        r"tps = <throughput:tps> \((?:without|excluding|including reconnection)",
    ]
    statement = r"<latency:ms> ++(?:\d++ ++)*+(?P<name>[A-Za-z].{0,100})"
    yield from by_rules(
        page,
        [statement],
        block=r"statement latencies in milliseconds",
        noise=r"[\d.]+ +(?:\d+ +)*\\",
    )
    yield from by_rules(page, rules, block=r"transaction type: ", noise=r"tps = |SQL script \d|- ")
    page.discard(r"progress: [\d.]+ s, |pgbench \(")


def sysbench(page: Page) -> Iterator[Figure]:
    rules = [
        r"(?:events per second|events/s \(eps\)): +<throughput:events/s>",
        r"Total operations: \d+ \( *<throughput:ops/s> per second",
        r"[\d.]+ MiB transferred \(<bandwidth>\)",
        *(rf"{what}/s: +<{what} throughput:ops/s>" for what in ("reads", "writes", "fsyncs")),
        *(rf"{what}, MiB/s: +<{what} bandwidth:MiB/s>" for what in ("read", "written")),
        *(
            rf"{what}: +\d+ +\(<{what} throughput:/s> per sec"
            for what in ("transactions", "queries")
        ),
        r"avg: +<mean latency:ms>",
        *(rf"{rank}th percentile: +<p{rank} latency:ms>" for rank in (50, 90, 95, 99)),
    ]
    is_of_a_database = any(page.matching(r" +ignored errors: "))
    failures = {"ignored errors": r"ignored errors: +(\d+)"} if is_of_a_database else {}
    # Only the mutex test does a fixed amount of work, one event a thread; the others run for a
    # fixed time.
    if any(page.matching(r" +events \(avg/stddev\): +1\.0000/")):
        rules.append(r"(?:total time|time elapsed): +<total time>")
    return by_rules(
        page, rules, block=r"sysbench \d", noise=r"execution time \(avg", failures=failures
    )


def db_bench(page: Page) -> Iterator[Figure]:
    """Read the db_bench of RocksDB or LevelDB. Of a histogram, only the percentiles count."""
    rules = [
        r"(?P<name>\w++) *+: ++<time>(?: <throughput>(?: [\d.]+ seconds \d+ operations)?)?;(?: ++<bandwidth>(?<=/s))?",
        r"Percentiles: P50: <p50 time:us>(?= ) P75: [\d.]++ P99: <p99 time:us>(?= P99)",
    ]
    bucket = r"[(\[] *\d+, *\d+ [)\]] +\d+ +[\d.]+%"
    block = r"Keys: +\d+ bytes each"
    return by_rules(page, rules, block=block, noise=bucket, powers_of_two=True)


def ycsb(page: Page) -> Iterator[Figure]:
    operation = r"\[(?P<name>(?!CLEANUP|TOTAL_GC)[\w-]+)\], "
    rules = [
        rf"{operation}Throughput\(ops/sec\), <throughput:ops/s>",
        rf"{operation}AverageLatency\(us\), <mean latency:us>",
        *(
            rf"{operation}{rank}thPercentileLatency\(us\), <p{rank} latency:us>"
            for rank in (50, 95, 99)
        ),
    ]
    return by_rules(
        page,
        rules,
        noise=r"\[[\w%-]+\], |.{0,40} \d+ sec: \d+ operations",
        failures={"failed operations": r"\[[\w-]+\], Return=(?!OK|0,)[\w-]+, (\d+)"},
    )
