"""What must hold for every architecture."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from benchmarks.gpu_check.networks import neural_forms
from harness import api
from harness.cases import Case, Example
from harness.datasets.splits import write_folder
from harness.models.architectures import NAMES
from harness.models.inputs.items import items_of
from harness.models.inputs.masking import masked_sentences
from harness.models.layers.frozen import EntityFinder
from harness.models.training.selection import unlabelled
from tests.loopback import rows
from tests.models.toy import toy_dataset
from tests.models.trained import accuracy, assert_scores_agree_with_decisions, load

ROOT = Path(__file__).parents[2]
NEURAL = list(dict.fromkeys(form.name for form in neural_forms()))
# On the toy cases, one charge for all gets about 0.3, and one for each case 0.67 at most.
LEARNED = 0.8
LEARNED_IN_PART = {
    "bm25-vote": 0.45,  # it cannot tell a case's defendants apart
    "han-siamese": 0.6,  # it learns slowly, as only their definitions part the charges
    "lora": 0.5,  # one random layer learns the deeds, but not whose they are
}


@pytest.mark.parametrize("architecture", NAMES)
def test_it_charges_each_defendant_of_held_out_cases(taught, toy, architecture):
    learned = LEARNED_IN_PART.get(architecture, LEARNED)
    assert accuracy(taught(architecture), toy.splits["test"]) > learned


@pytest.mark.parametrize("architecture", NAMES)
def test_reloaded_it_predicts_as_in_training_and_at_any_batch_size(taught, toy, architecture):
    trained, dev = taught(architecture), toy.splits["dev"]
    assert 100 * accuracy(trained, dev) == pytest.approx(trained.info.dev_scores["acc"], abs=0.01)
    together = trained.outputs(unlabelled(dev))
    assert_scores_agree_with_decisions(trained, dev)
    trained.model.cases_per_pass = 1
    for one, other in zip(together, trained.outputs(unlabelled(dev)), strict=True):
        for key in one:
            assert np.allclose(one[key], other[key], atol=0.05), key


def test_a_folder_holds_no_pickle_and_its_row_has_its_dev_scores(
    cli, taught, toy_folder, toy_models
):
    scores = taught("encoder").info.dev_scores
    where = ["--dataset", toy_folder, "--models", toy_models]
    cli("run", "--model", "trained/encoder", "--split", "dev", *where)
    assert {metric: float(rows()[0][metric]) for metric in scores} == scores
    kinds = {path.suffix for path in toy_models.rglob("[!.]*.*") if path.is_file()}
    assert kinds <= {".safetensors", ".json", ".j2", ".md", ".lock"}


@pytest.mark.parametrize("architecture", NEURAL)
def test_no_weight_matrix_collapses(taught, architecture):
    """Decay that passes through Adam's scaling erases any matrix whose gradient is faint."""
    trained = taught(architecture)
    trained.predict([Case("1", "Rain.")])
    first = trained.architecture.build(trained.model.task, "cpu").learned()
    for name, value in trained.model.learned().items():
        if value.ndim > 1:
            assert value.norm() >= 0.7 * first[name].norm(), name


def test_every_network_and_hf_keep_their_tensors_on_a_second_device():
    wanted = ["train ", "greedy", "sampled", "constrained", "rank"]
    command = [sys.executable, "-m", "tests.simulated_device", *(f"--only={w}" for w in wanted)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("\nok train ") == len(neural_forms())
    assert done.stdout.count("\nok hf/ ") == 8


@pytest.mark.parametrize("architecture", ["joint", "ejudge", "sentence-mtl", "tfidf-svm"])
def test_a_defendant_with_two_deeds_gets_two_charges(settings_for, architecture):
    several = toy_dataset(multi_label=True)
    write_folder(Path("own"), several.splits, several.charges)
    api.train(architecture, "own", name="own", **settings_for(architecture))
    trained = load("own")
    assert accuracy(trained, several.splits["test"]) > 0.7  # one charge each would get 0.5 at most
    assert_scores_agree_with_decisions(trained, several.splits["dev"])


@pytest.mark.parametrize("architecture", ["joint", "bm25-vote"])
def test_without_a_dev_split_five_folds_are_averaged(settings_for, architecture):
    several = toy_dataset(multi_label=True)
    write_folder(Path("own"), {"train": several.splits["train"][:20]}, several.charges)
    quick = {"epochs": 1} if architecture in NEURAL else {}
    api.train(architecture, "own", name="own", **settings_for(architecture, **quick))
    trained, examples = load("own"), unlabelled(several.splits["dev"])
    members = []
    for path in Path("trained_models/own/weights").glob("member-*"):
        trained.model.load_weights(load_file(path))
        members.append(trained.model.outputs(items_of(examples))[0])
    assert len(members) == 5
    for key, averaged in trained.outputs(examples)[0].items():
        assert np.allclose(averaged, np.mean([one[key] for one in members], axis=0), atol=1e-5)
    assert any(not np.allclose(members[0][key], members[1][key]) for key in members[0])
    assert_scores_agree_with_decisions(trained, examples)


def test_a_case_longer_than_the_window_is_read_whole(cli, demo, flags_for):
    cli("train", "encoder", *flags_for("encoder", epochs=1), "--elements", "--subset", "hard")
    trained = load("encoder-demo-elements-hard-only")
    case = demo.splits["test"][0].case
    endings = [replace(case, facts=f"{case.facts * 8} {end}") for end in ("knife", "contract")]
    (first, *_), (second, *_) = (trained.outputs([Example(ending)]) for ending in endings)
    assert not np.allclose(first["kinds"][-1], second["kinds"][-1], atol=1e-3)
    assert np.allclose(first["kinds"][0], second["kinds"][0])


def test_entities_are_masked_by_a_real_tagger():
    finder = EntityFinder("dslim/bert-base-NER", None, torch.device("cpu"))
    case = Case("1", "Okoro met Rajeshwar Prasad in Calcutta. Then Lee ran.", ("Okoro", "Lee"))
    first, _ = masked_sentences(items_of([Example(case)]), finder)
    assert first == ["accused met person in place.", "Then accomplice ran."]
