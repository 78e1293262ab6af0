"""Keeping copies of the cases that will be scored out of training and selection."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from harness.cases import Dataset, Example
from harness.datasets.copies import match_sketches, sketches
from harness.datasets.named import NAMED
from harness.errors import InputError


def without_leaks(dataset: Dataset) -> tuple[Dataset, dict[str, int]]:
    """The dataset to train on, and how many cases each split lost.

    A named dataset keeps its few repeats, so that its scores compare with the published ones.
    """
    if dataset.name in NAMED:
        return dataset, {}
    train, dev, test = (
        [example for example in dataset.splits.get(split, ()) if example.charges]
        for split in ("train", "dev", "test")
    )
    kept = {"train": without_copies(train, [*dev, *test]), "dev": without_copies(dev, test)}
    if len(kept["train"]) < len(train) / 2:
        raise InputError(
            f"{dataset.name}: most of the {len(train)} training cases copy a dev or test case, "
            "so no score would be held out. Put all cases in one file, and let `harness data "
            "split` part them. `harness data check` lists the copies."
        )
    if len(kept["dev"]) < len(dev) / 2:  # cross-validation selects better than the remnant would
        kept["dev"] = []
    lost = {"train": len(train) - len(kept["train"]), "dev": len(dev) - len(kept["dev"])}
    shortened = {split: tuple(kept[split]) for split, count in lost.items() if count}
    left_out = {split: lost[split] for split in shortened}
    return replace(dataset, splits={**dataset.splits, **shortened}), left_out


def describe_left_out(left_out: Mapping[str, int], cross_validated: bool) -> str:
    sentences = []
    if "train" in left_out:
        count = left_out["train"]
        sentences.append(f"Left out {count} training case(s) that copy a dev or test case.")
    if "dev" in left_out:
        sentences.append(
            "Left out the dev split, as most of it copies test cases."
            if cross_validated
            else f"Left out {left_out['dev']} dev case(s) that copy a test case."
        )
    return " ".join(sentences)


def without_copies(examples: Sequence[Example], scored: Sequence[Example]) -> list[Example]:
    if not examples:
        return []
    pool, wanted = (sketches([example.case for example in part]) for part in (examples, scored))
    rows = list(range(len(examples)))
    # What counts as a copy depends on the pool, so look again at what is left, as `run` will.
    while copies := {row for found in match_sketches(pool[rows], wanted) for row in found}:
        rows = [row for position, row in enumerate(rows) if position not in copies]
    return [examples[row] for row in rows]
