"""A case as the sentence-level models read it: sentences with names masked (Paul et al., 5.2)."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from harness.cases import Case, Span
from harness.mentions import find_mentions
from harness.models.base import Item
from harness.models.inputs.passages import Bounds, sentences_of
from harness.models.layers.frozen import EntityFinder
from harness.retrievers.bm25 import segment

# Plain words, which a pretrained encoder understands better than a tag such as [PER].
MASKS = {"PER": "person", "LOC": "place", "ORG": "organisation"}
STOP_WORDS = ENGLISH_STOP_WORDS - {"fire", "against", "without", "not", "no"}


def masked_sentences(
    items: Sequence[Item],
    finder: EntityFinder | None,
    cut: Callable[[Case], Bounds] = sentences_of,
) -> list[list[str]]:
    texts = [[item.case.facts[a:b] for a, b in cut(item.case)] for item in items]
    flat = [text for sentences in texts for text in sentences]
    entities = iter(finder.entities(flat) if finder else [[]] * len(flat))
    return [
        [mask(text, item, next(entities)) for text in sentences]
        for item, sentences in zip(items, texts, strict=True)
    ]


def mask(
    text: str,
    item: Item,
    entities: Sequence[Span] = (),
    own: str = "accused",
    other: str = "accomplice",
) -> str:
    names = [
        Span(span.start, span.end, own if span.label == item.defendant else other)
        for span in find_mentions(Case("", text, item.case.defendants))
    ]
    others = [
        Span(span.start, span.end, MASKS[span.label])
        for span in entities
        if span.label in MASKS and not any(span.start < n.end and n.start < span.end for n in names)
    ]
    pieces, end = [], 0
    for span in sorted(names + others, key=lambda span: span.start):
        pieces += [text[end : span.start], span.label]
        end = span.end
    return "".join([*pieces, text[end:]]).strip()


@lru_cache(2**16)
def content_words(sentence: str) -> list[str]:
    """The sentence without punctuation and stop words. It is never left empty."""
    words = ("0" if word.isdigit() else word for word in segment(sentence))
    return [word for word in words if word not in STOP_WORDS] or ["."]
