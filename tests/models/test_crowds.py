import cProfile
import pstats
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import pytest

from harness import api
from harness.cases import Case, Example, Span
from harness.datasets.splits import write_folder
from harness.models.inputs.items import items_of

DEEDS = {
    "assault": "hit him with a frying pan, splitting his eyebrow",
    "false imprisonment": "locked him in the laundry, keeping him there until Sunday",
    "handling stolen goods": "bought sixty bottles, knowing that they were stolen",
}


def names_of(count):
    syllables = product("BDKLMNRST", "aeiou", "lmnrs", "aeiou", ["x"])
    return tuple(map("".join, islice(syllables, count)))


def crowd(count):
    """A sentence for each defendant, with every kind of label."""
    facts, charges, elements = "A fair was held.", {}, {}
    sentences = [(0, len(facts))]
    for number, name in enumerate(names_of(count)):
        charge = list(DEEDS)[number % len(DEEDS)]
        start, facts = len(facts) + 1, f"{facts} {name} {DEEDS[charge]}."
        sentences.append((start, len(facts)))
        charges[name] = (charge,)
        elements[name] = (Span(start + len(name) + 1, len(facts) - 1, "act"),)
    case = Case("crowd", facts, tuple(reversed(charges)), tuple(sentences))
    return Example(case, charges, elements, ((), *charges.values()))


def long_story(names):
    return " ".join(f"On day {day} they took a van." for day in range(3 * len(names)))


WORDINGS = {
    "a sentence each": lambda names: " ".join(f"{name} took a van." for name in names),
    "a clause each": lambda names: "，".join(f"{name} took a van" for name in names),
    "a list": lambda names: f"{', '.join(names)} took a van. {long_story(names)}",
    "a list with titles": lambda names: f"被告人{'、被告人'.join(names)} took a van.",
    "no names": long_story,
}


@pytest.mark.parametrize("wording", WORDINGS)
def test_the_text_that_is_read_grows_with_the_case_and_holds_the_deed(wording):
    read = []
    for names in (names_of(240), names_of(480)):
        items = items_of([Example(Case("1", WORDINGS[wording](names), names))])
        assert sorted(item.defendant for item in items) == sorted(names)
        for item in items:
            assert "took a van" in item.case.facts
            assert item.defendant in item.case.facts or wording == "no names"
        read.append(sum(len(item.case.facts) for item in items))
    assert read[1] < 2.2 * read[0]


def test_labels_follow_their_text_into_an_excerpt():
    whole = crowd(50)
    for item in items_of([whole]):
        facts, (span,) = item.case.facts, item.example.elements[item.defendant]
        assert facts[span.start : span.end] == DEEDS[item.charges[0]]
        assert item.in_whole([span]) == whole.elements[item.defendant]
        pairs = zip(item.case.sentences, item.example.sentence_charges, strict=True)
        labelled = {facts[start:end]: charges for (start, end), charges in pairs}
        assert labelled["A fair was held."] == ()
        assert labelled[f"{item.defendant} {DEEDS[item.charges[0]]}."] == item.charges


def test_each_of_500_defendants_gets_their_own_charge(demo):
    train = (crowd(60), *demo.splits["train"])
    write_folder(Path("own"), {**demo.splits, "train": train}, demo.charges)
    example = crowd(500)
    (prediction,) = api.predict(api.train("tfidf-svm", "own"), [example.case])
    assert prediction.charges == example.charges
    assert tuple(prediction.charges) == example.case.defendants


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("tfidf-svm", None),
        ("bm25-vote", None),
        ("ejudge", {}),
        ("joint", {"fine_tune": True}),
        ("han", {"entity_model": "none"}),
    ],
)
def test_work_grows_linearly_with_the_defendants(demo, tiny_encoder, architecture, settings):
    settings = {} if settings is None else {"encoder": tiny_encoder, "epochs": 1, **settings}

    def calls(count):
        example = crowd(count)
        splits = {"train": [example, *demo.splits["train"][:2]], "dev": demo.splits["dev"][:2]}
        write_folder(Path(f"of-{count}"), splits, demo.charges)
        case = replace(example.case, facts=example.case.facts.replace("fair", "fete"))
        with cProfile.Profile() as profile:
            spec = api.train(architecture, f"of-{count}", **settings)
            (prediction,) = api.predict(spec, [case])
        for spans in prediction.evidence.values():
            assert all(0 <= span.start < span.end <= len(case.facts) for span in spans)
        return pstats.Stats(profile).total_calls

    _, small, medium, large = map(calls, (2, 20, 40, 80))  # the first one pays for the imports
    assert large - medium < 2.5 * (medium - small)
