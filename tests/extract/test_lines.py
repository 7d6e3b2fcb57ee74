import json

import pytest
from support import read

from agmo_bench.extract.pipeline import extract


@pytest.mark.parametrize("output, metrics", [
    pytest.param("p99: 12 ms", {"p99": "12 ms ↓"}, id="a unit after the value"),
    pytest.param("p50_ms: 42.1", {"p50_ms": "42.1 ms ↓"}, id="a unit as the label's suffix"),
    pytest.param("rps=5200", {"rps": "5200 req/s ↑"}, id="a label that is a unit"),
    pytest.param("Latency (ms): 4", {"Latency": "4 ms ↓"}, id="a unit in brackets"),
    pytest.param("widgets: 100", {"widgets": "100 ?"}, id="no unit"),
    pytest.param("drag: 3.5 frobs", {"drag": "3.5 frobs ?"}, id="an unknown unit"),
    pytest.param("Iterations: 25\nseed=4\nwarmup_s: 2\nParse time: 5 ms", {"Parse time": "5 ms ↓"}, id="settings are left out"),
])  # fmt: skip
def test_a_labelled_line_gives_a_name_a_unit_and_a_direction(output, metrics):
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
    pytest.param("insert: mean=1.5ms p99=3ms n=100", {"insert mean": "1.5 ms ↓", "insert p99": "3 ms ↓"},
                 id="pairs after a label"),
    pytest.param("parse: 5 ms (200 ops/s)", {"parse": "5 ms ↓", "parse throughput": "200 ops/s ↑"}, id="a rate in brackets"),
    pytest.param("level=info op=get threads=4 p50=2ms", {"get threads=4 p50": "2 ms ↓"}, id="logfmt"),
    pytest.param("n=10: 1 ms\nn=100: 9 ms", {"n=10 time": "1 ms ↓", "n=100 time": "9 ms ↓"}, id="a parameter as the label"),
    pytest.param("sleep 5ms: 5.1 ms", {"sleep 5ms": "5.1 ms ↓"}, id="a time inside the label"),
    pytest.param("1200 req/s, 12 ms avg, 3 errors", {"throughput": "1200 req/s ↑", "avg": "12 ms ↓", "errors": "3 ↓"},
                 id="values before their labels"),
    pytest.param("rtt min/avg/max/mdev = 0.1/0.25/0.9/0.05 ms", {"rtt avg": "0.25 ms ↓"}, id="ping's slashed statistics"),
    pytest.param("{Workers:16 P99:750µs}", {"Workers=16 P99": "750 µs ↓"}, id="a Go struct"),
    pytest.param("2026-01-05 10:00:00,123 INFO app.db: query took 1m2.5s", {"query time": "62.5 s ↓"}, id="a Python log prefix"),
    pytest.param("[FAIL] start: 9 ms (budget 5 ms)", {"start": "9 ms ↓"}, id="a status tag and a budget"),
    pytest.param("2. orjson ███  11.4 ms", {"orjson": "11.4 ms ↓"}, id="a rank and a bar"),
    pytest.param("Copied 48213 rows in 1.5s (6579 rows/s)",
                 {"Copied rows time": "1.5 s ↓", "Copied rows throughput": "6579 rows/s ↑"},
                 id="a sentence with a time and a rate"),
    pytest.param("Sorted 10 keys in 1 ms\nSorted 100 keys in 9 ms",
                 {"Sorted 10 keys time": "1 ms ↓", "Sorted 100 keys time": "9 ms ↓"}, id="sentences that differ in a count"),
    pytest.param("Elapsed: 0:01:02\nStart time: 14:30:15", {"Elapsed": "62 s ↓"}, id="an elapsed time and a time of day"),
    pytest.param("app-a1B2c3D4.js: 90 kB", {"app.js": "90 kB ↓"}, id="a hash in a file name"),
    pytest.param("정확도: 95.5%\n오류율: 1.4%\n반복 횟수: 4회", {"정확도": "95.5% ↑", "오류율": "1.4% ↓"}, id="Korean labels"),
    pytest.param("nDCG@10 = 0.66\nR²: 0.87\nerror rate: 5/s", {"nDCG@10": "0.66 ↑", "R²": "0.87 ↑", "error rate": "5 /s ↓"},
                 id="quality scores and an error rate"),
    pytest.param("10%\r\x1b[32mp99: 9 ms   \x1b[0m\rp99: 7", {"p99": "7 ms ↓"}, id="a line redrawn after a carriage return"),
    pytest.param("t: 1 ms\n\x1b[1A\x1b[2Kt: 2 ms\n", {"t": "2 ms ↓"}, id="a line redrawn after cursor-up"),
    pytest.param("step 9 loss 2.5 lr 0.01 tok/s 900", {"loss": "2.5 ↓", "tok/s": "900 tok/s ↑"}, id="a training step"),
    pytest.param("Passed: 45/50 (90.0%)", {"Passed": "90.0% ↑"}, id="a fraction with its percentage"),
    pytest.param("==4711== D1 misses: 1,526,000", {"D1 misses": "1526000 ↓"}, id="a valgrind prefix"),
    pytest.param("sum:\n  2 319 982 ops/s, ±1.2%", {"sum throughput": "2319982 ops/s ↑"}, id="spaces between thousands"),
    pytest.param("Day 01\n  Part 1: 4711 (12 ms)", {"Day 01 Part 1 time": "12 ms ↓"}, id="an answer with its time"),
    pytest.param("耗时：12.5 毫秒，吞吐量：52 次/秒", {"耗时": "12.5 毫秒 ↓", "吞吐量": "52 次/秒 ↑"}, id="Chinese labels and units"),
    pytest.param("R^2: 0.9\np50: 12", {"R^2": "0.9 ↑", "p50": "12 ↓"}, id="R^2 and a bare percentile"),
    pytest.param("a.py ..   [100%]\n0.30s call     a.py::test_x", {"call a.py::test_x": "0.30 s ↓"},
                 id="pytest progress and a duration"),
    pytest.param("=== for loop ===\nt: 1 ms\n=== Results for map ===\nt: 2 ms", {"for loop t": "1 ms ↓", "map t": "2 ms ↓"},
                 id="filler words in headings"),
    pytest.param("[Tue Nov 17 03:01:24 UTC 2026] dump took 83 sec\nload on 17 Nov 2026: 2 s",
                 {"dump time": "83 sec ↓", "load": "2 s ↓"}, id="dates in words"),
    pytest.param("[66.67%] render  229 us", {"render": "229 us ↓"}, id="a progress prefix"),
    pytest.param("INFO app::read: took=2s\nINFO app::write: took=5s", {"app::read took": "2 s ↓", "app::write took": "5 s ↓"},
                 id="Rust module paths"),
    pytest.param("[10]\tauc: 0.5\n[20]\tauc: 0.8\n[30]\tauc: 0.9", {"auc": "0.9 ↑"}, id="boosting rounds keep the last"),
    pytest.param("Q1: 4 s\nQ2: 5 s\nMean: 4.5 s", {"Q1": "4 s ↓", "Q2": "5 s ↓", "Mean": "4.5 s ↓"}, id="Q1 and Q2 as queries"),
    pytest.param("get: 1 ms\nrange: 4 ms", {"get": "1 ms ↓", "range": "4 ms ↓"}, id="range as a benchmark"),
    pytest.param("Median: 5 ms\nQ1: 4 ms\nQ3: 6 ms", {"Median": "5 ms ↓"}, id="Q1 and Q3 as quartiles"),
    pytest.param("║  Requests / second  │  1148.6  ║", {"Requests / second": "1148.6 requests/s ↑"}, id="a row in a box"),
    pytest.param("Memory used:  24814K\nLightGBM error: 0.2", {"Memory used": "24814 KB ↓", "LightGBM error": "0.2 ↓"},
                 id="K as a size, and an error score"),
    pytest.param("Score   94/100\nTBT     90 ms\nCLS     0.02", {"Score": "94 ↑", "TBT": "90 ms ↓", "CLS": "0.02 ↓"},
                 id="Lighthouse scores"),
    pytest.param("hash: 90 MB/s (45 MB in 500.00 ms)", {"hash": "90 MB/s ↑"}, id="a rate with its amount and time"),
    pytest.param("Time to set   1600 keys:  0.2 s", {"Time to set 1600 keys": "0.2 s ↓"}, id="a padded count in the label"),
    pytest.param("변환_시간_초: 3.5\nMémoire : 312,50 Mo", {"변환_시간_초": "3.5 초 ↓", "Mémoire": "312.50 Mo ↓"},
                 id="Korean and French units"),
    pytest.param("게시글 1,000개 기준\n개선 전: 2,340ms", {"개선 전": "2340 ms ↓"}, id="a Korean heading with a count"),
    pytest.param("Threads finished 100,000 tasks in 742 ms", {"Threads finished 100,000 tasks time": "742 ms ↓"},
                 id="a count with a thousands comma"),
    pytest.param("task=load elapsed=PT1M2.5S", {"load elapsed": "62.5 s ↓"}, id="an ISO 8601 duration"),
    pytest.param("case A (0.42ms, 10.3MB)", {"case A": "0.42 ms ↓", "case A memory": "10.3 MB ↓"},
                 id="a time and a size in brackets"),
    pytest.param("2026-01-05T10:00:00.118+09:00  INFO 20416 --- [ main] c.e.PerfTest   : load = 34ms", {"load": "34 ms ↓"},
                 id="a Spring log prefix"),
    pytest.param("[Nest] 52114  - 12/21/2026, 3:04:13 PM     LOG find averaged 18.4ms +1843ms", {"find time": "18.4 ms ↓"},
                 id="a Nest log prefix"),
    pytest.param("[2026-12-20, 02:00:46 UTC] {sync.py:77} INFO - extract: 41.9s", {"extract": "41.9 s ↓"},
                 id="an Airflow log prefix"),
    pytest.param("Decode: 256 tokens, 48.5 tokens-per-sec", {"Decode throughput": "48.5 tokens-per-sec ↑"},
                 id="a hyphenated rate"),
    pytest.param("Speed: 0.9ms read, 6.4ms infer per image", {"Speed read": "0.9 ms ↓", "Speed infer": "6.4 ms ↓"},
                 id="two stages after one label"),
    pytest.param(" * Acc@1 76.1 Acc@5 92.8\nP@5\t0.75", {"Acc@1": "76.1 ↑", "Acc@5": "92.8 ↑", "P@5": "0.75 ↑"},
                 id="accuracy at k"),
    pytest.param("GET /items?limit=50: 34 ms", {"GET /items?limit=50": "34 ms ↓"}, id="a URL as the label"),
    pytest.param("Wall clock: 18.62 s", {"Wall clock": "18.62 s ↓"}, id="wall clock"),
    pytest.param("🥇 1. orjson     0.182s", {"orjson": "0.182 s ↓"}, id="a medal and a rank"),
    pytest.param("[2/4] Seeding the big table of users... done (8.74s)", {"Seeding the big table of users time": "8.74 s ↓"},
                 id="a long step title"),
    pytest.param("CJS lib/index.js 2.33 KB", {"CJS lib/index.js": "2.33 KB ↓"}, id="a bundle's size"),
    pytest.param("Compression ratio: 21.9:1", {"Compression ratio": "21.9 ↑"}, id="a ratio to one"),
    pytest.param("Load\n--- 1.5 seconds ---\nJoin\n--- 7.5 seconds ---",
                 {"Load time": "1.5 seconds ↓", "Join time": "7.5 seconds ↓"}, id="times between dashes"),
    pytest.param("TEST 1: Cold\n  Average: 14ms\n  Range: 11ms - 61ms\nTEST 2: Warm\n  Average: 1ms",
                 {"Cold Average": "14 ms ↓", "Warm Average": "1 ms ↓"}, id="numbered tests with a range"),
    pytest.param("==7900== HEAP:\n==7900==   in use: 36 bytes", {"HEAP in use": "36 bytes ↓"},
                 id="a section under a valgrind prefix"),
    pytest.param("A took 5 ms\nB took 6 ms", {"A time": "5 ms ↓", "B time": "6 ms ↓"}, id="single letters as names"),
    pytest.param("step 1, p99: 9 ms\rstep 2, p99: 8 ms\rstep 3, p99: 4 ms", {"p99": "4 ms ↓"}, id="progress keeps the last"),
    pytest.param("ef=32 qps=8421\nef=256 qps=1537", {"ef=32 qps": "8421 qps ↑", "ef=256 qps": "1537 qps ↑"},
                 id="a short parameter name"),
    pytest.param("pipe: 200000 iterations, 5.84 usec each", {"pipe time": "5.84 usec ↓"}, id="a time for each iteration"),
    pytest.param("GroupBy : 00:00:00.841", {"GroupBy": "0.841 s ↓"}, id="a .NET time span"),
    pytest.param("loop  84 ops/sec  (fastest)", {"loop": "84 ops/sec ↑"}, id="a remark after a rate"),
    pytest.param("[2/4] Running migrations... done (2.6s)", {"Running migrations time": "2.6 s ↓"}, id="a short step title"),
    pytest.param("Throughput:\n  p50: 900\n  mean: 950.5", {"Throughput p50": "900 ↑", "Throughput mean": "950.5 ↑"},
                 id="a direction from the heading"),
    pytest.param("mean   14.5\n50%    13.9", {"mean": "14.5 ?", "p50": "13.9 ↓"}, id="a percentage as a percentile"),
    pytest.param("0.10s call     a::x\n0.04s call     a::y\n2 passed in 0.16s",
                 {"call a::x": "0.10 s ↓", "call a::y": "0.04 s ↓"}, id="pytest durations without the total"),
    pytest.param("0.29", {"value": "0.29 ?"}, id="a bare number"),
])  # fmt: skip
def test_metrics_are_read_from_pairs_logs_and_sentences(output, metrics):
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
def test_settings_progress_and_messages_are_not_metrics(line):
    assert read(f"{line}\nlatency: 1 ms") == {"latency": "1 ms ↓"}


