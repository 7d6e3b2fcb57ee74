import json

import pytest
from support import read

from agmo_bench.extract.pipeline import extract


@pytest.mark.parametrize("output, metrics", [
    ("p99: 12 ms", {"p99": "12 ms ↓"}),
    ("p50_ms: 42.1", {"p50_ms": "42.1 ms ↓"}),
    ("rps=5200", {"rps": "5200 req/s ↑"}),
    ("Latency (ms): 4", {"Latency": "4 ms ↓"}),
    ("widgets: 100", {"widgets": "100 ?"}),
    ("drag: 3.5 frobs", {"drag": "3.5 frobs ?"}),
    ("Iterations: 25\nseed=4\nwarmup_s: 2\nParse time: 5 ms", {"Parse time": "5 ms ↓"}),
])  # fmt: skip
def test_labelled_lines(output, metrics):
    assert read(output) == metrics


def test_a_json_list_keeps_its_names():
    entries = [
        {"name": "timeout  (2026-01-05) v1.2", "value": 1.5, "unit": "KiB"},
        {"name": "n", "value": "7", "unit": "1000 x"},
    ]
    assert read(json.dumps(entries)) == {
        "timeout  (2026-01-05) v1.2": "1.5 KiB ↓",
        "n": "7 [1000 x] ?",
    }


def test_parse_shows_where_a_metric_came_from(shop):
    done = shop("parse", stdin="starting\np99: 12 ms\n")
    assert (
        "line 2, read as lines: p99: 12 ms" in done.stdout
        and "lower is better: the unit is a time" in done.stdout
    )
    assert shop("parse", stdin="nothing here").returncode == 1
    assert list(shop.vault.iterdir()) == []


