"""Runs the tests in the answer on stdin. Exits 0 if they pass on split_bill, and fail on it with the bug named.

Usage: try_tests.py [BUG]. It stands in for the two parts of pytest that the prompt allows, so pytest need not be there.
"""

import ast
import re
import sys
import textwrap
import unittest
from contextlib import contextmanager
from types import SimpleNamespace

RIGHT = """
def split_bill(cents, people):
    if people < 1 or cents < 0:
        raise ValueError("nothing to split")
    share, extra = divmod(cents, people)
    return [share + (index < extra) for index in range(people)]
"""
BUGS = {
    "remainder": ("share + (index < extra)", "share"),
    "no-people": ("people < 1", "people < 0"),
    "negative-total": (" or cents < 0", ""),
    "order": ("index < extra", "index >= people - extra"),
    "zero-total": ("cents < 0", "cents <= 0"),
}


@contextmanager
def raises(kind, match=""):
    caught = SimpleNamespace()
    try:
        yield caught
    except kind as error:
        caught.value, caught.type = error, type(error)
        assert re.search(match, str(error))
    else:
        raise AssertionError("nothing was raised")


def parametrize(names, rows, **_):
    names = re.findall(r"\w+", names) if isinstance(names, str) else names
    given = [dict(zip(names, row if len(names) > 1 else [row], strict=True)) for row in rows]

    def decorate(test):
        test.rows = [earlier | row for earlier in getattr(test, "rows", [{}]) for row in given]
        return test

    return decorate


def param(*values, **_):
    return values if len(values) > 1 else values[0]


def code_in(answer):
    """Without its own import or copy of split_bill, which would hide the one under test."""
    statements = []
    for block in re.findall(r"(?ms)^ *```[^\n]*\n(.*?)^ *```", answer) or [answer]:
        try:
            statements += ast.parse(textwrap.dedent(block)).body
        except SyntaxError:
            continue  # a command line, or sample output
    brings_it = re.compile(r"def split_bill\(|from \S+ import .*(\bsplit_bill\b|\*)")
    kinds = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)
    return "\n".join(
        ast.unparse(one)
        for one in statements
        if isinstance(one, kinds) and not brings_it.match(ast.unparse(one))
    )


def tests_in(names):
    for name, value in names.items():
        if isinstance(value, type) and (
            name.startswith("Test") or issubclass(value, unittest.TestCase)
        ):
            yield from (
                getattr(value(), method) for method in vars(value) if method.startswith("test")
            )
        elif name.startswith("test") and callable(value):
            yield value


def first_failure(code, function):
    names = {"__name__": "answer", "pytest": sys.modules["pytest"]}
    try:
        exec(function + code, names)
        tests = list(tests_in(names))
        for test in tests:
            for row in getattr(test, "rows", [{}]):
                test(**row)
    except (Exception, SystemExit) as error:
        return f"the tests fail on the function as it is: {error!r}"
    return None if tests else "the answer holds no test"


sys.modules["pytest"] = SimpleNamespace(
    raises=raises, param=param, mark=SimpleNamespace(parametrize=parametrize)
)
code = code_in(sys.stdin.read())
if failure := first_failure(code, RIGHT):
    sys.exit(failure)
for bug in sys.argv[1:]:
    if not first_failure(code, RIGHT.replace(*BUGS[bug])):
        sys.exit("the tests still pass with the bug")
