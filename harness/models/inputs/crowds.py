"""A case with very many defendants, cut into small ones.

Every architecture reads the facts once per defendant, which takes quadratic time on a crowd. So
each group of defendants gets an excerpt: the opening, and the stretches of text that name them.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from harness.cases import Case, Example, Span
from harness.mentions import find_mentions
from harness.models.inputs.passages import Bounds, clauses_of, sentences_of

MOST_TOGETHER = 20
MOST_READINGS = 4
"""A stretch that more groups share is shortened, to cost no more than this many readings."""
LEAST_CHARACTERS = 2000
"""But never to less than this."""

_LIST_GAP = re.compile(r"[\s,，、]*")


class Excerpt:
    """Pieces of a text, joined."""

    def __init__(self, whole: str, pieces: Bounds) -> None:
        self._pieces: Bounds = []
        for start, end in sorted(pieces):
            if self._pieces and self._pieces[-1][1] == start:
                start = self._pieces.pop()[0]
            self._pieces.append((start, end))
        self.text = "".join(whole[start:end] for start, end in self._pieces)
        offsets = accumulate((end - start for start, end in self._pieces), initial=0)
        self._places = list(pairwise(offsets))

    def of(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """What is left of the whole text's spans."""
        return _moved(spans, self._pieces, self._places)

    def in_whole(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        return _moved(spans, self._places, self._pieces)

    def passages(self, passages: Sequence[tuple[int, int]]) -> dict[int, tuple[int, int]]:
        """Where each of the whole text's passages lies, by its number, if any of it is left."""
        found: dict[int, tuple[int, int]] = {}
        for (start, end), (place, _) in zip(self._pieces, self._places, strict=True):
            for number, low, high in _overlaps(passages, start, end):
                first = found[number][0] if number in found else place + low - start
                found[number] = (first, place + high - start)
        return found


def excerpts_of(example: Example) -> list[tuple[Example, Excerpt]]:
    """Groups follow the order in which the facts name the defendants, never that of their list."""
    case = example.case
    mentions = find_mentions(case)
    names = list(dict.fromkeys([*(mention.label for mention in mentions), *case.defendants]))
    size = math.ceil(len(names) / math.ceil(len(names) / MOST_TOGETHER))
    groups = [tuple(names[first : first + size]) for first in range(0, len(names), size)]
    charged = {charge for charges in example.charges.values() for charge in charges}
    parts = []
    for number, pieces in enumerate(_pieces_by_group(case, mentions, groups)):
        excerpt = Excerpt(case.facts, pieces or [(0, min(len(case.facts), LEAST_CHARACTERS))])
        parts.append((_part(example, number, groups[number], excerpt, charged), excerpt))
    return parts


def _part(
    example: Example, number: int, names: tuple[str, ...], excerpt: Excerpt, charged: set[str]
) -> Example:
    """The group's case and labels, without the charges that only other groups face."""
    charges = {name: example.charges[name] for name in names if name in example.charges}
    foreign = charged.difference(*charges.values())
    sentences = excerpt.passages(example.case.sentences)
    labels = example.sentence_charges
    return Example(
        Case(f"{example.case.id}/{number}", excerpt.text, names, tuple(sentences.values())),
        charges,
        {name: excerpt.of(example.elements[name]) for name in names if name in example.elements},
        tuple(tuple(c for c in labels[row] if c not in foreign) for row in sentences if labels),
    )


def _pieces_by_group(
    case: Case, mentions: list[Span], groups: list[tuple[str, ...]]
) -> list[Bounds]:
    """A name goes to its own group alone, and the text around it to each group that is named."""
    group_of = {name: number for number, group in enumerate(groups) for name in group}
    pieces: list[Bounds] = [[] for _ in groups]
    for start, end, named in _stretches(case, mentions):
        edges = [start]
        for mention in named:
            gap = _LIST_GAP.match(case.facts, mention.end, end)
            edges += [mention.start, gap.end() if gap else mention.end]
            pieces[group_of[mention.label]].append((edges[-2], edges[-1]))
        around = [(a, b) for a, b in zip(edges[::2], [*edges[1::2], end], strict=True) if a < b]
        readers = {group_of[mention.label] for mention in named} or set(range(len(groups)))
        if len(readers) > MOST_READINGS:
            room = max(LEAST_CHARACTERS, MOST_READINGS * (end - start) // len(readers))
            around = _shortened(case.facts, around, room)
        for number in readers:
            pieces[number] += around
    return pieces


def _stretches(case: Case, mentions: list[Span]) -> Iterator[tuple[int, int, list[Span]]]:
    """The text with its mentions, cut before each sentence or clause that names somebody anew."""
    sentences = [0, *(start for start, _ in sentences_of(case))]
    clauses = [start for start, _ in clauses_of(case.facts)]
    start, after_last = 0, 0
    named: list[Span] = []
    for mention in mentions:
        sentence, clause = (
            starts[bisect_right(starts, mention.start) - 1] for starts in (sentences, clauses)
        )
        if sentence >= after_last:
            cut = sentence
        elif clause >= after_last and not _LIST_GAP.fullmatch(case.facts, after_last, clause):
            cut = clause
        else:  # it shares a clause, or a list, with the name before
            cut = start
        if cut > start:
            yield start, cut, named
            start, named = cut, []
        named.append(mention)
        after_last = mention.end
    yield start, len(case.facts), named


def _shortened(text: str, pieces: Bounds, room: int) -> Bounds:
    """The longest distinct pieces that fit, as the short and repeated ones only join names."""
    distinct = {text[start:end]: (start, end) for start, end in pieces}
    kept = []
    for start, end in map(distinct.__getitem__, sorted(distinct, key=len, reverse=True)):
        if room > 0:
            kept.append((start, min(end, start + room)))
        room -= end - start
    return kept


def _moved(spans: Iterable[Span], sources: Bounds, targets: Bounds) -> tuple[Span, ...]:
    moved = []
    for span in spans:
        for number, low, high in _overlaps(sources, span.start, span.end):
            shift = targets[number][0] - sources[number][0]
            moved.append(Span(low + shift, high + shift, span.label))
    return tuple(moved)


def _overlaps(
    bounds: Sequence[tuple[int, int]], start: int, end: int
) -> Iterator[tuple[int, int, int]]:
    """The number of each of the ordered bounds that meets start:end, and what they share."""
    first = bisect_right(bounds, start, key=lambda bound: bound[1])
    for number in range(first, bisect_left(bounds, end, key=lambda bound: bound[0])):
        yield number, max(start, bounds[number][0]), min(end, bounds[number][1])
