"""Held-out cases, and choosing on them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from harness.cases import Dataset, Example
from harness.datasets import text_key
from harness.datasets.copies import copy_groups
from harness.errors import InputError
from harness.models.base import Arrays, Choice, Model, Verdict
from harness.models.inputs.items import items_of, predictions_of
from harness.models.recipe import Recipe
from harness.models.training.leaks import without_copies
from harness.scoring import point_scores

FOLDS = 5
CRITERIA = ("acc", "macro_p", "macro_r", "macro_f1", "case_acc")


@dataclass(frozen=True)
class Fold:
    train: list[Example]
    dev: list[Example]
    extra: list[Example]


def folds_of(dataset: Dataset, recipe: Recipe, extra: Sequence[Example] = ()) -> list[Fold]:
    """Train and dev or, without a dev split, five folds with copies of a case kept together."""
    train, dev = (
        [
            example
            for example in dataset.splits.get(split, ())
            if example.charges and recipe.subset in (None, "hard" if example.is_hard else "easy")
        ]
        for split in ("train", "dev")
    )
    groups = copy_groups([example.case for example in train])
    if len(groups) < (1 if dev else FOLDS):
        raise InputError(
            f"{dataset.name} has {len(groups)} {recipe.subset or 'distinct'} training case(s), "
            "too few to train and select on."
        )
    if dev:
        return [Fold(train, dev, list(extra))]
    # By text, so that the order of the cases moves none to another fold.
    groups.sort(key=lambda group: min(text_key(train[row].case.facts) for row in group))
    random.Random(recipe.seed).shuffle(groups)
    fold_of = {row: position % FOLDS for position, group in enumerate(groups) for row in group}
    numbered = [(fold_of[row], example) for row, example in enumerate(train)]
    folds = []
    for fold in range(FOLDS if recipe.cross_validates else 1):
        held_out = [example for number, example in numbered if number == fold]
        others = [example for number, example in numbered if number != fold]
        folds.append(Fold(others, held_out, without_copies(extra, held_out)))
    return folds


def holds_out_dev(folds: Sequence[Fold], dataset: Dataset) -> bool:
    """Whether the held-out cases are the dev split's, and not a part of train."""
    return any(example is folds[0].dev[0] for example in dataset.splits.get("dev", ()))


def unlabelled(examples: Sequence[Example]) -> list[Example]:
    return [Example(example.case) for example in examples]


def merit(scores: dict[str, float], multi_label: bool) -> float:
    """Each paper's own criterion: macro-F1 for ACI's task, the mean of five scores for MUD's."""
    return scores["macro_f1"] if multi_label else sum(map(scores.__getitem__, CRITERIA)) / 5


def choose(
    model: Model, examples: Sequence[Example], outputs: Sequence[Arrays]
) -> tuple[Choice, dict[str, float]]:
    """The decision that does best on held-out examples, and its scores."""
    items = items_of(unlabelled(examples))
    cases = [example.case for example in examples]
    tried = []
    for choice in model.choices():
        verdicts = [Verdict(model.decide(output, choice)) for output in outputs]
        tried.append((choice, point_scores(examples, predictions_of(cases, items, verdicts))))
    return max(tried, key=lambda trial: merit(trial[1], model.task.multi_label))
