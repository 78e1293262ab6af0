"""Pick a split, hash or sample its cases, and write a folder of splits."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from harness.cases import Charge, Dataset, Example
from harness.datasets.layouts import native_record
from harness.datasets.text import quoted
from harness.errors import InputError
from harness.files import digest, write_text

SPLITS = ("train", "dev", "test")


def examples_of(dataset: Dataset, split: str) -> tuple[Example, ...]:
    if split not in dataset.splits:
        advice = " `harness data split` makes all three from one file." if split in SPLITS else ""
        raise InputError(
            f"The dataset {quoted(dataset.name)} has no {quoted(split)} split, "
            f"only {' and '.join(dataset.splits)}.{advice}"
        )
    return dataset.splits[split]


def data_hash(examples: Iterable[Example]) -> str:
    """A SHA-256 of ids, facts, defendants and gold charges, whatever the order of the cases."""
    digests = sorted(
        digest(
            [
                example.case.id,
                example.case.facts,
                [[name, sorted(example.charges.get(name, ()))] for name in example.case.defendants],
            ]
        )
        for example in examples
    )
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def cases_hash(examples: Iterable[Example]) -> str:
    """As `data_hash`, but blind to the labels."""
    return data_hash(Example(example.case) for example in examples)


def sample(examples: Sequence[Example], count: int | None) -> list[Example]:
    """A random `count` of the examples, or all for None, in their own order.

    Each case's facts fix its place in the queue. So the order of rows does not count, a larger
    sample extends a smaller one, and a new case displaces one case at most.
    """
    if count is None:
        return list(examples)
    places = [(digest(["sample", example.case.facts]), example.case.id) for example in examples]
    queue = sorted(range(len(examples)), key=places.__getitem__)
    return [examples[row] for row in sorted(queue[:count])]


def write_folder(
    folder: Path, splits: Mapping[str, Iterable[Example]], charges: Sequence[Charge]
) -> None:
    """Write a dataset folder in the native layout, with a charge file if there are charges."""
    parts = {split: map(native_record, examples) for split, examples in splits.items()}
    for part, records in (parts | ({"charges": map(asdict, charges)} if charges else {})).items():
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        write_text(folder / f"{part}.jsonl", "".join(lines))
