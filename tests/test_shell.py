"""Shell text is read as bash reads it, and a password is masked however it is quoted."""

import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agmo_bench.masking import Secrets
from agmo_bench.masking.names import dotenv_variables
from agmo_bench.shell import possible_file_names, words_in

MARK = "Q7XK9Z"  # in every password, and too long to turn up in a hash by chance
PASSWORDS = st.lists(
    st.text("abZ19 $'\"\\!#&;|<>()*?`~=-é", min_size=1, max_size=4), min_size=3, max_size=4
).map(lambda parts: f"p{MARK.join(parts)}{MARK}")
PLACES = [
    "load --password {}", "load --db-password={} -n 5", "curl -s -u ann:{} url", "mysql -u ann -p{} shop",
    "PGPASSWORD={} psql", "export DB_PW={}; load", "sshpass -p {} ssh db", "load \\\n  --api-key \\\n  {}",
    "make && redis-benchmark -a {} | tee log",
]  # fmt: skip


def double_quoted(text):
    return '"' + "".join(f"\\{char}" if char in '$`"\\' else char for char in text) + '"'


def escaped(text):
    return "".join(char if char.isalnum() else f"\\{char}" for char in text)


@st.composite
def quotings(draw):
    """A password, and one of the ways to type it, piece by piece."""
    password = draw(PASSWORDS)
    cuts = sorted(draw(st.sets(st.integers(1, len(password) - 1), max_size=3)))
    pieces = [password[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    styles = st.sampled_from([shlex.quote, double_quoted, escaped])
    return password, "".join(draw(styles)(piece) for piece in pieces)


@settings(max_examples=40)
@given(quotings())
def test_a_word_is_what_bash_makes_of_it(quoting):
    password, typed = quoting
    by_bash = subprocess.check_output(["bash", "-c", f"printf %s {typed}"]).decode()
    assert words_in(f"printf %s {typed}")[-1] == by_bash == password


@given(quotings(), st.sampled_from(PLACES))
def test_a_password_is_masked_in_its_command_and_in_the_output(quoting, place):
    password, typed = quoting
    secrets = Secrets({})
    assert MARK not in secrets.mask_command(place.format(typed))
    assert secrets.mask(f"denied for {password}\np99: 5 ms") == "denied for ***\np99: 5 ms"


@given(quotings(), st.sampled_from(PLACES))
def test_a_password_is_masked_where_a_script_echoes_its_command(quoting, place):
    assert MARK not in Secrets({}).mask(f"starting\n+ {place.format(quoting[1])}\np99: 5 ms\n")


@given(quotings())
def test_a_password_is_masked_in_a_command_for_another_shell(quoting):
    inner = f"load --password {quoting[1]}"
    assert MARK not in Secrets({}).mask_command(f"ssh db {shlex.quote(inner)}")


@settings(max_examples=8)
@given(quoting=quotings(), place=st.sampled_from(PLACES))
def test_no_password_reaches_the_vault(tmp_path_factory, quoting, place):
    from support import Shop

    shop = Shop(tmp_path_factory.mktemp("shop"))
    stand_ins = "load() { :; }; curl() { :; }; mysql() { :; }; psql() { :; }; sshpass() { :; }"
    stand_ins += "; make() { :; }; redis-benchmark() { :; }"
    command = place.format(quoting[1])
    shop.write("bench.sh", f"{stand_ins}\nset -x\n{command}\necho 'p99: 5 ms'\n")
    done = shop("run", f"bash bench.sh; true || {{ {command}; }}", "-m", command, "--no-confirm")
    assert done.returncode == 0
    shop.promote()
    assert not [path for path in shop.vault.rglob("*.md") if MARK in path.read_text()]


@pytest.mark.parametrize(
    "name", ["SSHPASS", "DBPASS", "DB_PW", "ACCESSKEY", "PRIVATEKEY", "AUTHORIZATION"]
)
def test_variables_with_less_common_secret_names_are_masked(name):
    assert Secrets({name: "made-up-value"}).mask("saw made-up-value") == "saw ***"


@pytest.mark.parametrize("value, text, masked", [
    ("hunter2", "as hunter2, not hunter22", "as ***, not hunter22"),
    ("8492017", "pin 8492017 took 1.8492017 s", "pin *** took 1.8492017 s"),
    ("100000", "rows: 100000", "rows: 100000"),
    ("250ms", "p99: 250ms", "p99: 250ms"),
    ("test", "test_sort: 5 ms", "test_sort: 5 ms"),
    ("1234", "DB_PASSWORD=1234 rows=1234", "DB_PASSWORD=*** rows=1234"),
])  # fmt: skip
def test_a_short_or_numeric_password_is_masked_but_no_figure(value, text, masked):
    assert Secrets({"DB_PASSWORD": value}).mask(text) == masked


@pytest.mark.parametrize("text", [
    "root:{}@tcp(db:3306)/shop", "-H 'X-Auth-Key: {}'", "https://hooks.slack.com/services/T0/B0/{}",
    "https://discord.com/api/webhooks/123/{}",
])  # fmt: skip
def test_secrets_in_connection_strings_headers_and_webhooks_are_masked(text):
    assert "madeup" not in Secrets({}).mask(text.format("madeup" * 4))


@pytest.mark.parametrize("text", [
    "PWD=/srv/shop", "test_hash[password=short]: 5 ms", "--- PASS: TestSort (0.01s)", "BYPASS=enabled",
    "it's 5 ms a pass, isn't it -- $5", "https://example.invalid/docs/webhooks/overview",
])  # fmt: skip
def test_ordinary_output_is_kept(text):
    assert Secrets({"BYPASS": "enabled"}).mask(text) == text


def test_env_files_are_read_but_not_their_examples(tmp_path):
    (tmp_path / ".env").write_text("export A_TOKEN='one two'\nnot a line\n", encoding="utf-16")
    (tmp_path / ".env.local").write_text("B=$HOME # why\n")
    (tmp_path / ".env.example").write_text("C=changeme\n")
    (tmp_path / ".env.d").mkdir()
    assert dict(dotenv_variables([tmp_path])) == {"A_TOKEN": "one two", "B": "$HOME"}


def test_names_are_found_in_options_and_inner_commands():
    names = possible_file_names(
        """pytest "my bench.py"::test --data=a/b.csv && sh -c 'cat c.txt'"""
    )
    assert {"a/b.csv", "c.txt", "pytest"} <= set(names)
    assert "my bench.py" in names
