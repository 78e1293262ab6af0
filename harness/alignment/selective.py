"""Selective names: a court may pick 贩卖毒品 from the compound (走私|贩卖|运输|制造)毒品."""

import re
from itertools import product

from harness.alignment.text import HAN
from harness.alignment.vocabulary import packaged_lines

_TWO_CHARACTER_CHOICES = re.compile(f"[{HAN}]{{2}}(?:、[{HAN}]{{2}})+")
_FILLER = re.compile("、|他人|用于|发票")  # the statute says 容留他人卖淫 for 容留卖淫


class CompoundName:
    def __init__(self, notation: str):
        """`notation` is the name, with its choices in brackets."""
        parts = filter(None, re.split("[()]", notation))
        slots = [sorted(part.split("|"), key=len, reverse=True) for part in parts]
        self.openings = {choice[:2] for choice in slots[0]}
        self._choices = ["|".join(slot).replace("、", "、?") for slot in slots]
        self.pattern = "".join(
            f"((?:{choice})(?:[、,/或和]?(?:{choice})){{0,{len(slot) - 1}}})"
            for slot, choice in zip(slots, self._choices, strict=True)
        )

    def selections(self, name: str) -> set[str]:
        """Every single selection that `name` covers, or none if it is not a form of this name."""
        if not (match := name[:2] in self.openings and re.fullmatch(self.pattern, name)):
            return set()
        picked = map(re.findall, self._choices, match.groups())
        return {_FILLER.sub("", "".join(parts)) for parts in product(*picked)}


def compound_names(names: list[str]) -> list[CompoundName]:
    """The compound names whose choices are on file, and the others, whose choices are inferred."""
    on_file = [CompoundName(notation) for notation in packaged_lines("compound_names.txt")]
    inferred = [
        CompoundName(_TWO_CHARACTER_CHOICES.sub(lambda m: f"({m[0].replace('、', '|')})", name))
        for name in names
        if re.fullmatch(f"[{HAN}]+(?:、[{HAN}]+)+", name)
        and not any(compound.selections(name) for compound in on_file)
    ]
    return on_file + inferred
