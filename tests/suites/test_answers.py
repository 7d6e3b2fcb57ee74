import json
from pathlib import Path

import pytest

from agmo_bench.errors import NoteError
from agmo_bench.suites.checks import answers
from agmo_bench.suites.fields.field import parse_field

LETTERS = {"answer": "A", "of": ["A", "B", "C"]}
SPAM = {"answer": "spam", "of": ["spam", "not spam"]}


def check(kind, settings):
    return kind(parse_field(json.dumps(settings), Path("case.md")))


@pytest.mark.parametrize("kind, settings, right, wrong", [
    pytest.param(answers.equals, 4, ["4", " 4\n"], ["14", "4 or 5", "4.0", ""], id="equals a number"),
    pytest.param(answers.equals, ["café", "Lima"], ["cafe\u0301", "Lima"], ["lima", "café Lima"], id="equals one of several"),
    pytest.param(answers.equals, {"text": "Lima", "ignore_case": True}, ["LIMA"], ["Lima?"], id="equals in any case"),
    pytest.param(answers.contains_any, ["cat", 4, "C++", "東京"], ["A cat.", "It is 4.", "C++20", "東京です"],
                 ["category", "14", "4.5", "-4", "Cat"], id="contains any whole word"),
    pytest.param(
        answers.number,
        1200,
        ["1200", "It costs $1,200.00.", "600 + 600\n**Answer:** 1200", r"2 × 600 = \boxed{1200}", "1.2e3"],
        ["-1200", "12000", "1199 1200 1201", "It is not 1200", "Answer: 1200\nAnswer: 7", "1200 less 1, so the answer is 1199", "x1200", ""],
        id="a number in prose",
    ),
    pytest.param(answers.number, "9 + 9 = 18\n#### 18", ["18"], ["9"], id="a number from a worked solution"),
    pytest.param(answers.number, {"value": 0.75, "within": 0.01}, ["0.76", ".74", "3/4", "0,75"],
                 ["0.761", "3/0", "0.75.1", "0.75-0.9"], id="a number within an amount"),
    pytest.param(answers.number, {"value": -200, "within": "5%"}, ["−190", "-$210"], ["200", "-211"],
                 id="a number within a percentage"),
    pytest.param(answers.choice, LETTERS, ["A", "(a)", "A) Paris", "A is right", "Not B or C. The answer is A."],
                 ["B", "A, B, C", "A or B", "A good question", "It isn't A", "Answer: A or B", "About that", ""],
                 id="a choice of letters"),
    pytest.param(answers.choice, SPAM, ["Spam!", "This is spam, plain spam"], ["not spam", "spam or not spam", "spammy"],
                 id="a choice inside another"),
    pytest.param(answers.choice, SPAM | {"answer": "Not Spam"}, ["It is not spam."], ["spam"], id="a choice that holds another"),
])  # fmt: skip
def test_only_the_right_answer_passes(kind, settings, right, wrong):
    objection = check(kind, settings)
    assert [answer for answer in (*right, *wrong) if objection(answer) is None] == right


@pytest.mark.parametrize("kind, settings, words", [
    pytest.param(answers.equals, [], "lists no text", id="an empty list"),
    pytest.param(answers.equals, {"answer": None}, "in quotes", id="a null answer"),
    pytest.param(answers.number, "1 or 2", "one number", id="two numbers"),
    pytest.param(answers.choice, "A", "all choices", id="no choices"),
    pytest.param(answers.choice, LETTERS | {"answer": "D"}, "not among the choices", id="an answer that is no choice"),
])  # fmt: skip
def test_a_check_that_could_not_work_is_refused(kind, settings, words):
    with pytest.raises(NoteError, match=words):
        check(kind, settings)
