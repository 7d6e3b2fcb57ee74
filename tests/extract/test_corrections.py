"""The options that correct a wrong guess: --pattern, --only, --skip, --format and --file."""

import pytest
from support import read, statuses

from agmo_bench.extract.guidance import Guidance

OUTPUT = "the tail was <12.5ms> today\nparse[a]: 1 ms\nrender: 2 ms\n"


def test_a_pattern_adds_a_metric_or_replaces_a_guess():
    assert read(OUTPUT, pattern=[r"p99=<(\S+)>", r"paint=render: (\d+) (\w+)"]) == {
        "p99": "12.5 ms ↓",
        "parse[a]": "1 ms ↓",
        "paint": "2 ms ↓",
    }


def test_only_skip_and_format_select_the_metrics():
    assert list(read(OUTPUT, only=["PARSE[a]*"])) == ["parse[a]"]
    assert list(read(OUTPUT, skip=["ren*", "tail*"])) == ["parse[a]"]
    assert list(read(OUTPUT + "BenchmarkA 1 5 ns/op", format="go")) == ["A time"]


@pytest.mark.parametrize("flags", [
    pytest.param(["--pattern", "nameless"], id="a pattern without a name"),
    pytest.param(["--pattern", "a=("], id="an invalid pattern"),
    pytest.param(["--format", "nonesuch"], id="an unknown format"),
])  # fmt: skip
def test_a_bad_correction_is_refused_before_the_command_runs(shop, flags):
    assert shop("run", "touch ran", *flags).returncode == 2
    assert not (shop.cwd / "ran").exists()


def test_a_pattern_that_finds_nothing_is_not_covered_up_by_timing(shop):
    report = shop.measure("hello", "--pattern", r"t=(\d+)")
    assert report["exit"] == 1 and "matched nothing" in report["warnings"][0]


def test_a_result_file_must_be_fresh(shop):
    write = "echo 'noise: 9 ms'; echo 't: 1 ms' > out.txt"
    assert "does not exist" in shop.json("run", "true", "--file", "out.txt")["error"]
    for _ in range(2):
        assert statuses(shop.json("run", write, "--file", "out.txt")) == {"t": "new"}
    assert "stale" in shop.json("run", "true", "--file", "out.txt")["error"]
    assert len(shop.runs()) == 2


def test_parse_accounts_for_every_number(shop):
    output = "2026-01-05 10:00:00 go\nthreads: 4\nsort 10: 1.5 ± 0.2 ms\n" + '{\n "p99_ms": 7\n}'
    shown = shop("parse", "--verbose", stdin=output).stdout
    assert shown.partition("    1  ")[2].splitlines()[:12] == [
        "2026-01-05 10:00:00 go",
        "       ^^^^^^^^^^^^^^^^^^^ incidental: a date or an id",
        "    2  threads: 4",
        "                ^ setting 'threads': a limit or a parameter",
        "    3  sort 10: 1.5 ± 0.2 ms",
        "            ^^ incidental: part of a name or of the text, or passed over by the line's reader",
        "                ^^^ metric 'sort 10': has a unit or a direction",
        "                      ^^^ spread: after ±",
        "    4  {",
        '    5   "p99_ms": 7',
        "                  ^ metric 'p99_ms': has a unit or a direction",
        "    6  }",
    ]


@pytest.mark.parametrize("name, other", [("a*b", "axb"), ("sort[ab]", "sorta"), ("ok?", "oks")])
def test_a_rows_name_is_not_taken_for_a_glob(name, other):
    guidance = Guidance().for_names([name])
    assert (guidance.wants(name), guidance.wants(other)) == (True, False)
