"""explain --memory, with each real profiler."""

import pytest
from support import needs

PYTHON = """def steady(): return bytearray(20_000_000)
def cache(): return [bytes(1000 + n) for n in range(2000 * TIMES)]
kept = steady(), cache()
"""
NODE = """function steady() { return new Array(500000).fill(1) }
function cache() { const all = []; for (let n = 0; n < 500 * TIMES; n++) all.push(new Array(1000).fill(n)); return all }
"""
C = """#include <stdlib.h>
void *kept;
void steady(void) { kept = malloc(20000000); }
void cache(void) { for (int n = 0; n < 100 * TIMES; n++) kept = malloc(50000); }
int main(void) { steady(); cache(); }
"""
GO = """package shop

import "testing"

var last []byte

func cache() {
\tlast = make([]byte, 1000*TIMES)
}

func BenchmarkCache(b *testing.B) {
\tfor i := 0; i < b.N; i++ {
\t\tcache()
\t}
}
"""


def grown(shop, file, source):
    module = {"go.mod": "module shop\n"} if file.endswith(".go") else {}
    good = shop.commit(**{file: source.replace("TIMES", "1")}, **module)
    shop.write(file, source.replace("TIMES", "4"))
    return good


@pytest.mark.parametrize(
    "file, source, arguments",
    [
        pytest.param("shop.py", PYTHON, ["python3 -um shop"], id="memray"),
        pytest.param(
            "shop.js",
            NODE + "globalThis.kept = [steady(), cache()]\n",
            ["node shop.js"],
            id="node holds",
            marks=needs("node"),
        ),
        pytest.param(
            "shop.js",
            NODE + "globalThis.kept = steady(); cache()\n",
            ["node shop.js"],
            id="node allocates",
            marks=needs("node"),
        ),
        pytest.param(
            "shop.c",
            C,
            ["./shop", "--setup", "cc -g -o shop shop.c"],
            id="massif",
            marks=needs("valgrind"),
        ),
        pytest.param(
            "shop_test.go", GO, ["go test -bench . -benchtime 20000x"], id="go", marks=needs("go")
        ),
    ],
)
def test_the_function_that_takes_more_memory_is_the_one_named(shop, file, source, arguments):
    good = grown(shop, file, source)
    report = shop.json("explain", *arguments, "--good", good, "--memory")
    (function,) = [one for one in report["functions"] if one["file"] == file]
    assert function["name"] == "cache" and function["after_bytes"] > 3 * function["before_bytes"]
    assert shop.git("status", "--short", "--", ":!shop", ":!*.pyc") == f"M {file}"


def test_memory_is_profiled_unasked_where_memory_regressed(shop):
    source = PYTHON + "print('heap:', sum(map(len, kept[1])), 'bytes')\n"
    shop.commit(**{"shop.py": source.replace("TIMES", "1")})
    shop("run", "python3 shop.py")
    shop.promote()
    shop.write("shop.py", source.replace("TIMES", "4"))
    assert shop("run", "python3 shop.py").returncode == 3
    report = shop.json("explain", "python3 shop.py")
    assert (report["profiler"], report["functions"][0]["name"]) == ("memray", "cache")
    assert "Where the memory went" in shop.runs()[-1].read_text()


def test_a_python_without_memray_is_told_how_to_get_it(shop):
    good = grown(shop, "shop.py", PYTHON)
    shop.write(shop.root / "broken/memray.py", "raise ImportError")
    shop.env["PYTHONPATH"] = str(shop.root / "broken")
    done = shop("explain", "python3 shop.py", "--good", good, "--memory")
    assert done.returncode == 1 and "-m pip install memray" in done.stderr
