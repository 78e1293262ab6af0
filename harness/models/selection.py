"""Held-out cases, and choosing on them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from harness.cases import Dataset, Example
from harness.datasets import text_key
from harness.errors import InputError
from harness.models.base import Arrays, Choice, Model, Verdict, items_of, predictions_of
from harness.models.recipe import Recipe
from harness.scoring import point_scores

FOLDS = 5
CRITERIA = ("acc", "macro_p", "macro_r", "macro_f1", "case_acc")


@dataclass(frozen=True)
class Fold:
    train: list[Example]
    dev: list[Example]


def folds_of(dataset: Dataset, recipe: Recipe) -> list[Fold]:
    """Train and dev or, without a dev split, five folds with copies of a case kept together."""
    train, dev = (
        [
            example
            for example in dataset.splits.get(split, ())
            if example.charges and recipe.subset in (None, "hard" if example.is_hard else "easy")
        ]
        for split in ("train", "dev")
    )
    keys = [text_key(example.case.facts) for example in train]
    texts = sorted(set(keys))
    if len(texts) < (1 if dev else FOLDS):
        raise InputError(
            f"{dataset.name} has {len(texts)} {recipe.subset or 'distinct'} training case(s), "
            "too few to train and select on."
        )
    if dev:
        return [Fold(train, dev)]
    random.Random(recipe.seed).shuffle(texts)
    fold_of = {text: position % FOLDS for position, text in enumerate(texts)}
    numbered = [(fold_of[key], example) for key, example in zip(keys, train, strict=True)]
    return [
        Fold([e for n, e in numbered if n != fold], [e for n, e in numbered if n == fold])
        for fold in range(FOLDS)
    ]


def unlabelled(examples: Sequence[Example]) -> list[Example]:
    return [Example(example.case) for example in examples]


def merit(scores: dict[str, float], multi_label: bool) -> float:
    """Each paper's own criterion: macro-F1 for ACI's task, the mean of five scores for MUD's."""
    return scores["macro_f1"] if multi_label else sum(map(scores.__getitem__, CRITERIA)) / 5


def choose(
    model: Model, examples: Sequence[Example], outputs: Sequence[Arrays]
) -> tuple[Choice, dict[str, float]]:
    """The decision that does best on held-out examples, and its scores."""
    pairs = list(zip(items_of(unlabelled(examples)), outputs, strict=True))
    cases = [example.case for example in examples]
    tried = []
    for choice in model.choices():
        verdicts = [Verdict(model.decide(item, output, choice)) for item, output in pairs]
        tried.append((choice, point_scores(examples, predictions_of(cases, verdicts))))
    return max(tried, key=lambda trial: merit(trial[1], model.task.multi_label))
