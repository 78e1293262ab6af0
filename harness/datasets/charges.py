"""The list of candidate charges: from a charge file, or from the labels."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from harness.cases import Charge, Example
from harness.datasets.formats import read_records
from harness.datasets.records import Record, key_for
from harness.datasets.text import name_key, quoted, read_text
from harness.errors import InputError, did_you_mean

_HEADER = (("name", "charges"),)
_COMMA = re.compile(r"\s*[,，、/|]\s*")
_COMMA_AFTER_CHARGE = re.compile(r"(?<!犯)罪\s*[,，、/|]")


def read_charges(path: Path) -> tuple[Charge, ...]:
    charges: dict[str, Charge] = {}
    for record in _charge_records(path):
        name = record.text("name") or record.text("charges")
        if not name:
            raise record.error('no value under "name". Each charge needs one.')
        if _spelling(name) in charges:
            raise record.error(f"the charge {quoted(name)} is listed twice. Keep one.")
        sentences = isinstance(record.get("definition"), list)
        charges[_spelling(name)] = Charge(
            name,
            "\n".join(record.texts("definition")) if sentences else record.text("definition"),
            record.text("category"),
            record.texts("aliases"),
        )
    if not charges:
        raise InputError(f"{path}: there are no charges in this file. Add them, or remove it.")
    return tuple(charges.values())


def _charge_records(path: Path) -> Iterator[Record]:
    """A .txt file with no tabs is a plain list, one name a line, like CAIL2018's."""
    if path.suffix.lower() != ".txt" or "\t" in (text := read_text(path)):
        yield from read_records(path, _HEADER, bare_field="name")
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not any(key_for(field, (line,)) for field in _HEADER[0]):
            yield Record(f"{path}, line {number}", {"name": line})


def charges_from_labels(labels: Mapping[str, str]) -> tuple[Charge, ...]:
    """One charge for each label, in an order that does not depend on the order of the cases."""
    for label, where in labels.items():
        parts = _COMMA.split(label)
        if len(parts) > 1 and (_COMMA_AFTER_CHARGE.search(label) or set(parts) <= labels.keys()):
            raise InputError(
                f'{where}: {quoted(label)} may be one charge or several. Put ";" between '
                "several; if it is one, list the charges in a charge file."
            )
    plainest = {_spelling(label): label for label in sorted(labels, key=_plainness)}
    return tuple(Charge(name) for name in sorted(plainest.values()))


def respellings(labels: Mapping[str, str], charges: Sequence[Charge]) -> dict[str, str]:
    """The listed name for each label that is typed another way. Any other label is refused."""
    owners: dict[str, set[str]] = {}
    for charge in charges:
        for alias in charge.aliases:
            owners.setdefault(_spelling(alias), set()).add(charge.name)
    listed = {alias: min(names) for alias, names in owners.items() if len(names) == 1}
    listed |= {_spelling(charge.name): charge.name for charge in charges}
    for label, where in labels.items():
        if _spelling(label) not in listed:
            raise InputError(
                f"{where}: the charge {quoted(label)} is not in the charge file."
                f"{did_you_mean(label, listed.values())} Correct it, or add it to that file."
            )
    return {label: name for label in labels if (name := listed[_spelling(label)]) != label}


def relabelled(example: Example, names: Mapping[str, str | None]) -> Example:
    """The example with labels renamed as in `names`, or left out where that says None."""

    def renamed(labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (names.get(label, label) for label in labels))))

    return replace(
        example,
        charges={name: renamed(labels) for name, labels in example.charges.items()},
        sentence_charges=tuple(map(renamed, example.sentence_charges)),
    )


def _spelling(name: str) -> str:
    return name_key(name).removesuffix("罪")


def _plainness(label: str) -> tuple[bool, bool, int, str]:
    """Of a charge's spellings, the best has its 罪, no odd letters and no full stop or capitals."""
    return label.endswith("罪"), unicodedata.is_normalized("NFKC", label), -len(label), label
