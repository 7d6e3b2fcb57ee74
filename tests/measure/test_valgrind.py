import pytest

from agmo_bench.errors import BenchError
from agmo_bench.measure.valgrind import under_valgrind
from agmo_bench.system.process import Command


@pytest.mark.parametrize(
    "tool, task", [("cachegrind", "Counting instructions"), ("massif", "Profiling the memory")]
)
def test_a_missing_valgrind_is_reported_with_what_it_was_needed_for(
    monkeypatch, tmp_path, tool, task
):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BenchError, match=f"^{task} .*needs valgrind"):
        under_valgrind(Command("true"), tool, (), tmp_path)
