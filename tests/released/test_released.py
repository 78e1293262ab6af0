"""What release 0.1.0 wrote still opens whole. `make.py` made the files, with that release."""

import json
import socket
import tarfile
from pathlib import Path

import pytest
import torch

from harness import api
from harness.hardware import has_bfloat16

FILES = Path(__file__).parent / "0.1.0"
EXPECTED = json.loads((FILES / "expected.json").read_bytes())
TEMPLATES = {"english": FILES / "default.en.j2", "chinese": FILES / "default.zh.j2"}


def unpack(*names):
    for name in ("datasets", *names):
        with tarfile.open(FILES / f"{name}.tar.xz") as archive:
            archive.extractall(filter="data")


def with_released_template(settings):
    return settings | {"template": str(TEMPLATES[settings["dataset"]])}


def assert_same_answers(run, released):
    found = api.predictions(run)
    assert list(map(list, found.predicted)) == released["predicted"]
    assert found.outcome.tolist() == released["outcomes"]


@pytest.fixture
def offline(monkeypatch):
    """The server at the recorded address is long gone, and nothing may look for it."""

    def connect(self, address):
        pytest.fail(f"A request would have gone to {address}.")

    monkeypatch.setattr(socket.socket, "connect", connect)


def test_runs_keep_their_scores_and_answers(cli):
    unpack("results", "model-tfidf-svm", "model-ejudge")
    rows = api.leaderboard().query("source == 'measured' and subset == 'all'").set_index("run")
    assert set(rows.index) == set(EXPECTED["runs"])
    for run, released in EXPECTED["runs"].items():
        for column in ("model", "acc", "macro_f1"):
            assert rows[column][run] == released[column]
        assert_same_answers(run, released)
    assert "always-theft" in cli("leaderboard", "--dataset", "english")


def test_runs_can_be_compared(cli):
    unpack("results")
    runs = {released["model"]: run for run, released in EXPECTED["runs"].items()}
    a, b = runs["always-theft"], runs["trained/tfidf-svm"]
    gap = EXPECTED["runs"][b]["acc"] - EXPECTED["runs"][a]["acc"]
    assert api.compare(a, b).difference["acc"] == pytest.approx(gap, abs=0.02)
    assert "always-theft" in cli("compare", a, EXPECTED["asked"]["similar-2-free"]["run"])


def test_the_report_shows_every_run_and_its_replies(cli):
    unpack("results")
    cli("report")
    files = [path for path in Path("results/report").rglob("*") if path.suffix in (".js", ".json")]
    text = "".join(path.read_text("utf-8") for path in files)
    assert all(run in text for run in EXPECTED["runs"])
    assert "The prompt was filtered." in text


@pytest.mark.parametrize("name", EXPECTED["asked"])
def test_the_same_template_and_settings_find_their_replies(offline, name):
    unpack("stores")
    asked = EXPECTED["asked"][name]
    rows = api.evaluate(**with_released_template(asked["settings"]))
    assert_same_answers(rows.run[0], EXPECTED["runs"][asked["run"]])
    overflowed = name.startswith(("fixed-2", "similar-2"))
    assert rows.shortened[0] == (1 if overflowed else 0)


def test_a_local_model_finds_its_replies():
    unpack("stores")
    estimate = api.evaluate(**with_released_template(EXPECTED["local"]), dry_run=True)
    assert estimate.stored[0] == estimate.requests[0] == 2


def test_a_rejection_of_unknown_kind_is_asked_again(offline, monkeypatch):
    unpack("stores")
    monkeypatch.setenv("HARNESS_CACHE", "rejected")
    estimate = api.evaluate(**with_released_template(EXPECTED["rejected"]), dry_run=True)
    assert (estimate.requests[0], estimate.stored[0]) == (16, 15)


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_trained_models_predict_as_they_did(offline, name):
    unpack("frozen-encoder", f"model-{name}")
    cases = [example.case for example in api.load_dataset("english").splits["test"]]
    predictions = api.predict(f"trained/{name}", cases, device="cpu")
    changed = 0
    for now, then in zip(predictions, EXPECTED["models"][name], strict=True):
        assert now.confidence.keys() == then["confidence"].keys()
        for defendant, charges in then["charges"].items():
            if list(now.charges[defendant]) != charges:
                changed += 1
            elif then["confidence"]:
                released = then["confidence"][defendant]
                assert now.confidence[defendant] == pytest.approx(released, abs=0.02)
    # They were recorded in fp32. In bf16, a near tie can fall either way.
    assert changed <= (3 if has_bfloat16(torch.device("cpu")) else 0)


def test_a_trained_model_still_knows_its_training_cases(cli):
    unpack("model-tfidf-svm")
    Path("english/train.jsonl").replace("english/test.jsonl")
    printed = cli("run", "--dataset", "english", "--model", "trained/tfidf-svm", status=2)
    assert "24 of these 24" in printed
