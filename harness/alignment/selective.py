"""Selective names: Chinese law lets a court pick parts of a compound charge name.

贩卖毒品 is one selection from (走私|贩卖|运输|制造)毒品. Two names fit when they share a selection.
"""

import re
from functools import cache
from itertools import product
from pathlib import Path

from harness.alignment.text import HAN

_TWO_CHARACTER_CHOICES = re.compile(f"[{HAN}]{{2}}(?:、[{HAN}]{{2}})+")


class CompoundName:
    """A name with its choices in brackets."""

    def __init__(self, notation: str):
        slots = [part.split("|") for part in re.split("[()]", notation) if part]
        self.openings = {choice[:2] for choice in slots[0]}
        choices = [
            "|".join(sorted(slot, key=len, reverse=True)).replace("、", "、?") for slot in slots
        ]
        self._choices = [re.compile(choice) for choice in choices]
        self.pattern = re.compile(
            "".join(
                f"((?:{choice})(?:[、,/或和]?(?:{choice})){{0,{len(slot) - 1}}})"
                for slot, choice in zip(slots, choices, strict=True)
            )
        )

    def selections(self, name: str) -> set[str]:
        """Every single selection that `name` covers, or none if it is not a form of this name."""
        match = self.pattern.fullmatch(name)
        if not match:
            return set()
        # The statute says 容留他人卖淫 where the charge is named 容留卖淫.
        picked = map(re.Pattern.findall, self._choices, match.groups())
        return {"".join(parts).replace("、", "").replace("他人", "") for parts in product(*picked)}


@cache
def _statutory_names() -> list[CompoundName]:
    notations = Path(__file__).with_name("compound_names.txt").read_text(encoding="utf-8")
    return [CompoundName(notation) for notation in notations.split()]


def compound_names(listed: list[str]) -> list[CompoundName]:
    """The Criminal Law's compound names, and any other listed ones, whose choices are inferred."""
    statutory = _statutory_names()
    inferred = [
        CompoundName(_TWO_CHARACTER_CHOICES.sub(_bracket, name))
        for name in listed
        if re.fullmatch(f"[{HAN}]+(?:、[{HAN}]+)+", name)
        and not any(compound.selections(name) for compound in statutory)
    ]
    return statutory + inferred


def _bracket(choices: re.Match[str]) -> str:
    return f"({choices[0].replace('、', '|')})"
