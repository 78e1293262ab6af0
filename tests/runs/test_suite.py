import json
from pathlib import Path

import pytest

from harness.datasets import load_dataset
from tests.loopback import completion, lines_of, oracle, rows

SUITE = ["run", "--suite", "llm-fewshot"]
SCORES = ("acc", "macro_p", "macro_r", "macro_f1", "case_acc", "ceiling", "unanswered")


def rotated(charges):
    given = list(charges.values())
    return dict(zip(charges, given[1:] + given[:1], strict=True))


def test_right_answers_score_100_under_all_nine_methods_on_mud(cli, server, real_data):
    server.respond = oracle(load_dataset("mud"))
    cli(*SUITE, "--dataset", "mud", *server.flags)
    assert len({row["method"] for row in rows()}) == 9
    for subset, cases in (("all", "561"), ("easy", "385"), ("hard", "176")):
        assert [[row[c] for c in ("cases", *SCORES)] for row in rows(subset)] == [
            [cases, *["100.00"] * 6, "0"]
        ] * 9


def test_swapped_answers_keep_the_ceiling_and_lose_the_hard_cases(cli, server, real_data):
    server.respond = oracle(load_dataset("mud"), rotated)
    cli("run", "--dataset", "mud", *server.flags)
    found = [(rows(s)[0]["ceiling"], rows(s)[0]["case_acc"]) for s in ("all", "easy", "hard")]
    assert found == [("100.00", "68.63"), ("100.00", "100.00"), ("100.00", "0.00")]


def test_several_charges_for_an_unnamed_defendant(cli, server, real_data):
    server.respond = oracle(load_dataset("aci"))
    cli(
        "run", "--dataset", "aci", "--method", "similar-1", "--decode", "constrained", *server.flags
    )
    assert (rows()[0]["cases"], rows()[0]["macro_f1"]) == ("70", "100.00")


def test_without_a_training_split_few_shot_is_skipped_unless_named(cli, server, real_data):
    flags = ["--dataset", "lawbench", "--limit", 3, *server.flags]
    assert "skipped: fixed-1" in cli(*SUITE, *flags)
    assert [(row["method"], row["variant"]) for row in rows()] == [("zero-shot", "limit-3")]
    assert "has none" in cli(*SUITE, *flags, "--method", "fixed-1", status=2)


def test_scoring_a_runs_own_files_gives_its_scores(cli, server):
    texts = ["Both committed arson.", "It was theft.", "I cannot help with that.", None]
    healthy = server.respond

    def respond(body, request):
        if not texts:
            return healthy(body)
        return completion(text) if (text := texts.pop()) else completion("theft", "length")

    server.respond = respond
    cli("run", *server.flags)
    (row,) = rows()
    assert row["case_acc"] == "75.00"
    for name in ("predictions.jsonl", "transcript.jsonl"):
        cli("score", Path("results/runs", row["run"], name), "--dataset", "demo", "--name", name)
    columns = (*SCORES, "off_list", "cut_off", "refused")
    assert [[other[c] for c in columns] for other in rows()] == [[row[c] for c in columns]] * 3


def test_typed_charges_are_resolved_and_never_snapped(cli, demo):
    typed = [
        {"id": e.case.id, "charges": {name: [c[0].upper()] for name, c in e.charges.items()}}
        for e in demo.splits["test"]
    ]
    name = next(iter(typed[0]["charges"]))
    typed[0]["charges"][name] = ["wire fraud"]
    Path("p.jsonl").write_text("\n".join(map(json.dumps, typed)))
    cli("score", "p.jsonl", "--dataset", "demo", "--name", "=mine")
    (row,) = rows()
    assert (row["model"], row["case_acc"], row["ceiling"]) == ("'=mine", "93.75", "93.75")
    assert lines_of(row, "predictions.jsonl")[0]["off_list"] == {name: ["wire fraud"]}
    assert "limit-4" in cli("score", "p.jsonl", "--dataset", "demo", "--name", "x", "--limit", 4)


def test_only_the_transcript_holds_case_text(cli, server, demo):
    cli("run", "--method", "fixed-1", *server.flags)
    facts = demo.splits["test"][0].case.facts[:30].encode()
    files = [path for path in Path("results").rglob("*") if path.is_file()]
    assert [path.name for path in files if facts in path.read_bytes()] == ["transcript.jsonl"]


def test_a_dry_run_sends_nothing_and_counts_what_is_stored(cli, server):
    cli("run", *server.flags)
    assert rows()[0]["prompt_tokens"] == "1600"
    printed = cli(*SUITE, "--dry-run", "--input-price", 1000, "--output-price", 0, *server.flags)
    (total,) = [line.split() for line in printed.splitlines() if line.startswith("total")]
    assert total[1:3] == ["144", "16"]
    assert float(total[-1]) == pytest.approx(int(total[3].replace(",", "")) / 1000)
    assert (len(server.bodies), len(rows())) == (16, 1)


def test_unlabelled_cases_get_predictions_and_no_scores(cli, server):
    Path("new").mkdir()
    Path("new/test.csv").write_text("id,facts,defendant\n1,Ann took it.,Ann\n")
    assert "no list of charges" in cli("run", "--dataset", "new", *server.flags, status=2)
    Path("new/charges.csv").write_text("name\ntheft\nfraud\n")
    server.respond = lambda *_: completion("Ann: theft")
    assert "No labels" in cli("run", "--dataset", "new", *server.flags)
    (path,) = Path("results").rglob("predictions.jsonl")
    assert json.loads(path.read_text()) == {"id": "1", "charges": {"Ann": ["theft"]}}
    assert not rows()


@pytest.mark.parametrize(
    ("suite", "flags", "message"),
    [
        (
            'methods = ["zero-shot"]',
            [],
            's.toml: "methods" is not a setting. Did you mean "method"?',
        ),
        ("limit = ", [], "s.toml: Invalid value"),
        ('[[model]]\nmodel = "openai/x"\nlimit = 3', [], '"limit" is not a setting'),
        ("", ["--limit", "0"], "--limit: Input should be greater than 0"),
        ("", ["--dataset", "mudd"], 'Did you mean "mud"?'),
        ("", ["--model", "gpt-x"], "is not a model"),
        ("", ["--method", "similar"], "is not a method"),
        ("", ["--template", "nope"], "No template or file"),
        ("", ["--split", "nope"], "nope"),
        ("", ["--base-url", "http://127.0.0.1:1/v1"], "needs --model openai/NAME"),
        ("", ["--model", "openai/x", "--base-url", "localhost"], "must be an address"),
        ("", ["--model", "openai/x", "--base-url", "http://a:b@127.0.0.1"], "no password"),
        ("", ["--model", "openai/x"], "OPENAI_API_KEY is not set"),
        ("", ["--model", "openai/x", "--context-window", "9"], "needs --model hf/NAME or"),
        ("", ["--model", "trained/x"], "holds no trained model"),
        ("", ["--model", "vllm/x", "--engine-arg", "data_parallel_size=2"], "vllm serve"),
    ],
)
def test_bad_usage_gets_one_clear_message(cli, suite, flags, message):
    Path("s.toml").write_text(suite)
    assert message in cli("run", "--suite", "s.toml", *flags, status=2)


def test_flags_override_the_suite(cli, server):
    Path("s.toml").write_text('method = ["fixed-1", "fixed-2"]\nlimit = 2\nsplit = "dev"')
    cli("run", "--suite", "s.toml", "--method", "similar-1", "--limit", 3, *server.flags)
    assert [(r["method"], r["split"], r["cases"]) for r in rows()] == [("similar-1", "dev", "3")]
