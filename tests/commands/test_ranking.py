"""Several sides: their order, their ties, and `ab` and `compare` on them."""

import random
from decimal import Decimal

import pytest

from agmo_bench.judge.ranking import MeasuredSide, RankingResult, rank
from agmo_bench.model import Baseline, Metric, Rule, Run
from agmo_bench.report.ranking import ranking_callout
from agmo_bench.units import median


def metric(name, samples, unit="ms", better="lower"):
    samples = tuple(Decimal(f"{sample:.4f}") for sample in samples)
    return Metric(name, median(samples), unit, better, samples)


def measured(label, *metrics):
    return MeasuredSide(label, Run(metrics).with_evidence(runs=len(metrics[0].samples)))


def ranked(*measured_sides, baseline=None, is_paired=True):
    return rank(measured_sides, baseline, Decimal(10), is_paired)


def ranks(ranking):
    return [(place.rank, round(place.relative, 2)) for place in ranking.standings]


def noisy(label, level, chance, rounds=10, noise=0.01):
    return measured(label, metric("t", [level * chance.gauss(1, noise) for _ in range(rounds)]))


def test_a_rate_and_a_time_count_alike():
    slow = measured("slow", metric("t", [40] * 5), metric("rate", [50] * 5, "MB/s", "higher"))
    fast = measured(
        "fast", metric("t", [0.01] * 5, "s"), metric("rate", [50] * 5, "MB/s", "higher")
    )
    ranking = ranked(slow, fast)
    assert ranks(ranking) == [(2, 2), (1, 1)]
    assert ranking_callout(RankingResult(ranking)).title == "fast is 2.0× faster than slow"


def test_a_steady_difference_under_the_threshold_parts_sides_that_ran_in_turn():
    chance = random.Random(1)
    sides = [noisy("a", 100, chance), noisy("b", 105, chance)]
    assert [place.rank for place in ranked(*sides).standings] == [1, 2]
    assert [place.rank for place in ranked(*sides, is_paired=False).standings] == [1, 1]


def test_equal_sides_are_seldom_parted():
    chance = random.Random(2)
    parted = 0
    for _ in range(100):
        ranking = ranked(*(noisy(label, 100, chance, noise=0.05) for label in "abc"))
        parted += any(place.rank > 1 for place in ranking.standings)
    assert parted <= 6


def test_a_side_that_stopped_early_is_compared_over_its_own_rounds():
    drifting = [100] * 5 + [300] * 15
    ranking = ranked(
        measured("a", metric("t", drifting)),
        measured("b", metric("t", drifting)),
        measured("c", metric("t", [200] * 5)),
    )
    assert ranks(ranking) == [(1, 1), (1, 1), (3, 2)]


def test_failures_never_win():
    broken = measured("broken", metric("t", [1] * 5), metric("errors", [90] * 5, ""))
    sound = measured("sound", metric("t", [9] * 5), metric("errors", [0] * 5, ""))
    ranking = ranked(broken, sound)
    assert [place.rank for place in ranking.standings] == [2, 1]
    assert "broken, which has failures" in ranking_callout(RankingResult(ranking)).title


def test_an_unknown_direction_is_ranked_only_once_a_person_has_set_it():
    sides = [measured(str(n), metric("score", [n] * 5, "", "unknown")) for n in (1, 3)]
    assert ranking_callout(RankingResult(ranked(*sides))).title == "Not ranked"
    baseline = Baseline((metric("score", [1], ""),), rules={"score": Rule("higher")})
    assert ranks(ranked(*sides, baseline=baseline)) == [(2, 3), (1, 1)]


def test_a_clearly_placed_side_stops_running(shop):
    swings = "echo >> {0}; echo t: $(( $(wc -l < {0}) % {1} * 40 + 70 )) ms"
    commands = swings.format("a", 2), swings.format("b", 3), "echo t: 900 ms"
    report = shop.json("ab", *commands, "--max-pairs", 15)
    runs = [side["run_count"] for side in report["sides"]]
    assert (report["exit"], report["status"], runs[:2]) == (0, "ranked", [15, 15])
    assert runs[2] < 10 and [side["rank"] for side in report["sides"]] == [1, 1, 3]


def test_two_sides_lead_with_the_ranking_and_keep_the_exit_code(shop):
    done = shop("ab", "echo t: {t} ms", "--each", "t=40,100")
    assert done.returncode == 3 and done.stdout.startswith("t=40 is 2.5× faster than t=100\n")
    assert "REGRESSION" not in done.stdout and "Baseline" not in done.stdout
    (note,) = (shop.folder / "_comparisons").iterdir()
    (chart,) = (shop.folder / "_attachments").iterdir()
    assert chart.name in note.read_text() and "2.5×" in chart.read_text()


def test_a_label_stays_text_and_holds_no_secret(shop):
    commands = [f"DB_PASSWORD=hunter22 echo t: {n} ms # [[x]] <b>|" for n in (1, 2, 3)]
    assert shop("ab", *commands).returncode == 0
    (note,) = (shop.folder / "_comparisons").iterdir()
    above_the_commands = note.read_text().partition("## Commands")[0]
    assert "[[x]]" not in above_the_commands and "<b>" not in above_the_commands
    assert all("hunter22" not in path.read_text() for path in shop.folder.glob("_*/*"))


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        (["ab", "true"], 2, "two sides or more"),
        (["ab", "true", "false", "--each", "n=1,2"], 2, "has no {n}"),
        (["ab", "echo a: 1 ms; echo d: 1 B", "echo b: 1 ms", "echo c: 1 ms"], 1, "in common"),
        (["compare", "a", "b", "--against", "c"], 2, "take no --against"),
    ],
    ids=["one side", "an unused parameter", "no shared metric", "against"],
)
def test_what_cannot_be_ranked_is_refused(shop, arguments, code, message):
    done = shop(*arguments)
    assert done.returncode == code and message in done.stderr


def test_saved_variants_are_ranked_run_again_and_restored(shop):
    work = 'echo "t: $(cat work) ms"'
    shop.commit(work="100")
    for remark, value in (("stream", "40"), ("join", "120")):
        shop.write("work", value)
        shop("run", work, "-m", remark)
    saved = shop.json("compare", "join", "stream")
    assert [(side["label"], side["relative"]) for side in saved["sides"]] == [
        ("join", 3),
        ("stream", 1),
    ]
    again = shop.json("ab", work, "--rev", "main", "--rev", "stream", "--rev", ".")
    assert [side["relative"] for side in again["sides"]] == [2.5, 1, 3]
    restore = shop("compare", "stream").stdout.partition("git restore")[2].split("\n")[0]
    shop.git("restore", *restore.split())
    assert (shop.cwd / "work").read_text() == "40"
