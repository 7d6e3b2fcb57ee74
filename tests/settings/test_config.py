import json
import tomllib

import pytest
from support import statuses

from agmo_bench.cli.run import run
from agmo_bench.settings.options import FILE_KEYS

CONFIG = """project = "store"
vault = "../vault"
threshold = "50%"

[benchmarks.api]
command = "cat api.txt"
skip = "noise"

[benchmarks.cli]
command = "cat cli.txt"
threshold = 5
"""


def test_declared_benchmarks_run_from_the_files_folder_and_flags_win(shop):
    del shop.env["AGMO_VAULT_ROOT"]
    shop.commit(
        **{
            "agmo-bench.toml": "\ufeff" + CONFIG.replace("\n", "\r\n"),
            "api.txt": "t: 10 ms\nnoise: 1 ms",
            "cli.txt": "t: 10 ms",
        }
    )
    top = shop.cwd
    shop.cwd = shop.write("deep/file", "").parent
    assert shop.json("run", "--all")["status"] == "no-baseline"
    for name in ("api", "cli"):
        shop.promote("--name", name)
        (top / f"{name}.txt").write_text("t: 12 ms")
    report = shop.json("run", "--all")
    assert (report["exit"], [statuses(run) for run in report["runs"]]) == (
        3,
        [{"t": "ok"}, {"t": "regression"}],
    )
    assert (shop.vault / "store/benchmarks/cli/baseline.md").exists()
    assert shop("run", "--name", "cli", "--threshold", 30).returncode == 0
    (top / "api.txt").unlink()
    report = shop.json("run", "--all")
    assert (report["exit"], report["status"], [run["status"] for run in report["runs"]]) == (
        1,
        "error",
        ["error", "regression"],
    )


@pytest.mark.parametrize("text, words", [
    pytest.param("[benchmarks.a]\ntreshold = 5", "unknown key treshold in [benchmarks.a]. Did you mean threshold?",
                 id="a misspelt key"),
    pytest.param('Project = "x"', "Did you mean project?", id="a key in capitals"),
    pytest.param("[benchmark.a]", "Did you mean benchmarks?", id="a misspelt table"),
    pytest.param('runs = "five"', "runs is 'five': it must be a whole number", id="text for a number"),
    pytest.param("runs = 0", "not in the range", id="a number out of range"),
    pytest.param('shared = "yes"', "true or false", id="text for a flag"),
    pytest.param("threshold = true", "must be a number", id="a flag for a number"),
    pytest.param("threshold = 2,5", "line 1", id="a decimal comma"),
    pytest.param("vault = 3", "text in quotes", id="a number for text"),
    pytest.param('[benchmarks]\na = "x"', "must be a table", id="a benchmark that is no table"),
    pytest.param("[benchmarks.a]", "has no command", id="no command"),
    pytest.param('[benchmarks.a]\nvault = "x"', "at the top", id="a top-level key in a benchmark"),
    pytest.param("", "No benchmark is declared", id="an empty file"),
    pytest.param("runs = " + "1" * 5000, "not valid TOML", id="a number of 5000 digits"),
])  # fmt: skip
def test_a_fault_in_the_file_is_named(shop, text, words):
    shop.write("agmo-bench.toml", text)
    done = shop("run", "--all")
    assert done.returncode == 1 and "agmo-bench.toml" in done.stderr and words in done.stderr


def test_init_offers_obsidians_vaults_and_never_overwrites(shop):
    (shop.home / "노트").mkdir()
    known = {"a": {"path": str(shop.root / "gone")}, "b": {"path": str(shop.home / "노트")}}
    shop.write(shop.home / ".config/obsidian/obsidian.json", json.dumps({"vaults": known}))
    assert shop.on_terminal("init", typed="1\n")[0] == 0
    assert tomllib.loads((shop.cwd / "agmo-bench.toml").read_text()) == {
        "project": "shop",
        "vault": "~/노트",
    }
    assert shop.measure("t: 1 ms")["note"].startswith(str(shop.home / "노트"))
    assert shop("init").returncode == 1


def test_a_command_in_the_file_runs_under_an_ascii_locale(shop):
    shop.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shop.write("agmo-bench.toml", '[benchmarks.api]\ncommand = "echo 지연: 5 ms"\n')
    assert [metric["name"] for metric in shop.json("run", "--name", "api")["metrics"]] == ["지연"]


def test_the_help_of_run_opens_with_the_common_options(shop):
    common, rest = shop("run", "--help").stdout.split("Common options:\n")[1].split("\n\n", 1)
    assert "--threshold" in common and "--help" in common and rest.startswith("The verdict:")


def test_the_file_takes_every_option_of_run():
    flags = {option.name for option in run.params} - {
        "vault",
        "project",
        "name",
        "run_all",
        "as_json",
    }
    assert flags == set(FILE_KEYS)
