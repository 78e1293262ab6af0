"""Each ablation of sentence-MTL removes one influence, and no other."""

from dataclasses import replace
from typing import get_args

import pytest
import torch

from benchmarks.gpu_check.networks import Form
from harness.models.architectures.sentence_mtl import Ablation
from harness.models.inputs.items import items_of
from harness.models.layers.attention import WIDTH, States
from harness.models.layers.frozen import Embedder
from tests.models.trained import accuracy


def differ(one, other):
    return not torch.allclose(one, other, atol=1e-5)


def reads_sentence_labels(model, examples, _monkeypatch):
    wrong = [replace(e, sentence_charges=e.sentence_charges[::-1]) for e in examples]
    return differ(model.loss(items_of(examples)), model.loss(items_of(wrong)))


def reads_pretrained_vectors(model, examples, monkeypatch):
    usual, vectors = model.loss(items_of(examples)), Embedder.vectors
    monkeypatch.setattr(Embedder, "vectors", lambda *args: -vectors(*args))
    return differ(usual, model.loss(items_of(examples)))


def weighs_by_frequency(model, examples, _monkeypatch):
    usual = model.loss(items_of(examples))
    thieves = [replace(e, charges=dict.fromkeys(e.charges, ("theft",))) for e in examples]
    model.begin(items_of(thieves))
    return differ(usual, model.loss(items_of(examples)))


def weighs_sentences_by_their_charges(model, examples, _monkeypatch):
    sentences = States(torch.randn(1, 3, WIDTH), [3])
    logits = 5 * torch.eye(3, len(model.charge_names)) * torch.tensor([[1], [-1], [0]])
    return differ(model.documents(sentences, logits), model.documents(sentences, -logits))


def relates_charges_as_a_set(model, examples, _monkeypatch):
    rules = torch.randn(1, 4, WIDTH)
    usual, backwards = (model.matcher.relate(States(r, [4])).values for r in (rules, rules.flip(1)))
    return not differ(usual, backwards.flip(1))


REMOVED = {
    "document-only": reads_sentence_labels,
    "no-pretrained-vectors": reads_pretrained_vectors,
    "no-class-weights": weighs_by_frequency,
    "no-sentence-weighting": weighs_sentences_by_their_charges,
    "gru-matcher": relates_charges_as_a_set,
}


@pytest.mark.parametrize("ablation", [None, *get_args(Ablation)])
def test_an_ablation_lacks_just_its_own_part(toy, tiny_encoder, monkeypatch, ablation):
    form, examples = Form("sentence-mtl", {"ablation": ablation}), toy.splits["train"][:4]
    model = form.build(form.task(toy, tiny_encoder, "cpu"), "cpu").eval()
    lacking = []
    for name, has_part in REMOVED.items():
        model.begin(items_of(examples))
        with torch.no_grad(), monkeypatch.context() as patches:
            if not has_part(model, examples, patches):
                lacking.append(name)
    assert lacking == ([ablation] if ablation else [])


def test_its_evidence_is_the_sentence_that_states_the_deed(taught, toy):
    examples, exact = toy.splits["test"], []
    predictions = taught("sentence-mtl").predict([example.case for example in examples])
    for example, prediction in zip(examples, predictions, strict=True):
        for name, charges in example.charges.items():
            sentence = example.case.sentences[example.sentence_charges.index(charges)]
            found = [(s.start, s.end, s.label) for s in prediction.evidence.get(name, ())]
            exact.append(found == [(*sentence, *charges)])
    assert sum(exact) > 0.8 * len(exact)


def test_it_learns_from_a_sentence_encoder_too(taught, toy):
    trained = taught("sentence-mtl", sentence_encoder=True)
    assert accuracy(trained, toy.splits["test"]) > 0.8
    assert not any(name.startswith("reader.gru") for name in trained.model.learned())
