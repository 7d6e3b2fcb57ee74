"""The program that scripts/demo measures. The demo edits the two settings as it goes."""

import array
import statistics
import time
import tracemalloc

LOOKUPS = 3
COMPACT = False


def ask_the_database() -> None:
    time.sleep(0.004)


def seconds(lookups: int) -> float:
    started = time.perf_counter()
    for _ in range(lookups):
        ask_the_database()
    return time.perf_counter() - started


tracemalloc.start()
prices = (cents / 100 for cents in range(50_000))
catalogue = array.array("d", prices) if COMPACT else list(prices)
memory = tracemalloc.get_traced_memory()[0]
tracemalloc.stop()

checkout = statistics.median(seconds(LOOKUPS) for _ in range(9))
print(f"checkout latency: {checkout * 1000:.1f} ms")
print(f"search throughput: {1 / statistics.median(seconds(1) for _ in range(15)):.0f} req/s")
print(f"catalogue memory: {memory / 1000:.0f} kB")
