import pytest

from agmo_bench.suites.fields.settings import Findings
from agmo_bench.suites.loading import read_suite
from agmo_bench.suites.loading.definitions import read_definition

HEAD = "---\nvariants:\n  plain: cat\n---\n"
CASE = "---\ncategory: x\npass_at: 72.5%\nchecks:\n  - output_contains: yes\n    weight: 1.5\n---\nSay 예.\n"


def linted(shop, head=HEAD, case=CASE):
    shop.write("s/suite.md", head)
    shop.write("s/cases/one.md", case)
    findings = Findings()
    return read_suite(shop.cwd / "s", findings), findings


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(CASE.replace("\n", "\r\n"), id="CRLF"),
        pytest.param(f"\ufeff{CASE}", id="a BOM"),
        pytest.param(CASE.encode("utf-16"), id="UTF-16"),
        pytest.param(f"\n{CASE}\n\n".replace("---\n", "--- \n"), id="stray blank lines and spaces"),
        pytest.param(
            CASE.replace("checks", "Checks")
            .replace("pass_at", "Pass-At")
            .replace("72.5%", "72,5 %"),
            id="capitals and a decimal comma",
        ),
        pytest.param(
            CASE.replace("yes", '"yes"')
            .replace("72.5%", "0.725")
            .replace("category", "tags: [mine]\nrubric:\ncategory"),
            id="quotes, a fraction and extra properties",
        ),
    ],
)
def test_a_case_as_people_save_it_is_the_same_case(shop, saved):
    [clean], [other] = (linted(shop, case=text)[0].cases for text in (CASE, saved))
    assert (other.tag, other.prompt, other.pass_at, other.checks[0].weight) == (
        clean.tag,
        "Say 예.\n",
        0.725,
        1.5,
    )


@pytest.mark.parametrize(
    ("settings", "line", "words"),
    [
        pytest.param(
            "checks:\n  - output_contain: a",
            3,
            "Did you mean output_contains?",
            id="a misspelt check",
        ),
        pytest.param(
            "check:\n  - output_contains: a", 2, "Did you mean checks?", id="a misspelt key"
        ),
        pytest.param(
            "checks:\n  - output_contains: a\n    output_lacks: b",
            3,
            "one check",
            id="two checks in one item",
        ),
        pytest.param("checks:\n  - output_contains: “a”", 3, "curly quotes", id="curly quotes"),
        pytest.param(
            "checks:\n  - output_contains: a\n    weight: heavy",
            4,
            "a number",
            id="a weight that is no number",
        ),
        pytest.param(
            "checks:\n  - output_matches: '('",
            3,
            "not a regular expression",
            id="an invalid pattern",
        ),
        pytest.param(
            'checks:\n  - output_matches: "\\bword"', 3, "backspace", id="a backspace in a pattern"
        ),
        pytest.param(
            'checks:\n  - output_matches: "\\d"', 3, "single quotes", id="an unknown escape"
        ),
        pytest.param(
            "checks:\n\t- output_contains: a", 3, "indent with spaces", id="a tab as indent"
        ),
        pytest.param(
            "checks:\n  - output_json: {type: objekt}", 3, "JSON schema", id="an invalid schema"
        ),
        pytest.param(
            "checks:\n  - file_exists: ../../etc",
            3,
            "inside the workspace",
            id="a path outside the workspace",
        ),
        pytest.param(
            "checks:\n  - file_unchanged: absent.py",
            3,
            "not among the case's files",
            id="a file that the case lacks",
        ),
        pytest.param(
            "checks:\n  - tool_before: Read", 3, "two tools", id="tool_before with one tool"
        ),
        pytest.param(
            "answer_key:\n  - {id: a}", 3, "Give it a pattern", id="a finding without a pattern"
        ),
        pytest.param(
            "answer_key:\n  - {id: a, pattern: a}\n  - {id: A, pattern: b}",
            4,
            "used twice",
            id="a repeated finding",
        ),
        pytest.param(
            "answer_key:\n  - {id: a, pattern: a, severity: huge}",
            3,
            "critical, high",
            id="an unknown severity",
        ),
        pytest.param("category: a\ncategory: b", 3, "given twice", id="a repeated key"),
        pytest.param("category: a", 1, "nothing can score", id="nothing to score by"),
        pytest.param("checks: &a [*a]", 2, "nested too deeply", id="a recursive alias"),
        pytest.param(
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            None,
            "fewer aliases",
            id="too many aliases",
        ),
    ],
)
def test_a_fault_in_a_case_is_named_with_its_line(shop, settings, line, words):
    suite, findings = linted(shop, case=f"---\n{settings}\n---\nA prompt.\n")
    assert suite is None and [(error.path.name, error.line) for error in findings.errors] == [
        ("one.md", line)
    ]
    assert words in findings.errors[0].problem


