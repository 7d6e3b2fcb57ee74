import json

import pytest
from support import read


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
    assert read(json.dumps(entries)) == {"timeout  (2026-01-05) v1.2": "1.5 KiB ↓", "n": "7 [1000 x] ?"}


def test_parse_shows_where_a_metric_came_from(shop):
    done = shop("parse", stdin="starting\np99: 12 ms\n")
    assert "line 2, read as lines: p99: 12 ms" in done.stdout and "lower is better: the unit is a time" in done.stdout
    assert shop("parse", stdin="nothing here").returncode == 1
    assert list(shop.vault.iterdir()) == []
