"""Each of EJudge's modules changes its predictions, and does so through its own input."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from harness import api
from harness.cases import Example
from harness.models.inputs.items import items_of
from harness.models.training.selection import merit, unlabelled
from tests.loopback import rows
from tests.models.toy import SCENERY
from tests.models.trained import accuracy, assert_scores_agree_with_decisions, load

ONE_PASS = {"one_pass": True}
NO_RULE_SELECTOR = {"ablation": "no-rule-selector"}
both_forms = pytest.mark.parametrize("form", [{}, ONE_PASS], ids=["two passes", "one pass"])


@pytest.fixture
def hard(toy):
    return [example for example in toy.splits["test"] if example.is_hard]


def predict(trained, examples):
    return trained.predictions([example.case for example in examples], trained.outputs(examples))


def exchanged(by_defendant):
    return dict(zip(by_defendant, reversed(by_defendant.values()), strict=True))


@pytest.mark.parametrize("form", [ONE_PASS, NO_RULE_SELECTOR], ids=["one pass", "-RS"])
def test_its_other_forms_learn_too(taught, toy, form):
    assert accuracy(taught("ejudge", **form), toy.splits["test"]) > 0.8


@both_forms
def test_the_element_selector_finds_the_defendants_own_act(taught, hard, form):
    predictions, exact = predict(taught("ejudge", **form), unlabelled(hard)), []
    for example, prediction in zip(hard, predictions, strict=True):
        for name, (act,) in example.elements.items():
            found = [(s.label, s.start <= act.start < s.end) for s in prediction.evidence[name]]
            exact.append(found == [("act", True)])
    assert np.mean(exact) > 0.8


def test_the_matched_rule_follows_the_elements_that_it_is_given(taught, hard):
    framed = [Example(example.case, elements=exchanged(example.elements)) for example in hard]
    follows = [
        prediction.rules[name] == charge
        for example, prediction in zip(hard, predict(taught("ejudge"), framed), strict=True)
        for name, (charge,) in exchanged(example.charges).items()
    ]
    assert np.mean(follows) > 0.8


@pytest.mark.parametrize(("form", "is_apart"), [({}, True), (ONE_PASS, False)])
def test_only_the_second_pass_reads_the_elements_apart(taught, hard, form, is_apart):
    example, trained = hard[0], taught("ejudge", **form)
    opening = example.case.sentences[0][1]
    other = " ".join(SCENERY)[: opening - 1] + example.case.facts[opening - 1 :]
    (first, _), (second, _) = (
        trained.outputs([Example(replace(example.case, facts=facts), elements=example.elements)])
        for facts in (example.case.facts, other)
    )
    assert not np.allclose(first["categories"], second["categories"])
    assert np.allclose(first["rules"], second["rules"]) == is_apart


@pytest.mark.parametrize(("form", "reads_rules"), [({}, True), (NO_RULE_SELECTOR, False)])
def test_the_rule_selector_goes_by_the_text_of_the_rules(taught, toy, form, reads_rules):
    examples = unlabelled(toy.splits["test"])
    trained, misled = taught("ejudge", **form), taught("ejudge", **form)
    theft, fraud, *others = toy.charges
    misled.model.task = replace(misled.model.task, charges=(fraud, theft, *others))
    wanted = {("theft",): ("fraud",), ("fraud",): ("theft",)} if reads_rules else {}
    pairs = list(zip(predict(trained, examples), predict(misled, examples), strict=True))
    follows = [
        found.charges[name] == wanted.get(charges, charges)
        for usual, found in pairs
        for name, charges in usual.charges.items()
    ]
    assert np.mean(follows) > 0.9
    assert all(bool(found.rules) == reads_rules for _, found in pairs)


@both_forms
def test_the_category_selector_learns_the_category(taught, toy, form):
    examples, trained = toy.splits["test"], taught("ejudge", **form)
    category_of = dict(zip(toy.charge_names, trained.model.category_of, strict=True))
    pairs = zip(items_of(examples), trained.outputs(unlabelled(examples)), strict=True)
    right = [
        output["categories"].argmax() == category_of[item.charges[0]] for item, output in pairs
    ]
    assert np.mean(right) > 0.9


@pytest.mark.parametrize(
    ("persons_lead", "variant", "charge"),
    [
        (1, "", "theft"),  # the rule outweighs a slight lead of the other category
        (1, "no-verifier", "kidnapping"),  # unless only the likeliest category is searched
        (9, "", "kidnapping"),  # a clear lead outweighs the rule
        (9, "no-category-selector", "theft"),
    ],
)
def test_the_verifier_weighs_category_against_rule(taught, toy, persons_lead, variant, charge):
    trained, (item,) = taught("ejudge"), items_of(toy.splits["test"][:1])
    (output,) = trained.outputs([item.example])
    output |= {"categories": np.array([persons_lead, 0.0]), "rules": np.array([4.0, 0, 0, 1])}
    choice = {"eta": 3, "alpha": 0.5, "beta": 0.5, "gamma": 0, "variant": variant}
    verdict = trained.model.explain(item, output, choice)
    assert (verdict.charges, verdict.rule) == ((charge,), "theft")


def test_one_pass_has_a_classifier_that_stands_in_for_the_rules(taught, toy):
    trained, (item,) = taught("ejudge", **ONE_PASS), items_of(toy.splits["test"][:1])
    (output,) = trained.outputs([item.example])
    output |= {"categories": np.zeros(2), "rules": np.eye(4)[0], "plain": np.eye(4)[1]}
    choices = (trained.info.choice | {"eta": 3, "variant": v} for v in ("", "no-rule-selector"))
    verdicts = [trained.model.explain(item, output, choice) for choice in choices]
    assert [(one.charges, one.rule) for one in verdicts] == [
        (("theft",), "theft"),
        (("fraud",), ""),
    ]


def test_the_contrast_wants_each_rule_to_prefer_its_own_defendants(taught, hard):
    model, items = taught("ejudge").model, items_of(hard[:1])
    fitting = 10 * model.gold(items)[:, None]
    assert model.contrast(fitting, items) < 0.01 < 5 < model.contrast(fitting.flip(0), items)
    assert model.contrast(torch.zeros_like(fitting), items).item() == pytest.approx(np.log(2))


@both_forms
def test_each_variant_gets_a_row_from_the_same_weights(
    cli, taught, toy, toy_folder, toy_models, form
):
    trained, name = taught("ejudge", **form), "-".join(["trained/ejudge", *form])
    variants, where = trained.recipe.run_variants, ["--model", name, "--models", toy_models]
    flags = [f"--variant={variant}" for variant in ("standard", *variants)]
    assert "Element extraction F1, hard" in cli("run", "--dataset", toy_folder, *where, *flags)
    assert len({row["variant"] for row in rows()}) == len(flags)
    assert all(("one-pass" in row["variant"]) == bool(form) for row in rows())
    for variant in variants:
        assert_scores_agree_with_decisions(trained, toy.splits["dev"], variant)
    case = toy.splits["test"][1].case
    Path("case.txt").write_text(case.facts)
    names = [f"--defendant={name}" for name in case.defendants]
    assert cli("predict", "case.txt", *where, *names).count("  rule: ") == 2
    if not form:
        asked = ["--dataset", toy_folder, "--variant", "no-rule-selector"]
        assert "no variant" in cli("run", *where, *asked, status=2)


def test_the_temperature_can_be_searched(settings_for, toy_folder):
    quick = settings_for("ejudge", epochs=1, one_pass=True)
    api.train("ejudge", toy_folder, name="best", search_temperature=True, **quick)
    merits = {}
    for temperature in (0.1, 0.05, 0.01):
        api.train("ejudge", toy_folder, name=str(temperature), temperature=temperature, **quick)
        merits[temperature] = merit(load(str(temperature)).info.dev_scores, False)
    assert merits[load("best").recipe.temperature] == max(merits.values()) > min(merits.values())