@pytest.mark.parametrize("case", [
    pytest.param(f"# A title\n\n{CASE}", id="below a title"),
    pytest.param(CASE.replace("---\nSay", "Say"), id="never closed"),
])  # fmt: skip
def test_settings_out_of_place_never_become_the_prompt(shop, case):
    assert (
        "must come first"
        in linted(shop, HEAD.replace("variants", "judge: cat\nvariants"), case)[1].errors[0].problem
    )


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("control: plane", "Did you mean plain?"),
        ("repeats: 0", "whole number"),
        ("name: a/b", "cannot be a folder"),
        ("targets: {ones: 90%}", "Did you mean one?"),
        ("targets: {x: '< 90%'}", "a percentage"),
        ("judge: {suite}/judge.sh", "single quotes"),
        ("criteria: {tone: 0}", "need weights"),
    ],
)
def test_a_fault_in_the_suite_is_named_with_its_line(shop, setting, words):
    [error] = linted(shop, HEAD.replace("cat\n", f"cat\n{setting}\n"))[1].errors
    assert (error.path.name, error.line) == ("suite.md", 4) and words in error.problem


def test_lint_names_every_fault_and_run_runs_nothing(shop):
    linted(
        shop,
        f"---\nrepeats: x\nowner: me\nvariants:\n  a: touch {shop.root}/ran\n  b: '{{suite}}/gone.sh'\n---\n",
        "No settings.",
    )
    shop.write("s/cases/ones/app.py", "")
    report = shop.json("suite", "lint", "s")
    assert (
        report["exit"],
        [fault["line"] for fault in report["faults"]],
        len(report["warnings"]),
    ) == (1, [1, 2], 3)
    assert (
        "suite.md, line 2" in shop("suite", "run", "s").stderr and not (shop.root / "ran").exists()
    )


@pytest.mark.parametrize(("text", "faults"), [
    pytest.param("---\nname: tidy\ndescription: Tidies\nallowed-tools: Read, Grep\ncolor: red\n---\nTidy up.", [], id="valid"),
    pytest.param("---\nname: Tidy Up\n---\n", ["no description", "lower-case", "no instructions"],
                 id="a bad name and nothing else"),
    pytest.param(f"---\nname: tidy\ndescription: {'x' * 1025}\n---\nTidy up.", ["1,025 characters"], id="a long description"),
    pytest.param("---\nname: tidy\ndescription: Use when: asked\n---\nTidy up.", ["not valid YAML"], id="invalid YAML"),
    pytest.param("Tidy up.", ["no name", "no description"], id="no frontmatter"),
])  # fmt: skip
def test_faults_in_a_definitions_metadata_are_named(shop, text, faults):
    findings = Findings()
    read_definition(shop.write("tidy/SKILL.md", text), findings)
    assert all(words in error.problem for words, error in zip(faults, findings.errors, strict=True))
    assert shop("suite", "lint", "tidy").returncode == bool(faults)
