import asyncio
import io
import json
from pathlib import Path

import pytest

from harness import api
from harness.cases import Case
from harness.errors import InputError
from tests.loopback import completion, prompt_of


def test_it_works_inside_a_running_event_loop(server):
    async def notebook():
        return api.evaluate("openai/mock", "demo", method="similar-1", base_url=server.url)

    frame = asyncio.run(notebook())
    assert frame.set_index("subset").case_acc.to_dict() == {"all": 100, "easy": 100, "hard": 100}
    estimate = api.evaluate("openai/mock", suite="llm-fewshot", base_url=server.url, dry_run=True)
    assert (estimate.requests.sum(), estimate.stored.max()) == (144, 16)


def test_a_function_sees_no_labels_and_may_answer_in_any_form(demo):
    def as_text(case):
        assert not hasattr(case, "charges")
        return "All of the defendants committed theft."

    first = api.evaluate(as_text, demo)
    second = api.evaluate(lambda case: dict.fromkeys(case.defendants, "Theft"), "demo", name="dict")
    assert list(first.acc) == list(second.acc)
    detail = api.predictions(first.run[0])
    assert (
        0 < first.acc[0] == pytest.approx(100 * (detail.gold == detail.predicted).mean(), abs=0.01)
    )
    assert set(api.compare(first.run[0], second.run[0]).difference) == {0}
    assert {"as_text", "dict"} < set(api.leaderboard().model)
    with pytest.raises(InputError, match='no defendant "Nobody"'):
        api.evaluate(lambda case: {"Nobody": "theft"}, name="x")


def test_a_loaded_dataset_can_be_found_again():
    Path("data/cases.csv").parent.mkdir()
    Path("data/cases.csv").write_text("id,facts,defendant,charges\n1,Ann took it.,Ann,theft\n")
    frame = api.evaluate(lambda case: ["theft"], api.load_dataset("data/cases.csv"), name="x")
    assert list(api.predictions(frame.run[0]).predicted) == [("theft",)]


def test_predict_reads_text_standard_input_or_a_file_of_cases(cli, server, monkeypatch):
    server.respond = lambda *_: completion("Ann: theft\nBo: arson")
    facts = "Ann took a bag while Bo set a fire."
    Path("case.txt").write_text(facts)
    Path("cases.csv").write_text(f"id,facts,defendant\n7,{facts},Ann\n7,,Bo\n")
    names = ["--defendant", "Ann", "--defendant", "Bo"]
    flags = ["--dataset", "demo", "--method", "similar-1", *server.flags]
    printed = cli("predict", "case.txt", *names, *flags)
    assert "Ann: theft\nBo: arson (not a listed charge)\n" in printed
    assert printed.count("not legal advice") == 1
    assert prompt_of(server.bodies[0]).count("Facts:") == 2
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(facts.encode())))
    assert cli("predict", *names, *flags) == printed
    record = json.loads(cli("predict", "cases.csv", "--json", *flags).splitlines()[0])
    assert record == {
        "id": "7",
        "charges": {"Ann": ["theft"], "Bo": []},
        "off_list": {"Bo": ["arson"]},
    }
    assert "needs candidate charges" in cli("predict", "case.txt", *server.flags, status=2)
    (found,) = api.predict(
        "openai/mock", [Case("1", facts, ("Ann", "Bo"))], "demo", base_url=server.url
    )
    assert found.charges["Ann"] == ("theft",)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.evaluate(lambda case: ""), "name="),
        (lambda: api.evaluate(print, method="fixed-1"), "--method needs --model"),
        (lambda: api.predict("trained/x", [Case("1", "Facts.", "Liu")]), "list of cases"),
        (lambda: api.predict("trained/x", "Facts."), "list of cases"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
