"""explain, with the real profilers."""

import json
import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import needs

from agmo_bench.commands.explain.rounds import wall_times_if_waiting
from agmo_bench.judge.increases import has_risen
from agmo_bench.judge.profiles import Profile

PRICES = """import decimal

class Cart:
    def total(self):
        for n in range(4_000_000):
            n * n

class Tax:
    def total(self):
        return [decimal.getcontext() and fractions.Fraction(n, 7) for n in range(15_000 * TIMES)]
import fractions
"""
BENCH = "import prices, time\nprices.Cart().total()\nprices.Tax().total()\n"
NODE = """function parse() { let s = 0; for (let n = 0; n < 4e7; n++) s += Math.sqrt(n); return s }
function tax() {
  return [1].map(() => { let s = 0; for (let n = 0; n < 5e6 * TIMES; n++) s += Math.sqrt(n); return s })
}
parse(); tax()
"""
C = """#include <string.h>
volatile long sink;
static char text[100000];
__attribute__((noinline)) void parse(void)
{
    for (long n = 0; n < WORK * 3000L; n++) sink += n;
}
__attribute__((noinline)) void tax(void)
{
    for (long n = 0; n < WORK / 100 * TIMES; n++) { memset(text, n, sizeof text - sink % 2); sink += text[n % 9]; }
    for (long n = 0; n < WORK * 200L * TIMES; n++) sink += n;
}
int main(void) { parse(); tax(); return 0; }
"""
GO = """package shop

import "testing"

var sink int

func spin(count int) {
	for n := 0; n < count; n++ {
		sink += n % 7
	}
}

type cart struct{}

func (c *cart) tax() {
	for n := 0; n < 1000*TIMES; n++ {
		sink += n % 7
	}
}

func BenchmarkCart(b *testing.B) {
	for n := 0; n < b.N; n++ {
		spin(8000)
		(&cart{}).tax()
	}
}
"""


def test_one_wild_round_does_not_hide_a_rise_in_every_round():
    before = [0.02] * 14
    assert has_risen(before, [0.3] * 13 + [90.0])
    assert not has_risen(before, [0.02] * 13 + [90.0])


def slowed(shop, file, source, **others):
    """The good commit. The one after it does twelve times the work in one function."""
    good = shop.commit(**{file: source.replace("TIMES", "1")}, **others)
    shop.commit_on(2, "Round <b>every</b> price", **{file: source.replace("TIMES", "12")})
    return good


def first(report):
    assert report["exit"] == 0 and report["functions"], report
    top = report["functions"][0]
    return top["name"], top["file"], top["changed"]


def test_run_explain_names_the_function_and_includes_its_library_calls(shop):
    shop.commit(
        **{"prices.py": PRICES.replace("TIMES", "1"), "bench.py": BENCH, "took": "took: 1 s"}
    )
    command = "sleep 0.3; cat took; python bench.py"
    shop("run", command, "--no-confirm")
    shop.promote()
    shop.git("mv", "prices.py", "cost.py")
    slower = "# moved down\n\n" + PRICES.replace("TIMES", "20")
    bad = shop.commit_on(
        2,
        "Round",
        **{"cost.py": slower, "bench.py": BENCH.replace("prices", "cost"), "took": "took: 2 s"},
    )
    report = shop.json("run", command, "--no-confirm", "--explain", "--markdown", "report.md")
    explanation = report["explanation"]
    assert report["exit"] == 3 and explanation["profiler"] == "py-spy"
    assert first(explanation | {"exit": 0}) == ("Tax.total", "cost.py", True)
    assert "__new__" in explanation["functions"][0]["callee"]
    note = Path(explanation["note"])
    assert re.search(
        rf"Tax.total in cost.py: .* of the slowdown, mostly in .*, changed in {bad[:7]}",
        note.read_text(),
    )
    assert "+        return [decimal" in note.read_text()
    assert "| `Tax.total → " in (shop.cwd / "report.md").read_text()
    shop.edit(shop.baseline, "| 1 s |", "| 1.1 s |")
    shop("watch", "--once")
    run = Path(report["note"]).read_text()
    assert (
        f"[[./_comparisons/{note.stem}|" in run and "agmo-bench explain" in run and "81.8%" in run
    )


