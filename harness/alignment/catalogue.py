"""The names by which a dataset's charges go, and where they occur in a text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from harness.alignment import vocabulary
from harness.alignment.selective import CompoundName, compound_names
from harness.alignment.text import LETTERS, normalise, plain, splits_word
from harness.cases import Charge

_OPENING = re.compile(f"[{LETTERS}]+|.[^ 、-]?")
_SEPARATOR = re.compile("(?: the)?[ 、-]")
_IGNORED = re.compile(rf"{_SEPARATOR.pattern}|(?<=[a-z]{{2}}[a-rt-z])s\b")  # and plurals
_QUALIFIED = re.compile(
    f"(?:(?:the )?(?:crime|offence) of )?(?:{vocabulary.QUALIFIER_BEFORE})?(.*?)"
    f"(?:罪?(?:{vocabulary.QUALIFIER_AFTER}))?[.。]?",
    re.S,
)


class Catalogue:
    def __init__(self, charges: Sequence[Charge]):
        self.names = frozenset(charge.name for charge in charges)
        names = [(_stem(charge.name), charge.name) for charge in charges]
        aliases = [(_stem(alias), charge.name) for charge in charges for alias in charge.aliases]
        self._spellings = _index(aliases) | _index(names)  # a name outranks another's alias

        self._compounds: dict[str, list[CompoundName]] = defaultdict(list)
        patterns: dict[str, list[re.Pattern[str]]] = defaultdict(list)
        stems = [stem for stem, _ in names + aliases]
        for compound in compound_names(stems):
            for opening in compound.openings:
                self._compounds[opening].append(compound)
                patterns[opening].append(compound.pattern)
        self._by_selection = _index(
            [(part, name) for stem, name in names + aliases for part in self._selections(stem)]
        )

        for stem in dict.fromkeys(stems + vocabulary.COMMON_OFFENCES):
            if first := _OPENING.match(stem):
                patterns[first[0]].append(_spelling_pattern(stem))
        self._patterns = dict(patterns)
        self._openings = re.compile("|".join(map(re.escape, sorted(patterns, key=len)[::-1])))

    def resolve(self, name: str) -> str | None:
        """The listed charge that a typed name means. A form that fits two fits neither."""
        if name in self.names:
            return name
        if listed := self.look_up(_stem(name)):
            return listed
        bare = _QUALIFIED.fullmatch(plain(normalise(name)).strip())
        return self.look_up(bare[1].removesuffix("罪")) if bare else None

    def look_up(self, stem: str) -> str | None:
        """As `resolve`, for plain text without 罪 or a qualifier."""
        fits = self._spellings.get(_key(stem)) or {
            name for part in self._selections(stem) for name in self._by_selection.get(part, ())
        }
        return next(iter(fits)) if len(fits) == 1 else None

    def find(self, text: str) -> Iterator[tuple[int, int]]:
        """Where known names, listed or not, start and end in plain text. The longest wins."""
        position = 0
        while opening := self._openings.search(text, position):
            start = opening.start()
            patterns = self._patterns[opening[0]] + self._patterns.get(text[start], [])
            matches = (pattern.match(text, start) for pattern in patterns)
            ends = [m.end() for m in matches if m and not splits_word(text, m.end())]
            position = start + 1
            if ends and not splits_word(text, start):
                position = max(ends)
                yield start, position

    def _selections(self, stem: str) -> set[str]:
        compounds = self._compounds.get(stem[:2], ())
        return {part for compound in compounds for part in compound.selections(stem)}


def _stem(name: str) -> str:
    return plain(normalise(name)).strip().removesuffix("罪")


def _key(stem: str) -> str:
    return _IGNORED.sub("", stem)


def _index(spellings: list[tuple[str, str]]) -> dict[str, set[str]]:
    index = defaultdict(set)
    for spelling, name in spellings:
        index[_key(spelling)].add(name)
    return dict(index)


def _spelling_pattern(stem: str) -> re.Pattern[str]:
    parts = (re.escape(part) + ("s?" if part.isascii() else "") for part in _SEPARATOR.split(stem))
    return re.compile(f"(?:{_SEPARATOR.pattern})?".join(parts))
