import json

import pytest
from support import suite

from agmo_bench.errors import BenchError
from agmo_bench.suites.loading import load_suite

EQUALS = {"prompt": "{question}", "checks": [{"output_equals": "{answer}"}]}
ROWS = [
    {"id": "a", "question": 'Say "é",\nplease; now', "answer": "4.50"},
    {"id": "b", "question": "{answer}", "answer": "7"},
]
CSV = 'id,question,answer\na,"Say ""é"",\nplease; now",4.50\nb,{answer},7\n'
SEMICOLONS = 'ID;Question;Answer;\na;"Say ""é"",\nplease; now";4.50;\n;;;\n\nb;{answer};7\n'


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def cases(shop, name, content, **template):
    shop.write(f"review/{name}", content)
    suite(shop, {}, variants={"echo": "cat"}, cases={"file": name} | EQUALS | template)
    return load_suite(shop.cwd / "review", print).cases


def passed(shop):
    return {
        name: test["passed"]
        for name, test in shop.json("suite", "run", "review")["variants"]["echo"]["tests"].items()
    }


@pytest.mark.parametrize("name, content", [
    pytest.param("q.csv", "\ufeff" + SEMICOLONS.replace("\n", "\r\n"), id="semicolons, a BOM and CRLF"),
    pytest.param("q.csv", f"sep=;\nQuestions, May;;\n{SEMICOLONS}", id="a sep line and a title"),
    pytest.param("q.txt", 'id\tquestion\tanswer\na\t"Say ""é"",\nplease; now"\t4.50\nb\t{answer}\t7'.encode("utf-16"),
                 id="tabs in UTF-16"),
    pytest.param("q.jsonl", "\n" + lines(ROWS).replace('"4.50"', "4.50"), id="JSON lines"),
    pytest.param("q.json", json.dumps(ROWS, indent=1), id="a JSON list"),
    pytest.param("q.json", json.dumps({"tags": ["x"], "examples": ROWS}), id="a list inside a JSON object"),
])  # fmt: skip
def test_every_form_gives_the_same_cases(shop, name, content):
    found = cases(shop, name, content)
    assert [(case.name, case.prompt) for case in found] == [
        (row["id"], f"{row['question']}\n") for row in ROWS
    ]
    assert [case.tag for case in found] == [case.tag for case in cases(shop, "clean.csv", CSV)]


@pytest.mark.parametrize("name, content, template, words", [
    pytest.param("q.csv", CSV.encode("cp1252"), {}, "line 2: not UTF-8", id="not UTF-8"),
    pytest.param("q.xlsx", b"PK\x03\x04", {}, "Save it as CSV", id="a workbook"),
    pytest.param("q.csv", "question,answer\nOne, two?,3\n", {}, "line 2: this row has more cells", id="too many cells"),
    pytest.param("q.csv", 'question,answer\n"One,3\nTwo,4\n', {}, "line 2: a quote is not closed", id="an unclosed quote"),
    pytest.param("q.csv", "question,answer,Answer\n1,2,3\n", {}, "two columns are called answer", id="a repeated column"),
    pytest.param("q.csv", "question,answer\n", {}, "no rows", id="no rows"),
    pytest.param("q.csv", "question,answer\n1,2\n3,\n", {}, "line 3 of q.csv, answer is empty", id="an empty answer"),
    pytest.param("q.csv", "question,answer\n,2\n", {}, "nothing for the prompt", id="an empty prompt"),
    pytest.param("q.csv", CSV + "A,again,1\n", {}, "both called A", id="a repeated id"),
    pytest.param("q.jsonl", lines(ROWS) + "{oops}\n", {}, "line 3: not valid JSON", id="invalid JSON"),
    pytest.param("q.jsonl", lines([*ROWS, {"question": "1"}]), {}, "line 3 of q.jsonl, the row has no answer",
                 id="a missing field"),
    pytest.param("q.csv", CSV, {"checks": [{"output_lacks": "{anwser}"}]}, "Did you mean answer", id="a misspelt column"),
    pytest.param("q.csv", CSV, {"prompt": "{{question}}"}, "two pairs of braces", id="doubled braces"),
    pytest.param("q.csv", CSV, {"prompt": "question"}, "names no column", id="a prompt without a column"),
    pytest.param("q.csv", CSV, {"checks": []}, "nothing can score", id="no checks"),
    pytest.param("q.csv", CSV, {"checks": [{"run": "python3 -c 'print(\"{answer}\")'"}]}, "inside a program",
                 id="a value in python -c"),
    pytest.param("q.csv", CSV, {"checks": [{"run": "test $(( {answer} + 1 )) = 5"}]}, "inside a program",
                 id="a value in shell arithmetic"),
    pytest.param("q.csv", CSV, {"checks": [{"run": "[[ $(cat) -eq {answer} ]]"}]}, "inside a program",
                 id="a value in a numeric test"),
    pytest.param("q.csv", CSV, {"checks": [{"run": "python3 <<END\nprint('{answer}')\nEND"}]}, "inside a program",
                 id="a value in a here-document"),
])  # fmt: skip
def test_a_fault_in_a_data_set_is_named(shop, name, content, template, words):
    with pytest.raises(BenchError, match=words):
        cases(shop, name, content, **template)