@pytest.mark.parametrize("output, metrics", [
    pytest.param("t: 9 ms\nt: 0.001 s\nt: 2 ms", {"t": "2 ms ↓"}, id="repeats in mixed units"),
    pytest.param("Run 1: 90 ms (warm-up)\nRun 2: 1 ms\nRun 3: 3 ms", {"time": "2 ms ↓"}, id="a warm-up is left out"),
    pytest.param("Run 1: 1 ms\nRun 2: 9 ms\nMean: 5 ms\nMin: 1 ms\nMax: 9 ms", {"Mean": "5 ms ↓"},
                 id="a printed mean replaces its runs"),
    pytest.param("Epoch 1/2 loss: 0.9\nEpoch 2/2 loss: 0.4", {"loss": "0.4 ↓"}, id="epochs keep the last"),
    pytest.param("Epoch 1/2 loss: 0.9\nEpoch 2/2 loss: 0.4\nTest loss: 0.5", {"loss": "0.4 ↓", "Test loss": "0.5 ↓"},
                 id="a test loss after the epochs"),
    pytest.param("Running for 7s\nTotal time: 7.01 s\nRate: 9 req/s", {"Rate": "9 req/s ↑"}, id="an announced total time"),
    pytest.param("mean RSS: 5 MB\nmax RSS: 9 MB", {"mean RSS": "5 MB ↓", "max RSS": "9 MB ↓"},
                 id="a peak of memory beside its mean"),
])  # fmt: skip
def test_repeated_figures_are_reduced_to_one_value(output, metrics):
    assert read(output) == metrics


@pytest.mark.parametrize("output, names", [
    pytest.param("=== SQLite results (2026-01-05) ===\nlatency: 1 ms\n=== Redis ===\nlatency: 2 ms",
                 ["SQLite latency", "Redis latency"], id="banners"),
    pytest.param("Latency (ms):\n  avg: 1\n  p99: 2\nRate: 3/s", ["Latency avg", "Latency p99", "Rate"], id="an indented block"),
    pytest.param("├── web\n│   └── build: 4 s\n└── api\n    └── build: 9 s", ["web build", "api build"], id="a tree"),
    pytest.param("cold\nload: 9 ms\n\nwarm\nload: 1 ms", ["cold load", "warm load"], id="bare headings"),
    pytest.param("Configuration:\n  duration: 10 s\n\nload: 1 ms", ["load"], id="a block of settings"),
])  # fmt: skip
def test_a_section_heading_prefixes_the_names_below_it(output, names):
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
