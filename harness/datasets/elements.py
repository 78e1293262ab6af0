"""Find where a defendant's annotated crime elements stand in the facts."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

from harness.cases import Case, Span
from harness.mentions import find_mentions

SENTENCE_END = re.compile(r"[。！？!?\n]|\.\s")

Pieces = Iterable[tuple[str, str]]
"""The kind and the text of each piece of a defendant's crime elements."""


def locate_elements(case: Case, pieces: Mapping[str, Pieces]) -> dict[str, tuple[Span, ...]]:
    """For each defendant, one span for each piece that occurs in the facts, in reading order."""
    sentence_ends = [match.start() for match in SENTENCE_END.finditer(case.facts)]
    name_starts: dict[str, list[int]] = {name: [] for name in case.defendants}
    for mention in find_mentions(case):
        name_starts[mention.label].append(mention.start)
    return {
        name: _locate(case.facts, own, name_starts[name], sentence_ends)
        for name, own in pieces.items()
    }


def _locate(
    facts: str, pieces: Pieces, name_starts: Sequence[int], sentence_ends: Sequence[int]
) -> tuple[Span, ...]:
    def looseness(span: Span) -> tuple[bool, bool, int]:
        """A name ties best in the same sentence, then before the piece, then close to it."""
        first_after = bisect_left(name_starts, span.end)
        return min(
            (
                (
                    bisect_left(sentence_ends, start) != bisect_left(sentence_ends, span.start),
                    start >= span.end,
                    abs(span.start - start),
                )
                for start in name_starts[max(first_after - 1, 0) : first_after + 1]
            ),
            default=(True, True, 0),
        )

    spans = set()
    for kind, text in pieces:
        if found := [Span(start, start + len(text), kind) for start in _starts(text, facts)]:
            spans.add(found[0] if len(found) == 1 else min(found, key=looseness))
    return tuple(sorted(spans, key=lambda span: (span.start, span.end, span.label)))


def _starts(text: str, facts: str) -> Iterator[int]:
    start = facts.find(text) if text else -1
    while start >= 0:
        yield start
        start = facts.find(text, start + len(text))
