import json
import shutil
import tarfile
from pathlib import Path

import pytest

from harness import api
from harness.datasets.splits import write_folder
from harness.errors import InputError
from harness.models.trained import TrainedModel
from harness.models.training.folder import ModelFolder

RELEASED = Path(__file__).parents[1] / "released/0.1.0"
MODEL = Path("trained_models/bm25-vote-demo")


def contents(folder):
    return {path.name for path in folder.iterdir()} - {"training.lock"}


@pytest.mark.parametrize("aside", [".weights.replaced", "weights.old"])
def test_weights_survive_a_crash_while_they_are_replaced(cli, aside):
    cli("train", "bm25-vote")
    whole = contents(MODEL)
    (MODEL / "weights").rename(MODEL / aside)
    cli("run", "--model", "trained/bm25-vote-demo")
    assert "--overwrite" in cli("train", "bm25-vote", status=2)
    cli("train", "bm25-vote", "--overwrite")
    assert contents(MODEL) == whole


def released(name):
    with tarfile.open(RELEASED / f"model-{name}.tar.xz") as archive:
        archive.extractall(filter="data")
    return Path("trained_models", name)


def damaged_forms(content):
    return [None, b"", content[: len(content) // 2], b"\xff\xfe", b"null", b"[]", b"{}", b"[1]"]


@pytest.mark.parametrize("source", ["new", "tfidf-svm", "encoder"])
def test_any_damaged_file_gives_one_message(cli, demo, source):
    if source == "new":
        cli("train", "bm25-vote")
    folder = MODEL if source == "new" else released(source)
    spec, cases = f"trained/{folder.name}", [demo.splits["test"][0].case]
    files = [path for path in (folder / "weights").rglob("*") if path.is_file()]
    assert len(files) >= 4
    for path in files:
        whole = path.read_bytes()
        is_asset = path.parent.name == "encoder"  # which transformers reads, and names as a whole
        for content in [b""] if is_asset else damaged_forms(whole):
            path.unlink() if content is None else path.write_bytes(content)
            with pytest.raises(InputError, match=folder.name) as refusal:
                api.predict(spec, cases)
            assert is_asset or content is None or path.name in str(refusal.value)
        path.write_bytes(whole)
    assert api.predict(spec, cases)


def test_one_changed_byte_is_found_and_spares_the_other_models(cli):
    for architecture in ("bm25-vote", "tfidf-svm"):
        cli("train", architecture)
    path = MODEL / "weights/member-0.safetensors"
    path.write_bytes(path.read_bytes().replace(b"knife", b"spoon"))
    printed = cli("run", "--suite", "trained")
    assert f"{path} is damaged" in printed and "trained/tfidf-svm-demo" in printed
    cli("train", "bm25-vote", "--overwrite")
    cli("run", "--model", "trained/bm25-vote-demo")


@pytest.mark.parametrize(
    "name", ["README.md", "model.json", ".gitignore", "weights/mine.bin", "checkpoint/mine.bin"]
)
def test_training_replaces_nobody_elses_file(cli, name):
    path = Path("trained_models/notes", name)
    path.parent.mkdir(parents=True)
    path.write_text("Mine.")
    for flags in ([], ["--overwrite"]):
        printed = cli("train", "bm25-vote", "--name", "notes", *flags, status=2)
        assert "no part of a trained model" in printed
    assert path.read_text() == "Mine."
    assert contents(Path("trained_models/notes")) == {Path(name).parts[0]}


def test_files_that_training_does_not_write_may_stay(cli):
    MODEL.mkdir(parents=True)
    (MODEL / "train.log").write_text("Mine.")
    cli("train", "bm25-vote")
    assert (MODEL / "train.log").read_text() == "Mine."


def test_the_fingerprint_follows_all_that_decides_the_answers(cli, demo):
    splits = {**demo.splits, "dev": demo.splits["dev"][:3]}
    write_folder(Path("other-dev"), splits, demo.charges)
    for name, dataset in {"one": "demo", "again": "demo", "other": "other-dev"}.items():
        cli("train", "bm25-vote", "--dataset", dataset, "--name", name)
    one, again, other = (
        TrainedModel(ModelFolder(Path("trained_models", name))).identity
        for name in ("one", "again", "other")
    )
    assert one == again == json.loads(json.dumps(one))
    assert one["weights_hash"] == other["weights_hash"]
    assert one["fingerprint"] != other["fingerprint"]
    shutil.rmtree("trained_models/one/weights")
    assert ModelFolder(Path("trained_models/one")).info().fingerprint == one["fingerprint"]


@pytest.mark.parametrize(("name", "calibrated"), [("ejudge", False), ("joint-tuned", True)])
def test_released_weights_give_scores_and_have_an_identity(demo, name, calibrated):
    trained = TrainedModel(ModelFolder(released(name)))
    assert trained.is_calibrated == calibrated
    assert trained.identity["fingerprint"] and trained.info.fingerprint is None
    examples = demo.splits["test"][:3]
    cases, outputs = [example.case for example in examples], trained.outputs(examples)
    pairs = zip(trained.predictions(cases, outputs), trained.scores(cases, outputs), strict=True)
    for prediction, scores in pairs:
        assert {n: (max(own, key=own.get),) for n, own in scores.items()} == prediction.charges