def test_a_sample_depends_on_neither_order_nor_other_rows(shop):
    def drawn(numbers, **settings):
        rows = lines({"question": f"Q{number}", "answer": number} for number in numbers)
        return {
            case.name: case.tag.version
            for case in cases(shop, "q.jsonl", rows, sample=20, **settings)
        }.items()

    first, new = drawn(range(200)), drawn(range(200, 220))
    assert len(first) == 20 and drawn(reversed(range(200))) == first != drawn(range(200), seed=2)
    assert drawn([*range(200, 220), *range(200)]) - new <= first


def test_a_changed_answer_makes_another_case(shop):
    check = {"checks": [{"run": "grep -F {answer}"}]}
    before, after = (
        cases(shop, "q.csv", CSV, **check),
        cases(shop, "q.csv", CSV.replace(",7", ",8"), **check),
    )
    assert [one.tag == other.tag for one, other in zip(before, after, strict=True)] == [True, False]


def test_a_rows_text_stays_text(shop):
    text = f'it\'s "$(touch {shop.root}/ran)" `echo x` \\ * {{suite}} {{answer}} (a.b'
    forms = (
        "{answer}",
        '"{answer}"',
        "'{answer}'",
        '"$(printf %s {answer})"',
        "\"$(printf %s '{answer}')\"",
    )
    checks = [{"run": f'test -d {{suite}} && test "$(cat)" = {form}'} for form in forms] + [
        {"output_matches": "^{answer}$"}
    ]
    rows = [
        {"id": "same", "question": text, "answer": text},
        {"id": "other", "question": "abc", "answer": "a.*"},
    ]
    cases(shop, "q.jsonl", lines(rows), checks=checks)
    tests = shop.json("suite", "run", "review")["variants"]["echo"]["tests"]
    assert (tests["same"]["score"], tests["other"]["score"], (shop.root / "ran").exists()) == (
        1,
        0,
        False,
    )


def test_a_row_may_have_lists_nested_values_a_category_and_files(shop):
    rows = [
        {"id": "set/1", "category": "pets", "q": {"text": "a cat"}, "names": ["puss", "cat"]},
        {"id": "set/2", "q": {"text": "a dog"}, "names": ["{q.text}", "hound"]},
    ]
    shop.write("review/cases/set-1/data.txt", "")
    found = cases(
        shop,
        "q.jsonl",
        lines(rows),
        prompt="{q.text} {{x}}",
        checks=[{"output_contains_any": "{names}"}],
    )
    assert [(case.prompt, case.tag.category, list(case.files)) for case in found] == [
        ("a cat {x}\n", "pets", ["data.txt"]),
        ("a dog {x}\n", None, []),
    ]
    assert passed(shop) == {"set-1": True, "set-2": False}


def test_the_evals_file_of_skill_creator_is_loaded_as_cases(shop):
    first = {
        "id": 1,
        "prompt": "Sum {it}.",
        "expected_output": "A total",
        "files": ["evals/files/a.csv"],
        "expectations": ["Says {42}"],
    }
    second = {
        "id": 2,
        "prompt": "Greet.",
        "expected_output": "",
        "files": [],
        "assertions": [{"text": "Is polite"}],
    }
    shop.write(
        "skill/evals/evals.json",
        json.dumps({"skill_name": "sums", "evals": [first, second]}, indent=2),
    )
    shop.write("skill/evals/files/a.csv", "42")
    settings = {"variants": {"echo": "cat"}, "cases": "../skill/evals/evals.json"}
    suite(shop, {}, **settings)
    assert "only a judge" in shop("suite", "lint", "review").stderr
    suite(shop, {}, **settings, judge="true")
    one, two = load_suite(shop.cwd / "review", print).cases
    assert (one.name, one.prompt, list(one.files)) == (
        "1",
        "Sum {it}.\n\nInput files: evals/files/a.csv\n",
        ["evals/files/a.csv"],
    )
    assert "A total" in one.rubric and "Says {42}" in one.rubric
    assert [item.description for item in (*one.key, *two.key)] == ["Says {42}", "Is polite"]


@pytest.mark.process
def test_a_locale_that_cannot_name_a_case_s_file_is_a_clear_error(shop):
    shop.write("s/q.csv", "id,prompt\nZoë,Say hello\n")
    cases = "{file: q.csv, checks: [output_contains: hello]}"
    shop.write("s/suite.md", f"---\nvariants: {{a: echo hello}}\ncases: {cases}\n---\n")
    shop.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = shop("suite", "run", "s")
    assert (done.returncode, "lacks 'ë'. Set PYTHONUTF8=1." in done.stderr) == (1, True)
