"""Model-written replies, each with the reading that it means. The labels are model-labelled."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.alignment import Aligner
from harness.alignment.vocabulary import packaged_lines
from harness.cases import Case, Charge
from harness.datasets.charges import read_charges
from harness.datasets.named import PACKAGED

FOLDER = Path(__file__).parent
_ACI_WITHOUT_ALIASES = ("murder", "cheating", "theft", "forgery")


@dataclass(frozen=True)
class Reply:
    charges: str | tuple[str, ...]
    """The candidate charges, or the name of a list of them."""
    reply: str
    meant: Mapping[str, Sequence[str]]
    unassigned: Sequence[str] = ()
    id: str = ""

    def is_read_right(self) -> bool:
        """Whether every defendant gets just the charges meant, listed or not."""
        read = _aligner(self.charges).align(Case("", "", tuple(self.meant)), self.reply)
        return all(
            {*read.charges[name], *read.off_list.get(name, ())} == set(charges)
            for name, charges in self.meant.items()
        )


def read_replies(path: Path) -> list[Reply]:
    records = map(json.loads, path.read_bytes().splitlines())
    return [
        Reply(**record | {"charges": tuple(record["charges"])})
        if isinstance(record["charges"], list)
        else Reply(**record)
        for record in records
    ]


@cache
def candidates(charges: str | tuple[str, ...]) -> tuple[Charge, ...]:
    match charges:
        case "mud":
            return read_charges(PACKAGED / "mud_charges.jsonl")
        case "demo":
            return read_charges(PACKAGED / "demo" / "charges.jsonl")
        case "aci":
            with_aliases = read_charges(PACKAGED / "aci_aliases.jsonl")
            return (*with_aliases, *map(Charge, _ACI_WITHOUT_ALIASES))
        case "china":
            return tuple(Charge(f"{name}罪") for name in packaged_lines("offences_zh.txt"))
    return tuple(map(Charge, charges))


@cache
def _aligner(charges: str | tuple[str, ...]) -> Aligner:
    return Aligner(candidates(charges))
