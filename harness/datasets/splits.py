"""Pick a split, hash its cases, and divide cases into a folder of splits."""

import hashlib
import json
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from harness.cases import Charge, Dataset, Example
from harness.datasets.layouts import native_record
from harness.datasets.text import quoted, text_key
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


def divide(
    examples: Sequence[Example], shares: Mapping[str, float], seed: int
) -> dict[str, list[Example]]:
    """Seeded splits of about the given shares, with all copies of one text in the same split."""
    copies: dict[str, list[Example]] = {}
    for example in examples:
        copies.setdefault(text_key(example.case.facts), []).append(example)
    wanted = {split: share * len(examples) for split, share in shares.items() if share > 0}
    if len(copies) < len(wanted):
        raise InputError(
            f"{len(copies)} different cases cannot fill {len(wanted)} splits. Add more cases."
        )
    groups = [copies[key] for key in sorted(copies)]  # so that the order of rows does not count
    random.Random(seed).shuffle(groups)
    groups.sort(key=len, reverse=True)  # single cases come last, to even out the sizes
    splits: dict[str, list[Example]] = {split: [] for split in wanted}
    for group in groups:
        emptiest = min(wanted, key=lambda name: (len(splits[name]) / wanted[name], -wanted[name]))
        splits[emptiest].extend(group)
    position = {example.case.id: index for index, example in enumerate(examples)}
    return {
        split: sorted(chosen, key=lambda example: position[example.case.id])
        for split, chosen in splits.items()
    }


def write_folder(
    folder: Path, splits: Mapping[str, Iterable[Example]], charges: Sequence[Charge]
) -> None:
    """Write a dataset folder in the native layout, with a charge file if there are charges."""
    parts = {split: map(native_record, examples) for split, examples in splits.items()}
    for part, records in (parts | ({"charges": map(asdict, charges)} if charges else {})).items():
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        write_text(folder / f"{part}.jsonl", "".join(lines))
