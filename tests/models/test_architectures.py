import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from harness.cases import Example
from harness.models.architectures import ARCHITECTURES
from harness.models.training.folder import ModelFolder
from harness.models.trained import TrainedModel
from tests.loopback import lines_of, rows

CHANCE = 100 / 8


def load(name):
    return TrainedModel(ModelFolder(Path("trained_models", name)))


def assert_scores_agree_with_decisions(trained, examples, outputs, variant=""):
    cases = [example.case for example in examples]
    predictions = trained.predictions(cases, outputs, variant)
    for prediction, scores in zip(
        predictions, trained.scores(cases, outputs, variant), strict=True
    ):
        assert list(scores) == list(prediction.charges)
        for name, given in prediction.charges.items():
            own = scores[name]
            assert tuple(own) == trained.info.charges
            assert all(0 <= score <= 1 for score in own.values())
            others = [score for charge, score in own.items() if charge not in given]
            assert min(own[charge] for charge in given) > max(others, default=-1)
            if trained.info.multi_label:
                passing = {charge for charge, score in own.items() if score > 0.5}
                assert set(given) == (passing or {max(own, key=own.get)})
            else:
                assert sum(own.values()) == pytest.approx(1)
            if variant == "oracle":
                assert not prediction.confidence
            else:
                assert 0 < prediction.confidence[name] < 1


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_it_learns_reloads_and_predicts_alike_at_any_batch_size(cli, demo, flags_for, architecture):
    cli("train", architecture, *flags_for(architecture))
    trained = load(f"{architecture}-demo")
    for split in ("train", "dev"):
        cli("run", "--suite", "trained", "--split", split)
    by_split = {row["split"]: row for row in rows()}
    assert float(by_split["train"]["acc"]) > (2 if architecture == "han-siamese" else 3) * CHANCE
    for metric, in_training in trained.info.dev_scores.items():
        assert float(by_split["dev"][metric]) == in_training
    examples = [Example(example.case) for example in demo.splits["test"]]
    together = trained.outputs(examples)
    assert_scores_agree_with_decisions(trained, examples, together)
    trained.model.cases_per_pass = 1
    for one, other in zip(together, trained.outputs(examples), strict=True):
        for key in one:
            assert np.allclose(one[key], other[key], atol=0.03)
    kinds = {path.suffix for path in Path("trained_models").rglob("[!.]*.*") if path.is_file()}
    assert kinds <= {".safetensors", ".json", ".md", ".lock"}


def test_ejudge_explains_itself_and_its_variants_reuse_its_weights(cli, demo, flags_for):
    cli("train", "ejudge", *flags_for("ejudge"), "--tune-rules", "--temperature", 0.05)
    variants = ARCHITECTURES["ejudge"].variants
    flags = [f"--variant={variant}" for variant in ("standard", *variants)]
    printed = cli("run", "--model", "trained/ejudge-demo", "--split", "train", *flags)
    assert "Element extraction F1, hard" in printed
    by_variant = {row["variant"]: row for row in rows()}
    assert set(by_variant) == {"", *variants}
    assert float(by_variant["oracle"]["acc"]) > 3 * CHANCE
    for line in lines_of(by_variant[""], "predictions.jsonl"):
        assert {name: [rule] for name, rule in line["rules"].items()} == line["charges"]
        assert line["evidence"].keys() == line["charges"].keys()
    trained, examples = load("ejudge-demo"), demo.splits["test"]
    outputs = trained.outputs([Example(example.case) for example in examples])
    for variant in variants:
        assert_scores_agree_with_decisions(trained, examples, outputs, variant)
    case = demo.splits["test"][0].case
    Path("case.txt").write_text(case.facts)
    names = [f"--defendant={name}" for name in case.defendants]
    printed = cli("predict", "case.txt", "--model", "trained/ejudge-demo", *names)
    assert printed.count("  rule: ") == len(names)
    cli("run", "--model", "trained/ejudge-demo", "--perturb", "shuffle")
    assert "no variant" in cli("run", "--suite", "trained", "--variant", "nope", status=2)


