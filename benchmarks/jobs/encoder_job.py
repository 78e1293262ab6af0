"""An epoch on MUD and a pass over its test split, each scaled up from a sample.

Speed does not depend on what the weights have learned, so none are trained first.
"""

import random
import sys
from pathlib import Path

import torch
from stopwatch import timed

from harness.cases import Dataset, Example
from harness.datasets import load_dataset
from harness.hardware import choose_device
from harness.models.architectures import complete_recipe, find_architecture
from harness.models.base import Item, Task
from harness.models.inputs.items import items_of
from harness.models.layers.fine_tuning import base_encoder
from harness.models.training.selection import unlabelled

TRAINING_CASES, TEST_CASES = 192, 128
PLAIN_DEFENDANTS, PLAIN_LENGTH = 12, 500


def sample(dataset: Dataset, split: str, count: int) -> list[Example]:
    return random.Random(0).sample(dataset.splits[split], count)


def ours(dataset: Dataset, name: str) -> None:
    architecture = find_architecture(name)
    recipe = complete_recipe(architecture, {"epochs": 1}, dataset, None)
    model = architecture.build(Task(recipe, dataset.charges, dataset.multi_label))
    with timed("epoch", len(dataset.splits["train"]) / TRAINING_CASES):
        model.fit(items_of(sample(dataset, "train", TRAINING_CASES)), float, Path("checkpoint"))
    with timed("inference", len(dataset.splits["test"]) / TEST_CASES):
        model.outputs(items_of(unlabelled(sample(dataset, "test", TEST_CASES))))


def plain(dataset: Dataset) -> None:
    """The encoder's work in the paper's recipe: fp32, every layer, padded, a pass per module.

    The heads and the legal rules are left out, which favours this side.
    """
    from transformers import AutoModel, AutoTokenizer

    name, device = base_encoder(dataset), choose_device()
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    optimizer = torch.optim.AdamW(model.to(device).parameters(), 1e-5)

    def read(item: Item) -> torch.Tensor:
        facts = item.case.facts
        elements = "".join(facts[s.start : s.end] for s in item.example.elements[item.defendant])
        inputs = tokenizer(
            [item.defendant] * 3,
            [facts, facts, elements],  # for the Element, Category and Rule Selectors
            padding="max_length",
            max_length=PLAIN_LENGTH,
            truncation=True,
            return_tensors="pt",
        )
        return model(**inputs.to(device)).pooler_output.sum().cpu()

    train, test = (items_of(dataset.splits[split]) for split in ("train", "test"))
    with timed("epoch", len(train) / PLAIN_DEFENDANTS):
        model.train()
        for item in train[:PLAIN_DEFENDANTS]:  # one step. Padding makes every step alike.
            read(item).backward()
        optimizer.step()
    with timed("inference", len(test) / PLAIN_DEFENDANTS), torch.no_grad():
        model.eval()
        for item in test[:PLAIN_DEFENDANTS]:
            read(item)


if sys.argv[1] == "plain":
    plain(load_dataset("mud"))
else:
    ours(load_dataset("mud"), sys.argv[1])