@pytest.mark.parametrize("output, metrics", [
    ("insert: mean=1.5ms p99=3ms n=100", {"insert mean": "1.5 ms ↓", "insert p99": "3 ms ↓"}),
    ("parse: 5 ms (200 ops/s)", {"parse": "5 ms ↓", "parse throughput": "200 ops/s ↑"}),
    ("level=info op=get threads=4 p50=2ms", {"get threads=4 p50": "2 ms ↓"}),
    ("n=10: 1 ms\nn=100: 9 ms", {"n=10 time": "1 ms ↓", "n=100 time": "9 ms ↓"}),
    ("sleep 5ms: 5.1 ms", {"sleep 5ms": "5.1 ms ↓"}),
    ("1200 req/s, 12 ms avg, 3 errors", {"throughput": "1200 req/s ↑", "avg": "12 ms ↓", "errors": "3 ↓"}),
    ("rtt min/avg/max/mdev = 0.1/0.25/0.9/0.05 ms", {"rtt avg": "0.25 ms ↓"}),
    ("{Workers:16 P99:750µs}", {"Workers=16 P99": "750 µs ↓"}),
    ("2026-01-05 10:00:00,123 INFO app.db: query took 1m2.5s", {"query time": "62.5 s ↓"}),
    ("[FAIL] start: 9 ms (budget 5 ms)", {"start": "9 ms ↓"}),
    ("2. orjson ███  11.4 ms", {"orjson": "11.4 ms ↓"}),
    ("Copied 48213 rows in 1.5s (6579 rows/s)", {"Copied rows time": "1.5 s ↓", "Copied rows throughput": "6579 rows/s ↑"}),
    ("Sorted 10 keys in 1 ms\nSorted 100 keys in 9 ms", {"Sorted 10 keys time": "1 ms ↓", "Sorted 100 keys time": "9 ms ↓"}),
    ("Elapsed: 0:01:02\nStart time: 14:30:15", {"Elapsed": "62 s ↓"}),
    ("app-a1B2c3D4.js: 90 kB", {"app.js": "90 kB ↓"}),
    ("정확도: 95.5%\n오류율: 1.4%\n반복 횟수: 4회", {"정확도": "95.5% ↑", "오류율": "1.4% ↓"}),
    ("nDCG@10 = 0.66\nR²: 0.87\nerror rate: 5/s", {"nDCG@10": "0.66 ↑", "R²": "0.87 ↑", "error rate": "5 /s ↓"}),
    ("10%\r\x1b[32mp99: 9 ms   \x1b[0m\rp99: 7", {"p99": "7 ms ↓"}),
    ("t: 1 ms\n\x1b[1A\x1b[2Kt: 2 ms\n", {"t": "2 ms ↓"}),
    ("step 9 loss 2.5 lr 0.01 tok/s 900", {"loss": "2.5 ↓", "tok/s": "900 tok/s ↑"}),
    ("Passed: 45/50 (90.0%)", {"Passed": "90.0% ↑"}),
    ("==4711== D1 misses: 1,526,000", {"D1 misses": "1526000 ↓"}),
    ("sum:\n  2 319 982 ops/s, ±1.2%", {"sum throughput": "2319982 ops/s ↑"}),
    ("Day 01\n  Part 1: 4711 (12 ms)", {"Day 01 Part 1 time": "12 ms ↓"}),
    ("耗时：12.5 毫秒，吞吐量：52 次/秒", {"耗时": "12.5 毫秒 ↓", "吞吐量": "52 次/秒 ↑"}),
    ("R^2: 0.9\np50: 12", {"R^2": "0.9 ↑", "p50": "12 ↓"}),
    ("a.py ..   [100%]\n0.30s call     a.py::test_x", {"call a.py::test_x": "0.30 s ↓"}),
    ("=== for loop ===\nt: 1 ms\n=== Results for map ===\nt: 2 ms", {"for loop t": "1 ms ↓", "map t": "2 ms ↓"}),
    ("[Tue Nov 17 03:01:24 UTC 2026] dump took 83 sec\nload on 17 Nov 2026: 2 s", {"dump time": "83 sec ↓", "load": "2 s ↓"}),
    ("[66.67%] render  229 us", {"render": "229 us ↓"}),
    ("INFO app::read: took=2s\nINFO app::write: took=5s", {"app::read took": "2 s ↓", "app::write took": "5 s ↓"}),
    ("[10]\tauc: 0.5\n[20]\tauc: 0.8\n[30]\tauc: 0.9", {"auc": "0.9 ↑"}),
    ("Q1: 4 s\nQ2: 5 s\nMean: 4.5 s", {"Q1": "4 s ↓", "Q2": "5 s ↓", "Mean": "4.5 s ↓"}),
    ("get: 1 ms\nrange: 4 ms", {"get": "1 ms ↓", "range": "4 ms ↓"}),
    ("Median: 5 ms\nQ1: 4 ms\nQ3: 6 ms", {"Median": "5 ms ↓"}),
    ("║  Requests / second  │  1148.6  ║", {"Requests / second": "1148.6 requests/s ↑"}),
    ("Memory used:  24814K\nLightGBM error: 0.2", {"Memory used": "24814 KB ↓", "LightGBM error": "0.2 ↓"}),
    ("Score   94/100\nTBT     90 ms\nCLS     0.02", {"Score": "94 ↑", "TBT": "90 ms ↓", "CLS": "0.02 ↓"}),
    ("hash: 90 MB/s (45 MB in 500.00 ms)", {"hash": "90 MB/s ↑"}),
    ("Time to set   1600 keys:  0.2 s", {"Time to set 1600 keys": "0.2 s ↓"}),
    ("변환_시간_초: 3.5\nMémoire : 312,50 Mo", {"변환_시간_초": "3.5 초 ↓", "Mémoire": "312.50 Mo ↓"}),
    ("게시글 1,000개 기준\n개선 전: 2,340ms", {"개선 전": "2340 ms ↓"}),
    ("Threads finished 100,000 tasks in 742 ms", {"Threads finished 100,000 tasks time": "742 ms ↓"}),
    ("task=load elapsed=PT1M2.5S", {"load elapsed": "62.5 s ↓"}),
    ("case A (0.42ms, 10.3MB)", {"case A": "0.42 ms ↓", "case A memory": "10.3 MB ↓"}),
    ("2026-01-05T10:00:00.118+09:00  INFO 20416 --- [ main] c.e.PerfTest   : load = 34ms", {"load": "34 ms ↓"}),
    ("[Nest] 52114  - 12/21/2026, 3:04:13 PM     LOG find averaged 18.4ms +1843ms", {"find time": "18.4 ms ↓"}),
    ("[2026-12-20, 02:00:46 UTC] {sync.py:77} INFO - extract: 41.9s", {"extract": "41.9 s ↓"}),
    ("Decode: 256 tokens, 48.5 tokens-per-sec", {"Decode throughput": "48.5 tokens-per-sec ↑"}),
    ("Speed: 0.9ms read, 6.4ms infer per image", {"Speed read": "0.9 ms ↓", "Speed infer": "6.4 ms ↓"}),
    (" * Acc@1 76.1 Acc@5 92.8\nP@5\t0.75", {"Acc@1": "76.1 ↑", "Acc@5": "92.8 ↑", "P@5": "0.75 ↑"}),
    ("GET /items?limit=50: 34 ms", {"GET /items?limit=50": "34 ms ↓"}),
    ("Wall clock: 18.62 s", {"Wall clock": "18.62 s ↓"}),
    ("🥇 1. orjson     0.182s", {"orjson": "0.182 s ↓"}),
    ("[2/4] Seeding the big table of users... done (8.74s)", {"Seeding the big table of users time": "8.74 s ↓"}),
    ("CJS lib/index.js 2.33 KB", {"CJS lib/index.js": "2.33 KB ↓"}),
    ("Compression ratio: 21.9:1", {"Compression ratio": "21.9 ↑"}),
    ("Load\n--- 1.5 seconds ---\nJoin\n--- 7.5 seconds ---", {"Load time": "1.5 seconds ↓", "Join time": "7.5 seconds ↓"}),
    ("TEST 1: Cold\n  Average: 14ms\n  Range: 11ms - 61ms\nTEST 2: Warm\n  Average: 1ms", {"Cold Average": "14 ms ↓", "Warm Average": "1 ms ↓"}),
    ("==7900== HEAP:\n==7900==   in use: 36 bytes", {"HEAP in use": "36 bytes ↓"}),
    ("A took 5 ms\nB took 6 ms", {"A time": "5 ms ↓", "B time": "6 ms ↓"}),
    ("step 1, p99: 9 ms\rstep 2, p99: 8 ms\rstep 3, p99: 4 ms", {"p99": "4 ms ↓"}),
    ("ef=32 qps=8421\nef=256 qps=1537", {"ef=32 qps": "8421 qps ↑", "ef=256 qps": "1537 qps ↑"}),
    ("pipe: 200000 iterations, 5.84 usec each", {"pipe time": "5.84 usec ↓"}),
    ("GroupBy : 00:00:00.841", {"GroupBy": "0.841 s ↓"}),
    ("loop  84 ops/sec  (fastest)", {"loop": "84 ops/sec ↑"}),
    ("[2/4] Running migrations... done (2.6s)", {"Running migrations time": "2.6 s ↓"}),
    ("Throughput:\n  p50: 900\n  mean: 950.5", {"Throughput p50": "900 ↑", "Throughput mean": "950.5 ↑"}),
    ("mean   14.5\n50%    13.9", {"mean": "14.5 ?", "p50": "13.9 ↓"}),
    ("0.10s call     a::x\n0.04s call     a::y\n2 passed in 0.16s", {"call a::x": "0.10 s ↓", "call a::y": "0.04 s ↓"}),
    ("0.29", {"value": "0.29 ?"}),
])  # fmt: skip
def test_pairs_and_sentences(output, metrics):
    assert read(output) == metrics


