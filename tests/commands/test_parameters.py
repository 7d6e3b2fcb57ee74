"""--each, growth, and the mean of several changes."""

import subprocess
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import statuses

from agmo_bench.extract.guidance import Guidance
from agmo_bench.extract.parts import join_outputs
from agmo_bench.extract.pipeline import extract
from agmo_bench.judge.verdict import compare_runs
from agmo_bench.model import Metric, Run
from agmo_bench.report.summaries import summary_lines
from agmo_bench.shell import fill_placeholders


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text("a $`'\"\\(){};*#", min_size=1, max_size=8))
def test_a_value_stays_text_inside_any_quotes(value):
    command = fill_placeholders(
        """printf '%s\\n' {v} '{v}' "{v}" "$(printf %s {v})" {w}""", {"v": value}
    )
    printed = subprocess.check_output(["bash", "-c", command], text=True)
    assert printed.split("\n")[:-1] == [value] * 4 + ["{w}"]


def test_a_shell_variable_is_no_placeholder():
    assert fill_placeholders("echo ${n} {n}", {"n": "5"}) == "echo ${n} 5"


def test_each_part_of_an_output_is_read_by_itself():
    go = b"pkg: shop/codec\nBenchmarkSort-8   100   %d ns/op\nPASS\n"
    stdout = join_outputs({"n=1": go % 50, "n=2": go % 90})
    stderr = join_outputs({"n=1": b"", "n=2": b"load: 4 ms"})
    found = extract(stdout, stderr)
    assert {metric.name: metric.value for metric in found.metrics} == {
        "n=1 codec/Sort time": 50,
        "n=2 codec/Sort time": 90,
        "n=2 load": 4,
    }
    assert all(str(metric.value) in found.lines[metric.line - 1] for metric in found.metrics)
    for glob, count in (("load", 1), ("n=2 *", 2)):
        assert len(extract(stdout, stderr, guidance=Guidance(only=[glob])).metrics) == count


def lines_for(before, after, unit="ms"):
    def run(values):
        return Run(tuple(Metric(name, Decimal(values[name]), unit, "lower") for name in values))

    return summary_lines(compare_runs(run(after), run(before) if before else None).verdicts)


def test_growth_is_given_for_each_value_of_another_parameter():
    def grid(power):
        return {f"os={os} n={n} sort": n**power for os in "ab" for n in (10, 100, 1000)}

    assert lines_for(grid(1), grid(2))[:2] == [
        "os=a sort grows as n^2.0; it was n^1.0.",
        "os=b sort grows as n^2.0; it was n^1.0.",
    ]


@pytest.mark.parametrize(
    "values", [("3.11", "3.12", "3.13"), ("10", "100"), ("a", "b", "c")], ids=str
)
def test_versions_words_and_two_sizes_show_no_growth(values):
    assert lines_for({}, {f"v={value} t": 5 + n for n, value in enumerate(values)}) == []


def test_the_mean_change_is_geometric_and_decides_nothing():
    assert lines_for({"a": 10, "b": 10}, {"a": 20, "b": 5}) == [
        "The geometric mean of the changes is 0.0% for 2 timings."
    ]


def test_a_declared_matrix_is_judged_by_pairs_and_its_rows_follow_their_numbers(shop):
    settings = 'command = "sh bench.sh {n}"\neach = "n=10,100,1000"\n'
    shop.commit(**{"agmo-bench.toml": settings, "bench.sh": "echo sort: $(( $1 * 10 )) ms"})
    shop("run")
    shop.promote()
    shop.edit(shop.baseline, "| n=1000 sort |", "| largest |")
    shop.commit(**{"bench.sh": "echo sort: $(( $1 * $1 )) ms"})
    for arguments in ((), ("--paired",)):
        report = shop.json("run", *arguments)
        assert statuses(report) == {
            "n=10 sort": "ok",
            "n=100 sort": "regression",
            "largest": "regression",
        }


def test_each_value_is_timed_and_set_up_by_itself(shop):
    arguments = ("cat made-{n} >/dev/null", "--each", "n=a,b", "--setup", "echo >> made-{n}")
    shop("run", *arguments, "--no-confirm")
    shop.promote()
    report = shop.json("run", *arguments, "--no-confirm")
    assert {"n=a wall time", "n=b peak memory"} < statuses(report).keys()
    assert not {"new", "missing"} & set(statuses(report).values())
    assert (shop.cwd / "made-b").read_text() == "\n\n" and report["warnings"] == []


def test_a_value_that_fails_is_named_and_nothing_is_saved(shop):
    done = shop("run", "test {n} = 1", "--each", "n=1,2")
    assert (done.returncode, shop.runs()) == (1, []) and "with n=2 failed" in done.stderr


@pytest.mark.parametrize("typed", ["n", "n=", "n=1,,2", "1n=2", "n=1,1"])
def test_a_malformed_parameter_is_wrong_usage(shop, typed):
    assert shop("run", "echo {n}", "--each", typed).returncode == 2


def test_a_typed_command_takes_only_the_declared_parameters_that_it_uses(shop):
    shop.write("agmo-bench.toml", 'each = ["n=1,2", "os=a,b"]\n')
    assert list(statuses(shop.json("run", "echo t: {n} ms"))) == ["n=1 t", "n=2 t"]
    assert len(shop.json("ab", "echo t: 1 ms", "echo t: 2 ms")["sides"]) == 2
