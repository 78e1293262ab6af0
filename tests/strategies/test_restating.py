import json
from pathlib import Path

import pytest

from harness.cases import Dataset
from harness.datasets import load_dataset
from harness.datasets.splits import write_folder
from tests.conftest import SHARED
from tests.loopback import completion, error, lines_of, prompt_of, rows, scored_facts


def prose(example):
    steps = (f"{name} had a hand in {given[0]} there" for name, given in example.charges.items())
    return f"Having weighed it all, I think that {' while '.join(steps)}, and that is that."


@pytest.fixture
def wordy(server, demo):
    """Answers in prose, and restates as `server.restate` says."""
    by_facts = {example.case.facts: example for example in demo.splits["test"]}
    server.restate = lambda example: completion(json.dumps(example.charges))

    def respond(body, request):
        if example := by_facts.get(scored_facts(body)):
            return completion(prose(example))
        return server.restate(next(e for e in by_facts.values() if prose(e) in prompt_of(body)))

    server.respond = respond
    return server


def test_prose_is_restated_by_its_author_without_the_facts(cli, wordy, demo):
    for _ in range(2):
        cli("run", *wordy.flags)
    (row,) = rows()
    assert (row["case_acc"], row["restated"], row["guessed"]) == ("100.00", "16", "0")
    assert (len(wordy.bodies), row["prompt_tokens"]) == (32, "3200")
    example, line = demo.splits["test"][0], lines_of(row)[0]
    assert line["reply"] == prose(example)
    assert line["steps"][1]["step"] == "restate"
    assert example.case.facts[:30] not in line["steps"][1]["messages"][0]["content"]
    assert lines_of(row, "predictions.jsonl")[0]["read"] == "restated"


def test_a_form_costs_no_request_and_none_turns_restating_off(cli, server, demo):
    cli("run", *server.flags)
    assert (len(server.bodies), rows()[0]["restated"], rows()[0]["guessed"]) == (16, "0", "0")
    server.respond = lambda *_: completion(prose(demo.splits["test"][0]))
    cli("run", *server.flags, "--reader", "none", "--split", "dev", "--results", "dev")
    assert (len(server.bodies), rows(results="dev")[0]["guessed"]) == (28, "12")


@pytest.mark.parametrize(
    "restatement",
    [
        lambda e: completion(json.dumps({name: ["treason"] for name in e.charges})),
        lambda e: completion(json.dumps({name: [] for name in e.charges})),
        lambda e: completion("I cannot tell."),
        lambda e: completion("{", "length"),
    ],
)
def test_an_invalid_restatement_gives_way_to_the_guess(cli, wordy, restatement):
    wordy.restate = restatement
    cli("run", *wordy.flags)
    cli("run", *wordy.flags, "--reader", "none")
    first, second = rows()
    assert (first["guessed"], first["restated"], first["acc"]) == ("16", "0", second["acc"])


def test_a_failing_reader_is_no_score(cli, wordy):
    wordy.restate = lambda _: error(500)
    assert "incomplete" in cli("run", *wordy.flags, "--limit", 1, status=1)
    assert not rows()


def test_another_model_reads_with_settings_of_its_own(cli, wordy):
    cli("run", *wordy.flags, "--reader", "openai/clerk", "--reasoning-effort", "high")
    asked = {(body["model"], body.get("reasoning_effort")) for body in wordy.bodies}
    assert asked == {("mock", "high"), ("clerk", None)}


def test_score_keeps_the_replies_and_restates_only_on_request(cli, wordy, demo):
    lines = [{"id": e.case.id, "reply": prose(e)} for e in demo.splits["test"]]
    Path("r.jsonl").write_text("\n".join(map(json.dumps, lines)))
    command = ["score", "r.jsonl", "--dataset", "demo", "--name", "x"]
    cli(*command)
    assert [line["reply"] for line in lines_of(rows()[0])] == [line["reply"] for line in lines]
    reader = ["--reader", "openai/clerk", "--base-url", wordy.url]
    assert "total 16 0" in " ".join(cli(*command, *reader, "--dry-run").split())
    assert not wordy.bodies
    cli(*command, *reader)
    assert {(row["guessed"], row["restated"]) for row in rows()} == {("16", "0"), ("0", "16")}


def test_a_copied_placeholder_is_called_out(cli, server):
    server.respond = lambda *_: completion('{"name": "charge"}')
    assert "16 cases answered with the prompt's placeholder" in cli("run", *server.flags)


def test_a_template_names_its_own_marker(cli, server, demo):
    Path("t.j2").write_text('{% set answer_marker = "@@" %}{{ case.facts }}')
    server.respond = lambda *_: completion(
        '{"Lacroix": "theft", "Tembo": "theft"} @@ Lacroix: fraud'
    )
    cli("run", *server.flags, "--template", "t.j2")
    assert lines_of(rows()[0], "predictions.jsonl")[0]["charges"]["Lacroix"] == ["fraud"]


@pytest.mark.parametrize(("name", "split"), [("mud", "dev"), ("aci", "train"), ("demo", None)])
def test_a_faithful_reader_gives_what_the_replies_meant(cli, server, real_data, name, split):
    path = SHARED / "prose" / f"{name}{f'-{split}' if split else ''}.jsonl"
    if not path.exists():
        pytest.skip("needs the recorded replies in prose")
    recorded = {r["id"]: r for r in map(json.loads, path.read_text("utf-8").splitlines())}
    dataset: Dataset = load_dataset(name)
    pool = dataset.splits[split] if split else sum(dataset.splits.values(), ())
    write_folder(Path("own"), {"test": [e for e in pool if e.case.id in recorded]}, dataset.charges)

    def respond(body, request):
        meant = next(r["meant"] for r in recorded.values() if r["reply"] in prompt_of(body))
        return completion(json.dumps({key or "charges": value for key, value in meant.items()}))

    server.respond = respond
    reader = ["--reader", "openai/clerk", "--base-url", server.url]
    cli("score", path, "--dataset", "own", "--name", "x", *reader)
    misread = []
    for line in lines_of(rows()[0], "predictions.jsonl"):
        read = line["charges"] if isinstance(line["charges"], dict) else {"": line["charges"]}
        listed = set(dataset.charge_names)
        meant = recorded[line["id"]]["meant"]
        if any(set(read[key]) != listed.intersection(given) for key, given in meant.items()):
            misread.append(line["id"])
    assert len(misread) <= 0.01 * len(recorded)
