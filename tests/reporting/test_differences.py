"""Different runs never replace each other, and their rows say how they differ."""

import json
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web

from harness import api
from harness.reporting.differences import differences
from harness.reporting.families import curve_families
from harness.runs.folder import Run
from harness.runs.info import RunInfo
from tests.loopback import completion, rows, serving

DATE = r"\d{4}-\d\d-\d\d"


def edit_lines(path, change):
    records = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    path.write_text("\n".join(map(json.dumps, change(records))), encoding="utf-8")


def write_answers(path, cases, charge):
    answers = ({"id": one.case.id, "reply": f"Everyone: {charge}"} for one in cases)
    Path(path).write_text("\n".join(map(json.dumps, answers)), encoding="utf-8")


@pytest.fixture
def run(server):
    def evaluate(dataset="demo", **settings):
        defaults = {"model": "openai/mock", "base_url": server.url, "method": "zero-shot"}
        return api.evaluate(dataset=dataset, limit=2, **defaults | settings)

    return evaluate


def test_the_words_are_shown_wherever_a_row_is_labelled(server, cli):
    flags = [*server.flags, "--method", "zero-shot"]
    assert "max tokens" not in cli("run", *flags)
    assert "max tokens 99" in cli("run", *flags, "--max-tokens", 99)
    assert {row["differs"] for row in rows()} == {"max tokens default", "max tokens 99"}
    commands = [("leaderboard", "--format", form) for form in ("terminal", "markdown", "latex")]
    pair = [row["run"] for row in rows()]
    for command in (*commands, ("compare", *pair), ("compare", *pair, "--json")):
        printed = cli(*command)
        assert "max tokens 99" in printed and "max tokens default" in printed
    cli("report")
    assert "max tokens 99" in Path("results/report/data/summary.js").read_text(encoding="utf-8")


def test_what_the_labels_show_is_not_repeated(run, column):
    run(method=["zero-shot", "fixed-1", "similar-1"], strategy=["direct", "reason"])
    run(temperature=0.5, request_field={"top_p": 0.9}, reasoning_effort="low", seed=[1, 2])
    run(candidates="similar:1")
    run(candidates="similar:2")
    assert column("differs") == [""] * 10


def test_a_training_pool_counts_only_where_it_is_used(run, own, column):
    run(own, method=["zero-shot", "fixed-1"])
    edit_lines(own / "train.jsonl", lambda cases: cases[1:])
    assert set(run(own, method="similar-1").differs) == {"training pool 2"}
    assert column("differs") == ["", "training pool 1", "training pool 2"]


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [("aliases", ["nicking"], "aliases"), ("definition", "Anything.", "candidate list")],
)
def test_a_changed_charge_file(run, own, column, field, value, words):
    run(own)
    edit_lines(own / "charges.jsonl", lambda all_: [all_[0] | {field: value}, *all_[1:]])
    run(own)
    assert column("differs") == [f"{words} 1", f"{words} 2"]


def test_an_edited_template_or_strategy(run, cli, column):
    source = "async def mine(case, llm):\n    return await llm.answer(llm.render())\n"
    for ending in ("", "# edited\n"):
        Path("mine.j2").write_text("Facts: {{ case.facts }}\n\n" + ending, encoding="utf-8")
        Path("mine.py").write_text(source + ending, encoding="utf-8")
        run(template="mine.j2")
        run(strategy="mine.py:mine")
    expected = [f"{what} {n}" for n in (1, 2) for what in ("template text", "strategy source")]
    assert column("differs") == expected


def test_another_server_or_reader(run, server, column):
    run()
    with serving(server.respond) as other:
        run(base_url=other.url, reader="none")
    assert column("differs") == [
        f"server {server.url}, reader openai/mock",
        f"server {other.url}, no reader",
    ]


def test_asking_afresh_keeps_the_earlier_answers(run, server, column):
    first = run()
    assert re.match(DATE, first.date[0])
    run(fresh=True)
    assert column("date") == [first.date[0]]
    server.respond = lambda *_: completion("Everyone: perjury")
    second = run(fresh=True)
    assert column("acc") == [100, 0]
    words = column("differs")
    assert len(set(words)) == 2 and all(re.match(rf"run (\d )?of {DATE}", one) for one in words)
    shutil.rmtree(Path("results/runs", first.run[0]))
    run()
    assert column("run") == [second.run[0]] and column("differs") == [""]


def test_other_files_scored_under_one_name(cli, demo_cases, column):
    for file, charge in (("a", "theft"), ("b", "fraud"), ("b", "arson"), ("b", "arson")):
        write_answers(f"{file}.jsonl", demo_cases, charge)
        cli("score", f"{file}.jsonl", "--dataset", "demo", "--name", "same")
    assert column("differs") == [
        "file a.jsonl",
        "file b.jsonl, file contents 1",
        "file b.jsonl, file contents 2",
    ]