@pytest.mark.parametrize("line", [
    "Retrying in 5s", "listening on localhost:5432", "timeout=30s", "target latency: 5 ms", "latency stddev: 2 ms",
    "5 passed in 1.20s", "WARNING: slow query took 3.1 s", " 40%|████  | 4/10 [00:01<00:02, 3.1it/s]", "block size: 4 KB",
    "JVM: OpenJDK 17, max heap 4096 MB", "timestamp: 1798212653", "version: 1.4", "CPU: 2.4 GHz",
    "Decoding with sample rate 16000 Hz", "retention: 7 days", "processors: 8",
    "Welch t-test p = 0.0003", "resized 4/16 eta 14s", "Results: 32 concurrent requests", "+ RUNS=10", "작업 시작: 14시 05분 11초",
    "n_points=200", "in all we kept 11110 of them this time", "Timer unit: 1e-06 s",
    "Config: users 50, test time 60 s", "Standardabweichung: 2 ms",
])  # fmt: skip
def test_what_is_no_metric(line):
    assert read(f"{line}\nlatency: 1 ms") == {"latency": "1 ms ↓"}


@pytest.mark.parametrize("output, metrics", [
    ("t: 9 ms\nt: 0.001 s\nt: 2 ms", {"t": "2 ms ↓"}),
    ("Run 1: 90 ms (warm-up)\nRun 2: 1 ms\nRun 3: 3 ms", {"time": "2 ms ↓"}),
    ("Run 1: 1 ms\nRun 2: 9 ms\nMean: 5 ms\nMin: 1 ms\nMax: 9 ms", {"Mean": "5 ms ↓"}),
    ("Epoch 1/2 loss: 0.9\nEpoch 2/2 loss: 0.4", {"loss": "0.4 ↓"}),
    ("Epoch 1/2 loss: 0.9\nEpoch 2/2 loss: 0.4\nTest loss: 0.5", {"loss": "0.4 ↓", "Test loss": "0.5 ↓"}),
    ("Running for 7s\nTotal time: 7.01 s\nRate: 9 req/s", {"Rate": "9 req/s ↑"}),
    ("mean RSS: 5 MB\nmax RSS: 9 MB", {"mean RSS": "5 MB ↓", "max RSS": "9 MB ↓"}),
])  # fmt: skip
def test_samples_and_summaries(output, metrics):
    assert read(output) == metrics


