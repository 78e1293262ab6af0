import re
from pathlib import Path

import pytest

from harness import api
from harness.cases import Charge
from harness.datasets.statutes import with_statutes
from tests.loopback import completion, lines_of, prompt_of, rows, scored_facts


def offered(server):
    lists = (re.search("Candidate charges: (.*)", prompt_of(body))[1] for body in server.bodies)
    return {scored_facts(b): one.split("; ") for b, one in zip(server.bodies, lists, strict=True)}


def recall(server, demo):
    lists = offered(server)
    hits = [g[0] in lists[e.case.facts] for e in demo.splits["test"] for g in e.charges.values()]
    return f"{100 * sum(hits) / len(hits):.2f}"


def test_a_models_best_charges_are_offered(cli, server, demo):
    model = api.train("tfidf-svm", "demo")
    cli("run", *server.flags, "--candidates", f"{model}:1")
    cases = [example.case for example in demo.splits["test"]]
    for case, prediction in zip(cases, api.predict(model, cases), strict=True):
        assert set(offered(server)[case.facts]) == {c for (c,) in prediction.charges.values()}
    assert rows()[0]["shortlist_recall"] == recall(server, demo) != "100.00"


def test_neighbours_suggest_more_charges_than_the_demonstrations_show(cli, server, demo):
    cli("run", *server.flags, "--method", "similar-3", "--results", "results")
    gold = {e.case.id: {c for (c,) in e.charges.values()} for e in demo.splits["train"]}
    expected = [set().union(*map(gold.get, line["demonstrations"])) for line in lines_of(rows()[0])]
    server.bodies.clear()
    cli("run", *server.flags, "--method", "similar-1", "--candidates", "similar:3")
    (row,) = (row for row in rows() if row["variant"] == "candidates-similar:3")
    assert [set(line["candidates"]) for line in lines_of(row)] == expected
    assert {prompt_of(body).count("Facts:") for body in server.bodies} == {2}
    assert row["shortlist_recall"] == recall(server, demo)


def test_a_constrained_answer_is_held_to_the_shortlist(cli, server):
    server.respond = lambda *_: completion("{}")
    flags = ["--candidates", "similar:1", "--decode", "constrained", "--limit", 1]
    cli("run", *server.flags, *flags, status=1)
    schema = server.bodies[0]["response_format"]["json_schema"]["schema"]
    assert [schema["$defs"]["charge"]["enum"]] == list(offered(server).values())


def test_a_template_may_use_later_demonstrations_for_their_charges_alone(cli):
    Path("t.j2").write_text(
        "{% for d in demonstrations %}{{ d.facts if loop.first }}{{ d.answer }}{% endfor %}"
        "{{ case.facts }}"
    )
    assert "works on all" in cli("prompts", "check", "t.j2")
    assert "leaves out the candidates" in cli(
        "prompts", "check", "t.j2", "--candidates", "similar:2", status=2
    )


def test_dense_retrieval_finds_a_paraphrase_with_no_word_in_common(cli, server):
    Path("own").mkdir()
    header = "id,facts,charges\n"
    train = "1,Forged a signature on some cheque.,forgery\n2,Set fire to a barn.,arson\n"
    Path("own/train.csv").write_text(header + train)
    Path("own/test.csv").write_text(header + "3,Burned down their farm building.,arson\n")
    flags = ["--dataset", "own", "--method", "similar-1", *server.flags]
    cli("run", *flags)
    cli("run", *flags, "--retriever", "dense/sentence-transformers/all-MiniLM-L6-v2")
    shown = {row["variant"][:15]: lines_of(row)[0]["demonstrations"] for row in rows()}
    assert shown == {"": ["1"], "retriever-dense": ["2"]}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--retriever", "dense"], "dense/HUB_ID"),
        (["--retriever", "bm52"], 'Did you mean "bm25"?'),
        (["--retriever", "r.py:short"], "one number for each of the 60 training cases"),
        (["--retriever", "r.py:broken"], "r.py, line 4, case test-1: KeyError"),
        (["--candidates", "similar"], "similar:K"),
        (["--candidates", "trained/x:3"], "holds no trained model"),
    ],
)
def test_a_bad_retriever_or_shortlist_is_named(cli, server, flags, message):
    source = "def short(cases, pool):\n    yield [1]\ndef broken(cases, pool):\n    yield {}[0]\n"
    Path("r.py").write_text(source)
    assert message in cli("run", *server.flags, "--method", "similar-1", *flags, status=2)
    assert not server.bodies


def test_chinese_charges_without_a_definition_take_their_statute(cli, real_data):
    names = ["危险驾驶", "交通肇事罪", "放火罪", "不存在罪"]
    drunk, crash, fire, unknown = (c.definition for c in with_statutes([*map(Charge, names)]))
    assert "醉酒驾驶" in drunk and "逃逸" not in drunk
    assert "逃逸" in crash and "醉酒" not in crash
    assert len(fire.splitlines()) == 2 and not unknown
    assert with_statutes([Charge("放火罪", "own")])[0].definition == "own"
    assert drunk in cli("prompts", "show", "definitions", "--dataset", "lawbench")


def test_only_a_prompt_with_definitions_needs_the_statutes(cli, server, monkeypatch):
    monkeypatch.setattr("harness.datasets.downloads.HOST", server.url)
    Path("cases.csv").write_text("id,facts,charges\n1,甲偷了手机。,盗窃罪\n", "utf-8")
    cli("prompts", "show", "--dataset", "cases.csv")
    assert "by hand" in cli("prompts", "show", "definitions", "--dataset", "cases.csv", status=1)
