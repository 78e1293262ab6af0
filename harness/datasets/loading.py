"""Load a dataset by name."""

import json
from pathlib import Path
from typing import Any

from harness.cases import UNNAMED, Case, Charge, Dataset, Example, Language
from harness.datasets.elements import locate_elements, mentions
from harness.errors import InputError
from harness.files import data_folder


def load_dataset(source: str | Path, language: Language | None = None) -> Dataset:
    if source == "mud":
        return _mud(language or "zh")
    if source == "aci":
        return _aci(language or "en")
    raise InputError(f'There is no dataset "{source}". The named ones are mud and aci.')


def _records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _mud(language: Language) -> Dataset:
    charges = tuple(
        Charge(row["name"], row["definition"], row["category"], tuple(row["aliases"]))
        for row in _records(Path(__file__).with_name("mud_charges.jsonl"))
    )
    splits = {
        split: tuple(map(_mud_example, _records(data_folder() / "mud" / f"{split}.json")))
        for split in ("train", "dev", "test")
    }
    return Dataset("mud", charges, splits, language)


def _mud_example(record: Any) -> Example:
    facts = record["facts"]
    charges = {label["subject"]: (label["charge"],) for label in record["labels"]}
    starts = mentions(facts, list(charges))
    elements = {}
    for label in record["labels"]:
        pieces = [
            (kind, piece.strip())
            for entry in label["sub+ob"]
            for kind, text in (
                ("subjective", entry["subjective"]),
                ("act", entry["objective"]["act"]),
                ("result", entry["objective"]["res"]),
            )
            for piece in text.split("///")
            if piece.strip() != "无"
        ]
        elements[label["subject"]] = locate_elements(facts, pieces, starts[label["subject"]])
    return Example(Case(record["id"], facts, tuple(charges)), charges, elements)


def _aci(language: Language) -> Dataset:
    folder = data_folder() / "aci"
    charges = tuple(
        Charge(row["chargeid"], "\n".join(row["text"])) for row in _records(folder / "Labels.jsonl")
    )
    names = {charge.name for charge in charges}
    strays: set[str] = set()

    def listed(labels: list[str]) -> tuple[str, ...]:
        strays.update(set(labels) - names)
        return tuple(label for label in labels if label in names)

    def example(record: Any) -> Example:
        offsets, start = [], 0
        for sentence in record["text"]:
            offsets.append((start, start + len(sentence)))
            start += len(sentence) + 1
        return Example(
            Case(record["factid"], " ".join(record["text"]), sentences=tuple(offsets)),
            {UNNAMED: listed(record["doc_labels"])},
            sentence_charges=tuple(map(listed, record.get("sent_labels", ()))),
        )

    splits = {
        "train": tuple(map(example, _records(folder / "Train-Sent.jsonl"))),
        "test": tuple(map(example, _records(folder / "Test-Doc.jsonl"))),
    }
    note = f"Training labels outside the 20 charges are left out: {', '.join(sorted(strays))}."
    return Dataset("aci", charges, splits, language, (note,))
