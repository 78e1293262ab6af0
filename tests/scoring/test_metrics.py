import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from harness.cases import Case, Example, Prediction
from harness.scoring import METRICS, counts, point_scores, score
from harness.scoring.verdicts import judge, judge_all
from tests.scoring.builders import example, prediction, right_on

CHARGES = "abcde"
charge_lists = st.lists(st.sampled_from(CHARGES), max_size=3)
defendants = st.tuples(charge_lists.filter(bool), charge_lists)
runs = st.lists(st.lists(defendants, min_size=1, max_size=3), min_size=1, max_size=8)


def built(run):
    examples, predictions = [], []
    for number, case in enumerate(run):
        gold, given = (
            {f"D{n}": " ".join(one[side]) for n, one in enumerate(case)} for side in (0, 1)
        )
        examples.append(example(number, **gold))
        predictions.append(prediction(number, **given))
    return examples, predictions


def by_scikit_learn(run):
    gold, given = (
        np.array([[charge in one[side] for charge in CHARGES] for case in run for one in case])
        for side in (0, 1)
    )
    macros = precision_recall_fscore_support(
        gold, given, labels=np.flatnonzero(gold.any(0)), average="macro", zero_division=0
    )[:3]
    case_acc = np.mean([all(set(a) == set(b) for a, b in case) for case in run])
    ceiling = np.mean(
        [{c for a, _ in case for c in a} == {c for _, b in case for c in b} for case in run]
    )
    return pytest.approx(100 * np.array([accuracy_score(gold, given), *macros, case_acc, ceiling]))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(runs)
def test_scores_equal_scikit_learns(run):
    assert np.array(list(point_scores(*built(run)).values())) == by_scikit_learn(run)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(runs, st.randoms(use_true_random=False))
def test_a_resample_scores_as_the_drawn_cases_would(run, chance):
    drawn = [chance.randrange(len(run)) for _ in run]
    weights = np.bincount(drawn, minlength=len(run)).astype(np.int32)[:, None]
    values = counts.Counts(judge_all(*built(run))).metrics(weights)[:, 0]
    assert values == by_scikit_learn([run[at] for at in drawn])


@pytest.mark.parametrize(
    ("answer", "kinds", "case_acc", "ceiling"),
    [
        (prediction(1, A="x", B="y"), "right right", 100, 100),
        (prediction(1, A="y", B="x"), "wrong_defendant wrong_defendant", 0, 100),
        (prediction(1, A="x", B="z"), "right wrong_charge", 0, 0),
        (prediction(1, A="x", B="", unassigned="y"), "right unanswered", 0, 100),
        (prediction(1, A="", B="", unassigned="x y q"), "unanswered unanswered", 0, 0),
        (prediction(1, A="x", B="y", off_list={"B": ("q",)}), "right off_list", 0, 0),
        (prediction(1, A="x", B="y", outcome="cut_off"), "cut_off cut_off", 0, 0),
        (prediction(1, A="x", B="y", outcome="refused"), "unanswered unanswered", 0, 0),
    ],
)
def test_kinds_of_error(answer, kinds, case_acc, ceiling):
    gold = example(1, A="x", B="y")
    assert [one.kind for one in judge(gold, answer).defendants] == kinds.split()
    scores = score([gold], [answer]).subsets["all"]
    assert (scores.values["case_acc"], scores.values["ceiling"]) == (case_acc, ceiling)
    assert scores.values["acc"] == 50 * kinds.split().count("right")
    assert scores.unanswered == kinds.count("unanswered") + kinds.count("cut_off")
    assert (scores.defendants, scores.outcomes) == (2, {answer.outcome: 1})


def test_an_off_list_answer_adds_no_class_and_spares_the_charge_beside_it():
    values = point_scores([example(1, A="x")], [prediction(1, A="x", off_list={"A": ("q",)})])
    assert (values["acc"], values["macro_f1"]) == (0, 100)


