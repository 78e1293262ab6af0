from dataclasses import replace
from pathlib import Path

import pytest

from harness.datasets import load_dataset
from harness.datasets.splits import write_folder
from harness.models.recipe import Recipe
from harness.models.trained import TrainedModel
from harness.models.training.folder import ModelFolder
from harness.models.training.leaks import without_leaks
from harness.models.training.selection import folds_of
from tests.models.toy import twins


def cases_of(examples):
    return [example.case for example in examples]


@pytest.fixture
def train_on(cli, demo):
    def train(name, architecture="tfidf-svm", **splits):
        write_folder(Path(name), {**demo.splits, **splits}, demo.charges)
        printed = cli("train", architecture, "--dataset", name, "--name", name)
        return TrainedModel(ModelFolder(Path("trained_models", name))), printed

    return train


@pytest.mark.parametrize("split", ["dev", "test"])
def test_twins_of_scored_cases_teach_it_nothing(demo, train_on, split):
    clean, printed = train_on("clean")
    assert "Left out" not in printed
    scored = demo.splits[split]
    leaky, printed = train_on("leaky", train=demo.splits["train"] + twins(scored))
    assert leaky.identity == clean.identity
    for text in (printed, Path("trained_models/leaky/README.md").read_text("utf-8")):
        assert text.count(f"Left out {len(scored)} training case(s)") == 1


def test_dev_cases_that_copy_test_cases_select_nothing(demo, train_on):
    clean, _ = train_on("clean")
    leaky, printed = train_on("leaky", dev=demo.splits["dev"] + twins(demo.splits["test"][:3]))
    assert leaky.identity == clean.identity
    assert "Left out 3 dev case(s)" in printed


def test_a_dev_split_that_is_the_test_split_gives_way_to_folds(demo, train_on):
    trained, printed = train_on("leaky", "bm25-vote", dev=twins(demo.splits["test"]))
    assert "Left out the dev split" in printed
    assert trained.info.members == 5
    assert trained.count_selected_on(cases_of(demo.splits["test"])) == 0
    assert trained.count_seen(cases_of(demo.splits["train"])) == 60


@pytest.mark.parametrize("split", ["dev", "test"])
def test_a_split_that_is_the_training_split_is_refused(cli, demo, split):
    write_folder(Path("same"), {**demo.splits, split: twins(demo.splits["train"])}, demo.charges)
    assert "harness data split" in cli("train", "bm25-vote", "--dataset", "same", status=2)
    assert not Path("trained_models").exists()


def test_a_model_knows_near_copies_of_its_cases(demo, train_on):
    trained, _ = train_on("clean")
    near = {split: cases_of(twins(examples)) for split, examples in demo.splits.items()}
    counts = {s: (trained.count_seen(c), trained.count_selected_on(c)) for s, c in near.items()}
    assert counts == {"train": (60, 0), "dev": (0, 12), "test": (0, 0)}


def test_a_case_and_its_twin_share_a_fold(demo):
    train = demo.splits["train"]
    for fold in folds_of(replace(demo, splits={"train": train + twins(train)}), Recipe()):
        held_out = {example.case.id.removeprefix("twin-") for example in fold.dev}
        assert len(fold.dev) == 2 * len(held_out) == 24


def test_a_twin_has_no_vote(demo, train_on):
    trained, _ = train_on("clean", "bm25-vote")
    train = demo.splits["train"]
    same, near = (trained.predict(cases_of(examples)) for examples in (train, twins(train)))
    assert [one.charges for one in near] == [one.charges for one in same]


def test_a_published_benchmark_keeps_its_repeats(real_data):
    mud = load_dataset("mud")
    assert without_leaks(mud) == (mud, {})
    assert without_leaks(replace(mud, name="mine"))[1]["train"] >= 7
