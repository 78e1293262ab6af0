"""The names by which a dataset's charges and other real offences go, and where they occur."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from harness.alignment.selective import CompoundName, compound_names
from harness.alignment.text import EDGE, HAN, LETTERS, normalise, plain
from harness.alignment.vocabulary import packaged_lines, words
from harness.cases import Charge

_STAGE = words("stage")
QUALIFIER_BEFORE = f"{words('before_name')} ?"
QUALIFIER_AFTER = rf" ?\((?:犯罪)?{_STAGE}\)|{_STAGE}|致[{HAN}]{{0,3}}?(?:死亡?|伤|残)"
_OPENING = re.compile(f"[{LETTERS}]+|.[^ 、-]?")
_SEPARATOR = re.compile("(?: the| an?(?= ))?[ 、-]")
_IGNORED = re.compile(rf"{_SEPARATOR.pattern}|(?<=[a-z]{{2}}[a-rt-z])s\b")  # and plurals
_QUALIFIED = re.compile(
    f"(?s)^(?:(?:the )?(?:crime|offence) of )?(?:{QUALIFIER_BEFORE}|共同)?(.*?)"
    f"(?:罪?(?:{QUALIFIER_AFTER}))?[.。]?$"
)
_compiled = cache(re.compile)  # on first use, as few of the 700 names ever occur


class Catalogue:
    def __init__(self, charges: Sequence[Charge]):
        self.names = frozenset(charge.name for charge in charges)
        names = [(stem_of(charge.name), charge.name) for charge in charges]
        aliases = [(stem_of(alias), charge.name) for charge in charges for alias in charge.aliases]
        self._spellings = _index(aliases) | _index(names)  # a name outranks another's alias
        official = [stem_of(name) for name in packaged_lines("offences_zh.txt")]
        self._official = {name for stem, name in names if stem in official}
        self._compounds: dict[str, list[CompoundName]] = defaultdict(list)
        self._patterns: dict[str, list[str]] = defaultdict(list)
        stems = list(dict.fromkeys([stem for stem, _ in names + aliases] + official))
        for compound in compound_names(stems):
            for opening in compound.openings:
                self._compounds[opening].append(compound)
                self._patterns[opening].append(compound.pattern)
        self._by_selection = _index(
            [(part, name) for stem, name in names + aliases for part in self._selections(stem)]
        )
        for stem in stems + packaged_lines("offences_en.txt"):
            if first := _OPENING.match(stem):
                self._patterns[first[0]].append(_spelling_pattern(stem))
        longest_first = sorted(self._patterns, key=len, reverse=True)
        self._openings = re.compile("|".join(map(re.escape, longest_first)))

    def resolve(self, name: str) -> str | None:
        """The listed charge that a typed name means. A form that fits two fits neither."""
        if name in self.names:
            return name
        bare = _QUALIFIED.sub(r"\1", plain(normalise(name)).strip()).removesuffix("罪")
        return self.look_up(stem_of(name)) or self.look_up(bare)

    def look_up(self, stem: str) -> str | None:
        """As `resolve`, for plain text without 罪 or a qualifier."""
        fits = self._spellings.get(_IGNORED.sub("", stem))
        if not fits:
            each = [self._by_selection.get(part, set()) for part in self._selections(stem)]
            fits = set().union(*each)
            # Where a list has one offence under two overlapping names, the official one stands.
            if len(fits) > 1 and (covering := fits.intersection(*filter(None, each))):
                fits = covering & self._official or covering
        return next(iter(fits)) if len(fits) == 1 else None

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """Where known names, listed or not, start and end in plain text. The longest wins."""
        position = 0
        while opening := self._openings.search(text, position):
            start = opening.start()
            patterns = self._patterns[opening[0]] + self._patterns.get(text[start], [])
            matches = (_compiled(pattern).match(text, start) for pattern in patterns)
            end = max((match.end() for match in matches if match), default=0)
            position = max(end, start + 1)
            if end:
                yield start, end

    def _selections(self, stem: str) -> set[str]:
        compounds = self._compounds.get(stem[:2], ())
        return {part for compound in compounds for part in compound.selections(stem)}


@lru_cache(maxsize=8)
def catalogue_of(charges: tuple[Charge, ...]) -> Catalogue:
    """Indexing the offences' names takes longer than reading a small run's replies."""
    return Catalogue(charges)


def stem_of(name: str) -> str:
    return plain(normalise(name)).strip().removesuffix("罪")


def _index(spellings: list[tuple[str, str]]) -> dict[str, set[str]]:
    index = defaultdict(set)
    for spelling, name in spellings:
        index[_IGNORED.sub("", spelling)].add(name)
    return dict(index)


def _spelling_pattern(stem: str) -> str:
    parts = (re.escape(part) + ("s?" if part.isascii() else "") for part in _SEPARATOR.split(stem))
    return EDGE + f"(?:{_SEPARATOR.pattern})?".join(parts) + EDGE
