"""redis-benchmark, memtier, pgbench, sysbench, db_bench and YCSB."""

from collections.abc import Iterator

from agmo_bench.extract.figure import Figure
from agmo_bench.extract.page import Page
from agmo_bench.extract.tools.rules import NAME, apply_rules


def redis_benchmark(page: Page) -> Iterator[Figure]:
    """Read each command's throughput and latency, from the full report or from that of `-q`."""
    rules = [
        r"====== (?P<name>.+?) ======",
        r"(?:throughput summary: )?<throughput:req/s> requests per second *$",
        r"<mean latency:ms> ++<> ++<p50 latency:ms> ++<p95 latency:ms> ++<p99 latency:ms> ++<>$",
    ]
    block = r"====== .+ ======"
    yield from apply_rules(page, rules, block=block, requires=r" *\d+ parallel clients")
    quiet = rf"{NAME}: <throughput:req/s> requests per second(?:, p50=<p50 latency>| *$)"
    yield from apply_rules(page, [quiet], requires=r".* requests per second, p50=")


def memtier(page: Page) -> Iterator[Figure]:
    """Read the throughput and latency of sets, of gets and of both."""
    rule = (
        r"(?P<name>Sets|Gets|Totals) ++<throughput:ops/s>(?: ++[\d.-]++){2} ++"
        r"<mean latency:ms> ++<p50 latency:ms> ++<p99 latency:ms> "
    )
    noise = r"\[RUN #|Waits |(?:SET|GET|WAIT) +[\d.]+ +[\d.]+$"
    return apply_rules(page, [rule], noise=noise, requires=r"Type .* p50 Latency +p99 ")


def pgbench(page: Page) -> Iterator[Figure]:
    """Read pgbench's summary, and the latency of each statement where that is printed."""
    yield from apply_rules(
        page,
        [r"<latency:ms> ++(?:\d++ ++)*+(?P<name>[A-Za-z].{0,100})"],
        block=r"statement latencies in milliseconds",
        noise=r"[\d.]+ +(?:\d+ +)*\\",
    )
    rules = [
        r"transaction type: (?P<hint>.+)",
        r"number of failed transactions: <failed transactions> \(",
        r"latency average[ =:]+<mean latency>",
        r"tps = <throughput:tps> \((?:without|excluding|including reconnection)",
    ]
    noise = r"tps = |SQL script \d|- "
    yield from apply_rules(page, rules, block=r"transaction type: ", noise=noise)
    page.discard(r"progress: [\d.]+ s, |pgbench \(")


def sysbench(page: Page) -> Iterator[Figure]:
    """Read the throughput and latency of any of sysbench's tests."""
    rules = [
        r"(?:events per second|events/s \(eps\)): +<throughput:events/s>",
        r"Total operations: \d+ \( *<throughput:ops/s> per second",
        r"[\d.]+ MiB transferred \(<bandwidth>\)",
        r"reads/s: +<reads throughput:ops/s>",
        r"writes/s: +<writes throughput:ops/s>",
        r"fsyncs/s: +<fsyncs throughput:ops/s>",
        r"read, MiB/s: +<read bandwidth:MiB/s>",
        r"written, MiB/s: +<written bandwidth:MiB/s>",
        r"transactions: +\d+ +\(<transactions throughput:/s> per sec",
        r"queries: +\d+ +\(<queries throughput:/s> per sec",
        r"avg: +<mean latency:ms>",
    ]
    rules += [rf"{rank}th percentile: +<p{rank} latency:ms>" for rank in (50, 90, 95, 99)]
    is_database_test = any(page.matching(r" +ignored errors: "))
    failures = {"ignored errors": r"ignored errors: +(\d+)"} if is_database_test else {}
    # Only the mutex test does a fixed amount of work, one event a thread; the others run for a
    # fixed time.
    if any(page.matching(r" +events \(avg/stddev\): +1\.0000/")):
        rules.append(r"(?:total time|time elapsed): +<total time>")
    noise = r"execution time \(avg"
    return apply_rules(page, rules, block=r"sysbench \d", noise=noise, failures=failures)


def db_bench(page: Page) -> Iterator[Figure]:
    """Read the db_bench of RocksDB or LevelDB. Of a histogram, only the percentiles count."""
    result = (
        r"(?P<name>\w++) *+: ++<time>(?: <throughput>(?: [\d.]+ seconds \d+ operations)?)?;"
        r"(?: ++<bandwidth>(?<=/s))?"
    )
    percentiles = r"Percentiles: P50: <p50 time:us>(?= ) P75: [\d.]++ P99: <p99 time:us>(?= P99)"
    bucket = r"[(\[] *\d+, *\d+ [)\]] +\d+ +[\d.]+%"
    block = r"Keys: +\d+ bytes each"
    return apply_rules(page, [result, percentiles], block=block, noise=bucket, binary_units=True)


def ycsb(page: Page) -> Iterator[Figure]:
    """Read the overall throughput, and the latency of each operation."""
    operation = r"\[(?P<name>(?!CLEANUP|TOTAL_GC)[\w-]+)\], "
    rules = [
        rf"{operation}Throughput\(ops/sec\), <throughput:ops/s>",
        rf"{operation}AverageLatency\(us\), <mean latency:us>",
    ]
    for rank in (50, 95, 99):
        rules.append(rf"{operation}{rank}thPercentileLatency\(us\), <p{rank} latency:us>")
    noise = r"\[[\w%-]+\], |.{0,40} \d+ sec: \d+ operations"
    failures = {"failed operations": r"\[[\w-]+\], Return=(?!OK|0,)[\w-]+, (\d+)"}
    return apply_rules(page, rules, noise=noise, failures=failures)
