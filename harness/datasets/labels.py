"""Turn labels as they were typed into the dataset's charges."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from harness.cases import Charge, Example
from harness.datasets.case_files import CaseFile
from harness.datasets.charge_cells import ChargeParter, part_unlisted, spelling
from harness.datasets.charges import charges_from_labels, listed_names
from harness.datasets.text import quoted
from harness.errors import InputError, did_you_mean

Readings = dict[str, tuple[str, ...]]
"""The charges that a label means."""


def read_labels(
    files: Collection[CaseFile], listed: tuple[Charge, ...], strays: Collection[str]
) -> tuple[tuple[Charge, ...], Readings]:
    """The charges, and the reading of each label that is not simply one of their names.

    Training files come first, and a later file never changes how an earlier one is read.
    """
    parts: dict[str, list[str]] = {}
    cells: set[str] = set()
    places: dict[str, str] = {}
    parter = ChargeParter(listed_names(listed))
    for file in files:
        places = {label: at for label, at in file.labels.items() if label not in strays} | places
        cells |= file.cells
        found = (
            {label: parter.part(label) for label in places}
            if listed
            else part_unlisted(places, cells)
        )
        parts = found | parts
    charges = listed or charges_from_labels(
        [part for label in file.labels for part in parts[label]] for file in files
    )
    names = listed_names(charges)
    readings = {
        label: tuple(_listed_name(part, names, where) for part in parts[label])
        for label, where in places.items()
    }
    return charges, {label: meant for label, meant in readings.items() if meant != (label,)}


def _listed_name(label: str, names: Mapping[str, str], where: str) -> str:
    if spelling(label) not in names:
        raise InputError(
            f"{where}: the charge {quoted(label)} is not in the charge file."
            f"{did_you_mean(label, names.values())} Correct it, or add it to that file."
        )
    return names[spelling(label)]


def describe(readings: Readings, shown: int = 5) -> str:
    """Parted labels come first, as they are the likelier to be misread."""
    pairs = [
        f"{quoted(label)} as {' and '.join(map(quoted, meant))}"
        for label, meant in sorted(readings.items(), key=lambda pair: len(pair[1]) == 1)
    ]
    more = ", and so on" if len(pairs) > shown else ""
    return f"Read the label {', '.join(pairs[:shown])}{more}."


def relabelled(example: Example, readings: Mapping[str, Sequence[str]]) -> Example:
    def read(labels: Iterable[str]) -> tuple[str, ...]:
        meant = (name for label in labels for name in readings.get(label, (label,)))
        return tuple(dict.fromkeys(meant))

    return replace(
        example,
        charges={name: read(labels) for name, labels in example.charges.items()},
        sentence_charges=tuple(map(read, example.sentence_charges)),
    )
