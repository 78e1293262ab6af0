"""Part the several charges that one cell holds, and keep each charge's own name whole."""

import re
from collections.abc import Collection, Iterable

from harness.datasets.text import name_key

_SURE_BREAK = re.compile(
    r"""(
        (?<=罪)(?<!犯罪) \s*(?:[,，、/|+＋]|以及|和|及|与|\s)\s*
      | (?: (?<!\d)[,，] | [,，](?!\d) | \| )
        (?![^()（）]{0,80}[)）])  # not within brackets
        \s*(?:(?:and|&)\s+)?
    )(?=[^\s(（])""",
    re.VERBOSE | re.IGNORECASE,
)
_POSSIBLE_BREAK = re.compile(
    r"([、/&+＋]|\band\b|以及|[和及与]|(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff]))", re.IGNORECASE
)
_QUALIFIER = re.compile(
    r"(\w+[ -]degree|attempt(ed)?|aggravated|felony|misdemeanou?r|etc\.?|"
    r"未遂|既遂|中止|预备|[主从]犯)$"
    r"|(or|contrary|under|class|section|sec|s|u/s|art|article)\b|[§\d]",
    re.IGNORECASE,
)


def spelling(name: str) -> str:
    """Equal for one charge typed two ways."""
    return name_key(name).strip("*`").removesuffix("罪")


class ChargeParter:
    """A comma parts charges unless a known name holds it. Marks such as 、 and "and" stand in many
    names, so they part only charges that are all known."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(map(spelling, known))
        self._most_pieces = (
            max((len(re.findall(r"\W|and|[罪和及与]", name)) for name in self._known), default=0)
            + 1
        )

    def knows(self, name: str) -> bool:
        return spelling(name) in self._known

    def part(self, text: str) -> list[str]:
        if self.knows(text):
            return [text]
        return [name for chunk in self.at_commas(text) for name in self.into_known(chunk)]

    def at_commas(self, text: str) -> list[str]:
        return self._pieces(_SURE_BREAK, text.strip(",，、 ") or text)

    def into_known(self, text: str) -> list[str]:
        names = self._pieces(_POSSIBLE_BREAK, text)
        return names if all(map(self.knows, names)) else [text]

    def _pieces(self, breaks: re.Pattern[str], text: str) -> list[str]:
        """The text between the breaks, less those inside a known name or before a qualifier."""
        tokens = breaks.split(text)  # piece, break, piece, ...
        spans: list[tuple[int, int]] = []
        start = 0
        while start < len(tokens):
            ends = range(start + 1, min(start + 2 * self._most_pieces, len(tokens) + 1), 2)
            end = max((e for e in ends if self.knows("".join(tokens[start:e]))), default=None)
            if end is None and spans and _QUALIFIER.match(tokens[start].strip()):
                spans[-1] = (spans[-1][0], start + 1)
            else:
                spans.append((start, end or start + 1))
            start = spans[-1][1] + 1
        return [piece for start, end in spans if (piece := "".join(tokens[start:end]).strip())]


def part_unlisted(labels: Collection[str], cells: Collection[str]) -> dict[str, list[str]]:
    """Each label's charges where no file lists them, so that only the labels tell what is known.

    A label that is not among the `cells` was one item of a list, and is parted on evidence alone.
    """
    chunks = {label: ChargeParter(()).at_commas(label) for label in labels}
    single = ChargeParter(label for label, found in chunks.items() if len(found) == 1)
    for label, found in chunks.items():
        is_evident = found[0].endswith("罪") or all(map(single.knows, found))
        if _is_one_name(label, found) or not (label in cells or is_evident):
            chunks[label] = [label]
    simple = ChargeParter(
        chunk for found in chunks.values() for chunk in found if not _POSSIBLE_BREAK.search(chunk)
    )
    return {
        label: [
            name
            for chunk in found
            for name in (
                simple.into_known(chunk) if label in cells and not chunk.endswith("罪") else [chunk]
            )
        ]
        for label, found in chunks.items()
    }


def _is_one_name(label: str, chunks: list[str]) -> bool:
    """Such as 走私，贩卖毒品罪, whose only 罪 is its last."""
    return label.endswith("罪") and not any(chunk.endswith("罪") for chunk in chunks[:-1])