@needs("npm")
def test_node_under_npm_after_a_bisection(shop):
    package = json.dumps({"scripts": {"bench": "node shop.js"}})
    shop.env["npm_config_update_notifier"] = "false"
    good = slowed(shop, "shop.js", NODE + "// took: TIMES s\n", **{"package.json": package})
    # The bisection reads a steady figure, and only the profiles pay for starting npm.
    command = 'if [ -n "$AGMO_PROFILES" ]; then npm run bench; fi; grep -o "took.*" shop.js'
    report = shop.json("bisect", command, "--good", good, "--explain", "--profiler", "node")
    assert report["commit"] == shop.git("rev-parse", "HEAD")
    assert first(report["explanation"] | {"exit": 0}) == ("tax", "shop.js", True)


@needs("perf")
def test_optimised_c_under_perf(shop):
    good = slowed(shop, "shop.c", C)
    report = shop.json(
        "explain", "./shop", "--good", good, "--setup", "cc -g -O2 -DWORK=60000 -o shop shop.c"
    )
    assert (first(report), report["profiler"]) == (("tax", "shop.c", True), "perf")
    assert "Round \\<b\\>every\\</b\\> price" in Path(report["note"]).read_text()


@needs("valgrind")
def test_callgrind_stands_in_where_perf_is_not_permitted(shop):
    good = slowed(shop, "shop.c", C)
    shop.write("../bin/perf", "#!/bin/sh\nexit 255\n").chmod(0o755)
    shop.env["PATH"] = f"{shop.root / 'bin'}:{shop.env['PATH']}"
    options = ("./shop", "--good", good, "--setup", "cc -g -O1 -DWORK=500 -o shop shop.c")
    report = shop.json("explain", *options)
    assert (first(report), report["profiler"]) == (("tax", "shop.c", True), "callgrind")
    assert len(report["functions"]) == 1
    refused = shop.json("explain", *options, "--profiler", "perf")
    assert refused["exit"] == 1 and "perf_event_paranoid" in refused["error"]


@needs("go")
@needs("perf")
def test_a_go_benchmark_is_compared_by_the_time_of_one_iteration(shop):
    other = GO.replace(
        "BenchmarkCart", "BenchmarkIdle(b *testing.B) { spin(b.N) }\n\nfunc BenchmarkCart"
    )
    good = slowed(shop, "shop_test.go", other, **{"go.mod": "module shop\n\ngo 1.19\n"})
    shop.write(shop.home / ".config/go/env", "GOFLAGS=-tags=fast\n")
    shop.write("shop_test.go", "//go:build fast\n\n" + other.replace("TIMES", "12"))
    report = shop.json("explain", "go test -bench=. -benchtime=300ms", "--good", good)
    assert first(report) == ("cart.tax", "shop_test.go", True)
    assert (report["benchmark"], report["per_iteration"]) == ("BenchmarkCart", True)
    assert report["functions"][0]["after_s"] < 0.001


def test_a_function_that_is_all_of_its_benchmark_is_named_and_the_launcher_is_not(shop):
    tests = "import tax\ndef test_tax(benchmark): benchmark(tax.tax)\n"
    launcher = f"#!{sys.executable}\nimport pytest\nraise SystemExit(pytest.console_main())\n"
    files = {"test_tax.py": tests, ".gitignore": "tools\n"}
    good = slowed(shop, "tax.py", "def tax():\n    for n in range(1000 * TIMES): n * n\n", **files)
    shop.write("tools/pytest", launcher).chmod(0o755)
    command = "tools/pytest -q --benchmark-max-time=0.4"
    report = shop.json("explain", command, "--good", good, "--carry", "tools")
    assert first(report) == ("tax", "tax.py", True)
    assert "tools/pytest" not in [function["file"] for function in report["functions"]]


@needs("node")
def test_a_stopped_worker_is_seen_and_its_source_map_is_read(shop):
    source = """// A comment that the build drops.
function tax(): number {
  let s = 0
  for (let n = 0; n < 1e7 * TIMES; n++) s += Math.sqrt(n)
  return s
}
"""
    harness = """const { Worker, isMainThread, parentPort } = require("worker_threads")
if (isMainThread) { const worker = new Worker(__filename); worker.on("message", () => worker.terminate()) }
else {
  const code = require("fs").readFileSync("tax.ts", "utf8").replace(/.*\\n/, "").replace(": number", "")
  const map = btoa(JSON.stringify({ version: 3, sources: ["../tax.ts"], names: [], mappings: "AACA" }))
  const options = { filename: `${__dirname}/out/tax.js` }
  require("vm").runInThisContext(`${code}//# sourceMappingURL=data:application/json;base64,${map}`, options)
  parentPort.postMessage(tax()); setInterval(() => {}, 1000)
}
"""
    good = slowed(shop, "tax.ts", source, **{"bench.js": harness})
    assert first(shop.json("explain", "node bench.js", "--good", good)) == ("tax", "tax.ts", True)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, as under sudo")
