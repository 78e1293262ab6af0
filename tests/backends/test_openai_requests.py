import sqlite3
from pathlib import Path

import pytest

from tests.loopback import error, oracle, rows, serving

KEY = "secret-for-the-test"


def test_only_chosen_fields_are_sent(cli, server):
    cli("run", *server.flags, "--limit", 1)
    reasoning = ["--temperature", "none", "--reasoning-effort", "low", "--max-tokens", 4000]
    cli("run", *server.flags, "--limit", 1, *reasoning, "--request-field", 'extra={"a": [1]}')
    assert [{k: v for k, v in body.items() if k != "messages"} for body in server.bodies] == [
        {"model": "mock", "temperature": 0},
        {
            "model": "mock",
            "reasoning_effort": "low",
            "max_completion_tokens": 4000,
            "extra": {"a": [1]},
        },
    ]
    variants = {"limit-1", 'temperature-unset+effort-low+extra={"a": [1]}+limit-1'}
    assert {row["variant"] for row in rows()} == variants


@pytest.mark.parametrize(
    ("flags", "asked", "runs"),
    [
        ([], 0, 1),
        (["--concurrency", 3, "--timeout", 5, "--seed", 4], 0, 1),
        (["--fresh"], 16, 1),
        (["--model", "openai/other"], 16, 2),
        (["--temperature", 0.5], 16, 2),
        (["--max-tokens", 99], 16, 2),
        (["--request-field", "top_p=0.5"], 16, 2),
        (["--decode", "constrained"], 16, 2),
        (["--template", "definitions"], 16, 2),
    ],
)
def test_a_stored_reply_serves_only_the_same_request(cli, server, flags, asked, runs):
    cli("run", *server.flags)
    cli("run", *server.flags, *flags)
    assert (len(server.bodies) - 16, len(rows())) == (asked, runs)


def test_a_suite_can_name_several_servers_each_with_its_own_key(cli, server, demo, monkeypatch):
    monkeypatch.setenv("SECOND_KEY", KEY)
    with serving(oracle(demo)) as second:
        Path("two.toml").write_text(
            f'[[model]]\nmodel = "openai/m"\nbase-url = "{server.url}"\n'
            f'[[model]]\nmodel = "openai/m"\nbase_url = "{second.url}"\napi_key_env = "SECOND_KEY"'
        )
        cli("run", "--suite", "two.toml")
    assert [h.get("Authorization") for h in server.headers] == [None] * 16
    assert [h.get("Authorization") for h in second.headers] == [f"Bearer {KEY}"] * 16
    assert len(rows()) == 2
    assert not any(KEY.encode() in p.read_bytes() for p in Path().rglob("*") if p.is_file())


def test_openais_credentials_go_only_where_the_environment_points(cli, server, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nauthorization: {KEY}")
    cli("run", *server.flags)
    assert KEY not in str([dict(headers) for headers in server.headers])
    Path("s.toml").write_text(f'base_url = "{server.url}"\napi_key_env = "OPENAI_API_KEY"')
    assert "cannot send" in cli("run", "--suite", "s.toml", "--model", "openai/x", status=2)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    cli("run", "--model", "openai/other")
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"


def test_a_key_that_the_server_quotes_is_not_shown(cli, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.respond = lambda *_: error(401, f"{KEY} is wrong")
    assert "[key] is wrong" in cli("run", *server.flags, "--api-key-env", "MY_KEY", status=1)


def test_a_missing_key_is_named(cli, server):
    assert "MY_KEY is not set" in cli("run", *server.flags, "--api-key-env", "MY_KEY", status=2)
    assert KEY not in cli("run", *server.flags, "--api-key-env", KEY, status=2)
    assert not server.bodies


def test_a_store_from_a_newer_release_is_left_alone(cli, server):
    cli("run", *server.flags)
    connection = sqlite3.connect("cache/replies.sqlite")
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    assert "format version 99" in cli("run", *server.flags, status=1)


def test_a_key_stays_with_the_address_that_it_was_named_for(cli, server, demo, monkeypatch):
    monkeypatch.setenv("FIRST_KEY", KEY)
    with serving(oracle(demo)) as second:
        Path("s.toml").write_text(
            f'base_url = "{server.url}"\napi_key_env = "FIRST_KEY"\n'
            f'model = ["openai/a", {{model = "openai/b", base_url = "{second.url}"}}]'
        )
        suite = ["run", "--suite", "s.toml"]
        cli(*suite, "--model", "openai/b")
        cli(*suite, "--model", "openai/a", "--base-url", second.url)
        assert "several servers" in cli(*suite, "--api-key-env", "FIRST_KEY", status=2)
    assert [headers.get("Authorization") for headers in second.headers] == [None] * 32
    assert not server.bodies