@pytest.mark.parametrize(
    ("variant", "favoured"),
    [("", 1), ("no-category-selector", 4), ("no-rule-selector", 2), ("no-verifier", 0)],
)
def test_the_verifier_weighs_category_against_rule(demo, variant, favoured):
    from harness.models.ejudge import EJudge

    judge = EJudge.__new__(EJudge)
    vars(judge).update(charge_names=list("abcde"), category_of=np.array([0, 1, 1, 2, 3]))
    output = {
        "categories": np.array([3.0, 2.0, 1.0, 0.0]),
        "rules": np.array([0.1, 0.5, 0.2, 0.0, 0.9]),
        "plain": np.array([0.0, 0.0, 5.0, 0.0, 9.0]),
    }
    choice = {"eta": 3, "alpha": 1, "beta": 10, "variant": variant}
    assert judge.decide(output, choice) == ("abcde"[favoured],)


def test_a_case_longer_than_the_window_is_read_whole(cli, demo, flags_for):
    cli("train", "encoder", *flags_for("encoder"), "--epochs", 1, "--elements", "--subset", "hard")
    trained = load("encoder-demo-elements-hard-only")
    case = demo.splits["test"][0].case
    endings = [replace(case, facts=f"{case.facts * 8} {end}") for end in ("knife", "contract")]
    (first, *_), (second, *_) = (trained.outputs([Example(ending)]) for ending in endings)
    assert not np.allclose(first["kinds"][-1], second["kinds"][-1], atol=1e-3)
    assert np.allclose(first["kinds"][0], second["kinds"][0])


def test_each_ablation_of_sentence_mtl_changes_the_model(cli, demo, flags_for):
    ablations = ["document-only", "no-pretrained-vectors", "no-class-weights"]
    ablations += ["no-sentence-weighting", "gru-matcher"]
    forms = [[], ["--sentence-encoder"], *(["--ablation", name] for name in ablations)]
    seen = set()
    for number, form in enumerate(forms):
        quick = [*flags_for("sentence-mtl"), "--epochs", 1, "--subset", "hard", "--batch-size", 40]
        cli("train", "sentence-mtl", *quick, *form, "--name", number)
        seen.add(
            load(str(number))
            .outputs([Example(demo.splits["test"][0].case)])[0]["charges"]
            .tobytes()
        )
    assert len(seen) == len(forms)


@pytest.mark.parametrize(
    "architecture", ["joint", "ejudge", "sentence-mtl", "tfidf-svm", "bm25-vote"]
)
def test_several_charges_and_no_dev_split(cli, demo, flags_for, architecture):
    source = Path(__file__).parents[2] / "harness/datasets/demo"
    Path("own").mkdir()
    Path("own/charges.jsonl").write_bytes((source / "charges.jsonl").read_bytes())
    cases = [json.loads(line) for line in (source / "train.jsonl").read_text("utf-8").splitlines()]
    for case in cases:
        for person in case["defendants"]:
            person["charges"] = sorted({*person["charges"], "theft", "assault"})
        for sentence in case["sentences"]:
            sentence["charges"] = sorted({*sentence["charges"], "theft", "assault"})
    for split, part in (("train", cases[:15]), ("test", cases[15:20])):
        Path(f"own/{split}.jsonl").write_text("\n".join(map(json.dumps, part)))
    quick = ["--epochs", 2, "--batch-size", 8] if flags_for(architecture) else []
    cli("train", architecture, "--dataset", "own", *flags_for(architecture), *quick)
    trained, examples = load(f"{architecture}-own"), [Example(e.case) for e in demo.splits["dev"]]
    assert trained.info.members == 5
    assert_scores_agree_with_decisions(trained, examples, trained.outputs(examples))
    cli("run", "--suite", "trained", "--dataset", "own")
    for line in lines_of(rows()[0], "predictions.jsonl"):
        assert all({"theft", "assault"} <= set(given) for given in line["charges"].values())


def test_entities_are_masked_by_a_real_tagger():
    import torch

    from harness.cases import Case
    from harness.models.layers.frozen import EntityFinder
    from harness.models.inputs.items import items_of
    from harness.models.inputs.masking import masked_sentences

    finder = EntityFinder("dslim/bert-base-NER", None, torch.device("cpu"))
    case = Case("1", "Okoro met Rajeshwar Prasad in Calcutta. Then Lee ran.", ("Okoro", "Lee"))
    first, _ = masked_sentences(items_of([Example(case)]), finder)
    assert first == ["accused met person in place.", "Then accomplice ran."]
