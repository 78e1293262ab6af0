"""Find where a defendant's annotated crime elements stand in the facts."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from harness.cases import Span

SENTENCE_END = re.compile(r"[。！？!?\n]|\.\s")


def mentions(facts: str, defendants: Sequence[str]) -> dict[str, list[int]]:
    """Where each defendant's name starts. 刘某某 is no mention of 刘某."""
    starts: dict[str, list[int]] = {name: [] for name in defendants}
    if names := sorted(filter(None, defendants), key=len, reverse=True):
        for match in re.finditer("|".join(map(re.escape, names)), facts):
            starts[match.group()].append(match.start())
    return starts


def locate_elements(
    facts: str, pieces: Iterable[tuple[str, str]], name_starts: Sequence[int]
) -> tuple[Span, ...]:
    """One span for each (kind, text) piece that occurs in the facts, in reading order."""
    sentence_ends = [match.start() for match in SENTENCE_END.finditer(facts)]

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
