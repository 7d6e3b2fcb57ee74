import pytest
from support import statuses, table

from agmo_bench.masking import Secrets
from agmo_bench.model import Doubt, Evidence, Run


def written(shop):
    return "".join(path.read_text() for path in shop.vault.rglob("*") if path.is_file())


@pytest.mark.parametrize(("text", "masked"), [
    pytest.param("postgres://app:p@ss:w0rd@db:5432/x", "postgres://app:***@db:5432/x", id="a URL's password with @ and colons"),
    pytest.param("redis://:hunter2@cache", "redis://:***@cache", id="a URL without a user"),
    pytest.param("> Authorization: Bearer abc.def", "> Authorization: Bearer ***", id="a Bearer header"),
    pytest.param("-H 'authorization: Basic YTpi' url", "-H 'authorization: Basic ***' url", id="a Basic header in a command"),
    pytest.param('{"Authorization": "sk-0123456789", "p99": 5}', '{"Authorization": "***", "p99": 5}', id="a header in JSON"),
    pytest.param('Proxy-Authorization: Digest username="a", response="b"', "Proxy-Authorization: Digest ***",
                 id="a proxy's Digest header"),
])  # fmt: skip
def test_passwords_and_headers_are_masked(text, masked):
    assert Secrets({}).mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "authorization: 12.53421ms",
        "Authorization: 1234567.5 ns",
        "http://localhost:8080/users/@me",
        "ssh://git@example.invalid/shop",
        "curl -H 'Authorization: Bearer $TOKEN' https://app:$PASSWORD@example.invalid",
    ],
)
def test_text_that_only_looks_like_a_secret_is_kept(text):
    assert Secrets({}).mask(text) == text


@pytest.mark.parametrize(
    ("name", "value", "is_masked"),
    [
        ("GITHUB_TOKEN", "ghp_abcdefgh", True),
        ("PGPASSWORD", "correct horse", True),
        ("openai_api_key", "sk-abcdefgh", True),
        ("AWS_SECRET_ACCESS_KEY", "abc/def+ghi", True),
        ("MAX_TOKENS", "100000000", False),
        ("DB_PASSWORD", "short", False),
        ("TOKENIZERS_PARALLELISM", "disabled", False),
        ("SSH_AUTH_SOCK", "/run/agent.sock", False),
        ("KEYBOARD", "dvorak-intl", False),
        ("PWD", "/srv/shop/api", False),
    ],
)
def test_variables_are_masked_by_their_names(name, value, is_masked):
    assert (
        Secrets({name: value}).mask(f"saw {value} here")
        == f"saw {'***' if is_masked else value} here"
    )


def test_no_secret_reaches_a_note_an_attachment_or_a_report(shop):
    shop.env |= {
        "API_TOKEN": "tok_*first*",
        "DEPLOY_KEY": "-----BEGIN-----\nsecond-secret\n-----END-----",
    }
    command = (
        'DB_PASSWORD=third-secret; echo "$DEPLOY_KEY $DB_PASSWORD"; seq 80000 | tr 0-9 a-j; '
        """printf '[{"name": "get %s", "value": 5, "unit": "ms"}]\\n' "$API_TOKEN" """
    )
    report = shop.json(
        "run", command, "-m", "with tok_*first*", "--junit", "j.xml", "--markdown", "m.md"
    )
    assert statuses(report) == {"get ***": "new"}
    shop.promote()
    shop("ab", "X_TOKEN=fourth-secret; echo 'a: 1 ms'", "echo 'a: 1 ms' # $API_TOKEN tok_*first*")
    shop("run", 'echo "$API_TOKEN"; false', "--markdown", "failed.md")
    everything = written(shop) + "".join(
        (shop.cwd / name).read_text() for name in ("j.xml", "m.md", "failed.md")
    )
    assert [word for word in ("first", "second-", "third", "fourth") if word in everything] == []
    assert (
        len(list(shop.folder.glob("_attachments/*.txt")))
        == len(list(shop.folder.glob("_comparisons/*")))
        == 1
    )


def test_a_rotated_token_keeps_the_metrics_name(shop):
    def measured(token):
        return shop.measure(
            f'[{{"name": "curl -H \'Authorization: Bearer {token}\'", "value": 5, "unit": "ms"}}]'
        )

    measured("january")
    shop.promote()
    assert measured("february")["status"] == "ok"


def test_no_raw_leaves_the_output_out(shop):
    assert statuses(shop.measure("private words\n" * 30_000 + "p99: 5 ms\n", "--no-raw")) == {
        "p99": "new"
    }
    assert shop("import", "output.txt", "--no-raw").returncode == 0
    assert "private words" not in written(shop) and "Raw Output" not in written(shop)


@pytest.mark.parametrize("secret_at", ["baseline", "run", "both"])
@pytest.mark.parametrize("secrets", [
    pytest.param(["postgres"], id="part of one name"),
    pytest.param(["postgres", "cockroach"], id="parts of two names"),
    pytest.param(["throughput"], id="a whole name"),
])  # fmt: skip
def test_a_secret_that_is_a_word_in_a_name_changes_no_verdict(shop, secret_at, secrets):
    output = (
        "postgres latency: {} ms\ncockroach latency: 9 ms\nsqlite latency: 3 ms\nthroughput: {}\n"
    )
    plain, masked = shop.env, shop.env | {f"PASSWORD_{n}": word for n, word in enumerate(secrets)}
    shop.env = plain if secret_at == "run" else masked
    shop.measure(output.format(5, 100))
    shop.promote()
    shop.env = plain if secret_at == "baseline" else masked
    report = shop.measure(output.format(50, 10))
    assert list(statuses(report).values()) == ["regression", "ok", "ok", "regression"]
    assert statuses(shop.json("compare")) == statuses(report)
    assert secret_at != "both" or not any(word in written(shop) for word in secrets)


