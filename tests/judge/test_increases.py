"""What is made of profiles, without running a profiler."""

import random
from xml.etree import ElementTree

import pytest

from agmo_bench.extract.source_functions import SourceFile
from agmo_bench.judge.increases import find_increases
from agmo_bench.judge.profiles import Function
from agmo_bench.measure.profilers import guess_profiler
from agmo_bench.measure.profilers.callgrind import parse_stacks
from agmo_bench.measure.profilers.symbols import plain_name
from agmo_bench.report.flame import flame_graph

MAIN, SORT = Function("main", "shop.py", True), Function("sorted", "builtins")
OURS = [Function(f"f{index}", "shop.py", True) for index in range(12)]


def profiles(chance, factors, drift=0.2, rounds=6):
    """Each is slower or faster as a whole, as on a busy machine."""
    speeds = [chance.lognormvariate(0, drift) for _ in range(rounds)]
    return [
        {
            (MAIN, one): speed * factors.get(at, 1) * chance.gauss(1, 0.04) / (at + 1)
            for at, one in enumerate(OURS)
        }
        for speed in speeds
    ]


def blamed(seed, factors, changed=(), unit="seconds", **machine):
    chance = random.Random(seed)
    sides = profiles(chance, {}, **machine), profiles(chance, factors, **machine)
    return [
        OURS.index(increase.function)
        for increase in find_increases(*sides, 0.001, changed, unit).functions
    ]


def test_machine_drift_alone_blames_no_function():
    assert sum(bool(blamed(seed, {})) for seed in range(300)) <= 3


def test_a_small_function_is_found_through_the_drift():
    assert sum(blamed(seed, {4: 1.6}, rounds=10) == [4] for seed in range(100)) >= 90


def test_a_function_that_is_most_of_the_time_is_not_taken_for_drift():
    assert blamed(1, dict.fromkeys(range(12), 2), drift=0.03)[:3] == [0, 1, 2]
    assert blamed(1, {0: 9}, drift=0.03) == [0]


def test_a_faster_function_does_not_make_the_others_slower():
    assert not any(blamed(seed, dict.fromkeys(range(4), 0.4), drift=0.05) for seed in range(50))


def test_fewer_iterations_of_slower_code_show_in_the_shares():
    assert blamed(1, {**dict.fromkeys(range(12), 0.5), 1: 2}, unit="share", drift=0.02) == [1]


def test_an_unchanged_function_names_its_library_and_the_changed_caller():
    sides = ([{(MAIN, OURS[0], SORT): seconds, (MAIN,): 1.0}] * 3 for seconds in (1.0, 3.0))
    (increase,) = find_increases(*sides, 1e-9, {MAIN}).functions
    assert (increase.function, increase.callee, increase.caller) == (OURS[0], SORT, MAIN)


def test_a_huge_profile_makes_a_small_graph():
    chance = random.Random(1)
    functions = [Function("<&>" * 60 + str(index), "shop.py", True) for index in range(300)]
    stacks = {(*functions[at % 300 :][:90], chance.choice(functions)): 1.0 for at in range(5000)}
    graph = flame_graph(find_increases([stacks], [stacks], 0.01, ()))
    assert len(graph.encode()) < 500_000 and len(ElementTree.fromstring(graph)) > 500


@pytest.mark.parametrize("suffix, source, line, name, wanted", [
    pytest.param(".py", "class A:\n    @cache\n    def f(self):\n        return (\nx for x in y)\n", 5, "<genexpr>",
                 ("A.f", 2, 5), id="a Python generator in a decorated method"),
    pytest.param(".py", "class A:\n    def f(self): pass\nclass B:\n    def f(self): pass\n", 4, "B.f", ("B.f", 4, 4),
                 id="Python methods of one name"),
    pytest.param(".c", "static int\nf(int n)\n{\n#if X\n    return f(n - 1);\n#endif\n}\nint g;\n", 5, "f", ("f", 2, 7),
                 id="C with its type on the line above"),
    pytest.param(".c", "int f(int n)\n{\n    return 1;\n}\n", 2, "f", ("f", 1, 4), id="C with its brace on the next line"),
    pytest.param(".c", "int f(int n) {\n    return 1;\n}\nint g() {}\n", 3, "f", ("f", 1, 3),
                 id="C with its brace on the same line"),
    pytest.param(".rs", "impl A {\n    fn f<T>(\n        x: T,\n    ) -> T {\n        x\n    }\n}\n", 5, "a::A::f::{{closure}}",
                 ("a::A::f", 2, 6), id="a Rust closure"),
    pytest.param(".go", "func (p *parser[T]) Parse() {\n\tgo func() {\n\t}()\n}\n", 2, "<inlined>", ("parser.Parse", 1, 4),
                 id="a Go generic method"),
    pytest.param(".js", "class A {\n  f (x) {\n    if (x) {\n      x.map(y => y)\n    }\n  }\n}\n", 4, "", ("A.f", 2, 6),
                 id="a JavaScript method"),
])  # fmt: skip
def test_a_line_belongs_to_its_function(suffix, source, line, name, wanted):
    found = SourceFile(source, suffix).function_at(line, name)
    assert (found.name, found.lines.start + 1, found.lines.stop) == wanted


@pytest.mark.parametrize(
    "symbol, name",
    [
        ("example.com/a/parser.(*parser).Parse", "parser.(*parser).Parse"),
        ("shop::tax::h0123456789abcdef", "shop::tax"),
        ("Shop::tax(int, void (*)(int)) const [clone .cold]", "Shop::tax"),
        ("tax.constprop.0", "tax"),
    ],
)
def test_a_symbol_keeps_its_name_between_builds(symbol, name):
    assert plain_name(symbol) == name


@pytest.mark.parametrize(
    "command, profiler",
    [
        (".venv/bin/pytest -k speed", "py-spy"),
        ("cd web && npm run bench", "node"),
        ("./bench.sh", "node"),
        ("./program page.js", "perf"),
        ("cargo bench", "perf"),
        ("make bench", "py-spy"),
    ],
)
def test_the_profiler_is_chosen_from_the_command(tmp_path, command, profiler):
    (tmp_path / "bench.sh").write_text("#!/bin/sh\n# once python\nnode index\n")
    (tmp_path / "program").write_bytes(b"\x7fELF")
    (tmp_path / "pyproject.toml").touch()
    assert guess_profiler(command, tmp_path).name == profiler


def test_callgrind_counts_a_functions_own_lines_and_passes_over_damaged_ones():
    lines = [
        "fl=shop.c",
        "fn=tax'main",
        "3 100",
        "calls=1 9",
        "4 5000",
        "5 7<",
        "9\0 2",
        "6 " + "9" * 400,
        "7 20",
    ]
    ((stack, seconds),) = parse_stacks(lines).items()
    assert ([frame.name for frame in stack], round(seconds * 1e9)) == (["main", "tax"], 120)


def test_python_that_cannot_be_parsed_keeps_the_profilers_name():
    assert SourceFile("x = " + "-" * 9000 + "1", ".py").function_at(1, "tax") == ("tax", range(0))