@pytest.mark.parametrize("output, names", [
    ("=== SQLite results (2026-01-05) ===\nlatency: 1 ms\n=== Redis ===\nlatency: 2 ms", ["SQLite latency", "Redis latency"]),
    ("Latency (ms):\n  avg: 1\n  p99: 2\nRate: 3/s", ["Latency avg", "Latency p99", "Rate"]),
    ("├── web\n│   └── build: 4 s\n└── api\n    └── build: 9 s", ["web build", "api build"]),
    ("cold\nload: 9 ms\n\nwarm\nload: 1 ms", ["cold load", "warm load"]),
    ("Configuration:\n  duration: 10 s\n\nload: 1 ms", ["load"]),
])  # fmt: skip
def test_sections(output, names):
    assert list(read(output)) == names


def test_separators_are_settled_from_the_whole_output():
    assert read("a: 0,5 ms\nb: 1,250 ms\nc: 6.908 req/s") == {
        "a": "0.5 ms ↓",
        "b": "1.250 ms ↓",
        "c": "6908 req/s ↑",
    }
    assert extract(b"a: 0.5 ms\nb: 1,250 ms").warnings == ()
    assert "1,250 (b) was read as 1250" in extract(b"b: 1,250 ms").warnings[0]


def test_a_figure_that_the_baseline_lists_is_never_left_out():
    assert [
        metric.name for metric in extract(b"rows: 5\nt: 1 ms", expected=frozenset({"rows"})).metrics
    ] == [
        "rows",
        "t",
    ]


def test_the_length_of_a_run_is_a_result_unless_it_was_announced():
    assert list(read("Run time: 2.01 s\nRate: 9 req/s")) == ["Run time", "Rate"]
    assert list(read("Running for 2s\nRun time: 2.01 s\nRate: 9 req/s")) == ["Rate"]
    assert list(read("Running for 2s\nRun time: 4.01 s\nRate: 9 req/s")) == ["Run time", "Rate"]