def test_a_name_that_the_first_release_masked_is_still_judged(shop):
    shop.write(shop.baseline, table("latency | 5 ms", "get \\* time | 5 ms"))
    shop.env["DB_PASSWORD"] = "postgres"
    assert (
        list(statuses(shop.measure("postgres latency: 9 ms\nget postgres time: 9 ms")).values())
        == ["regression"] * 2
    )


@pytest.mark.parametrize(
    "command",
    [
        "curl -u ann:SECRET url", "curl -uann:SECRET url", "curl --user 'ann:SECRET' url", "ab -A ann:SECRET url",
        "tool --password SECRET", "tool --db-password='SECRET' x", "tool --api-key=SECRET", "tool -apiKey SECRET",
        "java -Ddb.password=SECRET", "tool --access-token SECRET", "PGPASSWORD=SECRET psql", "mysqlslap -u ann -pSECRET",
        "redis-benchmark -n 100 -a SECRET", "sshpass -p SECRET ssh db", "curl -H 'X-Api-Key: SECRET' url",
        'curl -H "PRIVATE-TOKEN: SECRET" url', """curl -d '{"user": "ann", "password": "SECRET"}'""",
        r"""curl -d "{\"token\":\"SECRET\"}" url""", "wrk 'http://db/?n=1&key=SECRET&m=2'", "tool 'Server=db;Pwd=SECRET;'",
        "git clone https://SECRET@example.invalid/r.git", "psql postgres://ann:SECRET@db/x",
    ],
)  # fmt: skip
def test_a_secret_in_a_command_is_masked_there_and_in_its_output(command):
    secrets = Secrets({})
    assert secrets.mask_command(command.replace("SECRET", "madeup0123")) == command.replace(
        "SECRET", "***"
    )
    assert secrets.mask("denied for madeup0123") == "denied for ***"


@pytest.mark.parametrize(
    ("command", "masked"),
    [
        ("tool --password 1234 -n 1234", "tool --password *** -n 1234"),
        ("PGPASSWORD=abc psql abc", "PGPASSWORD=*** psql abc"),
        ("psql postgres://ann:a/b+c@db/x", "psql postgres://ann:***@db/x"),
        ("curl -H 'Cookie: id=abc; b=c' url", "curl -H 'Cookie: ***' url"),
        ("curl -s -b 'id=abc; b=c' url", "curl -s -b '***' url"),
        ("tool --password 'correct horse' x", "tool --password '***' x"),
        ("tool ghp_" + "aB3" * 12, "tool ***"),
        ("tool AKIA" + "A1" * 8, "tool ***"),
    ],
)
def test_short_and_well_known_secrets_are_masked(command, masked):
    assert Secrets({}).mask_command(command) == masked == Secrets({}).mask_command(masked)


@pytest.mark.parametrize(
    "command",
    [
        "docker run -u 1000:1000 image", "tool -u http://db:80/x -a localhost:8080", "llm --max-tokens 100000000",
        "ffmpeg -pass 2", "tool --password-file /run/secrets/db", 'tool --password "$DB" --token $TOKEN',
        "echo 'token: 12.53421ms'; echo 'password: 250 ms'", "psql --no-password database", "sort --key=2 data",
        "tool --auth basic", "mysql -p -e 'select 1'", "pytest -k 'test_hf_tokenizer_is_fast_enough'",
    ],
)  # fmt: skip
def test_a_command_without_secrets_is_kept(command):
    assert Secrets({}).mask_command(command) == command


def test_figures_and_names_about_secrets_are_read_as_ever(shop):
    output = (
        "password: 250.123456ms\nsecret=1234567890ns\ncookie: parse=12.5ms\nBenchmarkLex/token=utf8string1-8 100 5 ns/op\n"
        '{"name": "token", "value": 12345678901, "unit": "ns"}\n'
    )
    assert Secrets({}).mask(output) == output
    shop.measure(output + 'got {"access_token": "madeup0123"}\nSet-Cookie: id=madeup; Path=/\n')
    assert "madeup" not in written(shop)


def test_a_changed_password_is_no_changed_command_and_an_old_one_is_not_repeated(shop):
    shop.write(
        shop.baseline,
        '---\ncommand: "echo p99: 5 ms; : --password january"\n---\n' + table("p99 | 5 ms"),
    )
    assert shop.json("run", "echo p99: 5 ms; : --password february")["warnings"] == []
    (warning,) = shop.json("run", "echo p99: 5 ms")["warnings"]
    assert "--password ***" in warning


def test_every_text_of_a_record_is_masked_but_our_own_words():
    secrets = Secrets({"DB_PASSWORD": "samples"})
    evidence = Evidence(
        method="samples",
        doubts=(Doubt("samples is wrong", ""),),
        accepted={"t*": "as samples asks"},
        flags=(("--setup", "mysql -pmadeup0123"),),
    )
    run = secrets.mask_record(Run((), remark="with samples", evidence=evidence))
    assert run.remark == "with ***"
    assert run.evidence == evidence._replace(
        doubts=(Doubt("*** is wrong", ""),),
        accepted={"t*": "as *** asks"},
        flags=(("--setup", "mysql -p***"),),
    )
