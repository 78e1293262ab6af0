from dataclasses import replace

import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from harness.datasets import load_dataset, text_key
from harness.errors import InputError
from harness.prompting.demonstrations import Demonstrations, Method
from harness.retrievers import Retriever, best
from harness.retrievers.bm25 import Bm25Index, segment


def chosen(dataset, cases, name, seed=0):
    method = Method.parse(name)
    found = Demonstrations(dataset, Retriever())
    found.prepare(cases, [method])
    return [[e.case for e in found.of(case, method, seed)[: method.count]] for case in cases]


def cases_of(dataset, split="test"):
    return [example.case for example in dataset.splits[split]]


@pytest.mark.parametrize("name", ["mud", "aci"])
def test_ranking_equals_get_scores(real_data, name):
    dataset = load_dataset(name)
    corpus = [case.facts for case in cases_of(dataset, "train")]
    queries = [case.facts for case in cases_of(dataset)[::14]]
    okapi = BM25Okapi([segment(text) for text in corpus])
    for query, scores in zip(queries, Bm25Index(corpus).scores(queries), strict=True):
        expected = okapi.get_scores(segment(query))
        assert scores == pytest.approx(expected, abs=1e-3)
        assert best(scores, 10) == np.argsort(-expected, kind="stable")[:10].tolist()


@pytest.mark.parametrize(
    ("corpus", "query", "order"),
    [
        (["a b", "a c"], "c", [1, 0]),
        (["a b", "a b c"], "a b c", [1, 0]),
        (["same", "same", "same"], "same", [0, 1, 2]),
        (["x", "y"], "unseen", [0, 1]),
        (["...", "!"], "x", [0, 1]),
    ],
)
def test_tiny_corpora_rank_by_overlap_then_position(corpus, query, order):
    (scores,) = Bm25Index(corpus).scores([query])
    assert best(scores, 5) == order


@pytest.mark.parametrize("kind", ["fixed", "similar"])
def test_a_longer_list_extends_a_shorter_one(demo, kind):
    one, three = (chosen(demo, cases_of(demo), f"{kind}-{n}") for n in (1, 3))
    assert [found[:1] for found in three] == one
    assert {len(found) for found in three} == {3}


def test_fixed_is_one_draw_per_seed(demo):
    draws = [set(map(tuple, chosen(demo, cases_of(demo), "fixed-2", s))) for s in (0, 0, 1)]
    assert len(draws[0]) == 1
    assert draws[0] == draws[1] != draws[2]


@pytest.mark.parametrize("name", ["fixed-4", "similar-4"])
def test_a_case_is_never_its_own_demonstration_under_any_id(demo, name):
    cases = [replace(c, id=f"new {c.id}", facts=f" {c.facts}\n") for c in cases_of(demo, "train")]
    for case, found in zip(cases, chosen(demo, cases, name), strict=True):
        assert len(found) == 4
        assert case.facts.strip() not in [other.facts for other in found]


def test_muds_repeated_cases_do_not_retrieve_their_answers(real_data):
    mud = load_dataset("mud")
    cases = [case for case in cases_of(mud) if case.id in ("2569335", "1241617", "2616655")]
    assert {text_key(c.facts) for c in cases} < {text_key(c.facts) for c in cases_of(mud, "train")}
    for case, found in zip(cases, chosen(mud, cases, "similar-4"), strict=True):
        assert text_key(case.facts) not in {text_key(other.facts) for other in found}


def test_too_few_training_cases_are_refused(demo):
    with pytest.raises(InputError, match="needs 61 training cases"):
        chosen(demo, cases_of(demo), "fixed-61")


def test_an_id_bars_an_edited_copy_but_not_a_stranger(demo):
    (drawn,), *_ = chosen(demo, cases_of(demo), "fixed-1")
    stranger = replace(cases_of(demo)[0], id=drawn.id)
    edited = replace(drawn, facts=drawn.facts + " A note was added.")
    for_stranger, for_edited = chosen(demo, [stranger, edited], "fixed-1")
    assert for_stranger == [drawn] != for_edited