def test_no_charge_is_right_only_as_an_answer():
    acquitted = [example(1, A="")]
    assert point_scores(acquitted, [prediction(1, A="")])["acc"] == 100
    refused = point_scores(acquitted, [prediction(1, A="", outcome="refused")])
    assert set(refused.values()) == {0}


@pytest.mark.parametrize(
    ("examples", "cases"),
    [
        ([example(1, A="x y")], {"all": 1}),
        ([example(1, A="x y", B="y x")], {"all": 1, "easy": 1}),
        ([example(1, A="x", B="y"), example(2, A="x")], {"all": 2, "easy": 1, "hard": 1}),
    ],
)
def test_subsets_appear_where_they_mean_something(examples, cases):
    subsets = score(examples, right_on(examples, [])).subsets
    assert {name: scores.cases for name, scores in subsets.items()} == cases


def test_unlabelled_cases_have_no_scores():
    case = Case("1", "facts")
    assert score([Example(case)], [Prediction.empty(case, "answered")]) is None


def test_order_and_numbering_of_cases_change_nothing():
    chance = random.Random(0)
    run = [[([chance.choice(CHARGES)], [chance.choice(CHARGES)])] * 2 for _ in range(30)]
    examples, predictions = built(run)
    pairs = chance.sample(list(zip(examples, predictions, strict=True)), 30)
    moved = [replace(one, case=replace(one.case, id=str(n))) for n, (one, _) in enumerate(pairs)]
    answers = [replace(one, id=str(n)) for n, (_, one) in enumerate(pairs)]
    assert score(moved, reversed(answers)) == score(examples, predictions)


def test_a_rare_charge_does_not_pull_a_perfect_interval_down():
    examples = [example(n, A="rare" if n == 0 else "common") for n in range(20)]
    intervals = score(examples, right_on(examples, range(20))).subsets["all"].intervals
    assert intervals == dict.fromkeys(METRICS, pytest.approx((83.157, 100), abs=0.001))


def many_rare_charges():
    """Each charge has one case, and each wrong answer names a charge that others have right."""
    examples = [example(n, A=f"c{n}") for n in range(300)]
    return examples, [prediction(n, A=f"c{n % 100}") for n in range(300)]


def test_a_macro_score_lies_within_its_interval():
    examples, predictions = many_rare_charges()
    scores = score(examples, predictions).subsets["all"]
    resampled = counts.Counts(judge_all(examples, predictions)).resampled()
    assert np.percentile(resampled[METRICS.index("macro_p")], 2.5) > scores.values["macro_p"]
    assert all(low < scores.values[name] < high for name, (low, high) in scores.intervals.items())


def test_intervals_resample_cases_and_not_defendants():
    examples = [example(n, A="x", B="x", C="x", D="x") for n in range(400)]
    intervals = score(examples, right_on(examples, range(200))).subsets["all"].intervals
    margin = 1.96 * 50 / 400**0.5
    assert intervals["acc"] == pytest.approx((50 - margin, 50 + margin), abs=0.4)


def test_resampling_in_small_batches_gives_the_same_intervals(monkeypatch):
    examples = [example(n, A=CHARGES[n % 5]) for n in range(30)]
    at_once = score(examples, right_on(examples, range(17)))
    monkeypatch.setattr(counts, "WEIGHTS_AT_ONCE", 9000)
    assert score(examples, right_on(examples, range(17))) == at_once


def test_scores_by_charge_and_confusions():
    examples = [example(1, A="x y"), example(2, A="y"), example(3, A="y")]
    metrics = score(examples, [prediction(1, A="y z"), prediction(2, A=""), prediction(3, A="x y")])
    assert list(metrics.charges) == ["y", "x"]
    assert vars(metrics.charges["y"]) == pytest.approx(
        {"support": 3, "precision": 100, "recall": 200 / 3, "f1": 80}
    )
    assert metrics.confusion == {"": {"x": 1}, "x": {"z": 1}, "y": {"": 1, "y": 2}}