def test_a_function_with_seeds_or_changing_answers(cli, column):
    answer = ["theft"]

    def guess(case):
        return dict.fromkeys(case.defendants, answer[0])

    for seed in range(3):
        api.evaluate(guess, seed=seed)
    assert column("seed") == [0, 1, 2] and column("differs") == [""] * 3
    answer[0] = "fraud"
    api.evaluate(guess, seed=2)
    assert [bool(words) for words in column("differs")] == [False, False, True, True]


def test_members_of_ensembles_and_cascades(run, server, demo_cases, column):
    write_answers("a.jsonl", demo_cases, "theft")
    combined = {"model": ["openai/mock", "file/a.jsonl"], "ensemble": True}
    second = {"model": "openai/big", "base_url": server.url}
    run(**combined, escalate=second, below=0.9)
    write_answers("a.jsonl", demo_cases, "fraud")
    run(**combined, escalate=second | {"max_tokens": 99}, below=0.9)
    assert column("differs") == [
        "file contents 1 for file/a.jsonl, max tokens default for openai/big",
        "file contents 2 for file/a.jsonl, max tokens 99 for openai/big",
    ]


def unwritten(number, **fields):
    info = RunInfo("demo", "demo", "test", "m", date=f"2027-01-01T00:00:{number:05}")
    return Run(Path(f"run-{number}"), replace(info, **fields), "data", None)


def words_for(*changes):
    runs = [unwritten(number, **fields) for number, fields in enumerate(changes)]
    found = differences(runs)
    return [found[run.path] for run in runs]


LOCAL = {"backend": "hf", "dtype": "float32", "engine_args": {}, "revision": "a" * 40}
TRAINED = {"weights_hash": "a", "recipe": {"epochs": 1}, "choice": {"k": 1}, "fingerprint": "a"}


@pytest.mark.parametrize(
    ("before", "change", "words"),
    [
        (LOCAL, {"dtype": "bfloat16"}, ["dtype float32", "dtype bfloat16"]),
        (LOCAL, {"revision": "b" * 40}, ["revision 1", "revision 2"]),
        (LOCAL, {"aligner": 2, "reader": "none"}, ["older aligner", "newer aligner"]),
        (
            LOCAL | {"backend": "vllm", "dtype": None},
            {"engine_args": {"max_model_len": 9}},
            ["context window default", "context window 9"],
        ),
        (TRAINED, {"choice": {"k": 2}, "fingerprint": "b"}, ["dev choice 1", "dev choice 2"]),
        (
            TRAINED,
            {"weights_hash": "b", "recipe": {"epochs": 2}, "fingerprint": "b"},
            ["epochs 1, weights 1", "epochs 2, weights 2"],
        ),
        ({"new_hash": "a" * 64}, {"new_hash": "b" * 64}, ["new 1", "new 2"]),
    ],
)
def test_the_words_for_a_setting(before, change, words):
    assert words_for({"settings": before}, {"settings": before | change}) == words


def test_another_server_served_model_or_reader(run, server, column):
    def serve_as(name):
        body = json.loads(completion("Everyone: theft").text) | {"model": name}
        return lambda *_: web.json_response(body)

    server.respond = serve_as("small")
    run()
    with serving(serve_as("large")) as other:
        run(base_url=other.url, reader="none")
    assert column("served") == ["small", "large"]
    assert column("differs") == [
        f"server {server.url}, served as small, reader openai/mock",
        f"server {other.url}, served as large, no reader",
    ]


def test_another_served_model():
    changes = ({"settings": {"backend": "openai"}, "served": name} for name in ("small", "large"))
    assert words_for(*changes) == ["served as small", "served as large"]


def test_dates_show_no_more_of_the_clock_than_it_takes():
    dates = ["", "2027-01-04T09:30:00.000+00:00", "2027-01-04T10:15:00.000+00:00"]
    assert words_for(*({"date": date} for date in dates)) == [
        "run with no date",
        "run of 2027-01-04 09:30",
        "run of 2027-01-04 10:15",
    ]


def test_a_thousand_runs_of_one_model_are_quick():
    changes = [{"settings": LOCAL | {"max_tokens": n % 40, "train_hash": n}} for n in range(1000)]
    started = time.process_time()
    assert len(set(words_for(*changes))) == 1000
    assert time.process_time() - started < 2


def test_families_of_curves():
    def point(number, method, pool=None, retriever=None, **fields):
        settings = {"train_hash": pool, "retriever": retriever}
        return unwritten(number, method=method, settings=settings, **fields)

    runs = [
        point(0, "zero-shot"),
        point(1, "fixed-1", "a", seed=0),
        point(2, "similar-1", "a", "bm25"),
        point(3, "similar-1", "a", "dense x", variant="retriever-dense/x"),
        point(4, "fixed-1", "b"),
        point(5, "zero-shot", strategy="reason"),
        point(6, "trained"),
    ]
    families = ["".join(name[-1] for name in names) for names in curve_families(runs)]
    assert families == ["012", "013", "04", "5"]