def test_under_sudo_it_profiles_and_leaves_the_vault_to_its_owner(shop):
    good = slowed(shop, "tax.py", "def tax():\n    for n in range(500_000 * TIMES): n * n\ntax()\n")
    os.chown(shop.vault, 65534, 65534)
    shop.env |= {"SUDO_UID": "65534", "SUDO_GID": "65534"}
    assert first(shop.json("explain", "python tax.py", "--good", good))[0] == "tax"
    assert {path.stat().st_uid for path in shop.vault.rglob("*")} == {65534}


@pytest.mark.parametrize(
    "cpu, is_busy, waits",
    [(1, True, True), (1.5, False, True), (1.5, True, False)],
    ids=["no more work", "an idle machine", "more work on a busy machine"],
)
def test_waiting_for_a_busy_cpu_is_not_blamed_on_the_program(cpu, is_busy, waits):
    old = [Profile({}, 0.01, wall=1, cpu=1)] * 6
    new = [Profile({}, 0.01, wall=4, cpu=cpu)] * 6
    assert bool(wall_times_if_waiting(old, new, is_busy)) == waits


def test_a_slowdown_from_waiting_is_reported_as_waiting(shop):
    good = slowed(shop, "nap.py", "import time\ntime.sleep(0.1 * TIMES)\n")
    done = shop("explain", "python nap.py", "--good", good)
    assert "The program waits" in done.stdout


def test_a_failed_command_saves_nothing_and_an_unexplained_regression_stands(shop):
    shop.commit(**{"b.py": "print('took: 1 s')"})
    shop("run", "python b.py")
    shop.promote()
    shop.write(
        "b.py",
        "import os\nprint('took: 2 s')\nraise SystemExit(7 if 'AGMO_SIDE' in os.environ else 0)",
    )
    report = shop.json("explain", "python b.py")
    assert report["exit"] == 1 and "exit code 7" in report["error"]
    report = shop.json("run", "python b.py", "--explain")
    assert report["exit"] == 3 and any(
        "was not explained" in warning for warning in report["warnings"]
    )
    assert not (shop.folder / "_comparisons").exists()


@pytest.mark.parametrize("profiler", ["py-spy", pytest.param("perf", marks=needs("perf"))])
def test_a_command_that_fails_only_under_the_profiler_saves_nothing(shop, profiler):
    good = shop.commit()
    count = shop.root / "count"
    command = f"echo >> {count}; [ $(wc -l < {count}) -lt 3 ] || {{ echo broken; exit 7; }}"
    report = shop.json("explain", command, "--good", good, "--profiler", profiler)
    assert report["exit"] == 1 and "exit code 7" in report["error"] and "broken" in report["error"]
    assert not list(shop.vault.iterdir())


def test_folded_stacks_need_no_repository_and_their_names_stay_text(shop):
    name = "tax<script>&[[x]]|<% run %>"
    shop.write("a.txt", f"\ufeffmain;parse 900\r\nmain;{name}_[j] 200\r\n\r\n")
    shop.write("b.txt", f"main;parse 990\nmain;{name}_[i] 800\n".encode("utf-16"))
    report = shop.json("explain", "--folded", "a.txt", "b.txt")
    assert [(one["name"], one["before_s"], one["changed"]) for one in report["functions"]] == [
        (name, 2, None)
    ]
    (graph,) = shop.folder.glob("_attachments/*.svg")
    assert "tax<script>&[[x]]" in "".join(ElementTree.parse(graph).getroot().itertext())
    text = Path(report["note"]).read_text()
    assert "<script>" not in text and "[[x]]" not in text and "<%" not in text
    before, after = (
        next(shop.folder.glob(f"_attachments/*{side}.folded.txt")) for side in ("before", "after")
    )
    assert (
        shop.json("explain", "--folded", before, after, "--rate", 10**6)["functions"]
        == report["functions"]
    )


@pytest.mark.parametrize("text, message", [
    pytest.param("main;tax 3\n{}", "line 2", id="a malformed line"),
    pytest.param("", "no samples", id="empty"),
    pytest.param(None, "cannot be read", id="missing"),
])  # fmt: skip
def test_a_file_that_holds_no_stacks_is_named(shop, text, message):
    if text is not None:
        shop.write("a.txt", text)
    report = shop.json("explain", "--folded", "a.txt", "a.txt")
    assert report["exit"] == 1 and message in report["error"]
